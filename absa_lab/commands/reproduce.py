"""`absa-lab reproduce`: plans the runs, carries out the unfinished ones, and reports."""

from importlib import import_module
from pathlib import Path

from absa_core.errors import InputError
from absa_core.progress import console
from absa_core.storage.downloads import BY_HAND
from absa_core.storage.drafts import write_text
from experiments.papers import PAPERS
from experiments.report.comparison import Comparison
from experiments.report.writing import STAND_IN_NOTE, Report
from experiments.runner.pacing import COMMITTED, committed
from experiments.runner.planning import Plan
from experiments.runner.running import carry_out
from experiments.runner.store import RunRecord, Store
from experiments.specification import MAIN


def run(plan: Plan, out: Path, jobs: int | None, scheduler: str | None, dry_run: bool) -> None:
    is_committed = out.resolve() == COMMITTED.resolve()
    plan.strict |= is_committed  # a stand-in never enters the project's own results
    with Store(out).claimed() as store:
        if Comparison.in_folder(store):
            raise InputError(f"{out} holds a comparison: choose another --out")
        runs = plan.runs()
        _say_what_is_missing(list(plan.missing), out / "missing-files.txt")
        if not runs:
            raise InputError("nothing to run: these experiments have no stand-in")
        records = carry_out(runs, store, jobs, scheduler, dry_run)
        if dry_run:
            return
        for paper in PAPERS.values():
            if paper.studies and plan.everything and not plan.variants:
                import_module(paper.studies).run(out / "studies", {run.experiment for run in runs})
        records = store.current() if is_committed else records
        _report(records, out)
    if len(store.current_paths()) > len(records):
        console.print(f"They cover this command's runs. For all records: absa-lab report {out}")
    for run in runs:
        if run.keeps_model:
            console.print(f"Model: {store.model_folder(run)}")


def rebuild(folder: Path) -> None:
    Store(folder).current_paths()
    with Store(folder).claimed() as store:
        if comparison := Comparison.in_folder(store):
            comparison.write()
            comparison.print()
        else:
            _report(store.current(), folder)


def _say_what_is_missing(lines: list[str], path: Path) -> None:
    files = [line for line in lines if line.startswith(BY_HAND)]
    causes = [line for line in lines if line not in files]
    if len(files) > 2:
        write_text(path, "\n".join(files) + "\n")
        files = [f"{path} says where to get the {len(files)} missing files, and where to put them"]
    if causes + files:
        console.print("Some inputs cannot be had, so their runs use others or are left out:")
        console.print("\n".join(f"  {line}" for line in causes + files))


def _report(records: list[RunRecord], folder: Path) -> None:
    is_committed = folder.resolve() == COMMITTED.resolve()
    report = Report(records, folder, None if is_committed else committed("summary.json", []))
    report.write()
    runs = report.results.runs
    if any(len(variants) > 3 or MAIN not in variants for variants in runs.values()):
        for grid in report.tables:
            grid.print()
    for paper, lines in report.results.departures().items():
        print(f"\nDepartures from the paper, {paper}:", *(f"- {line}" for line in lines), sep="\n")
    for grid in (report.gap, report.best, report.headline):
        if grid.rows:
            grid.print()
    for paragraph in [*report.answers, *[STAND_IN_NOTE] * report.has_stand_ins]:
        print(f"\n{paragraph}")
    print(flush=True)
    console.print(f"Wrote report.html, report.md and summary.json to {report.folder}")

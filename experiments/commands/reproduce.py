"""`absa-lab reproduce`: plans the runs, carries out the unfinished ones, and reports."""

import datetime
from importlib import resources
from pathlib import Path
from typing import Any

from rich.progress import ProgressColumn, Task
from rich.text import Text

from absa_core.errors import InputError
from absa_core.files import check_writable, read_json
from absa_core.progress import console, progress_bar
from experiments import scheduling, studies
from experiments.planning import Plan, Run
from experiments.report.departures import departures
from experiments.report.grid import Grid
from experiments.report.summary import metric_name
from experiments.report.writing import STAND_IN_NOTE, Report
from experiments.statistics import scores_of
from experiments.store import RunRecord, Store

COMMITTED = Path(str(resources.files("absa_lab_results")))
UNKNOWN_SECONDS = 30.0


def run(
    plan: Plan,
    out: Path,
    jobs: int | None = None,
    scheduler: str | None = None,
    dry_run: bool = False,
) -> None:
    is_committed = out.resolve() == COMMITTED.resolve()
    plan.strict |= is_committed  # a stand-in never enters the project's own results
    check_writable(out / "records")
    store, runs = Store(out), plan.runs()
    if plan.missing:
        console.print("Some inputs cannot be had, so their runs use stand-ins or are left out:")
        console.print("\n".join(f"  {reason}" for reason in plan.missing))
    if not runs:
        raise InputError("nothing to run: these experiments have no stand-in")
    records = {run.name: store.finished(run) for run in runs}
    pending = _in_good_order([run for run in runs if records[run.name] is None])
    jobs = min(jobs or scheduling.default_jobs(len(pending)), max(len(pending), 1))
    estimate = _clock(sum(map(_seconds, pending)) / jobs)
    where = (
        "on the cluster" if scheduler else f"in {jobs} {'process' if jobs == 1 else 'processes'}"
    )
    console.print(
        f"Runs: {len(runs)}, with {len(runs) - len(pending)} already recorded in {out}."
        + f" The rest go {where}: about {estimate} at our pace." * bool(pending)
    )
    if dry_run:
        rows = [[r.experiment, r.variant, str(r.seed), f"{_seconds(r):.0f}"] for r in pending]
        Grid(
            f"To run, in about {estimate}", ["experiment", "variant", "seed", "seconds"], rows
        ).print()
        return

    if pending:
        finished = (
            scheduling.run_on_cluster(pending, store, scheduler)
            if scheduler
            else scheduling.run_here(pending, store, jobs)
        )
        _record_as_they_finish(finished, pending, store, jobs)
    store.make_current(runs)
    if (
        plan.everything
        and not plan.variants
        and any(r.experiment == "cbsa/hotel-dedup" for r in runs)
    ):
        studies.run(out / "studies")
    mine = store.current() if is_committed else [store.read(run) for run in runs]
    _show(Report(mine, out), compare=not is_committed)
    if len(store.current_paths()) > len(mine):
        console.print(f"They cover this command's runs. For all records: absa-lab report {out}")
    for run in runs:
        if run.keeps_model:
            console.print(f"Model: {store.model_folder(run)}")


def rebuild(folder: Path) -> None:
    _show(Report(Store(folder).current(), folder), compare=False)


def _record_as_they_finish(finished: Any, pending: list[Run], store: Store, jobs: int) -> None:
    with progress_bar(_TimeLeft(jobs)) as bar:
        task = bar.add_task(f"0 of {len(pending)} runs", total=sum(map(_seconds, pending)))
        for count, (run, record) in enumerate(finished, start=1):
            store.add(run, record)
            console.print(f"[{count}/{len(pending)}] {run.name}: {_lead_score(record)}")
            bar.update(task, advance=_seconds(run), description=f"{count} of {len(pending)} runs")


def _lead_score(record: RunRecord) -> str:
    metric = record["metrics"][0]
    return f"{metric_name(metric)} {scores_of(record)[metric]:.2f} ({record['seconds']:.0f} s)"


def _show(report: Report, compare: bool) -> None:
    report.write()
    results = report.results
    if any(len(variants) > 3 or "paper" not in variants for variants in results.runs.values()):
        for experiment in results.runs:
            results.table(experiment).print()
    if report.claims.rows:
        report.tally().print()
    for paper, lines in departures(results).items():
        print(f"\nDepartures from the paper, {paper}:", *(f"- {line}" for line in lines), sep="\n")
    headline = results.headline(_committed("summary.json", []) if compare else None)
    for grid in (results.past_the_papers(), headline):
        if grid.rows:
            grid.print()
    if report.has_stand_ins:
        print(STAND_IN_NOTE)
    print(flush=True)
    console.print(f"Wrote report.html, report.md and summary.json to {report.folder}")


def _committed(name: str, default: Any) -> Any:
    return read_json(COMMITTED / name) if (COMMITTED / name).exists() else default


def _seconds(run: Run) -> float:
    """What this run took on one core when we recorded it."""
    return _committed("seconds.json", {}).get(f"{run.experiment} {run.variant}", UNKNOWN_SECONDS)


def _in_good_order(runs: list[Run]) -> list[Run]:
    """The quickest model first, for an early result; then the longest, so that no core idles."""
    ordered = sorted(runs, key=lambda run: (run.variant != "paper", run.seed, -_seconds(run)))
    firsts = [i for i, run in enumerate(ordered) if (run.variant, run.seed) == ("paper", 0)]
    if firsts:
        ordered.insert(0, ordered.pop(firsts[-1]))
    return ordered


def _clock(seconds: float) -> str:
    return str(datetime.timedelta(seconds=round(seconds)))


class _TimeLeft(ProgressColumn):
    """Counts down between results. Our recorded pace gives way to this machine's as they come."""

    def __init__(self, jobs: int) -> None:
        super().__init__()
        self.jobs = jobs
        self.completed, self.expected = -1.0, 0.0

    def render(self, task: Task) -> Text:
        total, elapsed = task.total or 1, task.elapsed or 0
        if task.completed != self.completed:
            self.completed, share = task.completed, task.completed / total
            pace = (elapsed + (1 - share) * total / self.jobs) / total
            self.expected = elapsed + pace * (total - task.completed)
        return Text(_clock(max(self.expected - elapsed, 0)), style="progress.remaining")

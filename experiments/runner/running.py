"""Carries out the runs that have no record yet, and records each as it finishes."""

from absa_core.progress import console, progress_bar
from experiments.evaluation.statistics import scores_of
from experiments.report.grid import Grid
from experiments.report.names import metric_name
from experiments.runner import cluster, scheduling
from experiments.runner.pacing import TimeLeft, clock, in_good_order, recorded_seconds, seconds
from experiments.runner.runs import Run
from experiments.runner.store import RunRecord, Store


def carry_out(
    runs: list[Run], store: Store, jobs: int | None, scheduler: str | None, dry_run: bool = False
) -> list[RunRecord]:
    """The record of each run. The store must be claimed."""
    pending = in_good_order([run for run in runs if not store.finished(run)])
    jobs = min(jobs or scheduling.default_jobs(len(pending)), max(len(pending), 1))
    estimate = clock(sum(map(seconds, pending)) / jobs)
    where = "on the cluster" if scheduler else f"in {jobs} process{'es' * (jobs > 1)}"
    is_timed = any(f"{run.experiment} {run.variant}" in recorded_seconds() for run in pending)
    console.print(
        f"Runs: {len(runs)}, with {len(runs) - len(pending)} already recorded in {store.root}."
        + f" The rest go {where}{f': about {estimate} at our pace' * is_timed}." * bool(pending)
    )
    if dry_run:
        rows = [[r.experiment, r.variant, str(r.seed), f"{seconds(r):.0f}"] for r in pending]
        header = ["experiment", "variant", "seed", "seconds"]
        Grid(f"To run, in about {estimate}", header, rows).print()
        return []
    if pending:
        finished = (
            cluster.run_on_cluster(pending, store.scratch, scheduler)
            if scheduler
            else scheduling.run_here(pending, store.scratch, jobs)
        )
        try:
            _record(finished, pending, store, jobs)
        except KeyboardInterrupt:
            console.print("The finished runs are kept, and the same command goes on from here.")
            raise
    store.make_current(runs)
    return list(map(store.read, runs))


def _record(finished: scheduling.Finished, pending: list[Run], store: Store, jobs: int) -> None:
    with progress_bar(TimeLeft(jobs)) as bar:
        task = bar.add_task(f"0 of {len(pending)} runs", total=sum(map(seconds, pending)))
        for count, (run, record, model) in enumerate(finished, start=1):
            store.add(run, record, model)
            metric = record["metrics"][0]
            score = f"{metric_name(metric)} {scores_of(record)[metric]:.2f}"
            console.print(
                f"[{count}/{len(pending)}] {run.name}: {score} ({record['seconds']:.0f} s)"
            )
            bar.update(task, advance=seconds(run), description=f"{count} of {len(pending)} runs")

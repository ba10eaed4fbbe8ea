"""Spreads runs over this machine's cores. Results do not depend on their number."""

import os
import threading
import time
import warnings
from collections.abc import Iterator
from pathlib import Path

from experiments.runner.executing import execute
from experiments.runner.runs import Run
from experiments.runner.store import RunRecord
from experiments.runner.user_code import Code, Parcel

Finished = Iterator[tuple[Run, RunRecord, Path | None]]  # with the folder of its model, if kept
MAX_DEFAULT_JOBS = 8
BYTES_A_JOB = 2 << 30


def default_jobs(runs: int) -> int:
    """A process for each core beats one process on all cores, as long as memory lasts."""
    import psutil
    from joblib import cpu_count

    fitting = psutil.virtual_memory().available // BYTES_A_JOB
    return max(min(cpu_count(only_physical_cores=True), fitting, runs, MAX_DEFAULT_JOBS), 1)


def run_here(runs: list[Run], scratch: Path, jobs: int) -> Finished:
    from joblib import Parallel, cpu_count, delayed

    folders = [scratch / str(index) if run.keeps_model else None for index, run in enumerate(runs)]
    if jobs == 1:
        yield from ((run, execute(run, f), f) for run, f in zip(runs, folders, strict=True))
        return
    tasks = (delayed(_execute)(i, parcel_of(run), folders[i]) for i, run in enumerate(runs))
    parallel = Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs+1",
        initializer=start_worker,
        initargs=(os.getpid(), max(cpu_count() // jobs, 1)),
    )
    with warnings.catch_warnings():
        # joblib renews a worker whose memory has grown, as TensorFlow's does, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        for index, record in parallel(tasks):
            yield runs[index], record, folders[index]


def start_worker(parent: int, threads: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    os.environ["TF_NUM_INTEROP_THREADS"] = str(threads)
    threading.Thread(target=end_with_parent, daemon=True).start()


def parcel_of(run: Run) -> Parcel:
    return Parcel(run, Code(run.estimator))


def _execute(index: int, parcel: Parcel, folder: Path | None) -> tuple[int, RunRecord]:
    with parcel.opened() as run:
        return index, execute(run, folder)

"""Spreads runs over this machine's cores, or over a Dask cluster. Results do not depend on it."""

import io
import os
import shutil
import tempfile
import threading
import time
import warnings
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from absa_core.errors import InputError
from absa_core.features import Feature, Source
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
    tasks = (delayed(_execute)(i, _parcel(run), folders[i]) for i, run in enumerate(runs))
    parallel = Parallel(
        jobs,
        return_as="generator_unordered",
        batch_size=1,
        pre_dispatch="n_jobs+1",
        initializer=_start_worker,
        initargs=(os.getpid(), max(cpu_count() // jobs, 1)),
    )
    with warnings.catch_warnings():
        # joblib renews a worker whose memory has grown, as TensorFlow's does, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        for index, record in parallel(tasks):
            yield runs[index], record, folders[index]


def _start_worker(parent: int, threads: int) -> None:
    def end_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    os.environ["TF_NUM_INTEROP_THREADS"] = str(threads)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _parcel(run: Run) -> Parcel:
    return Parcel(run, Code(run.estimator))


def _execute(index: int, parcel: Parcel, folder: Path | None) -> tuple[int, RunRecord]:
    with parcel.opened() as run:
        return index, execute(run, folder)


def run_on_cluster(runs: list[Run], scratch: Path, address: str) -> Finished:
    """Data, vectors and code travel with the tasks, and results come back: no shared disk.

    Dask starts a lost worker's runs again elsewhere. Only this process writes records.
    """
    try:
        from distributed import Client, as_completed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install '.[cluster]' in the clone") from None
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler at {address} ({error})") from None

    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        sent: dict[str, Any] = {}
        futures = {}
        for run in runs:
            sources = run.estimator.sources(run.language)
            tables = {}
            for role, source in sources.items():
                if not source.learns_from_text and role in run.estimator.get_params(deep=False):
                    if source.checksum not in sent:
                        # Unlike scattered data, a task can be run again if its worker is lost.
                        sent[source.checksum] = client.submit(_same, source.load([]), pure=False)
                    tables[role] = sent[source.checksum]
            futures[client.submit(_execute_remotely, _parcel(run), tables, pure=False)] = run
        for index, future in enumerate(as_completed(list(futures))):
            run, (record, model) = futures.pop(future), future.result()
            if model:
                zipfile.ZipFile(io.BytesIO(model)).extractall(scratch / str(index))
            yield run, record, scratch / str(index) if model else None


def _same(table: Feature) -> Feature:
    return table


def _execute_remotely(parcel: Parcel, tables: dict[str, Feature]) -> tuple[RunRecord, bytes]:
    with parcel.opened() as run, tempfile.TemporaryDirectory() as scratch:

        def received(role: str) -> Source:
            return Source(**run.setup["tables"][role], load=lambda _: tables[role])

        run.estimator.set_params(**{role: received(role) for role in tables})
        folder = Path(scratch, "model") if run.keeps_model else None
        record = execute(run, folder)
        archive = folder and Path(shutil.make_archive(str(folder), "zip", folder))
        return record, archive.read_bytes() if archive else b""

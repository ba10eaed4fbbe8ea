"""Spreads runs over this machine's cores, or over a Dask cluster. Results do not depend on it."""

import io
import os
import shutil
import tempfile
import warnings
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from sklearn.base import clone

from absa_core.errors import InputError
from absa_core.files import atomic
from absa_core.vectors import Source, WordVectors
from experiments.executing import execute
from experiments.planning import Run
from experiments.store import RunRecord, Store

MAX_DEFAULT_JOBS = 8
BYTES_A_JOB = 2 << 30


def default_jobs(runs: int) -> int:
    """A process for each core beats one process on all cores, as long as memory lasts."""
    import psutil
    from joblib import cpu_count

    fitting = psutil.virtual_memory().available // BYTES_A_JOB
    return max(min(cpu_count(only_physical_cores=True), fitting, runs, MAX_DEFAULT_JOBS), 1)


def run_here(runs: list[Run], store: Store, jobs: int) -> Iterator[tuple[Run, RunRecord]]:
    from joblib import Parallel, cpu_count, delayed

    threads = max(cpu_count() // jobs, 1) if jobs > 1 else 0
    tasks = (
        delayed(_execute_on_threads)(index, run, store.claim_model_folder(run), threads)
        for index, run in enumerate(runs)
    )
    parallel = Parallel(
        jobs, return_as="generator_unordered", batch_size=1, pre_dispatch="n_jobs+1"
    )
    with warnings.catch_warnings():
        # joblib renews a worker whose memory has grown, as TensorFlow's does, and says so.
        warnings.filterwarnings("ignore", "A worker stopped while some jobs")
        for index, record in parallel(tasks):
            yield runs[index], record


def _execute_on_threads(
    index: int, run: Run, folder: Path | None, threads: int
) -> tuple[int, RunRecord]:
    if threads:
        os.environ["TF_NUM_INTEROP_THREADS"] = str(threads)
    return index, execute(run, folder)


def run_on_cluster(runs: list[Run], store: Store, address: str) -> Iterator[tuple[Run, RunRecord]]:
    """Data and vectors travel with the tasks, and records and models come back: no shared disk.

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
                if not source.learns_from_text:
                    if source.checksum not in sent:
                        # Unlike scattered data, a task can be run again if its worker is lost.
                        sent[source.checksum] = client.submit(_same, source.load([]), pure=False)
                    tables[role] = sent[source.checksum]
            futures[client.submit(_execute_remotely, _Sealed(run), tables, pure=False)] = run
        for future in as_completed(list(futures)):
            run, (record, model) = futures.pop(future), future.result()
            if folder := store.claim_model_folder(run):
                with atomic(folder) as draft:
                    zipfile.ZipFile(io.BytesIO(model)).extractall(draft)
            yield run, record


class _Sealed:
    """Keeps Dask from searching a run's thousands of records for futures."""

    def __init__(self, run: Run) -> None:
        self.run = run


def _same(table: WordVectors) -> WordVectors:
    return table


def _execute_remotely(sealed: _Sealed, tables: dict[str, WordVectors]) -> tuple[RunRecord, bytes]:
    run = sealed.run

    def received(role: str) -> Source:
        return Source(**run.setup["tables"][role], load=lambda _: tables[role])

    estimator = clone(run.estimator).set_params(**{role: received(role) for role in tables})
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "model") if run.keeps_model else None
        record = execute(replace(run, estimator=estimator), folder)
        model = (
            Path(shutil.make_archive(str(folder), "zip", folder)).read_bytes() if folder else b""
        )
    return record, model

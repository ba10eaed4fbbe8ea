"""Spreads runs over a Dask cluster. They give what they would on this machine."""

import io
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
import traceback
import warnings
import zipfile
from pathlib import Path
from typing import Any

import cloudpickle

from absa_core.errors import InputError
from absa_core.features import Feature, Source
from experiments.runner.executing import execute
from experiments.runner.runs import Run
from experiments.runner.scheduling import Finished, parcel_of, start_worker
from experiments.runner.store import RunRecord
from experiments.runner.user_code import Parcel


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
            futures[client.submit(_execute_apart, parcel_of(run), tables, pure=False)] = run
        for index, future in enumerate(as_completed(list(futures))):
            run, (record, model) = futures.pop(future), future.result()
            if model:
                zipfile.ZipFile(io.BytesIO(model)).extractall(scratch / str(index))
            yield run, record, scratch / str(index) if model else None


def _same(table: Feature) -> Feature:
    return table


def _execute_apart(parcel: Parcel, tables: dict[str, Feature]) -> tuple[RunRecord, bytes]:
    """Keras seeds its layers from Python's `random`, from which a Dask worker's other threads draw.

    So each run gets a process of its own. A worker is a daemon, which `multiprocessing` refuses.
    """
    with tempfile.TemporaryDirectory() as scratch:
        (path := Path(scratch, "task")).write_bytes(cloudpickle.dumps((parcel, tables)))
        subprocess.run([sys.executable, "-P", "-m", __name__, path, str(os.getpid())], check=True)
        outcome = pickle.loads(path.read_bytes())
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def _execute(parcel: Parcel, tables: dict[str, Feature]) -> tuple[RunRecord, bytes]:
    with parcel.opened() as run, tempfile.TemporaryDirectory() as scratch:

        def received(role: str) -> Source:
            return Source(**run.setup["tables"][role], load=lambda _: tables[role])

        run.estimator.set_params(**{role: received(role) for role in tables})
        folder = Path(scratch, "model") if run.keeps_model else None
        record = execute(run, folder)
        archive = folder and Path(shutil.make_archive(str(folder), "zip", folder))
        return record, archive.read_bytes() if archive else b""


if __name__ == "__main__":
    task = Path(sys.argv[1])
    start_worker(parent=int(sys.argv[2]), threads=1)
    try:
        task.write_bytes(pickle.dumps(_execute(*pickle.loads(task.read_bytes()))))
    except Exception as error:
        error.add_note(traceback.format_exc())  # a pickle has no traceback
        task.write_bytes(pickle.dumps(error))

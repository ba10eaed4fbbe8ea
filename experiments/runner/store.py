"""Run records on disk.

records/EXPERIMENT/VARIANT-SETUP/seed-N.json   one run; other settings go to another folder
records/current.json                           the folder that each variant last used
models/EXPERIMENT/                             the `paper` model of seed 0; EXPERIMENT-best too
"""

import base64
import json
import re
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from absa_core.errors import InputError
from absa_core.serving.manifest import check_destination, read_manifest, verify
from absa_core.storage.drafts import atomic, claim, write_text
from absa_core.storage.files import checksum, read_json
from experiments.evaluation.metrics import Predictions

if TYPE_CHECKING:
    from experiments.runner.runs import Run

FORMAT = 1
type RunRecord = dict[str, Any]
REPORT_FILES = ("summary.json", "summary.csv", "report.md", "report.html", "tables.tex")
_REQUIRED = ("key", "experiment", "variant", "settings", "data", "predictions", "finished")
_ARRAYS = ("gold", "predicted", "polarity", "groups")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._index = root / "records" / "current.json"

    @contextmanager
    def claimed(self) -> Iterator[Self]:
        """Keeps other commands out, and refuses a folder whose report is somebody's own file."""
        theirs = [name for name in REPORT_FILES if (self.root / name).exists()]
        if theirs and not self._index.parent.exists():
            raise InputError(f"{self.root} has a {theirs[0]} but no records: choose another --out")
        with claim(self._index.parent) as self.scratch:
            yield self

    def finished(self, run: Run) -> RunRecord | None:
        """The run's record, unless it is missing, damaged or stale, or its model is."""
        with suppress(OSError, InputError):
            record = self.read(run)
            if run.keeps_model:
                verify(self.model_folder(run), read_manifest(self.model_folder(run)))
                if self._key_path(run).read_text(errors="replace") != record["key"]:
                    return None
            if run.has_setup_of(record) and record["data"] == run.split.checksums:
                return record
        return None

    def read(self, run: Run) -> RunRecord:
        return _read(self._path(run))

    def add(self, run: Run, record: RunRecord, model: Path | None = None) -> None:
        """`model` is a folder to move in."""
        if model:
            self._key_path(run).unlink(missing_ok=True)
            self._replace_model(self.model_folder(run), model)
            write_text(self._key_path(run), run.key)
        rounded = json.loads(json.dumps(record), parse_float=lambda x: float(f"{float(x):.6g}"))
        write_text(self._path(run), json.dumps(rounded | run.setup, ensure_ascii=False) + "\n")
        self.make_current([run])

    def make_current(self, runs: list[Run]) -> None:
        index = self._read_index()
        for run in runs:
            folder = self._path(run).parent.relative_to(self._index.parent)
            index[f"{run.experiment} {run.variant}"] = folder.as_posix()
        write_text(self._index, json.dumps(index, indent=1, sort_keys=True) + "\n")

    def current(self) -> list[RunRecord]:
        """All seeds of each variant's latest settings."""
        return list(map(_read, self.current_paths()))

    def current_paths(self) -> list[Path]:
        folders = [self._index.parent / folder for folder in self._read_index().values()]
        paths = [path for folder in folders for path in sorted(folder.glob("seed-*.json"))]
        if not paths:
            raise InputError(f"{self.root} holds no run records: run absa-lab reproduce first")
        return paths

    def model_folder(self, run: Run) -> Path:
        name = _file_name(run.experiment) + run.plan.kept_models[run.variant]
        return self.root / "models" / name

    def _read_index(self) -> dict[str, str]:
        with suppress(OSError, ValueError, AttributeError):
            return {name: str(folder) for name, folder in read_json(self._index).items()}
        # It is lost or damaged, so each variant's newest record says.
        found = [
            (r["finished"], r, path) for path, r in _sound(self._index.parent, "*/*/seed-*.json")
        ]
        return {
            f"{record['experiment']} {record['variant']}": "/".join(path.parts[-3:-1])
            for _, record, path in sorted(found, key=itemgetter(0))
        }

    def _replace_model(self, folder: Path, model: Path) -> None:
        try:
            check_destination(folder, overwrite=True)
        except InputError:  # it is damaged, or holds something of the user's
            names = (folder.with_name(f"{folder.name}.old-{n}") for n in count(1))
            folder.rename(next(name for name in names if not name.exists()))
        with atomic(folder) as draft:
            shutil.move(model, draft)

    def _key_path(self, run: Run) -> Path:
        return self.root / "models" / f".{self.model_folder(run).name}.key"

    def _path(self, run: Run) -> Path:
        experiment, variant = (
            self._index.parent / _file_name(run.experiment),
            _file_name(run.variant),
        )
        folder = experiment / f"{variant}-{checksum(run.setup)[:8]}"
        if not folder.exists():  # its name was another before a setting was added
            earlier = _sound(experiment, f"{variant}-{'?' * 8}/seed-0.json")
            folder = next((path.parent for path, r in earlier if run.has_setup_of(r)), folder)
        return folder / f"seed-{run.seed}.json"


def _file_name(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name).strip("-.")


def _sound(folder: Path, pattern: str) -> Iterator[tuple[Path, RunRecord]]:
    for path in sorted(folder.glob(pattern)):
        with suppress(InputError):
            yield path, _read(path)


def _read(path: Path) -> RunRecord:
    try:
        record = read_json(path)
        version, _ = record["format"] + 0, [record[name] for name in _REQUIRED]
    except ValueError, KeyError, TypeError:
        raise InputError(f"{path} is damaged: delete it, and run again") from None
    if version > FORMAT:
        raise InputError(f"{path} is from a newer absa-lab: upgrade to read it")
    return record


def pack(predictions: Predictions) -> dict[str, Any]:
    """Each array as base64 of zlib of little-endian 32-bit integers: small, and free of text."""
    arrays = {name: getattr(predictions, name) for name in _ARRAYS}
    return {"classes": predictions.classes, "shape": predictions.gold.shape} | {
        name: base64.b64encode(zlib.compress(array.astype("<i4").tobytes(), 9)).decode()
        for name, array in arrays.items()
        if array is not None
    }


def predictions_of(record: RunRecord) -> Predictions:
    packed = record["predictions"]
    arrays = {
        name: np.frombuffer(zlib.decompress(base64.b64decode(packed[name])), "<i4").reshape(
            -1 if name == "groups" else packed["shape"]
        )
        for name in _ARRAYS
        if name in packed
    }
    return Predictions(classes=packed["classes"], **arrays)

"""Run records on disk.

records/EXPERIMENT/VARIANT-SETUP/seed-N.json   one run; other settings go to another folder
records/current.json                           the folder that each variant last used
models/EXPERIMENT/                             the `paper` model of seed 0; EXPERIMENT-best too
"""

import base64
import json
import re
import zlib
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from absa_core.errors import InputError
from absa_core.files import checksum, read_json, write_text
from experiments.metrics import Predictions

if TYPE_CHECKING:
    from experiments.planning import Run

FORMAT = 1
RunRecord: TypeAlias = dict[str, Any]
_ARRAYS = ("gold", "predicted", "polarity", "groups")


class Store:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._index = root / "records" / "current.json"

    def finished(self, run: "Run") -> RunRecord | None:
        """The run's record, unless it is missing, damaged or stale, or its model is."""
        try:
            record = self.read(run)
            has_model = not run.keeps_model or self._model_key(run) == run.key
        except (OSError, ValueError):
            return None
        return record if record["key"] == run.key and has_model else None

    def read(self, run: "Run") -> RunRecord:
        return _read(self._path(run))

    def add(self, run: "Run", record: RunRecord) -> None:
        rounded = json.loads(json.dumps(record), parse_float=lambda x: float(f"{float(x):.6g}"))
        write_text(self._path(run), json.dumps(rounded, ensure_ascii=False) + "\n")
        if run.keeps_model:
            write_text(self._key_path(run), run.key)
        self.make_current([run])

    def make_current(self, runs: "list[Run]") -> None:
        index = read_json(self._index) if self._index.exists() else {}
        for run in runs:
            folder = self._path(run).parent.relative_to(self._index.parent)
            index[f"{run.experiment} {run.variant}"] = folder.as_posix()
        write_text(self._index, json.dumps(index, indent=1, sort_keys=True) + "\n")

    def current(self) -> list[RunRecord]:
        """All seeds of each variant's latest settings."""
        return list(map(_read, self.current_paths()))

    def current_paths(self) -> list[Path]:
        if not self._index.exists():
            raise InputError(f"{self.root} holds no run records: run absa-lab reproduce first")
        folders = [self._index.parent / folder for folder in read_json(self._index).values()]
        return [path for folder in folders for path in sorted(folder.glob("seed-*.json"))]

    def claim_model_folder(self, run: "Run") -> Path | None:
        """Where the run saves its model. What is there no longer counts as any run's."""
        if not run.keeps_model:
            return None
        self._key_path(run).unlink(missing_ok=True)
        return self.model_folder(run)

    def model_folder(self, run: "Run") -> Path:
        return (
            self.root / "models" / (_file_name(run.experiment) + "-best" * (run.variant == "best"))
        )

    def _model_key(self, run: "Run") -> str | None:
        return self._key_path(run).read_text() if self.model_folder(run).is_dir() else None

    def _key_path(self, run: "Run") -> Path:
        return self.root / "models" / f".{self.model_folder(run).name}.key"

    def _path(self, run: "Run") -> Path:
        folder = self.root / "records" / _file_name(run.experiment)
        return folder / f"{run.variant}-{checksum(run.setup)[:8]}" / f"seed-{run.seed}.json"


def _file_name(experiment: str) -> str:
    return re.sub(r"[/ (]+", "-", experiment).rstrip(")")


def _read(path: Path) -> RunRecord:
    try:
        record = read_json(path)
        version, _ = record["format"] + 0, record["key"]
    except (ValueError, KeyError, TypeError):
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

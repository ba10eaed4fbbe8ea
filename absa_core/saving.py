"""The saved-model folder: JSON and plain arrays, so that loading it runs no code.

model.json            format version, kind, settings, labels, history, each file's checksum
weights.safetensors   the Keras weights, by path
tagger.safetensors    the target tagger's, if there is one; it shares the model's vectors
seen.npy              hashes of the training texts, for `evaluate`'s overlap warning
vectors/, concepts/   the tables, whole, so that unseen words have vectors too; or an encoder's pin
"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, UnavailableError
from absa_core.files import atomic, check_writable, file_checksum, read_json
from absa_core.settings import TABLES

FORMAT = 1
MANIFEST = "model.json"
_LEARNED = ("language", "temperature", "best_epoch", "history", "source_names", "validation_rows")


def check_destination(folder: Path, overwrite: bool) -> None:
    """Only an empty folder, or on request one that holds just a saved model, may be replaced."""
    check_writable(folder)
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not overwrite:
        raise InputError(
            f"{folder} already exists: choose another name, or use --overwrite (in Python, "
            "overwrite=True)"
        )
    try:
        strangers = sorted(set(_files(folder)) - set(read_manifest(folder)["files"]))
    except InputError:
        raise InputError(f"{folder} is not a saved model, so it is not overwritten") from None
    if strangers:
        raise InputError(f"{folder} also holds {strangers[0]}, so it is not overwritten")


def save(estimator: Any, folder: Path, overwrite: bool) -> None:
    import numpy as np

    check_destination(folder, overwrite)
    with atomic(folder.resolve()) as draft:
        draft.mkdir()
        np.save(draft / "seen.npy", estimator.seen_)
        for name, table in estimator.tables_.items():
            (draft / name).mkdir()
            table.save(draft / name)
        manifest = {
            "format": FORMAT,
            "kind": type(estimator).__name__,
            "tables": {name: type(table).__name__ for name, table in estimator.tables_.items()},
            **_save_network(estimator, draft / "weights.safetensors"),
        }
        if tagger := getattr(estimator, "tagger_", None):
            manifest["tagger"] = _save_network(tagger, draft / "tagger.safetensors")
        manifest["files"] = {name: file_checksum(draft / name) for name in _files(draft)}
        text = json.dumps(manifest, ensure_ascii=False, default=lambda number: number.item())
        (draft / MANIFEST).write_text(text, encoding="utf-8")


def _save_network(estimator: Any, path: Path) -> dict[str, Any]:
    """Writes the weights, and returns what the manifest must say to use them."""
    import numpy as np
    from safetensors.numpy import save as to_bytes

    path.write_bytes(to_bytes({n: np.asarray(w.numpy()) for n, w in _weights(estimator).items()}))
    # A table is saved itself, so its setting is only a note of where it came from.
    notes = {
        name: source
        for name, source in estimator.source_names_.items()
        if not isinstance(getattr(estimator, name), str)
    }
    notes["encoder"] = estimator.encoder and str(estimator.encoder)
    return {
        "settings": estimator.get_params() | notes,
        "outputs": asdict(estimator.outputs_),
        **{name: getattr(estimator, f"{name}_") for name in _LEARNED},
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} is not a saved model: it has no {MANIFEST}")
    try:
        manifest = read_json(folder / MANIFEST)
        newer = manifest["format"] > FORMAT
        if not newer:
            manifest["kind"], manifest["files"] = str(manifest["kind"]), dict(manifest["files"])
    except (ValueError, KeyError, TypeError):
        raise InputError(f"{folder} is damaged: {MANIFEST} cannot be read") from None
    if newer:
        raise InputError(
            f"{folder} has format {manifest['format']}, and this absa-lab reads up to {FORMAT}: "
            "upgrade absa-lab"
        )
    return manifest


def load(kind: Any, folder: Path) -> Any:
    manifest = read_manifest(folder)
    if manifest["kind"] != kind.__name__:
        raise InputError(f"{folder} holds a {manifest['kind']}, not a {kind.__name__}")
    present = set(_files(folder))
    for name, expected in manifest["files"].items():
        if name not in present or file_checksum(folder / name) != expected:
            raise InputError(f"{folder} is damaged: {name} is missing or has changed")
    try:
        return _restore(kind, folder, manifest)
    except UnavailableError as error:
        raise UnavailableError(f"{folder} was trained on an encoder; {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError) as error:
        raise InputError(f"{folder} is damaged: {MANIFEST} does not fit it ({error})") from None


def _restore(kind: Any, folder: Path, manifest: dict[str, Any]) -> Any:
    import numpy as np

    from absa_core.vectors import WordVectors

    tables = {
        name: WordVectors.kinds[manifest["tables"][name]].load(folder / name)
        for name in TABLES
        if name in manifest["tables"]
    }
    estimator = _restore_network(kind, manifest, tables, folder / "weights.safetensors")
    estimator.seen_ = np.load(folder / "seen.npy", allow_pickle=False)
    if "tagger" in manifest:
        weights = folder / "tagger.safetensors"
        estimator.tagger_ = _restore_network(kind.tagger_type, manifest["tagger"], tables, weights)
    return estimator


def _restore_network(kind: Any, facts: dict[str, Any], tables: dict[str, Any], path: Path) -> Any:
    from safetensors.numpy import load_file

    estimator = kind(**facts["settings"])
    estimator.check()
    estimator.outputs_ = kind.outputs_type(**facts["outputs"])
    for name in _LEARNED:
        setattr(estimator, f"{name}_", facts[name])
    estimator.tables_ = tables
    estimator._build()
    saved = load_file(path)
    for name, weight in _weights(estimator).items():
        weight.assign(saved[name])
    return estimator


def _weights(estimator: Any) -> dict[str, Any]:
    weights = {weight.path: weight for weight in estimator.model_.weights}
    assert len(weights) == len(estimator.model_.weights), "layers need distinct names"
    return weights


def _files(folder: Path) -> list[str]:
    paths = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return sorted(path for path in paths if path != MANIFEST)

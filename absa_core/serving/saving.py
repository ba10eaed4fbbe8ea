"""The saved-model folder: JSON, plain arrays and ONNX graphs, so that loading it runs no code.

model.json            format version, kind, settings, labels, history, each file's checksum
weights.safetensors   the Keras weights, by path
weights.onnx          the graph that predicts with them; a user's own class has none
tagger.*              the same two of the target tagger, if there is one; it shares the features
seen.npy              hashes of the training texts, for `evaluate`'s overlap warning
vectors/, concepts/   the tables, whole, so that unseen words have vectors too
encoder/              its name and commit, or a copy of its folder; and its adapters, if tuned
"""

import copy
import json
import os
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, UnavailableError
from absa_core.features import Feature, Source
from absa_core.features.encoders.cache import forget_predicted_features
from absa_core.features.reading import Reading
from absa_core.ownership import is_ours
from absa_core.serving.manifest import (
    FORMAT,
    MANIFEST,
    check_destination,
    checksums,
    read_manifest,
    verify,
)
from absa_core.serving.migrations import from_format_1, graph_for_old_format
from absa_core.serving.network import Network
from absa_core.storage.drafts import atomic, claim
from absa_core.tagging.tagger import TargetTagger

_READING = ("language", "needs_target", "by_sentence", "in_parts", "whole_reviews")


def save(estimator: Any, folder: Path, overwrite: bool) -> None:
    with claim(folder):
        check_destination(folder, overwrite)
        with atomic(folder.resolve()) as draft:
            draft.mkdir()
            _write(estimator, draft)


def _write(estimator: Any, folder: Path) -> None:
    np.save(folder / "seen.npy", estimator.seen_)
    for name, feature in estimator.features_.items():
        (folder / name).mkdir()
        feature.save(folder / name)
    manifest = {
        "format": FORMAT,
        "kind": type(estimator).__name__,
        "needs_code": not is_ours(type(estimator)),
        "settings": estimator.recipe_.get_params(deep=False),
        "features": {name: [type(f).__name__, name] for name, f in estimator.features_.items()},
        "reading": {name: getattr(estimator.reading_, name) for name in _READING},
        "task": asdict(estimator.task_),
        **_save_network(estimator, folder / "weights.safetensors"),
    }
    if manifest["needs_code"]:
        manifest["probe"] = _probe(estimator.model_).tolist()
    if tagger := getattr(estimator, "tagger_", None):
        manifest["tagger"] = _save_network(tagger, folder / "tagger.safetensors")
        manifest["tagger"]["units"] = tagger.units
    text = json.dumps(
        manifest | {"files": checksums(folder)}, ensure_ascii=False, default=_for_json
    )
    (folder / MANIFEST).write_text(text, encoding="utf-8")


def _for_json(setting: Any) -> Any:
    """A feature is saved itself, so its setting is only a note of where it came from."""
    if isinstance(setting, Feature | Source):
        return getattr(setting, "name", type(setting).__name__)
    if isinstance(setting, os.PathLike | np.generic):
        return setting.item() if isinstance(setting, np.generic) else os.fspath(setting)
    raise InputError(f"a setting must be a number, text or a list to be saved, not {setting!r}")


def _probe(model: Any) -> np.ndarray:
    """The output for one made-up text, which shows if a user's layer has since been edited."""
    random = np.random.RandomState(0)  # whose numbers never change
    inputs = {
        name: np.ones((1, 5), bool) if x.ndim == 2 else random.normal(size=(1, 5, x.shape[-1]))
        for name, x in sorted(model.input.items())
    }
    return model(inputs).numpy()


def _save_network(owner: Any, path: Path) -> dict[str, Any]:
    from safetensors.numpy import save as to_bytes

    network = owner.predictor_.network
    path.write_bytes(to_bytes(network.weights()))
    if network.converts:
        path.with_suffix(".onnx").write_bytes(network.graph)
    return {name.rstrip("_"): getattr(owner, name) for name in owner.learnt}


def load(kind: Any, folder: Path) -> Any:
    manifest = read_manifest(folder)
    if manifest["kind"] != kind.__name__:
        raise InputError(f"{folder} holds a {manifest['kind']}, not a {kind.__name__}")
    if manifest.get("needs_code") and is_ours(kind):
        raise InputError(f"{folder} holds somebody's own {kind.__name__}: open it with that class")
    verify(folder, manifest)
    forget_predicted_features()
    try:
        return _restore(kind, folder, manifest)
    except UnavailableError as error:
        raise UnavailableError(f"{folder} was trained on an encoder; {error}") from None
    except (ValueError, KeyError, TypeError, AttributeError, FileNotFoundError) as error:
        raise InputError(
            f"{folder} is damaged, or {kind.__name__} has changed since it was saved ({error})"
        ) from None


def _restore(kind: Any, folder: Path, manifest: dict[str, Any]) -> Any:
    from safetensors.numpy import load_file

    names = ["weights", *["tagger"] * ("tagger" in manifest)]
    weights = {name: load_file(folder / f"{name}.safetensors") for name in names}
    if manifest["format"] == 1:
        from_format_1(folder, manifest, weights)
    features = {}
    for name, (feature_kind, place) in manifest["features"].items():
        if not (folder / place).resolve().is_relative_to(folder.resolve()):
            raise ValueError(f"{place} is outside it")
        features[name] = Feature.kinds[feature_kind].load(folder / place)
    estimator = kind(**manifest["settings"])
    length = estimator.settings.network.max_length
    reading = Reading(kind.record_type, length, estimator.cleaner(), **manifest["reading"])
    estimator.assemble(copy.copy(estimator), features, reading, kind.task_type(**manifest["task"]))
    estimator.seen_ = np.load(folder / "seen.npy", allow_pickle=False)
    _restore_network(estimator, manifest, weights["weights"])
    _open_graph(estimator.predictor_.network, folder / "weights.onnx", manifest)
    if "probe" in manifest and abs(_probe(estimator.model_) - manifest["probe"]).max() > 1e-4:
        raise ValueError("the same input now gets other probabilities")
    if facts := manifest.get("tagger"):
        estimator.tagger_ = TargetTagger(estimator.predictor_.featuriser, facts["units"])
        _restore_network(estimator.tagger_, {"trims": False} | facts, weights["tagger"])
        _open_graph(estimator.tagger_.predictor_.network, folder / "tagger.onnx", manifest)
    return estimator


def _restore_network(owner: Any, facts: dict[str, Any], saved: dict[str, np.ndarray]) -> None:
    for name in owner.learnt:
        setattr(owner, name, facts[name.rstrip("_")])
    owner.predictor_.network.restore(saved)


def _open_graph(network: Network, path: Path, manifest: dict[str, Any]) -> None:
    if network.converts:
        is_old = manifest["format"] < 3
        network.graph = (
            graph_for_old_format(network, path, manifest) if is_old else path.read_bytes()
        )
    network.runner()  # so that a damaged model is refused now

"""Brings an older saved model up to date as it is read. Its folder is never changed."""

from pathlib import Path
from typing import Any

import numpy as np

from absa_core.serving.network import Network
from absa_core.storage.files import cached_bytes, checksum, read_json
from absa_core.tasks.labels import in_sklearn_order

Weights = dict[str, np.ndarray]
_MOVED = {"concept_query/": "concept_pooling/query/", "sentence/": "sentence_attention/"}


def graph_for_old_format(network: Network, path: Path, manifest: dict[str, Any]) -> bytes:
    """Formats 1 and 2 have none. It is made once, with TensorFlow, and then kept in the cache."""
    key = checksum([path.name, manifest["kind"], manifest["settings"], manifest["files"]])
    return cached_bytes(f"graph-{key}", lambda: network.graph)


def from_format_1(folder: Path, manifest: dict[str, Any], weights: dict[str, Weights]) -> None:
    """Changes the manifest and the weights, by the name of their file, in place."""
    task, tagger = manifest["outputs"], manifest.get("tagger")
    manifest["features"] = _named_features(folder, manifest["tables"])
    manifest["reading"] = {
        "language": manifest["language"],
        "needs_target": task.pop("needs_target", manifest["kind"] == "LCRRot"),
        # Only a tagger noted what the training texts were like.
        "by_sentence": bool(tagger and tagger["outputs"].get("by_sentence")),
    }
    manifest |= {"task": task, "seen_by_opening": manifest["language"] == "zh"}
    if manifest["settings"].get("knowledge") == "recall":  # that name has gone to another cell
        manifest["settings"]["knowledge"] = "sentic-recall"
    weights["weights"] = ours = _renamed(weights["weights"], manifest["temperature"])
    if "aspects" not in task:
        order = list(map(task["classes"].index, in_sklearn_order(task["classes"])))
        task["classes"] = in_sklearn_order(task["classes"])
        for name in ("classifier/kernel", "classifier/bias"):
            ours[name] = ours[name][..., order]
    if tagger:
        tagger["units"] = tagger["settings"]["units"]
        weights["tagger"] = _renamed(weights["tagger"], tagger["temperature"])


def _named_features(folder: Path, tables: dict[str, str]) -> dict[str, list[str]]:
    """An encoder stood in the place of the vectors, alone or joined to them."""
    features = {name: [kind, name] for name, kind in tables.items()}
    if tables["vectors"] == "Encoder":
        features["encoder"] = features.pop("vectors")
    elif tables["vectors"] == "Joined":
        encoder, vectors = read_json(folder / "vectors" / "parts.json")
        features |= {"encoder": [encoder, "vectors/0"], "vectors": [vectors, "vectors/1"]}
    return features


def _renamed(weights: Weights, temperature: float) -> Weights:
    renamed = {"probabilities/temperature": np.array(temperature, np.float32)}
    for path, weight in weights.items():
        layer, own = path.removeprefix("model/").split("/", 1)
        renamed[_MOVED.get(f"{layer}/", f"{layer}/") + own] = weight
    return renamed

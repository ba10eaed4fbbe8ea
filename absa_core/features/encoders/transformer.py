"""Runs a keras-hub encoder, frozen.

XLA compiles one layer for each shape of batch, and every layer's weights go through it. A window's
padded length depends on that window alone, so the other rows change at most its rounding.
"""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from absa_core import backend
from absa_core.errors import InputError
from absa_core.storage.files import cached_folder, checksum, file_checksum, read_json

PIECES_IN_A_BATCH = 1024


def precision() -> str:
    """bfloat16 nearly doubles the speed on processors that have it, and is slow on the others."""
    flags = Path("/proc/cpuinfo")
    return "bfloat16" if flags.exists() and "avx512_bf16" in flags.read_text() else "float32"


def load_backbone(folder: Path, **options: Any) -> Any:
    backend.start()
    import keras_hub

    try:
        with backend.seeded(0):  # leaves the caller's random numbers alone
            return keras_hub.models.Backbone.from_preset(str(_as_expected(folder)), **options)
    except Exception as error:  # safetensors has a kind of its own
        raise InputError(f"{folder}: the encoder cannot be loaded ({error})"[:400]) from None


def _as_expected(folder: Path) -> Path:
    """The folder, or a copy in the cache with the weights that keras-hub asks for by name.

    A model that was saved without its task's head has no prefix, and one for tagging no pooler.
    """
    from safetensors import safe_open
    from safetensors.numpy import load_file, save_file

    weights, config = folder / "model.safetensors", read_json(folder / "config.json")
    kind = config["model_type"]
    with safe_open(weights, "np") as file:
        names = list(file.keys())
    needs_prefix = kind in ("roberta", "distilbert") and not any(f"{kind}." in n for n in names)
    needs_pooler = kind == "bert" and not any("pooler." in name for name in names)

    def copy(to: Path) -> None:
        named = {f"{kind}." * needs_prefix + name: w for name, w in load_file(weights).items()}
        if needs_pooler:  # which we never run
            size = config["hidden_size"]
            named["pooler.dense.weight"] = np.zeros((size, size), np.float32)
            named["pooler.dense.bias"] = np.zeros(size, np.float32)
        save_file(named, to / weights.name)
        shutil.copyfile(folder / "config.json", to / "config.json")

    if needs_prefix or needs_pooler:
        return cached_folder(f"encoder-{checksum([file_checksum(weights), config])}", copy)
    return folder


def _add_token_type(backbone: Any, folder: Path) -> None:
    """keras-hub leaves out RoBERTa's one token-type vector, which is zero until fine-tuning."""
    from safetensors import safe_open

    if read_json(folder / "config.json")["model_type"] == "roberta":
        positions = backbone.embeddings.position_embedding.position_embeddings
        with safe_open(folder / "model.safetensors", "np") as file:
            for name in (n for n in list(file.keys()) if "token_type_embeddings" in n):
                positions.assign(positions.numpy().astype(float) + file.get_tensor(name)[0])


class Transformer:
    """Gives the mean of the states after layers `first` to `last`, counted from 1."""

    def __init__(self, folder: Path, first: int, last: int, dtype: str, version: int) -> None:
        backbone = load_backbone(folder, num_layers=last, dtype=dtype)
        if version > 1:
            _add_token_type(backbone, folder)
        import keras

        from absa_core.features.encoders.compiling import Devices, compiled_alike

        self.first, self.longest = first, backbone.max_sequence_length
        self.input_names = list(backbone.input)
        embedded = [backbone.embeddings_dropout.output, backbone.input["padding_mask"]]
        self.embed = backend.trace(keras.Model(backbone.input, embedded))
        self.layers = compiled_alike(backbone.transformer_layers)
        self.devices = Devices()

    def states(self, windows: Sequence[list[int]]) -> list[np.ndarray]:
        """(padded length, features) for each window."""
        by_length = defaultdict(list)
        for index, ids in enumerate(windows):
            by_length[self._padded_length(len(ids))].append(index)
        states: dict[int, np.ndarray] = {}
        for length, waiting in by_length.items():
            while waiting:
                rows = _batch_rows(len(waiting), length)
                batch, waiting = waiting[:rows], waiting[rows:]
                inputs = self._inputs([windows[index] for index in batch], rows, length)
                states.update(zip(batch, self._run(inputs), strict=False))
        return [states[index] for index in range(len(windows))]

    def _run(self, inputs: dict[str, np.ndarray]) -> np.ndarray:
        h, mask = self.embed(inputs)
        kept = []
        with self.devices.borrowed():
            for number, layer in enumerate(self.layers, start=1):
                h = layer(h, padding_mask=mask)
                if number >= self.first:
                    kept.append(h.numpy())
        return np.mean([states.astype(np.float32) for states in kept], axis=0)

    def _inputs(self, windows: list[list[int]], rows: int, length: int) -> dict[str, np.ndarray]:
        inputs = {name: np.zeros((rows, length), np.int32) for name in self.input_names}
        for row, ids in enumerate(windows):
            inputs["token_ids"][row, : len(ids)] = ids
            inputs["padding_mask"][row, : len(ids)] = 1
        return inputs

    def _padded_length(self, pieces: int) -> int:
        step = 8 if pieces <= 64 else 32 if pieces <= 256 else 64
        return min(pieces + -pieces % step, self.longest)


def _batch_rows(waiting: int, length: int) -> int:
    """One of three sizes, since each shape is compiled."""
    full = 1 << (PIECES_IN_A_BATCH // length).bit_length() - 1
    return full if 4 * waiting >= 3 * full else 4 if waiting > 2 else 1


shared_transformer = lru_cache(maxsize=1)(Transformer)

"""An encoder, as a feature."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from absa_core.errors import InputError
from absa_core.features.base import FEATURE_SIZE, Feature, Source, load_array
from absa_core.features.encoders.adapters import Adapters
from absa_core.features.encoders.checkpoint import (
    FILES,
    Checkpoint,
    find_checkpoint,
    folder_checkpoint,
    hub_checkpoint,
)
from absa_core.features.encoders.extraction import VERSION, Extractor
from absa_core.features.encoders.pieces import Passage
from absa_core.settings import FeatureSettings
from absa_core.storage.files import cached_folder, checksum, read_json
from absa_core.text.tokens import Tokens

MEASURED_ROWS = 512  # of the training data, for each feature's mean and spread


@dataclass(eq=False)
class Encoder(Feature):
    """A word's features are its pieces' states, standardised. A target's words add the blank's.

    Attributes:
        moments: four rows: the features' mean and spread at words, and then at the blank.
        centres: what its 8-bit products are centred on; None if it runs in float32.
        adapters: what tuning has changed; None if it is frozen.
    """

    dtype = np.float16  # since each word of each text has a row of its own

    checkpoint: Checkpoint
    layers: tuple[int, int]
    prompt: bool
    moments: np.ndarray
    centres: np.ndarray | None
    version: int = VERSION
    adapters: Adapters | None = None

    def __post_init__(self) -> None:
        self.extractor = Extractor(
            self.checkpoint, self.layers, self.centres, self.version, self.adapters
        )

    @property
    def size(self) -> int:
        return self.moments.shape[1]

    def measured(self, texts: Sequence[Tokens]) -> Self:
        """A few of an encoder's features are hundreds of times the size of the others."""
        sample = texts[:: -(-len(texts) // MEASURED_ROWS)]
        passages = list(dict.fromkeys(Passage.of(tokens, self.prompt) for tokens in sample))
        features = dict(self.extractor.features(passages))
        words = np.concatenate([features[passage][:-1] for passage in passages])
        blanks = np.array([features[passage][-1] for passage in passages if passage.prompt])
        moments = [*_moments(words), *_moments(blanks if len(blanks) > 1 else words)]
        return replace(self, moments=np.array(moments))

    def entries(self, tokens: Tokens) -> Sequence[Hashable]:
        passage = Passage.of(tokens, self.prompt)
        target = set(tokens.target) if passage.prompt else ()
        return [(passage, place, place in target) for place in range(len(tokens.words))]

    def lookup(self, words: Sequence[Any]) -> np.ndarray:
        wanted = defaultdict(list)
        for row, (passage, *where) in enumerate(words):
            wanted[passage].append((row, *where))
        word_mean, word_spread, blank_mean, blank_spread = self.moments
        vectors = np.zeros((len(words), self.size), self.dtype)
        for passage, features in self.extractor.features(list(wanted)):
            rows, places, in_target = np.array(wanted[passage]).T
            standard = (features[places] - word_mean) / word_spread
            standard[in_target == 1] += (features[-1] - blank_mean) / blank_spread
            vectors[rows] = FEATURE_SIZE * standard
        return vectors

    def save(self, folder: Path) -> None:
        """A hub model is pinned by its commit. A folder could change or go, so it is copied."""
        checkpoint = self.checkpoint
        facts = {name: getattr(checkpoint, name) for name in ("name", "revision", "on_hub")}
        facts |= {"layers": self.layers, "prompt": self.prompt, "version": self.version}
        facts["bits"] = 32 if self.centres is None else 8
        if self.adapters:
            facts["frozen"] = self.adapters.frozen
            self.adapters.save(folder)
        (folder / "encoder.json").write_text(json.dumps(facts), encoding="utf-8")
        np.save(folder / "table.npy", self.moments)
        if self.centres is not None:
            np.save(folder / "centres.npy", self.centres)
        for name in () if checkpoint.on_hub else FILES:
            shutil.copyfile(checkpoint.folder / name, folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = read_json(folder / "encoder.json")
        checkpoint = (
            hub_checkpoint(facts["name"], facts["revision"])
            if facts["on_hub"]
            else folder_checkpoint(folder, facts["name"], facts["revision"])
        )
        checkpoint.fetch()
        layers = _checked_layers(facts["layers"], checkpoint)
        moments = load_array(folder / "table.npy")
        centres = load_array(folder / "centres.npy") if facts.get("bits") == 8 else None
        adapters = Adapters.load(folder, facts["frozen"]) if "frozen" in facts else None
        version = facts.get("version", 1)
        return cls(checkpoint, layers, facts["prompt"], moments, centres, version, adapters)


def encoder_source(s: FeatureSettings, language: str) -> Source:
    checkpoint = find_checkpoint(os.fspath(s.encoder), language)
    checkpoint.check_supported()
    usual = 2 * checkpoint.depth // 3 + 1, 5 * checkpoint.depth // 6 or 1
    layers, prompt = _checked_layers(s.encoder_layers or usual, checkpoint), s.encoder_prompt
    name = f"{checkpoint.name}, layers {layers[0]}-{layers[1]}"
    name += ", no prompt" * (not prompt) + ", float32" * (s.encoder_bits == 32)
    key, adapters = [VERSION, checkpoint.revision, layers, prompt, s.encoder_bits], None
    if s.encoder_tuned:
        # The layers that are averaged must all be among those that are run again.
        adapters = Adapters(max(min(layers[1] - s.encoder_tuned, layers[0] - 1), 0))
        name += f", with layers {adapters.frozen + 1}-{layers[1]} tuned"
        key += [adapters.frozen, s.encoder_rank, s.encoder_epochs, s.encoder_learning_rate]

    def load(texts: Sequence[Tokens]) -> Encoder:
        centres = _centres(checkpoint, layers[1], language) if s.encoder_bits == 8 else None
        unmeasured = Encoder(checkpoint, layers, prompt, np.zeros(0), centres, adapters=adapters)
        return unmeasured.measured(texts)

    return Source(name, checksum(key), load, learns_from_text=True)


def _centres(checkpoint: Checkpoint, layers: int, language: str) -> np.ndarray:
    def measure(folder: Path) -> None:
        from absa_core.features.encoders.transformer import measure_centres

        checkpoint.fetch()
        np.save(folder / "c.npy", measure_centres(checkpoint.folder, layers, VERSION, language))

    key = checksum([VERSION, checkpoint.revision, layers, language])
    return np.load(cached_folder(f"centres-{key}", measure) / "c.npy")


def _checked_layers(layers: Sequence[int], checkpoint: Checkpoint) -> tuple[int, int]:
    first, last = sorted(map(int, layers))
    if last > checkpoint.depth:
        raise InputError(f"{checkpoint.name} has {checkpoint.depth} layers, not {last}")
    return first, last


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = features.std(axis=0, dtype=np.float32)
    return features.mean(axis=0, dtype=np.float32), np.maximum(spread, spread.mean() / 10 + 1e-6)

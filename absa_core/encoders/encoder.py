"""An encoder in the place of a table of word vectors."""

import json
import os
import shutil
from collections import defaultdict
from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from absa_core.encoders.checkpoint import (
    FILES,
    Checkpoint,
    find_checkpoint,
    folder_checkpoint,
    hub_checkpoint,
)
from absa_core.encoders.extraction import VERSION, Extractor
from absa_core.encoders.pieces import Passage
from absa_core.errors import InputError
from absa_core.files import checksum, read_json
from absa_core.tokens import EXAMPLE, Tokens
from absa_core.vectors.base import FEATURE_SIZE, Source, WordVectors, load_array

MEASURED_ROWS = 512  # of the training data, for each feature's mean and spread


class Encoder(WordVectors):
    """A word's vector is its pieces' states, standardised. A target's words add the blank's.

    `table` holds four rows: the features' mean and spread at words, and then at the blank.
    """

    rows_at_once = 1024

    def __init__(
        self, checkpoint: Checkpoint, layers: tuple[int, int], prompt: bool, table: np.ndarray
    ) -> None:
        self.checkpoint, self.layers, self.prompt, self.table = checkpoint, layers, prompt, table
        self.extractor = Extractor(checkpoint, layers)

    def __reduce__(self) -> tuple:
        return type(self), (self.checkpoint, self.layers, self.prompt, self.table)

    @classmethod
    def measured(
        cls, checkpoint: Checkpoint, layers: tuple[int, int], prompt: bool, texts: Sequence[Tokens]
    ) -> Self:
        """A few of an encoder's features are hundreds of times the size of the others."""
        sample = texts[:: -(-len(texts) // MEASURED_ROWS)]
        passages = list(dict.fromkeys(Passage.of(tokens, prompt) for tokens in sample))
        features = dict(Extractor(checkpoint, layers).features(passages))
        words = np.concatenate([features[passage][:-1] for passage in passages])
        blanks = np.array([features[passage][-1] for passage in passages if passage.prompt])
        moments = [*_moments(words), *_moments(blanks if len(blanks) > 1 else words)]
        return cls(checkpoint, layers, prompt, np.array(moments))

    def entries(self, tokens: Tokens) -> Sequence[Hashable]:
        if tokens is EXAMPLE:  # not worth loading the encoder for
            return [None] * len(tokens.words)
        passage = Passage.of(tokens, self.prompt)
        target = set(tokens.target) if passage.prompt else ()
        return [(passage, place, place in target) for place in range(len(tokens.words))]

    def lookup(self, words: Sequence[Any]) -> np.ndarray:
        """Takes `entries`. It gives float16, since each word of each text has a row."""
        wanted = defaultdict(list)
        for row, entry in enumerate(words):
            if entry:
                wanted[entry[0]].append((row, *entry[1:]))
        word_mean, word_spread, blank_mean, blank_spread = self.table
        vectors = np.zeros((len(words), self.size), np.float16)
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
        facts |= {"layers": self.layers, "prompt": self.prompt}
        (folder / "encoder.json").write_text(json.dumps(facts), encoding="utf-8")
        np.save(folder / "table.npy", self.table)
        for name in () if checkpoint.on_hub else FILES:
            shutil.copyfile(checkpoint.folder / name, folder / name)

    @classmethod
    def load(cls, folder: Path) -> Self:
        facts = read_json(folder / "encoder.json")
        checkpoint = (
            hub_checkpoint(facts["name"], facts["revision"])
            if facts["on_hub"]
            else folder_checkpoint(folder, facts["name"])
        )
        checkpoint.fetch()
        layers = _checked_layers(facts["layers"], checkpoint)
        return cls(checkpoint, layers, facts["prompt"], load_array(folder / "table.npy"))


def encoder_source(
    setting: Any, language: str, layers: Sequence[int] | None, prompt: bool
) -> Source:
    checkpoint = find_checkpoint(os.fspath(setting), language)
    depth = checkpoint.depth
    chosen = _checked_layers(layers or (2 * depth // 3 + 1, 5 * depth // 6 or 1), checkpoint)
    name = f"{checkpoint.name}, layers {chosen[0]}-{chosen[1]}" + ", no prompt" * (not prompt)
    return Source(
        name,
        checksum([VERSION, checkpoint.revision, chosen, prompt]),
        lambda texts: Encoder.measured(checkpoint, chosen, prompt, texts),
        learns_from_text=True,
    )


def _checked_layers(layers: Sequence[int], checkpoint: Checkpoint) -> tuple[int, int]:
    first, last = sorted(map(int, layers))
    if last > checkpoint.depth:
        raise InputError(f"{checkpoint.name} has {checkpoint.depth} layers, not {last}")
    return first, last


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    spread = features.std(axis=0, dtype=np.float32)
    return features.mean(axis=0, dtype=np.float32), np.maximum(spread, spread.mean() / 10 + 1e-6)

"""What the encoder is tuned on: each window of pieces once, with all that is known about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from absa_core.features.disk_table import DiskTable
from absa_core.features.encoders import Encoder
from absa_core.features.encoders.cache import FeatureCache
from absa_core.features.encoders.extraction import in_groups
from absa_core.features.encoders.pieces import Passage, Window
from absa_core.tasks.base import UNKNOWN
from absa_core.text.tokens import Tokens


@dataclass
class Example:
    """
    Attributes:
        tags, tag_weights: each piece has its word's tag, and its share of that word.
        shares, labels: for each row of the data that is read in this window.
        start: where its states are in the table.
    """

    ids: list[int]
    tags: np.ndarray
    tag_weights: np.ndarray
    shares: list[np.ndarray] = field(default_factory=list)
    labels: list[np.ndarray] = field(default_factory=list)
    start: int = 0


class Examples:
    """`labels` are the class numbers of `rows`. `tagged` are texts with a tag for each word."""

    def __init__(
        self,
        encoder: Encoder,
        rows: Sequence[Tokens],
        labels: np.ndarray,
        tagged: Iterable[tuple[Tokens, list[int]]],
    ) -> None:
        self.encoder, self.label_shape = encoder, labels.shape[1:]
        self._by_ids: dict[tuple[int, ...], Example] = {}
        for tokens, label in zip(rows, labels, strict=True):
            self._add_row(tokens, label)
        for tokens, tags in tagged:
            for window, example, shares in self._windows(tokens):
                example.tags[window.places] = np.array(tags)[window.owners]
                example.tag_weights[window.places] = shares
        self.all = list(self._by_ids.values())
        self.lengths = np.array([len(example.ids) for example in self.all])
        self.states = self._lower_states()

    def _windows(self, tokens: Tokens) -> Iterable[tuple[Window, Example, np.ndarray]]:
        """With each kept piece's share of its word."""
        for window in self.encoder.extractor.windows(Passage.of(tokens, self.encoder.prompt)):
            size = len(window.ids)
            blank = Example(window.ids, np.zeros(size, np.int32), np.zeros(size, np.float32))
            example = self._by_ids.setdefault(tuple(window.ids), blank)
            yield window, example, 1 / np.bincount(window.owners)[window.owners]

    def _add_row(self, tokens: Tokens, label: np.ndarray) -> None:
        """A row is the mean of its target's words, or of all its words, plus the prompt's blank."""
        words = list(tokens.target or range(len(tokens.words)))
        word_shares = np.zeros(len(tokens.words) + 1)
        word_shares[words], word_shares[-1] = 1 / len(words), 1
        for window, example, piece_shares in self._windows(tokens):
            shares = np.zeros(len(window.ids), np.float32)
            shares[window.places] = piece_shares * word_shares[window.owners]
            if shares.any():
                example.shares.append(shares)
                example.labels.append(label)

    def _lower_states(self) -> DiskTable:
        table, cache = DiskTable(self.encoder.size, np.float16), FeatureCache()

        def compute(group: list[Example]) -> list[tuple[Example, np.ndarray]]:
            states = self.encoder.extractor.lower_states([one.ids for one in group], cache)
            return list(zip(group, states, strict=True))

        for example, states in in_groups(compute, sorted(self.all, key=lambda e: len(e.ids))):
            example.start = len(table)
            table.append(states)
        return table

    def batch(self, chosen: np.ndarray, shards: int) -> tuple[dict[str, Any], ...]:
        """Inputs, labels and their weights, as `ShardedModel` takes them."""
        dealt = [[self.all[index] for index in chosen[shard::shards]] for shard in range(shards)]
        size = (shards, len(dealt[0]), self.lengths[chosen].max())
        rows = max(1, *(sum(len(one.labels) for one in shard) for shard in dealt))
        places, is_piece = np.zeros(size, int), np.zeros(size, bool)
        tags, tag_weights = np.zeros(size, np.int32), np.zeros(size, np.float32)
        shares = np.zeros((shards, rows, *size[1:]), np.float32)
        labels = np.full((shards, rows, *self.label_shape), UNKNOWN, np.int32)
        for shard, examples in enumerate(dealt):
            row = 0
            for window, one in enumerate(examples):
                own = shard, window, slice(len(one.ids))
                places[own], is_piece[own] = one.start + np.arange(len(one.ids)), True
                tags[own], tag_weights[own] = one.tags, one.tag_weights
                for pooled, label in zip(one.shares, one.labels, strict=True):
                    shares[shard, row, *own[1:]], labels[shard, row] = pooled, label
                    row += 1
        inputs = {
            "states": self.states[places.reshape(shards, -1)].astype(np.float32),
            "is_piece": is_piece,
            "shares": shares.reshape(shards, rows, -1),
        }
        weights = {"rows": np.float32(labels != UNKNOWN), "tags": tag_weights.reshape(shards, -1)}
        return inputs, {"rows": np.maximum(labels, 0), "tags": tags.reshape(shards, -1)}, weights

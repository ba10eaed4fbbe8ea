"""From tokens to padded batches of similar length."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

POOL = 16  # batches sorted together: little padding, yet batches differ from epoch to epoch
WORDS_IN_A_PREDICTION_BATCH = 6144


@dataclass(frozen=True)
class Batch:
    table: np.ndarray  # (all words, features); row 0 is zeros
    rows: np.ndarray  # (batch, time): each word's row in the table
    mask: np.ndarray  # (batch, time): False at padding
    target: np.ndarray  # (batch, time): True at the target's words

    def inputs(self, prefix: str = "") -> dict[str, np.ndarray]:
        """The distinct words, their vectors, and rows that index those, as `Recurrence` takes."""
        distinct, rows = np.unique(self.rows, return_inverse=True)
        return {
            f"{prefix}words": distinct,
            f"{prefix}vectors": self.table[distinct].astype(np.float32, copy=False),
            f"{prefix}rows": rows.reshape(self.rows.shape).astype(np.int32),
            f"{prefix}mask": self.mask,
        }

    def bounds(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Where each row's one target starts and ends, and where the row ends."""
        start = self.target.argmax(axis=1)
        return start, start + self.target.sum(axis=1), self.mask.sum(axis=1)

    def part(self, start: np.ndarray, end: np.ndarray) -> "Batch":
        """Words `start` to `end` of each row, moved to the front."""
        first = np.arange(len(start)) * self.rows.shape[1] + start
        return _padded(self.table, self.rows.ravel(), self.target.ravel(), first, end - start)


@dataclass(frozen=True)
class Encoded:
    """Many texts, end to end, with each distinct word's vector looked up once."""

    table: np.ndarray
    rows: np.ndarray
    target: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(
        cls,
        texts: Sequence[Sequence[Hashable]],
        targets: Sequence[Sequence[int]],
        lookup: Callable[[list[Any]], np.ndarray],
    ) -> "Encoded":
        words = list(chain.from_iterable(texts))
        row_of = {word: row for row, word in enumerate(dict.fromkeys(words), start=1)}
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        starts = np.cumsum(lengths) - lengths
        target = np.zeros(len(words), bool)
        positions = np.fromiter(chain.from_iterable(targets), np.int64)
        target[positions + np.repeat(starts, list(map(len, targets)))] = True
        table = np.pad(lookup(list(row_of)), ((1, 0), (0, 0)))
        rows = np.fromiter(map(row_of.__getitem__, words), np.int32, len(words))
        return cls(table, rows, target, starts, lengths)

    def batch(self, texts: np.ndarray) -> Batch:
        return _padded(self.table, self.rows, self.target, self.starts[texts], self.lengths[texts])


def _padded(
    table: np.ndarray, rows: np.ndarray, target: np.ndarray, starts: np.ndarray, lengths: np.ndarray
) -> Batch:
    steps = np.arange(max(lengths.max(), 1))
    mask = steps < lengths[:, None]
    places = np.where(mask, starts[:, None] + steps, 0)
    return Batch(table, rows[places] * mask, mask, target[places] & mask)


def default_batch_size(rows: int) -> int:
    """Small enough for some fifty steps an epoch."""
    return min(max(rows // 50, 8), 64)


def training_batches(
    lengths: np.ndarray, size: int, random: np.random.Generator
) -> list[np.ndarray]:
    """One epoch: every text once, in batches of similar length, in random order."""
    shuffled = random.permutation(len(lengths))
    pools = np.arange(len(lengths)) // (POOL * size)
    order = shuffled[np.lexsort((lengths[shuffled], pools))]
    batches = [order[start : start + size] for start in range(0, len(order), size)]
    return [batches[index] for index in random.permutation(len(batches))]


def prediction_batches(lengths: np.ndarray) -> Iterator[np.ndarray]:
    """Longest first, with a steady number of words in a batch and so steady memory."""
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        size = max(WORDS_IN_A_PREDICTION_BATCH // max(lengths[order[0]], 8), 1)
        yield order[:size]
        order = order[size:]

"""From tokens to padded batches of similar length."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any, Self

import numpy as np

from absa_core.text.tokens import Tokens

POOL = 16  # batches sorted together: little padding, yet batches differ from epoch to epoch
WORDS_IN_A_PREDICTION_BATCH = 6144
PADDING, DROPPED_WORD, FIRST_WORD = range(3)  # rows of a table; the first two are zeros


@dataclass(frozen=True)
class Batch:
    """Gives a model the inputs that it names; `absa_core.layers.TextInput` says what they are."""

    tables: Mapping[str, np.ndarray]  # for each feature, (all words, its size)
    rows: np.ndarray  # (batch, time): each word's row in the tables
    target: np.ndarray  # (batch, time): True at the target's words

    def inputs(self, names: Collection[str], distinct: bool = False) -> dict[str, np.ndarray]:
        """With `distinct`, they are for `on_distinct_words`, and `ids` has the words' rows too."""
        arrays = {}
        for prefix in prefixes(names):
            part = self.part(prefix.rstrip("_"))
            ids, mask = part.rows, part.rows != PADDING
            if f"{prefix}is_target" in names:  # with no target, the whole text is one
                arrays[f"{prefix}is_target"] = np.where(
                    part.target.any(1, keepdims=True), part.target, mask
                )
            if distinct:
                ids, places = np.unique(np.append(PADDING, ids), return_inverse=True)
                arrays[f"{prefix}ids"], mask = ids, places[1:].reshape(mask.shape).astype(np.int32)
            arrays[f"{prefix}mask"] = mask
            for name, table in self.tables.items():
                if prefix + name in names:
                    arrays[prefix + name] = table[ids].astype(np.float32, copy=False)
        return {name: array for name, array in arrays.items() if name in names}

    def part(self, name: str) -> Batch:
        """Each row's words on one side of its target, moved to the front."""
        if not name:
            return self
        start, length = self.target.argmax(axis=1), np.count_nonzero(self.rows, axis=1)
        end = start + self.target.sum(axis=1)
        first, last = {
            "left": (0, start),
            "target": (start, end),
            "right": (end, length),
            "left_and_target": (0, end),
            "target_and_right": (start, length),
        }[name]
        starts = np.arange(len(start)) * self.rows.shape[1] + first
        flat = Encoded(self.tables, self.rows.ravel(), self.target.ravel(), starts, last - first)
        return flat.batch(slice(None))

    def dropping_words(self, rate: float, random: np.random.Generator) -> Self:
        dropped = (random.random(self.rows.shape) < rate) & (self.rows != PADDING)
        return replace(self, rows=np.where(dropped, np.int32(DROPPED_WORD), self.rows))


@dataclass(frozen=True)
class Encoded:
    """Many texts, end to end, with each distinct word's features looked up once."""

    tables: Mapping[str, Any]  # arrays, or `DiskTable`s
    rows: np.ndarray
    target: np.ndarray
    starts: np.ndarray
    lengths: np.ndarray

    @classmethod
    def of(cls, tables: Mapping[str, Any], rows: np.ndarray, texts: Sequence[Tokens]) -> Self:
        lengths = np.array([len(text.words) for text in texts], np.int64)
        starts = np.cumsum(lengths) - lengths
        rows = np.append(rows, np.int32(PADDING))  # so that even texts with no words have a place
        target = np.zeros(len(rows), bool)
        positions = np.fromiter(chain.from_iterable(text.target for text in texts), np.int64)
        target[positions + np.repeat(starts, [len(text.target) for text in texts])] = True
        return cls(tables, rows, target, starts, lengths)

    def batch(self, texts: np.ndarray | slice) -> Batch:
        steps = np.arange(self.lengths[texts].max(initial=1))
        mask = steps < self.lengths[texts, None]
        places = np.where(mask, self.starts[texts, None] + steps, 0)
        return Batch(self.tables, self.rows[places] * mask, self.target[places] & mask)


def prefixes(names: Collection[str]) -> list[str]:
    """Of the parts of a text that a model reads, given its inputs' names."""
    return [name.removesuffix("mask") for name in names if name.endswith("mask")]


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

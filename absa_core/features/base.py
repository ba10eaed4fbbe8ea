"""What every kind of feature offers, and the plainest kind."""

import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from absa_core.storage.files import read_json
from absa_core.text.tokens import Tokens

FEATURE_SIZE = 0.4  # the root mean square of a feature, about as in GloVe


class Feature:
    """Gives each word of a text some numbers, and saves itself as plain arrays and JSON."""

    kinds: ClassVar[dict[str, type[Feature]]] = {}
    rows_at_once = 1024  # how many texts are looked up and scored together
    dtype: ClassVar[Any] = np.float32

    def __init_subclass__(cls) -> None:
        cls.kinds[cls.__name__] = cls

    def __deepcopy__(self, memo: Any) -> Self:
        return self  # never changed, and too large for `sklearn.clone` to copy

    @property
    def size(self) -> int:
        raise NotImplementedError

    def entries(self, tokens: Tokens) -> Sequence[Hashable]:
        """What to look up for each word of a text. Equal entries get equal numbers."""
        return tokens.words

    def lookup(self, words: Sequence[Any]) -> np.ndarray:
        """(entries, size)."""
        raise NotImplementedError

    def save(self, folder: Path) -> None:
        raise NotImplementedError

    @classmethod
    def load(cls, folder: Path) -> Self:
        raise NotImplementedError


class WordVectors(Feature):
    """Static vectors: a word has the same one in every text."""

    table: np.ndarray

    @property
    def size(self) -> int:
        return self.table.shape[1]


class WordTable(WordVectors):
    """One row for each known word; any other word is zeros."""

    def __init__(self, words: Sequence[str], table: np.ndarray) -> None:
        self.row_of = {word: row for row, word in enumerate(words)}
        self.words, self.table = words, table

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        rows = np.array([self.row_of.get(word, -1) for word in words], np.int64)
        vectors = self.table[rows].astype(np.float32)
        vectors[rows < 0] = 0
        return vectors

    def save(self, folder: Path) -> None:
        (folder / "words.json").write_text(json.dumps(list(self.words)), encoding="utf-8")
        np.save(folder / "table.npy", self.table)

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(read_json(folder / "words.json"), load_array(folder / "table.npy"))


@dataclass(frozen=True)
class Source:
    """Features that have been found and identified, but not yet read or trained."""

    name: str
    checksum: str
    load: Callable[[Sequence[Tokens]], Feature]  # given the training texts
    stand_in: str = ""  # why these are not the vectors that were asked for
    learns_from_text: bool = False  # whether `load` uses the texts


def load_array(path: Path) -> np.ndarray:
    """Maps the file, so that only the rows in use take memory."""
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def standardised(vectors: np.ndarray) -> np.ndarray:
    """Rows of one length, so that one learning rate suits vectors from any source."""
    sizes = np.sqrt(np.mean(np.square(vectors, dtype=np.float32), axis=-1, keepdims=True))
    return vectors * (FEATURE_SIZE / np.maximum(sizes, 1e-12))


def mean_of_rows(table: np.ndarray, groups: Sequence[Sequence[int] | np.ndarray]) -> np.ndarray:
    """The mean of each group of rows, as float32; zeros for an empty group."""
    counts = np.array([len(group) for group in groups], np.int64)
    rows = np.concatenate([[], *groups]).astype(np.int64)
    distinct, places = np.unique(rows, return_inverse=True)
    return means_of_runs(table[distinct].astype(np.float32), counts, places)


def means_of_runs(
    table: np.ndarray, counts: np.ndarray, rows: np.ndarray | None = None
) -> np.ndarray:
    """The mean of the first `counts[0]` rows, of the next `counts[1]`, and so on; zeros for none.

    Each sum is made in its own order, so it does not depend on the others.
    """
    rows = np.arange(len(table)) if rows is None else rows
    sums, starts = np.zeros((len(counts), table.shape[1]), np.float32), counts.cumsum() - counts
    for count in set(counts.tolist()) - {0}:
        alike = np.flatnonzero(counts == count)
        sums[alike] = table[rows[starts[alike, None] + np.arange(count)]].sum(axis=1) / count
    return sums

"""Trained cw2vec vectors, which can also build a vector for an unseen word from its strokes."""

from collections.abc import Iterable, Sequence
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from absa_core.features.base import WordTable, load_array, mean_of_rows, standardised
from absa_core.features.strokes import LONGEST, ngrams

_ARRAYS = ("ngram_keys", "ngram_rows", "ngram_table")
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)  # part of the saved format


class StrokeVectors(WordTable):
    """Known words have a row each. An unseen word is the mean of its known n-grams."""

    def __init__(
        self,
        words: Sequence[str],
        table: np.ndarray,
        ngram_keys: np.ndarray,
        ngram_rows: np.ndarray,
        ngram_table: np.ndarray,
    ) -> None:
        super().__init__(words, table)
        self.ngram_keys, self.ngram_rows, self.ngram_table = ngram_keys, ngram_rows, ngram_table

    @classmethod
    def of(
        cls,
        words: Sequence[str],
        composed: np.ndarray,
        contexts: np.ndarray,
        row_of_ngram: dict[str, int],
        q: np.ndarray,
        output: str,
    ) -> Self:
        if output not in ("context", "ngram"):
            raise ValueError(f"output must be context or ngram, not {output!r}")
        table, q = composed - composed.mean(axis=0), q - composed.mean(axis=0)
        if output == "context":
            # Only n-grams can spell an unseen word, so they are mapped into the contexts' space.
            contexts = contexts - contexts.mean(axis=0)
            table, q = contexts, q @ np.linalg.lstsq(table, contexts, rcond=1e-3)[0]
        keys = _keys(row_of_ngram)
        order = np.argsort(keys)
        rows = np.fromiter(row_of_ngram.values(), np.int32)[order]
        return cls(words, standardised(table), keys[order], rows, q.astype(np.float16))

    def lookup(self, words: Sequence[str]) -> np.ndarray:
        vectors = super().lookup(words)
        unseen = [index for index, word in enumerate(words) if word not in self.row_of]
        if unseen:
            vectors[unseen] = standardised(self._spell([words[index] for index in unseen]))
        return vectors

    def _spell(self, words: Sequence[str]) -> np.ndarray:
        grams = [ngrams(word) for word in words]
        keys, copies = np.unique(_keys(chain.from_iterable(grams)), return_inverse=True)
        places = np.searchsorted(self.ngram_keys, keys) % len(self.ngram_keys)
        rows = np.where(self.ngram_keys[places] == keys, self.ngram_rows[places], -1)[copies]
        groups = np.split(rows, np.cumsum(list(map(len, grams)))[:-1])
        return mean_of_rows(self.ngram_table, [group[group >= 0] for group in groups])

    def save(self, folder: Path) -> None:
        super().save(folder)
        for name in _ARRAYS:
            np.save(folder / f"{name}.npy", getattr(self, name))

    @classmethod
    def load(cls, folder: Path) -> Self:
        known = WordTable.load(folder)
        return cls(known.words, known.table, *(load_array(folder / f"{n}.npy") for n in _ARRAYS))


def _keys(grams: Iterable[str]) -> np.ndarray:
    """N-grams as numbers, since a sorted array loads far faster than a dict of strings."""
    characters = np.array(list(grams), f"U{LONGEST}").view(np.uint32).reshape(-1, LONGEST)
    return characters @ np.cumprod(np.full(LONGEST, _MULTIPLIER))  # a hash, modulo 2 ** 64

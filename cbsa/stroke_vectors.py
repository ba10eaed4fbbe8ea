"""Trained cw2vec vectors, which can also build a vector for an unseen word from its strokes."""

import hashlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Self

import numpy as np

from absa_core.vectors import WordTable, standardised
from absa_core.vectors.base import load_array, mean_of_rows
from cbsa.strokes import ngrams

_ARRAYS = ("ngram_keys", "ngram_rows", "ngram_table")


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
            groups = [self._known_ngrams(words[index]) for index in unseen]
            vectors[unseen] = standardised(mean_of_rows(self.ngram_table, groups))
        return vectors

    def _known_ngrams(self, word: str) -> np.ndarray:
        keys = _keys(ngrams(word))
        places = np.searchsorted(self.ngram_keys, keys) % len(self.ngram_keys)
        return self.ngram_rows[places[self.ngram_keys[places] == keys]]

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
    digests = b"".join([hashlib.blake2b(gram.encode(), digest_size=8).digest() for gram in grams])
    return np.frombuffer(digests, "<i8")

"""cw2vec (Cao, Lu, Zhou and Li 2018): skip-gram in which a word is its stroke n-grams."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from absa_core.features.skip_gram import Progress, Sentences, SkipGram
from absa_core.features.stroke_vectors import StrokeVectors
from absa_core.features.strokes import ngrams


@dataclass(frozen=True)
class Cw2vec(SkipGram):
    """It has the settings of `SkipGram`, and one more.

    Attributes:
        output: "context" vectors, as in the paper, or the mean of a word's "ngram" vectors.

    >>> vectors = Cw2vec(size=8, min_count=1).train([["房间", "很", "干净"]] * 20)
    >>> vectors.lookup(["房间", "客房"]).shape
    (2, 8)
    """

    output: str = "context"

    def train(self, sentences: Sentences, progress: Progress = iter) -> StrokeVectors:
        words = self.vocabulary(sentences)
        row_of_ngram, shares = _ngram_shares(words)
        q, contexts = self.learn(sentences, words, shares, progress)
        return StrokeVectors.of(words, shares @ q, contexts, row_of_ngram, q, self.output)


def _ngram_shares(words: Sequence[str]) -> tuple[dict[str, int], Any]:
    """Each n-gram's row, and each row's share in each word's mean, as sparse (words, rows).

    N-grams that occur in exactly the same words always get the same updates, so they share a row.
    """
    from scipy.sparse import csr_array

    grams = [ngrams(word) for word in words]
    users: dict[str, list[int]] = defaultdict(list)
    for index, own in enumerate(grams):
        for gram in own:
            users[gram].append(index)
    rows: dict[tuple[int, ...], int] = {}
    row_of = {gram: rows.setdefault(tuple(found), len(rows)) for gram, found in users.items()}
    counts = np.array(list(map(len, grams)))
    columns = np.fromiter(map(row_of.__getitem__, chain.from_iterable(grams)), np.int64)
    weights = np.repeat(1 / counts, counts).astype(np.float32)
    shares = csr_array((weights, columns, np.append(0, counts.cumsum())))
    shares.sum_duplicates()
    return row_of, shares

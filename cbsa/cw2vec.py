"""cw2vec (Cao, Lu, Zhou and Li 2018): skip-gram in which a word is its stroke n-grams."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy.sparse import csr_array

from absa_core.features.stroke_vectors import StrokeVectors
from absa_core.features.strokes import ngrams

BLOCK = 8192  # words of text between two updates of the n-grams
NOISE_TABLE = 1 << 22


@dataclass(frozen=True)
class Cw2vec:
    """
    Attributes:
        subsample: words more frequent than this share are thinned out, as in word2vec.
        output: "context" vectors, as in the paper, or the mean of a word's "ngram" vectors.

    >>> vectors = Cw2vec(size=8, min_count=1).train([["房间", "很", "干净"]] * 20)
    >>> vectors.lookup(["房间", "客房"]).shape
    (2, 8)
    """

    size: int = 300
    window: int = 5
    negatives: int = 5
    epochs: int = 10
    min_count: int = 3
    subsample: float = 1e-3
    learning_rate: float = 0.05
    output: str = "context"
    seed: int = 0

    def train(
        self,
        sentences: Sequence[Sequence[str]],
        progress: Callable[[range], Iterable[int]] = iter,
    ) -> StrokeVectors:
        counted = Counter(chain.from_iterable(sentences))
        words = [word for word, count in counted.most_common() if count >= self.min_count]
        if not words:
            raise ValueError(f"no word occurs {self.min_count} times")
        row_of_ngram, shares = _ngram_shares(words)
        number = defaultdict(lambda: -1, zip(words, range(len(words)), strict=True))
        text = np.fromiter(map(number.__getitem__, chain.from_iterable(sentences)), np.int32)
        sentence_of = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        q, contexts = self._descend(text[text >= 0], sentence_of[text >= 0], shares, progress)
        return StrokeVectors.of(words, shares @ q, contexts, row_of_ngram, q, self.output)

    def _descend(
        self,
        text: np.ndarray,
        sentence_of: np.ndarray,
        shares: csr_array,
        progress: Callable[[range], Iterable[int]],
    ) -> tuple[np.ndarray, np.ndarray]:
        from cbsa import cw2vec_kernel as kernel

        random = np.random.default_rng(self.seed)
        q = (random.random((shares.shape[1], self.size), np.float32) - 0.5) / self.size
        contexts = np.zeros((shares.shape[0], self.size), np.float32)
        frequency = np.bincount(text) / len(text)
        kept_share = np.sqrt(self.subsample / frequency) + self.subsample / frequency
        # Negatives come from unigram^0.75: a block reads on from a random place in one long draw.
        needed = BLOCK * 2 * self.window * self.negatives + 1
        weights = frequency**0.75
        noise = random.choice(len(weights), NOISE_TABLE + needed, p=weights / weights.sum())
        examples = BLOCK * 2 * self.window * (self.negatives + 1)
        grid = np.empty((kernel.LANES, kernel.LANES, examples, 2), np.int32)

        for epoch in progress(range(self.epochs)):
            # Sentences are shuffled, since a corpus is often sorted by topic or label.
            places = np.argsort(random.permutation(sentence_of[-1] + 1)[sentence_of], kind="stable")
            places = places[random.random(len(places)) < kept_share[text[places]]]
            for start in range(0, len(places), BLOCK):
                block = places[start : start + BLOCK]
                rate = self.learning_rate * (1 - (epoch + start / len(places)) / self.epochs)
                distinct, centres = np.unique(text[block], return_inverse=True)
                before = kernel.compose(distinct, shares.indptr, shares.indices, shares.data, q)
                counts = kernel.deal(
                    centres,
                    text[block],
                    sentence_of[block],
                    random.integers(1, self.window + 1, len(block)),
                    noise[random.integers(NOISE_TABLE) :],
                    self.negatives,
                    grid,
                )
                after = before.copy()
                kernel.descend(grid, counts, after, contexts, rate)
                kernel.hand_back(distinct, shares.indptr, shares.indices, after - before, q)
        return q, contexts


def _ngram_shares(words: Sequence[str]) -> tuple[dict[str, int], csr_array]:
    """Each n-gram's row, and each row's share (words, rows) in each word's mean.

    N-grams that occur in exactly the same words always get the same updates, so they share a row.
    """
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

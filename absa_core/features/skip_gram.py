"""Skip-gram with negative sampling, for words that are made of parts.

In word2vec, a word is its own only part. In cw2vec, its parts are the n-grams of its strokes.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np

from absa_core.features.base import WordTable, standardised

if TYPE_CHECKING:  # SciPy is imported late, since prediction does not need it
    from scipy.sparse import csr_array

type Sentences = Sequence[Sequence[str]]
type Progress = Callable[[range], Iterable[int]]

BLOCK = 8192  # words of text between two updates of the parts
NOISE_TABLE = 1 << 22


@dataclass(frozen=True)
class SkipGram:
    """
    Attributes:
        subsample: words more frequent than this share are thinned out.
    """

    size: int = 300
    window: int = 5
    negatives: int = 5
    epochs: int = 10
    min_count: int = 3
    subsample: float = 1e-3
    learning_rate: float = 0.05
    seed: int = 0

    def train(self, sentences: Sentences, progress: Progress = iter) -> WordTable:
        """word2vec's vectors."""
        from scipy.sparse import eye_array

        words = self.vocabulary(sentences)
        shares = eye_array(len(words), dtype=np.float32, format="csr")
        vectors, _ = self.learn(sentences, words, shares, progress)
        return WordTable(words, standardised(vectors - vectors.mean(axis=0)))

    def vocabulary(self, sentences: Sentences) -> list[str]:
        counted = Counter(chain.from_iterable(sentences))
        words = [word for word, count in counted.most_common() if count >= self.min_count]
        if not words:
            raise ValueError(f"no word occurs {self.min_count} times")
        return words

    def learn(
        self, sentences: Sentences, words: list[str], shares: csr_array, progress: Progress
    ) -> tuple[np.ndarray, np.ndarray]:
        """The parts' vectors q and the words' context vectors. `shares` is (words, parts)."""
        number = defaultdict(lambda: -1, zip(words, range(len(words)), strict=True))
        text = np.fromiter(map(number.__getitem__, chain.from_iterable(sentences)), np.int32)
        sentence_of = np.repeat(np.arange(len(sentences)), list(map(len, sentences)))
        return self._descend(text[text >= 0], sentence_of[text >= 0], shares, progress)

    def _descend(
        self,
        text: np.ndarray,
        sentence_of: np.ndarray,
        shares: csr_array,
        progress: Progress,
    ) -> tuple[np.ndarray, np.ndarray]:
        from absa_core.features import skip_gram_kernel as kernel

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

"""Skip-gram's inner loops, compiled by numba. The number of threads changes no result.

A word's parts are called n-grams here, as in cw2vec. Text is taken in blocks. For each block:

1. every distinct word is composed from its n-grams, once;
2. the (word, context, label) examples are dealt into a LANES x LANES grid, by word and by context;
3. the cells of one diagonal share no vector, so they run at the same time without a race;
4. what each word has learned is handed back to its n-grams.
"""

import numba
import numpy as np

LANES = 4
_ONE = np.float32(1)

# Rows are indexed in place, not sliced: each slice would count a reference.
_compile = numba.njit(fastmath=True, nogil=True, cache=True)
_compile_parallel = numba.njit(fastmath=True, parallel=True, error_model="numpy", cache=True)


@_compile_parallel
def compose(
    words: np.ndarray, starts: np.ndarray, grams: np.ndarray, shares: np.ndarray, q: np.ndarray
) -> np.ndarray:
    """Each word's vector: the mean of its n-gram vectors q."""
    composed = np.zeros((len(words), q.shape[1]), np.float32)
    for i in numba.prange(len(words)):
        for j in range(starts[words[i]], starts[words[i] + 1]):
            gram, share = np.uint64(grams[j]), shares[j]
            for d in range(q.shape[1]):
                composed[i, d] += share * q[gram, d]
    return composed


@_compile
def deal(
    centres: np.ndarray,
    words: np.ndarray,
    sentences: np.ndarray,
    reaches: np.ndarray,
    noise: np.ndarray,
    negatives: int,
    grid: np.ndarray,
) -> np.ndarray:
    """Fills the grid with (centre, 2 * context + label) pairs; returns each cell's count."""
    counts = np.zeros((LANES, LANES), np.int64)
    drawn = 0
    for i in range(len(words)):
        for j in range(max(i - reaches[i], 0), min(i + reaches[i] + 1, len(words))):
            if j == i or sentences[j] != sentences[i]:
                continue
            for sample in range(negatives + 1):
                context = noise[drawn + sample] if sample else words[j]
                row, column = centres[i] % LANES, context % LANES
                grid[row, column, counts[row, column], 0] = centres[i]
                grid[row, column, counts[row, column], 1] = 2 * context + (sample == 0)
                counts[row, column] += 1
            drawn += negatives
    return counts


@_compile_parallel
def descend(
    grid: np.ndarray, counts: np.ndarray, composed: np.ndarray, contexts: np.ndarray, rate: float
) -> None:
    """Stochastic gradient descent on -log sigmoid(±sim(w, c)), where sim(w, c) = w . c."""
    for diagonal in range(LANES):
        for row in numba.prange(LANES):
            column = (np.int64(row) + diagonal) % LANES
            for e in range(counts[row, column]):
                w, c = np.uint64(grid[row, column, e, 0]), np.uint64(grid[row, column, e, 1] >> 1)
                label = np.float32(grid[row, column, e, 1] & 1)
                similarity = np.float32(0)
                for d in range(composed.shape[1]):
                    similarity += composed[w, d] * contexts[c, d]
                sigmoid = _ONE / (_ONE + np.exp(min(-similarity, np.float32(30))))
                step = np.float32(rate) * (label - sigmoid)
                for d in range(composed.shape[1]):
                    word, context = composed[w, d], contexts[c, d]
                    composed[w, d], contexts[c, d] = word + step * context, context + step * word


@_compile_parallel
def hand_back(
    words: np.ndarray, starts: np.ndarray, grams: np.ndarray, changes: np.ndarray, q: np.ndarray
) -> None:
    """Moves each n-gram by the mean change of the block's words that have it.

    Their sum would overshoot: a common n-gram is in thousands of words, which all moved alone.
    """
    users = np.zeros(len(q), np.float32)
    for word in words:
        for j in range(starts[word], starts[word + 1]):
            users[grams[j]] += 1
    for lane in numba.prange(LANES):
        for i in range(len(words)):
            for j in range(starts[words[i]], starts[words[i] + 1]):
                if grams[j] % LANES == lane:
                    gram, share = np.uint64(grams[j]), _ONE / users[grams[j]]
                    for d in range(q.shape[1]):
                        q[gram, d] += share * changes[i, d]

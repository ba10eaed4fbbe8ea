"""CBSA's attention without the n-by-n matrix. dense_mask.py has its definition."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Tensor, mask_or_ones, mask_penalty, mean_weights
from cbsa.dense_mask import MaskedSelfAttention
from cbsa.patterns import (
    Layout,
    Tiles,
    dense_tiles,
    from_tiles,
    is_inside,
    local_tiles,
    strided_tiles,
    to_tiles,
)


@keras.saving.register_keras_serializable("absa_lab")
class SparseSelfAttention(MaskedSelfAttention):
    """`MaskedSelfAttention`, with the same arguments, weights and numbers.

    Time and memory grow as n (c + n/k), because only the tiles of `cbsa.patterns` are scored.

    >>> tuple(SparseSelfAttention(heads=2, c=2, k=5)(ops.ones((3, 40, 8))).shape)
    (3, 40, 8)
    """

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_ones(mask, sequence)
        n = ops.shape(mask)[1]
        values = self.project(sequence, self.W_V)
        # head = softmax(Q K' / sqrt(d)) V, of which each pattern holds a part
        first, *others = (
            from_tiles(ops.matmul(weights, to_tiles(values, tiles.keys)), tiles.queries, n)
            for tiles, weights in self._attend(sequence, mask)
        )
        return self.join(sum(others, first), mask)

    def _attend(self, sequence: Tensor, mask: Tensor) -> list[tuple[Tiles, Tensor]]:
        """Each pattern's tiles, with their weights (heads, batch, tiles, queries, keys)."""
        n = ops.shape(mask)[1]
        Q = self.project(sequence, self.W_Q * self.head_size**-0.5)
        K = self.project(sequence, self.W_K)
        scored = []
        for tiles, allowed in self._patterns(n):
            scores = ops.einsum(
                "hbtqd,hbtkd->hbtqk", to_tiles(Q, tiles.queries), to_tiles(K, tiles.keys)
            )
            visible = allowed[:, None] & _mask_at(mask, tiles.keys)[None, :, :, None, :]
            scored.append((tiles, scores + mask_penalty(visible, scores.dtype)))
        if len(scored) == 1:
            return [(tiles, ops.softmax(scores)) for tiles, scores in scored]

        # One softmax over all that a query sees. The near scores, being few, go to the far ones.
        (local, near), (strided, far) = scored
        near = to_tiles(from_tiles(near, local.queries, n), strided.queries)
        weights = ops.softmax(ops.concatenate([near, far], axis=-1))
        near_weights = ops.slice(weights, (0, 0, 0, 0, 0), ops.shape(near))
        far_weights = ops.slice(weights, (0, 0, 0, 0, ops.shape(near)[-1]), ops.shape(far))
        near_weights = to_tiles(from_tiles(near_weights, strided.queries, n), local.queries)
        return [(local, near_weights), (strided, far_weights)]

    def _patterns(self, n: Tensor) -> list[tuple[Tiles, Tensor]]:
        """Tiles, and which of their pairs count: (heads or 1, tiles, queries, keys)."""

        def distances(tiles: Tiles) -> Tensor:
            return tiles.queries.positions[:, :, None] - tiles.keys.positions[:, None, :]

        if self.pattern == "dense":
            return [(dense_tiles(n), ops.ones((1, 1, 1, 1), "bool"))]
        local, strided = local_tiles(n, self.c), strided_tiles(n, self.k)
        if self.pattern in ("local", "strided"):
            tiles = local if self.pattern == "local" else strided
            return [(tiles, self.allowed(distances(tiles)))]
        # Both kinds of tile hold some of the same pairs, and no pair may count twice.
        near, far = distances(local), distances(strided)
        return [
            (local, self.allowed(near) & (ops.abs(near) <= self.c)),
            (strided, self.allowed(far) & (ops.abs(far) > self.c)),
        ]


@keras.saving.register_keras_serializable("absa_lab")
class PooledSparseSelfAttention(SparseSelfAttention):
    """The mean over words of `SparseSelfAttention`, for half the work.

    W_V, W_O and the mean are all linear, so the mean can go first, and the two projections then
    run once for each text instead of once for each word.

    Returns the mean (batch, features). With `return_attention_scores=True`, it also returns the
    share of each head's attention that each word receives (batch, heads, n).

    >>> tuple(PooledSparseSelfAttention(heads=2)(ops.ones((3, 40, 8))).shape)
    (3, 8)
    """

    def call(
        self, sequence: Tensor, mask: Tensor | None = None, return_attention_scores: bool = False
    ) -> Tensor:
        mask = mask_or_ones(mask, sequence)
        batch, n = ops.shape(mask)
        received = 0
        for tiles, weights in self._attend(sequence, mask):
            # The mean over queries, as a product with 1/length: (1, batch, tiles, 1, queries)
            is_word = ops.reshape(_mask_at(mask, tiles.queries), (batch, -1))
            share = mean_weights(is_word, weights.dtype)
            share = ops.reshape(share, (1, *ops.shape(weights)[1:3], 1, -1))
            by_key = ops.reshape(ops.matmul(share, weights), (self.heads * batch, -1))
            # A word may be a key in several tiles, so these add up: (n, heads * batch)
            keys = ops.ravel(ops.clip(tiles.keys.positions, 0, n - 1))
            received += ops.segment_sum(ops.transpose(by_key), keys, num_segments=n)
        received = ops.transpose(ops.reshape(received, (n, self.heads, batch)), (2, 1, 0))
        pooled = ops.matmul(received, sequence)  # (batch, heads, features)
        W_V = ops.reshape(self.W_V, (self.features, self.heads, self.head_size))
        heads = ops.einsum("bhf,fhd->bhd", pooled, W_V)
        mean = ops.matmul(ops.reshape(heads, (-1, self.features)), self.W_O)
        return (mean, received) if return_attention_scores else mean

    def compute_mask(self, sequence: Tensor, mask: Tensor | None = None) -> None:
        return None  # time is pooled away

    def compute_output_spec(
        self, sequence: Tensor, mask: Any = None, return_attention_scores: bool = False
    ) -> Any:
        batch, n, features = sequence.shape
        mean = keras.KerasTensor((batch, features), self.compute_dtype)
        received = keras.KerasTensor((batch, self.heads, n), self.compute_dtype)
        return (mean, received) if return_attention_scores else mean


def _mask_at(mask: Tensor, layout: Layout) -> Tensor:
    """Whether each of a tile's positions holds a word: (batch, tiles, positions a tile)."""
    n = ops.shape(mask)[1]
    return ops.take(mask, ops.clip(layout.positions, 0, n - 1), axis=1) & is_inside(layout, n)

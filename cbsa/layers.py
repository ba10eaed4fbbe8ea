"""CBSA's sparse multi-head self-attention (the paper's equations 15 to 22)."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, Tensor, mask_or_ones, mask_penalty, mean_weights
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
from cbsa.settings import PATTERNS


@keras.saving.register_keras_serializable("absa_lab")
class SparseSelfAttention(keras.layers.Layer):
    """Multi-head self-attention in which i sees j only if |i - j| <= c or k divides i - j.

    Time and memory grow as n (c + n/k), because only the tiles of `cbsa.patterns` are scored.

    Args:
        heads: how many heads share the features.
        c: how far the local pattern reaches on each side.
        k: the stride of the long-range pattern.
        pattern: "sparse" (both patterns under one softmax, the paper's figure 8), "per-head"
            (even heads local, odd heads strided), "local", "strided" or "dense".

    Call with a sequence (batch, n, features) and a `mask` (batch, n). Returns the same shape, with
    zeros at padding.

    >>> tuple(SparseSelfAttention(heads=2, c=2, k=5)(ops.ones((3, 40, 8))).shape)
    (3, 40, 8)
    """

    def __init__(
        self, heads: int = 4, c: int = 4, k: int = 16, pattern: str = "sparse", **kwargs: Any
    ) -> None:
        super().__init__(**kwargs)
        if pattern not in PATTERNS:
            raise ValueError(f"pattern must be one of {list(PATTERNS)}, not {pattern!r}")
        if heads < 1 or c < 0 or k < 1:
            raise ValueError("heads and k must be at least 1, and c at least 0")
        self.heads, self.c, self.k, self.pattern = heads, c, k, pattern
        self.supports_masking = True

    def build(self, sequence_shape: Shape) -> None:
        self.features = sequence_shape[-1]
        if self.features % self.heads:
            raise ValueError(f"{self.heads} heads cannot share {self.features} features evenly")
        self.head_size = self.features // self.heads
        self.W_Q, self.W_K, self.W_V, self.W_O = (
            self.add_weight(shape=(self.features, self.features), name=name)
            for name in ("W_Q", "W_K", "W_V", "W_O")
        )

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> Tensor:
        mask = mask_or_ones(mask, sequence)
        n = ops.shape(mask)[1]
        values = self._project(sequence, self.W_V)
        # head = softmax(Q K' / sqrt(d)) V, of which each pattern holds a part
        first, *others = (
            from_tiles(ops.matmul(weights, to_tiles(values, tiles.keys)), tiles.queries, n)
            for tiles, weights in self._attend(sequence, mask)
        )
        heads = sum(others, first)  # (batch, n, heads, head size)
        # MultiHead = Concat(head_1, ..., head_h) W_O
        output = ops.matmul(ops.reshape(heads, (-1, self.features)), self.W_O)
        output = output * ops.cast(ops.reshape(mask, (-1, 1)), output.dtype)
        return ops.reshape(output, ops.shape(sequence))

    def _attend(self, sequence: Tensor, mask: Tensor) -> list[tuple[Tiles, Tensor]]:
        """Each pattern's tiles, with their weights (heads, batch, tiles, queries, keys)."""
        n = ops.shape(mask)[1]
        Q = self._project(sequence, self.W_Q * self.head_size**-0.5)
        K = self._project(sequence, self.W_K)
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

        def rules(tiles: Tiles) -> tuple[Tensor, Tensor]:
            i, j = tiles.queries.positions, tiles.keys.positions
            distance = ops.abs(i[None, :, :, None] - j[None, :, None, :])
            return distance <= self.c, ops.equal(distance % self.k, 0)

        if self.pattern == "dense":
            return [(dense_tiles(n), ops.ones((1, 1, 1, 1), "bool"))]
        local, strided = local_tiles(n, self.c), strided_tiles(n, self.k)
        is_near, _ = rules(local)
        also_near, in_step = rules(strided)
        if self.pattern == "local":
            return [(local, is_near)]
        if self.pattern == "strided":
            return [(strided, in_step)]
        if self.pattern == "per-head":
            odd = ops.cast(ops.arange(self.heads) % 2, "bool")[:, None, None, None]
            return [(local, is_near & ~odd), (strided, in_step & odd)]
        return [(local, is_near), (strided, in_step & ~also_near)]  # no pair counts twice

    def _project(self, sequence: Tensor, kernel: Tensor) -> Tensor:
        """(batch, n, heads, head size)."""
        projected = ops.matmul(ops.reshape(sequence, (-1, self.features)), kernel)
        return ops.reshape(projected, (*ops.shape(sequence)[:2], self.heads, self.head_size))

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        settings = {"heads": self.heads, "c": self.c, "k": self.k, "pattern": self.pattern}
        return {**super().get_config(), **settings}


@keras.saving.register_keras_serializable("absa_lab")
class PooledSparseSelfAttention(SparseSelfAttention):
    """The mean over words of `SparseSelfAttention`, for half the work.

    W_V, W_O and the mean are all linear, so the mean can go first, and the two projections then
    run once for each text instead of once for each word.

    Returns the mean (batch, features), and the share of each head's attention that each word
    receives (batch, heads, n).

    >>> pooled, received = PooledSparseSelfAttention(heads=2)(ops.ones((3, 40, 8)))
    >>> tuple(pooled.shape), tuple(received.shape)
    ((3, 8), (3, 2, 40))
    """

    def call(self, sequence: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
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
        return ops.matmul(ops.reshape(heads, (-1, self.features)), self.W_O), received

    def compute_mask(self, sequence: Tensor, mask: Tensor | None = None) -> None:
        return None  # time is pooled away

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        batch, n, features = sequence_shape
        return (batch, features), (batch, self.heads, n)


def _mask_at(mask: Tensor, layout: Layout) -> Tensor:
    """Whether each of a tile's positions holds a word: (batch, tiles, positions a tile)."""
    n = ops.shape(mask)[1]
    return ops.take(mask, ops.clip(layout.positions, 0, n - 1), axis=1) & is_inside(layout, n)

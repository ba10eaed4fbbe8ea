"""CBSA's sparse multi-head self-attention (the paper's equations 15 to 22)."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, Tensor, mask_or_ones, mask_penalty, mean_weights
from cbsa.patterns import Tiles, dense_tiles, local_tiles, strided_tiles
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
        batch, n = ops.shape(mask)
        values = self._project(sequence, self.W_V)
        # head = softmax(Q K' / sqrt(d)) V, summed over the patterns
        heads = []
        for tiles, weights in self._attend(sequence, mask):
            attended = ops.matmul(weights, self._tile(values, tiles.keys, batch, n))
            places = ops.transpose(self._places(tiles, batch), (1, 2, 0))  # (batch, n, heads)
            heads.append(ops.take(ops.reshape(attended, (-1, self.head_size)), places, axis=0))
        # MultiHead = Concat(head_1, ..., head_h) W_O
        output = ops.matmul(ops.reshape(sum(heads[1:], heads[0]), (-1, self.features)), self.W_O)
        output = output * ops.cast(ops.reshape(mask, (-1, 1)), output.dtype)
        return ops.reshape(output, (batch, n, self.features))

    def _attend(self, sequence: Tensor, mask: Tensor) -> list[tuple[Tiles, Tensor]]:
        """Each pattern's tiles, with their weights (heads, batch, tiles, queries, keys)."""
        batch, n = ops.shape(mask)
        queries = self._project(sequence, self.W_Q * self.head_size**-0.5)
        keys = self._project(sequence, self.W_K)
        patterns, scores = [], []
        for tiles, allowed in self._patterns(n):
            score = ops.einsum(
                "hbtqd,hbtkd->hbtqk",
                self._tile(queries, tiles.queries, batch, n),
                self._tile(keys, tiles.keys, batch, n),
            )
            is_word = _mask_at(mask, tiles.keys, n)[None, :, :, None, :]
            patterns.append(tiles)
            scores.append(
                score
                + (mask_penalty(is_word, score.dtype) + mask_penalty(allowed[:, None], score.dtype))
            )
        if len(patterns) == 1:
            return [(patterns[0], ops.softmax(scores[0]))]
        return list(zip(patterns, self._joint_softmax(patterns, scores, batch, n), strict=True))

    def _joint_softmax(
        self, patterns: list[Tiles], scores: list[Tensor], batch: Tensor, n: Tensor
    ) -> list[Tensor]:
        """One softmax over all that a query sees, though its scores lie in two tiles."""
        widths = [ops.shape(tiles.keys)[1] for tiles in patterns]
        by_query = [
            ops.take(ops.reshape(score, (-1, width)), ops.ravel(self._places(tiles, batch)), axis=0)
            for tiles, score, width in zip(patterns, scores, widths, strict=True)
        ]
        weights = ops.softmax(ops.concatenate(by_query, axis=1))  # (heads * batch * n, all keys)
        first = ops.reshape(
            ops.arange(self.heads * batch, dtype="int32") * n, (self.heads, -1, 1, 1)
        )
        return [
            ops.take(part, first + ops.clip(tiles.queries, 0, n - 1), axis=0)
            for tiles, part in zip(
                patterns, (weights[:, : widths[0]], weights[:, widths[0] :]), strict=True
            )
        ]

    def _patterns(self, n: Tensor) -> list[tuple[Tiles, Tensor]]:
        """Tiles, and which of their pairs count: (heads or 1, tiles, queries, keys)."""

        def rules(tiles: Tiles) -> tuple[Tensor, Tensor]:
            distance = ops.abs(tiles.queries[None, :, :, None] - tiles.keys[None, :, None, :])
            return distance <= self.c, ops.equal(distance % self.k, 0)

        if self.pattern == "dense":
            return [(dense_tiles(n), ops.ones((1, 1, 1, 1), "bool"))]
        local, strided = local_tiles(n, self.c), strided_tiles(n, self.k)
        near, _ = rules(local)
        also_near, in_step = rules(strided)
        if self.pattern == "local":
            return [(local, near)]
        if self.pattern == "strided":
            return [(strided, in_step)]
        if self.pattern == "per-head":
            odd = ops.cast(ops.arange(self.heads) % 2, "bool")[:, None, None, None]
            return [(local, near & ~odd), (strided, in_step & odd)]
        return [(local, near), (strided, in_step & ~also_near)]  # no pair counts twice

    def _project(self, sequence: Tensor, kernel: Tensor) -> Tensor:
        """One row for each (text, position, head)."""
        projected = ops.matmul(ops.reshape(sequence, (-1, self.features)), kernel)
        return ops.reshape(projected, (-1, self.head_size))

    def _tile(self, rows: Tensor, positions: Tensor, batch: Tensor, n: Tensor) -> Tensor:
        """Gathers `_project`'s rows into (heads, batch, tiles, positions a tile, head size)."""
        words = ops.arange(batch, dtype="int32")[:, None, None] * n + ops.clip(positions, 0, n - 1)
        head = ops.arange(self.heads, dtype="int32")[:, None, None, None]
        return ops.take(rows, words * self.heads + head, axis=0)

    def _places(self, tiles: Tiles, batch: Tensor) -> Tensor:
        """(heads, batch, n): each query's row in a flattened tensor of tiles."""
        first = ops.arange(self.heads * batch, dtype="int32") * ops.size(tiles.queries)
        return ops.reshape(first, (self.heads, -1, 1)) + tiles.slots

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
            is_word = ops.reshape(_mask_at(mask, tiles.queries, n), (batch, -1))
            share = ops.reshape(
                mean_weights(is_word, weights.dtype), (1, *ops.shape(weights)[1:3], 1, -1)
            )
            by_key = ops.reshape(ops.matmul(share, weights), (self.heads * batch, -1))
            keys = ops.ravel(ops.clip(tiles.keys, 0, n - 1))
            received += ops.segment_sum(ops.transpose(by_key), keys, num_segments=n)
        received = ops.transpose(ops.reshape(received, (n, self.heads, batch)), (2, 1, 0))
        W_V = ops.reshape(self.W_V, (self.features, self.heads, self.head_size))
        heads = ops.einsum("bhf,fhd->bhd", ops.matmul(received, sequence), W_V)
        return ops.matmul(ops.reshape(heads, (-1, self.features)), self.W_O), received

    def compute_mask(self, sequence: Tensor, mask: Tensor | None = None) -> None:
        return None  # time is pooled away

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        batch, n, features = sequence_shape
        return (batch, features), (batch, self.heads, n)


def _mask_at(mask: Tensor, positions: Tensor, n: Tensor) -> Tensor:
    """Whether each of a tile's positions holds a word: (batch, tiles, positions a tile)."""
    inside = (positions >= 0) & (positions < n)
    return ops.take(mask, ops.clip(positions, 0, n - 1), axis=1) & inside

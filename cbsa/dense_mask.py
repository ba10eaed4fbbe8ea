"""CBSA's attention as the paper defines it (equations 15 to 22). Read this before layers.py."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, Tensor, mask_or_ones, masked_softmax
from cbsa.settings import PATTERNS


@keras.saving.register_keras_serializable("absa_lab")
class MaskedSelfAttention(keras.layers.Layer):
    """Multi-head self-attention in which i sees j only if |i - j| <= c or k divides i - j.

    It scores all n² pairs and masks most of them. `SparseSelfAttention` has the same weights and
    gives the same numbers, without scoring those.

    Args:
        heads: how many heads share the features.
        c: how far the local pattern reaches on each side.
        k: the stride of the long-range pattern.
        pattern: "sparse" (both patterns under one softmax, the paper's figure 8), "per-head"
            (even heads local, odd heads strided), "local", "strided" or "dense".

    Call with a sequence (batch, n, features) and a `mask` (batch, n). Returns the same shape, with
    zeros at padding.

    >>> tuple(MaskedSelfAttention(heads=2, c=2, k=5)(ops.ones((3, 40, 8))).shape)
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
        Q, K, V = (self.project(sequence, W) for W in (self.W_Q, self.W_K, self.W_V))
        places = ops.arange(ops.shape(sequence)[1], dtype="int32")
        visible = self.allowed(places[:, None] - places) & mask[:, None, None]
        # head = softmax(Q K' / sqrt(d)) V
        scores = ops.einsum("bihd,bjhd->bhij", Q, K) * self.head_size**-0.5
        heads = ops.einsum("bhij,bjhd->bihd", masked_softmax(scores, visible), V)
        # MultiHead = Concat(head_1, ..., head_h) W_O
        return self.join(heads, mask)

    def allowed(self, distance: Tensor) -> Tensor:
        """Whether each head sees a word that is i - j away: (heads or 1, *the distances' shape)."""
        distance = ops.abs(distance)[None]
        near, in_step = distance <= self.c, ops.equal(distance % self.k, 0)
        if self.pattern == "per-head":
            return ops.concatenate([in_step if head % 2 else near for head in range(self.heads)])
        patterns = {"sparse": near | in_step, "local": near, "strided": in_step}
        return patterns.get(self.pattern, distance >= 0)

    def project(self, sequence: Tensor, kernel: Tensor) -> Tensor:
        """(batch, n, heads, head size)."""
        projected = ops.matmul(ops.reshape(sequence, (-1, self.features)), kernel)
        return ops.reshape(projected, (*ops.shape(sequence)[:2], self.heads, self.head_size))

    def join(self, heads: Tensor, mask: Tensor) -> Tensor:
        """From (batch, n, heads, head size) to the output."""
        output = ops.matmul(ops.reshape(heads, (-1, self.features)), self.W_O)
        output = output * ops.cast(ops.reshape(mask, (-1, 1)), output.dtype)
        return ops.reshape(output, (*ops.shape(mask), self.features))

    def compute_output_shape(self, sequence_shape: Shape) -> Shape:
        return sequence_shape

    def get_config(self) -> dict[str, Any]:
        settings = {"heads": self.heads, "c": self.c, "k": self.k, "pattern": self.pattern}
        return {**super().get_config(), **settings}

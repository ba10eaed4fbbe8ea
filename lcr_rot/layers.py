"""Rotatory attention. Equation numbers are the paper's."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import (
    Pooling,
    Shape,
    Tensor,
    mask_or_ones,
    masked_mean,
    masked_softmax,
    weighted_sum,
)
from lcr_rot.ablations import STEPS, ablated


@keras.saving.register_keras_serializable("absa_lab")
class BilinearAttention(Pooling):
    """Pools a sequence by how well each state matches a query (equations 2-4, and again 5-7).

    Call with states (batch, time, features), a query (batch, query features) and a `mask`
    (batch, time). Returns the pooled vector (batch, features); an empty row gives zeros. With
    `return_attention_scores=True`, it returns the weights (batch, time) too.

    >>> tuple(BilinearAttention()(ops.ones((2, 5, 3)), ops.ones((2, 4))).shape)
    (2, 3)
    """

    def build(self, h_shape: Shape, query_shape: Shape) -> None:
        self.W = self.add_weight(shape=(h_shape[-1], query_shape[-1]), name="W")
        self.b = self.add_weight(shape=(), initializer="zeros", name="b")

    def call(
        self,
        h: Tensor,
        query: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        # (2) f(h_i, r) = tanh(h_i W r + b). W r goes first: it is the same for every word.
        W_r = ops.matmul(query, ops.transpose(self.W))
        f = ops.tanh(ops.einsum("btf,bf->bt", h, W_r) + self.b)
        # (3) alpha = softmax(f)
        alpha = masked_softmax(f, mask_or_ones(mask, h))
        # (4) r = sum_i alpha_i h_i
        r = weighted_sum(alpha, h)
        return (r, alpha) if return_attention_scores else r


@keras.saving.register_keras_serializable("absa_lab")
class RotatoryAttention(Pooling):
    """The target attends to each context, and then each context attends to the target.

    Args:
        hops: how often to rotate. From the second pass, each context is queried by its own side's
            target vector (Wallaart and Frasincar 2019), so it matters only with both steps.
        rotation: "full", or one of the paper's ablations: "reversed" (the steps swap places),
            "contexts-only" (no second step) or "none" (three means).

    Call with a list of the left, target and right states, each (batch, its own time, features),
    and a list of their masks. An empty context is a zero vector.

    Returns v = [r_l; r_tl; r_tr; r_r], or [r_l; r_t; r_r] if the target is not attended to. With
    `return_attention_scores=True`, it also returns the last pass's weights by name: "left",
    "target_left", "target_right" and "right".

    >>> tuple(RotatoryAttention()([ops.ones((2, n, 3)) for n in (5, 2, 4)]).shape)
    (2, 12)
    """

    def __init__(self, hops: int = 1, rotation: str = "full", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if rotation not in STEPS:
            raise ValueError(f"rotation must be one of {list(STEPS)}, not {rotation!r}")
        if hops < 1:
            raise ValueError("hops must be at least 1")
        self.hops, self.rotation = hops, rotation

    def build(self, states_shape: list[Shape]) -> None:
        left, target, right = states_shape

        def attention(name: str, states: Shape, query: Shape) -> BilinearAttention:
            layer = BilinearAttention(name=name, dtype=self.dtype_policy)
            layer.build(states, query)
            return layer

        if "contexts" in STEPS[self.rotation]:
            self.left = attention("left", left, target)
            self.right = attention("right", right, target)
        if "target" in STEPS[self.rotation]:
            self.target_left = attention("target_left", target, left)
            self.target_right = attention("target_right", target, right)

    def rotate(self, states: list[Tensor], masks: list[Tensor]) -> tuple[list, list]:
        (h_l, h_t, h_r), (m_l, m_t, m_r) = states, masks
        # (1) r_t = mean(h_t)
        r_tl = r_tr = masked_mean(h_t, m_t)
        for _ in range(self.hops):
            # (2-4) The target picks the words of each context.
            r_l, a_l = self.left(h_l, r_tl, m_l, return_attention_scores=True)
            r_r, a_r = self.right(h_r, r_tr, m_r, return_attention_scores=True)
            # (5-7) Each context picks the words of the target.
            r_tl, a_tl = self.target_left(h_t, r_l, m_t, return_attention_scores=True)
            r_tr, a_tr = self.target_right(h_t, r_r, m_t, return_attention_scores=True)
        # (8) v = [r_l; r_tl; r_tr; r_r]
        return [r_l, r_tl, r_tr, r_r], [a_l, a_tl, a_tr, a_r]

    def call(
        self,
        states: list[Tensor],
        mask: list[Tensor | None] | None = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        masks = list(map(mask_or_ones, mask or [None] * 3, states, strict=True))
        is_paper = self.rotation == "full"
        parts, alphas = self.rotate(states, masks) if is_paper else ablated(self, states, masks)
        v, names = ops.concatenate(parts, axis=-1), ["left", "target_left", "target_right", "right"]
        return (v, dict(zip(names, alphas, strict=True))) if return_attention_scores else v

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "hops": self.hops, "rotation": self.rotation}

"""Rotatory attention. Equation numbers are the paper's."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, Tensor, mask_or_ones, masked_softmax, mean_weights, weighted_sum
from lcr_rot.settings import ROTATIONS

_STEPS = {  # what is attended to, in order
    "full": ["contexts", "target"],
    "reversed": ["target", "contexts"],
    "contexts-only": ["contexts"],
    "none": [],
}


@keras.saving.register_keras_serializable("absa_lab")
class BilinearAttention(keras.layers.Layer):
    """Pools a sequence by how well each state matches a query (equations 2-4, and again 5-7).

    Call with states (batch, time, features), a query (batch, query features) and a `mask`
    (batch, time). Returns the pooled vector (batch, features) and the weights (batch, time). An
    empty row gives zeros.

    >>> r, alpha = BilinearAttention()(ops.ones((2, 5, 3)), ops.ones((2, 4)))
    >>> tuple(r.shape), tuple(alpha.shape)
    ((2, 3), (2, 5))
    """

    def build(self, h_shape: Shape, query_shape: Shape) -> None:
        self.W = self.add_weight(shape=(h_shape[-1], query_shape[-1]), name="W")
        self.b = self.add_weight(shape=(), initializer="zeros", name="b")

    def call(self, h: Tensor, query: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        # (2) f(h_i, r) = tanh(h_i W r + b). W r goes first: it is the same for every word.
        W_r = ops.matmul(query, ops.transpose(self.W))
        f = ops.tanh(ops.einsum("btf,bf->bt", h, W_r) + self.b)
        # (3) alpha = softmax(f)
        alpha = masked_softmax(f, mask_or_ones(mask, h))
        # (4) r = sum_i alpha_i h_i
        return weighted_sum(alpha, h), alpha

    def compute_mask(self, h: Tensor, mask: Tensor | None = None) -> None:
        return None  # time is pooled away


@keras.saving.register_keras_serializable("absa_lab")
class RotatoryAttention(keras.layers.Layer):
    """The target attends to each context, and then each context attends to the target.

    Args:
        hops: how often to rotate. From the second pass, each context is queried by its own side's
            target vector (Wallaart and Frasincar 2019), so it matters only with both steps.
        rotation: "full", or one of the paper's ablations: "reversed" (the steps swap places),
            "contexts-only" (no second step) or "none" (three means).

    Call with a list of the left, target and right states, each (batch, its own time, features),
    and a list of their masks. An empty context is a zero vector.

    Returns v = [r_l; r_tl; r_tr; r_r], or [r_l; r_t; r_r] if the target is not attended to, and
    the last pass's weights by name: "left", "right", "target_left" and "target_right".

    >>> v, alpha = RotatoryAttention()([ops.ones((2, n, 3)) for n in (5, 2, 4)])
    >>> tuple(v.shape), tuple(alpha["right"].shape)
    ((2, 12), (2, 4))
    """

    def __init__(self, hops: int = 1, rotation: str = "full", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if rotation not in ROTATIONS:
            raise ValueError(f"rotation must be one of {list(ROTATIONS)}, not {rotation!r}")
        if hops < 1:
            raise ValueError("hops must be at least 1")
        self.hops, self.rotation = hops, rotation
        self.attends_to_contexts = "contexts" in _STEPS[rotation]
        self.attends_to_target = "target" in _STEPS[rotation]

    def build(self, states_shape: list[Shape]) -> None:
        left, target, right = states_shape

        def attention(name: str, states: Shape, query: Shape) -> BilinearAttention:
            layer = BilinearAttention(name=name, dtype=self.dtype_policy)
            layer.build(states, query)
            return layer

        if self.attends_to_contexts:
            self.left = attention("left", left, target)
            self.right = attention("right", right, target)
        if self.attends_to_target:
            self.target_left = attention("target_left", target, left)
            self.target_right = attention("target_right", target, right)

    def call(
        self, states: list[Tensor], mask: list[Tensor | None] | None = None
    ) -> tuple[Tensor, dict[str, Tensor]]:
        h_l, h_t, h_r = states
        m_l, m_t, m_r = map(mask_or_ones, mask or [None] * 3, states)
        a_l, a_t, a_r = (mean_weights(m, h_t.dtype) for m in (m_l, m_t, m_r))
        # (1) r_t = mean(h_t). The contexts' means serve only the ablations.
        r_l, r_t, r_r = weighted_sum(a_l, h_l), weighted_sum(a_t, h_t), weighted_sum(a_r, h_r)
        r_tl, r_tr, a_tl, a_tr = r_t, r_t, a_t, a_t

        for step in _STEPS[self.rotation] * self.hops:
            if step == "contexts":  # (2-4) target2context
                r_l, a_l = self.left(h_l, r_tl, mask=m_l)
                r_r, a_r = self.right(h_r, r_tr, mask=m_r)
            else:  # (5-7) context2target
                r_tl, a_tl = self.target_left(h_t, r_l, mask=m_t)
                r_tr, a_tr = self.target_right(h_t, r_r, mask=m_t)

        # (8) v = [r_l; r_tl; r_tr; r_r]
        v = [r_l, r_tl, r_tr, r_r] if self.attends_to_target else [r_l, r_t, r_r]
        alpha = {"left": a_l, "right": a_r, "target_left": a_tl, "target_right": a_tr}
        return ops.concatenate(v, axis=-1), alpha

    def compute_mask(self, states: list[Tensor], mask: Any = None) -> None:
        return None  # time is pooled away

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "hops": self.hops, "rotation": self.rotation}

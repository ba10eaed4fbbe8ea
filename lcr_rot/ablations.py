"""The paper's ablations of rotatory attention, over the same layer's weights."""

from typing import Any

from absa_core.layers import Tensor, mean_weights, weighted_sum

STEPS = {  # what is attended to, in order
    "full": ["contexts", "target"],
    "reversed": ["target", "contexts"],
    "contexts-only": ["contexts"],
    "none": [],
}


def ablated(layer: Any, states: list[Tensor], masks: list[Tensor]) -> tuple[list, list]:
    """The parts of v, and the four weights. Whatever is not attended to is its mean."""
    (h_l, h_t, h_r), (m_l, m_t, m_r) = states, masks
    a_l, a_t, a_r = (mean_weights(mask, h_t.dtype) for mask in masks)
    r_l, r_t, r_r = weighted_sum(a_l, h_l), weighted_sum(a_t, h_t), weighted_sum(a_r, h_r)
    r_tl, r_tr, a_tl, a_tr = r_t, r_t, a_t, a_t
    for step in STEPS[layer.rotation] * layer.hops:
        if step == "contexts":
            r_l, a_l = layer.left(h_l, r_tl, m_l, return_attention_scores=True)
            r_r, a_r = layer.right(h_r, r_tr, m_r, return_attention_scores=True)
        else:
            r_tl, a_tl = layer.target_left(h_t, r_l, m_t, return_attention_scores=True)
            r_tr, a_tr = layer.target_right(h_t, r_r, m_t, return_attention_scores=True)
    v = [r_l, r_tl, r_tr, r_r] if "target" in STEPS[layer.rotation] else [r_l, r_t, r_r]
    return v, [a_l, a_tl, a_tr, a_r]

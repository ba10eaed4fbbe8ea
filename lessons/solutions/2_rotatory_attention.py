"""A solution to the exercise of lesson 2. Paste it over the exercise's cell, and run the check."""

from keras import ops

from absa_core.layers import Shape, Tensor
from absa_lab.layers import BilinearAttention, Pooling, masked_mean


class HalfRotation(Pooling):
    def build(self, states_shape: list[Shape]) -> None:
        left, target, right = states_shape
        self.left = BilinearAttention(dtype=self.dtype_policy)
        self.right = BilinearAttention(dtype=self.dtype_policy)
        self.left.build(left, target)
        self.right.build(right, target)

    def call(self, states: list[Tensor], mask: list[Tensor]) -> Tensor:
        (h_l, h_t, h_r), (m_l, m_t, m_r) = states, mask
        r_t = masked_mean(h_t, m_t)
        r_l = self.left(h_l, r_t, mask=m_l)
        r_r = self.right(h_r, r_t, mask=m_r)
        return ops.concatenate([r_l, r_t, r_r], axis=-1)

"""A solution to the exercise of lesson 3. Paste it over the exercise's cell, and run the check."""

from keras import ops

from absa_core.layers import Tensor
from absa_lab.layers import LSTMCell


class CoupledCell(LSTMCell):
    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        _, f, candidate, o = ops.split(gates, 4, axis=-1)
        f, o = ops.sigmoid(f), ops.sigmoid(o)
        c = f * c + (1 - f) * ops.tanh(candidate)
        return o * ops.tanh(c), c

"""LSTM cells that read commonsense concepts beside the words."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, SplitCell, Tensor


@keras.saving.register_keras_serializable("absa_lab")
class SenticCell(SplitCell):
    """An LSTM cell whose gates see the concepts, with a fifth gate that lets them out.

    A step's input is the word vector x and then the concept vector mu, concatenated, because
    `keras.layers.RNN` takes no nested inputs. mu is zero where a word has no concept.

    Args:
        units: the size of the state.
        concept_size: how many of the input's last features are mu.

    >>> cell = SenticCell(units=4, concept_size=2)
    >>> tuple(keras.layers.Bidirectional(keras.layers.RNN(cell))(ops.ones((3, 5, 8))).shape)
    (3, 8)
    """

    def __init__(self, units: int, concept_size: int, **kwargs: Any) -> None:
        super().__init__(units, **kwargs)
        self.concept_size = concept_size

    def build(self, input_shape: Shape) -> None:
        # The columns are the gates I, f, o and o_c, then the candidate.
        self.add_gate_weights(input_shape[-1] - self.concept_size, gates=5)
        self.W_mu = self.add_weight(shape=(self.concept_size, 4 * self.units), name="W_mu")
        self.W_c = self.add_weight(shape=(self.concept_size, self.units), name="W_c")

    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        """The paper's equations, given their matrix products."""
        i, f, o, o_c, W_C_xh = ops.split(gates, 5, axis=-1)
        (W_c_mu,) = terms
        # I, f, o, o_c = sigmoid(W [x, h, mu] + b)
        i, f, o, o_c = map(ops.sigmoid, (i, f, o, o_c))
        # C = f * C + I * tanh(W_C [x, h] + b_C)
        c = f * c + i * ops.tanh(W_C_xh)
        # h = o * tanh(C) + o_c * tanh(W_c mu)
        h = o * ops.tanh(c) + o_c * ops.tanh(W_c_mu)
        return h, c

    def project(self, inputs: Tensor) -> tuple[Tensor, ...]:
        """The products with x and mu. `SplitCell.call` adds the one with h."""
        mu = inputs[:, -self.concept_size :]
        W_mu = ops.pad(self.W_mu, ((0, 0), (0, self.units)))  # the candidate does not see mu
        gates = ops.matmul(inputs, ops.concatenate([self.kernel, W_mu])) + self.bias
        return gates, ops.matmul(mu, self.W_c)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "concept_size": self.concept_size}


@keras.saving.register_keras_serializable("absa_lab")
class RecallCell(SenticCell):
    """The paper's Recall LSTM baseline, as in its authors' code (SenticNet/sentic-lstm).

    The concepts go into the memory, through a recall gate. That gate alone sees them, and it also
    sees the memory. This needs a weight inside the step, so the cell runs in `keras.layers.RNN`.
    """

    def build(self, input_shape: Shape) -> None:
        # The columns are the gates I, f, o and r, then the candidate.
        self.add_gate_weights(input_shape[-1] - self.concept_size, gates=5)
        self.W_r = self.add_weight(shape=(self.units + self.concept_size, self.units), name="W_r")
        self.W_c = self.add_weight(shape=(self.concept_size, self.units), name="W_c")

    def call(self, inputs: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        (h, c), x, mu = states, inputs[:, : -self.concept_size], inputs[:, -self.concept_size :]
        gates = ops.matmul(x, self.kernel) + ops.matmul(h, self.recurrent_kernel) + self.bias
        i, f, o, r, candidate = ops.split(gates, 5, axis=-1)
        # r = sigmoid(W [x, h, C, mu] + b)
        r = ops.sigmoid(r + ops.matmul(ops.concatenate([c, mu], axis=-1), self.W_r))
        # C = f * C + I * tanh(W_C [x, h] + b_C) + r * tanh(W_c mu)
        c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(candidate)
        c = c + r * ops.tanh(ops.matmul(mu, self.W_c))
        h = ops.sigmoid(o) * ops.tanh(c)
        return h, [h, c]


@keras.saving.register_keras_serializable("absa_lab")
class SenticRecallCell(SenticCell):
    """Between the two: the Sentic cell's gates, with the concepts going into the memory."""

    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        (W_c_mu,) = terms
        i, f, o, recall, candidate = ops.split(gates, 5, axis=-1)
        c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(candidate)
        c = c + ops.sigmoid(recall) * ops.tanh(W_c_mu)
        return ops.sigmoid(o) * ops.tanh(c), c

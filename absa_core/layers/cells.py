"""LSTM cells, written in the two halves that `Recurrence` runs apart."""

from inspect import getattr_static
from typing import Any

import keras
from keras import ops

from absa_core.layers.pooling import Shape, Tensor


class SplitCell(keras.layers.Layer):
    """An LSTM-like cell, split into what depends on the state and what does not.

    A subclass makes `recurrent_kernel` in `build`, and writes its equations once, in two methods:

    - `project(inputs)` returns the input's share of the gates, then any other terms that need no
      state. It can run for all words at once, before the time loop.
    - `step(gates, c, *terms)` turns the summed gates and the old memory into (h, c). It uses no
      weights.

    `call` joins the two, so the cell also works in `keras.layers.RNN` and `Bidirectional`.
    """

    recurrent_kernel: keras.Variable

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units
        self.state_size = [units, units]
        self.output_size = units

    def project(self, inputs: Tensor) -> tuple[Tensor, ...]:
        raise NotImplementedError

    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        raise NotImplementedError

    def call(self, inputs: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        h, c = states
        gates, *terms = self.project(inputs)
        h, c = self.step(gates + ops.matmul(h, self.recurrent_kernel), c, *terms)
        return h, [h, c]

    @classmethod
    def runs_in_halves(cls) -> bool:
        """False if a subclass has its own `call`, or a `step` that could use weights."""
        return cls.call is SplitCell.call and isinstance(getattr_static(cls, "step"), staticmethod)

    def add_gate_weights(self, input_size: int, gates: int) -> None:
        """Makes `kernel`, `recurrent_kernel` and `bias`. The second gate is the forget gate."""
        width = gates * self.units

        def remember_at_first(shape: Shape, dtype: str) -> Tensor:
            return ops.cast(ops.arange(width) // self.units == 1, dtype)

        self.kernel = self.add_weight(shape=(input_size, width), name="kernel")
        self.recurrent_kernel = self.add_weight(
            shape=(self.units, width), initializer="orthogonal", name="recurrent_kernel"
        )
        self.bias = self.add_weight(shape=(width,), initializer=remember_at_first, name="bias")

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}


@keras.saving.register_keras_serializable("absa_lab")
class LSTMCell(SplitCell):
    """The standard LSTM cell. Its weights are interchangeable with `keras.layers.LSTMCell`'s.

    >>> tuple(keras.layers.RNN(LSTMCell(4))(ops.ones((2, 5, 3))).shape)
    (2, 4)
    """

    def build(self, input_shape: Shape) -> None:
        self.add_gate_weights(input_shape[-1], gates=4)

    def project(self, inputs: Tensor) -> tuple[Tensor, ...]:
        return (ops.add(ops.matmul(inputs, self.kernel), self.bias),)

    @staticmethod
    def step(gates: Tensor, c: Tensor, *terms: Tensor) -> tuple[Tensor, Tensor]:
        i, f, candidate, o = ops.split(gates, 4, axis=-1)
        c = ops.sigmoid(f) * c + ops.sigmoid(i) * ops.tanh(candidate)
        return ops.sigmoid(o) * ops.tanh(c), c

"""The one recurrent layer of all three models."""

from typing import Any

import keras
from keras import ops

from absa_core.layers.cells import SplitCell
from absa_core.layers.pooling import Shape, Tensor, mask_or_ones

DIRECTIONS = {"both": (False, True), "forward": (False,), "backward": (True,)}


@keras.saving.register_keras_serializable("absa_lab")
class Recurrence(keras.layers.Layer):
    """Runs any cell over sequences, as `Bidirectional(RNN(cell, return_sequences=True))` does.

    Call with `inputs` (batch, time, features) and a `mask` (batch, time). Or, to project each
    distinct word only once, with a table of `inputs` (words, features) and `rows` (batch, time)
    that index it. Masked steps are skipped and give zeros; a row may be wholly masked.

    Returns (batch, time, units) for each direction, concatenated, in the order of the text.

    On TensorFlow without XLA, a `SplitCell` takes a faster loop to the same numbers, in training
    or when there are `rows`. All else, such as Keras's `export`, is `keras.layers.RNN` itself.

    >>> from absa_core.layers import LSTMCell
    >>> tuple(Recurrence(LSTMCell(4))(ops.ones((2, 5, 3))).shape)
    (2, 5, 8)
    """

    def __init__(self, cell: keras.Layer, direction: str = "both", **kwargs: Any) -> None:
        super().__init__(**kwargs)
        if direction not in DIRECTIONS:
            raise ValueError(f"direction must be one of {list(DIRECTIONS)}, not {direction!r}")
        self.direction = direction
        self.supports_masking = True
        self.rnns = [
            keras.layers.RNN(
                type(cell).from_config(
                    {**cell.get_config(), "name": "cell", "dtype": self.dtype_policy}
                ),
                return_sequences=True,
                go_backwards=backwards,
                zero_output_for_mask=True,
                dtype=self.dtype_policy,
                name="backward" if backwards else "forward",
            )
            for backwards in DIRECTIONS[direction]
        ]

    def build(self, inputs_shape: Shape) -> None:
        for rnn in self.rnns:
            rnn.build((None, None, inputs_shape[-1]))

    def call(
        self,
        inputs: Tensor,
        rows: Tensor | None = None,
        mask: Tensor | None = None,
        training: bool = False,
    ) -> Tensor:
        mask = mask_or_ones(mask, inputs if rows is None else rows)
        if not training and rows is not None and self._can_pack():
            from absa_core.layers.shrinking import run_shrinking

            return ops.concatenate(run_shrinking(self.rnns, inputs, rows, mask), axis=-1)
        if training and self._can_pack():
            from absa_core.layers.packed import run_packed

            return ops.concatenate(run_packed(self.rnns, inputs, rows, mask), axis=-1)
        sequences = inputs if rows is None else ops.take(inputs, rows, axis=0)
        outputs = []
        for rnn in self.rnns:
            states = rnn(sequences, mask=mask, training=training)
            outputs.append(ops.flip(states, axis=1) if rnn.go_backwards else states)
        return ops.concatenate(outputs, axis=-1)

    def _can_pack(self) -> bool:
        if keras.backend.backend() != "tensorflow":
            return False
        from absa_core.layers.packed import is_compiling

        cell = self.rnns[0].cell
        return isinstance(cell, SplitCell) and cell.runs_in_halves() and not is_compiling()

    def compute_output_spec(
        self, inputs: Tensor, rows: Tensor | None = None, **kwargs: Any
    ) -> keras.KerasTensor:
        batch, time = (inputs if rows is None else rows).shape[:2]
        width = self.rnns[0].compute_output_shape((batch, time, inputs.shape[-1]))[-1]
        return keras.KerasTensor((batch, time, len(self.rnns) * width), self.compute_dtype)

    def get_config(self) -> dict[str, Any]:
        cell = keras.saving.serialize_keras_object(self.rnns[0].cell)
        return {**super().get_config(), "cell": cell, "direction": self.direction}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Recurrence:
        return cls(**{**config, "cell": keras.saving.deserialize_keras_object(config["cell"])})

"""The base of every Keras model here."""

from dataclasses import fields
from typing import Any, ClassVar, TypeAlias

import keras
from keras import ops

from absa_core.layers import Recurrence, Tensor
from absa_core.settings import TABLE_SETTINGS, Settings

Inputs: TypeAlias = dict[str, Tensor]


class Network(keras.Model):
    """A model made from its settings and the shape of one row's scores.

    A subclass makes its layers in `make_layers` and computes in `forward`. Its inputs are a dict
    of `vectors` (distinct words, features), `rows` (batch, time) and `mask` (batch, time).
    """

    settings_type: ClassVar[type[Settings]] = Settings

    def __init__(self, settings: Any, score_shape: tuple[int, ...], **kwargs: Any) -> None:
        super().__init__(**kwargs)
        values = settings if isinstance(settings, dict) else vars(settings)
        names = [f.name for f in fields(self.settings_type) if f.name not in TABLE_SETTINGS]
        self.settings: Any = self.settings_type(**{name: values[name] for name in names})
        self.score_shape = tuple(score_shape)
        self.input_dropout = keras.layers.Dropout(self.settings.input_dropout)
        self.dropout = keras.layers.Dropout(self.settings.dropout)
        self.make_layers()

    def make_layers(self) -> None:
        raise NotImplementedError

    def forward(self, inputs: Inputs, training: bool) -> tuple[Tensor, dict[str, Tensor]]:
        """The scores before the softmax, and the attention weights by name."""
        raise NotImplementedError

    def read(self, layer: Recurrence, inputs: Inputs, training: bool, part: str = "") -> Tensor:
        """Runs a recurrence over the words of the inputs, or of one part of them."""
        vectors = self.input_dropout(inputs[f"{part}vectors"], training=training)
        return layer(vectors, rows=inputs[f"{part}rows"], mask=inputs[f"{part}mask"])

    def call(self, inputs: Inputs, training: bool = False) -> Tensor:
        return self.forward(inputs, training)[0]

    def build_from_config(self, config: dict[str, Any]) -> None:
        """One call makes the weights of every layer, for a `.keras` file to fill."""
        (shapes,) = config.values()
        self({n: ops.zeros(s, "int32" if n.endswith("rows") else None) for n, s in shapes.items()})

    def get_config(self) -> dict[str, Any]:
        return {"name": self.name, "settings": vars(self.settings), "score_shape": self.score_shape}

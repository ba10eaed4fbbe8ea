"""How every model begins and ends: with a text's inputs, and with probabilities."""

from collections.abc import Mapping
from typing import Any

import keras
from keras import ops

from absa_core.features.featuriser import WORD_FEATURES
from absa_core.layers.pooling import Shape, Tensor


class TextInput:
    """The `keras.Input`s of a text, named so that an estimator knows what to feed them.

    Args:
        features: the size of each feature of a word, by name, such as `{"vectors": 300}`.
        part: for a stretch of the text only: "left", "target", "right", "left_and_target" or
            "target_and_right".

    Attributes:
        words: (batch, time, features): the encoder's features and the vectors, side by side.
        mask: (batch, time): True at words, and False at the padding that fills a batch up.
        inputs: all that were made, by name, for `keras.Model`.

    >>> list(TextInput({"vectors": 300}, "left").inputs)
    ['left_vectors', 'left_mask']
    """

    def __init__(self, features: Mapping[str, int], part: str = "") -> None:
        self.features, self.prefix = features, part and f"{part}_"
        self.inputs: dict[str, Tensor] = {}
        words = [self.feature(name) for name in WORD_FEATURES if name in features]
        self.words = keras.layers.concatenate(words) if words[1:] else words[0]
        self.mask = self._input("mask", (None,), "bool")

    def feature(self, name: str) -> Tensor:
        """(batch, time, its size)."""
        return self._input(name, (None, self.features[name]), "float32")

    @property
    def is_target(self) -> Tensor:
        """(batch, time): True at the words of every mention of the target."""
        return self._input("is_target", (None,), "bool")

    def _input(self, name: str, shape: Shape, dtype: str) -> Tensor:
        name = self.prefix + name
        return self.inputs.setdefault(name, keras.Input(shape, dtype=dtype, name=name))


@keras.saving.register_keras_serializable("absa_lab")
class Probabilities(keras.layers.Layer):
    """softmax(scores / temperature). After training, an estimator calibrates the temperature.

    >>> ops.convert_to_numpy(Probabilities()(ops.zeros((1, 2)))).tolist()
    [[0.5, 0.5]]
    """

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.supports_masking = True

    def build(self, scores_shape: Shape) -> None:
        self.temperature = self.add_weight(
            shape=(), initializer="ones", trainable=False, name="temperature"
        )

    def call(self, scores: Tensor) -> Tensor:
        return ops.softmax(scores / self.temperature)

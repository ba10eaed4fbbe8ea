"""The upper layers of Sentic LSTM. Its target attention is `absa_core.layers.AttentionPooling`."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Shape, Tensor, mask_or_ones, masked_softmax


@keras.saving.register_keras_serializable("absa_lab")
class AspectAttention(keras.layers.Layer):
    """Sentence-level attention: one summary of the sentence for each aspect of a target.

    Call with states (batch, time, features), the target's vector (batch, target features) and a
    `mask` (batch, time). Returns the summaries (batch, aspects, features) and the weights
    (batch, aspects, time). An empty row gives zeros.

    >>> summaries, beta = AspectAttention(aspects=4, units=8)(ops.ones((2, 5, 3)), ops.ones((2, 3)))
    >>> tuple(summaries.shape), tuple(beta.shape)
    ((2, 4, 3), (2, 4, 5))
    """

    def __init__(self, aspects: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.aspects, self.units = aspects, units

    def build(self, h_shape: Shape, v_t_shape: Shape) -> None:
        # W_m [h_i ; v_t] in two halves, so that v_t is multiplied once and not for every word
        self.W_h = self.add_weight(shape=(h_shape[-1], self.units), name="W_h")
        self.W_t = self.add_weight(shape=(v_t_shape[-1], self.units), name="W_t")
        self.v_a = self.add_weight(shape=(self.units, self.aspects), name="v_a")

    def call(self, h: Tensor, v_t: Tensor, mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        # beta_a = softmax_i(v_a . tanh(W_m [h_i ; v_t]))
        hidden = ops.tanh(ops.matmul(h, self.W_h) + ops.matmul(v_t, self.W_t)[:, None])
        scores = ops.transpose(ops.matmul(hidden, self.v_a), (0, 2, 1))
        beta = masked_softmax(scores, mask_or_ones(mask, h)[:, None])
        # v_{s,t}^a = H beta_a
        return ops.matmul(beta, h), beta

    def compute_mask(self, h: Tensor, mask: Tensor | None = None) -> None:
        return None  # time is pooled away

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "aspects": self.aspects, "units": self.units}


@keras.saving.register_keras_serializable("absa_lab")
class AspectClassifier(keras.layers.Layer):
    """Scores for p_a = softmax(W_p v_a + b_a): all aspects share W_p, and each has its own bias.

    (batch, aspects, features) -> (batch, aspects, classes).

    >>> tuple(AspectClassifier(classes=3)(ops.ones((2, 4, 5))).shape)
    (2, 4, 3)
    """

    def __init__(self, classes: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.classes = classes

    def build(self, summaries_shape: Shape) -> None:
        _, aspects, features = summaries_shape
        self.W_p = self.add_weight(shape=(features, self.classes), name="W_p")
        self.b_a = self.add_weight(shape=(aspects, self.classes), initializer="zeros", name="b_a")

    def call(self, summaries: Tensor) -> Tensor:
        return ops.matmul(summaries, self.W_p) + self.b_a

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "classes": self.classes}

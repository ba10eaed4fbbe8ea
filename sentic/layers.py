"""Sentic LSTM's layers. Its target attention is `absa_core.layers.AttentionPooling`."""

from typing import Any

import keras
from keras import ops

from absa_core.layers import Pooling, Shape, Tensor, mask_or_ones, masked_softmax, mean_weights
from sentic.settings import MAX_CONCEPTS


@keras.saving.register_keras_serializable("absa_lab")
class ConceptPooling(keras.layers.Layer):
    """mu: the mean of a word's concept vectors, or zero if it has none.

    Args:
        attend: weigh the concepts by attention from the word instead, as one baseline does.

    Call with the concepts (..., 4 × size), padded with zeros, and the words (..., features).
    Returns (..., size).

    >>> tuple(ConceptPooling()(ops.ones((2, 5, 12)), ops.ones((2, 5, 7))).shape)
    (2, 5, 3)
    """

    wordwise = True  # so it need run only once for each distinct word

    def __init__(self, attend: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.attend, self.supports_masking = attend, True

    def build(self, concepts_shape: Shape, words_shape: Shape) -> None:
        self.size = concepts_shape[-1] // MAX_CONCEPTS
        if self.attend:
            self.query = keras.layers.Dense(self.size, name="query", dtype=self.dtype_policy)
            self.query.build(words_shape)

    def call(self, concepts: Tensor, words: Tensor) -> Tensor:
        concepts = ops.reshape(concepts, (*ops.shape(concepts)[:-1], MAX_CONCEPTS, self.size))
        present = ops.max(ops.abs(concepts), axis=-1) > 0
        if self.attend:
            scores = ops.sum(concepts * ops.expand_dims(self.query(words), -2), axis=-1)
            weights = masked_softmax(scores, present)
        else:
            weights = mean_weights(present, concepts.dtype)
        return ops.squeeze(ops.matmul(ops.expand_dims(weights, -2), concepts), -2)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "attend": self.attend}


@keras.saving.register_keras_serializable("absa_lab")
class AspectAttention(Pooling):
    """Sentence-level attention: one summary of the sentence for each aspect of a target.

    Call with states (batch, time, features), the target's vector (batch, target features) and a
    `mask` (batch, time). Returns the summaries (batch, aspects, features); an empty row gives
    zeros. With `return_attention_scores=True`, it returns the weights (batch, aspects, time) too.

    >>> tuple(AspectAttention(aspects=4, units=8)(ops.ones((2, 5, 3)), ops.ones((2, 3))).shape)
    (2, 4, 3)
    """

    def __init__(self, aspects: int, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.aspects, self.units = aspects, units

    def build(self, h_shape: Shape, v_t_shape: Shape) -> None:
        # W_m [h_i ; v_t] in two halves, so that v_t is multiplied once and not for every word
        self.W_h = self.add_weight(shape=(h_shape[-1], self.units), name="W_h")
        self.W_t = self.add_weight(shape=(v_t_shape[-1], self.units), name="W_t")
        self.v_a = self.add_weight(shape=(self.units, self.aspects), name="v_a")

    def call(
        self,
        h: Tensor,
        v_t: Tensor,
        mask: Tensor | None = None,
        return_attention_scores: bool = False,
    ) -> Tensor:
        # beta_a = softmax_i(v_a . tanh(W_m [h_i ; v_t]))
        hidden = ops.tanh(ops.matmul(h, self.W_h) + ops.matmul(v_t, self.W_t)[:, None])
        scores = ops.transpose(ops.matmul(hidden, self.v_a), (0, 2, 1))
        beta = masked_softmax(scores, mask_or_ones(mask, h)[:, None])
        # v_{s,t}^a = H beta_a
        summaries = ops.matmul(beta, h)
        return (summaries, beta) if return_attention_scores else summaries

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

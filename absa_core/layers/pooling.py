"""From a padded sequence to one vector. A mask is True at words and False at padding."""

from typing import Any

import keras
from keras import ops

type Tensor = Any  # a tensor of whichever back end Keras runs on
type Shape = tuple[Any, ...]


def mask_or_ones(mask: Tensor | None, sequence: Tensor) -> Tensor:
    """The boolean mask of a (batch, time, ...) sequence; no mask means no padding."""
    if mask is None:
        return ops.ones(ops.shape(sequence)[:2], "bool")
    return ops.cast(mask, "bool")


def mask_penalty(mask: Tensor, dtype: Any) -> Tensor:
    """What to add to scores so that a softmax ignores the masked ones.

    It is finite, since a row of -inf would give NaN.
    """
    penalty = -2e4 if keras.backend.standardize_dtype(dtype) == "float16" else -1e9
    return ops.cast(ops.logical_not(mask), dtype) * penalty


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Softmax over the last axis. Masked places get exactly 0, and so does all of an empty row."""
    weights = ops.softmax(scores + mask_penalty(mask, scores.dtype))
    return weights * ops.cast(mask, weights.dtype)


def weighted_sum(weights: Tensor, sequence: Tensor) -> Tensor:
    """(batch, time) and (batch, time, features) -> (batch, features)."""
    return ops.squeeze(ops.matmul(ops.expand_dims(weights, 1), sequence), 1)


def mean_weights(mask: Tensor, dtype: Any) -> Tensor:
    """1/length at each word and 0 at padding."""
    weights = ops.cast(mask, dtype)
    return weights / ops.maximum(ops.sum(weights, axis=-1, keepdims=True), 1)


def masked_mean(sequence: Tensor, mask: Tensor) -> Tensor:
    """The mean over words; zero for an empty row."""
    return weighted_sum(mean_weights(mask, sequence.dtype), sequence)


class Pooling(keras.layers.Layer):
    """The base of the layers that pool time away, and so pass no mask on."""

    def compute_mask(self, inputs: Tensor, previous_mask: Tensor | None = None) -> None:
        return None


@keras.saving.register_keras_serializable("absa_lab")
class MeanPooling(Pooling):
    """The mean over words. It is called as `AttentionPooling` is; an empty row gives zeros."""

    def call(
        self, sequence: Tensor, mask: Tensor | None = None, return_attention_scores: bool = False
    ) -> Tensor:
        weights = mean_weights(mask_or_ones(mask, sequence), sequence.dtype)
        pooled = weighted_sum(weights, sequence)
        return (pooled, weights) if return_attention_scores else pooled


@keras.saving.register_keras_serializable("absa_lab")
class AttentionPooling(Pooling):
    """Pools a sequence with learned weights: H softmax(W2 tanh(W1 H)).

    Call with a sequence (batch, time, features) and a `mask` (batch, time), which may have gaps.
    Returns the pooled vector (batch, features); an empty row gives zeros. With
    `return_attention_scores=True`, it returns the weights (batch, time) too.

    >>> tuple(AttentionPooling(8)(ops.ones((2, 5, 3))).shape)
    (2, 3)
    """

    def __init__(self, units: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units = units

    def build(self, sequence_shape: Shape) -> None:
        self.W1 = self.add_weight(shape=(sequence_shape[-1], self.units), name="W1")
        self.W2 = self.add_weight(shape=(self.units, 1), name="W2")

    def call(
        self, sequence: Tensor, mask: Tensor | None = None, return_attention_scores: bool = False
    ) -> Tensor:
        scores = ops.matmul(ops.tanh(ops.matmul(sequence, self.W1)), self.W2)
        weights = masked_softmax(ops.squeeze(scores, -1), mask_or_ones(mask, sequence))
        pooled = weighted_sum(weights, sequence)
        return (pooled, weights) if return_attention_scores else pooled

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "units": self.units}

"""Keras layers that more than one model uses."""

from absa_core.layers.cells import LSTMCell, SplitCell
from absa_core.layers.ends import Probabilities, TextInput
from absa_core.layers.pooling import (
    AttentionPooling,
    MeanPooling,
    Pooling,
    Shape,
    Tensor,
    mask_or_ones,
    mask_penalty,
    masked_mean,
    masked_softmax,
    mean_weights,
    weighted_sum,
)
from absa_core.layers.rearranging import rearrange
from absa_core.layers.recurrence import Recurrence

__all__ = [
    "AttentionPooling",
    "LSTMCell",
    "MeanPooling",
    "Pooling",
    "Probabilities",
    "Recurrence",
    "Shape",
    "SplitCell",
    "Tensor",
    "TextInput",
    "mask_or_ones",
    "mask_penalty",
    "masked_mean",
    "masked_softmax",
    "mean_weights",
    "rearrange",
    "weighted_sum",
]

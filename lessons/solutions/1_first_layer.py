"""A solution to the exercise of lesson 1. Paste it over the exercise's cell, and run the check."""

import keras
from keras import ops

from absa_core.layers import Tensor


class MaxPooling(keras.layers.Layer):
    def compute_mask(self, h: Tensor, mask: Tensor) -> None:
        return None

    def call(self, h: Tensor, mask: Tensor) -> Tensor:
        # The padding gets a number too low to win. -1e9 would not fit in float16.
        highest = ops.max(ops.where(mask[..., None], h, -1e4), axis=1)
        has_words = ops.any(mask, axis=1, keepdims=True)
        return highest * ops.cast(has_words, h.dtype)

"""Adversarial training (Miyato et al. 2017) without a second pass, as a Keras `train_step`."""

from collections.abc import Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from absa_core.features.batching import prefixes
from absa_core.features.featuriser import WORD_FEATURES
from absa_core.layers import Tensor


class AdversarialModel(keras.Model):
    """Trains on each word with its vector pushed the way that raised the loss when last seen.

    Pushes do not add up, and prediction uses the true vectors. At a `strength` of 0, this is
    Keras's own step.
    """

    def __init__(
        self, scorer: keras.Model, tables: Mapping[str, np.ndarray], strength: float
    ) -> None:
        super().__init__()
        self.scorer, self.strength, self.built = scorer, strength, True
        self.parts = prefixes(scorer.input) if strength else []
        self.pushes = {
            name: tf.Variable(tf.zeros(tables[name].shape, tables[name].dtype), trainable=False)
            for name in WORD_FEATURES
            if strength and name in tables
        }

    @property
    def input_specs(self) -> dict[str, tf.TensorSpec]:
        specs = {name: tf.TensorSpec(x.shape, x.dtype) for name, x in self.scorer.input.items()}
        return specs | {f"{part}ids": tf.TensorSpec([None], tf.int64) for part in self.parts}

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        return self.scorer({name: inputs[name] for name in self.scorer.input}, training=training)

    def train_step(self, data: tuple) -> dict[str, Any]:
        if not self.strength:
            return super().train_step(data)
        x, y, weights = data
        pushed = {
            part + name: x[part + name] + tf.cast(tf.gather(push, x[f"{part}ids"]), tf.float32)
            for part in self.parts
            for name, push in self.pushes.items()
        }
        with tf.GradientTape() as tape:
            tape.watch(pushed)
            loss = self.compute_loss(x, y, self(x | pushed, training=True), weights)
        gradients, uphill = tape.gradient(loss, (self.trainable_weights, pushed))
        self.optimizer.apply(gradients, self.trainable_weights)
        for part in self.parts:
            names = [part + name for name in self.pushes]
            scale = self.strength * _lengths(x, names) / tf.maximum(_lengths(uphill, names), 1e-15)
            for name, push in zip(names, self.pushes.values(), strict=True):
                new = tf.cast(scale * uphill[name], push.dtype)
                push.scatter_update(tf.IndexedSlices(new, x[f"{part}ids"]))
        (mean_loss,) = self.metrics
        return {"loss": mean_loss(loss, sample_weight=tf.shape(y)[0])}


def _lengths(tables: Mapping[str, Tensor], names: list[str]) -> Tensor:
    """Of each word's features, taken together: (words, 1)."""
    return tf.sqrt(sum(tf.reduce_sum(tf.square(tables[name]), -1, keepdims=True) for name in names))

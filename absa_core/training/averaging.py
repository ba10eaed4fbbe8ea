"""Weight averaging. `absa-lab bench --only training` times it against Keras's `use_ema`."""

import math
from typing import Any

import keras
import tensorflow as tf

UPDATES_AN_EPOCH = 8  # an update after every step, as Keras's has, costs more than the optimiser


class MovingAverage(keras.callbacks.Callback):
    """Between epochs, and after the last, the model holds its weights' average over `epochs`."""

    def __init__(self, epochs: float) -> None:
        super().__init__()
        self.epochs, self.updates = epochs, 0

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        if self.updates:
            self._swap()
        else:
            self.others = [tf.identity(weight) for weight in self.model.trainable_weights]

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        steps = self.params["steps"]
        every = math.ceil(steps / UPDATES_AN_EPOCH)
        if (steps - 1 - batch) % every == 0:
            # The span grows from nothing, so that the random start is soon forgotten.
            span = max(min(self.epochs * steps / every, 1 + self.updates / 3), 1)
            pairs = zip(self.model.trainable_weights, self.others, strict=True)
            self.others = [other + (weight - other) / span for weight, other in pairs]
            self.updates += 1

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        self._swap()

    def _swap(self) -> None:
        for index, weight in enumerate(self.model.trainable_weights):
            value = tf.identity(weight)
            weight.assign(self.others[index])
            self.others[index] = value

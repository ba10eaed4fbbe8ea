"""Trains with Keras's `fit`, on batches of similar length, and chooses the epoch on validation."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from absa_core.errors import warn
from absa_core.features.batching import default_batch_size, training_batches
from absa_core.serving.predictor import Predictor
from absa_core.settings import TrainingSettings
from absa_core.tasks.base import UNKNOWN
from absa_core.training.adversary import AdversarialModel
from absa_core.training.averaging import averaging_callbacks
from absa_core.training.calibration import fit_temperature
from absa_core.training.feeding import dataset_of
from absa_core.training.fused_adam import FusedAdam
from absa_core.training.history import History
from absa_core.training.preparing import Examples

OPTIMIZERS: dict[str, Callable[..., keras.Optimizer]] = {
    "adam": FusedAdam,
    "sgd": partial(keras.optimizers.SGD, momentum=0.9, weight_decay=1e-5),
}


class Trainer:
    """Trains a predictor's model, in place."""

    def __init__(self, predictor: Predictor, data: Examples, settings: TrainingSettings) -> None:
        self.predictor, self.data, self.settings = predictor, data, settings
        self.batch_size = settings.batch_size or default_batch_size(len(data.labels))
        self.steps = math.ceil(len(data.labels) / self.batch_size)
        self.model = AdversarialModel(
            predictor.network.scorer, data.texts.tables, settings.adversarial
        )
        self.compile(OPTIMIZERS[settings.optimizer])

    def compile(self, make_optimizer: Callable[..., keras.Optimizer]) -> None:
        span = self.settings.averaging * self.steps
        optimizer = make_optimizer(float(self.settings.learning_rate), use_ema=bool(span))
        self.callbacks = averaging_callbacks(optimizer, span) if span else []
        loss = keras.losses.SparseCategoricalCrossentropy(
            from_logits=True, reduction="mean_with_sample_weight"
        )
        self.model.compile(optimizer, loss, jit_compile=False)
        optimizer.build(self.model.trainable_weights)  # or the step would be traced twice

    def train(
        self,
        validation: Examples | None,
        history: list[dict[str, Any]],
        on_epoch: Callable[[], Any],
    ) -> int:
        """Adds each epoch to `history`. Returns the one whose weights are kept, from 1."""
        s = self.settings
        callbacks = [History(self.predictor, validation, history, on_epoch)]
        keep_best = keras.callbacks.EarlyStopping(
            "val_rank", mode="max", patience=s.epochs, restore_best_weights=True
        )
        stop = keras.callbacks.EarlyStopping("val_progress", mode="max", patience=s.patience)
        chooses = validation and s.patience
        self.fit(s.epochs, callbacks + ([keep_best, stop] if chooses else []))
        if validation:
            self._calibrate(validation)
        return keep_best.best_epoch + 1 if chooses else len(history)

    def fit(self, epochs: int, callbacks: Sequence[keras.callbacks.Callback] = ()) -> None:
        _, y, weights = next(self._batches(1))
        specs = (
            self.model.input_specs,
            *(tf.TensorSpec([None] * a.ndim, a.dtype) for a in (y, weights)),
        )
        self.model.fit(
            dataset_of(self._batches(epochs), specs, epochs * self.steps),
            epochs=epochs,
            steps_per_epoch=self.steps,
            callbacks=[*self.callbacks, *callbacks],
            shuffle=False,
            verbose=0,
        )

    def _batches(self, epochs: int) -> Iterator[tuple]:
        texts, labels = self.data
        random = np.random.default_rng(self.settings.seed)
        for _ in range(epochs):
            for rows in training_batches(texts.lengths, self.batch_size, random):
                batch = texts.batch(rows).dropping_words(self.settings.word_dropout, random)
                inputs = batch.inputs(self.model.input_specs, distinct=True)
                yield inputs, *self.predictor.task.for_loss(labels[rows], batch.rows.shape[1])

    def _calibrate(self, validation: Examples) -> None:
        known = validation.labels != UNKNOWN
        scores, labels = self.predictor.scores(validation.texts), validation.labels
        self.predictor.network.model.layers[-1].temperature.assign(fit_temperature(scores, labels))
        if len(np.unique(scores[known].argmax(-1))) == 1 < len(np.unique(labels[known])):
            warn("the model predicts one class for every validation row: it needs more data")

"""Scores each epoch on the validation data, for early stopping and for the user."""

import math
import time
from collections.abc import Callable
from typing import Any

import keras

from absa_core.errors import InputError
from absa_core.serving.predictor import Predictor
from absa_core.training.calibration import log_loss
from absa_core.training.preparing import Examples


class History(keras.callbacks.Callback):
    """Adds two figures to the logs, for `EarlyStopping` to watch.

    `val_rank` is the task's score, with the loss to break a tie. `val_progress` counts each new
    best in either: on little data, the score can stand still for some epochs while a model learns.
    """

    def __init__(
        self,
        predictor: Predictor,
        validation: Examples | None,
        epochs: list[dict[str, Any]],
        on_epoch: Callable[[], Any],
    ) -> None:
        super().__init__()
        self.predictor, self.validation = predictor, validation
        self.epochs, self.on_epoch = epochs, on_epoch
        self.best_rank, self.gains, self.lowest_loss = -math.inf, 0, math.inf

    def on_epoch_begin(self, epoch: int, logs: Any = None) -> None:
        self.start = time.perf_counter()

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if not math.isfinite(logs["loss"]):
            raise InputError("training diverged: lower the learning rate, or check the vectors")
        loss = score = None
        if self.validation:
            scores, labels = self.predictor.scores(self.validation.texts), self.validation.labels
            loss, score = log_loss(scores, labels), self.predictor.task.quality(scores, labels)
            rank, lower = score - 1e-9 * loss, loss < self.lowest_loss - 1e-3
            self.gains += rank > self.best_rank or lower
            self.best_rank = max(self.best_rank, rank)
            self.lowest_loss = loss if lower else self.lowest_loss
            logs.update(val_rank=rank, val_progress=self.gains)
        figures = {"loss": logs["loss"], "validation_loss": loss, "validation_score": score}
        self.epochs.append(figures | {"seconds": time.perf_counter() - self.start})
        self.on_epoch()

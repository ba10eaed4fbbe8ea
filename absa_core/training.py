"""The training loop: bucketed batches, averaged weights, and the epoch chosen on validation."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import keras
import numpy as np
from keras import ops

from absa_core import fast_path
from absa_core.batching import Batch, Encoded, default_batch_size, training_batches
from absa_core.errors import InputError
from absa_core.layers import Tensor
from absa_core.settings import Settings

AVERAGES_AN_EPOCH = 8  # averaging after every step would cost as much as the optimiser


@dataclass(frozen=True)
class Epoch:
    loss: float
    validation_loss: float | None
    validation_score: float | None
    seconds: float


class Trainer:
    """Runs epochs on one model. Between them, the model holds the averaged weights."""

    def __init__(
        self,
        model: keras.Model,
        settings: Settings,
        inputs_of: Callable[[Batch], Any],
        data: Encoded,
        labels: np.ndarray,
    ) -> None:
        self.model, self.settings, self.inputs_of = model, settings, inputs_of
        self.data, self.labels = data, labels
        self.batch_size = settings.batch_size or default_batch_size(len(labels))
        self.random = np.random.default_rng(settings.seed)
        example = inputs_of(data.batch(np.arange(1)))
        self.adversary = _Adversary(data.table, settings.adversarial)
        watched = [name for name in example if name.endswith("vectors") and settings.adversarial]
        step = fast_path.train_step(model, _optimizer(settings), _cross_entropy, watched)
        self.step = fast_path.trace(step, example, labels[:1])
        self.average = _MovingAverage(model.trainable_weights)

    def batches(self) -> list[np.ndarray]:
        return training_batches(self.data.lengths, self.batch_size, self.random)

    def run_epoch(self, batches: list[np.ndarray]) -> float:
        """Trains on the batches; returns the mean loss."""
        every = math.ceil(len(batches) / AVERAGES_AN_EPOCH)
        span = self.settings.averaging * len(batches) / every
        loss = 0.0
        self.average.swap()
        feed: Iterator[Any] = (
            self.inputs_of(self._disturb(self.data.batch(texts))) for texts in batches
        )
        if not self.settings.adversarial:  # whose next batch depends on this step
            feed = _one_ahead(feed)
        for index, (texts, inputs) in enumerate(zip(batches, feed, strict=True)):
            batch_loss, uphill = self.step(inputs, self.labels[texts])
            loss += float(batch_loss) * len(texts)
            for name, directions in uphill.items():
                self.adversary.push(inputs[name.replace("vectors", "words")], directions.numpy())
            if (len(batches) - 1 - index) % every == 0:
                self.average.update(span)
        self.average.swap()
        if not math.isfinite(loss):
            raise InputError("training diverged: lower the learning rate, or check the vectors")
        return loss / len(self.labels)

    def run(self, validate: Callable[[], tuple[float, float]] | None) -> Iterator[Epoch]:
        """Yields each epoch, and leaves the chosen one's weights in the model.

        `validate` gives the loss and the score. A gain in either resets the patience: on little
        data the score can stand still for some epochs while the model learns.
        """
        history: list[Epoch] = []
        patience = self.settings.patience if validate else 0
        best_weights, lowest_loss, last_gain = None, math.inf, 0
        for index in range(self.settings.epochs):
            start = time.perf_counter()
            loss = self.run_epoch(self.batches())
            validation_loss, score = validate() if validate else (None, None)
            history.append(Epoch(loss, validation_loss, score, time.perf_counter() - start))
            yield history[-1]
            if not patience or validation_loss is None:
                continue
            if best_epoch(history) == index:
                best_weights, last_gain = self.model.get_weights(), index
            if validation_loss < lowest_loss - 1e-3:
                lowest_loss, last_gain = validation_loss, index
            if index - last_gain >= patience:
                break
        if best_weights:
            self.model.set_weights(best_weights)

    def _disturb(self, batch: Batch) -> Batch:
        kept = self.random.random(batch.rows.shape) >= self.settings.word_dropout
        return replace(batch, table=self.adversary.table, rows=batch.rows * kept)


def best_epoch(history: list[Epoch]) -> int:
    """The index of the best validation score; the lower loss breaks a tie."""
    ranks = [(e.validation_score or 0, -(e.validation_loss or 0)) for e in history]
    return ranks.index(max(ranks))


class _Adversary:
    """Adversarial training (Miyato et al. 2017) without a second pass.

    A word is next trained on with its vector pushed the way that raised the loss when it was last
    seen. Pushes do not add up, and prediction uses the true vectors.
    """

    def __init__(self, table: np.ndarray, strength: float) -> None:
        self.true, self.strength = table, strength
        self.table = table.copy() if strength else table

    def push(self, words: np.ndarray, directions: np.ndarray) -> None:
        size = directions.shape[1]  # concept vectors may follow the word's
        vectors = self.true[words, :size].astype(np.float32, copy=False)
        lengths = np.sqrt(np.einsum("wf,wf->w", vectors, vectors))[:, None]  # 0 for padding
        self.table[words, :size] = vectors + self.strength * lengths * directions


class _MovingAverage:
    """A second set of weights that follows the model's, and can change places with them."""

    def __init__(self, weights: list[keras.Variable]) -> None:
        self.weights = weights
        self.others = [keras.Variable(w.numpy(), trainable=False) for w in weights]
        self.updates = 0
        self._follow = fast_path.trace(self._follow_by, np.float32(0))

    def update(self, span: float) -> None:
        # The span grows from nothing, so that the random start is soon forgotten.
        self._follow(np.float32(1 / max(min(span, 1 + self.updates / 3), 1)))
        self.updates += 1

    def swap(self) -> None:
        for weight, other in zip(self.weights, self.others, strict=True):
            value = ops.copy(weight)
            weight.assign(other)
            other.assign(value)

    def _follow_by(self, rate: Tensor) -> None:
        for weight, other in zip(self.weights, self.others, strict=True):
            other.assign_add((weight - other) * rate)


def _one_ahead(items: Iterator[Any]) -> Iterator[Any]:
    """Makes the next item in another thread, while the caller works on this one."""
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(next, items, None)
        while (item := coming.result()) is not None:
            coming = pool.submit(next, items, None)
            yield item


def _optimizer(settings: Settings) -> keras.Optimizer:
    if settings.optimizer == "sgd":
        return keras.optimizers.SGD(settings.learning_rate, momentum=0.9, weight_decay=1e-5)
    return fast_path.FusedAdam(settings.learning_rate)


def _cross_entropy(labels: Tensor, scores: Tensor) -> Tensor:
    return ops.mean(ops.sparse_categorical_crossentropy(labels, scores, from_logits=True))

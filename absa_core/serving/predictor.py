"""Runs a Keras model on rows."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
from scipy.special import softmax

from absa_core import backend
from absa_core.errors import RowError
from absa_core.explanation import Explanation
from absa_core.features.batching import Encoded, prediction_batches
from absa_core.features.featuriser import Featuriser
from absa_core.features.reading import status_of
from absa_core.tasks.base import Task
from absa_core.tasks.records import parse_rows
from absa_core.text.tokens import Tokens

Views = Callable[[Tokens, dict[str, np.ndarray]], dict[str, np.ndarray]]


class Predictor:
    """
    Args:
        build: makes the Keras model from the features' sizes and the shape of a row's scores.

    Attributes:
        model: that model.
        scorer: its layers, wired to do less work, and without the softmax.
    """

    def __init__(self, featuriser: Featuriser, task: Task, build: Callable, seed: int = 0) -> None:
        backend.start()
        from absa_core.layers.rewiring import on_distinct_words, scores_of

        self.featuriser, self.task, self.build = featuriser, task, build
        with backend.seeded(seed):
            self.model = build(featuriser.sizes, *task.shape)
        self.scorer = on_distinct_words(scores_of(self.model))
        self.temperature = self.model.layers[-1].temperature
        self._score = backend.trace(self.scorer)

    def __reduce__(self) -> tuple:
        """A traced graph cannot be pickled, so the model is made again from its weights."""
        return type(self), (self.featuriser, self.task, self.build), self.model.get_weights()

    def __setstate__(self, weights: list[np.ndarray]) -> None:
        self.model.set_weights(weights)

    def predict(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Probabilities, NaN for a row that cannot be scored, and each row's status."""
        probabilities, statuses = [np.empty((0, *self.task.shape))], list[str]()
        for read, places, texts in self._chunks(X):
            probabilities.append(np.full((len(read), *self.task.shape), np.nan))
            probabilities[-1][places] = self._probabilities(self.scores(texts))
            statuses += map(status_of, read)
        return np.concatenate(probabilities), statuses

    def explain(self, X: Any, views: Views) -> list[Explanation]:
        explanations = []
        for read, places, texts in self._chunks(X):
            found = [Explanation(status_of(tokens)) for tokens in read]
            for index, place in enumerate(places):
                inputs = texts.batch(np.array([index])).inputs(self.scorer.input, distinct=True)
                scores, attention = self._attend(inputs)
                probabilities, one = self._probabilities(scores.numpy()), found[place]
                one.prediction, one.probabilities = (
                    self.task.decode(probabilities)[0],
                    probabilities[0],
                )
                one.confidence = self.task.confidence(probabilities[0])
                one.words, one.target = read[place].words, list(read[place].target)
                one.attention = views(read[place], {k: v.numpy()[0] for k, v in attention.items()})
            explanations += found
        return explanations

    def scores(self, texts: Encoded) -> np.ndarray:
        scores = np.zeros((len(texts.lengths), *self.task.shape), np.float32)

        def score(rows: np.ndarray) -> None:
            found = self._score(texts.batch(rows).inputs(self.scorer.input, distinct=True)).numpy()
            scores[rows, : found.shape[1]] = found  # tags are only as many as a batch's words

        batches = list(prediction_batches(texts.lengths))
        if batches[1:]:
            from joblib import cpu_count

            # TensorFlow releases the interpreter, so whole batches run side by side.
            with ThreadPoolExecutor(min(cpu_count(), 8) + 1) as pool:
                list(pool.map(score, batches))
        elif batches:
            score(batches[0])
        return scores

    @cached_property
    def _attend(self) -> Callable[..., Any]:
        from absa_core.layers.rewiring import on_distinct_words, scores_of, with_attention

        return backend.trace(on_distinct_words(with_attention(scores_of(self.model))))

    def _chunks(self, X: Any) -> Iterator[tuple[Sequence[Any], list[int], Encoded]]:
        """Some rows' tokens or errors, the places of those that can be scored, and their arrays."""
        reading, size = self.featuriser.reading, self.featuriser.rows_at_once
        records = parse_rows(reading.record_type, X)
        for start in range(0, len(records), size):
            read: list[Any] = reading.read(records[start : start + size])
            places = [place for place, row in enumerate(read) if not isinstance(row, RowError)]
            yield read, places, self.featuriser.encode([read[place] for place in places])

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return softmax(scores.astype(np.float64) / float(self.temperature.numpy()), axis=-1)

"""Runs a model on rows. Python and every command predict through this."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from absa_core.errors import RowError
from absa_core.explanation import Explanation
from absa_core.features.batching import Batch, Encoded, prediction_batches
from absa_core.features.featuriser import Featuriser
from absa_core.features.reading import status_of
from absa_core.serving.network import ATTENTION, PROBABILITIES, SCORES, Network
from absa_core.serving.runtime import side_by_side
from absa_core.tasks.base import Task
from absa_core.tasks.records import parse_rows
from absa_core.text.tokens import Tokens

Views = Callable[[Tokens, dict[str, np.ndarray]], dict[str, np.ndarray]]


class Predictor:
    """
    Args:
        build: makes the Keras model from the features' sizes and the shape of a row's scores.
        seed, converts: see `Network`.
    """

    def __init__(
        self, featuriser: Featuriser, task: Task, build: Callable, seed: int, converts: bool = True
    ) -> None:
        self.featuriser, self.task = featuriser, task
        self.network = Network(partial(build, featuriser.sizes, *task.shape), seed, converts)

    def predict(self, X: Any) -> tuple[np.ndarray, list[str]]:
        """Probabilities, NaN for a row that cannot be scored, and each row's status."""
        records, statuses = parse_rows(self.featuriser.reading.record_type, X), list[str]()

        def batches() -> Iterator[tuple[np.ndarray, Batch]]:
            """The next rows are read while the last are being scored."""
            for read, places, texts in self._chunks(records):
                for rows in prediction_batches(texts.lengths):
                    yield len(statuses) + np.array(places)[rows], texts.batch(rows)
                statuses.extend(map(status_of, read))

        probabilities = np.full((len(records), *self.task.shape), np.nan)
        self._fill(probabilities, PROBABILITIES, batches())
        return _summing_to_one(probabilities), statuses

    def explain(self, X: Any, views: Views) -> list[Explanation]:
        explanations, (names, run) = [], self.network.runner(attention=True)
        for read, places, texts in self._chunks(X):
            found = [Explanation(status_of(tokens)) for tokens in read]
            for index, place in enumerate(places):
                outputs = run(texts.batch(np.array([index])).inputs(names, distinct=True))
                probabilities, one = _summing_to_one(outputs[PROBABILITIES]), found[place]
                one.prediction = self.task.decode(probabilities)[0]
                one.probabilities = probabilities[0]
                one.confidence = self.task.confidence(probabilities[0])
                one.words, one.target = read[place].words, list(read[place].target)
                attention = {
                    name.removeprefix(ATTENTION): weights[0]
                    for name, weights in outputs.items()
                    if name.startswith(ATTENTION)
                }
                one.attention = views(read[place], attention)
            explanations += found
        return explanations

    def scores(self, texts: Encoded) -> np.ndarray:
        scores = np.zeros((len(texts.lengths), *self.task.shape), np.float32)
        batches = ((rows, texts.batch(rows)) for rows in prediction_batches(texts.lengths))
        self._fill(scores, SCORES, batches)
        return scores

    def _fill(
        self, results: np.ndarray, output: str, batches: Iterable[tuple[np.ndarray, Batch]]
    ) -> None:
        names, run = self.network.runner()
        # Only this thread runs Python, or the others would keep waiting for the interpreter.
        jobs = ((rows, batch.inputs(names, distinct=True)) for rows, batch in batches)
        for rows, found in side_by_side(lambda job: (job[0], run(job[1])[output]), jobs):
            results[rows, : found.shape[1]] = found  # tags are only as many as a batch's words

    def _chunks(self, X: Any) -> Iterator[tuple[Sequence[Any], list[int], Encoded]]:
        """Some rows' tokens or errors, the places of those that can be scored, and their arrays."""
        reading, size = self.featuriser.reading, self.featuriser.rows_at_once
        records = parse_rows(reading.record_type, X)
        for start in range(0, len(records), size):
            read: list[Any] = reading.read(records[start : start + size])
            places = [place for place, row in enumerate(read) if not isinstance(row, RowError)]
            yield read, places, self.featuriser.encode([read[place] for place in places])


def _summing_to_one(probabilities: np.ndarray) -> np.ndarray:
    """In float64, and as closely as scikit-learn's metrics ask."""
    return probabilities / probabilities.sum(axis=-1, keepdims=True, dtype=np.float64)

"""Metrics, in percent.

Each protocol reduces a test to a row of counts for each text, and computes its metrics from the
column sums. A bootstrap sample is then only another weighted sum.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from absa_core.tasks.base import Task

CONFLICT = "conflict"


@dataclass(frozen=True)
class Predictions:
    """Class numbers, (rows,) or (rows, aspects). With aspects, class 0 is "none"."""

    gold: np.ndarray
    predicted: np.ndarray
    groups: np.ndarray  # (rows,): rows of one text, which are not independent, share a number
    classes: list[Any]
    polarity: np.ndarray | None = None  # the best class other than "none"

    @classmethod
    def of(
        cls, task: Task, probabilities: np.ndarray, labels: list[Any], groups: Iterable[Any] = ()
    ) -> Predictions:
        """Labels and aspects that the model never saw count as errors."""
        known = task.extended(labels)
        gold, number = known.encode(labels), dict[Any, int]()
        numbers = [number.setdefault(group, len(number)) for group in groups or range(len(gold))]

        def widened(found: np.ndarray) -> np.ndarray:
            return np.pad(found, [(0, more) for more in np.subtract(gold.shape, found.shape)])

        polarity = task.polarities(probabilities)
        polarity = None if polarity is None else widened(polarity) * (gold != 0)
        predicted = widened(task.choose(probabilities))
        return cls(gold, predicted, np.array(numbers), known.classes, polarity)

    def confusion(self) -> np.ndarray:
        """Gold classes down, predicted across."""
        size = len(self.classes)
        cells = self.gold.astype(np.int64) * size + self.predicted
        return np.bincount(cells.ravel(), minlength=size**2).reshape(size, size)

    def is_mixed(self) -> np.ndarray:
        """For each row of one class, whether another row of its text has another."""
        classes = np.count_nonzero(self.by_group(np.eye(len(self.classes))[self.gold]), axis=1)
        return classes[self.groups] > 1

    def by_group(self, counts: np.ndarray) -> np.ndarray:
        sums = np.zeros((self.groups.max() + 1, counts.shape[1]))
        np.add.at(sums, self.groups, counts)
        return sums


@dataclass(frozen=True)
class Protocol:
    counts: Callable[[Predictions], np.ndarray]  # (groups, columns)
    metrics: Callable[[np.ndarray], dict[str, np.ndarray]]  # of sums (columns, ...)

    def __call__(self, predictions: Predictions) -> dict[str, float]:
        values = self.metrics(self.counts(predictions).sum(axis=0))
        return {name: float(value) for name, value in values.items()}


def percent(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return 100 * part / np.where(whole == 0, 1, whole)


def _harmonic(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return percent(2 * a * b, a + b) / 100


def _class_counts(p: Predictions) -> np.ndarray:
    gold, predicted = np.eye(len(p.classes))[p.gold], np.eye(len(p.classes))[p.predicted]
    mixed = p.is_mixed()
    return p.by_group(
        np.c_[gold * predicted, gold, predicted, mixed & (p.gold == p.predicted), mixed]
    )


def _class_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    right, gold, predicted = np.split(sums[:-2], 3)
    classes = (gold + predicted > 0).sum(axis=0)
    return {
        "accuracy": percent(right.sum(axis=0), gold.sum(axis=0)),
        "precision": percent(right, predicted).sum(axis=0) / classes,
        "recall": percent(right, gold).sum(axis=0) / classes,
        "macro_f1": percent(2 * right, gold + predicted).sum(axis=0) / classes,
        "mixed_accuracy": percent(*sums[-2:]),
    }


def _robustness_counts(p: Predictions) -> np.ndarray:
    right, rows = p.by_group(np.c_[p.gold == p.predicted, np.ones(len(p.gold))]).T
    return np.c_[right, rows, right == rows, np.ones(len(rows))]


def _robustness_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    return {"accuracy": percent(sums[0], sums[1]), "ars": percent(sums[2], sums[3])}


def _aspect_counts(
    p: Predictions, gold: np.ndarray, found: np.ndarray, strict: np.ndarray
) -> np.ndarray:
    """`gold` and `found` are the sets of aspects; a row with no gold one is left out of F1."""
    shared, counted = (gold & found).sum(axis=1), gold.any(axis=1)
    sizes = gold.sum(axis=1), found.sum(axis=1) * counted
    recall, precision = (shared / np.maximum(size, 1) for size in sizes)
    pairs = p.gold != 0
    sentiment = (pairs & (p.polarity == p.gold)).sum(axis=1), pairs.sum(axis=1)
    columns = [strict, np.ones(len(gold)), precision, recall, counted, shared, sum(sizes)]
    return p.by_group(np.column_stack([*columns, *sentiment]))


def _ma_counts(p: Predictions) -> np.ndarray:
    """Ma et al.: a target with no aspect has one dummy label, and strictness ignores polarity."""
    gold, found = (np.c_[x != 0, (x == 0).all(axis=1)] for x in (p.gold, p.predicted))
    return _aspect_counts(p, gold, found, (gold == found).all(axis=1))


def _sun_counts(p: Predictions) -> np.ndarray:
    """Sun et al.: strictness includes polarity, and F1 skips targets with no aspect."""
    return _aspect_counts(p, p.gold != 0, p.predicted != 0, (p.gold == p.predicted).all(axis=1))


def _aspect_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    strict, rows, precision, recall, counted, shared, sizes, right, pairs = sums
    return {
        "strict_accuracy": percent(strict, rows),
        "aspect_macro_f1": _harmonic(percent(precision, counted), percent(recall, counted)),
        "aspect_micro_f1": percent(2 * shared, sizes),
        "sentiment_accuracy": percent(right, pairs),
    }


def _opinion_counts(p: Predictions) -> np.ndarray:
    """A target labelled conflict has to be found, but has no polarity to get right."""
    gold, found, judged = p.gold != 0, p.predicted != 0, p.gold != p.classes.index(CONFLICT)
    sizes = gold.astype(int) + found
    return p.by_group(np.c_[gold & found, sizes, gold & (p.gold == p.predicted), sizes * judged])


def _opinion_metrics(sums: np.ndarray) -> dict[str, np.ndarray]:
    return {"span_f1": percent(2 * sums[0], sums[1]), "opinion_f1": percent(2 * sums[2], sums[3])}


METRICS = {  # of each task's own protocol
    "classes": ("accuracy", "macro_f1", "precision", "recall"),
    "aspects-ma": ("strict_accuracy", "aspect_macro_f1", "aspect_micro_f1", "sentiment_accuracy"),
}
PROTOCOLS = {
    "classes": Protocol(_class_counts, _class_metrics),
    "robustness": Protocol(_robustness_counts, _robustness_metrics),
    "aspects-ma": Protocol(_ma_counts, _aspect_metrics),
    "aspects-sun": Protocol(_sun_counts, _aspect_metrics),
    "opinions": Protocol(_opinion_counts, _opinion_metrics),
}

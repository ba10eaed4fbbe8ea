"""The test on bare sentences: a model finds the targets, and then scores each."""

from typing import Any

import numpy as np

from absa_core.tasks.labels import NONE
from absa_core.tasks.records import Labelled
from experiments.evaluation.metrics import CONFLICT, Predictions


def predictions(estimator: Any, test: Labelled, groups: list[Any]) -> Predictions:
    """A test label lists (start, end, polarity). Each span that is true or found gets a row."""
    classes = [NONE, CONFLICT, *estimator.task_.classes]
    found = estimator.predict_opinions(test.records)
    numbers = np.unique(groups, return_inverse=True)[1]
    rows = []
    for group, true, opinions in zip(numbers, test.labels, found, strict=True):
        gold = {(start, end): classes.index(label) for start, end, label in true}
        ours = {(o.start, o.end): classes.index(o.label) for o in opinions}
        rows += [(gold.get(span, 0), ours.get(span, 0), group) for span in sorted(gold | ours)]
        rows.append((0, 0, group))  # so that every text is there to be resampled
    gold_classes, predicted, row_groups = np.array(rows).T
    return Predictions(gold_classes, predicted, row_groups, classes)

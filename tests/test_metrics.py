"""Metrics on worked examples."""

import numpy as np
import pytest
from helpers import fake_record
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from absa_core.tasks.aspects import Aspects
from absa_core.training.calibration import fit_temperature
from experiments.evaluation.metrics import PROTOCOLS, Predictions
from experiments.runner.store import predictions_of


def predictions(gold, predicted, groups=None, polarity=None):
    groups = np.arange(len(gold)) if groups is None else np.array(groups)
    polarity = None if polarity is None else np.array(polarity)
    return Predictions(np.array(gold), np.array(predicted), groups, [0, 1, 2], polarity)


def test_class_metrics_equal_scikit_learns():
    random = np.random.default_rng(0)
    for classes in (2, 3):
        gold, predicted = random.integers(classes, size=50), random.integers(2, size=50)
        expected = precision_recall_fscore_support(
            gold, predicted, average="macro", zero_division=0
        )
        scores = PROTOCOLS["classes"](predictions(gold, predicted, random.integers(9, size=50)))
        assert list(scores.values())[:4] == pytest.approx(
            100 * np.r_[np.mean(gold == predicted), expected[:3]]
        )


def test_a_sentence_is_robust_only_if_all_its_variants_are_right():
    scores = PROTOCOLS["robustness"](predictions([1, 1, 1, 0, 0], [1, 1, 0, 0, 0], [0, 0, 0, 1, 1]))
    assert scores == {"accuracy": 80, "ars": 50}


def test_the_two_aspect_protocols_on_a_worked_example():
    gold = [[1, 2, 1, 1], [1, 0, 0, 0], [0, 0, 0, 0], [0, 2, 0, 0]]
    # Three of four aspects; the right aspect with the wrong polarity; rightly none; wrongly none.
    found = [[1, 2, 1, 0], [2, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]]
    polarity = [[1, 2, 1, 1], [2, 0, 0, 0], [0, 0, 0, 0], [0, 2, 0, 0]]
    example = predictions(gold, found, polarity=polarity)
    assert PROTOCOLS["aspects-ma"](example) == pytest.approx(
        {
            "strict_accuracy": 50,
            "aspect_macro_f1": 100 * stats.hmean([3 / 4, 2.75 / 4]),
            "aspect_micro_f1": 100 * 2 * 5 / (7 + 6),
            "sentiment_accuracy": 100 * 5 / 6,
        }
    )
    sun = PROTOCOLS["aspects-sun"](example)
    assert sun["strict_accuracy"] == 25
    assert sun["aspect_macro_f1"] == pytest.approx(100 * stats.hmean([2 / 3, 1.75 / 3]))


def test_an_aspect_that_was_never_trained_on_counts_as_missed():
    task = Aspects(["none", "good"], ["price"])
    labels = [{"price": "Good", "view": "good"}]
    result = Predictions.of(task, np.array([[[0.1, 0.9]]]), labels)
    scores = PROTOCOLS["aspects-ma"](result)
    assert (scores["strict_accuracy"], scores["sentiment_accuracy"]) == (0, 50)


def test_packed_predictions_come_back_whole():
    right = np.arange(40) % 3 == 0
    assert (predictions_of(fake_record(0, right)).predicted == right).all()


def test_mixed_accuracy_counts_only_texts_whose_targets_differ():
    found = predictions([0, 1, 1, 2, 2, 0], [0, 0, 0, 2, 2, 0], groups=[0, 0, 0, 1, 1, 2])
    assert PROTOCOLS["classes"](found)["mixed_accuracy"] == pytest.approx(100 / 3)


def test_calibration_finds_the_true_temperature():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 3))
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(3 * scores, labels) == pytest.approx(3, rel=0.1)

"""Metrics on worked examples, intervals and verdicts."""

import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import precision_recall_fscore_support

from absa_core.tasks.aspects import Aspects
from absa_core.training.calibration import fit_temperature
from experiments.evaluation.metrics import PROTOCOLS, Predictions
from experiments.evaluation.statistics import Interval, mean_interval, paired_difference
from experiments.report.claims import FAILS, HOLDS, UNCLEAR, verdict
from experiments.runner.store import pack, predictions_of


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
        assert list(scores.values()) == pytest.approx(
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


def record(seed, right, test="0"):
    packed = pack(predictions(np.ones(len(right), int), right.astype(int)))
    return {"seed": seed, "data": {"test": test}, "protocol": "classes", "predictions": packed}


def test_packed_predictions_come_back_whole():
    right = np.arange(40) % 3 == 0
    assert (predictions_of(record(0, right)).predicted == right).all()


def test_an_interval_counts_the_test_set_even_if_all_seeds_agree():
    a, b = np.random.default_rng(0).random((2, 400)) < 0.8
    found = paired_difference(*([record(seed, x) for seed in range(5)] for x in (a, b)), "accuracy")
    expected = stats.ttest_rel(100.0 * a, 100.0 * b).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected), abs=0.4)
    assert paired_difference([record(0, a)], [record(0, b, test="1")], "accuracy") is None


def test_an_interval_counts_the_seeds():
    differences = [0.5, 2.0, -1.0, 3.0]
    assert mean_interval(differences)[1:] == pytest.approx(
        stats.ttest_1samp(differences, 0).confidence_interval()
    )


@pytest.mark.parametrize(
    ("low", "high", "claim", "expected"),
    [
        (0.2, 2, {}, HOLDS),
        (-0.2, 2, {}, UNCLEAR),
        (-2, -0.2, {}, FAILS),
        (0.2, 2, {"size": 5}, FAILS),
        (0.2, 6, {"size": 5}, HOLDS),
        (-0.5, 0.5, {"tie": True}, HOLDS),
        (-0.5, 1.5, {"tie": True}, UNCLEAR),
        (-3, -1.5, {"tie": True}, FAILS),
    ],
)
def test_verdicts(low, high, claim, expected):
    assert verdict(Interval((low + high) / 2, low, high), **claim) == expected


def test_calibration_finds_the_true_temperature():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5000, 3))
    labels = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert fit_temperature(3 * scores, labels) == pytest.approx(3, rel=0.1)

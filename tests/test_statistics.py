"""Intervals and verdicts."""

import numpy as np
import pytest
from helpers import fake_record
from scipy import stats

from experiments.evaluation import statistics
from experiments.evaluation.statistics import Difference, Interval, mean_interval, paired, pooled
from experiments.report.claims import verdict


def test_an_interval_counts_the_test_set_even_if_all_seeds_agree():
    a, b = np.random.default_rng(0).random((2, 400)) < 0.8
    expected = stats.ttest_rel(100.0 * a, 100.0 * b).confidence_interval()
    for seeds in (1, 5):
        records = ([fake_record(seed, x) for seed in range(seeds)] for x in (a, b))
        assert paired(*records, "accuracy").interval()[1:] == pytest.approx(expected, abs=0.4)
    assert paired([fake_record(0, a)], [fake_record(0, b, test="1")], "accuracy") is None


def test_an_interval_counts_the_seeds():
    differences = [0.5, 2.0, -1.0, 3.0]
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert mean_interval(differences)[1:] == pytest.approx(expected)
    assert Difference(dict(enumerate(differences)), 0).interval()[1:] == pytest.approx(expected)


def test_pooling_gives_each_corpus_the_same_weight():
    whole = pooled([Difference({0: 1, 1: 3, 2: 9}, 4), Difference({0: 5, 1: 1}, 12)])
    assert whole == Difference({0: 3, 1: 2}, 4)


def simulated_interval(random, redrawn, text_spread, seed_spread, seeds, rows=200):
    """Two models that are truly 4 points apart. Some texts suit one better, as do some seeds."""
    texts = rows * (10 if redrawn else 1)
    leaning = random.choice([-text_spread, text_spread], texts)
    a, b = [], []
    for seed in range(seeds):
        drawn = random.permutation(texts)[:rows] if redrawn else np.arange(rows)
        half_gap = (0.04 + leaning[drawn] + random.normal(scale=seed_spread)) / 2
        split = {"test": str(seed), "test_texts": drawn.tolist()} if redrawn else {}
        for records, chance in ((a, 0.5 + half_gap), (b, 0.5 - half_gap)):
            records.append(fake_record(seed, random.random(rows) < chance, **split))
    return paired(a, b, "accuracy").interval()


@pytest.mark.parametrize("redrawn", [False, True], ids=["one test set", "redrawn splits"])
@pytest.mark.parametrize(
    ("text_spread", "seed_spread"), [(0.6, 0.01), (0.2, 0.1)], ids=["texts rule", "seeds rule"]
)
def test_intervals_cover_the_truth_95_times_in_100(redrawn, text_spread, seed_spread, monkeypatch):
    monkeypatch.setattr(statistics, "RESAMPLES", 200)
    monkeypatch.setattr(
        statistics, "_weights", statistics.lru_cache(statistics._weights.__wrapped__)
    )
    random = np.random.default_rng(0)
    found = [simulated_interval(random, redrawn, text_spread, seed_spread, 10) for _ in range(1000)]
    assert 0.93 <= np.mean([low < 4 < high for _, low, high in found]) <= 0.97


@pytest.mark.parametrize(
    ("low", "high", "claim", "expected"),
    [
        (0.2, 2, {}, "holds"),
        (0.2, 0.6, {"size": 0.3}, "holds"),
        (3.82, 8.16, {"size": 8}, "holds"),
        (3.82, 8.16, {"size": 17.62}, "smaller than claimed"),
        (-0.2, 2, {"size": 5}, "smaller than claimed"),
        (-0.5, 0.8, {"size": 5}, "under a point"),
        (-0.2, 2, {}, "undecided"),
        (-0.2, 2, {"size": -3}, "undecided"),
        (-2, -0.2, {}, "reversed"),
        (-0.5, 0.5, {"tie": True}, "holds"),
        (-0.5, 1.5, {"tie": True}, "undecided"),
        (-3, -1.5, {"tie": True}, "reversed"),
    ],
)
def test_verdicts(low, high, claim, expected):
    assert verdict(Interval((low + high) / 2, low, high), **claim) == expected

"""Paired differences, with intervals that count the seeds and the test texts once each."""

import json
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from experiments.evaluation.metrics import PROTOCOLS
from experiments.runner.store import RunRecord, predictions_of

RESAMPLES = 2000
_DECIDE_SCORES = ("protocol", "predictions", "data", "first_split", "test_texts")


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.2f} [{self.low:+.2f}, {self.high:+.2f}]"


class Difference(NamedTuple):
    """One variant minus another.

    Attributes:
        by_seed: the difference of each seed.
        text_variance: the variance that the choice of test texts gives to all seeds alike. What it
            gives to each seed on its own already shows in their spread.
    """

    by_seed: dict[int, float]
    text_variance: float

    def interval(self) -> Interval:
        """95%. With one seed, it can count only the test texts."""
        values = list(self.by_seed.values())
        mean, _, high = mean_interval(values if values[1:] else values * 2)
        reach = float(np.hypot(high - mean, stats.norm.ppf(0.975) * np.sqrt(self.text_variance)))
        return Interval(mean, mean - reach, mean + reach)


def scores_of(record: RunRecord) -> dict[str, float]:
    return PROTOCOLS[record["protocol"]](predictions_of(record))


def mean_interval(values: Sequence[float]) -> Interval:
    """Student's 95% interval."""
    mean, reach = np.mean(values), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return Interval(float(mean), float(mean - reach), float(mean + reach))


def paired(a: list[RunRecord], b: list[RunRecord], metric: str) -> Difference | None:
    """a minus b, over the seeds that both were run with on the same rows."""
    pairs = [(x, y) for x in a for y in b if (x["seed"], x["data"]) == (y["seed"], y["data"])]
    if not pairs:
        return None
    found = np.array([_resampled(x)[metric] - _resampled(y)[metric] for x, y in pairs])
    covariances = np.atleast_2d(np.cov(found[:, 1:]))
    shared = covariances[~np.eye(len(pairs), dtype=bool)] if pairs[1:] else covariances
    seeds = [x["seed"] for x, _ in pairs]
    return Difference(dict(zip(seeds, found[:, 0].tolist(), strict=True)), max(shared.mean(), 0))


def pooled(parts: Sequence[Difference]) -> Difference:
    """The mean over corpora, each counting the same, of the seeds that all of them have."""
    seeds = sorted(set.intersection(*(set(part.by_seed) for part in parts)))
    by_seed = {seed: float(np.mean([part.by_seed[seed] for part in parts])) for seed in seeds}
    return Difference(by_seed, sum(part.text_variance for part in parts) / len(parts) ** 2)


def _resampled(record: RunRecord) -> dict[str, np.ndarray]:
    """Each metric: first as measured, and then under each random weighting of the test texts."""
    return _remembered(json.dumps({name: record.get(name) for name in _DECIDE_SCORES}))


@lru_cache(maxsize=512)
def _remembered(record_json: str) -> dict[str, np.ndarray]:
    record = json.loads(record_json)
    protocol = PROTOCOLS[record["protocol"]]
    counts = protocol.counts(predictions_of(record))
    # A text has the same weights in every seed that tests on it, also where seeds redraw the split.
    if numbers := record["test_texts"]:
        weights = _weights(record["first_split"]["test"], 1 << max(numbers).bit_length())[numbers]
    else:
        weights = _weights(record["data"]["test"], len(counts))
    return protocol.metrics(counts.T @ weights)


@lru_cache(maxsize=4)
def _weights(checksum: str, texts: int) -> np.ndarray:
    """(texts, 1 + resamples): ones, then the weights of a Bayesian bootstrap."""
    weights = np.random.default_rng(int(checksum, 16)).exponential(size=(texts, 1 + RESAMPLES))
    weights[:, 0] = 1
    return weights

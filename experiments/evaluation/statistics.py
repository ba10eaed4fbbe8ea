"""Means, and paired differences whose intervals count both seed and test-set variation."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import stats

from experiments.evaluation.metrics import PROTOCOLS
from experiments.runner.store import RunRecord, predictions_of

RESAMPLES = 2000


class Interval(NamedTuple):
    mean: float
    low: float
    high: float

    def __str__(self) -> str:
        return f"{self.mean:+.2f} [{self.low:+.2f}, {self.high:+.2f}]"


def scores_of(record: RunRecord) -> dict[str, float]:
    return PROTOCOLS[record["protocol"]](predictions_of(record))


def mean_interval(differences: Sequence[float], other_variance: float = 0.0) -> Interval:
    """A 95% t interval of the mean, widened by a variance that is known well (Satterthwaite)."""
    mean, count = float(np.mean(differences)), len(differences)
    if count < 2:
        return Interval(mean, -np.inf, np.inf)
    own = np.var(differences, ddof=1) / count
    total = own + other_variance
    freedom = (count - 1) * (total / own) ** 2 if own else np.inf
    reach = float(stats.t.ppf(0.975, freedom) * np.sqrt(total))
    return Interval(mean, mean - reach, mean + reach)


def paired_difference(
    a: list[RunRecord], b: list[RunRecord], metric: str, even_of_one_seed: bool = False
) -> Interval | None:
    """a minus b, over the seeds that both were run with on the same test rows.

    Test-set variation is the variance, over resampled texts, of the mean difference. Seeds that
    share a test set share its resamples, so more seeds cannot shrink that part.
    """
    pairs = [(x, y) for x in a for y in b if (x["seed"], x["data"]) == (y["seed"], y["data"])]
    if not pairs:
        return None
    differences = [scores_of(x)[metric] - scores_of(y)[metric] for x, y in pairs]
    resampled = [_resampled(x, metric) - _resampled(y, metric) for x, y in pairs]
    if even_of_one_seed and len(pairs) == 1:
        differences *= 2  # which leaves only the test set's variation
    return mean_interval(differences, float(np.mean(resampled, axis=0).var(ddof=1)))


def _resampled(record: RunRecord, metric: str) -> np.ndarray:
    protocol = PROTOCOLS[record["protocol"]]
    counts = protocol.counts(predictions_of(record))
    return protocol.metrics((_draws(record["data"]["test"], len(counts)) @ counts).T)[metric]


@lru_cache(maxsize=8)
def _draws(test_checksum: str, texts: int) -> np.ndarray:
    """How often each text is drawn in each resample."""
    random = np.random.default_rng(int(test_checksum, 16))
    return random.multinomial(texts, np.full(texts, 1 / texts), RESAMPLES).astype(float)

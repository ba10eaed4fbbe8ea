"""Each paper's claims, with a verdict computed from a 95% interval."""

from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from experiments.evaluation.statistics import Interval, pooled
from experiments.papers import PAPERS, published
from experiments.report.grid import Blank, Grid
from experiments.report.names import metric_name, title_of, variant_name
from experiments.report.summary import Results
from experiments.specification import Claim, Paper

POINT = 1.0  # a smaller difference is taken to be of no use
HOLDS, SMALLER, UNDER_A_POINT = "holds", "smaller than claimed", "under a point"
REVERSED, UNDECIDED = "reversed", "undecided"
VERDICTS = {
    HOLDS: "the interval is above 0 and reaches the claimed size; for a tie, it is within ±1 point",
    SMALLER: "the interval is wholly under the claimed size, and neither of the next two applies",
    UNDER_A_POINT: "the interval includes 0, and rules out a gain of a point",
    REVERSED: "the interval is below 0; for a tie, it is wholly more than a point from 0",
    UNDECIDED: "the interval allows both the claim and its absence",
}
POOLED = "pooled"
COLUMNS = [  # of claims.csv
    *("where", "claim", "measure", "claimed", "measured [95% interval]", "verdict"),
    *("paper", "better", "worse", "seeds", *Interval._fields),
]


def verdict(measured: Interval, size: float | None = None, tie: bool = False) -> str:
    _, low, high = measured
    if tie:
        is_apart = high < -POINT or low > POINT
        return HOLDS if max(-low, high) < POINT else REVERSED if is_apart else UNDECIDED
    if high < 0:
        return REVERSED
    if low <= 0 and high < POINT:
        return UNDER_A_POINT
    if high < (size or 0):
        return SMALLER
    return HOLDS if low > 0 else UNDECIDED


@dataclass(frozen=True)
class Finding:
    """What was measured of one claim by one measure: in one experiment, or pooled over `parts`."""

    paper: Paper
    claim: Claim
    measure: str
    where: str
    size: float | None  # as claimed
    measured: Interval
    seeds: int | None = None  # a study has none
    parts: tuple[Finding, ...] = ()

    @property
    def verdict(self) -> str:
        return verdict(self.measured, self.size, self.claim.tie)

    @property
    def claimed(self) -> str:
        return "a tie" if self.claim.tie else f"{self.size:+.2f}" if self.size else "a gain"

    @property
    def variants(self) -> dict[str, str]:
        """The two behind it, each with what the report calls it. A study has none."""
        names = filter(None, (self.claim.better, self.claim.worse))
        return {name: variant_name(self.paper.name, name) for name in names}

    def as_row(self) -> dict[str, Any]:
        claim = self.claim
        cells: list[Any] = [
            self.where,
            claim.text,
            self.measure,
            self.claimed,
            self.measured,
            self.verdict,
        ]
        cells += [self.paper.name, claim.better, claim.worse, self.seeds]
        return dict(zip(COLUMNS, cells + [round(v, 2) for v in self.measured], strict=True))


def findings(results: Results, studies: dict[str, Any]) -> Iterator[Finding]:
    """One for each claim and measure that has records of two seeds or more."""
    for paper in PAPERS.values():
        for claim, metric in product(paper.claims, paper.claims_by):
            yield from _over_corpora(results, paper, claim, metric)
        if paper.studies and studies:
            for where, text, measure, size, measured in import_module(paper.studies).claims(
                studies
            ):
                about = paper, Claim(text, "", ""), measure
                part = Finding(*about, where, size, measured)
                yield Finding(*about, POOLED, size, measured, parts=(part,))


def _over_corpora(results: Results, paper: Paper, claim: Claim, metric: str) -> Iterator[Finding]:
    about, parts, differences = (paper, claim, metric_name(metric)), [], []
    for experiment in (f"{paper.name}/{corpus}" for corpus in paper.claims_on):
        found = results.difference(experiment, claim.better, claim.worse, metric)
        if found and len(found.by_seed) > 1:
            size = claim.size or _published_gap(experiment, claim, metric)
            parts.append(Finding(*about, experiment, size, found.interval(), len(found.by_seed)))
            differences.append(found)
    if parts and len((whole := pooled(differences)).by_seed) > 1:
        sizes = [part.size for part in parts if part.size is not None]
        size = float(np.mean(sizes)) if sizes else None
        yield Finding(*about, POOLED, size, whole.interval(), len(whole.by_seed), tuple(parts))


def _published_gap(experiment: str, claim: Claim, metric: str) -> float | None:
    a, b = (published(experiment).get(v, {}).get(metric) for v in (claim.better, claim.worse))
    return None if a is None or b is None else a - b


def claims_table(found: list[Finding]) -> Grid:
    rows = [
        [
            one.claim.text,
            " minus ".join(one.variants.values()) or Blank("a study of its own"),
            *(one.measure, one.claimed, str(one.measured), one.verdict),
        ]
        for one in found
    ]
    header = ["claim", "variants", "measure", "claimed", "measured [95% interval]", "verdict"]
    return Grid("Claims, pooled over their corpora", header, rows)


def tally(found: list[Finding]) -> Grid:
    verdicts: dict[str, list[str]] = {}
    for one in found:
        verdicts.setdefault(title_of(one.paper), []).append(one.verdict)
    rows = [[title, *(str(own.count(v)) for v in VERDICTS)] for title, own in verdicts.items()]
    return Grid("Verdicts", ["claims of", *VERDICTS], rows)

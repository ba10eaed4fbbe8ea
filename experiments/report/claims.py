"""Each paper's claims, with a verdict computed from a 95% interval."""

from importlib import import_module
from itertools import product
from typing import Any

import numpy as np

from experiments.evaluation.statistics import Interval, paired_difference
from experiments.papers import PAPERS
from experiments.report.grid import Grid
from experiments.report.summary import Results, metric_name
from experiments.specification import Claim

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "too small to tell"
SAME_WITHIN = 1.0  # points; what "almost unchanged" is taken to mean
RULE = (
    "A claimed gain holds if the 95% interval is above 0 and reaches the claimed size; it does not "
    "hold if the interval is below 0 or below the claimed size. A claimed tie holds if the "
    f"interval is within ±{SAME_WITHIN:g}. Intervals are not corrected for the number of claims."
)


def verdict(measured: Interval, size: float | None = None, tie: bool = False) -> str:
    if tie:
        if measured.low > -SAME_WITHIN and measured.high < SAME_WITHIN:
            return HOLDS
        return FAILS if measured.high < -SAME_WITHIN or measured.low > SAME_WITHIN else UNCLEAR
    if measured.high < max(size or 0, 0):
        return FAILS
    return HOLDS if measured.low > 0 else UNCLEAR


def claims_table(results: Results, studies: dict[str, Any]) -> Grid:
    """The claims that the records can speak to."""
    rows = []
    for paper in PAPERS.values():
        for claim, corpus, metric in product(paper.claims, paper.claims_on, paper.claims_by):
            experiment = f"{paper.name}/{corpus}"
            better, worse = (results.of(experiment, name) for name in (claim.better, claim.worse))
            measured = paired_difference(better, worse, metric)
            if measured is None or not np.isfinite(measured.low):
                continue
            size = claim.size or _published_gap(results, experiment, claim, metric)
            if size is None or size > 0:  # or the paper's own table shows no gain here
                rows.append(
                    _row(experiment, claim.text, metric_name(metric), size, measured, claim.tie)
                )
        if paper.studies and studies:
            rows += [_row(*claim) for claim in import_module(paper.studies).claims(studies)]
    header = ["where", "claim", "measure", "claimed", "measured [95% interval]", "verdict"]
    return Grid("Claims", header, rows, [RULE])


def _row(
    where: str, text: str, measure: str, size: float | None, measured: Interval, tie: bool = False
) -> list[str]:
    claimed = "a tie" if tie else f"{size:+.2f}" if size else "a gain"
    return [where, text, measure, claimed, str(measured), verdict(measured, size, tie)]


def _published_gap(results: Results, experiment: str, claim: Claim, metric: str) -> float | None:
    a, b = (results.row(experiment, v, metric)["published"] for v in (claim.better, claim.worse))
    return None if a is None or b is None else a - b

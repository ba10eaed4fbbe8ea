"""From a published figure down to ours, step by step, where we run the authors' own recipe."""

from typing import NamedTuple

import numpy as np

from experiments.papers import EXPERIMENTS
from experiments.report.grid import Grid
from experiments.report.names import inputs_of, metric_name
from experiments.report.summary import Results
from experiments.specification import MAIN

STEPS = (
    "published",
    "authors' recipe, epoch chosen on the test set: best run",
    "authors' recipe, epoch chosen on the test set: mean",
    "the same runs at their last epoch: mean",
    "our recipe, epoch chosen on validation data: mean",
)


class Gap(NamedTuple):
    experiment: str
    scores: list[float]  # one for each of `STEPS`
    note: str


def gaps(results: Results) -> list[Gap]:
    found = []
    for experiment, (own, *_) in results.having(MAIN).items():
        for variant in EXPERIMENTS[experiment].watched if experiment in EXPERIMENTS else ():
            if not (records := results.of(experiment, variant)):
                continue
            metric = own["metrics"][0]
            peeked = [max(epoch[metric] for epoch in r["test_by_epoch"]) for r in records]
            fair, ours = (results.row(experiment, name, metric) for name in (variant, MAIN))
            note = (
                f"Test {metric_name(metric)}. The authors' recipe is the variant {variant}, on "
                f"{inputs_of(records[0])} (seeds: {fair['runs']}); ours is on {inputs_of(own)} "
                f"(seeds: {ours['runs']})."
            )
            steps = [ours["published"], max(peeked), np.mean(peeked), fair["mean"], ours["mean"]]
            found.append(Gap(experiment, steps, note))
    return found


def gap_table(found: list[Gap]) -> Grid:
    def cell(scores: list[float], step: int) -> str:
        change = f" ({scores[step] - scores[step - 1]:+.2f})" if step else ""
        return f"{scores[step]:.2f}{change}"

    rows = [[name, *(cell(gap.scores, step) for gap in found)] for step, name in enumerate(STEPS)]
    notes = [
        *dict.fromkeys(gap.note for gap in found),
        "In brackets is the change from the row above. A score whose epoch was chosen on the test "
        "set is not a result: it is here only to explain the published one.",
    ]
    header = ["step", *(gap.experiment for gap in found)]
    return Grid("From the published figures to ours", header, rows if found else [], notes)

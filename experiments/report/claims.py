"""Each paper's claims, with a verdict computed from a 95% interval."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.report.grid import Grid
from experiments.report.summary import Results, metric_name
from experiments.statistics import Interval, mean_interval, paired_difference

HOLDS, FAILS, UNCLEAR = "holds", "does not hold", "too small to tell"
SAME_WITHIN = 1.0  # points; what "almost unchanged" is taken to mean
RULE = (
    "A claimed gain holds if the 95% interval is above 0 and reaches the claimed size; it does not "
    "hold if the interval is below 0 or below the claimed size. A claimed tie holds if the "
    f"interval is within ±{SAME_WITHIN:g}. Intervals are not corrected for the number of claims."
)


@dataclass(frozen=True)
class Claim:
    """`better` scores above `worse`, or with `tie` about the same."""

    text: str
    experiments: tuple[str, ...]
    better: str
    worse: str
    metrics: tuple[str, ...]
    size: float | None = None  # if None, the difference of the published figures, where known
    tie: bool = False


def _cbsa(text: str, better: str, worse: str, **more: Any) -> Claim:
    return Claim(text, ("cbsa/hotel-dedup",), better, worse, ("macro_f1",), **more)


def _lcr_rot(text: str, better: str, worse: str) -> Claim:
    corpora = ("lcr-rot/restaurants", "lcr-rot/laptops", "lcr-rot/twitter")
    return Claim(text, corpora, better, worse, ("accuracy",))


def _sentic(text: str, better: str, worse: str) -> Claim:
    corpora = ("sentic/sentihood", "sentic/semeval2015")
    return Claim(text, corpora, better, worse, ("aspect_micro_f1", "sentiment_accuracy"))


CLAIMS = [
    _cbsa("cw2vec beats word2vec", "paper", "word2vec", size=0.3),
    _cbsa("a CNN beats an SVM", "cnn", "svm"),
    _cbsa("an LSTM beats an SVM", "lstm", "svm"),
    _cbsa("a BiLSTM beats an SVM", "bilstm", "svm"),
    _cbsa("attention beats the plain BiLSTM", "paper", "bilstm", size=5.0),
    _cbsa("sparse attention scores as dense does", "paper", "dense", tie=True),
    *(_cbsa(f"4 heads beat {n}", "paper", f"heads-{n}") for n in (1, 2, 8)),
    _lcr_rot("LCR-Rot beats TD-LSTM", "paper", "td-lstm"),
    _lcr_rot("LCR-Rot beats ATAE-LSTM", "paper", "atae-lstm"),
    _lcr_rot("LCR-Rot beats IAN", "paper", "ian"),
    _lcr_rot("attention helps", "paper", "no-attention"),
    _lcr_rot("attending to the target helps", "paper", "no-target-attention"),
    _lcr_rot("an LSTM beats the target's mean vector", "paper", "no-target-lstm"),
    _lcr_rot("the order of the two steps matters", "paper", "reversed"),
    _lcr_rot("three hops beat one (Wallaart and Frasincar)", "hops-3", "paper"),
    _sentic("target attention beats averaging", "lstm-ta", "td-lstm"),
    _sentic("sentence attention helps", "lstm-ta-sa", "lstm-ta"),
    _sentic("sentence attention beats a memory network", "lstm-ta-sa", "memory-network"),
    _sentic("knowledge (here SenticNet 6) helps", "paper", "lstm-ta-sa"),
    _sentic("the Sentic cell beats concepts as input", "paper", "concepts-as-input"),
    _sentic("the Sentic cell beats attention over concepts", "paper", "concept-attention"),
    _sentic("the Sentic cell beats Recall LSTM", "paper", "recall-lstm"),
    _sentic("real concepts beat shuffled ones (our control)", "paper", "shuffled-concepts"),
]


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
    for claim in CLAIMS:
        for experiment in claim.experiments:
            better, worse = (results.of(experiment, name) for name in (claim.better, claim.worse))
            for metric in claim.metrics:
                measured = paired_difference(better, worse, metric)
                if measured is None or not np.isfinite(measured.low):
                    continue
                size = claim.size or _published_gap(results, experiment, claim, metric)
                if size is not None and size <= 0:
                    continue  # the paper's own table shows no gain here
                claimed = "a tie" if claim.tie else f"{size:+.2f}" if size else "a gain"
                cells = [claimed, str(measured), verdict(measured, size, claim.tie)]
                rows.append([experiment, claim.text, metric_name(metric), *cells])
    rows = sorted(rows + _study_rows(studies), key=lambda row: row[0].split("/")[0])
    header = ["where", "claim", "measure", "claimed", "measured [95% interval]", "verdict"]
    return Grid("Claims", header, rows, [RULE])


def _published_gap(results: Results, experiment: str, claim: Claim, metric: str) -> float | None:
    a, b = (results.row(experiment, v, metric)["published"] for v in (claim.better, claim.worse))
    return None if a is None or b is None else a - b


def _study_rows(studies: dict[str, Any]) -> list[list[str]]:
    rows = []

    def add(where: str, text: str, measure: str, size: float, measured: Interval) -> None:
        rows.append([where, text, measure, f"{size:+.2f}", str(measured), verdict(measured, size)])

    if "vectors" in studies:
        gain = Interval(*studies["vectors"]["similar_strokes"]["gain"])
        add("cbsa/vectors", "cw2vec brings similarly written words closer", "cosine × 100", 2, gain)
    if "attention" in studies:
        saved = studies["attention"]["model"]
        for what, measure, size in (("time", "seconds in 20 epochs", 210), ("memory", "MB", 200)):
            gain = mean_interval(saved[f"{what}_saved"])
            add("cbsa/hotel", f"sparse attention saves {what}", measure, size, gain)
    return rows

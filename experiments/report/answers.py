"""Did it reproduce? A few sentences for each paper, made from the records."""

from collections import Counter
from collections.abc import Iterable
from typing import Any, NamedTuple

from experiments.papers import EXPERIMENTS
from experiments.report.claims import POINT, VERDICTS, Finding
from experiments.report.names import inputs_of, metric_name, title_of
from experiments.report.summary import Results
from experiments.specification import MAIN, Paper

Row = dict[str, Any]


class Answer(NamedTuple):
    lead: str  # the paper, and whether it reproduced
    rest: str  # by how much

    def __str__(self) -> str:
        return f"{self.lead} {self.rest}"


def answer(results: Results, paper: Paper, found: list[Finding], recorded: list[Row]) -> Answer:
    """A figure is reproduced if our mean is no more than a point under it."""
    name = title_of(paper) + f" ({paper.citation})" * bool(paper.citation)
    rows = [row for row in results.leading(paper) if row["experiment"] in EXPERIMENTS]
    if not rows:
        return Answer(f"{name} was not tested.", "It ran only on stand-ins for its inputs.")
    if compared := [row for row in rows if row["published"] is not None]:
        rows, (outcome, figures) = compared, _against_published(compared)
    else:
        outcome = f"has no figure to compare with ({paper.no_figure})"
        figures = "we score " + " and ".join(_score(results, row) for row in rows)
    inputs = dict.fromkeys(inputs_of(results.of(row["experiment"], MAIN)[0]) for row in rows)
    seeds = _range((row["runs"] for row in rows), "d")
    basis = "With one seed" if seeds == "1" else f"In the mean of {seeds} seeds"
    sentences = [
        f"{basis}, {figures}.",
        _recorded_spread(rows, recorded) if seeds == "1" else "",
        f"Inputs: {' or '.join(inputs)}." * all(inputs),
        _verdicts([one for one in found if one.paper is paper]),
    ]
    return Answer(f"{name} {outcome}.", " ".join(filter(None, sentences)))


def _against_published(rows: list[Row]) -> tuple[str, str]:
    gaps = [round(row["mean"] - row["published"], 2) for row in rows]
    near = sum(gap >= -POINT for gap in gaps)
    theirs = f"its {len(gaps)} published figures" if gaps[1:] else "its published figure"
    if not near:
        return "did not reproduce", f"we are {_range(-g for g in gaps)} points under {theirs}"
    sentence = f"we differ from {theirs} by {_range(gaps, '+.1f')} points"
    if near == len(gaps):
        return "reproduced", f"{sentence}, and are nowhere more than a point under"
    return "partly reproduced", f"{sentence}, and are over a point under on {len(gaps) - near}"


def _score(results: Results, row: Row) -> str:
    experiment, metric = row["experiment"], row["metric"]
    text = f"{row['mean']:.1f} {metric_name(metric)} on {experiment.partition('/')[2]}"
    if results.of(experiment, "tfidf-linear"):
        text += f" (a linear model: {results.row(experiment, 'tfidf-linear', metric)['mean']:.1f})"
    return text


def _recorded_spread(rows: list[Row], recorded: list[Row]) -> str:
    keys = {(row["experiment"], MAIN, row["metric"]) for row in rows}
    ours = [
        r for r in recorded if (r["experiment"], r["variant"], r["metric"]) in keys and r["std"]
    ]
    if not ours:
        return ""
    return (
        f"One seed is a rough guide: our {_range((r['runs'] for r in ours), 'd')} recorded seeds "
        f"have a standard deviation of {_range(r['std'] for r in ours)} points."
    )


def _verdicts(found: list[Finding]) -> str:
    counts = Counter(one.verdict for one in found)
    listed = ", ".join(f"{counts[name]} “{name}”" for name in VERDICTS if counts[name])
    return f"Verdicts on its claims: {listed}." * bool(found)


def _range(values: Iterable[float], form: str = ".1f") -> str:
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(v, form) for v in (ordered[0], ordered[-1])))

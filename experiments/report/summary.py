"""summary.json's rows, and the tables made from them."""

from collections import defaultdict
from typing import Any

import numpy as np

from absa_core.features.featuriser import WORD_FEATURES
from experiments.evaluation.statistics import paired_difference, scores_of
from experiments.papers import EXPERIMENTS, PAPERS, published
from experiments.report.grid import Grid
from experiments.runner.store import RunRecord
from experiments.specification import BASELINES, BEST, MAIN

METRIC_NAMES = {
    "macro_f1": "macro-F1",
    "strict_accuracy": "strict accuracy",
    "aspect_macro_f1": "aspect macro-F1",
    "aspect_micro_f1": "aspect micro-F1",
    "sentiment_accuracy": "sentiment accuracy",
    "span_f1": "target F1",
    "opinion_f1": "target and polarity F1",
    "ars": "robustness (ARS)",
}


class Results:
    """Records by experiment and variant, in the order of the papers' specifications."""

    def __init__(self, records: list[RunRecord]) -> None:
        self.runs: dict[str, dict[str, list[RunRecord]]] = defaultdict(dict)
        for record in sorted(records, key=_order):
            self.runs[record["experiment"]].setdefault(record["variant"], []).append(record)

    def of(self, experiment: str, variant: str) -> list[RunRecord]:
        return self.runs.get(experiment, {}).get(variant, [])

    def row(self, experiment: str, variant: str, metric: str) -> dict[str, Any]:
        values = [scores_of(record)[metric] for record in self.of(experiment, variant)]
        return {
            "experiment": experiment,
            "variant": variant,
            "metric": metric,
            "mean": round(float(np.mean(values)), 2),
            "std": round(float(np.std(values, ddof=1)), 2) if len(values) > 1 else None,
            "runs": len(values),
            "published": published(experiment).get(variant, {}).get(metric),
        }

    def summary(self) -> list[dict[str, Any]]:
        return [
            self.row(experiment, variant, metric)
            for experiment, variants in self.runs.items()
            for variant, records in variants.items()
            for metric in records[0]["metrics"]
        ]

    def headline(self, committed: list[dict[str, Any]] | None = None) -> Grid:
        """Each paper's own model, beside the published figure and the baselines."""
        ours = {(r["experiment"], r["metric"]): r for r in committed or [] if r["variant"] == MAIN}
        header = ["experiment", "metric", "ours", "published", "difference", "majority", "TF-IDF"]
        rows = []
        for experiment in (name for name in self.runs if self.of(name, MAIN)):
            metrics = self.of(experiment, MAIN)[0]["metrics"]
            protocol = self.of(experiment, MAIN)[0]["protocol"]
            for metric in metrics if protocol.startswith("aspects") else metrics[:1]:
                row = self.row(experiment, MAIN, metric)
                cells = [experiment, metric_name(metric), spread(row), *_against_published(row)]
                for name in BASELINES:
                    ran = self.of(experiment, name)
                    cells.append(f"{self.row(experiment, name, metric)['mean']:.2f}" if ran else "")
                if committed:
                    cells.append(
                        spread(ours[experiment, metric]) if (experiment, metric) in ours else ""
                    )
                rows.append(cells)
        header += ["our recorded runs"] * bool(committed)
        grid = Grid("Test scores, in percent", header, rows, [self._vectors_note()])
        return grid.without_empty_columns()

    def past_the_papers(self) -> Grid:
        """Each `best` variant, beside our `paper` one and a published fine-tuned encoder."""
        rows = []
        encoders: dict[str, dict[str, None]] = defaultdict(dict)
        for experiment in (name for name in self.runs if self.of(name, BEST)):
            first = self.of(experiment, BEST)[0]
            encoders[word_features(first)][experiment.split("/")[0]] = None
            rivals = published(experiment).get("fine-tuned", {})
            for metric in [m for m in first["metrics"] if m in rivals] or first["metrics"][:2]:
                paper = self.of(experiment, MAIN) and self.row(experiment, MAIN, metric)
                rival = f"{rivals[metric]:.2f} ({rivals['model']})" if metric in rivals else ""
                best = spread(self.row(experiment, BEST, metric))
                rows.append(
                    [experiment, metric_name(metric), best, spread(paper) if paper else "", rival]
                )
        header = ["experiment", "metric", "best", "paper", "published, fine-tuned"]
        named = "; ".join(f"{name} ({', '.join(papers)})" for name, papers in encoders.items())
        return Grid("Past the papers", header, rows, [f"Frozen encoders: {named}."])

    def table(self, experiment: str, alone: bool = False) -> Grid:
        """Every variant of one experiment; if `alone`, without its difference from the paper's."""
        variants = self.runs[experiment]
        first = next(iter(variants.values()))[0]
        metrics, paper = first["metrics"], [] if alone else self.of(experiment, MAIN)
        has_published = not published(experiment).keys().isdisjoint(variants)
        rows = []
        for variant, records in variants.items():
            cells = [variant, str(len(records))]
            for metric in metrics:
                row = self.row(experiment, variant, metric)
                theirs = "" if row["published"] is None else f" ({row['published']:.2f})"
                cells.append(spread(row) + theirs)
            gap = paired_difference(records, paper, metrics[0]) if variant != MAIN else None
            rows.append([*cells, str(gap) if gap and np.isfinite(gap.low) else ""])
        header = [
            "variant",
            "seeds",
            *map(metric_name, metrics),
            f"{metric_name(metrics[0])} minus variant paper, same seeds",
        ]
        tables = "; ".join(f"{role}: {t['name']}" for role, t in first["tables"].items()) * (
            not alone
        )
        notes = [
            " ".join(
                [
                    f"{first['rows']['train']:,} training and {first['rows']['test']:,} test rows.",
                    *[f"{tables[:1].upper()}{tables[1:]}."] * bool(tables),
                    *["A difference uses only the seeds that both rows have."] * bool(paper),
                    *["Published figures are in round brackets."] * has_published,
                    *(f"{note}." for note in first["notes"]),
                ]
            )
        ]
        return Grid(experiment, header, rows, notes).without_empty_columns()

    def differences(self, reference: str) -> list[dict[str, Any]]:
        """Each variant minus `reference`, by every metric, with its 95% interval."""
        return [
            {"experiment": experiment, "variant": variant, "reference": reference, "metric": metric}
            | {name: round(value, 2) for name, value in gap._asdict().items()}
            for experiment, variants in self.runs.items()
            for variant, records in variants.items()
            for metric in records[0]["metrics"] * (variant != reference)
            if (gap := paired_difference(records, self.of(experiment, reference), metric, True))
        ]

    def departures(self) -> dict[str, list[str]]:
        """Where each paper's own model departs from it. The settings come from the records."""
        found: dict[str, list[str]] = {}
        for experiment in filter(EXPERIMENTS.__contains__, self.runs):
            paper = PAPERS[experiment.split("/")[0]]
            for record in self.of(experiment, MAIN)[: bool(paper.departures)]:
                values = record["settings"] | {
                    name: t["name"] for name, t in record["tables"].items()
                }
                values["batch_size"] = (
                    values.get("batch_size") or "a fiftieth of the rows (8 to 64)"
                )
                found.setdefault(paper.name, [line.format(**values) for line in paper.departures])
        return found

    def test_chosen_epochs(self) -> Grid:
        rows = []
        for experiment in self.runs:
            if not (records := [r for r in self.of(experiment, MAIN) if r["test_by_epoch"]]):
                continue
            metric = records[0]["metrics"][0]
            honest = np.mean([scores_of(record)[metric] for record in records])
            peeked = np.mean([max(e[metric] for e in r["test_by_epoch"]) for r in records])
            theirs = self.row(experiment, MAIN, metric)["published"]
            cells = [f"{honest:.2f}", f"{peeked:.2f}", f"{peeked - honest:+.2f}"]
            rows.append(
                [experiment, metric_name(metric), *cells, f"{theirs:.2f}" if theirs else ""]
            )
        header = [
            "experiment",
            "metric",
            "epoch by validation",
            "epoch by test (not a result)",
            "added",
            "published",
        ]
        return Grid("What choosing the epoch on the test set would add", header, rows)

    def _vectors_note(self) -> str:
        users: dict[str, dict[str, None]] = defaultdict(dict)
        for experiment in self.runs:
            for record in self.of(experiment, MAIN)[:1]:
                users[word_features(record)][experiment.split("/")[0]] = None
        named = "; ".join(f"{name} ({', '.join(papers)})" for name, papers in users.items())
        return f"Word vectors: {named}. ± is the standard deviation over seeds; a blank is unknown."


def word_features(record: RunRecord) -> str:
    tables = record["tables"]
    return (
        ", with ".join(tables[name]["name"] for name in WORD_FEATURES if name in tables) or "none"
    )


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def spread(row: dict[str, Any]) -> str:
    return f"{row['mean']:.2f}" + (f" ± {row['std']:.2f}" if row["std"] else "")


def _against_published(row: dict[str, Any]) -> list[str]:
    if row["published"] is None:
        return ["", ""]
    return [f"{row['published']:.2f}", f"{row['mean'] - row['published']:+.2f}"]


def _order(record: RunRecord) -> tuple:
    """A stand-in goes with its paper, and whatever no paper names goes last."""
    experiment, variant = record["experiment"], record["variant"]
    name = experiment.split(" ")[0]
    akin = (key for key in EXPERIMENTS if key.split("/")[0] == name.split("/")[0])
    known = name if name in EXPERIMENTS else next(akin, name)
    variants = [*(EXPERIMENTS[known].variants if known in EXPERIMENTS else ()), variant]
    return (
        [*EXPERIMENTS, known].index(known),
        experiment,
        variants.index(variant),
        variant,
        record["seed"],
    )

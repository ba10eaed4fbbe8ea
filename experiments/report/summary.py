"""summary.json's rows, and the tables made from them."""

from collections import defaultdict
from typing import Any

import numpy as np

from absa_core.files import read_json, shipped
from experiments.catalog import EXPERIMENTS
from experiments.report.grid import Grid
from experiments.statistics import paired_difference, scores_of
from experiments.store import RunRecord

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
    """Records by experiment and variant, in the catalog's order."""

    def __init__(self, records: list[RunRecord]) -> None:
        self.runs: dict[str, dict[str, list[RunRecord]]] = defaultdict(dict)
        for record in sorted(records, key=_catalog_order):
            self.runs[record["experiment"]].setdefault(record["variant"], []).append(record)
        self.published = read_json(shipped("published.json"))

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
            # A stand-in has a name of its own, so it finds no published figure.
            "published": self.published.get(experiment, {}).get(variant, {}).get(metric),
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
        ours = {
            (r["experiment"], r["metric"]): r for r in committed or [] if r["variant"] == "paper"
        }
        header = ["experiment", "metric", "ours", "published", "difference", "majority", "TF-IDF"]
        rows = []
        for experiment in (name for name in self.runs if self.of(name, "paper")):
            metrics = self.of(experiment, "paper")[0]["metrics"]
            by_aspect = "strict_accuracy" in metrics
            for metric in metrics if by_aspect else metrics[:1]:
                row = self.row(experiment, "paper", metric)
                cells = [experiment, metric_name(metric), spread(row), *_against_published(row)]
                for name in ("majority", "tfidf-linear"):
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
        for experiment in (name for name in self.runs if self.of(name, "best")):
            first = self.of(experiment, "best")[0]
            encoders[first["tables"]["vectors"]["name"]][experiment.split("/")[0]] = None
            rivals = self.published.get(experiment, {}).get("fine-tuned", {})
            for metric in [m for m in first["metrics"] if m in rivals] or first["metrics"][:2]:
                paper = self.of(experiment, "paper") and self.row(experiment, "paper", metric)
                rival = f"{rivals[metric]:.2f} ({rivals['model']})" if metric in rivals else ""
                best = spread(self.row(experiment, "best", metric))
                rows.append(
                    [experiment, metric_name(metric), best, spread(paper) if paper else "", rival]
                )
        header = ["experiment", "metric", "best", "paper", "published, fine-tuned"]
        named = "; ".join(f"{name} ({', '.join(papers)})" for name, papers in encoders.items())
        return Grid("Past the papers", header, rows, [f"Frozen encoders: {named}."])

    def table(self, experiment: str) -> Grid:
        """Every variant of one experiment."""
        variants = self.runs[experiment]
        first = next(iter(variants.values()))[0]
        metrics, paper = first["metrics"], self.of(experiment, "paper")
        has_published = not self.published.get(experiment, {}).keys().isdisjoint(variants)
        rows = []
        for variant, records in variants.items():
            cells = [variant, str(len(records))]
            for metric in metrics:
                row = self.row(experiment, variant, metric)
                published = "" if row["published"] is None else f" ({row['published']:.2f})"
                cells.append(spread(row) + published)
            gap = paired_difference(records, paper, metrics[0]) if variant != "paper" else None
            rows.append([*cells, str(gap) if gap and np.isfinite(gap.low) else ""])
        header = [
            "variant",
            "seeds",
            *map(metric_name, metrics),
            f"{metric_name(metrics[0])} minus variant paper, same seeds",
        ]
        tables = "; ".join(f"{role}: {t['name']}" for role, t in first["tables"].items())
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

    def test_chosen_epochs(self) -> Grid:
        rows = []
        for experiment in (name for name in self.runs if self.of(name, "paper")):
            records = self.of(experiment, "paper")
            metric = records[0]["metrics"][0]
            honest = np.mean([scores_of(record)[metric] for record in records])
            peeked = np.mean([max(e[metric] for e in r["test_by_epoch"]) for r in records])
            published = self.row(experiment, "paper", metric)["published"]
            cells = [f"{honest:.2f}", f"{peeked:.2f}", f"{peeked - honest:+.2f}"]
            rows.append(
                [experiment, metric_name(metric), *cells, f"{published:.2f}" if published else ""]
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
            for record in self.of(experiment, "paper")[:1]:
                users[record["tables"]["vectors"]["name"]][experiment.split("/")[0]] = None
        named = "; ".join(f"{name} ({', '.join(papers)})" for name, papers in users.items())
        return f"Word vectors: {named}. ± is the standard deviation over seeds; a blank is unknown."


def metric_name(metric: str) -> str:
    return METRIC_NAMES.get(metric, metric)


def spread(row: dict[str, Any]) -> str:
    return f"{row['mean']:.2f}" + (f" ± {row['std']:.2f}" if row["std"] else "")


def _against_published(row: dict[str, Any]) -> list[str]:
    if row["published"] is None:
        return ["", ""]
    return [f"{row['published']:.2f}", f"{row['mean'] - row['published']:+.2f}"]


def _catalog_order(record: RunRecord) -> tuple:
    name = record["experiment"].split(" ")[0]
    paper = [key for key in EXPERIMENTS if key.split("/")[0] == name.split("/")[0]] or list(
        EXPERIMENTS
    )
    known = name if name in EXPERIMENTS else paper[0]
    variants = [*EXPERIMENTS[known].variants, record["variant"]]
    place = list(EXPERIMENTS).index(known)
    return (
        place,
        record["experiment"],
        variants.index(record["variant"]),
        record["variant"],
        record["seed"],
    )

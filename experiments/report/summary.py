"""The records of a report, and the figures that summary.json holds."""

from collections import defaultdict
from typing import Any

import numpy as np

from experiments.evaluation.statistics import Difference, paired, scores_of
from experiments.papers import EXPERIMENTS, published
from experiments.report.names import paper_of, variant_of
from experiments.runner.store import RunRecord
from experiments.specification import MAIN, Paper


class Results:
    """Records by experiment and variant, in the order of the papers' specifications."""

    def __init__(self, records: list[RunRecord]) -> None:
        self.runs: dict[str, dict[str, list[RunRecord]]] = defaultdict(dict)
        self._scores: dict[tuple[str, str], list[dict[str, float]]] = defaultdict(list)
        for record in sorted(records, key=_order):
            self.runs[record["experiment"]].setdefault(record["variant"], []).append(record)
            self._scores[record["experiment"], record["variant"]].append(scores_of(record))

    def of(self, experiment: str, variant: str) -> list[RunRecord]:
        return self.runs.get(experiment, {}).get(variant, [])

    def having(self, variant: str, paper: Paper | None = None) -> dict[str, list[RunRecord]]:
        """That variant's records, by experiment."""
        return {
            experiment: variants[variant]
            for experiment, variants in self.runs.items()
            if variant in variants and paper in (None, paper_of(experiment))
        }

    def row(self, experiment: str, variant: str, metric: str) -> dict[str, Any]:
        values = [scores[metric] for scores in self._scores[experiment, variant]]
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

    def leading(self, paper: Paper | None = None) -> list[dict[str, Any]]:
        """The rows of each paper's own model that stand for it: for aspects all four metrics."""
        return [
            self.row(experiment, MAIN, metric)
            for experiment, (first, *_) in self.having(MAIN, paper).items()
            for metric in first["metrics"][: None if "aspects" in first["protocol"] else 1]
        ]

    def difference(self, experiment: str, a: str, b: str, metric: str) -> Difference | None:
        """None if they were not run on the same rows and, where they should be, the same inputs."""
        if not (self.of(experiment, a) and self.of(experiment, b)):
            return None
        one, other = (self.of(experiment, name)[0]["tables"] for name in (a, b))
        variants = [variant_of(experiment, name) for name in (a, b)]
        for role in one.keys() & other.keys():
            is_meant = any(not v or v.from_best or v.as_is or role in v.settings for v in variants)
            if one[role]["checksum"] != other[role]["checksum"] and not is_meant:
                return None
        return paired(self.of(experiment, a), self.of(experiment, b), metric)

    def differences(self, reference: str) -> list[dict[str, Any]]:
        """Each variant minus `reference`, by every metric, with its 95% interval."""
        return [
            {"experiment": experiment, "variant": variant, "reference": reference, "metric": metric}
            | {name: round(value, 2) for name, value in gap.interval()._asdict().items()}
            for experiment, variants in self.runs.items()
            for variant, records in variants.items()
            for metric in records[0]["metrics"] * (variant != reference)
            if (gap := paired(records, self.of(experiment, reference), metric))
        ]

    def departures(self) -> dict[str, list[str]]:
        """Where each paper's own model departs from it. The settings come from the records."""
        found: dict[str, list[str]] = {}
        for experiment, (record, *_) in self.having(MAIN).items():
            if experiment in EXPERIMENTS and (paper := paper_of(experiment)) and paper.departures:
                values = record["settings"] | {n: t["name"] for n, t in record["tables"].items()}
                values["batch_size"] = (
                    values.get("batch_size") or "a fiftieth of the rows (8 to 64)"
                )
                most = "at most {epochs} epochs (patience {patience})"
                stopping = most if values.get("patience") else "{epochs} epochs"
                values["stopping"] = stopping.format_map(defaultdict(str, values))
                found.setdefault(paper.name, [line.format(**values) for line in paper.departures])
        return found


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

"""The tables of `absa-lab compare`."""

from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Self

from absa_core.errors import InputError
from absa_core.storage.drafts import write_text
from experiments.evaluation.statistics import Interval
from experiments.report.data_files import data_files, latex
from experiments.report.grid import Grid
from experiments.report.names import metric_name
from experiments.report.summary import Results
from experiments.report.tables import scores
from experiments.runner.store import RunRecord, Store

_REFERENCE = "records/reference.txt"


class Comparison:
    """What `compare` found. Print it to see the tables.

    Attributes:
        summary: a dict for each model and metric, as in summary.json. Scores are in percent.
        differences: a dict for each model and metric, with the `mean` of its score minus the
            reference's, and that difference's 95% interval from `low` to `high`.
        latex: both tables, for a paper.
    """

    def __init__(self, records: list[RunRecord], folder: Path, reference: str) -> None:
        self.folder, self.reference, results = folder, reference, Results(records)
        for name, variants in results.runs.items():
            results.runs[name] = dict(sorted(variants.items(), key=lambda v: v[0] != reference))
        self.summary, self.differences = results.summary(), results.differences(reference)
        self.tables = [scores(results, experiment) for experiment in results.runs]
        self.tables[0].notes += [f"{note}." for note in records[0]["notes"]]
        if self.differences:
            self.tables.append(self._difference_table())
        self.latex = latex(self.tables)

    @classmethod
    def in_folder(cls, store: Store) -> Self | None:
        path = store.root / _REFERENCE
        return cls(store.current(), store.root, path.read_text("utf-8")) if path.exists() else None

    @staticmethod
    def check_folder(store: Store) -> None:
        if (store.root / "report.html").exists():
            raise InputError(f"{store.root} holds the report of reproduce: choose another --out")

    def __repr__(self) -> str:
        return "\n".join(f"## {grid.title}\n\n{grid.markdown()}" for grid in self.tables)

    def print(self) -> None:
        for grid in self.tables:
            grid.print()

    def write(self) -> None:
        files = data_files("summary", self.summary) | data_files("differences", self.differences)
        files |= {"tables.tex": self.latex, "report.md": repr(self), _REFERENCE: self.reference}
        for name, text in files.items():
            write_text(self.folder / name, text)

    def _difference_table(self) -> Grid:
        rows, metrics = [], []
        for (_, variant), own in groupby(self.differences, itemgetter("experiment", "variant")):
            gaps = {row["metric"]: Interval(row["mean"], row["low"], row["high"]) for row in own}
            metrics = list(map(metric_name, gaps))
            rows.append(
                [variant, *(str(g) + " *" * (g.low > 0 or g.high < 0) for g in gaps.values())]
            )
        counted = "both the seeds and the sample of test texts"
        if all(row["runs"] == 1 for row in self.summary):
            counted = "only the sample of test texts, since there is one seed"
        note = (
            f"In points, with 95% intervals that count {counted}. A * marks an interval that "
            "leaves out 0. They are not corrected for the number of comparisons."
        )
        return Grid(f"Each model minus {self.reference}", ["variant", *metrics], rows, [note])

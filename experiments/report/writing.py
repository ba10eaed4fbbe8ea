"""Writes a folder's summary, tables and report. It reads only records, so it takes seconds."""

import base64
import json
import math
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from absa_core.storage.drafts import write_text
from absa_core.storage.files import read_json
from absa_core.text import language_of
from experiments.papers import PAPERS
from experiments.report import claims, figures, names, tables
from experiments.report.answers import answer
from experiments.report.cards import Card
from experiments.report.data_files import as_csv, data_files, latex
from experiments.report.gap import gap_table, gaps
from experiments.report.grid import Grid
from experiments.report.pages import render
from experiments.report.summary import Results
from experiments.runner.store import RunRecord
from experiments.specification import MAIN

STAND_IN_NOTE = (
    "Rows named stand-in ran on a substitute corpus or substitute vectors, and say nothing about "
    "the papers. The English stand-in sentences are model-written and model-labelled."
)


class Report:
    """`recorded` is the summary of the project's own runs, to show beside a user's."""

    def __init__(
        self, records: list[RunRecord], folder: Path, recorded: list[dict] | None = None
    ) -> None:
        self.records, self.folder, self.results = records, folder, Results(records)
        self.studies = {p.stem: read_json(p) for p in sorted(folder.glob("studies/*.json"))}
        bench = read_json(folder / "bench.json") if (folder / "bench.json").exists() else {}
        self.costs = bench.get("encoders", {}).get("figures", [])
        self.has_stand_ins = any("stand-in" in name for name in self.results.runs)
        self.findings = list(claims.findings(self.results, self.studies))
        self.answers = [
            answer(self.results, paper, self.findings, recorded or [])
            for paper in PAPERS.values()
            if self.results.having(MAIN, paper)
        ]
        self.headline = tables.headline(self.results, recorded)
        self.best = tables.past_the_papers(self.results)
        self.others = tables.other_models(self.results)
        self.gap = gap_table(gaps(self.results))

    @cached_property
    def tables(self) -> list[Grid]:
        """One for each experiment and study."""
        grids = [tables.variants(self.results, experiment) for experiment in self.results.runs]
        for paper in PAPERS.values():
            if paper.studies and self.studies:
                grids += import_module(paper.studies).tables(self.studies)
        return grids

    def findings_of(self, paper: str) -> list[claims.Finding]:
        return [one for one in self.findings if one.paper.name == paper]

    def write(self) -> None:
        leading = self.headline, claims.claims_table(self.findings), self.gap, self.best
        grids = [grid for grid in (*leading, self.others) if grid.rows] + self.tables
        judged = [row.as_row() for one in self.findings for row in (one, *one.parts)]
        charts = {name: chart for name, chart in self._charts().items() if chart.panels}
        files = {
            **data_files("summary", self.results.summary()),
            "claims.csv": as_csv(judged, claims.COLUMNS),
            "tables.tex": latex(grids),
            "seconds.json": json.dumps(self._seconds(), indent=1) + "\n",
            "report.md": self._markdown(grids),
            **{f"figures/{name}.svg": chart.svg() for name, chart in charts.items()},
            "report.html": self._html(charts),
        }
        for name, text in files.items():
            write_text(self.folder / name, text)

    def _seconds(self) -> dict[str, float]:
        return {
            f"{experiment} {variant}": round(median(record["seconds"] for record in records), 1)
            for experiment, variants in self.results.runs.items()
            for variant, records in variants.items()
        }

    def _markdown(self, grids: list[Grid]) -> str:
        parts = ["# Did the papers reproduce?\n"]
        parts += [f"**{one.lead}** {one.rest}\n" for one in self.answers]
        parts += [f"**{STAND_IN_NOTE}**\n"] * self.has_stand_ins
        parts += [f"## {grid.title}\n\n{grid.markdown()}" for grid in grids]
        for paper, lines in self.results.departures().items():
            parts.append(f"## Departures: {paper}\n\n" + "".join(f"- {line}\n" for line in lines))
        return "\n".join(parts)

    def _charts(self) -> dict[str, figures.Chart]:
        timed = [row for row in self.costs if row["experiment"] == "lcr-rot/restaurants"]
        return {
            "published": figures.against_published(self.results),
            "gap": figures.gap_steps(gaps(self.results)),
            "curves": figures.learning_curves(self.results),
            "confusion": figures.confusion_matrices(self.results),
            "cost": figures.cost_against_length(self.studies.get("attention", {}).get("layer", [])),
            "time": figures.accuracy_against_time(timed),
        }

    def _html(self, charts: dict[str, figures.Chart]) -> str:
        metrics = {metric for record in self.records for metric in record["metrics"]}
        return render(
            "report.html",
            report=self,
            stand_in_note=STAND_IN_NOTE,
            papers={name: names.title_of(paper) for name, paper in PAPERS.items()},
            verdicts=claims.VERDICTS,
            axis=_axis,
            metrics=dict(named for metric, named in names.METRICS.items() if metric in metrics),
            charts={
                name: {t: base64.b64encode(chart.svg(t).encode()).decode() for t in chart.panels}
                for name, chart in charts.items()
            },
            examples=[_card(record, one) for record in self.records for one in record["examples"]],
        )


def _card(record: RunRecord, example: dict[str, Any]) -> Card:
    title = f"{record['experiment']}, {names.variant_name(record['experiment'], record['variant'])}"
    return Card(title, example, language_of("".join(example["words"])) or "en")


def _axis(found: list[claims.Finding]) -> range:
    """Whole-numbered ticks that take in 0, the intervals and the claimed sizes."""
    values = [-1, 1, *(v for one in found for v in (*one.measured, one.size or 0))]
    step = math.ceil((max(values) - min(values)) / 8)
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
    return range(first * step, last * step + 1, step)

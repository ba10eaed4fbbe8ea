"""Writes a folder's summary, tables and report. It reads only records, so it takes seconds."""

import base64
import csv
import io
import json
from collections import Counter
from dataclasses import replace
from functools import cached_property
from importlib import import_module
from pathlib import Path
from statistics import median
from typing import Any

from absa_core.storage.drafts import write_text
from absa_core.storage.files import read_json
from absa_core.text import language_of
from experiments.papers import PAPERS
from experiments.report import figures
from experiments.report.claims import FAILS, HOLDS, UNCLEAR, claims_table
from experiments.report.grid import Grid
from experiments.report.pages import render
from experiments.report.summary import Results
from experiments.runner.store import RunRecord

STAND_IN_NOTE = (
    "Rows named stand-in ran on a substitute corpus or substitute vectors, and say nothing about "
    "the papers. The English stand-in sentences are model-written and model-labelled."
)
VERDICTS = (HOLDS, FAILS, UNCLEAR)


class Report:
    def __init__(self, records: list[RunRecord], folder: Path) -> None:
        self.records, self.folder, self.results = records, folder, Results(records)
        self.studies = {
            path.stem: read_json(path) for path in sorted(folder.glob("studies/*.json"))
        }
        bench = read_json(folder / "bench.json") if (folder / "bench.json").exists() else {}
        self.costs = bench.get("encoders", {}).get("figures", [])
        self.has_stand_ins = any("stand-in" in name for name in self.results.runs)

    @cached_property
    def claims(self) -> Grid:
        return claims_table(self.results, self.studies)

    @cached_property
    def tables(self) -> list[Grid]:
        grids = [*map(self.results.table, self.results.runs), self.results.test_chosen_epochs()]
        for paper in PAPERS.values():
            if paper.studies and self.studies:
                grids += import_module(paper.studies).tables(self.studies)
        return [grid for grid in grids if grid.rows]

    def tally(self) -> Grid:
        counts = Counter((row[0].split("/")[0], row[-1]) for row in self.claims.rows)
        papers = dict.fromkeys(paper for paper, _ in counts)
        rows = [[paper, *(str(counts[paper, verdict]) for verdict in VERDICTS)] for paper in papers]
        return Grid("Claims tested", ["paper", *VERDICTS], rows, self.claims.notes)

    def claims_of(self, paper: str) -> Grid:
        rows = [row for row in self.claims.rows if row[0].startswith(f"{paper}/")]
        return replace(self.claims, rows=rows, notes=[])

    def write(self) -> None:
        summary = self.results.summary()
        leading = self.claims, self.results.headline(), self.results.past_the_papers()
        grids = [grid for grid in leading if grid.rows] + self.tables
        files = {
            **data_files("summary", summary),
            "claims.csv": _csv(self.claims.header, self.claims.rows),
            "tables.tex": latex(grids),
            "seconds.json": json.dumps(self._seconds(), indent=1) + "\n",
            "report.md": self._markdown(grids),
        }
        drawn = self._figures()
        files |= {f"figures/{name}.svg": drawing for name, drawing in drawn.items()}
        for name, text in (files | {"report.html": self._html(drawn)}).items():
            write_text(self.folder / name, text)

    def _seconds(self) -> dict[str, float]:
        return {
            f"{experiment} {variant}": round(median(record["seconds"] for record in records), 1)
            for experiment, variants in self.results.runs.items()
            for variant, records in variants.items()
        }

    def _markdown(self, grids: list[Grid]) -> str:
        parts = ["# CBSA, LCR-Rot and Sentic LSTM, reproduced\n"]
        parts += [f"**{STAND_IN_NOTE}**\n"] * self.has_stand_ins
        parts += [f"## {grid.title}\n\n{grid.markdown()}" for grid in grids]
        for paper, lines in self.results.departures().items():
            parts.append(f"## Departures: {paper}\n\n" + "".join(f"- {line}\n" for line in lines))
        return "\n".join(parts)

    def _figures(self) -> dict[str, str]:
        drawn = {}
        if self.results.headline().rows:
            drawn["published"] = figures.against_published(self.results)
            drawn["curves"] = figures.learning_curves(self.results)
            drawn["confusion"] = figures.confusion_matrices(self.results)
        if "attention" in self.studies:
            drawn["cost"] = figures.cost_against_length(self.studies["attention"]["layer"])
        if timed := [row for row in self.costs if row["experiment"] == "lcr-rot/restaurants"]:
            drawn["time"] = figures.accuracy_against_time(timed)
        return {name: figures.svg(figure) for name, figure in drawn.items()}

    def _html(self, drawn: dict[str, str]) -> str:
        tally = self.tally()
        return render(
            "report.html",
            runs=len(self.records),
            has_stand_ins=self.has_stand_ins,
            stand_in_note=STAND_IN_NOTE,
            verdicts=VERDICTS,
            claims=self.claims,
            tally=tally,
            claims_by_paper={row[0]: self.claims_of(row[0]) for row in tally.rows},
            headline=self.results.headline(),
            best=self.results.past_the_papers(),
            tables=self.tables,
            figures={
                name: base64.b64encode(text.encode()).decode() for name, text in drawn.items()
            },
            examples=[
                example
                | {
                    "title": f"{record['experiment']}, {record['variant']}",
                    "language": language_of("".join(example["words"])),
                }
                for record in self.records
                for example in record["examples"]
            ],
            departures=self.results.departures(),
        )


def data_files(name: str, rows: list[dict[str, Any]]) -> dict[str, str]:
    return {
        f"{name}.json": "[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n",
        f"{name}.csv": _csv(list(rows[0] if rows else ()), [list(row.values()) for row in rows]),
    }


def latex(grids: list[Grid]) -> str:
    return "% Needs booktabs.\n" + "\n".join(grid.latex() for grid in grids)


def _csv(header: list[str], rows: list[list[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows([header, *rows])
    return text.getvalue()

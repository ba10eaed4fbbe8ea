"""Fills the tables of the README and docs from results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`. A test fails when one is stale.
"""

import json
import re
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any

from absa_core.downloads import manifest
from absa_core.files import read_json
from experiments.bench import suites
from experiments.report.departures import departures
from experiments.report.grid import Grid
from experiments.report.writing import Report
from experiments.store import Store

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
_REGION = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)


def tables() -> dict[str, str]:
    report = Report(Store(RESULTS).current(), RESULTS)
    bench = suites.tables(read_json(RESULTS / "bench.json"))
    grids = {
        "headline": report.results.headline(),
        "best": report.results.past_the_papers(),
        "tally": replace(report.tally(), notes=[]),
        "corpora": _corpora(),
        **{grid.title: grid for grid in report.tables},
        **{f"bench {name}": grid for name, grid in bench.items()},
    }
    texts = {}
    trials = list(map(json.loads, (RESULTS / "tuning.jsonl").read_text("utf-8").splitlines()))
    for paper, lines in departures(report.results).items():
        grids[f"claims {paper}"] = report.claims_of(paper)
        grids[f"tuning {paper}"] = _tuning([t for t in trials if t["experiment"].startswith(paper)])
        texts[f"departures {paper}"] = "".join(f"- {line}\n" for line in lines)
    return texts | {name: grid.markdown() for name, grid in grids.items()}


def _corpora() -> Grid:
    rows = [[name, entry["credit"], entry["terms"]] for name, entry in manifest().items()]
    return Grid("", ["corpus", "credit", "terms"], rows)


def _tuning(trials: list[dict[str, Any]]) -> Grid:
    """One row for each set of settings, named by how it differs from the usual ones."""
    described = [trial["settings"] | {"vectors": trial["tables"][0]} for trial in trials]
    usual = {
        name: Counter(d[name] for d in described if name in d).most_common(1)[0][0]
        for name in dict.fromkeys(name for d in described for name in d)
    }
    experiments = list(dict.fromkeys(trial["experiment"] for trial in trials))
    cells: dict[tuple[str, str], dict[str, list[str]]] = {}
    for trial, settings in zip(trials, described, strict=True):
        changes = ", ".join(f"{k} {v}" for k, v in settings.items() if v != usual[k])
        score = f"{next(iter(trial['validation'].values())):.1f}"
        score += f" ({trial['lowest_loss']:.3f})" if trial["lowest_loss"] else ""
        row = cells.setdefault((trial["variant"], changes), {})
        row.setdefault(trial["experiment"], []).append(score)
    rows = [
        [*key, *(", ".join(row.get(name, [])) for name in experiments)]
        for key, row in cells.items()
    ]
    varied = [name for name in usual if len({str(d[name]) for d in described if name in d}) > 1]
    note = "Unless a row says otherwise: " + ", ".join(f"{n} {usual[n]}" for n in varied) + "."
    return Grid("", ["variant", "settings", *experiments], rows, [note])


def updated_pages() -> dict[Path, str]:
    texts = tables()
    return {
        page: _REGION.sub(lambda m: f"{m[1]}\n{texts[m[2]]}\n{m[3]}", page.read_text("utf-8"))
        for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md")]
    }


if __name__ == "__main__":
    for page, text in updated_pages().items():
        page.write_text(text, encoding="utf-8")

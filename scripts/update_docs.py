"""Fills the tables of the README and docs from results/.

A table stands between `<!-- table: NAME -->` and `<!-- end -->`. A test fails when one is stale.
"""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

from absa_core.storage.downloads import manifest
from absa_core.storage.files import read_json
from experiments.bench import suites
from experiments.papers import PAPERS
from experiments.report import claims
from experiments.report.grid import Grid
from experiments.report.writing import Report
from experiments.runner.store import Store

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "results"
_REGION = re.compile(r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)", re.DOTALL)
_ADDED_LATER = ("none_weight", "distractors")
CHOICES = {
    ("Chinese reviews (hotels, macro-F1)", "cbsa/hotel-dedup", "macro_f1"): [
        ("defaults", "cbsa", "7 MB"),
        ("best", "cbsa --best", "410 MB"),
    ],
    ("targets (restaurants, accuracy)", "lcr-rot/restaurants", "accuracy"): [
        ("paper", "lcr-rot", "90 MB"),
        ("fast-encoder", "lcr-rot --best --encoder fast", "90 MB"),
        ("base-encoder", "lcr-rot --best --encoder FacebookAI/roberta-base", "590 MB"),
        ("best", "lcr-rot --best", "1.5 GB"),
    ],
    ("aspects (SentiHood, aspect F1)", "sentic/sentihood-4", "aspect_macro_f1"): [
        ("defaults", "sentic", "90 MB"),
        ("best", "sentic --best", "1.5 GB"),
    ],
}


def tables() -> dict[str, str]:
    report = Report(Store(RESULTS).current(), RESULTS)
    bench = suites.tables(read_json(RESULTS / "bench.json"))
    grids = {
        "headline": report.headline,
        "best": report.best,
        "others": report.others,
        "gap": report.gap,
        "tally": claims.tally(report.findings),
        "verdicts": Grid("", ["verdict", "when"], list(map(list, claims.VERDICTS.items()))),
        "choices": _choices(report),
        "corpora": _corpora(),
        **{grid.title: grid for grid in report.tables},
        **{f"bench {name}": grid for name, grid in bench.items()},
    }
    texts = {"answers": "".join(f"- **{one.lead}** {one.rest}\n" for one in report.answers)}
    trials = list(map(json.loads, (RESULTS / "tuning.jsonl").read_text("utf-8").splitlines()))
    for paper, lines in report.results.departures().items():
        grids[f"claims {paper}"] = claims.claims_table(report.findings_of(paper))
        own = [trial for trial in trials if trial["experiment"].startswith(paper)]
        grids[f"tuning {paper}"] = _tuning([t for t in own if t["variant"] != "best"])
        grids[f"tuning best {paper}"] = _tuning([t for t in own if t["variant"] == "best"])
        texts[f"departures {paper}"] = "".join(f"- {line}\n" for line in lines)
    return texts | {name: grid.markdown() for name, grid in grids.items()}


def _choices(report: Report) -> Grid:
    seconds = {(row["experiment"], row["variant"]): row["seconds"] for row in report.costs}
    rows = []
    for (job, experiment, metric), choices in CHOICES.items():
        for place, (variant, options, download) in enumerate(choices):
            score = report.results.row(experiment, variant, metric)["mean"]
            time = f"{seconds[experiment, variant if place else 'paper']:.0f} s"
            rows.append([job * (place == 0), f"`{options}`", f"{score:.1f}", time, download])
    return Grid("", ["job", "`absa-lab train …`", "score", "training", "download"], rows)


def _corpora() -> Grid:
    rows = [[name, entry["credit"], entry["terms"]] for name, entry in manifest().items()]
    return Grid("", ["corpus", "credit", "terms"], rows)


def _tuning(trials: list[dict[str, Any]]) -> Grid:
    """One row for each set of settings, named by how it differs from the usual ones."""
    # A trial that does not name a setting ran with it at its default.
    defaults = PAPERS[trials[0]["experiment"].split("/")[0]].model.make().get_params()
    unsaid = {
        name: defaults[name] for t in trials for name in t["settings"] if name in _ADDED_LATER
    }
    described = [
        unsaid | t["settings"] | {"inputs": " and ".join(t["tables"]) or "none"} for t in trials
    ]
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
        for page in [*ROOT.glob("README*.md"), *ROOT.glob("docs/*.md"), RESULTS / "tuning.md"]
    }


if __name__ == "__main__":
    for page, text in updated_pages().items():
        page.write_text(text, encoding="utf-8")

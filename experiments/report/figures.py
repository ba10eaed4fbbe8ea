"""The report's charts. Each is a list of panels that are narrow enough for a phone."""

import io
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from experiments.papers import PAPERS
from experiments.report.gap import STEPS, Gap
from experiments.report.names import metric_name, title_of
from experiments.report.summary import Results
from experiments.runner.store import RunRecord, predictions_of
from experiments.specification import MAIN

BLUE, ORANGE, GREY, FAINT = "#1f5fa8", "#d9730d", "#7b8594", "#e6e9ee"
PANEL_WIDTH = 3.7  # inches
_SHORT = {"negative": "neg.", "neutral": "neu.", "positive": "pos."}


class Chart:
    """Each panel is a title, and a function that draws on its axes."""

    def __init__(self, panels: dict[str, Callable[[Any], None]], height: float = 2.4) -> None:
        self.panels, self.height = panels, height

    def svg(self, *titles: str) -> str:
        """Those panels, or else all, three to a row."""
        titles = titles or tuple(self.panels)
        columns, rows = min(len(titles), 3), math.ceil(len(titles) / 3)
        text = io.StringIO()
        # The salt makes the same records give the same bytes.
        with matplotlib.rc_context({"svg.hashsalt": "absa-lab", "font.size": 9}):
            figure = Figure((PANEL_WIDTH * columns, self.height * rows), layout="constrained")
            for number, title in enumerate(titles, start=1):
                axes = figure.add_subplot(rows, columns, number, title=title)
                axes.spines[["top", "right"]].set_visible(False)
                self.panels[title](axes)
            figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()


def against_published(results: Results) -> Chart:
    shown = {
        title_of(paper): [row for row in rows if row["published"]] or rows
        for paper in PAPERS.values()
        if (rows := results.leading(paper))
    }
    most = max(map(len, shown.values()), default=0)

    def draw(rows: list[dict[str, Any]], axes: Any) -> None:
        names = [f"{r['experiment'].partition('/')[2]}: {metric_name(r['metric'])}" for r in rows]
        places = _labelled_rows(axes, names)
        means, errors = [row["mean"] for row in rows], [row["std"] or 0 for row in rows]
        axes.errorbar(means, places, xerr=errors, fmt="o", color=BLUE, capsize=3, label="ours")
        if rows[0]["published"]:
            axes.plot([r["published"] for r in rows], places, "D", color=ORANGE, label="published")
        if all(results.of(row["experiment"], "tfidf-linear") for row in rows):
            linear = [results.row(r["experiment"], "tfidf-linear", r["metric"]) for r in rows]
            axes.plot([row["mean"] for row in linear], places, "x", color=GREY, label="TF-IDF")
        axes.set_ylim(len(rows) - 0.5, -0.8 - len(rows) / most)
        axes.legend(loc="upper center", ncols=3, frameon=False, borderpad=0, handletextpad=0)

    return Chart({title: partial(draw, rows) for title, rows in shown.items()}, 1.4 + 0.34 * most)


def gap_steps(gaps: list[Gap]) -> Chart:
    def draw(gap: Gap, axes: Any) -> None:
        places = _labelled_rows(axes, [step.replace("the test set", "test") for step in STEPS])
        axes.plot(gap.scores, places, color=FAINT, zorder=0)
        axes.scatter(gap.scores, places, color=[ORANGE, GREY, GREY, BLUE, BLUE])
        for point in zip(gap.scores, places, strict=True):
            axes.annotate(f"{point[0]:.1f}", point, (6, -3), textcoords="offset points")
        axes.margins(x=0.18)

    return Chart({gap.experiment: partial(draw, gap) for gap in gaps}, 3.2)


def _labelled_rows(axes: Any, names: list[str]) -> np.ndarray:
    """Each name stands above its row, since a phone has no room beside it."""
    for place, name in enumerate(names):
        axes.text(0, place - 0.28, name, transform=axes.get_yaxis_transform(), fontsize=8.5)
    axes.spines["left"].set_visible(False)
    axes.set(yticks=[], ylim=(len(names) - 0.5, -0.8), xlabel="test score (%)")
    axes.grid(axis="x", color=FAINT)
    return np.arange(len(names))


def learning_curves(results: Results) -> Chart:
    def draw(records: list[RunRecord], axes: Any) -> None:
        for record in records:
            scores = [100 * (epoch["validation_score"] or np.nan) for epoch in record["history"]]
            axes.plot(range(1, len(scores) + 1), scores, color=BLUE, alpha=0.5, linewidth=1)
            if kept := record["best_epoch"]:
                axes.plot(kept, scores[kept - 1], ".", color=ORANGE)
        axes.xaxis.get_major_locator().set_params(integer=True, nbins=5)
        axes.set(xlabel="epoch", ylabel="validation score (%)")

    found = results.having(MAIN).items()
    validated = {
        n: runs for n, runs in found if runs[0]["settings"].get("validation_fraction") != 0
    }
    return Chart({name: partial(draw, runs) for name, runs in validated.items()})


def confusion_matrices(results: Results) -> Chart:
    def draw(records: list[RunRecord], axes: Any) -> None:
        counts = sum(predictions_of(record).confusion() for record in records)
        shares = 100 * counts / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100)
        for (y, x), share in np.ndenumerate(shares):
            colour = "white" if share > 55 else "black"
            axes.text(x + 0.5, y + 0.5, f"{share:.0f}", ha="center", va="center", color=colour)
        names = [_SHORT.get(str(c).lower(), c) for c in records[0]["predictions"]["classes"]]
        axes.set_xticks(np.arange(len(names)) + 0.5, names)
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.invert_yaxis()
        axes.set(xlabel="predicted (% of each true class)", ylabel="true class")

    return Chart({name: partial(draw, runs) for name, runs in results.having(MAIN).items()})


def cost_against_length(measured: list[dict[str, Any]]) -> Chart:
    """Takes the attention benchmark's rows."""

    def draw(key: str, axes: Any) -> None:
        for name, colour in (("sparse", BLUE), ("keras MultiHeadAttention", ORANGE)):
            values = [np.median(row[name][key]) for row in measured]
            axes.loglog([row["words"] for row in measured], values, "o-", color=colour, label=name)
        ticks = [64, 256, 1024, 4096]
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xticks([], minor=True)
        in_batch = measured[0]["batch"] * measured[0]["words"]
        axes.set_xlabel(f"words in a text (about {in_batch:,} in a batch)")
        axes.legend(frameon=False)

    titles = {"seconds": "seconds, forward and backward", "megabytes": "peak memory (MB)"}
    return Chart({title: partial(draw, key) for key, title in titles.items() if measured}, 3)


def accuracy_against_time(measured: list[dict[str, Any]]) -> Chart:
    """Takes the encoder benchmark's rows for one experiment."""
    looks = {
        "tfidf-linear": ("TF-IDF", GREY),
        "paper": ("LCR-Rot, static vectors", GREY),
        "fine-tuned": ("fine-tuned", ORANGE),
    }

    def draw(axes: Any) -> None:
        for row, marker in zip(measured, "xso^vDP*", strict=False):
            name, colour = looks.get(row["variant"], ("LCR-Rot on", BLUE))
            label = f"{name} {(row['encoder'] or '').split('/')[-1]}".strip()
            axes.plot(max(row["seconds"], 1), row["score"], marker, color=colour, label=label)
        axes.set(xscale="log", xlabel="seconds to train and predict", ylabel="test accuracy (%)")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.grid(color=FAINT)
        axes.legend(loc="upper left", bbox_to_anchor=(0, -0.2), frameon=False)

    return Chart({row["experiment"]: draw for row in measured[:1]}, 4.2)

"""The report's figures, as SVG."""

import io
import math
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from experiments.report.summary import Results, metric_name
from experiments.runner.store import predictions_of
from experiments.specification import MAIN

BLUE, ORANGE, GREY = "#1f5fa8", "#d9730d", "#7b8594"
_SHORT = {"negative": "neg.", "neutral": "neu.", "positive": "pos."}


def svg(figure: Figure) -> str:
    text = io.StringIO()
    with matplotlib.rc_context({"svg.hashsalt": "absa-lab"}):  # the same records, the same bytes
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    return text.getvalue()


def _panels(count: int, columns: int, height: float) -> tuple[Figure, list[Any]]:
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(10, height * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, number + 1) for number in range(count)]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
        axes.tick_params(labelsize=9)
    return figure, panels


def _paper_runs(results: Results) -> dict[str, list]:
    return {name: runs[MAIN] for name, runs in results.runs.items() if MAIN in runs}


def against_published(results: Results) -> Figure:
    rows = [
        row
        for experiment, records in _paper_runs(results).items()
        for index, metric in enumerate(records[0]["metrics"])
        if (row := results.row(experiment, MAIN, metric))["published"] or index == 0
    ]
    figure, (axes,) = _panels(1, 1, 1.3 + 0.3 * len(rows))
    places = -np.arange(len(rows))
    linear = [
        results.row(r["experiment"], "tfidf-linear", r["metric"])["mean"]
        if results.of(r["experiment"], "tfidf-linear")
        else np.nan
        for r in rows
    ]
    errors = [row["std"] or 0 for row in rows]
    axes.errorbar(
        [r["mean"] for r in rows],
        places,
        xerr=errors,
        fmt="o",
        color=BLUE,
        capsize=3,
        label="ours: mean ± s.d. over seeds",
    )
    axes.plot(
        [r["published"] or np.nan for r in rows], places, "D", color=ORANGE, label="published"
    )
    axes.plot(linear, places, "x", color=GREY, label="TF-IDF baseline")
    axes.set_yticks(places, [f"{r['experiment']}: {metric_name(r['metric'])}" for r in rows])
    axes.set_xlabel("test score (%)")
    axes.grid(color="#e6e9ee")
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    return figure


def learning_curves(results: Results) -> Figure:
    runs = _paper_runs(results)
    figure, panels = _panels(len(runs), 4, 2.2)
    for axes, (experiment, records) in zip(panels, runs.items(), strict=True):
        for record in records:
            scores = [100 * (epoch["validation_score"] or np.nan) for epoch in record["history"]]
            axes.plot(range(1, len(scores) + 1), scores, color=BLUE, alpha=0.5, linewidth=1)
            if kept := record["best_epoch"]:
                axes.plot(kept, scores[kept - 1], ".", color=ORANGE)
        axes.set_title(experiment, fontsize=10)
        axes.xaxis.get_major_locator().set_params(integer=True, nbins=5)
    figure.supxlabel("epoch", fontsize=10)
    figure.supylabel("validation score (%)", fontsize=10)
    return figure


def confusion_matrices(results: Results) -> Figure:
    runs = _paper_runs(results)
    figure, panels = _panels(len(runs), 4, 2.4)
    for axes, (experiment, records) in zip(panels, runs.items(), strict=True):
        counts = sum(predictions_of(record).confusion() for record in records)
        shares = 100 * counts / np.maximum(np.sum(counts, axis=1, keepdims=True), 1)
        axes.pcolormesh(shares, cmap="Blues", vmin=0, vmax=100)
        for (row, column), share in np.ndenumerate(shares):
            colour = "white" if share > 55 else "black"
            axes.text(
                column + 0.5, row + 0.5, f"{share:.0f}", ha="center", va="center", color=colour
            )
        names = [
            _SHORT.get(str(name).lower(), name) for name in records[0]["predictions"]["classes"]
        ]
        axes.set_xticks(np.arange(len(names)) + 0.5, names)
        axes.set_yticks(np.arange(len(names)) + 0.5, names)
        axes.invert_yaxis()
        axes.set_title(experiment, fontsize=10)
    figure.supxlabel("predicted (% of each true class)", fontsize=10)
    figure.supylabel("true class", fontsize=10)
    return figure


def cost_against_length(measured: list[dict[str, Any]]) -> Figure:
    """Takes the attention benchmark's rows."""
    figure, panels = _panels(2, 2, 3.4)
    titles = {"seconds": "seconds, forward and backward", "megabytes": "peak memory (MB)"}
    for axes, (key, title) in zip(panels, titles.items(), strict=True):
        for name, colour in (("sparse", BLUE), ("keras MultiHeadAttention", ORANGE)):
            values = [np.median(row[name][key]) for row in measured]
            axes.loglog([row["words"] for row in measured], values, "o-", color=colour, label=name)
        ticks = [64, 256, 1024, 4096]
        axes.set_xticks(ticks, map(str, ticks))
        axes.set_xticks([], minor=True)
        in_batch = measured[0]["batch"] * measured[0]["words"]
        axes.set(title=title, xlabel=f"words in a text (about {in_batch:,} in a batch)")
    panels[0].legend(frameon=False)
    return figure


def accuracy_against_time(measured: list[dict[str, Any]]) -> Figure:
    """Takes the encoder benchmark's rows for one experiment."""
    figure, (axes,) = _panels(1, 1, 4)
    looks = {
        "tfidf-linear": ("TF-IDF", GREY),
        "paper": ("LCR-Rot, static vectors", GREY),
        "fine-tuned": ("fine-tuned", ORANGE),
    }
    for row in measured:
        point = max(row["seconds"], 1), row["score"]
        name, colour = looks.get(row["variant"], ("LCR-Rot on", BLUE))
        axes.plot(*point, "o", color=colour)
        label = f"{name}\n{(row['encoder'] or '').split('/')[-1]}".strip()
        axes.annotate(label, point, (0, 7), textcoords="offset points", ha="center", fontsize=9)
    axes.set(xscale="log", xlabel="seconds to train and predict", ylabel="test accuracy (%)")
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.margins(0.1, 0.2)
    axes.grid(color="#e6e9ee")
    return figure

"""`absa-lab evaluate`: a saved model's figures on a labelled file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, RowError
from absa_core.outputs import AspectLabels, Outputs
from absa_core.records import Labelled
from experiments.commands.source import InputFile, listed, problem_lines, say
from experiments.metrics import PROTOCOLS, Predictions, percent
from experiments.models import saved_class
from experiments.report.grid import Grid


def run(folder: Path, source: InputFile, as_json: bool) -> None:
    kind = saved_class(folder)
    with source.open(kind.record_type) as reader:
        rows = reader.labelled()
    model, table = kind.load(folder), reader.table
    probabilities, statuses = model.predict_with_status(rows.records)
    problems = RowError.of_statuses(statuses)
    scored = [index for index, problem in enumerate(problems) if problem is None]
    lines = problem_lines(table, rows.rows, problems)
    if not scored:
        raise InputError("\n".join(["no row can be scored", *lines]))
    for line in lines:
        say(f"warning: not scored, and left out of the figures: {line}")
    data, probabilities = rows.take(scored), probabilities[scored]

    known = model.outputs_.extended(data.labels)
    for what in ("classes", "aspects"):
        if new := getattr(known, what, [])[len(getattr(model.outputs_, what, [])) :]:
            say(f"warning: {what} that the model never saw count as errors: {new}")
    seen = [
        rows.rows[scored[i]].number for i in np.flatnonzero(model.seen_in_training(data.records))
    ]
    if seen:
        say(
            f"warning: {len(seen):,} of {len(data):,} rows were also in training, so the figures "
            f"are too high ({table.unit} {listed(seen)})"
        )

    predictions = Predictions.of(model.outputs_, probabilities, data, list(range(len(data))))
    scores = headline_scores(model.outputs_, probabilities, data)
    confusion = predictions.confusion()
    result: dict[str, Any] = scores | {
        "rows": len(data),
        "unscored_rows": len(rows) - len(data),
        "rows_seen_in_training": len(seen),
        "classes": known.classes,
        "per_class": _figures(
            known.classes, confusion.diagonal(), confusion.sum(1), confusion.sum(0)
        ),
        "confusion_matrix": confusion.tolist(),
    }
    if isinstance(known, AspectLabels):
        gold, found = predictions.gold != 0, predictions.predicted != 0
        result["per_aspect"] = _figures(
            known.aspects, (gold & found).sum(0), gold.sum(0), found.sum(0)
        )
    if as_json:
        print(json.dumps(result, ensure_ascii=False, indent=1))
    else:
        _print(result, scores)


def headline_scores(
    outputs: Outputs, probabilities: np.ndarray, data: Labelled
) -> dict[str, float]:
    protocol = PROTOCOLS["aspects-ma" if isinstance(outputs, AspectLabels) else "classes"]
    return protocol(Predictions.of(outputs, probabilities, data, list(range(len(data)))))


def _figures(names: list, right: np.ndarray, gold: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    columns = {
        "precision": percent(right, found),
        "recall": percent(right, gold),
        "f1": percent(2 * right, gold + found),
        "support": gold,
    }
    return {str(name): {c: v[i].item() for c, v in columns.items()} for i, name in enumerate(names)}


def _print(result: dict[str, Any], scores: dict[str, float]) -> None:
    unit = "targets" if "per_aspect" in result else "rows"  # a target's opinions are gathered
    title = f"{result['rows']:,} {unit} scored, {result['unscored_rows']:,} not scored"
    Grid(title, list(scores), [[f"{value:.2f}" for value in scores.values()]]).print()
    for key, title in (("per_class", "Each class"), ("per_aspect", "Detection of each aspect")):
        if key in result:
            rows = [
                [name, *(f"{f[c]:.1f}" for c in ("precision", "recall", "f1")), f"{f['support']:,}"]
                for name, f in result[key].items()
            ]
            Grid(title, ["", "precision", "recall", "f1", "support"], rows).print()
    names = list(map(str, result["classes"]))
    rows = [
        [name, *map(str, row)] for name, row in zip(names, result["confusion_matrix"], strict=True)
    ]
    Grid("Confusion matrix: true labels down, predictions across", ["", *names], rows).print()

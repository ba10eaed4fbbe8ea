"""`absa-lab evaluate`: a saved model's figures on a labelled file."""

import json
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, RowError, listed, naming
from absa_core.tasks.labels import label_key
from absa_core.text import text_key
from absa_lab.commands.source import InputFile, problem_lines, say
from absa_lab.models import saved_class
from experiments.evaluation.metrics import PROTOCOLS, Predictions, percent
from experiments.report.grid import Grid


def run(
    folder: Path, code: str | None, source: InputFile, renames: dict[str, str], as_json: bool
) -> None:
    kind = saved_class(folder, code)
    with source.open(kind.record_type) as reader:
        rows = reader.labelled()
    model, table = kind.load(folder), reader.table
    task, names = model.task_, {label_key(old): new for old, new in renames.items()}
    labels = [task.renamed(label, names) for label in rows.labels]
    with naming(table.name):
        task.check_names(labels, "Say which is which, as in --map YOURS=ITS, once for each")
    probabilities, statuses = model.predict_with_status(rows.records)
    problems = RowError.of_statuses(statuses)
    scored = [index for index, problem in enumerate(problems) if problem is None]
    lines = problem_lines(table, rows.rows, problems)
    if not scored:
        raise InputError("\n".join(["no row can be scored", *lines]))
    for line in lines:
        say(f"warning: not scored, and left out of the figures: {line}")
    seen = np.flatnonzero(model.seen_in_training(rows.take(scored).records))
    if len(seen):
        say(
            f"warning: {len(seen):,} of {len(scored):,} rows were also in training, so the figures "
            f"are too high ({table.unit} {listed([rows.rows[scored[i]].number for i in seen])})"
        )

    labels = [labels[index] for index in scored]
    records = rows.take(scored).records
    # Only rows with targets can make a text of mixed sentiment; other repeats are contradictions.
    texts = [text_key(r.text) if r.mentions else row for row, r in enumerate(records)]
    predictions = Predictions.of(task, probabilities[scored], labels, texts)
    scores = PROTOCOLS[task.protocol](predictions)
    mixed = int(predictions.is_mixed().sum()) if "mixed_accuracy" in scores else 0
    if not mixed:
        scores.pop("mixed_accuracy", None)
    detections = task.extended(labels).detections(predictions.gold, predictions.predicted)
    result: dict[str, Any] = scores | {
        "rows": len(scored),
        "unscored_rows": len(rows) - len(scored),
        **({"mixed_rows": mixed} if mixed else {}),
        "rows_seen_in_training": len(seen),
        "classes": predictions.classes,
        **{name: _figures(*detected) for name, detected in detections.items()},
        "confusion_matrix": predictions.confusion().tolist(),
    }
    if as_json:
        print(json.dumps(result, ensure_ascii=False, indent=1))
    else:
        _print(result, scores, task.unit)


def _figures(names: list, gold: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    right, gold, found = ((gold & found).sum(0), gold.sum(0), found.sum(0))
    columns = {
        "precision": percent(right, found),
        "recall": percent(right, gold),
        "f1": percent(2 * right, gold + found),
        "support": gold,
    }
    return {str(name): {c: v[i].item() for c, v in columns.items()} for i, name in enumerate(names)}


def _print(result: dict[str, Any], scores: dict[str, float], unit: str) -> None:
    title = f"{result['rows']:,} {unit} scored, {result['unscored_rows']:,} not scored"
    mixed = result.get("mixed_rows", 0)
    notes = [f"mixed_accuracy is on the {mixed:,} rows of texts whose targets differ in label."]
    Grid(
        title, list(scores), [[f"{value:.2f}" for value in scores.values()]], notes[:mixed]
    ).print()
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

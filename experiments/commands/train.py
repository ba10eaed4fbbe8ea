"""`absa-lab train`: trains on a user's file, and says how the model compares with baselines."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError
from absa_core.labels import distinct_labels, label_key
from absa_core.outputs import AspectLabels
from absa_core.progress import progress_bar
from absa_core.records import Labelled
from absa_core.text import text_key
from experiments.catalog import BASELINES
from experiments.commands.evaluate import headline_scores
from experiments.commands.source import InputFile, problem_lines, say
from experiments.report.grid import Grid

FEW_VALIDATION_ROWS = 100


def run(model: Any, source: InputFile, out: Path, overwrite: bool, tagger: bool | None) -> None:
    with source.open(model.record_type) as reader:
        rows = reader.labelled()
    try:
        problems = model.training_problems(rows.records)
    except InputError as error:
        raise InputError(f"{reader.table.name}: {error}") from None
    data = rows.take(index for index, problem in enumerate(problems) if problem is None)
    lines = problem_lines(reader.table, rows.rows, problems)
    if len(data) <= len(rows) / 2:
        raise InputError("\n".join([f"only {len(data)} of {len(rows)} rows can be used", *lines]))
    for line in lines:
        say(f"left out: {line}")
    try:
        outputs = model.outputs_type.learn(data)
    except InputError as error:
        raise InputError(f"{reader.table.name}: {error}") from None
    has_targets = getattr(outputs, "needs_target", reader.needs_target)
    if tagger and not has_targets:
        raise InputError(f"{reader.table.name}: --tagger needs a target in every row")
    _describe(data)
    _fit("epoch", model.epochs, partial(model.fit, data.records, data.labels))
    if has_targets and (bool(model.encoder) if tagger is None else tagger):
        marked = data.records + rows.skipped
        _fit("tagger epoch", model.epochs, partial(model.fit_tagger, marked, rows.untargeted))
    model.save(out, overwrite)
    for line in model.describe_input(data.records[:: max(len(data) // 5000, 1)]):
        print(line)
    source_name = f"{'Encoder' if model.encoder else 'Vectors'}: {model.source_names_['vectors']}"
    print(f"Saved epoch {model.best_epoch_} to {out}. {source_name}.")
    _compare(model, data)
    if trained := getattr(model, "tagger_", None):
        score = trained.history_[trained.best_epoch_ - 1]["validation_score"]
        quality = "" if score is None else f" (exact-span F1 {100 * score:.1f} on validation texts)"
        print(f"It also finds targets in reviews that mark none{quality}.")


def _describe(data: Labelled) -> None:
    by_aspect = isinstance(data.labels[0], dict)
    lists = {"labels": data.labels}
    if by_aspect:
        lists = {
            "labels": [polarity for row in data.labels for polarity in row.values()],
            "aspects": [aspect for row in data.labels for aspect in row],
        }
    print(f"{len(data):,} {'targets' if by_aspect else 'rows'}")
    for title, names in lists.items():
        counts = Counter(map(label_key, names))
        listed = (f"{name} {counts[label_key(name)]:,}" for name in distinct_labels(names))
        print(f"{title}: {', '.join(listed)}")
    copies = defaultdict(list)
    for record, label in zip(data.records, data.labels, strict=True):
        copies[text_key(record.text), label_key(getattr(record, "target", ""))].append(label)
    disputed = sum(len(set(map(label_key, labels))) > 1 for labels in copies.values())
    print(
        f"duplicates: {len(data) - len(copies):,} rows repeat another; "
        f"{disputed:,} texts have conflicting labels",
        flush=True,
    )


def _fit(title: str, epochs: int, fit: Callable[..., Any]) -> None:
    with progress_bar() as bar:
        task = bar.add_task("training, at the longest", total=epochs)

        def report(model: Any) -> None:
            epoch = model.history_[-1]
            score = epoch["validation_score"]
            validation = "" if score is None else f", validation {100 * score:.1f}"
            say(f"{title} {len(model.history_)}: loss {epoch['loss']:.3f}{validation}")
            bar.advance(task)

        fit(on_epoch=report)


def _compare(model: Any, data: Labelled) -> None:
    if not model.validation_rows_:
        print("Too few rows to hold any out, so the model's quality is unknown.")
        return
    held = data.take(model.validation_rows_)
    kept = data.take(np.setdiff1d(range(len(data)), model.validation_rows_))
    contenders = {"this model": model} | {
        name: variant.make().fit(kept.records, kept.labels) for name, variant in BASELINES.items()
    }
    scores = {
        name: headline_scores(estimator.outputs_, estimator.predict_proba(held.records), held)
        for name, estimator in contenders.items()
    }
    metrics = list(scores["this model"])
    Grid(
        f"Validation: {len(held):,} rows that share no text with training (they chose the epoch)",
        ["", *metrics],
        [[name, *(f"{values[m]:.1f}" for m in metrics)] for name, values in scores.items()],
    ).print()
    by_aspect = isinstance(model.outputs_, AspectLabels)
    leads = ["aspect_micro_f1", "sentiment_accuracy"] if by_aspect else ["macro_f1"]
    for lead in leads:
        print(_verdict({name: values[lead] for name, values in scores.items()}, lead))
    if len(held) < FEW_VALIDATION_ROWS:
        print(f"With {len(held)} validation rows, one row moves accuracy by {100 / len(held):.1f}.")


def _verdict(scores: dict[str, float], metric: str) -> str:
    rival = max(BASELINES, key=scores.__getitem__)
    gap = scores["this model"] - scores[rival]
    verdict = "beat" if gap > 0 else "LOST to" if gap < 0 else "tied with"
    return f"This model {verdict} the {rival} baseline ({gap:+.1f} {metric})."

"""`absa-lab train`: trains on a user's file, and says how the model compares with baselines."""

from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, naming
from absa_core.progress import progress_bar
from absa_core.readers.corrected import corrected
from absa_core.tasks.base import Task
from absa_core.tasks.labels import distinct_labels, label_key
from absa_core.tasks.records import Labelled
from absa_core.text import text_key
from absa_lab.commands.source import InputFile, say, usable_rows
from experiments.evaluation.metrics import METRICS, PROTOCOLS, Predictions
from experiments.report.grid import Grid
from experiments.specification import BASELINES

FEW_VALIDATION_ROWS = 100


def run(model: Any, source: InputFile, out: Path, overwrite: bool, tagger: bool | None) -> None:
    if tagger and not hasattr(model, "fit_tagger"):
        raise InputError(f"{type(model).__name__} takes no --tagger: it scores whole reviews")
    with source.open(model.record_type) as reader:
        reader = corrected(reader)
        rows = reader.labelled()
    with naming(reader.table.name):
        reading = model.learn_reading(rows.records)
    data = usable_rows(reader, rows, reading)
    with naming(reader.table.name):
        task = model.learn_task(data.labels)
        if tagger and not reading.needs_target:
            raise InputError("--tagger needs a target in every row")
    _describe(data, task)
    _fit("epoch", model.epochs, partial(model.fit, data.records, data.labels))
    model.save(out, overwrite)  # at once, so that stopping the tagger does not lose it
    for line in model.describe_input(data.records[:: max(len(data) // 5000, 1)]):
        print(line)
    sources = " ".join(f"{role.title()}: {name}." for role, name in model.source_names_.items())
    print(f"Saved epoch {model.best_epoch_} to {out}. {sources}")
    _compare(model, data)
    if reading.needs_target and (bool(model.encoder) if tagger is None else tagger):
        marked = data.records + rows.skipped
        try:
            _fit("tagger epoch", model.epochs, partial(model.fit_tagger, marked, rows.untargeted))
        except KeyboardInterrupt:
            say(f"{out} holds the classifier, without a tagger.")
            raise
        model.save(out, overwrite=True)
        score = model.tagger_.history_[model.tagger_.best_epoch_ - 1]["validation_score"]
        quality = "" if score is None else f" (exact-span F1 {100 * score:.1f} on validation texts)"
        print(f"It also finds targets in reviews that mark none{quality}.")


def _describe(data: Labelled, task: Task) -> None:
    print(f"{len(data):,} {task.unit}")
    for field, names in task.names_in(data.labels).items():
        counts = Counter(map(label_key, names))
        listed = (f"{name} {counts[label_key(name)]:,}" for name in distinct_labels(names))
        print(f"{field.replace('classes', 'labels')}: {', '.join(listed)}")
    copies = defaultdict(list)
    for record, label in zip(data.records, data.labels, strict=True):
        copies[text_key(record.text), label_key(record.target)].append(label)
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
    protocol = PROTOCOLS[model.task_.protocol]
    scores = {
        name: protocol(Predictions.of(one.task_, one.predict_proba(held.records), held.labels))
        for name, one in contenders.items()
    }
    metrics = METRICS[model.task_.protocol]
    Grid(
        f"Validation: {len(held):,} rows that share no text with training (they chose the epoch)",
        ["", *metrics],
        [[name, *(f"{values[m]:.1f}" for m in metrics)] for name, values in scores.items()],
    ).print()
    for lead in model.task_.lead_metrics:
        print(_verdict({name: values[lead] for name, values in scores.items()}, lead))
    if len(held) < FEW_VALIDATION_ROWS:
        print(f"With {len(held)} validation rows, one row moves accuracy by {100 / len(held):.1f}.")


def _verdict(scores: dict[str, float], metric: str) -> str:
    rival = max(BASELINES, key=scores.__getitem__)
    gap = scores["this model"] - scores[rival]
    verdict = "beat" if gap > 0 else "LOST to" if gap < 0 else "tied with"
    return f"This model {verdict} the {rival} baseline ({gap:+.1f} {metric})."

"""`absa_lab.analyse`, which the command of that name calls too."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, warn
from absa_core.readers import Columns
from absa_core.tasks.labels import label_key
from absa_core.tasks.records import Review, TargetedReview
from absa_lab.analysis.counting import row_counts
from absa_lab.analysis.findings import COMPLAINT, PRAISE, findings_in
from absa_lab.analysis.grouping import grouped
from absa_lab.analysis.groups import checked_columns
from absa_lab.analysis.result import Analysis
from absa_lab.analysis.topics import Topics
from absa_lab.commands.source import InputFile
from absa_lab.models import load


def analyse(
    data: Any,
    model: Any,
    *,
    by: str | Sequence[str] = (),
    topics: str | PathLike[str] | None = None,
    text_column: str = "text",
    encoding: str | None = None,
) -> Analysis:
    """Finds what reviews praise and complain about. They need no labels.

    Args:
        data: a DataFrame, or a file's path.
        model: an LCR-Rot model with the labels positive and negative, or its folder.
        by: columns to compare the reviews by. One of dates gives months.
        topics: a file of topics, in place of those that would be found.
    """
    listed = Topics.read(Path(topics)) if topics else None
    with InputFile.of(data, encoding, Columns(text=text_column)).open(Review) as reader:
        table = reader.table
        columns = checked_columns(table, [by] if isinstance(by, str) else by)
        model = load(Path(model)) if isinstance(model, str | PathLike) else model
        _check(model, has_topics=bool(listed))
        found = findings_in(reader, model, listed, columns)
    if not found.rows:
        causes = "; ".join(f"{count:,} {what}" for what, count in row_counts(found).items())
        raise InputError(f"{table.name}: no review to analyse. {causes or 'It has no rows'}")
    targets, notes = [m.target for m in found.mentions if m.target], [_errors_of(model)]
    if listed and (unmatched := listed.unmatched(targets)):
        notes.append(
            f"These terms of {Path(topics or '').name} match nothing: {', '.join(unmatched)}."
        )
        warn(notes[-1])
    about = {"source": Path(table.name).name, "language": model.language_, "unit": table.unit}
    return Analysis(found, listed or grouped(targets), about, notes)


def _check(model: Any, has_topics: bool) -> None:
    if getattr(model, "record_type", None) is not TargetedReview:
        raise InputError(f"analyse needs an lcr-rot model, and not a {type(model).__name__}")
    model.check_fitted()
    if not {PRAISE, COMPLAINT} <= set(map(label_key, model.classes_)):
        own = ", ".join(map(str, model.classes_))
        raise InputError(f"analyse needs the labels {PRAISE} and {COMPLAINT}; the model has {own}")
    if not (model.tagger_ or has_topics):
        raise InputError("the model cannot find targets: train it with --tagger, or give --topics")


def _errors_of(model: Any) -> str:
    def score(owner: Any) -> float | None:
        return owner and owner.history_[owner.best_epoch_ - 1]["validation_score"]

    if (accuracy := score(model)) is None:
        return "This model's error rate has not been measured: absa-lab evaluate does that."
    said = f"On reviews held out of its training, the model got {1 - accuracy:.0%} of labels wrong"
    if (f1 := score(model.tagger_)) is not None:
        said += f", and scored {100 * f1:.0f} out of 100 (F1) at finding the exact targets"
    return f"{said}. Expect more errors on another kind of review."

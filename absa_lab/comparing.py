"""`absa-lab compare`: any estimators on a user's files, through the runner of `reproduce`."""

from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, naming, warn
from absa_core.features.reading import Reading
from absa_core.progress import console
from absa_core.readers import Columns
from absa_core.tasks.kinds import task_for
from absa_core.tasks.records import AspectReview, Labelled, Record, Review, TargetedReview
from absa_core.tasks.splits import hold_out
from absa_core.text import text_key
from absa_lab.commands.source import InputFile, usable_rows
from absa_lab.models import estimator_named, instance_of
from experiments.baselines.foreign import Foreign
from experiments.corpora import Corpus, Split
from experiments.evaluation.metrics import METRICS
from experiments.papers import check_names
from experiments.report.comparison import Comparison
from experiments.runner.running import carry_out
from experiments.runner.runs import runs_of
from experiments.runner.store import Store
from experiments.specification import Experiment

TEST_SHARE = 0.2


def compare(
    data: Any,
    models: Sequence[Any] | Mapping[str, Any],
    *,
    test: Any = None,
    reference: str | None = None,
    seeds: int = 3,
    out: str | PathLike = "comparison",
    jobs: int | None = None,
    scheduler: str | None = None,
    encoding: str | None = None,
    **columns: str,
) -> Comparison:
    """Trains each model with each seed, scores it on the same test rows, and writes the tables.

    Args:
        data: a labelled file, or a DataFrame.
        models: estimators, their classes, or names such as "lcr-rot" and "mine.py:Mine". A dict
            gives them names of your own.
        test: another file or DataFrame. By default, a fifth of the texts of `data` are held out.
        reference: the model that the others are set against; by default, the first.
        out: a folder for the records and tables. Runs that are recorded there are not repeated.
        columns: the names of yours, as in `text_column="review"`.
    """
    if seeds < 1:
        raise InputError(f"seeds must be 1 or more, not {seeds}")
    estimators = _named(models)
    reference = (reference or next(iter(estimators))).rpartition(".py:")[2]
    check_names("model", [reference], list(estimators))
    check_names("option", list(columns), [f"{role}_column" for role in vars(Columns())])
    named = Columns(**{name.removesuffix("_column"): value for name, value in columns.items()})
    sources = [InputFile.of(part, encoding, named) for part in (data, test) if part is not None]
    with Store(Path(out)).claimed() as store:
        Comparison.check_folder(store)
        kind = _record_type(estimators, sources[0])
        split, language = _split(sources, kind)
        protocol, name = task_for(kind).protocol, (sources[0].path or Path("data")).stem
        plan = Experiment(name, protocol, METRICS[protocol], {}, kept_models={}, watched=())
        corpus = Corpus((), lambda seed: split, language)
        runs = [
            run
            for variant, estimator in estimators.items()
            for run in runs_of(name, plan, corpus, variant, estimator, seeds)
        ]
        comparison = Comparison(carry_out(runs, store, jobs, scheduler), store.root, reference)
        comparison.write()
    console.print(f"Wrote report.md, tables.tex, summary.json and differences.json to {out}")
    return comparison


def _named(models: Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(models, str) or not isinstance(models, Sequence | Mapping) or not models:
        raise InputError("models must be a list, or a dict by name, of one or more")
    found: dict[str, Any] = {}
    for given, model in (
        models.items() if isinstance(models, Mapping) else (("", m) for m in models)
    ):
        own = model if isinstance(model, str) else getattr(model, "__name__", type(model).__name__)
        estimator = estimator_named(own) if isinstance(model, str) else instance_of(model, own)
        name = given or own.rpartition(".py:")[2]
        name = next(
            n for n in [name, *(f"{name}-{i + 2}" for i in range(len(found)))] if n not in found
        )
        found[name] = estimator if hasattr(estimator, "behaviour") else Foreign(estimator)
    return found


def _record_type(estimators: dict[str, Any], source: InputFile) -> type[Record]:
    """The models say which question is asked. If none of them does, the file's columns do."""
    kinds = {e.record_type: name for name, e in estimators.items() if hasattr(e, "record_type")}
    if AspectReview in kinds and len(kinds) > 1:
        raise InputError(f"{' and '.join(kinds.values())} answer different questions")
    if kinds:
        return TargetedReview if TargetedReview in kinds else next(iter(kinds))
    with source.open(Review) as reader:
        has_aspects = any(reader.cell(row, "aspect") for row in reader.table.rows)
        return AspectReview if has_aspects else TargetedReview if reader.has_target else Review


def _split(sources: list[InputFile], kind: type[Record]) -> tuple[Split, str]:
    """All models get the same rows, so a row that ours cannot read is left out for all."""
    task, parts, reading = task_for(kind), list[Labelled](), None
    for source in sources:
        with source.open(kind) as reader:
            rows = reader.labelled()
        with naming(reader.table.name):
            reading = reading or Reading.learn(rows.records, kind)
        parts.append(usable_rows(reader, rows, reading))
        with naming(reader.table.name):
            task.learn(parts[0].labels).check_names(parts[-1].labels, "Use the same in both files")
    train, test = (
        parts if parts[1:] else map(parts[0].take, hold_out(parts[0], task, TEST_SHARE, 0))
    )
    if not test:
        raise InputError(f"{reader.table.name}: too few texts to hold any out; give --test")
    trained = {text_key(record.text) for record in train.records}
    if shared := sum(text_key(record.text) in trained for record in test.records):
        warn(f"{shared:,} of {len(test):,} test rows are also in training, so scores are too high")
    assert reading
    return Split(train, test), reading.language

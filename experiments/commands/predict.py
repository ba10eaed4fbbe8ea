"""`absa-lab predict`: the same rows, with a prediction, probabilities and a status."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, RowError
from absa_core.labels import NONE, label_index, label_key
from absa_core.outputs import AspectLabels
from absa_core.progress import counter
from absa_core.readers import Reader
from absa_core.readers.columns import column_key
from absa_core.records import Record, Review, target_key
from absa_core.saving import read_manifest
from experiments.commands.finding import Finder, Item
from experiments.commands.source import InputFile, say
from experiments.commands.terms import Terms
from experiments.commands.writers import write_rows
from experiments.models import saved_class

CHUNK, CHUNK_CHARACTERS = 8192, 4_000_000
SUMMARY_LINES = 40


def run(folder: Path, source: InputFile, out: Path | None, targets: Path | None) -> None:
    kind = saved_class(folder)
    if targets and kind.record_type is Review:
        raise InputError("--targets needs an lcr-rot or sentic model; cbsa scores whole reviews")
    terms = Terms(targets) if targets else None
    with source.open(kind.record_type) as reader:
        if not terms:
            Finder.check_early(reader, read_manifest(folder))
        model = kind.load(folder)
        finder, scorer = Finder(reader, model, terms), _Scorer(model, reader)
        added = [_unused(name, reader.table.columns) for name in finder.columns + scorer.columns]
        write_rows(out, reader.table.columns + added, scorer.rows(finder.items()))
    scorer.summarise()


def _chunks(items: Iterable[Item]) -> Iterator[list[Item]]:
    chunk: list[Item] = []
    characters = 0
    for item in items:
        chunk.append(item)
        characters += sum(map(len, item.row.cells))
        if len(chunk) == CHUNK or characters > CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


class _Scorer:
    def __init__(self, model: Any, reader: Reader) -> None:
        self.model, self.reader = model, reader
        outputs = model.outputs_
        self.aspects = outputs.aspects if isinstance(outputs, AspectLabels) else []
        self.aspect_index = label_index(self.aspects)
        names = product(self.aspects, outputs.classes) if self.aspects else zip(outputs.classes)
        probabilities = ["_".join(map(str, ["p", *name])) for name in names]
        self.columns = ["prediction", *probabilities, "status"]
        self.statuses: Counter[str] = Counter()
        self.first_row: dict[str, int] = {}
        self.spellings: dict[str, str] = {}
        self.counts: dict[str, Counter] = defaultdict(Counter)

    def rows(self, items: Iterable[Item]) -> Iterator[list[Any]]:
        with counter("rows") as advance:
            for chunk in _chunks(items):
                records = [self._checked(item) for item in chunk]
                probabilities, statuses = self.model.predict_with_status(records)
                labels = self.model.outputs_.decode(np.nan_to_num(probabilities))
                rounded = probabilities.reshape(len(chunk), -1).round(6).tolist()
                for item, label, values, status in zip(
                    chunk, labels, rounded, statuses, strict=True
                ):
                    cause = "ok, but cut" if status.startswith("ok:") else status.split(":")[0]
                    self.statuses[cause] += 1
                    self.first_row.setdefault(cause, item.row.number)
                    scored = status.startswith("ok")
                    added = (
                        [self._prediction(item, label), *values]
                        if scored
                        else [None] * (len(values) + 1)
                    )
                    yield [*item.row.cells, *item.found, *added, status]
                advance(len(chunk))

    def _asked_aspect(self, item: Item) -> str:
        return self.reader.cell(item.row, "aspect").strip() if self.aspects else ""

    def _checked(self, item: Item) -> Record | RowError:
        aspect = self._asked_aspect(item)
        if aspect and label_key(aspect) not in self.aspect_index:
            return RowError("unknown aspect: the model was not trained on it")
        return item.record

    def _prediction(self, item: Item, label: Any) -> str:
        """The cell's text; the label is counted for the summary on the way."""
        target = item.found[0] if item.found else None
        target = target and self.spellings.setdefault(target_key(target), target)
        if not self.aspects:
            self.counts[target or "all rows"][label] += 1
            return str(label)
        asked = self._asked_aspect(item)
        if asked:
            aspect = self.aspects[self.aspect_index[label_key(asked)]]
            label = {aspect: label.get(aspect, NONE)}
        for aspect, polarity in label.items():
            self.counts[f"{target}, {aspect}" if target else str(aspect)][polarity] += 1
        pairs = (str(polarity) if asked else f"{a}: {polarity}" for a, polarity in label.items())
        return "; ".join(pairs) or NONE

    def summarise(self) -> None:
        table = self.reader.table
        for cause, count in self.statuses.most_common():
            where = f" (first: {table.unit} {self.first_row[cause]})" * (cause != "ok")
            say(f"{count:>9,} {cause}{where}")
        ranked = sorted(self.counts.items(), key=lambda entry: -entry[1].total())
        for name, counts in ranked[:SUMMARY_LINES]:
            say(f"{name}: " + ", ".join(f"{n:,} {label}" for label, n in counts.most_common()))
        if len(ranked) > SUMMARY_LINES:
            say(f"and {len(ranked) - SUMMARY_LINES:,} rarer ones")


def _unused(name: str, columns: list[str]) -> str:
    """Our column's name, changed if the user has one like it."""
    while column_key(name) in map(column_key, columns):
        name = f"model_{name}"
    return name

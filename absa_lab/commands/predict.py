"""`absa-lab predict`: the same rows, with a prediction, probabilities and a status."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from absa_core.errors import InputError, listed
from absa_core.progress import counter
from absa_core.readers import Reader, Row
from absa_core.readers.corrected import AS_ABOVE
from absa_core.readers.table import column_key
from absa_core.serving.manifest import read_manifest
from absa_core.tasks.records import Review
from absa_core.text.targets import target_key
from absa_lab.analysis.topics import Topics
from absa_lab.commands.finding import Finder, Item
from absa_lab.commands.source import InputFile, say
from absa_lab.commands.writers import write_rows
from absa_lab.models import saved_class

SUMMARY_LINES = 40
WHOLE = "ok: no target found, so this is the whole review's sentiment"
LONG_CELL = 2000  # such a cell is not repeated for each of its row's targets


def run(
    folder: Path, code: str | None, source: InputFile, out: Path | None, targets: Path | None
) -> None:
    kind = saved_class(folder, code)
    if targets and kind.record_type is Review:
        raise InputError("--targets needs an lcr-rot or sentic model; cbsa scores whole reviews")
    terms = Topics.read(targets) if targets else None
    with source.open(kind.record_type) as reader:
        if not terms:
            Finder.check_early(reader, read_manifest(folder))
        model = kind.load(folder)
        finder, scorer = Finder(reader, model, terms), _Scorer(model, reader, terms)
        added = [_unused(name, reader.table.columns) for name in finder.columns + scorer.columns]
        write_rows(out, reader.table.columns + added, scorer.rows(finder.chunks()))
    scorer.summarise()


class _Scorer:
    def __init__(self, model: Any, reader: Reader, terms: Topics | None) -> None:
        self.model, self.task, self.reader, self.terms = model, model.task_, reader, terms
        self.found: set[str] = set()
        self.columns = ["prediction", *(f"p_{name}" for name in self.task.score_names), "status"]
        self.statuses: Counter[str] = Counter()
        self.first_row: dict[str, int] = {}
        self.spellings: dict[str, str] = {}
        self.counts: dict[str, Counter] = defaultdict(Counter)
        self.last_row: Row | None = None

    def rows(self, chunks: Iterable[list[Item]]) -> Iterator[list[Any]]:
        with counter("rows") as advance:
            for chunk in chunks:
                probabilities, statuses = self.model.predict_with_status(i.record for i in chunk)
                labels = self.task.decode(np.nan_to_num(probabilities))
                rounded = probabilities.reshape(len(chunk), -1).round(6).tolist()
                for item, label, values, status in zip(
                    chunk, labels, rounded, statuses, strict=True
                ):
                    status = WHOLE if item.is_whole and status.startswith("ok") else status
                    self._count_status(status, item.row)
                    added: list[Any] = [None] * (len(values) + 1)
                    if status.startswith("ok"):
                        added = [self._prediction(item, label), *values]
                    yield [*self._own_cells(item.row), *item.found, *added, status]
                advance(len(chunk))

    def _own_cells(self, row: Row) -> list[str]:
        is_repeat, self.last_row = row is self.last_row, row
        return (
            [AS_ABOVE if len(c) > LONG_CELL else c for c in row.cells] if is_repeat else row.cells
        )

    def _count_status(self, status: str, row: Row) -> None:
        cause, _, note = status.partition(": ")
        if status == WHOLE:
            cause = "ok, but with no target found"
        elif cause == "ok" and note:
            cause = "ok, but " + ("cut" if note.startswith("cut") else "with a damaged character")
        self.statuses[cause] += 1
        self.first_row.setdefault(cause, row.number)

    def _prediction(self, item: Item, label: Any) -> str:
        """The cell's text; the label is counted for the summary on the way."""
        target = item.found[0] if item.found else None
        if target and self.terms:
            self.found.add(target)
            target = self.terms.topic_of(target)
        target = target and self.spellings.setdefault(target_key(target), target)
        text, opinions = self.task.answer(label, self.reader.cell(item.row, "aspect").strip())
        rest = "whole reviews" if item.is_whole else "all rows"
        for about, name in opinions.items():
            self.counts[", ".join(filter(None, [target, str(about)])) or rest][name] += 1
        return text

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
        if self.terms and (unmatched := self.terms.unmatched(self.found)):
            say(f"Terms that match nothing: {listed(unmatched)}")


def _unused(name: str, columns: list[str]) -> str:
    """Our column's name, changed if the user has one like it."""
    while column_key(name) in map(column_key, columns):
        name = f"model_{name}"
    return name

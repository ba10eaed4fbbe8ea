"""From a table's columns to records and labels."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace

from absa_core.errors import InputError, RowError
from absa_core.labels import NONE, label_key
from absa_core.readers.table import Row, Table
from absa_core.records import (
    FIELDS,
    AspectReview,
    Labelled,
    Record,
    Review,
    TargetedReview,
    is_blank,
)
from absa_core.text import fold


@dataclass(frozen=True)
class Columns:
    """The user's name for each column that we read."""

    text: str = "text"
    label: str = "label"
    target: str = "target"
    aspect: str = "aspect"
    occurrence: str = "occurrence"
    start: str = "start"
    end: str = "end"


def column_key(name: str) -> str:
    return " ".join(fold(name).split())


class Reader:
    """Reads one kind of record from the rows of one table."""

    def __init__(self, table: Table, kind: type[Record], columns: Columns | None = None) -> None:
        self.table, self.kind, self.columns = table, kind, columns or Columns()
        keys = [column_key(name) for name in table.columns]
        self.index: dict[str, int] = {}
        for role, name in asdict(self.columns).items():
            if keys.count(column_key(name)) > 1:
                raise InputError(f"{table.name}: two columns are called {name!r}; rename one")
            if column_key(name) in keys:
                self.index[role] = keys.index(column_key(name))
            elif name != role:
                self.require(role)
        self.require("text")
        if "target" not in self.index and "end" not in self.index:
            self.index.pop("start", None)
        self.fields = FIELDS[:1] if kind is Review else FIELDS

    def require(self, role: str, hint: str = "") -> None:
        if role not in self.index:
            raise InputError(
                f"{self.table.name}: no column called {getattr(self.columns, role)!r}. "
                f"It has {', '.join(repr(name[:30]) for name in self.table.columns[:20])}; "
                f"name the right one with --{role}-column {hint}".strip()
            )

    @property
    def has_target(self) -> bool:
        return "start" in self.index or "target" in self.index

    @property
    def needs_target(self) -> bool:
        return self.kind is TargetedReview

    def require_target(self, hint: str = "") -> None:
        if not self.has_target:
            self.require("target", hint)

    def cell(self, row: Row, role: str) -> str:
        return row.cells[self.index[role]] if role in self.index else ""

    def record(self, row: Row) -> Record | RowError:
        if row.problem:
            return RowError(row.problem)
        try:
            return self.kind.of(*(self.cell(row, role) for role in self.fields))
        except RowError as error:
            return error.with_traceback(None)

    def labelled(self) -> "LabelledRows":
        """All the rows. An `AspectReview`'s opinions, one a row, are gathered into one label."""
        self.require("label")
        by_aspect = self.kind is AspectReview
        if by_aspect:
            self.require("aspect")
        elif self.needs_target:
            self.require_target()
        rows = [row for row in self.table.rows if any(map(str.strip, row.cells))]
        for row in rows:
            self._check_label(row, by_aspect)
        kept = [r for r in rows if self.cell(r, "label") not in self.table.skipped_labels]
        if len(kept) < len(rows):
            self.table.notes.append(f"{len(rows) - len(kept)} rows labelled conflict were left out")
        if not kept:
            raise InputError(f"{self.table.name}: no rows in it")
        if by_aspect:
            data = self._gather(kept)
        else:
            labels = [self.cell(row, "label") for row in kept]
            data = LabelledRows([self.record(row) for row in kept], labels, kept)
        skipped = (r for r in rows if self.cell(r, "label") in self.table.skipped_labels)
        return replace(data, skipped=[*map(self.record, skipped)], untargeted=self.table.untargeted)

    def _check_label(self, row: Row, by_aspect: bool) -> None:
        if row.problem:
            raise self.table.error(row, row.problem)
        label, aspect = self.cell(row, "label"), self.cell(row, "aspect")
        if is_blank(label):
            hint = f", or write {NONE} for no opinion" if by_aspect else ""
            raise self.table.error(row, f"the label is blank: fill it in or delete the row{hint}")
        if by_aspect and is_blank(aspect) and label_key(label) != NONE:
            raise self.table.error(row, f"the label is {label!r} but the aspect is blank")

    def _gather(self, rows: Iterable[Row]) -> "LabelledRows":
        data = LabelledRows([], [], [])
        place: dict[tuple, int] = {}
        repeated = contradicted = 0
        for row in rows:
            # A corpus's sentences are its units, even where two have the same words.
            sentence = row.number if self.table.unit == "sentence" else None
            key = (sentence, self.cell(row, "text").strip(), label_key(self.cell(row, "target")))
            if place.setdefault(key, len(data)) == len(data):
                data.records.append(self.record(row))
                data.labels.append({})
                data.rows.append(row)
            opinions, label = data.labels[place[key]], self.cell(row, "label")
            aspect = self.cell(row, "aspect").strip()
            earlier = [p for a, p in opinions.items() if label_key(a) == label_key(aspect)]
            if earlier:
                repeated += 1
                contradicted += label_key(earlier[0]) != label_key(label)
            elif aspect:
                opinions[aspect] = label
        if repeated:
            self.table.notes.append(
                f"{repeated} opinions repeat an aspect ({contradicted} with another label); "
                "the first label was kept"
            )
        return data


@dataclass(frozen=True)
class LabelledRows(Labelled):
    """With the row that each record came from, and what only a target tagger can learn from."""

    rows: list[Row] = field(default_factory=list)
    skipped: list[Record | RowError] = field(default_factory=list)  # for their labels
    untargeted: list[str] = field(default_factory=list)

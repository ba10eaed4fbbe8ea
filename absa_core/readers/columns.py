"""From a table's columns to records and labels."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from itertools import islice

from absa_core.errors import InputError, RowError, listed
from absa_core.readers.headers import HEADER_WITHIN
from absa_core.readers.table import REPEATED_HEADER, Row, Table, Typed, column_key
from absa_core.tasks.labels import NONE, label_key
from absa_core.tasks.records import (
    MAX_CHARACTERS,
    AspectReview,
    Labelled,
    Record,
    Review,
    TargetedReview,
    is_blank,
)
from absa_core.text.targets import target_key

_ONE_OPINION_A_ROW = (
    "If each aspect has a column of its own, reshape the file to one opinion a row, with the "
    "columns text, aspect and label"
)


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
        if not self._has_offsets():  # then they are the user's own, such as dates
            self.index.pop("start", None)

    def _has_offsets(self) -> bool:
        if self.columns.start != "start" or self.table.annotated:
            return True
        if "start" not in self.index or self.index.keys().isdisjoint(["target", "end"]):
            return False
        cells = [self.cell(row, "start").strip() for row in islice(self.table.rows, 100)]
        return not any(cells) or any(cell.removesuffix(".0").isdecimal() for cell in cells)

    def require(self, role: str, hint: str = "") -> None:
        if role not in self.index:
            key = column_key(getattr(self.columns, role))
            for row in islice(self.table.rows, HEADER_WITHIN * (role == "text")):
                if key in map(column_key, row.cells):
                    hint = f". If row {row.number} is the header, delete what is above it"
                    break
            raise InputError(
                f"{self.table.name}: no column called {getattr(self.columns, role)!r}. "
                f"It has {', '.join(repr(name[:30]) for name in self.table.columns[:20])}; "
                f"name the right one with --{role}-column{hint}"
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

    def marks_target(self, row: Row) -> bool:
        return not is_blank(self.cell(row, "target") + self.cell(row, "start"))

    def record(self, row: Row) -> Record | RowError:
        if row.problem:
            return RowError(row.problem)
        text, start = self.cell(row, "text"), self.cell(row, "start")
        if self.table.annotated and start and len(text) <= MAX_CHARACTERS:
            return self.kind.at(text, [(int(start), int(self.cell(row, "end")))])[0]
        try:
            return self.kind.of(*(self.cell(row, role) for role in self.kind.fields))
        except RowError as error:
            return error.with_traceback(None)

    def label(self, row: Row) -> str:
        """Annotation tools save a label as a list of one."""
        cell = self.cell(row, "label")
        if not (isinstance(cell, Typed) and isinstance(cell.value, list | dict)):
            return cell
        if isinstance(cell.value, dict) or len(cell.value) > 1:
            raise self.table.error(row, f"expected one label, but found {cell[:60]}")
        return "".join(map(str, cell.value))

    def labelled(self) -> LabelledRows:
        """All the rows. An `AspectReview`'s opinions, one a row, are gathered into one label."""
        by_aspect = self.kind is AspectReview
        reshape = f". {_ONE_OPINION_A_ROW}" * ("aspect" not in self.index)
        self.require("label", reshape * (by_aspect or len(self.table.columns) > 2))
        if by_aspect:
            self.require("aspect", reshape)
        elif self.needs_target:
            self.require_target()
        rows = [row for row in self.table.rows if any(map(str.strip, row.cells))]
        opinions = [row for row in rows if not self._has_no_opinion(row)]
        of_whole_texts = by_aspect and not all(map(self.marks_target, opinions))
        groups = defaultdict(list)
        for row in rows:
            groups[self._reason_to_leave_out(row, of_whole_texts)].append(row)
        kept = groups.pop("", [])
        for row in kept:
            self._check_label(row, by_aspect)
        for reason, left in groups.items():
            where = f"{self.table.unit} {listed([row.number for row in left])}"
            self.table.notes.append(f"{len(left):,} left out ({where}): {reason}")
        if not kept:
            raise InputError("; ".join([f"{self.table.name}: no rows in it", *self.table.notes]))
        return LabelledRows(
            *self._gather(kept) if by_aspect else self._one_by_one(kept),
            skipped=[*map(self.record, groups["labelled conflict"])],
            untargeted=[self.cell(row, "text") for row in groups["no opinion"]],
        )

    def _has_no_opinion(self, row: Row) -> bool:
        if self.kind is Review and not self.table.annotated:  # "none" may be one of its classes
            return False
        is_none = label_key(self.cell(row, "label")) in (NONE, "[]")
        return is_none and self.has_target and not self.marks_target(row)

    def _reason_to_leave_out(self, row: Row, of_whole_texts: bool) -> str:
        if row.problem == REPEATED_HEADER or (row.problem and self.table.annotated):
            return row.problem
        if label_key(self.cell(row, "label")) in self.table.skipped_labels:
            return "labelled conflict"
        return "no opinion" * (self._has_no_opinion(row) and not of_whole_texts)

    def _check_label(self, row: Row, by_aspect: bool) -> None:
        if row.problem:
            raise self.table.error(row, row.problem)
        label, aspect = self.label(row), self.cell(row, "aspect")
        if is_blank(label):
            hint = f", or write {NONE} for no opinion" if by_aspect else ""
            raise self.table.error(row, f"the label is blank: fill it in or delete the row{hint}")
        if by_aspect and is_blank(aspect) and label_key(label) != NONE:
            raise self.table.error(row, f"the label is {label!r} but the aspect is blank")

    def _one_by_one(self, rows: list[Row]) -> tuple[list, list, list[Row]]:
        return list(map(self.record, rows)), list(map(self.label, rows)), rows

    def _gather(self, rows: list[Row]) -> tuple[list, list, list[Row]]:
        gathered: dict[tuple, tuple[Record | RowError, dict[str, str], Row]] = {}
        repeated = contradicted = 0
        for row in rows:
            record = self.record(row)
            # A corpus's sentences are its units, even where two have the same words.
            sentence = row.number if self.table.annotated else None
            target = target_key(record.target) if isinstance(record, AspectReview) else row.number
            key = (sentence, self.cell(row, "text").strip(), target)
            _, opinions, _ = gathered.setdefault(key, (record, {}, row))
            aspect, label = self.cell(row, "aspect").strip(), self.label(row)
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
        records, labels, first_rows = map(list, zip(*gathered.values(), strict=True))
        return records, labels, first_rows


@dataclass(frozen=True)
class LabelledRows(Labelled):
    """With the row that each record came from, and what only a target tagger can learn from."""

    rows: list[Row] = field(default_factory=list)
    skipped: list[Record | RowError] = field(default_factory=list)  # for their labels
    untargeted: list[str] = field(default_factory=list)

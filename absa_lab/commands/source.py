"""A command's input: a file with its columns, or one text."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any

from absa_core.errors import InputError, RowError, listed
from absa_core.readers import Columns, Reader, Row, Table, open_table
from absa_core.readers.columns import LabelledRows
from absa_core.tasks.records import AspectReview, Labelled, Record, is_blank


@dataclass(frozen=True)
class InputFile:
    path: Path | None
    encoding: str | None
    columns: Columns
    given: Table | None = None

    def __post_init__(self) -> None:
        if self.path and str(self.path) != "-" and not self.path.exists():
            raise InputError(f"{self.path}: no such file")
        try:
            b"?".decode(self.encoding or "ascii", "ignore")
        except LookupError:
            raise InputError(
                f"no encoding called {self.encoding!r}; try utf-8 or gb18030"
            ) from None

    @classmethod
    def of(cls, data: Any, encoding: str | None, columns: Columns) -> InputFile:
        """From Python, it is a path or a DataFrame."""
        if isinstance(data, str | PathLike):
            return cls(Path(data), encoding, columns)
        if not hasattr(data, "itertuples"):
            raise InputError(f"expected a file's path or a DataFrame, not a {type(data).__name__}")
        values = enumerate(data.itertuples(index=False))
        rows = [Row(i, ["" if is_blank(v) else str(v) for v in row]) for i, row in values]
        table = Table("the DataFrame", list(map(str, data.columns)), lambda: rows, "position")
        return cls(None, None, columns, table)

    def or_text(self, text: str | None, target: str | None) -> InputFile:
        if text is None:
            if target is not None:
                raise InputError("--target goes with --text; for a file, use --targets or a column")
            if self.path is None and sys.stdin.isatty():
                raise InputError("give a FILE or --text")
            return self
        if self.path is not None:
            raise InputError("give a FILE or --text, not both")
        cells = {"text": text} | ({} if target is None else {"target": target})
        table = Table("--text", list(cells), lambda: [Row(1, list(cells.values()))])
        return replace(self, columns=Columns(), given=table)

    @contextmanager
    def open(self, kind: type[Record]) -> Iterator[Reader]:
        if self.given:
            yield Reader(self.given, kind, self.columns)
            return
        with open_table(
            self.path or Path("-"), self.columns.text, self.encoding, kind is AspectReview
        ) as table:
            yield Reader(table, kind, self.columns)
        for note in table.notes:
            say(f"{table.name}: {note}")


def say(message: str) -> None:
    """Standard output is kept for results."""
    print(message, file=sys.stderr)


def problem_lines(table: Table, rows: list[Row], problems: list[Any]) -> list[str]:
    """One line for each cause among the `RowError`s, naming its first rows."""
    return [
        f"{table.name}, {table.unit} {listed([rows[i].number for i in found])}: {cause}"
        for cause, found in RowError.by_cause(problems).items()
    ]


def usable_rows(reader: Reader, rows: LabelledRows, reading: Any) -> Labelled:
    """Those that `reading` can read. The others are named."""
    read = reading.read(rows.records)
    data = rows.take(index for index, row in enumerate(read) if not isinstance(row, RowError))
    lines = problem_lines(reader.table, rows.rows, read)
    if len(data) <= len(rows) / 2:
        raise InputError("\n".join([f"only {len(data)} of {len(rows)} rows can be used", *lines]))
    for line in lines:
        say(f"left out: {line}")
    return data

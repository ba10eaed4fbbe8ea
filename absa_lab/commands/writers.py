"""Writes rows as they come. A file appears only when it is complete."""

import csv
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path
from typing import IO, Any

from absa_core.errors import InputError
from absa_core.readers.table import Typed
from absa_core.storage.drafts import atomic, claim

EXCEL_ROWS, EXCEL_CELL = 1_048_576, 32_767
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"\s*[+-]?[\d.,]*\s*")


@contextmanager
def claimed_output(
    out: Path | None, overwrite: bool, suffixes: Sequence[str], inputs: Iterable[Path | None]
) -> Iterator[None]:
    """Checks `--out` before any work is done, and keeps other commands from it meanwhile."""
    if out is None:
        yield
        return
    if out.suffix.lower() not in suffixes or out.is_dir():
        raise InputError(f"{out}: --out must be a file ending in {', '.join(suffixes)}")
    with claim(out):
        if out.exists() and any(path and path.exists() and out.samefile(path) for path in inputs):
            raise InputError(f"{out} is also the input: choose another name")
        if out.exists() and not overwrite:
            raise InputError(f"{out} already exists: choose another name, or use --overwrite")
        yield


def write_rows(out: Path | None, columns: list[str], rows: Iterable[list[Any]]) -> None:
    if out is None:
        _write_csv(sys.stdout, columns, rows, ",")
        return
    suffix = out.suffix.lower()
    with atomic(out) as draft:
        if suffix == ".xlsx":
            _write_xlsx(draft, {None: chain([columns], rows)})
        elif suffix == ".jsonl":
            if len(set(columns)) < len(columns):
                raise InputError(f"{out}: JSON cannot hold two columns of one name; write a .csv")
            with draft.open("w", encoding="utf-8") as file:
                for row in rows:
                    values = dict(zip(columns, map(_for_json, row), strict=True))
                    print(json.dumps(values, ensure_ascii=False), file=file)
        else:  # without the byte order mark, Excel misreads anything beyond ASCII
            with draft.open("w", encoding="utf-8-sig", newline="") as file:
                _write_csv(file, columns, rows, "\t" if suffix == ".tsv" else ",")


def write_sheets(out: Path, tables: Mapping[str, Iterable[dict[str, Any]]]) -> None:
    """A workbook with a sheet for each table. A table's first line names its columns."""

    def rows(lines: Iterable[dict[str, Any]]) -> Iterator[list[Any]]:
        for number, line in enumerate(lines):
            yield from [list(line)] * (number == 0) + [list(line.values())]

    with atomic(out) as draft:
        _write_xlsx(draft, {name: rows(lines) for name, lines in tables.items()})


def _for_json(cell: Any) -> Any:
    return cell.value if isinstance(cell, Typed) and cell.number_format is None else cell


def _write_csv(file: IO[str], columns: list[str], rows: Iterable[list], delimiter: str) -> None:
    writer = csv.writer(file, delimiter=delimiter, lineterminator="\n")
    # The csv module quotes a lone carriage return only if it is part of the line ending.
    quoting = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for row in chain([columns], rows):
        cells = [_inert(cell) if isinstance(cell, str) else cell for cell in row]
        has_return = any("\r" in cell for cell in cells if isinstance(cell, str))
        (quoting if has_return else writer).writerow(cells)


def _inert(cell: str) -> str:
    """A spreadsheet would run `=1+1`; after an apostrophe it stays text."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NUMBER.fullmatch(cell) else cell


def _write_xlsx(path: Path, sheets: Mapping[Any, Iterable[list[Any]]]) -> None:
    import xlsxwriter

    options = {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True}
    book = xlsxwriter.Workbook(path, options)
    style = cache(lambda number_format: book.add_format({"num_format": number_format}))
    for name, rows in sheets.items():
        _fill(book.add_worksheet(name), rows, style, path)
    try:
        book.close()
    except xlsxwriter.exceptions.FileCreateError as error:
        raise error.args[0] from None  # the OSError that it wraps


def _fill(sheet: Any, rows: Iterable[list[Any]], style: Callable[[str], Any], path: Path) -> None:
    sheet.freeze_panes(1, 0)
    for number, row in enumerate(rows):
        if number >= EXCEL_ROWS:
            raise InputError(f"{path.name}: Excel holds only {EXCEL_ROWS:,} rows; write a .csv")
        for cell in (c for c in row if isinstance(c, str) and len(c) > EXCEL_CELL):
            raise InputError(
                f"{path.name}: Excel holds {EXCEL_CELL:,} characters in a cell, and the one that "
                f"starts {cell[:40]!r} has {len(cell):,}; write a .csv"
            )
        for column, cell in enumerate(row):
            if isinstance(cell, Typed) and cell.number_format:
                sheet.write(number, column, cell.value, style(cell.number_format))
            elif cell not in (None, ""):
                (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)

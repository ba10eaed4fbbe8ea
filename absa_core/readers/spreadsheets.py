"""CSV, TSV and xlsx. Every cell stays the text that it is: `007` and `NA` too."""

import csv
import datetime
import zipfile
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import IO, Any

from absa_core.errors import InputError
from absa_core.readers.columns import column_key
from absa_core.readers.decoding import MAX_LINE
from absa_core.readers.table import Row, Table, Typed

HEADER_WITHIN = 30  # rows; a title may stand above the header
MAX_UNPACKED_BYTES = 2 << 30
_DELIMITERS = ",\t;|"


def read_delimited(name: str, lines: Iterator[str], text_column: str) -> Table:
    """The delimiter is the one that reveals the text column's name."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    head = list(islice(lines, HEADER_WITHIN))
    found = find_header(head, text_column)
    if found:
        skipped, delimiter = found
    else:  # only so that the error can list the columns
        delimiter = max(_DELIMITERS, key="".join(head[:4]).count)
        skipped = next((index for index, line in enumerate(head[:4]) if delimiter in line), 0)
    rows = _split(name, chain(head[skipped:], lines), delimiter, skipped + 1)
    return _under_header(name, rows)


def find_header(lines: list[str], text_column: str) -> tuple[int, str] | None:
    for index, line in enumerate(lines):
        splits = {
            d: next(csv.reader([line], delimiter=d, skipinitialspace=True), []) for d in _DELIMITERS
        }
        fitting = [d for d, cells in splits.items() if _names(cells, text_column)]
        if fitting:
            return index, max(fitting, key=lambda delimiter: len(splits[delimiter]))
    return None


def _split(name: str, lines: Iterator[str], delimiter: str, first: int) -> Iterator[Row]:
    """Rows, where a quote that is never properly closed is plain text and swallows no others."""
    returned: list[str] = []  # lines to be read again, last first
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.pop() if returned else next(lines, "")):
            taken.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        return csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=True)

    reader, number = parser(), first
    while True:
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            returned.extend(reversed(taken[1:]))
            cells, reader = taken[0].rstrip("\r\n").split(delimiter), parser()
        yield Row(number, cells)
        number += 1


def read_workbook(name: str, file: IO[bytes], text_column: str) -> Table:
    """The one visible sheet that has the text column."""
    import openpyxl

    try:
        if sum(item.file_size for item in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks to over {MAX_UNPACKED_BYTES >> 30} GB; save as CSV")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{name}: not a readable xlsx file ({error})") from None
    sheets = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    headers: dict[Any, int] = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs save wrong ones
        for row in islice(_sheet_rows(name, sheet), HEADER_WITHIN):
            if _names(row.cells, text_column):
                headers.setdefault(sheet, row.number - 1)
    if len(headers) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in headers)
        raise InputError(f"{name}: the sheets {titles} all have reviews; save one as its own file")
    sheet, skipped = next(iter(headers.items()), (book.worksheets[0], 0))
    return _under_header(name, islice(_sheet_rows(name, sheet), skipped, None))


def _sheet_rows(name: str, sheet: Any) -> Iterator[Row]:
    number = 0
    try:
        for number, cells in enumerate(sheet.iter_rows(), start=1):
            yield Row(number, list(map(_as_shown, cells)))
    except Exception as error:
        raise InputError(f"{name}, row {number + 1}: the sheet is damaged ({error})") from None


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return value or ""
    text = str(value)
    if isinstance(value, int) and not cell.number_format.strip("0"):  # 7 shown as 007
        text = text.zfill(len(cell.number_format))
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        text = str(value.date())
    return Typed.of(text, value, cell.number_format)


def _names(cells: list[str], column: str) -> bool:
    return column_key(column) in map(column_key, cells)


def _under_header(name: str, rows: Iterator[Row]) -> Table:
    header = next((row.cells for row in rows if any(row.cells)), None)
    if header is None:
        raise InputError(f"{name}: the file is empty")
    return Table(name, header, _fitted(rows, header))


def _fitted(rows: Iterable[Row], header: list[str]) -> Iterator[Row]:
    """Rows as wide as the header. Empty rows at the end, which spreadsheets leave, are dropped."""
    width, first_empty = len(header), None
    for number, cells, _ in rows:
        if not any(map(str.strip, cells)):
            first_empty = first_empty or number
            continue
        for empty in range(first_empty or number, number):
            yield Row(empty, [""] * width)
        first_empty, problem = None, ""
        if any(map(str.strip, cells[width:])):
            if width > 1:
                problem = f"bad row: {len(cells)} cells under {width} columns; is a comma unquoted?"
            cells = [*cells[: width - 1], ",".join(cells[width - 1 :])]
        yield Row(number, cells[:width] + [""] * (width - len(cells)), problem)

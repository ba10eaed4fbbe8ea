"""Excel's xlsx, with each cell as it is shown."""

import datetime
import re
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

import openpyxl
from openpyxl.utils import range_boundaries
from openpyxl.utils.escape import unescape

from absa_core.errors import InputError
from absa_core.readers.headers import HEADER_WITHIN, header_index, under_header
from absa_core.readers.table import Row, Table, Typed

MAX_UNPACKED_BYTES = 2 << 30
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_workbook(name: str, file: IO[bytes], text_column: str) -> Table:
    """The one visible sheet that has the text column."""
    try:
        archive = zipfile.ZipFile(file)
        if "[Content_Types].xml" not in archive.namelist():
            raise InputError(f"{name} is a zip archive, not an xlsx file: unzip it, or save as CSV")
        if sum(item.file_size for item in archive.infolist()) > MAX_UNPACKED_BYTES:
            raise InputError(f"{name}: unpacks to over {MAX_UNPACKED_BYTES >> 30} GB; save as CSV")
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
    except InputError:
        raise
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise InputError(f"{name}: not a readable xlsx file ({error})") from None
    headers: dict[Any, int] = {}
    for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
        sheet.reset_dimensions()  # some programs save wrong ones
        head = [row.cells for row in islice(_rows(name, sheet, {}), HEADER_WITHIN)]
        if (index := header_index(head, text_column)) is not None:
            headers[sheet] = index
    if len(headers) > 1:
        titles = ", ".join(repr(sheet.title) for sheet in headers)
        raise InputError(f"{name}: the sheets {titles} all have reviews; save one as its own file")
    sheet, skipped = next(iter(headers.items()), (book.worksheets[0], 0))
    merged = _merged_cells(archive, sheet, below=skipped + 1)
    return under_header(
        name, lambda: islice(_rows(name, sheet, merged), skipped, None), text_column
    )


def _merged_cells(archive: zipfile.ZipFile, sheet: Any, below: int) -> dict[int, list[tuple]]:
    """For each row in which merged cells start: their column, from 0, and last row.

    openpyxl tells this only if it holds the whole sheet in memory.
    """
    merged, tail = defaultdict[int, list[tuple]](list), b""
    with archive.open(sheet._worksheet_path) as xml:
        while block := xml.read(1 << 20):
            for cells in _MERGED.findall(tail + block):
                column, first, _, last = range_boundaries(cells.decode())
                merged[first] += [(column - 1, last)] * (first > below)
            tail = block[-64:]
    return merged


def _rows(name: str, sheet: Any, merged: dict[int, list[tuple]]) -> Iterator[Row]:
    """A cell that is merged over several rows stands in each of them."""
    number, size = 0, 0
    carried: dict[int, tuple[str, int]] = {}
    try:
        for number, stored in enumerate(sheet.iter_rows(), start=1):
            size = max(size, len(stored))  # a sheet leaves out the empty cells at a row's end
            cells = [*map(_as_shown, stored), *[""] * (size - len(stored))]
            carried |= {c: (cells[c], last) for c, last in merged.get(number, []) if c < size}
            for column, (cell, last) in carried.items():
                if number <= last:
                    cells[column] = cell
            yield Row(number, cells)
    except Exception as error:
        raise InputError(f"{name}, row {number + 1}: the sheet is damaged ({error})") from None


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None or isinstance(value, str):
        return unescape(value or "").replace("\r\n", "\n")
    text = str(value)
    if isinstance(value, int) and not cell.number_format.strip("0"):  # 7 shown as 007
        text = text.zfill(len(cell.number_format))
    elif isinstance(value, datetime.datetime) and value.time() == datetime.time():
        text = str(value.date())
    return Typed.of(text, value, cell.number_format)

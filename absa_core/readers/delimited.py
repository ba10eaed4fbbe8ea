"""CSV and TSV. Every cell stays the text that it is: `007` and `NA` too."""

import csv
import re
from collections.abc import Callable, Iterator
from itertools import count, islice

from absa_core.errors import InputError
from absa_core.readers.decoding import MAX_LINE
from absa_core.readers.headers import HEADER_WITHIN, are_names, header_index, under_header, width
from absa_core.readers.table import Row, Table

_DELIMITERS = ",\t;|"
_PLAIN_CELL = re.compile(r"[\w.-]+", re.ASCII)


def read_delimited(name: str, lines: Callable[[], Iterator[str]], text_column: str) -> Table:
    """The delimiter is the one that reveals the text column's name."""
    head = list(islice(lines(), HEADER_WITHIN))
    found = _find_header(head, text_column)
    if found:
        skipped, delimiter = found
    else:  # only so that the error can list the columns
        delimiter = max(_DELIMITERS, key="".join(head[:4]).count)
        skipped = next((index for index, line in enumerate(head[:4]) if delimiter in line), 0)
    return under_header(
        name, lambda: _split(name, islice(lines(), skipped, None), delimiter, skipped), text_column
    )


def is_delimited(head: list[str], text_column: str) -> bool:
    """For a file whose suffix does not say: a header of names, over rows that fit it."""
    found = _find_header(head, text_column)
    if not found:  # but tabs in every line make a table, whose columns the error will list
        return all("\t" in line.strip() for line in head if line.strip())
    header, *rows = (cells for cells in _cells(head[found[0] :], found[1]) if width(cells))
    if len(header) == 1:
        return not "".join(head[: found[0]]).strip()
    return are_names(header) and 2 * sum(len(row) == len(header) for row in rows) >= len(rows)


def _find_header(lines: list[str], text_column: str) -> tuple[int, str] | None:
    fitting = []
    for delimiter in _DELIMITERS:
        rows = [[] if line.startswith("sep=") else _cells([line], delimiter)[0] for line in lines]
        if (index := header_index(rows, text_column)) is not None:
            fitting.append((index, -len(rows[index]), _DELIMITERS.index(delimiter)))
    return (min(fitting)[0], _DELIMITERS[min(fitting)[2]]) if fitting else None


def _cells(lines: list[str], delimiter: str) -> list[list[str]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))
    return list(csv.reader(lines, delimiter=delimiter, skipinitialspace=True))


def _split(name: str, lines: Iterator[str], delimiter: str, skipped: int) -> Iterator[Row]:
    """Rows, where a quote that is never properly closed is plain text and swallows no others."""
    header = next(lines, "")
    returned = [header]  # lines to be read again, last first
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := (returned.pop() if returned else next(lines, "")):
            taken.append(line)
            yield line

    def parser() -> Iterator[list[str]]:
        # A space after a delimiter belongs to the cell, unless the header is typed with one.
        spaced = f"{delimiter} " in header
        return csv.reader(feed(), delimiter=delimiter, strict=True, skipinitialspace=spaced)

    reader, line_number = parser(), skipped + 1
    for number in count(skipped + 1):
        line_number += len(taken)
        taken.clear()
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            returned.extend(reversed(taken[1:]))
            del taken[1:]
            cells, reader = taken[0].rstrip("\r\n").split(delimiter), parser()
        else:
            if len(taken) > 1 and _are_rows(taken, delimiter, len(cells)):
                raise InputError(
                    f"{name}, line {line_number}: a quote opens here and takes in what look like "
                    f"rows, up to line {line_number + len(taken) - 1:,}. Close it or take it out"
                )
        yield Row(number, cells)


def _are_rows(lines: list[str], delimiter: str, size: int) -> bool:
    """Each line has all the cells, and some column is as plain as labels and numbers are."""
    rows = [line.rstrip("\r\n").split(delimiter) for line in lines if line.strip()]
    if size == 1 or any(len(row) != size for row in rows):
        return False
    columns = zip(*rows, strict=True)
    return delimiter == "\t" or any(all(map(_PLAIN_CELL.fullmatch, c)) for c in columns)

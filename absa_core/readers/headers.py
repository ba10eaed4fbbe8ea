"""Finds the header of a sheet or a CSV file, and fits the rows under it."""

from collections.abc import Callable, Iterator, Sequence
from itertools import dropwhile

from absa_core.errors import InputError
from absa_core.readers.table import REPEATED_HEADER, Row, Table, column_key

HEADER_WITHIN = 30  # rows; a title may stand above the header
_USUAL_NAMES = {"id", "label", "target", "aspect"}


def header_index(rows: Sequence[list[str]], column: str) -> int | None:
    """The row that names `column`, if only titles stand above it. A review may say "text" too."""
    for index, cells in enumerate(rows):
        if column_key(column) in map(column_key, cells):
            above = [width(row) for row in rows[:index]]
            is_first = all(size < width(cells) for size in above)
            is_titled = width(cells) == sum(above) == 1 and above[-1] == 0
            names = set(map(column_key, cells)) - {column_key(column)}
            return index if is_first or is_titled or names & _USUAL_NAMES else None
    return None


def are_names(cells: list[str]) -> bool:
    """Short, and neither numbers nor dates."""
    return all(len(cell.split()) <= 3 and not cell.strip()[:1].isdigit() for cell in cells)


def width(cells: list[str]) -> int:
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def under_header(name: str, read: Callable[[], Iterator[Row]], text_column: str) -> Table:
    """`read` gives the rows from the header on."""

    def filled() -> Iterator[Row]:
        return dropwhile(lambda row: not width(row.cells), read())

    header = next(filled(), None)
    if header is None:
        raise InputError(f"{name}: the file is empty")
    notes = [f"the header is row {header.number}; what is above it is not read"]
    table = Table(name, header.cells, lambda: _fitted(filled(), text_column))
    table.notes += notes * (header.number > 1)
    return table


def _fitted(rows: Iterator[Row], text_column: str) -> Iterator[Row]:
    """Rows as wide as the header. Empty rows at the end, which spreadsheets leave, are dropped."""
    header = next(rows).cells
    keys, size, first_empty = list(map(column_key, header)), len(header), None
    text = keys.index(column_key(text_column)) if column_key(text_column) in keys else 0
    # People leave out empty cells at a row's end, but a lone cell is what a broken line leaves.
    fewest = max(text + 1, min(width(header), 2))
    for number, cells, _ in rows:
        if not width(cells):
            first_empty = first_empty or number
            continue
        for empty in range(first_empty or number, number):
            yield Row(empty, [""] * size)
        first_empty, problem = None, ""
        if len(cells) < fewest:
            problem = f"bad row: only {len(cells)} of {size} cells; is a line break unquoted?"
        elif width(cells) > size:
            if size > 1:
                problem = f"bad row: {len(cells)} cells under {size} columns; is a comma unquoted?"
            cells = [*cells[: size - 1], ",".join(cells[size - 1 :])]
        elif len(cells[text]) < 100 and column_key(cells[text]) == keys[text]:
            problem = REPEATED_HEADER * (list(map(column_key, cells)) == keys)
        yield Row(number, cells[:size] + [""] * (size - len(cells)), problem)

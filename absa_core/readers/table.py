"""What every reader returns: named columns, and rows of text that arrive one at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from absa_core.errors import InputError
from absa_core.text import fold

REPEATED_HEADER = "repeated header"


class Typed(str):
    """A cell's text that remembers the number or date it was, so that output can keep its type."""

    value: Any
    number_format: str | None  # None if it is from JSON

    @classmethod
    def of(cls, text: str, value: Any, number_format: str | None = None) -> Typed:
        cell = cls(text)
        cell.value, cell.number_format = value, number_format
        return cell


class Row(NamedTuple):
    number: int  # where a person finds it: a line, a sheet's row, a sentence
    cells: list[str]
    problem: str = ""  # why the row could not be read in full


@dataclass
class Table:
    name: str
    columns: list[str]
    read: Callable[[], Iterable[Row]]
    unit: str = "row"  # what `Row.number` counts
    annotated: bool = False  # one of the field's formats, whose offsets are right as they are
    skipped_labels: tuple[str, ...] = ()  # that the format's users leave out, by convention
    notes: list[str] = field(default_factory=list)  # what the reader repaired or passed over

    @property
    def rows(self) -> Iterator[Row]:
        """From the first row, each time. Read it in one place at a time."""
        return iter(self.read())

    def error(self, row: Row, cause: object) -> InputError:
        return InputError(f"{self.name}, {self.unit} {row.number}: {cause}")


def column_key(name: str) -> str:
    return " ".join(fold(name).split())

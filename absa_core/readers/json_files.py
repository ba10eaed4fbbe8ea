"""JSON Lines, and JSON files that hold a list of rows."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import starmap
from typing import Any

from absa_core.errors import InputError
from absa_core.readers.annotation_tools import as_rows
from absa_core.readers.benchmarks import read_arts, read_sentihood
from absa_core.readers.table import Row, Table, Typed

MAX_COLUMNS = 1000


def read_json(name: str, text: str) -> Table:
    try:
        content = _parse(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: not valid JSON ({error})") from None
    items = list(content.values()) if isinstance(content, dict) else content
    first = items[0] if isinstance(items, list) and items else None
    if isinstance(content, list) and isinstance(first, dict) and "opinions" in first:
        return read_sentihood(name, content)
    if isinstance(content, dict) and isinstance(first, dict) and "term" in first:
        return read_arts(name, content)
    if not isinstance(content, list):
        raise InputError(f"{name}: expected a JSON list of rows")
    return _of_objects(name, lambda: enumerate(content, start=1), "entry")


def read_json_lines(name: str, lines: Callable[[], Iterator[str]]) -> Table:
    def objects() -> Iterator[tuple[int, Any]]:
        for number, line in enumerate(lines(), start=1):
            try:
                if line.strip():
                    yield number, _parse(line)
            except ValueError, RecursionError:
                yield number, line.strip().encode()

    return _of_objects(name, objects, "line")


def _parse(text: str) -> Any:
    return json.loads(text, strict=False)


def _of_objects(name: str, objects: Callable[[], Iterable[tuple[int, Any]]], unit: str) -> Table:
    """Reads twice, so that a key which only the last row has is a column too."""
    columns: dict[str, None] = {}

    def items() -> Iterator[tuple[int, Any]]:
        return ((number, row) for number, item in objects() for row in as_rows(item))

    for number, item in items():
        if isinstance(item, dict | str):
            columns |= dict.fromkeys(item if isinstance(item, dict) else ["text"])
        if len(columns) > MAX_COLUMNS:
            raise InputError(f"{name}, {unit} {number}: over {MAX_COLUMNS} different keys")
    if not columns:
        raise InputError(f"{name}: no {unit} holds a valid JSON object")

    def row(number: int, item: Any) -> Row:
        item = {"text": item} if isinstance(item, str) else item
        if isinstance(item, dict):
            return Row(number, [_cell(item.get(column)) for column in columns])
        cells = [item.decode() if isinstance(item, bytes) else _cell(item)]
        return Row(number, cells + [""] * (len(columns) - 1), "bad row: not a valid JSON object")

    return Table(name, list(columns), lambda: starmap(row, items()), unit)


def _cell(value: Any) -> str:
    if value is None or value != value:  # null or NaN
        return ""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    whole = text.encode(errors="replace").decode()  # JSON can hold half of an emoji
    return whole if isinstance(value, str) or whole != text else Typed.of(text, value)

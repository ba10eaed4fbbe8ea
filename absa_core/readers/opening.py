"""Opens a file, a folder or standard input with the reader that fits it."""

import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from itertools import islice
from pathlib import Path
from typing import IO

from absa_core.errors import InputError
from absa_core.readers.benchmarks import read_semeval, read_three_lines, read_triplets
from absa_core.readers.decoding import MAX_LINE, encoding_of, text_lines
from absa_core.readers.delimited import is_delimited, read_delimited
from absa_core.readers.headers import HEADER_WITHIN
from absa_core.readers.json_files import read_json, read_json_lines
from absa_core.readers.table import Row, Table

MAX_BYTES = 8 << 30  # of a file that is streamed
MAX_WHOLE_BYTES = 256 << 20  # of XML and JSON, which are held in memory
_NOT_TEXT = {
    b"\xd0\xcf\x11\xe0": "an old or locked Excel file",
    b"%PDF": "a PDF",
    b"\x1f\x8b": "gzipped",
}


@contextmanager
def open_table(
    path: Path, text_column: str = "text", encoding: str | None = None, aspects: bool = False
) -> Iterator[Table]:
    """`-` is standard input. The format is told from the first lines, helped by the suffix.

    `aspects` picks the categories of an XML file that marks targets as well.
    """
    if path.is_dir():
        yield _read_folders(path, text_column, encoding)
        return
    name = "standard input" if str(path) == "-" else str(path)
    with ExitStack() as stack:
        try:
            file = sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        except OSError as error:
            raise InputError(f"{name}: {error.strerror}") from None
        if not path.is_file():  # a pipe cannot be read twice
            source, file = file, stack.enter_context(tempfile.TemporaryFile())
            while file.tell() <= MAX_BYTES and (block := source.read(1 << 20)):
                file.write(block)
        yield _read(name, path.suffix.lower(), file, text_column, encoding, aspects)


def _read(
    name: str, suffix: str, file: IO[bytes], text_column: str, encoding: str | None, aspects: bool
) -> Table:
    _check_size(name, file, MAX_BYTES)
    magic = file.read(4)
    if magic == b"PK\x03\x04":
        from absa_core.readers.workbooks import read_workbook  # openpyxl is slow to import

        return read_workbook(name, file, text_column)
    for start, kind in _NOT_TEXT.items():
        if magic.startswith(start):
            raise InputError(f"{name} is {kind}: save it as CSV or xlsx")
    lines = _lines_of(name, file, encoding)
    head = list(islice(lines(), HEADER_WITHIN))
    filled = [line.strip() for line in head if line.strip()]
    if not filled:
        raise InputError(f"{name}: the file is empty")
    if "".join(filled).count("\0") > len(filled):  # a database export may have a stray one
        raise InputError(f"{name} is not a text file: save it as CSV or xlsx")
    first = filled[0]
    if first.lower().startswith(("<!doctype html", "<html", "<table")):
        raise InputError(f"{name} is a web page: open it in a spreadsheet, and save as CSV or xlsx")
    if suffix in (".csv", ".tsv"):
        return read_delimited(name, lines, text_column)
    if suffix == ".xml" or first.startswith(("<?xml", "<sentences", "<Reviews")):
        _check_size(name, file, MAX_WHOLE_BYTES)
        return read_semeval(name, "".join(lines()), aspects)
    is_list = first == "[" or first.startswith("[{")
    if suffix in (".jsonl", ".ndjson") and not is_list:
        return read_json_lines(name, lines)
    if first.startswith('{"') and first.endswith("}") and (len(filled) > 1 or suffix != ".json"):
        return read_json_lines(name, lines)
    if suffix == ".json" or is_list or first == "{":
        _check_size(name, file, MAX_WHOLE_BYTES)
        return read_json(name, "".join(lines()))
    if any("$T$" in line for line in filled[:4]):
        return read_three_lines(name, lines)
    if re.search(r"\S####\S|####\[", first):
        return read_triplets(name, lines)
    if is_delimited(head, text_column):
        return read_delimited(name, lines, text_column)

    def rows() -> Iterator[Row]:
        return (Row(number, [line.rstrip("\r\n")]) for number, line in enumerate(lines(), start=1))

    return Table(name, [text_column], rows, "line", notes=["no header: each line is one review"])


def _lines_of(name: str, file: IO[bytes], encoding: str | None) -> Callable[[], Iterator[str]]:
    """A damaged byte puts a guessed encoding in doubt, but not one that the user has named."""
    return partial(text_lines, name, file, encoding or encoding_of(name, file), not encoding)


def _check_size(name: str, file: IO[bytes], limit: int) -> None:
    if file.seek(0, 2) > limit:
        raise InputError(f"{name}: over the limit of {limit >> 20:,} MB for its format; split it")
    file.seek(0)


def _read_folders(root: Path, text_column: str, encoding: str | None) -> Table:
    """A folder for each class, and a text file for each review."""
    paths = sorted(
        path
        for path in root.glob("*/*")
        if path.is_file() and path.suffix.lower() in (".txt", "")
        if not path.name.startswith(".") and not path.parent.name.startswith((".", "__"))
    )
    if not paths:
        raise InputError(f"{root}: expected a folder for each class, with a .txt for each review")

    def rows() -> Iterator[Row]:
        for number, path in enumerate(paths, start=1):
            name, text, problem = f"{path.parent.name}/{path.name}", "", ""
            try:
                with path.open("rb") as file:
                    _check_size(name, file, MAX_LINE)
                    text = "".join(_lines_of(name, file, encoding)()).strip()
            except (InputError, OSError) as error:
                problem = f"bad file: {error}"
            yield Row(number, [name, text, path.parent.name], problem)

    return Table(str(root), ["file", text_column, "label"], rows, "file")

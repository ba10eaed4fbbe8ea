"""Reads GloVe, word2vec, fastText and AffectiveSpace text files, a line at a time."""

import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice, takewhile
from pathlib import Path
from statistics import multimode
from typing import IO, Any

import numpy as np

from absa_core.errors import InputError
from absa_core.features.base import FEATURE_SIZE, WordTable
from absa_core.text import fold

MAX_LINE_BYTES = 1 << 20
VERSION = 2  # goes up when the same file would give another table
_NUMBER = re.compile(r"\s*([-+.\d][-+.\deE]*|-?nan|-?inf)", re.IGNORECASE)


def convert(path: Path, folder: Path) -> None:
    """Saves the file's vectors as a `WordTable` in `folder`, without holding them in memory.

    Words are folded as texts are. Of "Apple" and "apple" the second is kept, in either order.
    One factor brings the table to the scale of our other vectors, which one learning rate suits.
    """
    row_of: dict[str, int] = {}
    stand_ins: set[str] = set()  # words whose row so far comes from another spelling
    with tempfile.TemporaryFile(dir=folder) as rows:
        size = 0
        for word, vector in _vectors(path):
            size, folded = len(vector), fold(word)
            if folded not in row_of:
                row_of[folded] = len(row_of)
                rows.write(vector.tobytes())
                if word != folded:
                    stand_ins.add(folded)
            elif word in stand_ins:
                stand_ins.remove(word)
                rows.seek(row_of[word] * vector.nbytes)
                rows.write(vector.tobytes())
                rows.seek(0, 2)
        if not row_of:
            raise InputError(f"{path}: no vectors in it")
        rows.flush()
        table = np.memmap(rows, np.float32, "r+", shape=(len(row_of), size))
        sample = table[:: max(len(table) // 10_000, 1)].astype(float)
        table *= FEATURE_SIZE / (np.sqrt(np.mean(sample**2)) or 1)
        WordTable(list(row_of), table).save(folder)


def _vectors(path: Path) -> Iterator[tuple[str, np.ndarray]]:
    size, promised, count, number = 0, None, 0, 0
    separator = "," if ".csv" in path.name.lower() else None
    with _open(path) as file:
        raw_lines = iter(partial(file.readline, MAX_LINE_BYTES), b"")
        lines = (raw.decode(errors="replace").lstrip("\ufeff").rstrip() for raw in raw_lines)
        head = list(islice(lines, 20))
        for number, line in enumerate(chain(head, lines), start=1):
            if not line:
                continue
            if not size:
                first = line.split(separator)
                if len(first) == 2 and all(map(str.isdecimal, first)):  # word2vec's header
                    promised, size = map(int, first)
                    continue
                # A token may hold spaces, so the first line alone does not tell.
                counts = (_numbers_at_end(text.split(separator)) for text in head if text)
                size = min(multimode(counts), default=0)
            fields = line.rsplit(separator, size)  # from the right, since a token may hold spaces
            if len(fields) == size and line[0].isspace():  # the token is a kind of space
                fields.insert(0, " ")
            try:
                vector = np.array(fields[1:], np.float32)
            except ValueError:
                vector = np.empty(0, np.float32)
            if not size or len(vector) != size or not np.isfinite(vector).all():
                raise InputError(
                    f"{path}, line {number}: expected a word and {size or 'its'} numbers; "
                    "the file is cut off or is not a text file of vectors"
                )
            count += 1
            yield fields[0], vector
    if promised is not None and count < promised:
        raise InputError(f"{path}, line {number}: cut off after {count} of {promised} vectors")


def _numbers_at_end(fields: list[str]) -> int:
    return sum(1 for _ in takewhile(_NUMBER.fullmatch, reversed(fields[1:])))


@contextmanager
def _open(path: Path) -> Iterator[IO[bytes] | Any]:
    try:
        if path.suffix.lower() == ".zip":
            with zipfile.ZipFile(path) as archive:
                names = [n for n in archive.namelist() if n[-1] != "/" and "__MACOSX" not in n]
                if len(names) != 1:
                    raise InputError(f"{path}: holds {len(names)} files; unzip the one to use")
                with archive.open(names[0]) as member:
                    yield member
        else:
            with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
                yield file
    except (zipfile.BadZipFile, gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged archive ({error})") from None

"""From bytes to lines of text."""

import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from absa_core.errors import InputError

MAX_LINE = 4_000_000  # characters
# Japanese and Korean are here so that they are not taken for Chinese.
_ENCODINGS = (
    "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be utf-32 gb18030 big5hkscs "
    "cp1252 mac-roman cp932 cp949"
)
_SAMPLE = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")
_ADVICE = "Save it again as UTF-8, or name its encoding with --encoding, such as utf-8 or gb18030"


def encoding_of(name: str, file: IO[bytes]) -> str:
    import chardet
    from ftfy.badness import is_bad

    sample = _telling_part(file)
    options = {"include_encodings": _ENCODINGS.split(), "no_match_encoding": None}
    encoding = chardet.detect(sample, prefer_superset=True, **options)["encoding"]  # type: ignore
    # Nearly any bytes are valid in a Western encoding, so a damaged file in another passes for one.
    if encoding is None or (
        encoding in ("Windows-1252", "MacRoman") and is_bad(sample.decode(encoding))
    ):
        raise InputError(f"{name}: has damaged characters, or mixes encodings. {_ADVICE}")
    return "utf-8" if sample.isascii() and b"\0" not in sample else encoding


def text_lines(name: str, file: IO[bytes], encoding: str, strict: bool) -> Iterator[str]:
    """Lines with their endings. Unless `strict`, a byte that does not fit becomes U+FFFD."""
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, "surrogateescape" if strict else "replace", "")
    number = 0
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), start=1):
            if len(line) == MAX_LINE:
                raise InputError(f"{name}, line {number}: over {MAX_LINE:,} characters long")
            if _UNDECODED.search(line):
                raise InputError(f"{name}, line {number}: a byte is not {encoding}. {_ADVICE}")
            yield line.removeprefix("\ufeff")
    except UnicodeError:
        raise InputError(f"{name}, after line {number}: not {encoding}. {_ADVICE}") from None
    finally:
        if not file.closed:
            text.detach()  # or it would close the file, which may be read again


def _telling_part(file: IO[bytes]) -> bytes:
    """Whole lines that are not plain ASCII: a large file may have its first accent at the end."""
    file.seek(0)
    start = file.read(_SAMPLE)
    if len(start) < _SAMPLE or b"\0\n" in start or b"\n\0" in start:  # all of it, or UTF-16
        return start
    file.seek(0)
    lines = iter(partial(file.readline, MAX_LINE), b"")
    return b"".join(islice((line for line in lines if not line.isascii()), 300))

"""From bytes to lines of text."""

import io
from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import IO

from absa_core.errors import InputError

MAX_LINE = 4_000_000  # characters
_ENCODINGS = ["utf_8", "utf_16", "gb18030", "cp1252"]  # unrestricted, Chinese is taken for Korean
_SAMPLE = 1 << 16


def encoding_of(name: str, sample: bytes) -> str:
    from charset_normalizer import from_bytes

    # Reviews are untidy enough to be rejected as noise at the default threshold.
    best = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1.0).best()
    if best is None:
        raise InputError(f"{name}: not text in UTF-8, UTF-16, GB18030 or Windows-1252")
    return "utf_8_sig" if best.encoding == "utf_8" else best.encoding


def text_lines(name: str, file: IO[bytes], encoding: str | None = None) -> Iterator[str]:
    """Lines with their endings. A byte that does not fit the encoding becomes U+FFFD."""
    encoding = encoding or encoding_of(name, _telling_part(file))
    file.seek(0)
    text = io.TextIOWrapper(file, encoding, errors="replace", newline="")
    try:
        for number, line in enumerate(iter(partial(text.readline, MAX_LINE), ""), start=1):
            if len(line) == MAX_LINE:
                raise InputError(f"{name}, line {number}: over {MAX_LINE:,} characters long")
            yield line.removeprefix("\ufeff")
    finally:
        if not file.closed:
            text.detach()  # or it would close the file, which may be read again


def _telling_part(file: IO[bytes]) -> bytes:
    """Whole lines that are not plain ASCII: a large file may have its first accent at the end."""
    file.seek(0)
    start = file.read(_SAMPLE)
    if len(start) < _SAMPLE or b"\0" in start:  # all of it, or UTF-16
        return start
    file.seek(0)
    lines = iter(partial(file.readline, MAX_LINE), b"")
    return b"".join(islice((line for line in lines if not line.isascii()), 300))

"""Tells a user's code from ours and from libraries, so that an error can name the user's line."""

import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from absa_core.errors import InputError

OUR_PACKAGES = {"absa_core", "absa_lab", "cbsa", "experiments", "lcr_rot", "sentic"}


def is_ours(kind: type) -> bool:
    return kind.__module__.split(".")[0] in OUR_PACKAGES


def is_installed(path: str) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(Path(path).parts)


def is_users_module(name: str, file: str | None) -> bool:
    """Neither ours, nor Python's, nor a library's."""
    top = name.split(".")[0]
    return not (top in OUR_PACKAGES or top in sys.stdlib_module_names or is_installed(file or ""))


def describe(error: Exception) -> str:
    """With the last line of a user's own code that it passed through."""
    return ": ".join([*_users_lines(error)[-1:], type(error).__name__, str(error).strip()])


def _users_lines(error: Exception) -> list[str]:
    return [
        f"{frame.f_code.co_filename}, line {line}"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if is_users_module(frame.f_globals.get("__name__", "sys"), frame.f_code.co_filename)
    ]


@contextmanager
def blaming_users_code() -> Iterator[None]:
    """An error that came from a user's own code becomes a message with their line."""
    try:
        yield
    except Exception as error:
        if isinstance(error, InputError) or not _users_lines(error):
            raise
        raise InputError(describe(error)) from error

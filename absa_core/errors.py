"""Errors and warnings whose message is meant for the user."""

import textwrap
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class InputError(ValueError):
    """Something that the user can put right. The command line shows it without a traceback."""


class RowError(InputError):
    """One row cannot be used. The message becomes that row's status."""

    @staticmethod
    def of_statuses(statuses: Iterable[str]) -> list[RowError | None]:
        """Why each row was not scored, or None if it was."""
        return [None if status.startswith("ok") else RowError(status) for status in statuses]

    @staticmethod
    def by_cause(rows: Iterable[object]) -> dict[str, list[int]]:
        """The indices of the errors among `rows`, under the words before each one's colon."""
        found: dict[str, list[int]] = {}
        for index, row in enumerate(rows):
            if isinstance(row, RowError):
                found.setdefault(str(row).split(":")[0], []).append(index)
        return found


class UnavailableError(InputError):
    """A corpus or a pretrained model can be neither found nor downloaded."""


class DataWarning(UserWarning):
    """Rows were left out or a substitute was used, and the work went on."""


def listed(numbers: Sequence[object]) -> str:
    """The first few, for a message."""
    more = f" and {len(numbers) - 5:,} more" if len(numbers) > 5 else ""
    return ", ".join(map(str, numbers[:5])) + more


def describe_problems(rows: Iterable[object]) -> str:
    """Groups the `RowError`s among `rows` by cause, naming the first few of each."""
    return "; ".join(
        f"{len(found)} with {cause!r} (index {listed(found)})"
        for cause, found in RowError.by_cause(rows).items()
    )


def root_cause(error: BaseException) -> str:
    """What the system said, under a network library's many wrappers."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    said = getattr(error, "strerror", None) or str(error).strip() or type(error).__name__
    return textwrap.shorten(said.splitlines()[0], 200, placeholder="…")


@contextmanager
def naming(what: str) -> Iterator[None]:
    """Puts a name, such as a file's, before any error that is raised inside."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{what}: {error}") from error.__cause__


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)

"""Errors and warnings whose message is meant for the user."""

from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user can put right. The command line shows it without a traceback."""


class RowError(InputError):
    """One row cannot be used. The message becomes that row's status."""

    @staticmethod
    def of_statuses(statuses: Iterable[str]) -> "list[RowError | None]":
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

"""Errors and warnings whose message is meant for the user."""


class InputError(ValueError):
    """Something that the user can put right. The command line shows it without a traceback."""


class RowError(InputError):
    """One row cannot be used. The message becomes that row's status."""


class UnavailableError(InputError):
    """A corpus or a pretrained model can be neither found nor downloaded."""


class DataWarning(UserWarning):
    """Rows were left out or a substitute was used, and the work went on."""

"""Errors that users can fix. The command line prints them as one line and exits 2."""

from ctxaudit.context.location import Location


class CtxauditError(Exception):
    """The job could not be done; the message says why."""


class InputError(CtxauditError):
    """A file, or one record of it, cannot be read."""

    def __init__(self, at: Location, cause: str) -> None:
        super().__init__(at, cause)
        self.at = at
        self.cause = cause

    def __str__(self) -> str:
        return f"{self.at}: {self.cause}"


def reason_for(error: OSError) -> str:
    """Return the system's words for an error, in lower case and without its number or file name."""
    return (error.strerror or str(error)).lower()

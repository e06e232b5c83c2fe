"""Writes a guard's findings, and its own faults, to the app's logger `ctxaudit`."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from ctxaudit.context import CtxauditError, Finding, Severity, format_path
from ctxaudit.context.secrets import mask

_LOGGER = logging.getLogger("ctxaudit")
_LEVELS = {Severity.ERROR: logging.ERROR, Severity.WARNING: logging.WARNING, Severity.NOTE: logging.INFO}


class FaultLog:
    def __init__(self) -> None:
        self._logged: set[tuple[str, type]] = set()

    @contextmanager
    def contained(self, task: str) -> Iterator[None]:
        """Log an exception, once for each task and class, in place of letting it reach the app."""
        try:
            yield
        except Exception as error:
            if (fault := (task, type(error))) not in self._logged:
                self._logged.add(fault)
                with suppress(Exception):
                    # Any other exception's text might quote the request.
                    cause = _one_line(str(error)) if isinstance(error, CtxauditError) else type(error).__name__
                    _LOGGER.warning("ctxaudit could not %s: %s", task, cause)


def log_finding(finding: Finding, call: int) -> None:
    if _LOGGER.isEnabledFor(level := _LEVELS[finding.severity]):
        fields = {"rule": finding.rule, "fingerprint": finding.fingerprint}
        _LOGGER.log(level, "call %d: %s", call, described(finding), extra=fields)


def described(finding: Finding) -> str:
    """Return a finding without its evidence, which quotes the request."""
    place = f" at {format_path(finding.path)}" if finding.path else ""
    return _one_line(f"{finding.rule}{place}: {finding.message} Fix: {finding.fix}.")


def _one_line(text: str) -> str:
    """Return a text with secrets masked, and with no character that could forge a line of the app's log."""
    return "".join(character if character.isprintable() else " " for character in mask(text))

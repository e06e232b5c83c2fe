"""Audits a guard's calls one at a time, from whichever thread they come, and reports each label."""

import os
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

from ctxaudit.audit.result import Label
from ctxaudit.capture.app_log import FaultLog, described, log_finding
from ctxaudit.capture.history import CallHistory
from ctxaudit.capture.keys import without_keys
from ctxaudit.capture.log import append_record
from ctxaudit.capture.spans import annotate
from ctxaudit.context import CtxauditError, Finding, Severity
from ctxaudit.context.values import Object
from ctxaudit.settings import Settings

if TYPE_CHECKING:
    from opentelemetry.trace import Span


class Monitor:
    """None of its methods raises: a fault is logged, and the app's call goes ahead."""

    def __init__(
        self, settings: Settings, idle_seconds: float, log: Path | None, on_label: Callable[[Label], object] | None
    ) -> None:
        self.contained = FaultLog().contained
        self._settings, self._idle_seconds, self._log, self._on_label = settings, idle_seconds, log, on_label
        self.start_afresh()
        _monitors.add(self)

    def start_afresh(self) -> None:
        self._history = CallHistory(self._settings, self._idle_seconds)
        self._lock, self._is_auditing = RLock(), False
        self._postponed: deque[Callable[[], object]] = deque()

    def audit(self, record: Object, span: "Span | None", *, preview: bool = False) -> Label | None:
        """Return a call's label, and report it. A preview, of an unsent call, is reported only if it has an error."""
        label = None
        with self.contained("audit a call"):
            with self._exclusive():
                label = self._history.add(record, preview=preview)
                is_final = not preview or refusal_of(label)
                new = self._history.unreported(label) if is_final else []
            # The app's own code runs outside the lock, as it may be slow or make calls of its own.
            if is_final:
                self._report(label, new, span)
        with suppress(IndexError):
            while not self._is_auditing:
                self._postponed.popleft()()
        return label

    def trimmed(self, record: Object, budget: int | None) -> Any:
        """Return the trimmed request, or None if it stays as it is."""
        with self.contained("trim a request"):
            with self._exclusive():
                result = self._history.trimmed(record, budget)
            # `trim` turns a bare prompt into a chat request, which the same endpoint would not take.
            if result and result.actions and result.before.call.body == record["request"]:
                return result.body
        return None

    def write(self, record: Object, url: str, credentials: frozenset[str] = frozenset()) -> None:
        if self._log:
            with self.contained("write its log"):
                append_record(self._log, without_keys(record, url, credentials))

    def postpone(self, task: Callable[[], object]) -> bool:
        """If this thread is in the middle of an audit, queue the task to run after it and return True."""
        with self._lock:
            if self._is_auditing:
                self._postponed.append(task)
            return self._is_auditing

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Lock the history. A nested use on the same thread raises, because waiting would be a deadlock."""
        with self._lock:
            if self._is_auditing:
                raise CtxauditError("it was made in the middle of another call's audit")
            try:
                self._is_auditing = True
                yield
            finally:
                self._is_auditing = False

    def _report(self, label: Label, new: list[Finding], span: "Span | None") -> None:
        with self.contained("log a finding"):
            for finding in new:
                log_finding(finding, label.call.number)
        if span:
            with self.contained("annotate a span"):
                annotate(span, label)
        if self._on_label:
            with self.contained("run on_label"):
                self._on_label(label)


def refusal_of(label: Label | None) -> str | None:
    """Return the message with which a guard would refuse the request, or None if it has no error."""
    errors = [described(one) for one in label.findings if one.severity is Severity.ERROR] if label else []
    return f"ctxaudit refused to send this request. {' '.join(errors)}" if errors else None


def _reset_after_fork() -> None:
    """A child has only one of its parent's threads, and must not use the parent's locks or temporary files."""
    for monitor in list(_monitors):
        monitor.start_afresh()


_monitors: WeakSet[Monitor] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)

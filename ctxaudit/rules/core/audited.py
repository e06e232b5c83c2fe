"""The call that a rule is given, with its count, its window and its history."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from typing import TypeVar

from ctxaudit.context import Call, Finding
from ctxaudit.count.tally import Count, count_for
from ctxaudit.count.target import resolve_call
from ctxaudit.count.window import Window, window_of
from ctxaudit.flow.cache.use import CacheMiss, CacheUse
from ctxaudit.flow.step import Step
from ctxaudit.flow.store import States
from ctxaudit.rules.core.threads import S, Thread, Threads
from ctxaudit.settings import Settings

T = TypeVar("T")


class AuditedCall:
    """A call in its log. It is valid only while its rules run, because its thread and state move on with the next call.

    It is counted and scanned on first use, so a call that another worker labels costs little.
    """

    cache: CacheUse
    """What the provider's prompt cache did, as reported or else as predicted."""
    cache_miss: CacheMiss | None

    def __init__(self, request: Call, step: Step, settings: Settings, threads: Threads, log_states: States) -> None:
        self.request, self.settings = request, settings
        self.step = step
        """Its conversation, and what changed since the call before."""
        self.log_findings: list[Finding] = []
        """What the log-wide rules found on it."""
        self._threads, self._log_states, self._target = threads, log_states, resolve_call(request, settings)
        self.model = self._target.model

    @cached_property
    def count(self) -> Count:
        return count_for(self.request, self._target)

    @cached_property
    def window(self) -> Window:
        return window_of(self.request, self.count, self._target, self.settings)

    @cached_property
    def thread(self) -> Thread:
        return self._threads.follow(self.request, self.count.meter)

    @property
    def now(self) -> datetime | None:
        """The time of the call. It never comes from the clock, so that a file gives the same findings tomorrow."""
        now = self.settings.now
        return now.replace(tzinfo=now.tzinfo or UTC) if now else self.request.envelope.timestamp

    def scan(self, start: Callable[[Thread], S]) -> S:
        """Return the scan that `start` makes, fed with every message of this call."""
        return self.thread.scan(start)

    def state(self, kind: type[T]) -> T:
        """Return the instance of `kind` that the calls of this conversation share.

        It moves to disk with an idle conversation, so it has to pickle. A `Struct` with defaults does.
        """
        return self.step.state(kind)

    def log_state(self, kind: type[T]) -> T:
        """Return the instance of `kind` that all calls of the log share. What grows with the log goes in a `Table`.

        A rule that keeps evidence here has to be `log_wide`.
        """
        return self._log_states(kind)

"""Auditing calls as they happen, in a process that may never end."""

from functools import cached_property
from itertools import count
from time import monotonic
from typing import TYPE_CHECKING

from msgspec.structs import replace

from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.causes import title_of
from ctxaudit.context import Finding, Location
from ctxaudit.context.values import Object
from ctxaudit.count import tally
from ctxaudit.flow.store import Expiry, Table
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.containers.bodies import record_of
from ctxaudit.formats.held_context import HeldContext, server_conversation
from ctxaudit.formats.read import IN_MEMORY
from ctxaudit.settings import Settings

if TYPE_CHECKING:
    from ctxaudit.audit.trim.trim import Trimmed, Trimmer

_MOST_HELD = 20_000
"""How many responses one `HeldContext` takes. Its index is in memory."""


class CallHistory:
    """The calls so far, less what has been idle for too long. Only one thread may use it at a time."""

    def __init__(self, settings: Settings, idle_seconds: float) -> None:
        self._settings = settings
        self._builder, self._expiry = CallBuilder(settings), Expiry(idle_seconds)
        self._held, self._held_before = HeldContext(), HeldContext()
        with self._expiry.covering():
            # An audit changes what the rules remember, so the calls that are yet to be sent have their own auditor.
            self._audited, self._previewed = (Auditor(settings), count(1)), (Auditor(settings), count(1))
            self._reported: Table[tuple[str, str, str], bool] = Table()

    def add(self, native: Object, *, preview: bool = False) -> Label:
        """Return the label of a native record. With `preview`, the call is unsent, and may be added again later."""
        for _ in range(self._expiry.advance(monotonic()) or len(self._held) >= _MOST_HELD):
            self._held, self._held_before = HeldContext(), self._held
        record = whole = record_of(native, Location(IN_MEMORY))
        envelope, kept = record.envelope, record
        envelope.conversation_id = envelope.conversation_id or server_conversation(record.body)
        if body := self._held.rebuilt(record):
            whole = replace(record, body=body)
        elif body := self._held_before.rebuilt(record):
            # The chain is still in use, so all of it moves to the newer store.
            whole = kept = replace(record, body=body)
        envelope.as_sent = whole is record
        call = self._builder.build(whole)
        auditor, numbers = self._previewed if preview else self._audited
        call.number = next(numbers)
        if not preview:
            self._held.add(kept)
        with self._expiry.covering():
            return auditor.audit(call)

    def trimmed(self, native: Object, budget: int | None) -> "Trimmed | None":
        """Return a native record's request trimmed, or None if it is within the budget. It is not remembered."""
        record = record_of(native, Location(IN_MEMORY))
        if budget and tally.count(self._builder.build(record), self._settings).total <= budget:
            return None
        return self._trimmer.trim(self._trimmer.read(record), budget)

    @cached_property
    def _trimmer(self) -> "Trimmer":
        from ctxaudit.audit.trim.trim import Trimmer, without_other_rules

        return Trimmer(without_other_rules(self._settings))

    def unreported(self, label: Label) -> list[Finding]:
        """Return a finding for each cause, as `trace` groups them, that is new at its level, and remember it."""
        new = []
        for finding in label.findings:
            title = finding.title or title_of(finding.rule, finding.message)
            if (cause := (finding.rule, title, finding.severity.value)) not in self._reported:
                self._reported.put(cause, True)
                new.append(finding)
        return new

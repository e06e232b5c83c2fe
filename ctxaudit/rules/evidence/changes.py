"""Gives the rules on tool results a tracker for each thread, and turns its changes into findings."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from ctxaudit.context import Finding, Message, Severity, ToolResult, format_path
from ctxaudit.context.scanning import shared_start
from ctxaudit.context.secrets import mask, mask_field
from ctxaudit.context.values import as_text
from ctxaudit.context.wording import excerpt, path_excerpt, plural
from ctxaudit.rules import AuditedCall, Thread

if TYPE_CHECKING:
    from ctxaudit.stale.changes import Difference, Outdating
    from ctxaudit.stale.observation import Observation
    from ctxaudit.stale.tracker import Tracker

_VALUE_WIDTH = 40
_LEAST_SHOWN = 10
"""A quoted value shows at least this many characters from where it differs from the other."""
_LEAD = 15
_CHANGED = "was {} and is now {}"


class Wording(NamedTuple):
    message: str
    fix: str
    phrase: str = _CHANGED
    """The template into which the old and the new value are put."""
    title: str = ""


class _CachedFindings:
    """One rule's findings on each outdated result, and how many entries of `Tracker.revised` have been read."""

    def __init__(self) -> None:
        self.findings: dict[Observation, list[Finding]] = {}
        self.revisions = 0


class _Tracking:
    """A scan that imports and starts a tracker only at the first tool result, as most chats have none."""

    def __init__(self, thread: Thread) -> None:
        self._thread = thread
        self.tracker: Tracker | None = None
        self.conflicts, self.changes = _CachedFindings(), _CachedFindings()

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        return self.tracker is None or self.tracker.replace_prompt(old, new)

    def rewind(self) -> bool:
        return self.tracker is None or self.tracker.rewind(self._thread.tools)

    def feed(self, message: Message) -> None:
        if self.tracker:
            self.tracker.feed(message)
        elif ToolResult in map(type, message.blocks):
            from ctxaudit.stale.tracker import Tracker

            self.tracker = Tracker(self._thread.tools, self._thread.settings.tools)
            for earlier in self._thread.messages[: message.index + 1]:
                self.tracker.feed(earlier)


def tracked(call: AuditedCall | Thread) -> "Tracker | None":
    return call.scan(_Tracking).tracker


def change_findings(call: AuditedCall, word: "Callable[[Outdating], Wording]", *, conflicts: bool) -> Iterator[Finding]:
    """Return a finding for each change. It is cached, and made again only when the change is revised."""
    tracking = call.scan(_Tracking)
    if not (tracker := tracking.tracker):
        return iter(())
    cache = tracking.conflicts if conflicts else tracking.changes
    for old in dict.fromkeys(tracker.revised[cache.revisions :]):
        own = [change for change in tracker.changes_to(old) if (change.cause == "conflict") is conflicts]
        cache.findings[old] = [_finding(change, word(change), call) for change in own]
    cache.revisions = len(tracker.revised)
    return chain.from_iterable(cache.findings.values())


def _finding(change: "Outdating", wording: Wording, call: AuditedCall) -> Finding:
    return Finding(
        at=change.old.result,
        related=[change.by.result],
        message=wording.message,
        evidence=_evidence(change, wording.phrase),
        subject=change.entity,
        title=wording.title,
        fix=wording.fix,
        tokens=call.count.meter.tokens(change.old.result),
        at_most=level(guessed=change.guessed),
    )


def level(*, guessed: bool) -> Severity | None:
    """Return the highest severity for a finding: a note if it rests on names alone, and otherwise the rule's own."""
    return Severity.NOTE if guessed else None


def place(seen: "Observation") -> str:
    """Return a text such as `get_order at messages[7]`."""
    return f"{excerpt(seen.tool)} at {format_path(seen.result.path)}"


def _evidence(change: "Outdating", phrase: str) -> str:
    if not change.differences:
        return f"It concerns {path_excerpt(change.entity)}." if change.entity else ""
    first, *rest = change.differences
    source = f", says {format_path(change.told_by.result.path)}" if change.told_by else ""
    others = f"; {plural(len(rest), 'more field')} {'differs' if len(rest) == 1 else 'differ'}" if rest else ""
    return f"{contrast(first, phrase)}{source}{others}."


def contrast(difference: "Difference", phrase: str = _CHANGED) -> str:
    """Return a text such as `In order 7, status was "open" and is now "paid"`."""
    field, entity = excerpt(difference.field), path_excerpt(difference.entity)
    old, new = (mask_field(difference.field, value) for value in (difference.old, difference.new))
    alone = f"Its {field}" if field else "It"
    subject = f"In {entity}, {field or 'it'}" if entity else alone
    was, now = _shown_apart(old, new)
    return f"{subject} differs" if was == now else f"{subject} {phrase.format(was, now)}"


def _shown_apart(old: Any, new: Any) -> tuple[str, str]:
    """Return two values as they are quoted. Long texts start just before their first difference."""
    if isinstance(old, str) and isinstance(new, str):
        # They are masked before they are cut, as half a key may not be recognised.
        old, new = mask(old), mask(new)
        if (shared := shared_start(old, new)) > _VALUE_WIDTH - _LEAST_SHOWN:
            old, new = f"…{old[shared - _LEAD :]}", f"…{new[shared - _LEAD :]}"
    return _shown(old), _shown(new)


def _shown(value: Any) -> str:
    if isinstance(value, list):
        return plural(len(value), "item")
    text = "null" if value is None else excerpt(as_text(value), _VALUE_WIDTH)
    return f'"{text}"' if isinstance(value, str) else text

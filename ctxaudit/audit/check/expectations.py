"""Finds the expectations that the gate could not judge."""

from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.audit.check.result import NotJudged
from ctxaudit.audit.result import Label
from ctxaudit.context import Location
from ctxaudit.rules.evidence.expectations import OLD_REPLY, judge_expectations
from ctxaudit.settings import Settings


class _ClauseGroup(NamedTuple):
    """The clauses of an expectation that are about the reply, or else those about the request."""

    expectation: str
    is_about_reply: bool


class _Undecided(NamedTuple):
    group: _ClauseGroup
    file: str
    cause: str
    is_in_part: bool
    """Whether the file is only a part of some request, such as a prompt file."""


class ExpectationCoverage:
    """Takes every checked call, and then lists the expectations that no call decided."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.applied: set[str] = set()
        """The names of the expectations that apply to some call."""
        self._judged: dict[_ClauseGroup, set[str]] = {}
        """The files in which a clause was judged."""
        self._undecided: dict[object, _Undecided] = {}
        """The undecided clauses of the latest call for each question. A later call may decide them."""

    def add(self, file: str, label: Label) -> None:
        call, causes = label.call, dict[_ClauseGroup, str]()
        for result in judge_expectations(call, self._settings):
            group = _ClauseGroup(result.clause.expectation, result.clause.is_about_reply)
            causes[group] = causes.get(group) or result.doubt
            self.applied.add(group.expectation)
            if result.held is not None:
                self._judged.setdefault(group, set()).add(file)
        is_part = call.envelope.template or call.api == "prompt" or (call.is_message_list and not call.reply)
        for group, cause in causes.items():
            question = group, label.step.conversation, file, call.current_turn and call.current_turn.index
            self._undecided.pop(question, None)
            if cause:
                self._undecided[question] = _Undecided(group, file, cause, is_part)

    def gaps(self, *, is_full_run: bool) -> Iterator[NotJudged]:
        """Yield each undecided group once. In a full run, one about the request fails if no file decided it."""
        for group, file, cause, is_in_part in dict.fromkeys(self._undecided.values()):
            if not (is_in_part and group in self._judged):
                fails = is_full_run and not group.is_about_reply and group not in self._judged
                yield _gap(group, file, cause)._replace(fails=fails)

    def judged_only_in(self, unchanged: set[str]) -> Iterator[NotJudged]:
        """Yield the expectations on replies that only these files decided, though a prompt changed elsewhere."""
        for group, files in self._judged.items():
            if group.is_about_reply and files <= unchanged:
                yield from (_gap(group, file, OLD_REPLY) for file in sorted(files))


def _gap(group: _ClauseGroup, file: str, cause: str) -> NotJudged:
    message = f"the expectation `{group.expectation}` is not judged, as {cause}"
    return NotJudged(Location(file), message, needs_reply=group.is_about_reply)

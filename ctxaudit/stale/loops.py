"""Finds the calls that an agent repeats although they get it nowhere."""

import re
from collections.abc import Hashable, Sequence

from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect, own_words
from ctxaudit.stale.detectors.rereads import compared
from ctxaudit.stale.detectors.screens import is_screen
from ctxaudit.stale.marker import speaks_of_images
from ctxaudit.stale.names import is_status, spelling
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome

_SHORTEST_LOOP = 3
_WAITING = frozenset({"wait", "sleep", "poll", "watch", "stdin", "output"})
_UNDER_WAY = r"(?i)\b(?:queued|running|in.progress|processing|starting|building|waiting|not ready)\b"
_FINISHED = r"done|ready|finished|completed?"
_LONGEST_STATUS = 200
_MOST_JOB_FIELDS = 4


class Loops:
    def __init__(self) -> None:
        self.found: list[list[Observation]] = []
        """Runs of one call with one result, with no progress between them."""
        self._runs: dict[Hashable, tuple[list[Observation], Sequence[object], int]] = {}
        """For each call, its latest results, their media, and what `_progress` (a count of new results) was then."""
        self._progress = 0

    def start_again(self) -> None:
        self._runs.clear()

    def see(self, new: Observation, key: Hashable, media: Sequence[object], *, has_written: bool) -> None:
        if _is_waiting(new):
            self.start_again()
            return
        if new.marked or new.outcome is Outcome.WITHHELD or _is_blind_gesture(new, media) or _lost_image(new, media):
            self._progress += 1
            return
        run, last_media, then = self._runs.get(key, ([], (), 0))
        # An agent that learns something new in between is only checking again, unless it keeps getting an error.
        if not run or media != last_media or compared(run[-1], new) or (then != self._progress and not new.failed):
            is_new = not run or then == self._progress
            run = []
            self._progress += is_new and new.profile.effect is not Effect.NONE
            # A command that was not run before may have changed anything.
            has_written = has_written or (is_new and new.operation.script is not None)
        run.append(new)
        if has_written:
            self.start_again()
        self._runs[key] = run, media, self._progress
        if len(run) == _SHORTEST_LOOP:
            self.found.append(run)


def _is_waiting(seen: Observation) -> bool:
    """Return whether a call waits, or polls work that is under way. That is meant to give the same answer."""
    if seen.outcome is Outcome.RUNNING or re.search(r"\bsleep \d", seen.operation.script or ""):
        return True
    if seen.failed or seen.writes:
        return False
    if seen.profile.verb in _WAITING or _WAITING.intersection(own_words(seen.tool)):
        return True
    # An order may stay pending for good. A job's answer has little beside its state.
    is_brief = len(seen.fields) <= _MOST_JOB_FIELDS
    if is_brief and any(_says_unfinished(name, value) for name, value in seen.fields.items()):
        return True
    states = [str(value) for name, value in seen.fields.items() if is_status(name)] or [seen.text]
    return any(len(state) < _LONGEST_STATUS and re.search(_UNDER_WAY, state) for state in states)


def _says_unfinished(name: str, value: object) -> bool:
    if is_status(name):
        return str(value).lower() == "pending"
    return value is False and bool(re.fullmatch(_FINISHED, spelling(name)))


def _lost_image(seen: Observation, media: Sequence[object]) -> bool:
    """Return whether a tool that takes pictures has an empty result, as it does once an old picture is taken out."""
    names = (seen.tool, *(value for value in seen.scope.values() if value.isidentifier()))
    return seen.text in ("", "[]") and not media and any(speaks_of_images(name) for name in names)


def _is_blind_gesture(seen: Observation, media: Sequence[object]) -> bool:
    """Return whether a call scrolls or clicks and answers `ok`, which it does wherever that leads."""
    return seen.profile.verb in lexicon.GESTURES and not (seen.failed or media or is_screen(seen))

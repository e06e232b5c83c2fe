"""Compares the results of one call that is made again."""

import re
from collections.abc import Hashable, Iterator

import orjson

from ctxaudit.context.values import Object
from ctxaudit.stale.calls.shell import only_acts
from ctxaudit.stale.calls.tool_names import Effect
from ctxaudit.stale.changes import Cause, Outdating, about
from ctxaudit.stale.compare import changed_lines, covers, differences, matters
from ctxaudit.stale.names import spelling
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome, is_gone

# These arguments tell a person or a harness about the call, and do not change what it asks.
_IGNORED_ARGUMENT = r"description|explanation|justification|thought|reasoning|\w*(?:timeout|yield|max_output)\w*"
# `2>&1 | tail -20`, in which the number is only a limit.
_PIPED_LIMIT = r"(?: 2>&1)?( ?\| ?(?:head|tail)) (?:-n ?|-)\d+$| 2>&1$"
_CUT = r"(?i)\btruncated\b"
# Where a harness cuts an output, it leaves a notice, a count and two broken lines.
_LINES_AT_CUT = 4


def call_key(seen: Observation) -> Hashable:
    """Return the same key for two calls that ask the same, whatever their order of arguments and limits on output."""
    call = seen.result.call
    if call is None or not isinstance(call.arguments, dict):
        return seen.tool, call.text if call else ""
    asked: Object = call.arguments
    if seen.profile.effect is Effect.READ and len(asked) > 1:
        asked = {name: value for name, value in asked.items() if not re.fullmatch(_IGNORED_ARGUMENT, spelling(name))}
    if script := seen.operation.script:
        unlimited = re.sub(_PIPED_LIMIT, r"\1", script)
        asked = {name: unlimited if value == script else value for name, value in asked.items()}
    try:
        return seen.tool, orjson.dumps(asked, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        return seen.tool, call.text


def compared(old: Observation, new: Observation) -> Outdating | None:
    """Return how the result of a repeated call differs from the earlier one, or None if it says the same."""
    if old.text == new.text:
        return None
    ignored, before, after = new.profile.ignored, old.value, new.value
    entity = old.sole_record.entity if old.sole_record else ""
    structured = isinstance(before, dict | list) and isinstance(after, dict | list)
    found = about(entity, differences(before, after, ignored)) if structured else ()
    if not found and structured and not old.is_prose:
        if _outline(before, ignored) == _outline(after, ignored):
            return None
    elif not found:
        texts = (before, after) if isinstance(before, str) and isinstance(after, str) else (old.text, new.text)
        lost, gained = changed_lines(*texts, ignored)
        if not (lost or gained) or _differs_only_in_length(old, new, min(len(lost), len(gained))):
            return None
        found = about(entity, [("", lost[0], gained[0])] if lost and gained else [])
    has_fields = isinstance(before, dict | list) and not old.is_prose
    whole = covers(after, before) if has_fields else old.failed or not new.failed
    return Outdating(old, new, Cause.REREAD, found, entity, replacement=new if whole else None)


def _differs_only_in_length(old: Observation, new: Observation, unmatched_lines: int) -> bool:
    if old.operation.script != new.operation.script:
        return not unmatched_lines
    is_cut = old.arguments != new.arguments and any(re.search(_CUT, seen.text) for seen in (old, new))
    return is_cut and unmatched_lines <= _LINES_AT_CUT


def _outline(value: object, ignored: frozenset[str]) -> object:
    """Return the fields of a value, without what they hold."""
    if isinstance(value, dict):
        return {key: _outline(item, ignored) for key, item in value.items() if matters(key, ignored)}
    return isinstance(value, list)


class Rereads:
    def __init__(self) -> None:
        self._latest: dict[Hashable, Observation] = {}

    def see(self, new: Observation, key: Hashable) -> Iterator[Outdating]:
        """Yield the change from the previous result of the call. If there is none, the new result takes its place."""
        if new.profile.effect is not Effect.READ or new.marked:
            return
        if script := new.operation.script:
            # The errors of a command are its output: a failing test that passes later is the commonest case of all.
            if new.outcome not in (Outcome.DONE, Outcome.FAILED) or only_acts(script):
                return
        elif not new.took_effect:
            if is_gone(new.text) and (gone := self._latest.pop(key, None)):
                yield Outdating(gone, new, Cause.REREAD)
            return
        old, self._latest[key] = self._latest.get(key), new
        if old is None or not old.text:
            return
        old.is_repeated = True
        if change := compared(old, new):
            yield change
        else:
            new.repeats, old.repeats = old.repeats, []
            new.repeats.append(old)

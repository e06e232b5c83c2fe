import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxaudit.context import Finding, Message, Severity, ToolCall, ToolResult, format_path
from ctxaudit.context.values import as_object, decoded
from ctxaudit.context.wording import excerpt, words
from ctxaudit.rules import AuditedCall, Thread, rule
from ctxaudit.rules.core.threads import IgnoresPrompt

_OPENING = 300
"""A result that names its subject does so within this many characters."""
_SHORTEST_NAME, _LONGEST_VALUE = 3, 200
_MOST_SIBLINGS = 50


@rule("mismatched-tool-result", Severity.WARNING)
def mismatched_tool_result(call: AuditedCall) -> list[Finding]:
    """A result answers the arguments of another call of the same turn.

    The model then reports one city's weather, or one customer's balance, for another. The usual causes are results
    that are collected as they finish and paired by position, and a loop that gives each call the same result. It is a
    warning where a field of the result echoes the other call's argument, and a note where only its wording does. A
    result that echoes nothing cannot be checked.

    Before:

        get_weather(city="Oslo")   -> {"city": "Cairo", "celsius": 33}
        get_weather(city="Cairo")  -> {"city": "Oslo", "celsius": 4}

    After:

        get_weather(city="Oslo")   -> {"city": "Oslo", "celsius": 4}
        get_weather(city="Cairo")  -> {"city": "Cairo", "celsius": 33}
    """
    return call.scan(_Siblings).findings


class _Answer(NamedTuple):
    """A result, with the call that it is paired with."""

    call: ToolCall
    result: ToolResult
    arguments: dict[str, str]


class _Siblings(IgnoresPrompt):
    """A scan that judges the calls of a turn once all have their results."""

    def __init__(self, _thread: Thread) -> None:
        self.findings: list[Finding] = []
        self._calls = 0
        self._results: list[ToolResult] = []

    def feed(self, message: Message) -> None:
        for block in message.blocks:
            if isinstance(block, ToolCall):
                if self._results:
                    self._calls, self._results = 0, []
                self._calls += 1
            elif isinstance(block, ToolResult):
                self._results.append(block)
                if 1 < len(self._results) == self._calls <= _MOST_SIBLINGS:
                    answers = [_Answer(one.call, one, _values(one.call.arguments)) for one in self._results if one.call]
                    self.findings += _mismatches(answers)


def _mismatches(answers: list[_Answer]) -> Iterator[Finding]:
    """Yield one finding for the turn, if two results were swapped or one result was given to two calls."""
    for subject_of, level in ((_echoed_in_fields, None), (_named_in_text, Severity.NOTE)):
        subjects = {answer.call: subject_of(answer, answers) for answer in answers}
        wrong = [
            (answer, other)
            for answer in answers
            if answer.arguments
            and (other := subjects[answer.call])
            and other is not answer
            and (back := subjects[other.call])
            # The other call's result is misplaced too, or both calls were given it.
            if back is not other or (answer.result.name, answer.result.text) == (other.result.name, other.result.text)
        ]
        if wrong:
            answer, other = wrong[0]
            more = f" {len(wrong)} of the turn's {len(answers)} results are misplaced." if len(wrong) > 1 else ""
            yield Finding(
                at=answer.result,
                related=[other.call, *(later.result for later, _ in wrong[1:])],
                message=f"This result answers the arguments of the call at {format_path(other.call.path)}.{more}",
                evidence=f"Its own call has {excerpt(answer.call.text)}, and that one {excerpt(other.call.text)}.",
                fix="pair each result with its call's id, or send the results in the order of the calls",
                at_most=level,
            )
            return


def _echoed_in_fields(answer: _Answer, answers: list[_Answer]) -> _Answer | None:
    """Return the call of the same tool whose arguments the result's fields repeat, with none that differs."""
    siblings = [other for other in answers if other is not answer and other.call.name == answer.call.name]
    if not siblings:
        return None
    fields = _values(_record(answer.result.text))
    for candidate in (answer, *siblings):
        # An argument such as `order_id` often comes back as `id`.
        pairs = [(fields.get(key) or fields.get(_last_word(key)), value) for key, value in candidate.arguments.items()]
        if (agreement := [echo == value for echo, value in pairs if echo]) and all(agreement):
            return candidate
    return None


def _named_in_text(answer: _Answer, answers: list[_Answer]) -> _Answer | None:
    """Return the call whose argument the result mentions, if there is just one. Shared arguments do not count."""
    opening, named = answer.result.text[:_OPENING].lower(), []
    tokens: set[str] | None = None
    for candidate in answers:
        for value in candidate.arguments.values():
            if len(value) < _SHORTEST_NAME or value not in opening:
                continue
            tokens = tokens or set(re.findall(r"[a-z0-9]+", opening))
            is_shared = any(value in other.arguments.values() for other in answers if other is not candidate)
            if not is_shared and tokens.issuperset(re.findall(r"[a-z0-9]+", value)):
                named.append(candidate)
                break
    return named[0] if len(named) == 1 else None


def _record(text: str) -> Any:
    """Return the JSON value of a result, without wrappers such as `{"output": ...}` or a list of one."""
    value = decoded(text)
    while isinstance(value, dict | list) and len(value) == 1:
        inner = decoded(next(iter(value.values() if isinstance(value, dict) else value)))
        if not isinstance(inner, dict | list):
            break
        value = inner
    return value


def _values(record: Any) -> dict[str, str]:
    """Return the short strings and the numbers of an object as lower-case text, so that `7`, `7.0` and `"7"` agree."""
    return {
        key: str(value).lower().removesuffix(".0")
        for key, value in as_object(record).items()
        if type(value) in (int, float) or (isinstance(value, str) and len(value) <= _LONGEST_VALUE)
    }


def _last_word(key: str) -> str:
    return "".join(words(key)[-1:])

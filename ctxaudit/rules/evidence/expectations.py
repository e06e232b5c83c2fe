"""Judges a call against the `[[expect]]` tables of the settings."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from typing import Any, NamedTuple

from ctxaudit.context import Block, Call, Role, Section, Text, ToolCall
from ctxaudit.context.phrases import mentions
from ctxaudit.context.values import as_text, dig
from ctxaudit.settings import Settings
from ctxaudit.settings.expect import ArgumentCondition, Clause, Expectation, ToolUse, listed
from ctxaudit.settings.gate import matches

OLD_REPLY = "the reply was recorded before the request changed, so it proves nothing about the new one"
NO_REPLY = "there is no reply to judge"
UNFINISHED = "the last reply calls a tool, so there is no final answer to judge"
NOT_SHOWN = "the input does not show that part of the request"
_BAD_ARGUMENTS = "the arguments of a tool call are not a JSON object"


class ClauseResult(NamedTuple):
    clause: Clause
    held: bool | None
    """None if the call does not show whether it holds."""
    at: Block | None = None
    """The block of the request that a miss points at."""
    doubt: str = ""
    """Why it could not be judged."""


class _Subject(NamedTuple):
    """The blocks in which a clause looks for its value."""

    blocks: Sequence[Block]
    doubt: str = ""
    """The reason why the call may not show all such blocks. It is empty if the call does."""


def judge_expectations(call: Call, settings: Settings) -> Iterator[ClauseResult]:
    """Yield the result of each clause of each expectation that applies to the call."""
    for expectation in settings.expectations:
        if applies(expectation, call, settings):
            yield from (judge_clause(clause, call) for clause in expectation.clauses())


def applies(expectation: Expectation, call: Call, settings: Settings) -> bool:
    envelope, turn = call.envelope, call.current_turn
    paths, tests, agents, questions = map(
        listed, (expectation.paths, expectation.tests, expectation.agents, expectation.when_asked)
    )
    return (
        (not paths or matches(os.path.relpath(envelope.origin.file, settings.folder), paths))
        and (not tests or any(_is_named(name, tests) for name in _test_names(envelope.test)))
        and (not agents or _is_named(envelope.agent, agents))
        and (not questions or any(_says(block, text) for block in (turn.blocks if turn else ()) for text in questions))
    )


def _test_names(test: str | None) -> set[str]:
    """Return the names of a pytest node: its id, file, class and function, with and without its parameters."""
    if not test:
        return set()
    bare, bracket, parameters = test.partition("[")
    parts = bare.split("::")
    return {test, bare, *parts, parts[-1] + bracket + parameters}


def _is_named(name: str | None, patterns: Iterable[str]) -> bool:
    return name is not None and any(name == pattern or fnmatchcase(name, pattern) for pattern in patterns)


def judge_clause(clause: Clause, call: Call) -> ClauseResult:
    blocks, doubt = _subject(clause, call)
    for block in blocks:
        if found := _matches(clause, block):
            return ClauseResult(clause, not clause.is_ban, None if clause.is_about_reply else block)
        doubt = doubt or (_BAD_ARGUMENTS if found is None else "")
    if doubt:
        return ClauseResult(clause, None, doubt=doubt)
    return ClauseResult(clause, clause.is_ban, blocks[0] if blocks and "system" in clause.key else None)


def _subject(clause: Clause, call: Call) -> _Subject:
    if clause.is_about_reply:
        return _answer(call, needs_end=not clause.is_ban)
    if "system" in clause.key:
        prompt = [block for message in call.messages if message.role is Role.SYSTEM for block in message.blocks]
        is_tool_list = call.api == "prompt" and not call.messages
        return _Subject(prompt, "" if call.shows(Section.SYSTEM) and not is_tool_list else NOT_SHOWN)
    # A prompt file, a list of tools and a list of messages are each only a part of some request.
    is_part = call.api == "prompt" or call.is_message_list
    if "offers" in clause.key:
        return _Subject(call.tools, "" if call.shows(Section.TOOLS) and (call.tools or not is_part) else NOT_SHOWN)
    is_whole = all(map(call.shows, Section)) and (clause.is_ban or call.api != "prompt")
    return _Subject(list(call.blocks()), "" if is_whole else NOT_SHOWN)


def _answer(call: Call, *, needs_end: bool) -> _Subject:
    """Return all that the model said and called since the question. An agent takes several calls to answer one."""
    if call.envelope.old_reply:
        return _Subject((), OLD_REPLY)
    blocks = call.answer()
    if not (call.reply and call.reply.blocks):
        return _Subject(blocks, NO_REPLY)
    goes_on = any(isinstance(block, ToolCall) and not block.hosted for block in call.reply.blocks)
    return _Subject(blocks, UNFINISHED if needs_end and goes_on else "")


def _matches(clause: Clause, block: Block) -> bool | None:
    """Return whether a block has the clause's value, or None if that cannot be told."""
    key, value = clause.key, clause.value
    if isinstance(value, bool):
        return bool(block.text.strip())
    if isinstance(value, ToolUse):
        return isinstance(block, ToolCall) and _is_named(block.name, [value.tool]) and _has_arguments(block, value)
    if key.endswith("calls"):
        return isinstance(block, ToolCall) and _is_named(block.name, [value])
    if key.endswith("offers"):
        return _is_named(block.name, [value])
    return (isinstance(block, Text) or not clause.is_about_reply) and _says(block, value)


def _says(block: Block, phrase: str) -> bool:
    """Return whether a block holds a phrase. The result is cached, as each call of an agent repeats the block."""
    key = _says, phrase
    if key not in block.cache:
        block.cache[key] = mentions(block.text, phrase, whole_words=False)
    return bool(block.cache[key])


def _has_arguments(call: ToolCall, use: ToolUse) -> bool | None:
    given = call.arguments
    if not isinstance(given, dict):
        return None if use.arguments else True
    return all(_meets(given.get(name, dig(given, *name.split("."))), wanted) for name, wanted in use.arguments.items())


def _meets(value: Any, wanted: bool | float | str | ArgumentCondition) -> bool:
    number = _number(value)
    if isinstance(wanted, bool | str):
        return value is not None and as_text(value) == as_text(wanted)
    if not isinstance(wanted, ArgumentCondition):
        return number == wanted
    return (
        (wanted.above is None or (number is not None and number > wanted.above))
        and (wanted.below is None or (number is not None and number < wanted.below))
        and (wanted.contains is None or mentions(as_text(value), wanted.contains, whole_words=False))
    )


def _number(value: Any) -> float | None:
    """Return an argument as a number. Models also write numbers as text, such as `"900"` or `"$1,200.00"`."""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return value
    with suppress(ValueError):
        return float(value.replace(",", "").strip("$€£¥ ")) if isinstance(value, str) else None
    return None

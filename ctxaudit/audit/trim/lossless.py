"""The one check that every default edit has to pass.

It compares the text before and after an edit, and takes nothing on trust from the detector that proposed it. A wrong
detector can therefore cost a needless marker, but never a value.
"""

import json
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

from ctxaudit.audit.trim.plan import REPEAT_NOTE, Plan, TrimStep, is_editable, is_signed
from ctxaudit.context import Block, Call, Media, Message, Role, Section, Text, ToolResult
from ctxaudit.context.scanning import around
from ctxaudit.context.values import decoded
from ctxaudit.formats.edit import keeps_other_fields, said
from ctxaudit.formats.edit_limits import required_json_mention
from ctxaudit.rules.evidence.repeats.removal import RepeatedSpan
from ctxaudit.stale.marker import unmarked


def lossless_plan(call: Call, proposals: Iterable[tuple[Block, TrimStep]]) -> Plan:
    """Return the first step for each block that loses nothing, alone or together with the steps before it."""
    check = _Check(call)
    plan: Plan = {}
    must_stay = {required_json_mention(call)}
    for block, step in proposals:
        sources = {span.source for span in step.removed} - {block}
        # A block that holds the remaining copy of something must stay, or both copies could be removed.
        is_needed = bool(step.removed) and block in must_stay
        lacks_source = any(source in plan and plan[source].removed for source in sources)
        if block not in plan and not is_needed and not lacks_source and check.passes(block, step):
            plan[block] = step
            must_stay |= sources
    return plan


class _Check:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._messages = {block: message for message in call.messages for block in message.blocks}
        self._repeated = set(_repeated_messages(call))

    def passes(self, block: Block, step: TrimStep) -> bool:
        message = self._messages.get(block)
        if message is None or any(span.source not in self._messages for span in step.removed):
            return False
        if step.text is None and message in self._repeated:
            return any(span.source is not block and span.source.content == block.content for span in step.removed)
        return (
            self._can_change(block, message, removes=step.text is None)
            and _keeps_values(block, step)
            and not any(self._repeat_matters(block, span) for span in step.removed)
        )

    def _can_change(self, block: Block, message: Message, *, removes: bool) -> bool:
        """Return whether the block can be changed without harm to its message or to what is attached to it."""
        if any(map(is_signed, message.blocks)):
            return False
        if isinstance(block, ToolResult):
            return not removes and is_editable(block) and keeps_other_fields(self._call, block)
        # Citations refer to a document by its number and to its text by offset.
        if not isinstance(block, Text) or block.citable:
            return False
        if removes:
            return block is not message.blocks[0] and not block.cache_breakpoint and not block.attached
        return keeps_other_fields(self._call, block)

    def _repeat_matters(self, block: Block, span: RepeatedSpan) -> bool:
        """Return whether the repetition itself tells the model something, as a second "add one more" does."""
        message, earlier = self._messages[block], self._messages[span.source]
        if isinstance(block, ToolResult):
            return False
        if earlier.role is Role.SYSTEM:
            # After other instructions, a repeat puts the earlier ones back in force.
            return any(other.role is Role.SYSTEM for other in self._call.messages[earlier.index + 1 : message.index])
        if earlier is message and span.source is not block and span.source.content == block.content:
            return False
        # The current turn never comes to depend on the history, which the application may cut later.
        if message.role is Role.SYSTEM or (message is self._call.current_turn and earlier is not message):
            return True
        in_passage = any(start <= span.start and span.end <= end for start, end in block.passages)
        return not (in_passage or block.section is Section.RETRIEVED)


def _repeated_messages(call: Call) -> Iterator[Message]:
    """Yield each message that repeats the one right before it, or the system message that is already in force.

    Any other repeat is an event of its own: a person's turn that got its own answer, or a tool that ran again.
    """
    previous: Message | None = None
    instructions: Message | None = None
    for message in call.messages:
        other = instructions if message.role is Role.SYSTEM else previous
        if other and (other.key, other.name) == (message.key, message.name) and all(map(_is_plain, message.blocks)):
            yield message
        previous = message
        instructions = message if message.role is Role.SYSTEM else instructions


def _is_plain(block: Block) -> bool:
    answers_no_call = isinstance(block, ToolResult) and block.call is None
    return (isinstance(block, Text | Media) or answers_no_call) and not block.cache_breakpoint


def _keeps_values(block: Block, step: TrimStep) -> bool:
    """Return whether each value of the old text is in the new text, or in the block that the step names for it."""
    old, new = said(block), step.text or ""
    if not step.removed:
        return step.text is not None and (old in (new, unmarked(new)) or _is_same_json(old, new))
    kept = "".join(old[start:end] for start, end in around((span[:2] for span in step.removed), len(old)))
    # A span that is cut out of JSON changes the value around it.
    if kept.strip() and decoded(unmarked(old)) != unmarked(old):
        return False
    if _without_spacing(kept) != _without_spacing(unmarked(new).replace(REPEAT_NOTE, "")):
        return False
    for start, end, source in step.removed:
        holder = unmarked(new if source is block else said(source))
        if not (old[start:end] in holder if kept.strip() else _holds_whole(holder, old[start:end])):
            return False
    return True


def _without_spacing(text: str) -> str:
    return "".join(text.split())


def _holds_whole(text: str, part: str) -> bool:
    """Return whether a text has all of another: JSON value for value, and other text line for line.

    Part of a line is not enough, as "in stock" is part of "not in stock".
    """
    if (value := _exact_json(part)) is not None:
        return _holds_value(_exact_json(text), value)
    return bool(part.strip()) and f"\n{part.rstrip()}\n" in f"\n{text}\n"


def _holds_value(whole: Any, part: Any) -> bool:
    """Return whether `whole`, or an object that it wraps, has all of `part`."""
    wrapped = whole.values() if isinstance(whole, dict) else ()
    return _extends(whole, part) or any(_holds_value(inner, part) for inner in wrapped if isinstance(inner, dict))


def _extends(new: Any, old: Any) -> bool:
    """Return whether `new` is `old` with at most some fields added. A list with other members is another value."""
    if type(new) is not type(old):
        return False
    if isinstance(old, dict) and old:
        return all(name in new and _extends(new[name], value) for name, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(_extends, new, old))
    return bool(new == old)


def _is_same_json(old: str, new: str) -> bool:
    """Return whether two texts have the same marker, if any, and then the same JSON value."""
    value, other = _exact_json(unmarked(old)), _exact_json(unmarked(new))
    same_marker = old.removesuffix(unmarked(old)) == new.removesuffix(unmarked(new))
    return same_marker and value is not None and value == other and _extends(other, value)


def _exact_json(text: str) -> Any:
    """Return the value of JSON text with no number rounded, or None if it is not JSON or gives a field twice."""
    try:
        return json.loads(text, parse_float=Decimal, parse_int=Decimal, object_pairs_hook=_unique_fields)
    except (ValueError, ArithmeticError, RecursionError):
        return None


def _unique_fields(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("a field is given twice")
    return fields

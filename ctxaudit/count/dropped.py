"""What a request sends that the server takes out before the model reads it.

The rules are from the providers' guides to compaction and context editing, and their SDKs, as of 2027-01-02.
"""

from collections.abc import Callable, Iterator, Sequence
from enum import StrEnum
from itertools import takewhile
from typing import NamedTuple

from ctxaudit.context import Block, Call, Message, Role, Section, ToolCall, ToolResult
from ctxaudit.context.cache import PrefixFold
from ctxaudit.context.options import ToolClearing


class DropReason(StrEnum):
    COMPACTED = "compacted"
    EXPIRED = "expired"
    CLEARED = "cleared"


class _Marks(NamedTuple):
    """The indexes of the messages that make the server drop something."""

    compaction: int | None = None
    """The latest message with a compaction block."""
    expiring: tuple[int, ...] = ()
    expired: int = 0
    """How many of the `expiring` messages a user message has followed."""


def _marks_after(marks: _Marks, message: Message, _messages: Sequence[Message]) -> _Marks:
    if message.compaction:
        return marks._replace(compaction=message.index)
    if message.expires:
        return marks._replace(expiring=(*marks.expiring, message.index))
    return marks._replace(expired=len(marks.expiring)) if marks.expiring and message.role is Role.USER else marks


_marks = PrefixFold(_marks_after, _Marks())


def compacted_messages(call: Call) -> range:
    """Return the indexes of the messages that the latest compaction replaces. The opening system prompt stays."""
    last = _marks(call.messages).compaction
    # OpenAI's `/responses/compact` puts the items that it keeps before its summary. Automatic compaction keeps none.
    if last is None or (call.api == "openai-responses" and not call.options.auto_compaction):
        return range(0)
    return range(next((message.index for message in call.messages if message.role is not Role.SYSTEM), last), last)


def dropped_blocks(call: Call, total: int, tokens: Callable[[Block], int]) -> dict[Block, DropReason]:
    """Return the blocks that the model will not read, given the tokens of the whole request and of each block."""
    marks, messages = _marks(call.messages), call.messages
    dropped: dict[Block, DropReason] = {}
    for index in marks.expiring[: marks.expired]:
        dropped |= {block: DropReason.EXPIRED for block in messages[index].blocks if block.section is Section.SYSTEM}
    if marks.compaction is not None:
        summary = messages[marks.compaction]
        before = [block for index in compacted_messages(call) for block in messages[index].blocks]
        before += takewhile(lambda block: block is not summary.compaction, summary.blocks)
        dropped |= dict.fromkeys(before, DropReason.COMPACTED)
    if clearing := call.options.tool_clearing:
        left = [block for message in messages for block in message.blocks if block not in dropped]
        if _is_triggered(clearing, left, total - sum(map(tokens, dropped))):
            cleared = list(_cleared(clearing, left))
            if sum(map(tokens, cleared)) >= clearing.least_tokens:
                dropped |= dict.fromkeys(cleared, DropReason.CLEARED)
    return dropped


def _is_triggered(clearing: ToolClearing, blocks: list[Block], total: int) -> bool:
    if clearing.above_calls is not None:
        return sum(isinstance(block, ToolCall) for block in blocks) > clearing.above_calls
    return clearing.above_tokens is not None and total > clearing.above_tokens


def _cleared(clearing: ToolClearing, blocks: list[Block]) -> Iterator[Block]:
    """Yield the results of all but the latest calls, with the files in them, and those calls if cleared too."""
    calls = [block for block in blocks if isinstance(block, ToolCall) and block.name not in clearing.excluded]
    old = set(calls[: max(0, len(calls) - clearing.keep)])
    results = {block.path for block in blocks if isinstance(block, ToolResult) and block.call in old}
    for block in blocks:
        is_cleared_input = block in old and (clearing.inputs is True or block.name in (clearing.inputs or ()))
        if is_cleared_input or any(block.path[:end] in results for end in range(1, len(block.path) + 1)):
            yield block


def first_kept_reasoning(call: Call, default: int) -> int:
    """Return the index of the first message whose replayed reasoning the model reads, given the model's default."""
    return max(_kept_turns_start(call, default), compacted_messages(call).stop)


def _kept_turns_start(call: Call, default: int) -> int:
    turns, messages = call.options.reasoning_turns, call.messages
    if turns is None:
        return default
    if turns == "all" or not (turn := call.current_turn):
        return 0
    start = turn.index
    # The turn that is under way counts as one, once the assistant has begun it.
    for _ in range(min(turns, start) - (turn is not messages[-1])):
        start = (messages[start - 1].turn or 0) if start else 0
    return start

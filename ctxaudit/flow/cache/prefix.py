"""Where a request stops repeating an earlier one, and where its breakpoints lie, in tokens from its start."""

from collections.abc import Sequence
from itertools import takewhile, zip_longest
from typing import Literal, NamedTuple

from ctxaudit.context import Block, Call, Message, Reasoning, Role, Section, Text
from ctxaudit.context.cache import PrefixFold
from ctxaudit.context.message import list_start_of
from ctxaudit.context.scanning import shared_ends
from ctxaudit.count.prices import price_modes
from ctxaudit.count.tally import Count
from ctxaudit.flow.cache.policy import CachePolicy
from ctxaudit.flow.prefixes import shared_messages, tools_key

ChangeKind = Literal["model", "speed", "version", "tools", "system", "settings", "history", "reasoning"]


class PrefixChange(NamedTuple):
    """The first thing in which a request differs from an earlier one, as the cache sees them."""

    kind: ChangeKind
    kept: int = 0
    """The tokens before it."""
    at: Block | Message | None = None


def first_change(old: Call, new: Call, count: Count, policy: CachePolicy, shared: int) -> PrefixChange | None:
    """Return the first change, or None if `new` only adds to `old`. Their first `shared` messages are alike."""
    if old.model != new.model:
        return PrefixChange("model")
    if ("fast" in price_modes(old)) != ("fast" in price_modes(new)):
        return PrefixChange("speed")
    if old.tools is not new.tools and tools_key(old.tools) != tools_key(new.tools):
        # A deferred tool is not part of the prefix.
        for was, now in zip_longest(*([tool for tool in call.tools if not tool.deferred] for call in (old, new))):
            if not (was and now and was.text == now.text):
                return PrefixChange("tools", 0, now)
    if new.options.instructions_last and shared < list_start_of(new.messages) == list_start_of(old.messages):
        shared = shared_messages(old.messages, new.messages, list_start_of(new.messages))
    # A request that leaves its history with the server repeats that history without holding it.
    is_edited = shared < len(old.messages) and not new.options.held_context
    edit = _edit(old, new, count, shared) if is_edited else None
    if edit and edit.kind == "system":
        return edit
    if old.envelope.harness_version != new.envelope.harness_version:
        return PrefixChange("version")
    if changed_settings(old, new, policy):
        return PrefixChange("settings", offset(new, count, opening_length(new)))
    return _dropped_reasoning(old, new, count, shared) or edit


def changed_settings(old: Call, new: Call, policy: CachePolicy) -> list[str]:
    """Return the names of the options that differ, of those that invalidate the cached messages."""
    return [name for name in policy.settings if getattr(old.options, name) != getattr(new.options, name)]


def _edit(old: Call, new: Call, count: Count, index: int) -> PrefixChange:
    kept = offset(new, count, index)
    if index == len(new.messages):
        return PrefixChange("history", kept)
    before, message = old.messages[index], new.messages[index]
    kind: ChangeKind = "system" if index < max(opening_length(old), opening_length(new)) else "history"
    for was, now in zip(before.blocks, message.blocks, strict=False):
        tokens = count.meter.tokens(now)
        if was.content != now.content:
            # The share of the characters stands for that of the tokens, which saves counting the text again.
            alike = shared_ends(was.text, now.text)[0] / len(now.text) if isinstance(now, Text) and now.text else 0
            return PrefixChange(kind, kept + int(tokens * alike), now)
        kept += tokens
    return PrefixChange(kind, kept, message)


def _dropped_reasoning(old: Call, new: Call, count: Count, shared: int) -> PrefixChange | None:
    """Return the first reasoning that the provider kept in `old` and drops from `new`, as most do at a new turn."""
    kept_from = count.meter.reasoning_from
    for message in new.messages[kept_from(old) : min(kept_from(new), shared)]:
        if any(isinstance(block, Reasoning) for block in message.blocks):
            return PrefixChange("reasoning", offset(new, count, message.index), message)
    return None


def opening_length(call: Call) -> int:
    """Return the number of system messages with which a call starts."""
    return next((message.index for message in call.messages if message.role is not Role.SYSTEM), len(call.messages))


def offset(call: Call, count: Count, index: int) -> int:
    """Return the tokens that the cache sees before the message at `index`."""
    messages, running = call.messages, count.meter.running
    end = len(messages)
    framing = running(messages, end).sections[Section.FRAMING] - running(messages, index).sections[Section.FRAMING]
    return max(0, count.total - count.content(call, index, end) - framing - uncached_instructions(call, count))


def uncached_instructions(call: Call, count: Count) -> int:
    """Return the tokens of a separate system prompt that the provider moves behind the messages."""
    return count.content(call, 0, list_start_of(call.messages)) if call.options.instructions_last else 0


def entry_within(call: Call, count: Count, policy: CachePolicy, kept: int) -> int:
    """Return the size of the longest entry that a call leaves in the cache, of those within its first `kept` tokens."""
    if not policy.needs_breakpoints:
        return kept
    placed = takewhile(lambda item: item.offset + item.tokens <= kept, count.layout(call))
    return max((item.offset + item.tokens for item in placed if item.block.cache_breakpoint), default=0)


def cacheable_tokens(call: Call, count: Count, policy: CachePolicy) -> int:
    """Return how many of its first tokens a request asks to have cached."""
    # A harness sets breakpoints, and leaves them out of its transcript.
    is_rebuilt = call.envelope.harness and not call.envelope.as_sent
    if not policy.needs_breakpoints or call.options.auto_cache or is_rebuilt:
        return count.total - uncached_instructions(call, count)
    if place := last_marked(call.messages):
        index, position = place
        rest = call.messages[index].blocks[position + 1 :]
        return offset(call, count, index + 1) - sum(map(count.meter.tokens, rest))
    return entry_within(call, count, policy, offset(call, count, 0)) if call.tools else 0


def _mark(place: tuple[int, int] | None, message: Message, _messages: Sequence[Message]) -> tuple[int, int] | None:
    marked = [position for position, block in enumerate(message.blocks) if block.cache_breakpoint]
    return (message.index, marked[-1]) if marked else place


last_marked: PrefixFold[tuple[int, int] | None] = PrefixFold(_mark, None)
"""Gives the index of the last message that has a breakpoint, and that of the marked block within it."""

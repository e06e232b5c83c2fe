"""The tokens of a call, by section."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import cache, lru_cache, reduce
from itertools import islice
from math import ceil
from operator import add, sub
from typing import Literal, NamedTuple

from msgspec import Struct

from ctxaudit.context import Block, Call, Media, Message, Reasoning, Section, Text, ToolDefinition, Unknown
from ctxaudit.context.cache import PrefixFold, cached
from ctxaudit.context.scanning import around
from ctxaudit.context.wording import excerpt
from ctxaudit.count.dropped import DropReason, compacted_messages, dropped_blocks, first_kept_reasoning
from ctxaudit.count.fitted import EXACT, NEARLY_EXACT
from ctxaudit.count.framing import framing_for
from ctxaudit.count.framing.base import Framing
from ctxaudit.count.guess import Guess, tokens_of
from ctxaudit.count.overhead import overhead_of
from ctxaudit.count.target import ResolvedTarget, Target, resolve_call
from ctxaudit.settings import Settings

_MOST_TOOLS = 4096
_MOST_NAMED = 3
_PLACEHOLDER = Guess(10, 0, 40)
"""The size of the note that stands in for a cleared tool result. Anthropic does not publish its words."""
_ROUNDING = 0.05
"""The most by which a count that is rounded to two digits can be off."""
_NO_TOKENS = dict.fromkeys(Section, 0)


class Placed(NamedTuple):
    """A block, with the token at which it starts in the prompt and its size."""

    block: Block
    message: Message | None
    offset: int
    tokens: int


class _Sum(NamedTuple):
    """Tokens, and how far the guesses among them may be off."""

    tokens: int = 0
    under: int = 0
    over: int = 0
    unbounded: int = 0
    """The number of guesses that have no upper bound."""

    def plus(self, size: int | Guess) -> "_Sum":
        tokens, under, over, unbounded = self
        if isinstance(size, int):
            return _Sum(tokens + size, under, over, unbounded)
        over += 0 if size.high is None else size.high - size.tokens
        return _Sum(tokens + size.tokens, under + size.tokens - size.low, over, unbounded + (size.high is None))

    def plus_sum(self, other: "_Sum") -> "_Sum":
        return self if other is _NOTHING else _Sum(*map(add, self, other))

    def minus_sum(self, other: "_Sum") -> "_Sum":
        return _Sum(*map(sub, self, other))


_NOTHING = _Sum()


class _Running(NamedTuple):
    """The running totals of a message list, from its start to one of its messages."""

    sections: dict[Section, int]
    guessed: _Sum
    """The sum of the blocks whose sizes are guesses, apart from reasoning."""
    reasoning: _Sum
    kinds: frozenset[str]
    unknown: Mapping[str, int]

    def plus(self, later: "_Running") -> "_Running":
        sections = dict(zip(self.sections, map(add, self.sections.values(), later.sections.values()), strict=True))
        guessed, reasoning = self.guessed.plus_sum(later.guessed), self.reasoning.plus_sum(later.reasoning)
        unknown = _merged(self.unknown, later.unknown) if later.unknown else self.unknown
        return _Running(sections, guessed, reasoning, self.kinds | later.kinds, unknown)


_START = _Running(_NO_TOKENS, _NOTHING, _NOTHING, frozenset(), {})


def _merged(tokens: Mapping[str, int], more: Mapping[str, int]) -> dict[str, int]:
    return {**tokens, **{name: tokens.get(name, 0) + size for name, size in more.items()}}


class Meter:
    """Counts blocks and messages for one framing, and caches the results."""

    def __init__(self, framing: Framing) -> None:
        self.framing, self.text = framing, framing.text
        self.margin = cache(framing.margin)
        self._tool_sizes: dict[tuple[object, ...], int | Guess] = {}
        self.size = cached(self._size)
        self.running = PrefixFold(self._after, _START, _Running.plus)
        self.provenance = PrefixFold(self._add_provenance, Counter[str](), Counter.__add__)
        self._tools_total = cached(self._add_tools)

    def _size(self, block: Block) -> int | Guess:
        if not isinstance(block, ToolDefinition):
            return self.framing.block(block)
        # Tools are cached by content too, as a change to the system prompt or a tool makes every tool a new block.
        key = block.text, block.strict, block.builtin, block.deferred, block.server, block.raw_schema
        size = self._tool_sizes.get(key)
        if size is None:
            if len(self._tool_sizes) >= _MOST_TOOLS:
                self._tool_sizes.clear()
            size = self._tool_sizes[key] = self.framing.block(block)
        return size

    def tokens(self, item: Block | Message) -> int:
        """Return the tokens of a block, or of all the blocks of a message, without framing."""
        return sum(map(self.tokens, item.blocks)) if isinstance(item, Message) else tokens_of(self.size(item))

    def _add_provenance(self, total: Counter[str], message: Message, _: Sequence[Message]) -> Counter[str]:
        for block in message.blocks:
            if block.provenance:
                total = total + Counter({str(block.provenance): self.tokens(block)})
        return total

    def retrieved(self, block: Block) -> int:
        """Return the tokens of the retrieved passages in a block, found by counting the shorter text around them."""
        if not block.passages:
            return 0
        rest = "".join(block.text[start:end] for start, end in around(block.passages, len(block.text)))
        return max(0, self.tokens(block) - self.text(rest))

    def reasoning_from(self, call: Call) -> int:
        """Return the index of the first message whose replayed reasoning is counted."""
        return first_kept_reasoning(call, self.framing.reasoning_from(call))

    def tools(self, call: Call) -> _Sum:
        """Return the tokens of the tools. Calls with the same tools share the blocks, so the last caches the sum."""
        if not (call.tools and self.framing.offers_tools(call)):
            return _NOTHING
        return self._tools_total(call.tools[-1], call.tools)

    def _add_tools(self, _last: ToolDefinition, tools: Sequence[ToolDefinition]) -> _Sum:
        return reduce(_Sum.plus, map(self.size, tools), _NOTHING)

    def _after(self, before: _Running, message: Message, messages: Sequence[Message]) -> _Running:
        after = self.with_blocks(before, (*message.blocks, *message.extras) if message.extras else message.blocks)
        after.sections[Section.FRAMING] += self.framing.message_at(messages, message.index)
        return after

    def with_blocks(self, before: _Running, blocks: Iterable[Block]) -> _Running:
        """Return new sums, with these blocks added."""
        sections, guessed, reasoning, kinds, unknown = before
        sections = sections.copy()
        for block in blocks:
            size = self.size(block)
            if block.kind not in kinds:
                kinds |= {block.kind}
            if isinstance(block, Reasoning):
                reasoning = reasoning.plus(size)
                continue
            if not isinstance(size, int):
                guessed, size = guessed.plus(size), size.tokens
                if isinstance(block, Unknown):
                    unknown = _merged(unknown, {block.name or "": size})
            if block.passages:
                sections[Section.RETRIEVED] += (retrieved := self.retrieved(block))
                size -= retrieved
            sections[block.section] += size
        return _Running(sections, guessed, reasoning, kinds, unknown)


class Count(Struct, eq=False):
    """A call's tokens. The sections add up to `total`, and `low` and `high` bound what the provider will count."""

    total: int
    low: int
    high: int | None
    basis: Literal["exact", "estimate"]
    counter: str
    reported: int | None
    sections: dict[Section, int]
    meter: Meter
    unknown: Mapping[str, int] = {}
    """The name of each item, field or role that was not understood, with the tokens that `total` gives it."""
    dropped: Mapping[Block, DropReason] = {}
    """The blocks that are sent, but that the server takes out. They are not part of `total`."""

    def content(self, call: Call, start: int, end: int) -> int:
        """Return the tokens that `layout` gives the blocks of `call.messages[start:end]`."""
        running, counted_from = self.meter.running, self.meter.reasoning_from(call)

        def before(index: int) -> int:
            sections = running(call.messages, index).sections
            reasoning = running(call.messages, max(index, counted_from)).reasoning.tokens
            return sum(sections.values()) - sections[Section.FRAMING] + reasoning

        blocks = (block for message in call.messages[start:end] for block in message.blocks) if self.dropped else ()
        gone = sum(self.meter.tokens(one) for one in blocks if one in self.dropped and not isinstance(one, Reasoning))
        return before(end) - before(start) - gone

    def layout(self, call: Call, skipped: range = range(0)) -> Iterator[Placed]:
        """Yield each block with the offset at which it starts. Framing takes up the gaps.

        The messages whose indexes are in `skipped` are left out, and take no room.
        """
        meter, offset = self.meter, self.sections[Section.NOT_LOGGED]
        offered = meter.framing.offers_tools(call)
        for block in (*call.tools, *filter(None, [call.output_schema])):
            tokens = meter.tokens(block) if offered or block is call.output_schema else 0
            yield Placed(block, None, offset, tokens)
            offset += tokens
        if call.tools:
            offset += max(0, tokens_of(meter.framing.request(call)))
        counted_from = meter.reasoning_from(call)
        for message in (*call.messages[: skipped.start], *call.messages[skipped.stop :]):
            offset += max(0, meter.framing.message_at(call.messages, message.index))
            for block in message.blocks:
                ignored = isinstance(block, Reasoning) and message.index < counted_from
                tokens = 0 if ignored or block in self.dropped else meter.tokens(block)
                yield Placed(block, message, max(0, min(offset, self.total - tokens)), tokens)
                offset += tokens


def unknown_names(unknown: Collection[str]) -> str:
    """Return the first few names of `Count.unknown`, for use in a sentence."""
    names = ", ".join(f"`{excerpt(name)}`" for name in islice(unknown, _MOST_NAMED))
    return f"{names} and {len(unknown) - _MOST_NAMED:,} more" if len(unknown) > _MOST_NAMED else names


class Tally(NamedTuple):
    """A call's tokens as its framing counts them, before the measured margin of error is added."""

    sections: dict[Section, int]
    guessed: int
    """The tokens of the blocks whose sizes are guesses. The truth may be `under` lower or `over` higher."""
    under: int
    over: int | None
    shape: str
    unknown: Mapping[str, int]
    dropped: Mapping[Block, DropReason]


def tally(call: Call, meter: Meter) -> Tally:
    framing, messages = meter.framing, call.messages
    running = meter.with_blocks(meter.running(messages, len(messages)), (*call.extras, *call.envelope.unknown))
    sections, guessed, reasoning, kinds, unknown = running
    parts = {Section.TOOLS: meter.tools(call), Section.FRAMING: _NOTHING.plus(framing.request(call))}
    if call.output_schema:
        parts[Section.OUTPUT_SCHEMA] = _NOTHING.plus(meter.size(call.output_schema))
    if reasoning is not _NOTHING:
        parts[Section.HISTORY] = reasoning.minus_sum(meter.running(messages, meter.reasoning_from(call)).reasoning)
    for section, part in parts.items():
        sections[section] += part.tokens
    if dropped := dropped_blocks(call, sum(sections.values()), meter.tokens):
        guessed = _take_out(dropped, call, meter, sections, guessed)
    _, under, over, unbounded = map(sum, zip(guessed, *parts.values(), strict=True))
    shape = framing.shape(call, kinds)
    return Tally(sections, guessed.tokens, under, None if unbounded else over, shape, unknown, dropped)


def _take_out(
    dropped: Mapping[Block, DropReason], call: Call, meter: Meter, sections: dict[Section, int], guessed: _Sum
) -> _Sum:
    """Take the dropped blocks out of the sections, and return the sum of the guesses that are left."""
    gone = meter.with_blocks(_START, dropped)
    for section, tokens in gone.sections.items():
        sections[section] -= tokens
    compacted = compacted_messages(call)
    before, after = (meter.running(call.messages, end).sections for end in (compacted.start, compacted.stop))
    sections[Section.FRAMING] -= after[Section.FRAMING] - before[Section.FRAMING]
    guessed = guessed.minus_sum(gone.guessed)
    for block, reason in dropped.items():
        if reason is DropReason.CLEARED:
            sections[block.section] += _PLACEHOLDER.tokens
            guessed = guessed.plus(_PLACEHOLDER)
    return guessed


@lru_cache(maxsize=256)
def _meter(target: Target, tokenizer: str | None) -> Meter:
    return Meter(framing_for(target, tokenizer))


def count(call: Call, settings: Settings) -> Count:
    return count_for(call, resolve_call(call, settings))


def count_for(call: Call, resolved: ResolvedTarget) -> Count:
    """Count a call whose target is already resolved."""
    meter = _meter(resolved.target, resolved.tokenizer)
    sections, guessed, under, over, shape, unknown, dropped = tally(call, meter)
    _split_off_current_turn(call, meter, sections, dropped)
    if resolved.overhead:
        sections[Section.FRAMING] += overhead_of(call, sum(sections.values()), resolved.overhead)
    if sections[Section.FRAMING] < 0:
        _absorb_negative_framing(sections)
    envelope, reported = call.envelope, call.usage.input
    if reported and not (call.tools or any(message.blocks for message in call.messages)):
        sections = {**_NO_TOKENS, Section.NOT_LOGGED: reported}
        return Count(reported, reported, reported, "exact", meter.framing.counter, reported, sections, meter, unknown)
    total, margin = sum(sections.values()), meter.margin(shape)
    if envelope.omitted or not envelope.as_sent:
        margin = margin.widened()
    elif resolved.overhead and margin == EXACT:
        margin = NEARLY_EXACT
    drift = ceil(margin.share * max(0, total - guessed))
    # The bill can fall short only by what the provider writes itself, as the user's text is always there.
    written = sections[Section.FRAMING] + sections[Section.TOOLS] + sections[Section.OUTPUT_SCHEMA]
    low = max(0, total - under - min(margin.under, written) - drift)
    high = None if over is None or call.options.held_context else total + over + margin.over + drift
    if envelope.omitted and reported and reported > total:
        sections[Section.NOT_LOGGED] = reported - total
        slack = ceil(_ROUNDING * reported) if envelope.usage_is_rounded else 0
        total, low, high = reported, reported - slack, reported + slack
    elif envelope.omitted and not reported:
        high = None
    basis: Literal["exact", "estimate"] = "exact" if low == high else "estimate"
    return Count(total, low, high, basis, meter.framing.counter, reported, sections, meter, unknown, dropped)


def _split_off_current_turn(call: Call, meter: Meter, sections: dict[Section, int], dropped: Collection[Block]) -> None:
    """Move the tokens of the current user turn from the history to a section of their own."""
    turn = call.current_turn
    for block in turn.blocks if turn else ():
        if block.section is Section.HISTORY and isinstance(block, Text | Media) and block not in dropped:
            tokens = meter.tokens(block) - meter.retrieved(block)
            sections[Section.HISTORY] -= tokens
            sections[Section.CURRENT_USER] += tokens


def _absorb_negative_framing(sections: dict[Section, int]) -> None:
    """Take negative framing, where a provider counts less than the blocks hold, off the largest section."""
    shortfall, sections[Section.FRAMING] = sections[Section.FRAMING], 0
    largest = max(sections, key=sections.__getitem__)
    sections[largest] = max(0, sections[largest] + shortfall)

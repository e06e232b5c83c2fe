"""Works out what each way of managing history would have cost over a conversation, and what it would have lost."""

from bisect import bisect_left
from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple, Unpack

from ctxaudit.audit.label import Overrides, label, resolved
from ctxaudit.audit.result import SCHEMA, Label
from ctxaudit.audit.trim.losses import FactLosses, LostFact
from ctxaudit.context import CtxauditError, Message, Role, Usage, format_path
from ctxaudit.context.masked_json import MaskingEncoder
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import plural
from ctxaudit.count.prices import price_modes
from ctxaudit.flow.cache.prefix import opening_length
from ctxaudit.flow.cache.use import CacheUse
from ctxaudit.formats.read import Input
from ctxaudit.settings import Settings

KEEP, SUMMARY = 5, 300
"""The default number of turns that are kept, and the default tokens of a summary."""


class _ReplayedCall(NamedTuple):
    turn: int
    tokens: int
    """The tokens of all messages so far, without the system prompt."""
    is_cold: bool = False
    """The times of the messages show that the cache had expired before it."""


class StrategyOutcome(NamedTuple):
    strategy: str
    title: str
    last_call: int
    tokens: int
    """The input of all calls, with those that write summaries."""
    price: float | None
    """The price if nothing were cached."""
    cached_price: float | None
    """The price with the provider's cache, which serves what a call repeats of the one before until it expires."""
    cuts: int
    """The number of calls at which more of the history was dropped."""
    overflows: int | None
    """The calls that would still not fit in the window."""
    summarised: bool
    lost: list[LostFact]
    """The facts that the last call lacks. With a summary, they survive only if it mentions them."""


class StrategyComparison(NamedTuple):
    """The result of `strategies`."""

    label: Label
    turns: int
    calls: int
    outcomes: list[StrategyOutcome]
    unit: str
    """What `turns` counts: `turn`, or `step` in a single task."""

    def to_dict(self) -> dict[str, Any]:
        def losses(lost: list[LostFact]) -> list[dict[str, str]]:
            return [{"path": format_path(loss.path), "fact": mask(loss.fact)} for loss in lost]

        strategies = [outcome._asdict() | {"lost": losses(outcome.lost)} for outcome in self.outcomes]
        about = {"source": self.label.source, "model": self.label.call.model, "turns": self.turns, "calls": self.calls}
        return MaskingEncoder().masked({"schema": SCHEMA, **about, "unit": self.unit, "strategies": strategies})


class _Replay:
    """A request read as the calls that led up to it: one before each reply, and itself."""

    def __init__(self, label: Label) -> None:
        self._label, self._room = label, label.window.room
        self.turn_indexes = [0]
        """The index of each turn's first message."""
        self.turn_offsets = [0]
        """The tokens before each turn."""
        self.calls: list[_ReplayedCall] = []
        messages = [message for message in label.call.messages if message.role is not Role.SYSTEM]
        asked = [message for message in messages if message.by_person]
        self.unit = "turn" if len(asked) > 1 else "step"
        """What the history is cut by. An agent's run on one task is cut by steps, and the task always stays."""
        self.fixed = max(0, label.tokens.total - self._follow(messages, asked[:1], _sizes(label)))
        """The tokens that every call has whatever is dropped, such as the system prompt and the tools."""

    def _follow(self, messages: list[Message], opening: list[Message], sizes: list[int]) -> int:
        """Note where each turn starts and each call was made. Return the tokens of the history."""
        by_steps, tokens, previous = self.unit == "step", 0, None
        pauses = _pauses(messages)
        for message in messages:
            replies = message.role is Role.ASSISTANT and previous not in (None, Role.ASSISTANT)
            if replies:
                is_cold = pauses.get(message.index, 0) > self._label.cache.lifetime
                self.calls.append(_ReplayedCall(len(self.turn_offsets) - 1, tokens, is_cold))
            starts_step, starts_turn = replies and tokens > 0, message.by_person and message not in opening
            if starts_step if by_steps else starts_turn:
                self.turn_indexes.append(message.index)
                self.turn_offsets.append(tokens)
            is_task = by_steps and (message.by_person or not self.calls)
            tokens += 0 if is_task else sizes[message.index]
            previous = message.role
        if previous is not Role.ASSISTANT or not self.calls:
            self.calls.append(_ReplayedCall(len(self.turn_offsets) - 1, tokens))
        return tokens

    def first_turn_within(self, budget: int, call: _ReplayedCall) -> int:
        return min(call.turn, bisect_left(self.turn_offsets, self.fixed + call.tokens - budget))

    def run(
        self, strategy: str, title: str, first_turn: Callable[[_ReplayedCall], int], summary: int, losses: FactLosses
    ) -> StrategyOutcome:
        usages: list[Usage] = []
        start, size, cuts, over = 0, 0, 0, 0
        for call in self.calls:
            gone_before, cached = self.turn_offsets[start], size
            start = first_turn(call)
            gone = self.turn_offsets[start]
            if gone > gone_before:
                cuts, cached = cuts + 1, min(size, self.fixed)
                if summary:
                    # The call that writes the summary reads the previous one and the turns dropped since.
                    usages.append(Usage(min(summary, gone_before) + gone - gone_before, min(summary, gone)))
            size = self.fixed + min(summary, gone) + call.tokens - gone
            usages.append(_with_cache(self._label.cache, size, 0 if call.is_cold else cached))
            over += self._room is not None and size > self._room
        lost = losses.before(self.turn_indexes[start])
        return StrategyOutcome(
            strategy=strategy,
            title=title,
            last_call=size,
            tokens=sum(usage.input or 0 for usage in usages),
            price=_price(self._label, [Usage(usage.input, usage.output) for usage in usages]),
            cached_price=_price(self._label, usages),
            cuts=cuts,
            overflows=None if self._room is None else over,
            summarised=bool(summary),
            lost=[loss for loss in lost if self.unit == "turn" or not loss.by_person],
        )


def _pauses(messages: list[Message]) -> dict[int, float]:
    """Return the seconds since the reply before, for the index of each reply that has a time."""
    times = [(one.index, one.timestamp) for one in messages if one.role is Role.ASSISTANT and one.timestamp]
    return {index: (now - before).total_seconds() for (_, before), (index, now) in pairwise(times)}


def _sizes(label: Label) -> list[int]:
    """Return the tokens of each message."""
    framing, messages = label.tokens.meter.framing, label.call.messages
    sizes = [framing.message_at(messages, index) for index in range(len(messages))]
    for _, message, _, tokens in label.blocks():
        if message:
            sizes[message.index] += tokens
    # A harness may have cleared results that its transcript still shows. The rest has to fit beside the prompt.
    history = sum(sizes[opening_length(label.call) :])
    room = label.tokens.total - label.cache.opening if label.call.envelope.omitted else history
    return [size * room // history for size in sizes] if 0 < room < history else sizes


def _price(label: Label, usages: list[Usage]) -> float | None:
    costs = [label.model.cost(usage._replace(modes=price_modes(label.call))) for usage in usages] if label.model else []
    return sum(filter(None, costs)) if costs and None not in costs else None


def _with_cache(use: CacheUse, size: int, repeated: int) -> Usage:
    """Return the usage of a call that finds `repeated` tokens in the cache, and writes the rest to it."""
    read = use.policy.read(repeated)
    written = use.policy.written(size, read)
    return Usage(size, None, read, written, written if use.is_long else 0)


def strategies(
    given: Input, *, keep: int = KEEP, to: int | None = None, summary: int = SUMMARY, **overrides: Unpack[Overrides]
) -> StrategyComparison:
    """Compare ways of managing the history of a request, as `trim --compare` does."""
    settings = resolved(overrides)
    return compare_strategies(label(given, settings=settings), settings, keep=keep, budget=to, summary=summary)


def compare_strategies(
    label: Label, settings: Settings, *, keep: int, budget: int | None, summary: int
) -> StrategyComparison:
    """Run each strategy. `keep` includes the current turn. The default budget leaves room for half of the history."""
    replay, losses = _Replay(label), FactLosses(label.call, settings)
    if len(replay.turn_offsets) < 2:
        raise CtxauditError(f"{label.source}: it has one turn and at most one step, so there is no history to manage")
    most = budget or (label.tokens.total + replay.fixed) // 2

    def recent(call: _ReplayedCall) -> int:
        return max(0, call.turn - keep + 1)

    last = f"last {keep:,}"
    outcomes = [
        replay.run("everything", "Everything", lambda _: 0, 0, losses),
        replay.run("last-turns", f"Last {plural(keep, replay.unit)}", recent, 0, losses),
        replay.run("budget", f"Budget of {most:,}", lambda call: replay.first_turn_within(most, call), 0, losses),
        replay.run("summary", f"Summary of {summary:,}", lambda call: call.turn, summary, losses),
        replay.run("summary-and-recent", f"Summary + {last}", recent, summary, losses),
    ]
    return StrategyComparison(label, len(replay.turn_offsets), len(replay.calls), outcomes, replay.unit)

"""Cuts a request to a budget, starting with what matters least."""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate, chain
from math import ceil
from typing import NamedTuple

from ctxaudit.audit.trim.plan import Plan, TrimStep, is_editable, is_gone, is_signed
from ctxaudit.context import Block, Call, Message, Role, ToolResult
from ctxaudit.formats.edit import said
from ctxaudit.formats.edit_limits import bound_thinking, required_json_mention
from ctxaudit.settings.positions import DepthRanges

MARKER = "\n[truncated to fit the context]"
_KEPT_CHARS = 200
"""This much of the start of a result stays, so that the model sees what kind of thing it was."""
_SYSTEM_FOLLOWS_A_TURN = ("anthropic-messages", "bedrock-converse")
"""These APIs refuse a system message in mid-conversation once the turn before it is gone."""

Excess = Callable[[Plan], int]
"""Gives the tokens by which the request is over its budget once a plan is applied."""
Unit = list[Block]
"""Blocks that are dropped together or not at all."""


class Units(NamedTuple):
    """What may be cut, in the order of cutting. The system prompt, the tools and the current turn are in no unit."""

    history: list[Unit]
    opening: list[Unit]
    """The documents and harness notes before the first turn. The current turn may need them, so they go later."""
    task: list[Unit]
    """The agent's steps since the current turn."""


def cut(call: Call, plan: Plan, outdated: Plan, excess: Excess, weak: DepthRanges) -> Plan:
    """Return the plan with the smallest cut that fits the budget, or with every possible cut if none does.

    `outdated` holds the steps that replace stale results with a note. Each group of units takes those first.
    Within a group, the units that lie at the `weak` depths go before the others, as the model makes least use of them.
    """
    for units in filter(None, units_of(call)):
        if excess(plan) <= 0:
            break
        steps = [(block, outdated[block]) for block in chain.from_iterable(units) if block in outdated]
        plan = _cut_within(_weak_first(units, call, weak), _with_fewest_steps(steps, plan, excess), excess)
    return plan


def _weak_first(units: list[Unit], call: Call, weak: DepthRanges) -> list[Unit]:
    """Move to the front the units whose middle lies at a weak depth. The latest unit stays last."""
    if not weak:
        return units
    blocks = [block for message in call.messages for block in message.blocks]
    ends = dict(zip(blocks, accumulate(len(block.text) for block in blocks), strict=True))

    def is_weak(unit: Unit) -> bool:
        middle = (ends[unit[0]] - len(unit[0].text) + ends[unit[-1]]) / 2
        return any(start <= middle / max(1, ends[blocks[-1]]) <= end for start, end in weak)

    return [*sorted(filter(None, units[:-1]), key=is_weak, reverse=True), units[-1]]


def _with_fewest_steps(steps: list[tuple[Block, TrimStep]], plan: Plan, excess: Excess) -> Plan:
    if not steps:
        return plan
    return plan | dict(steps[: least_that_fits(len(steps), lambda count: excess(plan | dict(steps[:count])))])


def _cut_within(units: list[Unit], plan: Plan, excess: Excess) -> Plan:
    """Return the plan that fits by dropping the fewest units, and then by shortening results as little as it can."""
    cuttable = [sum(_cuttable(_text(block, plan)) for block in unit) for unit in units]

    def without(count: int, chars: int) -> Plan:
        dropped = {
            block: TrimStep("dropped", None) for unit in units[:count] for block in unit if not is_gone(block, plan)
        }
        return plan | dropped | _shortened(units[count:], plan, chars)

    @cache
    def excess_without(count: int, chars: int) -> int:
        return excess(without(count, chars))

    count = least_that_fits(len(units), lambda count: excess_without(count, sum(cuttable[count:])))
    return without(count, least_that_fits(sum(cuttable[count:]), lambda chars: excess_without(count, chars)))


def least_that_fits(most: int, excess: Callable[[int], int]) -> int:
    """Return the least amount that brings a falling excess down to zero, or else `most`.

    Each try counts a whole request, and the excess falls almost in a line. So this interpolates (the Illinois
    method), which takes a handful of tries where bisection takes twenty.
    """
    low, high = 0, most
    over: float = excess(low)
    if over <= 0:
        return low
    under: float = excess(high)
    fitted = None
    while under < 0 and high - low > 1:
        guess = min(high - 1, low + ceil((high - low) * over / (over - under)))
        found = excess(guess)
        # If the same end moves twice in a row, halve the other end's weight, or the steps would get very small.
        weight = 0.5 if fitted == (found <= 0) else 1
        if fitted := found <= 0:
            high, under, over = guess, found, over * weight
        else:
            low, over, under = guess, found, under * weight
    return high


def _shortened(units: Sequence[Unit], plan: Plan, chars: int) -> Plan:
    """Take that many characters from the ends of the oldest results."""
    steps: Plan = {}
    for block in chain.from_iterable(units):
        text = _text(block, plan)
        if taken := min(_cuttable(text), chars):
            steps[block] = TrimStep("shortened", text[: -taken - len(MARKER)] + MARKER)
            chars -= taken
    return steps


def _cuttable(text: str) -> int:
    """Return how many characters can be cut. A cut that is no longer than its marker is not worth making."""
    cuttable = len(text) - _KEPT_CHARS - len(MARKER)
    return cuttable if cuttable > len(MARKER) else 0


def _text(block: Block, plan: Plan) -> str:
    """Return the text that can be shortened, which only tool results have."""
    if not isinstance(block, ToolResult) or not is_editable(block):
        return ""
    return (plan[block].text or "") if block in plan else said(block)


def units_of(call: Call) -> Units:
    """Group the blocks: the history by turns, and the current task by steps. A result is in the unit of its call."""
    units, unit_of = Units([], [], []), dict[Block, Unit]()
    turn, unit, previous = call.current_turn, Unit(), None
    pinned = {block for block in [required_json_mention(call)] if block}
    for message in call.messages:
        if message.role is Role.SYSTEM:
            pinned.update(unit[:1] if call.api in _SYSTEM_FOLLOWS_A_TURN else ())
            continue
        in_task = turn is None or message.index > turn.index
        starts_unit = _starts_step(message, previous) if in_task else (message.by_person or not unit_of)
        if message is turn:
            unit = []
        elif not unit_of and message.role is not Role.ASSISTANT and not message.by_person and not _has_results(message):
            units.opening[:0] = ([block] for block in reversed(message.blocks))
            continue
        elif starts_unit:
            unit = []
            (units.task if in_task else units.history).append(unit)
        _assign_blocks(message, unit, unit_of, bool(call.options.held_context))
        previous = message
    # The provider checks the signed reasoning of the current task, and refuses a request that lacks some of it.
    # Bound thinking is the exception: it is removed after any edit.
    pinned |= {block for step in units.task for block in step if is_signed(block)} - set(bound_thinking(call))
    return Units(*([unit for unit in group if pinned.isdisjoint(unit)] for group in units))


def _has_results(message: Message) -> bool:
    return any(isinstance(block, ToolResult) for block in message.blocks)


def _starts_step(message: Message, previous: Message | None) -> bool:
    return message.role is Role.ASSISTANT and (previous is None or previous.role is not Role.ASSISTANT)


def _assign_blocks(message: Message, unit: Unit, unit_of: dict[Block, Unit], server_holds_history: bool) -> None:
    """Add each block to the unit. A result, with any media in it, is added to the unit of its call."""
    result: ToolResult | None = None
    for block in message.blocks:
        owner = unit
        if isinstance(block, ToolResult):
            result = block
            if block.call:
                owner = unit_of.get(block.call, unit)
            elif server_holds_history:
                owner = []  # A call that the server holds cannot be dropped, so neither can its result.
        elif result and block.path[: len(result.path)] == result.path:
            owner = unit_of[result]
        owner.append(block)
        unit_of[block] = owner

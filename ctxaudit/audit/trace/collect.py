"""Adding up labels, and the traces that they make."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.audit.align import align
from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.advice.adviser import Adviser
from ctxaudit.audit.trace.causes import add_cause
from ctxaudit.audit.trace.result import BREAKDOWNS, CallRow, Trace
from ctxaudit.audit.trace.selection import CallGroup, TraceSelection
from ctxaudit.audit.trace.store import joined
from ctxaudit.context import Block, Message, Section, ToolCall, ToolDefinition, ToolResult, Usage
from ctxaudit.count.tally import Placed
from ctxaudit.flow.prefixes import tools_key
from ctxaudit.flow.store import Table

_COUNTS = (
    *("calls", "calls_outside_period", "untimed_calls", "repeated_records", "unpriced_calls"),
    *("resent", "cache_read", "output_tokens"),
)


class _Totals(Struct):
    """The token totals of a conversation's previous call."""

    tokens: int = 0
    tools_key: int | None = None
    by_tool: Counter[str] | None = None


class Unsent(NamedTuple):
    """The messages of a call that no earlier call of the log has sent, and whether its tools are new too."""

    messages: list[Message]
    tools: bool


class Collector:
    """Adds up the labels of some whole conversations of one log, which it must be given in order."""

    def __init__(self, selection: TraceSelection) -> None:
        self.trace = Trace(selection=selection)
        self._grouped: Table[tuple[int, str], bool] = Table()
        """The conversations that each group has counted."""
        self._adviser = Adviser()

    def skip(self, label: Label) -> None:
        """Take in a call that lies outside the period, from which the next call's growth is still measured."""
        totals = label.step.state(_Totals)
        totals.tokens, totals.by_tool = label.tokens.total, None

    def add(self, label: Label, conversation: int, unsent: Unsent) -> CallRow:
        """Add a call to the sums, and return its row."""
        trace, call, total = self.trace, label.call, label.tokens.total
        charge = trace.bill.charge(label)
        cost, usage = None if charge is None else charge.total, call.usage
        row = _row(label, usage, cost, unsent)
        trace.calls += 1
        trace.unpriced_calls += cost is None
        trace.resent += row.resent
        trace.cache_read += usage.cache_read or 0
        trace.output_tokens += usage.output or 0
        for name, spender in (("agent", row.agent), ("model", row.model)):
            spend = trace.spend[name][spender or "unknown"]
            spend.tokens += total
            spend.cost += cost or 0
        price = (charge.total - charge.output) / total if charge and total else 0
        self._spend("section", label.sections.items(), price)
        self._spend("tool", _tool_tokens(label).items(), price)
        if trace.selection.by:
            self._group(trace.selection.group_of(call), row, conversation)
        self._adviser.add(label)
        return row

    def finish(self) -> Trace:
        """Return the sums, with what each change would save. No label may be added afterwards."""
        self.trace.savings = self._adviser.savings()
        return self.trace

    def _group(self, key: str, row: CallRow, conversation: int) -> None:
        is_new = (conversation, key) not in self._grouped
        self._grouped.setdefault((conversation, key), True)
        sums = row.tokens, row.output_tokens or 0, row.cache_read or 0, row.cost or 0.0, row.cost is None
        self.trace.groups.setdefault(key, CallGroup()).add(CallGroup(is_new, 1, *sums))

    def _spend(self, breakdown: str, amounts: Iterable[tuple[str, int]], price: float) -> None:
        spends = self.trace.spend[breakdown]
        for key, tokens in amounts:
            if tokens:
                spend = spends[key]
                spend.tokens += tokens
                spend.cost += tokens * price


def merge(traces: Iterable[Trace]) -> Trace:
    """Return the sum of several traces, which must not be used afterwards."""
    whole = Trace()
    for part in traces:
        whole.conversations = joined(whole.conversations, part.conversations)
        whole.agents += part.agents
        whole.agents_cut |= part.agents_cut
        whole.findings_cut |= part.findings_cut
        whole.files += part.files
        whole.bill.add(part.bill)
        whole.savings.add(part.savings)
        whole.problems += part.problems
        for total in _COUNTS:
            setattr(whole, total, getattr(whole, total) + getattr(part, total))
        for name in BREAKDOWNS:
            for key, spend in part.spend[name].items():
                whole.spend[name][key].tokens += spend.tokens
                whole.spend[name][key].cost += spend.cost
        whole.add_findings(part.findings)
        for cause in part.causes.values():
            add_cause(whole.causes, cause)
        for key, group in part.groups.items():
            whole.groups.setdefault(key, CallGroup()).add(group)
        whole.prompts.add(part.prompts)
        whole.starts.add(part.starts)
    return whole


def _row(label: Label, usage: Usage, cost: float | None, unsent: Unsent) -> CallRow:
    call, count, step = label.call, label.tokens, label.step
    envelope, previous = call.envelope, step.state(_Totals)
    growth, previous.tokens = count.total - previous.tokens, count.total
    lost = _lost(label, growth)
    return CallRow(
        source=label.source,
        call=call.number,
        id=envelope.id,
        conversation=step.conversation,
        agent=envelope.agent,
        model=call.model,
        timestamp=envelope.timestamp,
        latency=envelope.latency,
        tokens=count.total,
        basis=count.basis,
        reported=count.reported,
        output_tokens=usage.output,
        cache_read=usage.cache_read,
        cost=cost,
        window=label.window.full_at,
        outcome=label.window.outcome,
        added=growth + lost,
        lost=lost,
        resent=_resent(label, unsent),
        compacted=step.compacted,
        findings=len(label.findings),
        sections=tuple(count.sections.values()),
    )


def _resent(label: Label, unsent: Unsent) -> int:
    sections = label.sections
    new = sum(map(label.tokens.meter.tokens, unsent.messages)) + unsent.tools * sections[Section.TOOLS]
    not_text = sections[Section.FRAMING] + sections[Section.NOT_LOGGED] + sections[Section.OUTPUT_SCHEMA]
    # What the log leaves out is resent too, and so is whatever the cache served or should have served.
    use, total = label.cache, label.tokens.total
    unlogged = use.repeated if sections[Section.NOT_LOGGED] else 0
    known = max(unlogged, use.read + (label.cache_miss.tokens if label.cache_miss else 0)) * total // (use.size or 1)
    return max(known, total - not_text - new)


def _lost(label: Label, growth: int) -> int:
    """Return the tokens that went since the call before. As in `diff`, an edited block counts by its change in size."""
    step, tokens = label.step, label.tokens.meter.tokens
    if not step.removed:
        return max(0, -growth)
    old, new = (
        [Placed(block, message, 0, tokens(block)) for message in messages for block in message.blocks]
        for messages in (step.removed, step.added)
    )
    changes = [change.tokens for change in align(old, new)]
    # Any other shrinkage counts as lost too, so that added minus lost is always the growth.
    return -sum(size for size in changes if size < 0) + max(0, sum(changes) - growth)


def _tool_tokens(label: Label) -> Counter[str]:
    """Return the tokens of each tool's definition, calls and results, updated from those of the call before."""
    step, tools, tokens = label.step, tools_key(label.call.tools), label.tokens.meter.tokens
    totals = step.state(_Totals)
    new: Iterable[Message] = step.added
    if totals.by_tool is None or totals.tools_key != tools or _tool_blocks(step.removed):
        totals.tools_key, new = tools, label.call.messages
        totals.by_tool = Counter({tool.name or "": tokens(tool) for tool in label.call.tools})
    for block in _tool_blocks(new):
        totals.by_tool[block.name or "unknown"] += tokens(block)
    return totals.by_tool


def _tool_blocks(messages: Iterable[Message]) -> list[Block]:
    kinds = ToolCall, ToolResult, ToolDefinition
    return [block for message in messages for block in message.blocks if isinstance(block, kinds)]

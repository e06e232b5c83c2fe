"""Keeping a compact row for each call of a log, and replaying each conversation with each change."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.advice import replay
from ctxaudit.audit.trace.advice.replay import Replay, ReplayRow, Rows
from ctxaudit.audit.trace.advice.savings import Saving, Savings
from ctxaudit.audit.trace.advice.wording import (
    RESULT_CAP,
    SUBAGENTS,
    AdviceKind,
    Proposal,
    Reader,
    can_make,
    capped_tool,
    reader_of,
)
from ctxaudit.context import Media, Role, Section, ToolCall, ToolResult
from ctxaudit.count.prices import price_modes
from ctxaudit.flow.cache.tracker import FEWEST_MISSED
from ctxaudit.flow.prefixes import tools_key
from ctxaudit.flow.step import Step
from ctxaudit.flow.store import Table

_COMPACTION_LIMITS = (100_000, 200_000)
"""Compacting sooner than the first would save more, but leaves an agent too little room to work in."""
_OUTDATING_RULES = ("stale-tool-result", "old-images")
_ROWS_A_PAGE, _ROW_BYTES = 64, 400
_MOST_TOOL_LISTS = 1000
_STABLE = {
    "stamp": "Move the time or id in {place} to the end of the request, after any breakpoint.",
    "order": "Send {place} in a fixed order.",
    "edit": "Move what changes in {place} to the end of the request, after any breakpoint.",
}
_PLACES = {Section.SYSTEM: "the system prompt", Section.TOOLS: "the tools"}


class _Progress(Struct):
    """How far a conversation has been read."""

    number: int | None = None
    rows: int = 0
    size: int = 0


class _Page(Struct):
    """Some consecutive rows of a conversation. Pages keep what moves to and from disk small."""

    reader: Reader
    is_subagent: bool
    has_times: bool
    rows: list[ReplayRow] = []
    fix: str = ""
    """How to end the first needless change among these rows."""


class _Offered(NamedTuple):
    """A tool, or for the user of a harness an MCP server, that can be turned off."""

    reader: Reader
    subject: str
    names: set[str]
    tokens: int


class Adviser:
    """Finds what each change would save on one log. Give it the labels in order, and then ask for `savings` once."""

    def __init__(self) -> None:
        self._savings = Savings()
        self._pages: Table[tuple[int, int], _Page] = Table()
        self._conversations = 0
        self._offers: dict[int, list[_Offered]] = {}

    def add(self, label: Label) -> None:
        call, use, envelope = label.call, label.cache, label.call.envelope
        reader, modes, progress = reader_of(envelope.harness), price_modes(call), label.step.state(_Progress)
        excess = self._read_tool_traffic(label, reader)
        if not (label.model and use.rates):
            progress.size = 0
            return
        row = ReplayRow(label.source, call.number, use, label.model, modes, use.rates, call.usage.output or 0)
        row.resent = min(progress.size, use.size)
        row.excess, row.tools = excess, self._offer(label, reader)
        row.rewritten = not progress.size or _is_rewritten(label)
        if use.is_cold and progress.size:
            row.outdated = sum(found.tokens or 0 for found in label.findings if found.rule in _OUTDATING_RULES)
        if progress.number is None:
            progress.number, self._conversations = self._conversations, self._conversations + 1
        key = progress.number, progress.rows // _ROWS_A_PAGE
        page = self._pages.get(key) or _Page(reader, bool(envelope.agent), envelope.timestamp is not None)
        if use.unstable:
            cause, section = use.unstable
            fix = _STABLE[cause].format(place=_PLACES.get(section, "the first messages"))
            row.repeatable = row.resent if _keeps_history(label.step, section) else use.opening
            if use.lacks_breakpoint:
                self._savings.before_breakpoint.add(fix)
            if (miss := label.cache_miss) and not miss.expired_after:
                row.avoidable, page.fix = max(0, min(miss.tokens, row.repeatable - use.read)), page.fix or fix
        page.rows.append(row)
        self._pages.put(key, page, _ROW_BYTES * len(page.rows))
        progress.rows, progress.size = progress.rows + 1, use.size

    def _read_tool_traffic(self, label: Label, reader: Reader) -> tuple[tuple[str, int], ...]:
        """Note which tools were called, and return the new results that are over the cap."""
        excess, called, reply = [], self._savings.called, label.call.reply
        for message in label.step.added:
            for block in message.blocks:
                if isinstance(block, ToolCall) and block.name:
                    called.add(block.name)
                elif isinstance(block, ToolResult) and len(block.text) > RESULT_CAP:
                    tokens, tool = label.tokens.meter.tokens(block), capped_tool(reader, block)
                    excess += [(tool, tokens - RESULT_CAP)] if tool and tokens > RESULT_CAP else []
        if reply:
            called.update([block.name for block in reply.blocks if isinstance(block, ToolCall) and block.name])
        return tuple(excess)

    def _offer(self, label: Label, reader: Reader) -> int:
        """Note what a call's tool list offers, and return its key."""
        key = tools_key(label.call.tools)
        if key and key not in self._offers and len(self._offers) < _MOST_TOOL_LISTS:
            groups = defaultdict(list)
            for tool in label.call.tools:
                subject = tool.name if reader == "author" else tool.server
                if subject and tool.name and not (tool.builtin or tool.deferred):
                    groups[subject].append((tool.name, label.tokens.meter.tokens(tool)))
            self._offers[key] = [
                _Offered(reader, subject, {name for name, _ in tools}, sum(tokens for _, tokens in tools))
                for subject, tools in groups.items()
            ]
        return key

    def savings(self) -> Savings:
        """Replay every conversation. Only one is in memory at a time."""
        savings, by_tool_list = self._savings, defaultdict[int, Saving](Saving)
        unused = {
            key: [offer for offer in offers if savings.called.isdisjoint(offer.names)]
            for key, offers in self._offers.items()
        }
        unused_tokens = {key: sum(offer.tokens for offer in offers) for key, offers in unused.items()}
        for number in range(self._conversations):
            pages = list(self._take_pages(number))
            rows, reader = [row for page in pages for row in page.rows], pages[0].reader
            for kind, subject, amounts in _replays(pages, rows):
                if can_make(reader, kind):
                    savings.by_proposal.setdefault(Proposal(kind, reader, subject), Saving()).add(amounts)
            for row, amount in replay.fewer_tools(rows, unused_tokens):
                by_tool_list[row.tools].add([(row, amount)])
        # Another log may call some of these tools, so each keeps its own share of the saving.
        for key, saving in by_tool_list.items():
            for reader, subject, names, tokens in unused[key]:
                share = Saving(saving.dollars * tokens / unused_tokens[key], saving.calls, saving.largest)
                savings.record(Proposal("unused-tools", reader, subject), share)
                savings.members.setdefault(subject, set()).update(names)
        return savings

    def _take_pages(self, number: int) -> Iterator[_Page]:
        page_number = 0
        while page := self._pages.pop((number, page_number)):
            yield page
            page_number += 1


def _keeps_history(step: Step, unstable: Section) -> bool:
    """Return whether a call repeats all turns of the one before, but for any that holds the needless change."""
    edited = sum(message.role is not Role.SYSTEM for message in step.removed)
    return step.previous is not None and edited <= (0 if unstable in _PLACES else 1)


def _is_rewritten(label: Label) -> bool:
    step, miss = label.step, label.cache_miss
    shrank_unseen = bool(miss and miss.shrank_by >= FEWEST_MISSED)
    removed = (block for message in step.removed for block in message.blocks)
    return step.compacted or shrank_unseen or any(isinstance(block, ToolResult | Media) for block in removed)


def _replays(pages: list[_Page], rows: Rows) -> Iterator[tuple[AdviceKind, str, Replay]]:
    """Yield each change that may affect a conversation: its kind, its subject, and its replay, which is lazy."""
    first, policy = pages[0], rows[0].use.policy
    if policy.long_lifetime and first.has_times:
        subject = SUBAGENTS if first.reader == "claude-code" and first.is_subagent else policy.family
        yield "longer-lifetime", subject, replay.longer_lifetime(rows)
        yield "shorter-lifetime", subject, replay.shorter_lifetime(rows)
    if policy.needs_breakpoints:
        yield "breakpoint", "the end of the system prompt", replay.breakpoint_on_prompt(rows)
        yield "breakpoint", "the last message, and one on the system prompt", replay.breakpoint_on_history(rows)
    if fix := next((page.fix for page in pages if page.fix), None):
        yield "stable-prefix", fix, replay.stable_prefix(rows)
    for tool in {tool for row in rows for tool, _ in row.excess}:
        yield "cap-results", tool, replay.capped_results(rows, tool)
    if any(row.use.is_cold for row in rows[1:]):
        yield "clear-when-cold", "", replay.cleared_when_cold(rows)
        yield "compact-before-breaks", "", replay.compacted_before_breaks(rows)
    largest = max(row.use.size for row in rows)
    for limit in _COMPACTION_LIMITS:
        if largest > limit:
            yield "compact-earlier", str(limit), replay.compacted_above(rows, limit)

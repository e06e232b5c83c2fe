"""The report of `trace`: how conversations grew, and what they cost."""

from collections.abc import Iterator, Sequence
from heapq import nlargest
from operator import attrgetter

from msgspec.structs import replace

from ctxaudit.audit.trace.agents import AgentNode
from ctxaudit.audit.trace.causes import RankedFinding
from ctxaudit.audit.trace.result import CallRow, Conversation, Trace
from ctxaudit.context import Section
from ctxaudit.context.wording import plural
from ctxaudit.formats.repeats import repeats_note
from ctxaudit.render.cost import bill_view
from ctxaudit.render.figures import SECTION_TITLES, Price, bar, dollars, number, price_column, share, signed
from ctxaudit.render.findings import by_subject, finding_lines, with_others
from ctxaudit.render.label import outcome_span
from ctxaudit.render.names import Names
from ctxaudit.render.trace_summary import causes_view, comparison_view, groups_view, versions_view
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, StyledText, dim, line, more, note, table

_TOP = 5
_MOST_NEAREST, _MOST_SECTIONS, _MOST_FINDINGS = 3, 3, 10
_TIMELINE_ROWS = 12
_BAR_WIDTH = 14
_TREE_AGENTS = 12
_DEEPEST_INDENT = 6
# Sections differ by pattern rather than colour, so that a timeline reads as well in a pipe.
_PATTERNS = {
    "█": ("prompt and tools", (Section.SYSTEM, Section.TOOLS, Section.OUTPUT_SCHEMA, Section.FRAMING)),
    "▓": ("turns", (Section.HISTORY, Section.CURRENT_USER)),
    "▒": ("results and retrieved", (Section.TOOL_RESULTS, Section.RETRIEVED)),
    "░": ("not logged", (Section.NOT_LOGGED,)),
}


def trace_view(trace: Trace, *, calls: bool = False, every: bool = False) -> Iterator[Element]:
    """Yield the summary, which is all that a trace of several conversations shows unless `calls` is set.

    With `every`, all conversations, calls and findings are listed, not just the largest.
    """
    names = Names(trace, in_full=every)
    yield Heading("Trace", names.subject)
    yield from _totals(trace)
    yield from causes_view(trace, names, every=every)
    yield from comparison_view(trace.comparison, every=every)
    yield from versions_view(trace.prompts.versions(), names, every=every)
    yield from groups_view(trace, every=every)
    if calls or every or len(trace.conversations) == 1:
        yield from _details(trace, names, every)
    else:
        yield from _overview(trace)
    if calls or every:
        yield from _findings(trace, names, every)


def _overview(trace: Trace) -> Iterator[Element]:
    """Yield the agents of a single run, and a line on where the input went."""
    if sum(agent.parent is None for agent in trace.agents) == 1:
        yield from _agents(trace, every=False)
    largest = trace.largest("section")[:_MOST_SECTIONS]
    parts = [f"{spender(trace, 'section', key).lower()} {share(spend.tokens, trace.tokens)}" for key, spend in largest]
    yield GAP
    yield line(f"Input: {', '.join(parts)}.", dim(" --calls shows more."))


def _details(trace: Trace, names: Names, every: bool) -> Iterator[Element]:
    yield GAP
    yield ReportTable(list(_breakdowns(trace, every)), "<<>>><")
    if len(trace.conversations) > 1:
        nearest = [_nearest(row, names) for row in trace.nearest_window(_MOST_NEAREST)]
        yield from table(nearest, "<>><", ["Nearest the window", "Tokens", "Window", ""])
    yield from _agents(trace, every)
    for conversation in trace.conversations if every else _largest(trace.conversations):
        yield GAP
        yield from conversation_view(conversation, every, names)
    yield GAP
    yield note("  ".join(f"{mark} {meaning}" for mark, (meaning, _) in _PATTERNS.items()))
    yield from more(0 if every else len(trace.conversations) - _TOP, "smaller conversation")


def _findings(trace: Trace, names: Names, every: bool) -> Iterator[Element]:
    findings = finding_entries(trace)
    for finding in findings if every else findings[:_MOST_FINDINGS]:
        yield GAP
        yield from ranked_view(finding, names)
    yield from more(0 if every else len(findings) - _MOST_FINDINGS, "more finding")
    if trace.findings_cut:
        yield note("There were too many findings to keep, so the cheapest are left out.")


def _largest(conversations: Sequence[Conversation]) -> list[Conversation]:
    """Return the conversations with the most tokens, in the order of the log."""
    largest = dict(nlargest(_TOP, enumerate(conversations), key=lambda entry: entry[1].tokens))
    return [largest[place] for place in sorted(largest)]


def _totals(trace: Trace) -> Iterator[Element]:
    cost = "price unknown" if trace.cost is None else dollars(trace.cost)
    if trace.cost is not None and trace.unpriced_calls:
        cost += f" ({plural(trace.unpriced_calls, 'call')} of unknown price left out)"
    calls = f"{plural(trace.calls, 'call')} in {plural(len(trace.conversations), 'conversation')}"
    yield line(StyledText(calls, "bold"), f"   {trace.tokens:,} input tokens, {cost}")
    yield from bill_view(trace.bill)
    if trace.cost is None:
        yield note("Prices under [models] in ctxaudit.toml bring costs and advice.")
    if trace.selection.has_period:
        untimed = f", and {trace.untimed_calls:,} with no time" if trace.untimed_calls else ""
        yield note(f"Left out: {plural(trace.calls_outside_period, 'call')} outside the period{untimed}.")
    if trace.repeated_records:
        yield note(repeats_note(trace.repeated_records))
    # Cache reads are the provider's count, which may be a little above our count of the repeated text.
    read = min(trace.cache_read, trace.resent)
    cached = f"; {share(read, trace.tokens)} was read from a cache" if read else ""
    yield note(f"{share(trace.resent, trace.tokens)} of the input is the same text sent again{cached}")


def spender(trace: Trace, breakdown: str, key: str) -> str:
    """Return the title of a row in a breakdown. An unnamed agent gets the name that it has in the agent tree."""
    if breakdown == "section":
        return SECTION_TITLES[Section(key)]
    if (breakdown, key) == ("agent", "unknown"):
        return "main" if any(agent.name == "main" for agent in trace.agents) else "unnamed"
    return key


def _breakdowns(trace: Trace, every: bool) -> Iterator[list[Cell]]:
    total = trace.tokens
    shown = {name: trace.largest(name)[: None if every or name == "section" else _TOP] for name in trace.spend}
    price = price_column(spend.cost for entries in shown.values() for _, spend in entries)
    for name, entries in shown.items():
        if [key for key, _ in entries] == ["unknown"]:
            continue
        for index, (key, spend) in enumerate(entries):
            yield [
                dim("" if index else f"By {name}"),
                spender(trace, name, key),
                number(spend.tokens),
                share(spend.tokens, total),
                price(spend.cost) if spend.cost else "",
                StyledText(bar(spend.tokens, total, _BAR_WIDTH), "accent"),
            ]


def _nearest(row: CallRow, names: Names) -> list[Cell]:
    size = f"{row.tokens:,} of {number(row.window)}"
    return [names.call(row.source, row.call), size, share(row.tokens, row.window or 0), outcome_span(row.outcome)]


def _agents(trace: Trace, every: bool) -> Iterator[Element]:
    if not (agents := trace.agents):
        return
    yield GAP
    yield Heading("Agents", plural(sum(len(agent.received) for agent in agents), "hand-over"))
    rows = [row for agent in (agents if every else agents[:_TREE_AGENTS]) for row in _agent_rows(agent)]
    yield ReportTable(rows, "<<")
    yield from more(0 if every else len(agents) - _TREE_AGENTS, "more agent")
    if trace.agents_cut:
        yield note("The tree holds only the start of so long a log.")


def _agent_rows(agent: AgentNode) -> Iterator[list[Cell]]:
    indent = "  " * min(agent.depth, _DEEPEST_INDENT)
    spent = f"{plural(agent.calls, 'call')}, {plural(agent.tokens, 'token')} in"
    spent += f", {agent.output_tokens:,} out" if agent.output_tokens else ""
    yield [StyledText(f"{indent[2:]}{'└ ' if indent else ''}{agent.name}", "bold"), spent]
    if link := next((link for link in agent.received if link.sender == agent.parent), None):
        how = f"{link.kind} in call {link.sent_in}, {'recorded' if link.recorded else 'inferred'}: {link.evidence}"
        yield [dim(f"{indent}  by"), dim(how)]
    for title, text in (("given", agent.given), ("returned", agent.returned)):
        if text:
            yield [dim(f"{indent}  {title}"), text]


def conversation_view(conversation: Conversation, every: bool, names: Names) -> Iterator[Element]:
    rows = conversation.rows()
    facts = [conversation.agent, rows[-1].model, plural(len(rows), "call"), names.file(conversation.source)]
    yield Heading(f"Conversation {names.conversation(conversation.name)}", "   ".join(filter(None, facts)))
    peak = max(row.tokens for row in rows)
    header = ["Call", "Tokens", "Window", "Sections", "Added", "Lost", "Cached", "Time", "Cost", ""]
    shown = rows if every else _notable_calls(rows)
    price = price_column(row.cost for row in shown)
    # Calls are numbered within their files, so a conversation that spans several needs a column for the file.
    spans_files = any(row.source != conversation.source for row in rows)
    cells = [[*_timeline_row(row, peak, price), names.file(row.source) if spans_files else ""] for row in shown]
    yield ReportTable(cells, ">>><>>>>><<", [*header, "File"]).without_empty_columns()
    if len(shown) < len(rows):
        yield note(f"{len(shown)} of {len(rows):,} calls: the first, the last and the largest changes.")


def _notable_calls(rows: Sequence[CallRow]) -> Sequence[CallRow]:
    if len(rows) <= _TIMELINE_ROWS:
        return rows
    changes = [(row.compacted, row.added + row.lost) for row in rows]
    middle = nlargest(_TIMELINE_ROWS - 2, range(1, len(rows) - 1), key=changes.__getitem__)
    return [rows[0], *(rows[index] for index in sorted(middle)), rows[-1]]


def _timeline_row(row: CallRow, peak: int, price: Price) -> list[Cell]:
    remark = StyledText("compacted", "accent") if row.compacted else StyledText("")
    if row.outcome not in ("fits", "unknown"):
        remark = outcome_span(row.outcome)
    return [
        str(row.call),
        number(row.tokens),
        share(row.tokens, row.window) if row.window else "",
        StyledText(_section_bar(row, peak), "accent"),
        signed(row.added),
        signed(-row.lost) if row.lost else "",
        number(row.cache_read) if row.cache_read else "",
        "" if row.latency is None else f"{row.latency:.1f}s",
        "" if row.cost is None else price(row.cost),
        remark,
    ]


def _section_bar(row: CallRow, peak: int) -> str:
    sections, drawn, tokens = dict(zip(Section, row.sections, strict=True)), "", 0
    for mark, (_, members) in _PATTERNS.items():
        tokens += sum(sections[member] for member in members)
        drawn = drawn.ljust(round(tokens / (peak or 1) * _BAR_WIDTH), mark)
    return drawn


def finding_entries(trace: Trace) -> list[RankedFinding]:
    """Return the ranked findings, with those of one rule on one file or entity added up as one."""
    by_severity = sorted(trace.ranked_findings(), key=lambda finding: finding.severity.rank)
    entries = [
        replace(
            same[0],
            evidence=with_others(same[0].evidence, same[0].subject, [other.path for other in same[1:]]),
            calls=max(one.calls for one in same),
            tokens=sum(one.tokens for one in same),
            cost=sum(one.cost for one in same),
        )
        for same in by_subject(by_severity, attrgetter("subject", "rule", "source"))
    ]
    return sorted(entries, key=lambda finding: finding.weight, reverse=True)


def ranked_view(finding: RankedFinding, names: Names) -> Iterator[Element]:
    amounts = [plural(finding.tokens, "token") if finding.tokens else "", dollars(finding.cost) if finding.cost else ""]
    worth = ", ".join([*filter(None, amounts), f"in {plural(finding.calls, 'call')}"])
    place = f"{names.call(finding.source, finding.first_call)} {finding.path}"
    message = f"{finding.message} {finding.evidence}"
    return finding_lines(finding.severity, finding.rule, place, message, finding.fix, f" ({worth})")

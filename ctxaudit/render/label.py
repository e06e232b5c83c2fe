"""The report of `label`: what one request holds, and whether it fits."""

from collections.abc import Iterable, Iterator
from heapq import nlargest

from ctxaudit.audit.result import Label
from ctxaudit.context import Block, Media, Opaque, Reasoning, Section, ToolCall, ToolResult, format_path
from ctxaudit.context.wording import excerpt
from ctxaudit.count.tally import Count
from ctxaudit.render.figures import SECTION_TITLES, bar, dollars, number, share
from ctxaudit.render.findings import findings_view
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, Style, StyledText, dim, line, note

OUTCOME_STYLES: dict[str, Style] = {
    "fits": "good",
    "tight": "warn",
    "output-cut": "warn",
    "refused": "bad",
    "truncated": "bad",
    "unknown": "bold",
}
_DROP_REASONS = {
    "compacted": "before the last compaction",
    "expired": "in system messages of earlier turns",
    "cleared": "of old tool use, by context editing",
}
_TOP, _MOST_HEAVIEST = 3, 15


def label_view(label: Label, *, every: bool = False, numbered: bool = False) -> Iterator[Element]:
    """Yield the report of one call. With `every`, all tools and findings are listed, not just the largest."""
    yield heading("Context Facts", label, numbered=numbered)
    yield line(*verdict(label))
    yield note(basis(label))
    if label.call.api == "prompt" and label.call.messages:
        yield note("The file was read as a system prompt")
    if label.verified is not None:
        yield line(f"The provider counts {label.verified:,} tokens, against {label.tokens.total:,} here")
    yield GAP
    yield _sections(label)
    yield GAP
    yield ReportTable([*_heaviest_rows(label, every), *detail_rows(label, every)], "<><")
    yield from findings_view(label.findings, every=every)


def heading(title: str, label: Label, *, numbered: bool = False) -> Heading:
    return Heading(title, f"{source_of(label, numbered=numbered)}   {label.call.model or 'no model named'}")


def source_of(label: Label, *, numbered: bool = False) -> str:
    return f"{label.source}, call {label.call.number}" if numbered or label.call.number > 1 else label.source


def outcome_span(outcome: str) -> StyledText:
    return StyledText(outcome, OUTCOME_STYLES[outcome])


def verdict(label: Label) -> list[Cell]:
    window, total = label.window, approximate(label.tokens)
    if window.observed:
        return [StyledText("TRUNCATED", "bad"), f"   the server read {number(label.tokens.reported)} of {total} tokens"]
    if window.used != label.tokens.total:
        total = number(window.used)
    if window.headroom is None:
        return [StyledText("WINDOW UNKNOWN", "bold"), f"   {total} tokens; pass --window to see the headroom"]
    outcome = StyledText(window.outcome.replace("-", " ").upper(), OUTCOME_STYLES[window.outcome])
    if window.compaction_point:
        point = f"compaction at about {window.compaction_point:,}"
        return [outcome, f"   {total} tokens, {window.headroom:,} free before {point}"]
    # A model may limit the input as well as the whole window. Show whichever leaves less room.
    shared = window.size and window.size - window.used - (window.output_requested or 0) == window.headroom
    size = f"{'a likely ' if window.assumed else ''}{number(window.size if shared else window.input_limit)}"
    room = f"{window.headroom:,} free" if window.headroom >= 0 else f"{-window.headroom:,} over"
    if shared and window.output_requested:
        room += f" {'after' if window.headroom >= 0 else 'with'} {window.output_requested:,} for output"
    return [outcome, f"   {total} of {size} tokens, {room}"]


def approximate(count: Count) -> str:
    """Return the total, marked `~` if it is an estimate and `≥` if it is a lower bound."""
    if count.basis == "exact":
        return number(count.total)
    return f"{'≥' if count.high is None else '~'}{count.total:,}"


def basis(label: Label) -> str:
    """Return a sentence on how far the count can be trusted."""
    count = label.tokens
    if count.sections[Section.NOT_LOGGED]:
        return f"The total is the provider's; what the log shows is counted by {count.counter}"
    if count.basis == "exact":
        text = "Exact count"
    elif count.high is None:
        text = "Lower bound, as some input is not in this file,"
    else:
        text = f"Estimate ({count.low:,} to {count.high:,})"
    reported = "" if count.reported is None else f"; the provider reported {count.reported:,}"
    return f"{text} by {count.counter}{reported}"


def _sections(label: Label) -> ReportTable:
    total, notes = label.tokens.total, section_notes(label)
    rows: list[list[Cell]] = []
    for section, tokens in label.sections.items():
        if tokens:
            title = SECTION_TITLES[section] + (f" ({len(label.call.tools)})" if section is Section.TOOLS else "")
            picture = StyledText(bar(tokens, total), "accent")
            rows.append([title, number(tokens), share(tokens, total), picture, dim(notes.get(section, ""))])
    return ReportTable(rows, "<>><<")


def section_notes(label: Label) -> dict[Section, str]:
    notes = {Section.NOT_LOGGED: "billed, but not in this log"}
    if (offset := label.question_offset()) is not None:
        notes[Section.CURRENT_USER] = f"starts at token {offset:,}"
    if stale := sum(finding.tokens or 0 for finding in label.findings if finding.rule == "stale-tool-result"):
        notes[Section.TOOL_RESULTS] = f"{stale:,} stale"
    return notes


def _heaviest_rows(label: Label, every: bool) -> Iterator[list[Cell]]:
    placed = [item for item in label.blocks() if item.tokens]
    heaviest = nlargest(_MOST_HEAVIEST if every else _TOP, placed, key=lambda item: item.tokens)
    titled = [(f"{format_path(item.block.path)}  {describe(item.block, 50)}", item.tokens) for item in heaviest]
    return _group("Heaviest", titled if len(placed) > 1 else [])


def detail_rows(label: Label, every: bool) -> Iterator[list[Cell]]:
    top = None if every else _TOP
    yield from _group("Tools", label.tools().most_common(top))
    yield from _group("Tool groups", label.servers().most_common(top))
    yield from _group("Added by", [(excerpt(name), size) for name, size in label.provenance().most_common(top)])
    yield from _group("Scopes", [entry for entry in label.scopes.items() if entry[1]])
    yield from _group(
        "Not understood", [(excerpt(name), size) for name, size in label.unknown().most_common(_MOST_HEAVIEST)]
    )
    yield from _group("Server drops", [(_DROP_REASONS[reason], size) for reason, size in label.dropped().items()])
    if label.quota is not None:
        yield [dim("Quota"), number(label.quota), "tokens for history and retrieval"]
    price = None if label.input_price is None else label.input_price * 1000
    yield [dim("Input price"), dollars(price), "for 1,000 calls, uncached"]


def _group(title: str, entries: Iterable[tuple[str, int]]) -> Iterator[list[Cell]]:
    for index, (name, tokens) in enumerate(entries):
        yield [dim("" if index else title), number(tokens), name]


def describe(block: Block, width: int = 60) -> str:
    """Return a description of a block in a few words."""
    if isinstance(block, Media):
        return " ".join(filter(None, ["remote" if block.data is None else "", block.modality, block.name]))
    if isinstance(block, ToolCall):
        return excerpt(f"{block.name}({block.text})", width)
    if isinstance(block, ToolResult):
        return excerpt(f"{block.name or 'result'} → {block.text}", width)
    if isinstance(block, Reasoning | Opaque):
        return excerpt(f"[{block.name or block.kind}] {block.text}", width)
    return block.name or excerpt(block.text, width)

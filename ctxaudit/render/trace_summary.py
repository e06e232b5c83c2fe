"""The parts of a trace's report that sum up many conversations: causes, groups, versions and a comparison."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import PureWindowsPath

from ctxaudit.audit.trace.causes import FindingCause
from ctxaudit.audit.trace.comparison import TraceComparison
from ctxaudit.audit.trace.prompts import PromptVersion
from ctxaudit.audit.trace.result import Trace
from ctxaudit.audit.trace.selection import CallGroup, day_of
from ctxaudit.context import Severity
from ctxaudit.context.wording import plural
from ctxaudit.render.cost import advice_view
from ctxaudit.render.figures import dollars, number, price_column, share
from ctxaudit.render.findings import SEVERITY_STYLES, finding_lines
from ctxaudit.render.names import Names
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, StyledText, dim, line, more, table

_MOST_CHANGES, _MOST_FULL_ERRORS = 5, 3
_MOST_ROWS = 4
_MOST_GROUPS = 31
_PARTS = {"system": "prompt", "tools": "tools"}


def causes_view(trace: Trace, names: Names, *, every: bool = False) -> Iterator[Element]:
    """Yield what to change, and then the other causes at a line each. No error is ever left out."""
    causes, advice = trace.ranked_causes(), trace.advice
    errors = [cause for cause in causes if cause.severity is Severity.ERROR]
    warnings = [cause for cause in causes if cause.severity is Severity.WARNING and _can_be_fixed(cause, trace)]
    urgent = [*errors, *warnings][: max(len(errors), _MOST_CHANGES - len(advice), 1)]
    if urgent or advice:
        yield GAP
        yield Heading("What to change", "and what each saves by itself, net of the cache" if advice else "")
    for place, cause in enumerate(errors):
        yield from cause_view(cause, trace, names, is_brief=place >= _MOST_FULL_ERRORS and not every, every=every)
    yield from advice_view(advice)
    for cause in urgent[len(errors) :]:
        yield from cause_view(cause, trace, names, every=every)
    shown = {cause.key for cause in urgent}
    if others := [cause for cause in causes if cause.key not in shown]:
        yield GAP
        yield from _other_causes("Also found" if urgent or advice else "Found", others, trace, names, every)
    elif not (causes or advice):
        yield GAP
        yield line(StyledText("Nothing was found to change.", "good"))


def _can_be_fixed(cause: FindingCause, trace: Trace) -> bool:
    """Return whether the reader can act on a cause. The user of a coding agent cannot edit its requests.

    That user can avoid cache misses, but if prices are known, the advice on costs covers those.
    """
    return not cause.in_harness or (trace.cost is None and cause.rule in ("cache-break", "cache-expired"))


def cause_view(
    cause: FindingCause, trace: Trace, names: Names, *, is_brief: bool = False, every: bool = False
) -> Iterator[Element]:
    """Yield a cause. A trace of one conversation shows an example finding instead, unless `every` is set."""
    example, total = cause.example, len(trace.conversations)
    facts = [f"{cause.conversations:,} of {plural(total, 'conversation')}"] if total > 1 else []
    facts += [plural(cause.calls, "call"), *([dollars(cause.cost)] if cause.cost else [])]
    since = f", first on {day_of(cause.first_seen)}" if cause.first_seen else ""
    place = f"{names.call(example.source, example.first_call)} {example.path}".rstrip()
    title = StyledText(cause.title, "bold")
    if is_brief:
        yield line(_tag(cause), " ", title, f" ({facts[0]}{since}; see {place})")
        return
    if total == 1 and not every:
        alike = [f"{plural(cause.findings, 'finding')} like this"] if cause.findings > 1 else []
        message, worth = f"{example.message} {example.evidence}", f" ({', '.join([*alike, *facts])})"
        yield from finding_lines(cause.severity, cause.rule, place, message, example.fix, worth)
        return
    yield line(_tag(cause), " ", title)
    yield line(f"In {', '.join(facts)}{since}. See {place}.", indent=2)
    yield line(dim("fix: "), example.fix, indent=2)


def _tag(cause: FindingCause) -> StyledText:
    return StyledText(f"{cause.severity}[{cause.rule}]", SEVERITY_STYLES[cause.severity])


def _other_causes(
    heading: str, causes: Sequence[FindingCause], trace: Trace, names: Names, every: bool
) -> Iterator[Element]:
    if every:
        yield Heading(heading)
        for cause in causes:
            yield from cause_view(cause, trace, names, every=True)
        return
    shown, total = causes[:_MOST_ROWS], len(trace.conversations)
    rows: list[list[Cell]] = [
        [
            StyledText(cause.title, "dim" if cause.severity is Severity.NOTE else ""),
            f"{cause.conversations:,} of {total:,}" if total > 1 else "",
            number(cause.calls),
            dollars(cause.cost, 2) if cause.cost else "",
        ]
        for cause in shown
    ]
    yield ReportTable(rows, "<>>>", [heading, "Conversations", "Calls", "Cost"], wraps=True).without_empty_columns()
    yield from more(len(causes) - len(shown), "more cause")


def groups_view(trace: Trace, *, every: bool = False) -> Iterator[Element]:
    """Yield a row for each day, model or other group. Of too many days, the latest are shown."""
    groups, by = trace.ranked_groups(), trace.selection.by
    if not groups:
        return
    shown = groups if every else groups[-_MOST_GROUPS:] if trace.selection.is_by_time else groups[:_MOST_GROUPS]
    # A table cuts a long cell at its end, which is the part of a path that tells projects apart.
    names = {key: PureWindowsPath(key).name if by == "project" else key for key, _ in shown}
    uses = Counter(names.values())
    price = price_column(group.cost for _, group in shown)
    rows: list[list[Cell]] = [
        [
            names[key] if names[key] and uses[names[key]] == 1 else key,
            *map(number, (group.conversations, group.calls, group.tokens)),
            share(min(group.cache_read, group.tokens), group.tokens) if group.cache_read else "",
            ("at least " if group.known_cost and group.unpriced_calls else "") + price(group.known_cost),
        ]
        for key, group in shown
    ]
    header = [f"By {by}{' (UTC)' if trace.selection.is_by_time else ''}", "Conversations", "Calls", "Tokens", "Cached"]
    yield GAP
    yield ReportTable(rows, "<>>>>>", [*header, "Cost"]).without_empty_columns()
    yield from more(len(groups) - len(shown), "more group")


def versions_view(versions: Sequence[PromptVersion], names: Names, *, every: bool = False) -> Iterator[Element]:
    """Yield the latest changes to the prompts and tools. With `every`, first versions are listed too."""
    places, rows = Counter[object](), []
    for version in versions:
        places[version.agent, version.part] += 1
        # Without an agent's name or a time, a second prompt may be another application's and not a new version.
        if every or (places[version.agent, version.part] > 1 and (version.agent or version.first_seen)):
            rows.append((version, places[version.agent, version.part]))
    shown = rows if every else sorted(rows, key=lambda row: day_of(row[0].first_seen) or "")[-_MOST_ROWS:]
    cells = [_version_row(version, f" v{place}", names) for version, place in shown]
    yield from table(cells, "<>><", ["Version", "First seen", "Calls", "Change"])
    yield from more(len(rows) - len(shown), "earlier change")


def _version_row(version: PromptVersion, suffix: str, names: Names) -> list[Cell]:
    title = f"{version.agent or ''} {_PARTS[version.part]}{suffix}".lstrip()
    first = day_of(version.first_seen) or names.call(version.source, version.first_call)
    return [title, first, share(version.share, 1), version.change]


def _per(total: float | None, count: int, write: Callable[[float], str]) -> str:
    return "unknown" if total is None or not count else write(total / count)


_MEASURES: dict[str, Callable[[CallGroup], str]] = {
    "Conversations": lambda group: number(group.conversations),
    "Calls a conversation": lambda group: _per(group.calls, group.conversations, "{:,.1f}".format),
    "Tokens a call": lambda group: _per(group.tokens, group.calls, "{:,.0f}".format),
    "Read from a cache": lambda group: share(min(group.cache_read, group.tokens), group.tokens),
    "Cost a priced call": lambda group: _per(group.known_cost, group.calls - group.unpriced_calls, dollars),
}


def comparison_view(comparison: TraceComparison | None, *, every: bool = False) -> Iterator[Element]:
    """Yield the figures of both periods as rates, because the two seldom have the same amount of traffic."""
    if comparison is None:
        return
    shifts = comparison.causes if every else comparison.causes[:_MOST_ROWS]
    rows: list[list[Cell]] = [
        [title, measure(comparison.before), measure(comparison.now)] for title, measure in _MEASURES.items()
    ]
    rows += [[cause.title, share(before, 1), share(now, 1)] for cause, before, now in shifts]
    yield from table(rows, "<>>", ["Against the earlier log", "Before", "Now"])
    yield from more(len(comparison.causes) - len(shifts), "more changed cause")
    new = (f"{version.agent or ''} {_PARTS[version.part]}".lstrip() for version in comparison.new_versions)
    if changed := ", ".join(dict.fromkeys(new)):
        yield line(f"Not as in the earlier log: {changed}.")

"""Two requests, side by side."""

from collections import Counter
from collections.abc import Iterator
from heapq import nlargest

from ctxaudit.audit.align import Change, speaker
from ctxaudit.audit.diff import Diff
from ctxaudit.context import Section, format_path
from ctxaudit.context.scanning import shared_ends
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import as_text
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.formats.edit import said
from ctxaudit.render.figures import SECTION_TITLES, dollars, number, signed
from ctxaudit.render.findings import findings_view
from ctxaudit.render.label import approximate, describe, source_of
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, Style, StyledText, dim, line, more, table

CHANGE_STYLES: dict[str, Style] = {"added": "good", "removed": "bad", "moved": "accent", "edited": "warn", "cut": "bad"}
_MOST_CHANGES = 30
_LEAD = 12
"""How many characters are shown before the first difference between two texts."""


def diff_view(diff: Diff, *, every: bool = False) -> Iterator[Element]:
    old, new, changes = diff.old, diff.new, diff.changes
    numbered = old.source == new.source
    yield Heading("Diff", f"{source_of(old, numbered=numbered)} → {source_of(new, numbered=numbered)}")
    counts = Counter(change.kind for change in changes)
    summary = ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "every block is the same"
    totals = f"{approximate(old.tokens)} → {approximate(new.tokens)} tokens"
    yield line(_verdict(diff), f"   {totals} ({signed(new.tokens.total - old.tokens.total)}); {summary}")
    if clauses := diff.summary:
        yield line("; ".join(clauses))
    yield from _options(diff, every)
    if any(diff.sections.values()):
        yield GAP
        yield sections_table(diff)
    yield from _changes(changes, every)
    if changes or diff.cache_break:
        yield GAP
        yield line(dim("Cache: "), cache_sentence(diff))
    yield from findings_view(diff.new_findings, every=every)


def _verdict(diff: Diff) -> StyledText:
    if diff.system_dropped:
        return StyledText("SYSTEM PROMPT DROPPED", "bad")
    return StyledText("SAME", "good") if diff.same else StyledText("CHANGED", "warn")


def _options(diff: Diff, every: bool) -> Iterator[Element]:
    """Yield a line for each option that differs, and the names of the fields that are not understood."""
    most = None if every else _MOST_CHANGES
    if diff.old.call.api != diff.new.call.api:
        yield line(dim(f"api: {diff.old.call.api} → {diff.new.call.api}"))
    shown = list(diff.parameters.items())[:most]
    yield from (line(f"{name}: {_value(old)} → {_value(new)}") for name, (old, new) in shown)
    yield from more(len(diff.parameters) - len(shown), "more option")
    if fields := sorted(diff.unknown_fields.items(), key=lambda field: field[1] == "same"):
        listed = ", ".join(f"{name} ({change})" for name, change in fields[:most])
        yield line(dim("Not understood, and compared as written: "), listed)
        yield from more(len(fields) - len(fields[:most]), "more field")


def _value(value: object) -> str:
    return "not set" if value is None else as_text(value)


def sections_table(diff: Diff) -> ReportTable:
    rows: list[list[Cell]] = []
    for section, change in diff.sections.items():
        before = diff.old.sections[section]
        if before or change:
            gone = StyledText("gone", "bad") if not before + change and section is not Section.FRAMING else ""
            rows.append([SECTION_TITLES[section], number(before), number(before + change), signed(change), gone])
    return ReportTable(rows, "<>>><", ["Section", "Old", "New", "Change", ""])


def largest(changes: list[Change], most: int | None) -> list[int]:
    """Return the indexes of the `most` largest changes in order, or of all changes if `most` is None."""
    changed = [index for index, change in enumerate(changes) if change.kind != "same"]
    return sorted(nlargest(most, changed, key=lambda index: abs(changes[index].tokens))) if most else changed


def _changes(changes: list[Change], every: bool) -> Iterator[Element]:
    shown = largest(changes, None if every else _MOST_CHANGES)
    rows = [row for index in shown for row in _rows(changes[index])]
    yield from table(rows, "<<><", ["Change", "Path", "Tokens", "Content"])
    yield from more(len(changes) - len(shown), "smaller change")


def _rows(change: Change) -> Iterator[list[Cell]]:
    kind, old, new = change
    item = change.latest
    who = f"{role}: " if (role := speaker(item)) else ""
    content = who + describe(item.block)
    yield [StyledText(kind, CHANGE_STYLES[kind]), format_path(item.block.path), signed(change.tokens), content]
    if not (old and new):
        return
    if kind == "moved":
        yield ["", dim(f"from {format_path(old.block.path)}"), "", ""]
    elif speaker(old) != speaker(new):
        yield ["", "", "", StyledText(f"its role was {speaker(old)}", "warn")]
    # Mask before slicing, because a slice from the middle of a key would not be recognised as one.
    before, after = mask(said(old.block)), mask(said(new.block))
    if kind != "moved" and before != after:
        head, tail = shared_ends(before, after)
        start = max(0, head - _LEAD)
        for sign, text in (("-", before), ("+", after)):
            stretch = excerpt(text[start : len(text) - max(0, tail - _LEAD)])
            yield ["", "", "", dim(f"{sign} {'…' if start else ''}{stretch}")]


def cache_sentence(diff: Diff) -> str:
    broken = diff.cache_break
    if broken is None:
        return "the new request repeats the old one's prefix, so nothing cached is lost."
    if "model" in diff.parameters:
        return "another model shares nothing of it."
    place = format_path(broken.at.block.path)
    cause = f"the change to `{broken.setting}` breaks the prefix" if broken.setting else "the prefix breaks"
    where = f"{cause} at {place}, after {plural(broken.kept, 'token')}"
    if not broken.cached:
        reason = "has no breakpoint" if diff.old.cache.lacks_breakpoint else "is too short to be cached"
        return f"{where}, but the old request {reason}."
    cost = f", and the rest costs up to {dollars(broken.cost)} more" if broken.cost else ""
    return f"{where}; {broken.read:,} of the {broken.cached:,} cached tokens can still be read{cost}."

"""The table of a log's calls."""

from collections.abc import Iterable, Iterator
from heapq import nlargest
from operator import attrgetter
from typing import NamedTuple

from ctxaudit.audit.result import Label
from ctxaudit.context.wording import plural
from ctxaudit.render.figures import share
from ctxaudit.render.findings import tally
from ctxaudit.render.label import approximate, label_view, outcome_span
from ctxaudit.render.view import GAP, Cell, Element, ReportTable, more, note

_MOST_CALLS = 50
_HEADER, _ALIGN = ("Source", "Call", "Model", "Tokens", "Window", "Outcome", "Findings"), "<><>><<"


class _CallLine(NamedTuple):
    order: int
    rank: tuple[bool, tuple[float, int]]
    cells: list[Cell]


class Survey:
    """Reads the labels once, and keeps only the fullest label and the table rows of at most `most` calls.

    Calls with an error are kept first, then the fullest. A long log thus takes no more memory than a short one.
    """

    fullest: Label

    def __init__(self, found: Iterable[Label], most: int | None) -> None:
        self.calls, self.sources = 0, set[str]()
        lines = (self._add(label, label.source) for label in found)
        listed = sorted(nlargest(most, lines, key=attrgetter("rank")) if most else lines)
        self._rows = [one.cells for one in listed]

    def _add(self, label: Label, source: str) -> _CallLine:
        if not self.calls or label.fullness > self.fullest.fullness:
            self.fullest = label
        self.calls += 1
        self.sources.add(source)
        has_error = any(finding.severity == "error" for finding in label.findings)
        return _CallLine(self.calls, (has_error, label.fullness), [source, *_cells(label)])

    def table(self) -> ReportTable:
        first = 0 if len(self.sources) > 1 else 1
        return ReportTable([row[first:] for row in self._rows], _ALIGN[first:], _HEADER[first:])


def _cells(label: Label) -> list[Cell]:
    call, window = label.call, label.window
    full = share(label.tokens.total, window.full_at) if window.full_at else ""
    size = approximate(label.tokens)
    return [str(call.number), call.model or "", size, full, outcome_span(window.outcome), tally(label.findings)]


def calls_view(found: Iterable[Label], *, every: bool = False) -> Iterator[Element]:
    """Yield the label of the fullest call, under a table of the calls if there are several."""
    survey = Survey(found, None if every else _MOST_CALLS)
    if survey.calls > 1:
        yield (listed := survey.table())
        yield from more(survey.calls - len(listed.rows), "more call")
        yield GAP
        yield note(f"The fullest of {plural(survey.calls, 'call')}; --call N picks another.")
        yield GAP
    yield from label_view(survey.fullest, every=every, numbered=survey.calls > 1)

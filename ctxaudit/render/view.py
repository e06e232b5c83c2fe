"""A report as lines and tables, before it becomes terminal text or Markdown.

Every string here is plain text: the writers mask secrets in it and escape it for their medium.
"""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import plural

Style = Literal["", "bold", "dim", "good", "warn", "bad", "accent"]

# This matches terminal controls, lone surrogates, and the marks that reorder or hide text.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class StyledText(NamedTuple):
    text: str
    style: Style = ""


Cell = str | StyledText


class Line(NamedTuple):
    """A paragraph that wraps to the width. One with no spans is a blank line."""

    spans: Sequence[Cell] = ()
    indent: int = 0


class Heading(NamedTuple):
    title: str
    detail: str = ""


class ReportTable(NamedTuple):
    """Rows of cells. If the table is too wide, left-aligned columns are shortened; right-aligned ones never are."""

    rows: Sequence[Sequence[Cell]]
    align: str
    """`<` or `>` for each column."""
    header: Sequence[str] = ()
    wraps: bool = False
    """The first column holds sentences, which are wrapped and not shortened."""

    def without_empty_columns(self) -> "ReportTable":
        used = [index for index in range(len(self.align)) if any(span(row[index]).text for row in self.rows)]
        rows = [[row[index] for index in used] for row in self.rows]
        header = [self.header[index] for index in used] if self.header else ()
        return self._replace(rows=rows, align="".join(self.align[index] for index in used), header=header)


class Verbatim(NamedTuple):
    """Text whose line breaks and spaces matter."""

    text: str
    indent: int = 0


Element = Line | Heading | ReportTable | Verbatim
View = Iterable[Element]
GAP = Line()


def line(*spans: Cell, indent: int = 0) -> Line:
    return Line(spans, indent)


def dim(text: str) -> StyledText:
    return StyledText(text, "dim")


def note(text: str, *, indent: int = 0) -> Line:
    """Return a dim line, for a remark that the reader may skip."""
    return line(dim(text), indent=indent)


def table(rows: Sequence[Sequence[Cell]], align: str, header: Sequence[str] = ()) -> list[Element]:
    """Return a blank line and a table, or nothing if there are no rows."""
    return [GAP, ReportTable(rows, align, header)] if rows else []


def more(count: int, noun: str, *, indent: int = 0) -> list[Line]:
    """Return the line that says how many items a list leaves out, or no line if it leaves out none."""
    return [note(f"and {plural(count, noun)}; --all shows them", indent=indent)] if count > 0 else []


def span(cell: Cell) -> StyledText:
    """Return a cell as styled text that is safe to show."""
    return StyledText(printable(cell)) if isinstance(cell, str) else StyledText(printable(cell.text), cell.style)


def printable(text: str, keep: str = "") -> str:
    """Return text with its secrets masked and its control characters, except those in `keep`, written as escapes."""

    def escape(found: re.Match[str]) -> str:
        return found[0] if found[0] in keep else found[0].encode("unicode_escape").decode()

    return _UNPRINTABLE.sub(escape, mask(text))

"""A request as the model sees it, block by block."""

from collections.abc import Iterator

from ctxaudit.audit.result import Label
from ctxaudit.context import format_path
from ctxaudit.render.figures import SECTION_TITLES, number
from ctxaudit.render.label import basis, describe, heading, verdict
from ctxaudit.render.view import GAP, Cell, Element, StyledText, Verbatim, dim, line, note, table


def show_view(label: Label, *, full: bool = False) -> Iterator[Element]:
    """Yield a row for each block, or with `full` each block's whole text."""
    yield heading("Blocks", label, numbered=True)
    yield line(*verdict(label))
    yield note(basis(label))
    rows: list[list[Cell]] = []
    for block, message, offset, tokens in label.blocks():
        section, path = SECTION_TITLES[label.call.section_of(block)], format_path(block.path)
        if full:
            who = f"{message.role} " if message else ""
            facts = f"  {section}: {who}{block.kind.replace('_', ' ')}, {tokens:,} tokens from {offset:,}"
            yield GAP
            yield line(StyledText(path, "accent"), dim(facts))
            yield Verbatim(block.text or describe(block), indent=2)
        else:
            rows.append([number(offset), number(tokens), section, StyledText(path, "accent"), describe(block, 120)])
    yield from table(rows, ">><<<", ["Offset", "Tokens", "Section", "Path", "Content"])

"""Helpers that find sentences, and the parts of a block that its author wrote."""

from collections.abc import Iterator, Sequence

from ctxaudit.context import Block, Section
from ctxaudit.context.scanning import Span, around, before

_STOPS = ("\n", ". ", "! ", "? ", "。", "！", "？", "\\n")
_REACH = 200
_MARKS = str.maketrans({**dict.fromkeys('.,;:!?()[]*#"-。，；：！？', " "), "’": "'"})


def spaced(text: str) -> str:
    """Return the text with spaces for its punctuation and at both ends, so that words can be found whole."""
    return f" {text.translate(_MARKS)} "


def sentence_at(text: str, at: int) -> Span:
    """Return the span of the sentence at an offset, with its closing mark and at most `_REACH` characters a side."""
    start, end = max(0, at - _REACH), min(len(text), at + _REACH)
    for stop in _STOPS:
        if (found := text.rfind(stop, start, at)) >= 0:
            start = found + len(stop)
        if (found := text.find(stop, at, end + 1)) >= 0:
            end = found + (stop[0] not in "\n\\")
    return start, end


def retrieved_spans(block: Block) -> Sequence[Span]:
    """Return the spans of a block's retrieved passages, or of its whole text if all of it was retrieved."""
    return block.passages or ([(0, len(block.text))] if block.section is Section.RETRIEVED else ())


def authored_spans(block: Block) -> Iterator[Span]:
    """Yield the spans that lie outside a block's retrieved passages."""
    if block.section is not Section.RETRIEVED:
        yield from around(block.passages, len(block.text))


def authored(block: Block) -> str:
    """Return a block's text without its retrieved passages and fenced code."""
    text = block.text
    if retrieved_spans(block):
        text = "\n".join([block.text[start:end] for start, end in authored_spans(block)])
    return "\n".join(text.split("```")[::2]) if "`" in text else text


def is_code(text: str, at: int) -> bool:
    """Return whether an offset lies in fenced code, or between backticks on its line."""
    return "`" in text and bool(text.count("```", 0, at) % 2 or line_around(text, at, at)[0].count("`") % 2)


def line_around(text: str, start: int, end: int, reach: int = _REACH) -> tuple[str, str]:
    """Return what stands before and after a span on its line, up to `reach` characters of each."""
    return before(text, start, reach).rpartition("\n")[2], text[end : end + reach].partition("\n")[0]


def is_authored(block: Block, at: int) -> bool:
    """Return whether an offset lies outside the block's retrieved passages and code."""
    return any(start <= at < end for start, end in authored_spans(block)) and not is_code(block.text, at)

"""Finds the exact repeats that `trim` may take out of a request."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.context import Block, Message
from ctxaudit.context.scanning import Span
from ctxaudit.rules import Thread
from ctxaudit.rules.evidence.repeats.clauses import RepeatedText
from ctxaudit.rules.evidence.repeats.scan import Repeats

# A paragraph holds no tag, so that the text is still well formed without it.
_PARAGRAPH = r"[^<>\s](?:[^<>\n]|\n(?![\n\[]))*+"
_SHORTEST = 40
_STOPS = ".!?。！？"


class RepeatedSpan(NamedTuple):
    """A span of one block's text that also stands in `source`."""

    start: int
    end: int
    source: Block


class ExactRepeats(NamedTuple):
    messages: list[Message]
    """The messages that equal an earlier one."""
    spans: dict[Block, list[RepeatedSpan]]
    """The repeated paragraphs of each block, in order."""


def exact_repeats(thread: Thread) -> ExactRepeats:
    """Return the later copies among what `duplicate-content` reports. Near repeats and quotations are left out."""
    repeats = thread.scan(Repeats)
    spans: dict[Block, list[RepeatedSpan]] = {}
    for echo in repeats.echoes:
        if echo.kind in ("text", "passage") and not echo.may_be_meant:
            for block, stretch in echo.copies:
                for start, end in _exact(block, stretch):
                    spans.setdefault(block, []).append(RepeatedSpan(start, end, stretch.source))
    messages = [copy for replay in repeats.replays for copy in replay.copies]
    return ExactRepeats(messages, {block: sorted(found, key=lambda span: span.start) for block, found in spans.items()})


def _exact(block: Block, stretch: RepeatedText) -> Iterator[Span]:
    """Yield the whole paragraphs of a stretch that stand letter for letter in its source."""
    text = block.text
    if stretch.source is not block and stretch.source.text == text:
        yield 0, len(text)
        return
    for match in re.compile(_PARAGRAPH).finditer(text, stretch.start, stretch.end):
        start, end = match.span()
        lead = text[max(0, start - 4) : start].rstrip(" ")
        opens = not lead or lead.endswith((">", "]", ":", "：", "\n\n", *(f"{stop}\n" for stop in ">:" + _STOPS)))
        ends_a_sentence = match[0][-1] in _STOPS
        is_preamble = start == 0 and ends_a_sentence
        closes = end == len(text) or text.startswith(("<", "\n\n"), end) or (ends_a_sentence and text[end] == "\n")
        earlier = start if stretch.source is block else None
        is_whole = is_preamble or (opens and closes)
        if end - start >= _SHORTEST and is_whole and stretch.source.text.find(match[0], 0, earlier) >= 0:
            yield start, end

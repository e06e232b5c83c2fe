"""Detecting from a server's token counts that it truncated a request, without knowing its tokenizer.

A request is sent a second time with some early text taken out. If the count does not fall, that text never reached the
model, or the request was cut to the same size again.
"""

import math
import re
from typing import NamedTuple

from ctxaudit.context import Role, Text, ToolResult
from ctxaudit.context.edits import Replace
from ctxaudit.formats.edit import said
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.request_builder import RequestBuilder

# Some servers demand this much room for output.
_LEAST_ROOM = 16
_ENOUGH_TOKENS = 40
_FEWEST_TOKENS = 8
_MOST_CHARS = 1000
# If the count falls by less than this share of the removed tokens, the server had dropped them already.
_MIN_FALL = 0.25
# A count below this share of the expected one cannot be put down to another tokenizer.
_MIN_SHARE = 0.55
# Tokenizers disagree severalfold on base64, digits and other scripts, so the lowest plausible count is used.
_CHARS_PER_TOKEN = 4
_ENCODED_DATA = re.compile(r"[!-~]{40,}")


class ShortenedCopy(NamedTuple):
    """A copy of a request without some early text, whose count shows whether the original was truncated."""

    ask: Ask
    removed: int
    """The tokens that were taken out."""
    text_tokens: int
    """The tokens of the original's plain text, which is the only part that every server counts."""

    def lowest_intact_count(self, whole: Answer, shorter: Answer, unrelated: int = 0) -> float:
        """Return the lowest count that a request of this size can have if it was not truncated.

        `unrelated` is the count of a far shorter request. A server that gives the same for both is not counting.
        """
        if not whole.usage.input or not shorter.usage.input or whole.usage.input == unrelated:
            return 0
        ratio = (whole.usage.input - shorter.usage.input) / self.removed
        return math.inf if ratio < _MIN_FALL else _MIN_SHARE * min(1, ratio) * self.text_tokens


def was_truncated(answer: Answer, lowest_intact_count: float) -> bool:
    return 0 < (answer.usage.input or 0) < lowest_intact_count


def shortened_copy(builder: RequestBuilder, ask: Ask) -> ShortenedCopy | None:
    """Return the shortened copy of a request, or None if it has too little text to remove.

    The system prompt is left alone, because servers that drop old messages keep it.
    """
    call = builder.read(ask.body)
    meter, edits, removed = builder.count(call).meter, [], 0

    def least_tokens(text: str) -> int:
        words = _ENCODED_DATA.sub("", text)
        return min(meter.text(words), len(words) // _CHARS_PER_TOKEN)

    for message in call.messages[: max(2, len(call.messages) // 2)]:
        for block in message.blocks if message.role is not Role.SYSTEM else ():
            if isinstance(block, Text | ToolResult) and removed < _ENOUGH_TOKENS:
                rest = said(block)[_MOST_CHARS:].strip() or "."
                if (fall := least_tokens(said(block)) - least_tokens(rest)) > 0:
                    edits.append(Replace(block, rest))
                    removed += fall
    if removed < _FEWEST_TOKENS:
        return None
    shorter = Ask(builder.edit(call, edits).body, ask.tokens - removed, room=_LEAST_ROOM, needs_text=False)
    text = sum(least_tokens(block.text) for block in call.blocks() if isinstance(block, Text | ToolResult))
    return ShortenedCopy(shorter, removed, text)

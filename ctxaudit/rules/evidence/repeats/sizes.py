"""The smallest size at which each kind of repeat is reported. People say shorter things twice on purpose.

Sizes are in bytes of UTF-8, which follow token counts better than characters do in Chinese.
"""

from ctxaudit.context import Block, Media

BACK_TO_BACK = 10
TASK = 20
PREAMBLE = 45
EXCHANGE = 50
PASSAGE = 110
TURN = 200
LONG_PASSAGE = 400
LONG_RESULT = 1000


def of(block: Block) -> int:
    return TURN if isinstance(block, Media) else of_text(block.text.strip())


def of_text(text: str) -> int:
    return len(text.encode(errors="replace"))

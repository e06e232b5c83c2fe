from collections.abc import Iterator

from ctxaudit.context import Block, Finding, Severity, Text, ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.wording import plural
from ctxaudit.rules import Thread, block_rule
from ctxaudit.rules.evidence.text.escapes import FEWEST_ESCAPES, count_escapes, unescaped
from ctxaudit.rules.evidence.text.origins import is_program_output

_LEAST_SAVING = 20
_LEAST_SHARE = 0.05
_LEAST_SHARE_OF_OUTPUT = 0.25
_MOST_WASTE = 6
"""One escape wastes at most this many tokens, so a long text with few escapes need not be counted again."""


@block_rule("escaped-text", Severity.WARNING, Text, ToolResult, ToolCall, ToolDefinition)
def escaped_text(block: Block, thread: Thread) -> Iterator[Finding]:
    r"""Text arrives as `\uXXXX` escapes, where the characters themselves would take far fewer tokens.

    The model is shown the escapes, not the characters. Chinese then costs several times as much, and names get
    miscopied. The usual cause is `json.dumps` with its default `ensure_ascii=True`. The rule stays quiet unless
    unescaping saves 20 tokens and 5% of the block, or 25% of a shell's output, which other programs write. Escapes in
    the file's own JSON are not seen by the model, and do not count.

    Before:

        json.dumps(order)   # {"city": "\u676d\u5dde", ...}

    After:

        json.dumps(order, ensure_ascii=False)   # {"city": "杭州", ...}
    """
    escapes = count_escapes(block.text)
    if escapes < FEWEST_ESCAPES or _MOST_WASTE * escapes < _LEAST_SHARE * thread.meter.tokens(block):
        return
    tokens, needed = thread.meter.text(block.text), thread.meter.text(unescaped(block.text))
    least_share = _LEAST_SHARE_OF_OUTPUT if is_program_output(block) else _LEAST_SHARE
    if tokens - needed >= max(_LEAST_SAVING, least_share * tokens):
        yield Finding(
            at=block,
            message=f"{plural(escapes, 'character')} arrive as \\uXXXX escapes: "
            f"the text takes {tokens:,} tokens where {needed:,} would do.",
            fix="serialise it unescaped, as with json.dumps(..., ensure_ascii=False)",
            tokens=tokens - needed,
        )

from collections.abc import Iterator

from ctxaudit.context import Block, Finding, Message, Role, Severity, Text, ToolResult
from ctxaudit.context.scanning import Span
from ctxaudit.context.values import as_text, decoded
from ctxaudit.context.wording import excerpt
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.core.collected import collected
from ctxaudit.rules.evidence.text.escapes import count_escapes
from ctxaudit.rules.evidence.text.garbling import printed_object, template_token, wrongly_decoded
from ctxaudit.rules.evidence.text.origins import is_program_output

_LEAD = 20
"""How many characters before the cause the evidence shows."""


@rule("garbled-text", Severity.WARNING)
def garbled_text(call: AuditedCall) -> list[Finding]:
    """Text was decoded wrongly, is the printed form of an object, or holds a chat template's tokens.

    The model reads `cafÃ©` for `café`, a wrapper such as `TextContent(type='text', text='...')` with its line breaks
    escaped, or an `<|im_end|>` that a server may take for the end of the turn. It also copies what it finds in its own
    replies. The rule stays quiet where code or prose only mentions such text, on objects that a program prints, and on
    template tokens in a raw prompt.

    Before:

        {"role": "tool", "content": str(result.content)}

    After:

        {"role": "tool", "content": result.content[0].text}
    """
    return call.scan(_garbled).found


@collected
def _garbled(message: Message) -> Iterator[Finding]:
    for block in message.blocks:
        if isinstance(block, Text | ToolResult) and (finding := _judge(block, message)):
            yield finding


def _judge(block: Block, message: Message) -> Finding | None:
    text, is_result = block.text, isinstance(block, ToolResult)
    readable = as_text(decoded(text)) if is_result and count_escapes(text) else text
    if span := wrongly_decoded(readable):
        fix = "decode its bytes with the encoding that they were written in, which is usually UTF-8"
        return _finding(block, readable, span, "was decoded with the wrong encoding", fix)
    if is_program_output(block):
        return None
    if span := printed_object(text, in_prompt=not is_result and message.role is not Role.ASSISTANT):
        return _finding(block, text, span, "is the printed form of an object", "pass on the text that the object holds")
    # A prompt that is not a message of a chat has no role, and is meant to hold its own template.
    if (message.written_role or message.role is not Role.USER) and (span := template_token(text)):
        fix = "leave the template to the server, and strip its tokens from a reply before you store it"
        return _finding(block, text, span, "holds tokens of a chat template", fix)
    return None


def _finding(block: Block, text: str, span: Span, fault: str, fix: str) -> Finding:
    source = f"The result of {block.name}" if isinstance(block, ToolResult) and block.name else "This text"
    # The evidence starts at a space, so that it cannot start in the middle of a key and escape masking.
    start = text.rfind(" ", 0, max(0, span[0] - _LEAD)) + 1
    return Finding(
        at=block,
        offset=max(0, block.text.find(text[span[0] : span[1]])),
        message=f"{source} {fault}.",
        evidence=f'It reads "{excerpt(text[start if span[0] - start < 2 * _LEAD else span[0] :])}".',
        subject=block.name or "",
        fix=fix,
    )

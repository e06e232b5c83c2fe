import re
from collections.abc import Iterator, Sequence

from ctxaudit.context import Block, Call, Finding, Message, Role, Severity, Text, ToolDefinition, ToolResult
from ctxaudit.context.cache import cached
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.core.collected import collected
from ctxaudit.rules.evidence.text.empty_slots import empty_slots
from ctxaudit.rules.evidence.text.garbling import printed_object
from ctxaudit.rules.evidence.text.placeholders import Placeholder, find_placeholders, is_unprinted
from ctxaudit.rules.evidence.text.prose import authored, retrieved_spans

# `<document id="1">` or `Context:`, but not `<Page object at 0x7f3a>`.
_PASSAGE_LABEL = r"^(?:<(?![^>]* at 0x)[^>]*>|\w[\w ]{0,30}:)\s*"
_OPENING = 200
"""This many characters of a passage show whether it is only an object's name."""
_FIXES = {
    "placeholder": "pass the value when the prompt is rendered, and make a missing one an error",
    "empty slot": "find out why the value is empty; where it may be, have the prompt say so",
}


@rule("unfilled-placeholder", Severity.WARNING)
def unfilled_placeholder(call: AuditedCall) -> list[Finding]:
    """A template variable was never filled in, or was filled with nothing.

    The model gets the variable's name in place of the question, the passages or the date, and makes up the rest. The
    rule knows `{{name}}`, `{name}`, `${name}`, `%(name)s` and what a failed substitution leaves, such as
    `[object Object]`, `undefined`, `Context: None`, `<context></context>` or `Customer name: .` It reads system and
    user text and tool descriptions, and skips code, URL patterns, retrieved passages, and text about
    templates. A lone word in single braces, or an empty pair of tags, is only a note unless it names a usual input.

    In a prompt file, it reports the variables that the file's samples lack. If there are no samples, that is a note.

    Before:

        Answer from this context: {context}

    After:

        Answer from this context: Refunds take five days. ...
    """
    if call.request.envelope.template:
        return _without_samples(call.request)
    tools = call.request.tools
    return (_in_tools(tools[-1], tools) if tools else []) + call.scan(_in_message).found


def _without_samples(request: Call) -> list[Finding]:
    """Return a finding for each variable of a template that has no value, or one for all if none has."""
    names, has_samples = request.envelope.unfilled, request.envelope.has_samples
    blocks = [block for message in request.messages for block in message.blocks]
    findings = []
    for name in names if has_samples else names[:1]:
        variable = "{{" + name + "}}"
        at = next((block for block in blocks if variable in block.text), None)
        if has_samples:
            message = f"The samples have no value for `{excerpt(name)}`, which the template uses."
            fix, identity, level = "correct the name, or give a value in `[[templates]]`", name, None
        else:
            message = f"The count leaves out the values of {plural(len(names), 'variable')}."
            fix, identity, level = "give samples in `[[templates]]`", "no samples", Severity.NOTE
        offset = at.text.find(variable) if at else 0
        findings.append(Finding(at=at, offset=offset, message=message, fix=fix, identity=identity, at_most=level))
    return findings


@cached
def _in_tools(_last: ToolDefinition, tools: Sequence[ToolDefinition]) -> list[Finding]:
    findings: list[Finding] = []
    for tool in tools:
        # A description names the tool's own parameters in braces, and usually in single ones.
        found = [one for one in find_placeholders(tool.description or "") if one.text[:2] in ("{{", "${")]
        findings += _report(tool, [one for one in found if one.text.strip("${ }") not in tool.properties])
    return findings


@collected
def _in_message(message: Message) -> Iterator[Finding]:
    for block in message.blocks if message.role is not Role.ASSISTANT else ():
        if isinstance(block, Text) and (message.by_person or message.role is Role.SYSTEM):
            yield from _report(block, list(find_placeholders(authored(block))) or _unprinted(block))
            yield from _report(block, list(empty_slots(block)), "empty slot")
        # `garbled-text` reports a result that is the printed form of a Python object.
        elif (
            isinstance(block, ToolResult)
            and is_unprinted(block.text)
            and not printed_object(block.text, in_prompt=False)
        ):
            # An interpreter may rightly print an object or `undefined`, but no tool means to return these two.
            certain = block.text.startswith(("[object ", "<coroutine "))
            yield from _report(block, [Placeholder(block.text, certain)])


def _unprinted(block: Block) -> list[Placeholder]:
    """Return the passages that are only a printed object, such as `[object Object]`. Braces in one are no fault."""
    texts = (block.text[start : min(end, start + _OPENING)].lstrip() for start, end in retrieved_spans(block))
    bare = (re.sub(_PASSAGE_LABEL, "", text) for text in texts)
    return [Placeholder(text.partition("\n")[0], certain=True) for text in bare if is_unprinted(text)]


def _report(block: Block, found: list[Placeholder], noun: str = "placeholder") -> Iterator[Finding]:
    if names := list(dict.fromkeys(placeholder.text for placeholder in found)):
        yield Finding(
            at=block,
            offset=max(0, block.text.find(names[0])),
            message=f"The model gets {plural(len(names), noun)} where a value should be.",
            evidence=f"It reads {excerpt(', '.join(names))}.",
            fix=_FIXES[noun],
            identity=None if noun == "placeholder" else "\0".join(names),
            at_most=None if any(placeholder.certain for placeholder in found) else Severity.NOTE,
        )

from collections.abc import Iterator

from msgspec import Struct

from ctxaudit.context import Call, Finding, Message, Role, Section, Severity
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.conversations import reply_key
from ctxaudit.flow.step import is_summary
from ctxaudit.rules import AuditedCall, rule


class DroppedPrompt(Struct):
    """The finding is repeated on each later call, until a system prompt is back."""

    finding: Finding | None = None


@rule("system-dropped", Severity.ERROR)
def system_dropped(call: AuditedCall) -> Iterator[Finding]:
    """The system prompt is gone, though the base had one, or earlier calls of the same conversation did.

    A trimmer that keeps the last few messages takes the system prompt first, and the model carries on without its
    instructions. So does a compaction that leaves its summary as the only system message. Calls are of one conversation
    if they share an id or an assistant turn; with no id and another model, or where another system message is left,
    this is a warning. A prompt that changed or moved into a user turn is not a dropped one, nor is one that the log's
    format leaves out. `trace` also finds an agent whose conversations used to start with a prompt and now do not.

    Before:

        messages = messages[-5:]

    After:

        messages = [messages[0], *messages[1:][-4:]]
    """
    step, dropped = call.step, call.state(DroppedPrompt)
    if not step.removed and dropped.finding is None:
        return
    if any(map(_is_prompt, step.added)) or Section.SYSTEM in call.request.envelope.omitted:
        dropped.finding = None
        return
    prompts = [message for message in step.removed if message.index == 0 and _is_prompt(message)]
    if prompts and step.previous and _is_dropped(prompts[0], step.previous, call):
        is_same = call.request.envelope.conversation_id or step.previous.model == call.request.model
        dropped.finding = Finding(
            message=f"The system prompt of call {step.previous.number} is gone.",
            title="The system prompt disappears in mid-conversation",
            evidence=f'It began "{excerpt(prompts[0].text)}".',
            fix="keep the system prompt out of what gets trimmed, and send it with every call",
            tokens=call.count.meter.tokens(prompts[0]),
            identity=prompts[0].text,
            at_most=None if is_same and not any(map(_is_prompt, call.request.messages)) else Severity.WARNING,
        )
    if dropped.finding:
        yield dropped.finding


def _is_prompt(message: Message) -> bool:
    if message.role is not Role.SYSTEM or is_summary(message):
        return False
    return any(block.section is Section.SYSTEM and block.text.strip() for block in message.blocks)


def _is_dropped(prompt: Message, previous: Call, call: AuditedCall) -> bool:
    text, now = prompt.text.strip(), call.request
    # The server keeps a system message of an earlier response or a cache, unless it was sent for one request alone.
    if now.options.held_context and not previous.options.transient_prompt:
        return False
    # A system message with passages that were retrieved for one turn need not be sent on the next.
    if prompt.blocks[0].passages and any(map(_is_prompt, now.messages)):
        return False
    if any(text in message.text for message in call.step.added):
        return False
    answers = {message.key for message in previous.messages if message.role is Role.ASSISTANT} | {reply_key(previous)}
    return bool(now.envelope.conversation_id) or any(message.key in answers for message in now.messages)

from collections.abc import Iterator, Sequence

from ctxaudit.context import Block, Finding, Message, Role, Section, Severity, Text
from ctxaudit.context.scanning import Span
from ctxaudit.rules import AuditedCall, Thread, rule
from ctxaudit.rules.evidence.text.prose import authored_spans, retrieved_spans
from ctxaudit.settings.positions import DepthRanges

_LONG_CONTEXT = 8000
_USUALLY_WEAK: DepthRanges = ((0.2, 0.8),)
_FEWEST_LETTERS = 4
_LONGEST_MARKUP = 100
"""Text between passages counts as markup if it is at most this long and has almost no letters."""


@rule("buried-content", Severity.NOTE)
def buried_content(call: AuditedCall) -> Iterator[Finding]:
    """The current question or the retrieved passages lie in the middle of a long context.

    Models use what is at the start and the end of a long input better than what lies between. The rule fires from 8,000
    tokens, when at least a fifth of them lie on each side. `ctxaudit blindtest` measures where your model is
    weak, and prints settings that the rule then follows instead. It stays quiet where only an agent's own work follows
    the question, and where part of the context is not in the log.

    Before:

        system, history, question, 30,000 tokens of documents

    After:

        system, history, 30,000 tokens of documents, question
    """
    request, total = call.request, call.count.total
    weak = call.settings.weak_depths(request.model, total)
    if weak is None:
        weak = _USUALLY_WEAK if total >= _LONG_CONTEXT else ()
    if not weak or request.envelope.omitted or request.options.held_context:
        return
    turn, landmarks = request.current_turn, call.scan(_Landmarks)
    if turn and (question := _question(turn)):
        block, start, end = question
        # An agent's own work is bound to follow its task. Only what was given after the question can be moved.
        can_move = landmarks.last_given is not turn or block is not turn.blocks[-1] or bool(block.passages)
        if can_move and (offset := _weak_offset(call, turn, block, (start, end), weak)) is not None:
            yield _finding("The current question starts", block, offset, total, weak)
    if landmarks.last_passage and 2 * call.count.sections[Section.RETRIEVED] < total:
        message, block = landmarks.last_passage
        span = (block.passages[0][0], block.passages[-1][1]) if block.passages else (0, len(block.text))
        # Passages in an earlier user turn were for that turn's question.
        is_current = message.role is Role.SYSTEM or (turn is not None and message.index >= turn.index - 1)
        if is_current and (offset := _weak_offset(call, message, block, span, weak)) is not None:
            yield _finding("The latest retrieved passages start", block, offset, total, weak)


class _Landmarks:
    def __init__(self, thread: Thread) -> None:
        self.last_given: Message | None = None
        """The last message with text that is neither the model's nor a tool's."""
        self.last_passage: tuple[Message, Block] | None = None

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        return not any(retrieved_spans(block) for message in (*old, *new) for block in message.blocks)

    def feed(self, message: Message) -> None:
        for block in message.blocks if message.role is not Role.ASSISTANT else ():
            if isinstance(block, Text):
                is_passage = bool(retrieved_spans(block))
                if is_passage or message.by_person or message.role is Role.SYSTEM:
                    self.last_given = message
                if is_passage:
                    self.last_passage = message, block


def _question(turn: Message) -> tuple[Block, int, int] | None:
    """Return the block, start and end of the last text in the turn that a person wrote."""
    for block in reversed(turn.blocks):
        for start, end in reversed(list(authored_spans(block))) if isinstance(block, Text) else ():
            if end - start > _LONGEST_MARKUP or sum(map(str.isalpha, block.text[start:end])) >= _FEWEST_LETTERS:
                return block, start, end
    return None


def _weak_offset(call: AuditedCall, message: Message, block: Block, span: Span, weak: DepthRanges) -> int | None:
    """Return about which token a span of a block starts at, if all of it lies at a weak depth."""
    meter, messages = call.count.meter, call.request.messages
    length = sum(meter.running(messages, len(messages)).sections.values())
    offset = sum(meter.running(messages, message.index).sections.values())
    offset += sum(map(meter.tokens, message.blocks[: message.blocks.index(block)]))
    first, last = (offset + meter.tokens(block) * edge // max(1, len(block.text)) for edge in span)
    preamble = max(0, call.count.total - length)
    # A measured depth is a place in the messages. The usual weakness is of the whole input, tools included.
    lead = preamble if weak is _USUALLY_WEAK else 0
    top, bottom = ((lead + edge) / max(1, lead + length) for edge in (first, last))
    return preamble + first if any(start <= top and bottom <= end for start, end in weak) else None


def _finding(subject: str, block: Block, offset: int, total: int, weak: DepthRanges) -> Finding:
    message = f"{subject} at about token {offset:,} of {total:,}, {offset / total:.0%} of the way in"
    message += "." if weak is _USUALLY_WEAK else ", where this model was measured to be weak."
    is_end_weak = any(end == 1 for _, end in weak)
    fix = "move it out of the depths that the settings call weak" if is_end_weak else "put it last, or repeat it there"
    return Finding(at=block, message=message, fix=fix)

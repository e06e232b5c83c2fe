import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ctxaudit.context import Block, Call, Finding, Message, Role, Section, Severity, Text
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.core.collected import collected
from ctxaudit.rules.evidence.text.summaries import empty_summary

# Long words, anything with a digit, and runs of Chinese, which has no spaces.
_TERM = r"(?=([\u4e00-\u9fff]{3}))|\b([^\W\d_]{6,}|[\w-]{0,30}\d[\w-]{2,30})\b"
_POINTING_BACK = r"(?i)[?？]|\b(?:my|our|earlier|again|remember|remind|said|told|gave|mentioned)\b|我的|之前|刚才"
_SHORT_TURN, _LONG_TURN = 200, 2000
_FEWEST_UNANSWERED = 2
_LAST_SUMMARY = 4
"""A summary of earlier turns stands no later than at this index of the messages."""
_OPENING = 40
"""A turn that holds this many of a reply's first characters quotes the reply."""


class _LostTurns(Struct):
    terms: set[str] = set()
    """The terms of the turns that were dropped to fit the window."""
    summarised: set[str] = set()
    """The terms of the turns that gave way to a summary: all ids, and the words that a person wrote."""
    first_text: str | None = None
    """The first message that was lost. It identifies the finding, however many more follow."""
    unanswered: int = 0
    """How many calls in a row have added a person's turn and no reply to the one before."""


@rule("history-dropped", Severity.WARNING)
def history_dropped(call: AuditedCall) -> Iterator[Finding]:
    """Turns vanished though there was room for them, replies are not kept, or a summary lacks what is needed.

    The user remembers what was said and the model no longer does. A cut to fit the window, or a summary, is reported
    once a later turn uses a term that stood in the lost turns and nowhere else. So is an empty summary, a logged reply
    that never enters the history, and a conversation that grows by user turns alone. An edited turn and history that
    the server holds are not losses. The loss of tool calls and results alone, or a fresh start under the same id, is a
    note.

    Before:

        call 2: "My booking is QX-4471." ... (2,000 of 128,000 tokens)
        call 3: "Cancel my booking."         (the first turns are gone)

    After:

        call 3: "My booking is QX-4471." ... "Cancel my booking."
    """
    step, state = call.step, call.state(_LostTurns)
    yield from (empty := list(_empty_summary(call)))
    if step.compacted or empty:
        state.summarised |= _terms_worth_keeping(step.lost_turns()) if step.removed else set()
    elif step.removed and (lost := _lost(call)):
        if finding := _needless_loss(call, lost):
            yield finding
            return
        state.terms |= _terms(lost)
    elif step.previous and step.added:
        yield from _unsaved_reply(call, step.previous)
    if (state.terms or state.summarised) and not empty:
        yield from _asked_about(call, state)


def _empty_summary(call: AuditedCall) -> Iterator[Finding]:
    request, state = call.request, call.state(_LostTurns)
    for message, block, offset in call.scan(_empty_summaries).found[-1:]:
        took_their_place = bool(call.step.removed and call.step.lost_turns()) or bool(state.summarised)
        # The heading alone may prompt the model for a summary, or stand in a prompt before there is anything to sum up.
        is_prompt = message.index == 0 and message.role is Role.SYSTEM
        is_history = not is_prompt and message.index < len(request.messages) - 1
        if (took_their_place or is_history) and not request.envelope.template:
            yield Finding(
                at=block,
                offset=offset,
                message="The summary that stands for the earlier turns says nothing.",
                evidence=f'It reads "{excerpt(block.text[offset:])}".',
                fix="check what the summariser returned, and keep the turns if it failed",
                identity="empty summary",
            )


@collected
def _empty_summaries(message: Message) -> Iterator[tuple[Message, Block, int]]:
    for block in message.blocks if message.index <= _LAST_SUMMARY else ():
        if isinstance(block, Text) and (offset := empty_summary(block.text)) is not None:
            yield message, block, offset


def _needless_loss(call: AuditedCall, lost: list[Message]) -> Finding | None:
    """Return a finding if the window had room for twice what was lost."""
    step, room, tokens = call.step, call.window.headroom, sum(map(call.count.meter.tokens, lost))
    state = call.state(_LostTurns)
    if state.first_text is None:
        state.first_text = lost[0].text
    if room is None or room < 2 * tokens or call.window.assumed:
        return None
    # Many applications keep only the words of a finished turn, or nothing of it.
    keeps_a_history = step.previous and _keeps_a_history(call, step.previous)
    may_be_meant = not keeps_a_history or all(message.is_tool_traffic for message in lost)
    return Finding(
        message=f"{plural(len(lost), 'earlier message')} vanished with no summary, with {room:,} tokens free.",
        evidence=f'The first began "{excerpt(lost[0].text)}".',
        fix="keep earlier turns while there is room for them, or leave a summary in their place",
        tokens=tokens,
        identity=state.first_text,
        at_most=Severity.NOTE if may_be_meant else None,
    )


def _unsaved_reply(call: AuditedCall, previous: Call) -> Iterator[Finding]:
    now, step, state = call.request, call.step, call.state(_LostTurns)
    # A reply that was stored as an empty message is not kept either.
    added = [message for message in step.added if message.role is not Role.SYSTEM and not message.is_blank]
    asks_again = bool(added) and all(message.by_person for message in added) and (step.only_grew or step.list_grew)
    if not asks_again or now.options.held_context or now.envelope.omitted:
        state.unanswered = 0
        return
    if previous.reply:
        said = previous.reply.text.strip()
        if not said or any(said[:_OPENING] in message.text for message in added):
            return
        message = f"The reply to call {previous.number} is not in the history, though its question is."
        evidence = f'It began "{excerpt(said)}".'
    else:
        # Without a logged reply, one such call may follow a failure or an interruption.
        state.unanswered += 1
        if state.unanswered < _FEWEST_UNANSWERED:
            return
        message, evidence = "The conversation grows by user turns alone: no reply enters the history.", ""
    fix = "add each reply to the history"
    yield Finding(at=added[0], message=message, evidence=evidence, fix=fix, identity="reply", ids=(step.conversation,))


def _lost(call: AuditedCall) -> list[Message]:
    now, step, previous = call.request, call.step, call.step.previous
    if previous is None or step.list_grew or not now.shows(Section.HISTORY):
        return []
    if not now.envelope.conversation_id and now.model != previous.model:
        return []
    if not (_keeps_a_history(call, previous) or _starts_afresh(now, previous)):
        return []
    lost = step.lost_turns()
    if lost and step.shared == lost[0].index > 1 and lost[-1] is previous.messages[-1]:
        # Losing only the end is a retry or an edit, unless the answer has taken the place of the work behind it.
        is_answered = [message.role for message in step.added] == [Role.ASSISTANT, Role.USER]
        return lost if is_answered and all(message.is_tool_traffic for message in lost) else []
    return [] if _replacements(call) >= len(lost) else lost


def _keeps_a_history(call: AuditedCall, previous: Call) -> bool:
    """Return False for a chain of single questions, and for a call that shares nothing with the one before."""
    messages = (*previous.messages, *call.request.messages)
    return len(call.step.removed) < len(previous.messages) and any(one.role is Role.ASSISTANT for one in messages)


def _starts_afresh(now: Call, previous: Call) -> bool:
    """Return whether a short turn follows an answer under the same id. A longer one may be another job."""
    turn = now.current_turn
    is_answered = previous.reply is not None or any(one.role is Role.ASSISTANT for one in previous.messages)
    return bool(now.envelope.conversation_id and is_answered and turn and len(turn.text) <= _SHORT_TURN)


def _replacements(call: AuditedCall) -> int:
    """Count the new turns that stand before a kept one. If they fill the gap, the history was rewritten, not cut."""
    added = set(call.step.added)
    turns = [message for message in call.request.messages if message.role is not Role.SYSTEM]
    last_kept = max((message.index for message in turns if message not in added), default=0)
    return sum(message in added and message.index < last_kept for message in turns)


def _words(messages: Iterable[Message]) -> set[str]:
    return set(" ".join(message.text for message in messages).lower().split())


def _terms(messages: Iterable[Message]) -> set[str]:
    return _terms_in(_words(messages))


def _terms_in(words: Iterable[str]) -> set[str]:
    return set(map("".join, re.findall(_TERM, " ".join(words))))


def _terms_worth_keeping(lost: list[Message]) -> set[str]:
    """Return the terms that a summary is expected to keep. It is meant to leave out the rest."""
    ids = set(filter(_is_id, _terms_in(filter(_is_id, _words(lost)))))
    return ids | _terms(message for message in lost if message.by_person and len(message.text) <= _LONG_TURN)


def _is_id(term: str) -> bool:
    return re.search(r"\d", term) is not None


def _asked_about(call: AuditedCall, state: _LostTurns) -> Iterator[Finding]:
    turn = call.request.current_turn
    if turn is None or turn not in call.step.added:
        return
    terms = _terms([turn])
    # Any long word may come up again by chance, so after a summary it takes an id, or a turn that points back.
    summarised = terms & state.summarised if len(turn.text) <= _SHORT_TURN else set()
    if summarised and not re.search(_POINTING_BACK, turn.text):
        summarised = set(filter(_is_id, summarised))
    if not (asked := (terms & state.terms) | summarised):
        return
    rest = "\n".join(message.text for message in call.request.messages[: turn.index]).lower()
    if missing := sorted(term for term in asked if term not in rest):
        by_summary = summarised.issuperset(missing)
        fate = "gave way to a summary" if by_summary else "were dropped with no summary"
        yield Finding(
            at=turn,
            message=f"This turn asks about something that stood only in turns that {fate}.",
            evidence=f'It mentions "{excerpt(", ".join(missing))}".',
            fix="keep the facts of old turns, such as names, ids and decisions, in a summary or the system prompt",
            at_most=Severity.NOTE if by_summary and not any(map(_is_id, missing)) else None,
        )

"""Whose turn a message is, in a log that serves many users."""

import re
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.context import Call, Message, Role
from ctxaudit.flow.conversations import reply_key
from ctxaudit.flow.store import Table

_SHORTEST_TURN = 12
_LONGEST_COMMON_TURN = 80
# Two digits, an @, a capitalised word in mid-sentence, or "I am called" and "I live at" in Chinese.
_PERSONAL = r"\d\d|@|[a-z,] [A-Z][a-z]|我叫|我住|我的名字"
_EVERYONE = ""
"""A made-up second asker. It marks a question as public if its first request also held it as an example."""


class _Question(Struct):
    """A question, with the user and the call that first asked it."""

    user: str
    call: int
    answers: set[int] = set()
    """The keys of the replies that its askers got."""
    askers: set[str] = set()


class ForeignTurn(NamedTuple):
    """Another user's turn, with the messages that answered it."""

    messages: list[Message]
    user: str
    call: int
    certain: bool
    """Whether the log shows the same answer going to that user."""


class Owners:
    """Who asked each question of a log.

    A turn belongs to the users who sent it as their current one, so the examples in a prompt belong to nobody.
    """

    def __init__(self) -> None:
        self._turns: Table[int, _Question] = Table()

    def foreign(self, call: Call, user: str, start: int) -> Iterator[ForeignTurn]:
        """Note this call's turns from the message `start` on, and yield those that belong to another user."""
        self._note_current(call, user)
        messages = call.messages
        for turn, answer in zip(messages[start:], messages[start + 1 :], strict=False):
            asked = self._turns.get(turn.key) if turn.by_person and answer.role is Role.ASSISTANT else None
            if asked is None or len(asked.askers) > 1:
                continue
            if asked.call == call.number and turn is not call.current_turn:
                asked.askers.add(_EVERYONE)
            elif user in asked.askers:
                asked.answers.add(answer.key)
            elif len(turn.text.encode(errors="replace")) >= _SHORTEST_TURN and len(asked.askers) == 1:
                certain = answer.key in asked.answers
                if certain or (not asked.answers and _is_personal(turn.text)):
                    yield ForeignTurn(_exchange(turn, messages), asked.user, asked.call, certain)

    def _note_current(self, call: Call, user: str) -> None:
        turn = call.current_turn
        if turn is None:
            return
        asked = self._turns.setdefault(turn.key, _Question(user, call.number))
        if len(asked.askers) > 1:  # A question that several users ask is never a leak.
            return
        if turn is call.messages[-1] or user == asked.user:
            asked.askers.add(user)
        if turn is call.messages[-1] and (key := reply_key(call)):
            asked.answers.add(key)


def _exchange(turn: Message, messages: list[Message]) -> list[Message]:
    """Return a person's turn and the messages that follow it, up to their next turn."""
    return [turn, *takewhile(lambda message: not message.by_person, messages[turn.index + 1 :])]


def _is_personal(text: str) -> bool:
    """Return whether a text holds a number, an address or a name, or is too long for two people to have typed alike."""
    return len(text) > _LONGEST_COMMON_TURN or bool(re.search(_PERSONAL, text))

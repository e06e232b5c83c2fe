"""How much thinking Gemini's thought signatures hold. Each is the model's own text, encrypted in one or more parts."""

from base64 import urlsafe_b64decode
from collections.abc import Sequence
from typing import NamedTuple

from ctxaudit.context import Message, Reasoning, Role, ToolCall, ToolResult
from ctxaudit.context.cache import PrefixFold

# What the encryption of each part adds, in bytes, as billed calls show.
_WHOLE_OVERHEAD, _STREAMED_OVERHEAD = 70, 40
_STREAMED_PART = 0x0A
# In a protobuf length, a byte of this or more is followed by another.
_CONTINUED = 128


class EncryptedThinking(NamedTuple):
    """Bytes of thinking in signatures. Version 2.5 is billed only for those that were streamed in several parts."""

    whole: int = 0
    streamed: int = 0
    signatures: int = 0


_NOTHING = EncryptedThinking()


def _add(total: EncryptedThinking, message: Message, _messages: Sequence[Message]) -> EncryptedThinking:
    for block in message.blocks:
        if isinstance(block, ToolCall | Reasoning) and block.signature:
            total = EncryptedThinking(*map(sum, zip(total, _thinking_in(block.signature), strict=True)))
    return total


def _add_within_turn(total: EncryptedThinking, message: Message, messages: Sequence[Message]) -> EncryptedThinking:
    return _add(_NOTHING if _opens_turn(message) else total, message, messages)


thinking_in_all_turns = PrefixFold(_add, _NOTHING)
thinking_in_last_turn = PrefixFold(_add_within_turn, _NOTHING)


def _opens_turn(message: Message) -> bool:
    """Return whether a message starts a turn. For Gemini, any user message without a tool result does."""
    return message.role is Role.USER and (message.by_person or ToolResult not in map(type, message.blocks))


def _thinking_in(signature: str) -> EncryptedThinking:
    try:
        data = urlsafe_b64decode(signature + "==")
    except ValueError:
        return _NOTHING
    # Clients write a readable placeholder where they have no signature.
    if data.isascii():
        return _NOTHING
    # A stream starts with a short part, whose length takes one byte.
    if (parts := _parts(data)) > 1 and data[1] < _CONTINUED:
        return EncryptedThinking(0, max(0, len(data) - parts * _STREAMED_OVERHEAD), 1)
    return EncryptedThinking(max(0, len(data) - _WHOLE_OVERHEAD), 0, 1)


def _parts(data: bytes) -> int:
    """Count the encrypted parts: repeats of the first protobuf field, each with a length of one or two bytes."""
    parts = at = 0
    while at + 2 < len(data) and data[at] == _STREAMED_PART:
        low, high = data[at + 1 : at + 3]
        at += 2 + low if low < _CONTINUED else 3 + (low - _CONTINUED) + high * _CONTINUED
        parts += 1
    return parts

"""A turn of a conversation."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from ctxaudit.context.blocks import Block, Opaque, ResultCache, Text, ToolCall, ToolResult
from ctxaudit.context.location import JsonPath

_OVERHEAD = 1000
"""About how many bytes a message takes beside its text."""


class Role(StrEnum):
    SYSTEM = "system"
    USER = "user"
    ASSISTANT = "assistant"
    TOOL = "tool"


class Message(Struct, eq=False):
    """One item of a request's message list, or its separate system prompt.

    Calls share the message objects of a list that starts alike, even if their tools or separate system prompts differ.
    So a result that is cached on a message may depend on the earlier messages of its list, and on nothing else.
    """

    role: Role
    blocks: list[Block]
    path: JsonPath = ()
    written_role: str | None = None
    """The role as the body spells it (`developer`, `model`), if it has one."""
    name: str | None = None
    id: str | None = None
    timestamp: datetime | None = None
    metadata: Mapping[str, Any] | None = None
    extras: Sequence[Opaque] = ()
    """Its other fields that have to be counted or reported, such as unknown ones."""
    compaction: Block | None = None
    """The block, if any, in which the server summarised everything before that block."""
    expires: bool = False
    """The server stops showing it to the model once a user message follows."""

    # Set by the reader as it puts the message in its place.
    index: int = 0
    turn: int | None = None
    """The index of the latest message, up to this one, that a person wrote."""
    key: int = 0
    """A hash of role and content: equal for equal messages anywhere, within one process."""
    list_start: int = 0
    """The index at which its list starts. What comes before, such as a separate system prompt, is a list of its own."""
    list_key: int = 0
    """A hash of the messages of its list up to this one, with their places."""
    list_size: int = 0
    """The number of characters in the messages of its list up to this one."""
    cache: ResultCache = field(default_factory=ResultCache)

    def __repr__(self) -> str:
        return f"<Message {self.role}: {self.blocks}>"

    @property
    def text(self) -> str:
        return "\n".join([block.text for block in self.blocks if block.text])

    @property
    def by_person(self) -> bool:
        return self.turn == self.index

    @property
    def is_blank(self) -> bool:
        return all(isinstance(block, Text) and (not block.text or block.text.isspace()) for block in self.blocks)

    @property
    def is_tool_traffic(self) -> bool:
        return any(isinstance(block, ToolCall | ToolResult) for block in self.blocks)

    @property
    def is_instruction(self) -> bool:
        """Whether a person or the application wrote it, rather than the model or a tool."""
        return self.role is not Role.ASSISTANT and ToolResult not in map(type, self.blocks)


def list_start_of(messages: Sequence[Message]) -> int:
    """Return the index at which a call's message list starts, after any separate system prompt."""
    return messages[-1].list_start if messages else 0


def prefix_key(messages: Sequence[Message], index: int = -1) -> int:
    """Return a hash of the messages up to and including the one at `index`, a separate system prompt included."""
    last = messages[index]
    return hash((messages[last.list_start - 1].list_key, last.list_key)) if last.list_start else last.list_key


def text_size(messages: Sequence[Message]) -> int:
    """Return the number of characters in all of a call's messages."""
    if not messages:
        return 0
    last = messages[-1]
    return last.list_size + (messages[last.list_start - 1].list_size if last.list_start else 0)


def weight(messages: Sequence[Message]) -> int:
    """Return about how many bytes of memory a call's messages take."""
    return text_size(messages) + _OVERHEAD * len(messages)


def content_key(role: Role, blocks: list[Block]) -> int:
    return hash((role, *[block.content for block in blocks]))

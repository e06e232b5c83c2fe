"""A tree of the message lists read so far, so that each request costs only what it adds to an earlier one."""

import re
from typing import Any

from msgspec import Struct

from ctxaudit.context import Block, Media, Message, Role, Section, Text, ToolCall, ToolResult
from ctxaudit.context.message import content_key
from ctxaudit.context.secrets import note_secrets
from ctxaudit.formats.retrieval import passages, retrieves
from ctxaudit.formats.unanswered import Unanswered
from ctxaudit.settings.root import RetrievalSettings

# What harnesses put into a user's turn that no person wrote.
_INJECTED = re.compile(
    r"\s*(?:<(system[-_]reminder|environment_context|user_instructions|local-command-\w+|task-notification"
    r"|tool_response|tool_result|function_results|observation)>.*</\1>\s*$|Observation:|OBSERVATION:)",
    re.DOTALL,
)


class Prefix(Struct, eq=False):
    """A node of the tree, which stands for the message list that ends with `message`. A root has no message."""

    key: int
    item: Any = None
    """The JSON value that its message was read from."""
    message: Message | None = None
    unanswered: Unanswered | None = None
    version: int = 0
    """The version of `unanswered` at this node. Later nodes share that object, and change it."""
    list_start: int = 0
    """The index of the first message after the root."""
    children: dict[int, "Prefix"] = {}
    latest: "Prefix | None" = None
    """The child that was followed last, which is nearly always the next one wanted."""

    def extend(self, message: Message, retrieval: RetrievalSettings, item: Any = None) -> "Prefix":
        """Put a newly read message in its place after this prefix."""
        unanswered = self._pair(message.blocks)
        _mark_retrieved(message, retrieval)
        note_secrets(message.blocks)
        if previous := self.message:
            message.index, message.turn, message.list_size = previous.index + 1, previous.turn, previous.list_size
        else:
            message.index = self.list_start
        message.list_start = self.list_start
        if message.role is Role.USER and any(map(_by_person, message.blocks)):
            message.turn = message.index
        message.list_size += sum(map(_size, message.blocks))
        message.key = content_key(message.role, message.blocks)
        message.list_key = hash((self.key, message.key, message.id, *[block.path for block in message.blocks]))
        version = unanswered.version if unanswered else 0
        return Prefix(message.list_key, item, message, unanswered, version, self.list_start)

    def _pair(self, blocks: list[Block]) -> Unanswered | None:
        if self.unanswered is None and ToolCall not in map(type, blocks):
            return None
        unanswered = Unanswered() if self.unanswered is None else self.unanswered.at(self.version)
        unanswered.pair(blocks)
        return unanswered or None


def _mark_retrieved(message: Message, retrieval: RetrievalSettings) -> None:
    for block in message.blocks:
        if isinstance(block, ToolResult):
            if block.name and retrieves(block.name, retrieval):
                block.section = Section.RETRIEVED
        elif message.role is not Role.ASSISTANT and block.section is Section.HISTORY:
            if message.role is Role.SYSTEM and not isinstance(block, ToolCall):
                block.section = Section.SYSTEM
            if isinstance(block, Text):
                block.passages = passages(block.text, retrieval)
                if block.passages and len(block.text.strip()) <= block.passages[0][1] - block.passages[0][0]:
                    block.section, block.passages = Section.RETRIEVED, ()


def _by_person(block: Block) -> bool:
    is_said = block.section is Section.HISTORY and isinstance(block, Text | Media)
    return is_said and not block.provenance and not _INJECTED.match(block.text)


def _size(block: Block) -> int:
    return len(block.text) + (len(block.data or "") if isinstance(block, Media) else 0)

"""Helpers for the rules on agents and on declared metadata. In place of a message, None stands for the reply."""

from collections.abc import Sequence

from msgspec import Struct

from ctxaudit.context import Block, Finding, Message, Text, ToolResult
from ctxaudit.flow.metadata import NOTHING, Declared, declarations, declared
from ctxaudit.flow.prefixes import common_length
from ctxaudit.rules import AuditedCall


def with_reply(call: AuditedCall) -> tuple[tuple[Message | None, Declared], ...]:
    """Return each message whose metadata declares something, with those fields, and then the reply likewise."""
    messages, metadata = declarations(call.request, call.settings.metadata), call.request.envelope.metadata
    own = declared(metadata, call.settings.metadata) if metadata else NOTHING
    return messages if own is NOTHING else (*messages, (None, own))


def blocks_of(message: Message | None, call: AuditedCall) -> Sequence[Block]:
    """Return the blocks of a message or of the reply."""
    holder = message or call.request.reply
    return holder.blocks if holder else ()


def content(message: Message | None, call: AuditedCall) -> str:
    """Return the text of a message or of the reply, without reasoning or tool calls."""
    blocks = blocks_of(message, call)
    return "\n".join([block.text for block in blocks if isinstance(block, Text | ToolResult)]).strip()


def subject(message: Message | None) -> str:
    return "This message" if message else "The recorded reply"


def run_of(call: AuditedCall) -> str | None:
    """Return the id of the call's run: its trace id, or else its user."""
    return call.request.envelope.trace_id or call.request.envelope.user


def unchanged_length(call: AuditedCall) -> int:
    """Return how many messages at the start are exactly as in the previous call, ids and metadata included."""
    return common_length(call.step.previous, call.request) if call.step.previous else 0


class HeldFindings(Struct):
    """Findings on messages, which later calls repeat for as long as the conversation holds those messages."""

    by_index: list[tuple[int, Finding]] = []

    def add(self, message: Message, finding: Finding) -> None:
        self.by_index.append((message.index, finding))

    def keep_before(self, length: int) -> None:
        self.by_index = [(index, finding) for index, finding in self.by_index if index < length]

    def findings(self) -> list[Finding]:
        return [finding for _, finding in self.by_index]

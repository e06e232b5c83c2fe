"""Rebuilding the calls that produced a saved list of a framework's messages."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.context import Envelope, Message, Reply, Role
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_time, dig
from ctxaudit.formats.containers.common.entries import by_time
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS, EARLIER_TURNS, PREAMBLE
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.record import LogRecord


class SavedConversation(Struct):
    dialect: str
    items: list[Any]
    envelope: Envelope
    """What its calls have in common. If it names an `agent`, only that agent's messages count as responses."""
    system: Any = None
    messages: list[Message] = []
    """The items as the dialect reads them."""

    def __post_init__(self) -> None:
        self.messages = [dialect(self.dialect).message(item, ()) for item in self.items]


def calls_of(histories: Iterable[SavedConversation]) -> list[LogRecord]:
    """Return one record for each response, from the first history that has it. A history with none is one request."""
    seen: set[tuple[str | datetime, int]] = set()
    records = []
    for history in histories:
        responses = list(_responses(history))
        for position, (index, reply) in enumerate(responses):
            message = history.messages[index]
            # A response that has no id or time is identified by the place that it was read from.
            name = message.id or reply.id or message.timestamp or str(history.envelope.origin)
            key = name, hash((*[block.content for block in message.blocks], None if message.id else index))
            if key not in seen:
                seen.add(key)
                records.append(_record(history, index, reply, is_first=position == 0))
        if not responses:
            records.append(_record(history, len(history.items), None, is_first=True))
    return by_time([record for record in records if record.reply] or records)


def _responses(history: SavedConversation) -> Iterator[tuple[int, Reply]]:
    answers = [(index, message) for index, message in enumerate(history.messages) if message.role is Role.ASSISTANT]
    if history.dialect == "agentscope" and history.envelope.agent:
        answers = [(index, message) for index, message in answers if message.name == history.envelope.agent]
    replies = [(index, dialect(history.dialect).reply(as_object(history.items[index]))) for index, _ in answers]
    if history.dialect != "langchain":
        yield from replies
        return
    # Code also writes AI messages, as examples or to hand work over. Only a model's have a model or usage.
    recorded = [(index, reply) for index, reply in replies if reply.model or reply.usage.input or reply.stop_reason]
    finished = history.messages[-1].role is Role.ASSISTANT or any(message.id for _, message in answers)
    yield from recorded or (replies if finished else ())


def _record(history: SavedConversation, end: int, reply: Reply | None, *, is_first: bool) -> LogRecord:
    items, shared = history.items[:end], history.envelope
    system = history.system or (_instructions(items) if history.dialect == "pydantic-ai" else None)
    has_system = system or history.messages[0].role is Role.SYSTEM
    envelope = replace(shared, as_sent=False, omitted=DEFINITIONS if has_system else PREAMBLE)
    if history.dialect == "langchain" and history.messages[0].role in (Role.ASSISTANT, Role.TOOL):
        envelope.omitted |= EARLIER_TURNS
    envelope.compacted = shared.compacted and is_first
    if reply:
        message, item = history.messages[end], as_object(history.items[end])
        envelope.id, envelope.agent = message.id or reply.id, shared.agent or message.name
        envelope.metadata = message.metadata
        envelope.provider = as_str(item.get("provider_name") or dig(message.metadata, "model_provider"))
        envelope.conversation_id = as_str(item.get("conversation_id")) or shared.conversation_id
        envelope.timestamp = as_time(item.get("request_timestamp")) or message.timestamp
        if envelope.timestamp and message.timestamp and envelope.timestamp < message.timestamp:
            envelope.latency = (message.timestamp - envelope.timestamp).total_seconds()
    body: Object = {"system": system, "messages": items} if system else {"messages": items}
    return LogRecord(body, envelope, history.dialect, reply=reply)


def _instructions(items: list[Any]) -> list[Any]:
    """Return pydantic-ai's system prompts, from the first request, and the instructions of the latest."""
    parts = as_list(dig(items, 0, "parts"))
    prompts = [part.get("content") for part in parts if dig(part, "part_kind") == "system-prompt"]
    return [text for text in (*prompts, dig(items, -1, "instructions")) if text]

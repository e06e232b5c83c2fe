"""Turns a call into a body that can be sent again, and a changed body back into a call."""

from collections.abc import Iterator
from itertools import groupby
from typing import Any

from msgspec.structs import replace

from ctxaudit.context import Call, Message, Role, Text, ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.values import Object
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.dialects import dialect as dialect_named
from ctxaudit.formats.record import LogRecord
from ctxaudit.settings import Settings


def replayable(call: Call) -> Any:
    """Return the call's body, converted to OpenAI Chat if it holds a framework's or a tracer's own messages."""
    if dialect_named(call.api).sendable:
        return call.body
    messages = [item for message in call.messages for item in as_chat(message)]
    tools = list(map(as_chat_tool, call.tools))
    return {key: value for key, value in {"model": call.model, "messages": messages, "tools": tools}.items() if value}


def as_chat(message: Message) -> Iterator[Object]:
    """Yield the text, calls and results of a message in any dialect as OpenAI Chat messages."""
    said = [block for block in message.blocks if isinstance(block, Text | ToolCall | ToolResult)]
    for is_result, blocks in groupby(said, key=lambda block: isinstance(block, ToolResult)):
        role = Role.USER if message.role is Role.TOOL and not is_result else message.role
        yield from dialect_named("openai-chat").write(role, list(blocks))


def as_chat_tool(tool: ToolDefinition) -> Object:
    fields = {"name": tool.name, "description": tool.description, "parameters": tool.parameters, "strict": tool.strict}
    return {"type": "function", "function": {key: value for key, value in fields.items() if value}}


def rebuilt(call: Call, body: Any, settings: Settings, api: str | None = None) -> Call:
    """Return a call that sends another body to the same model and host. It has no reply."""
    return CallBuilder(settings).build(resent(call, body, api))


def resent(call: Call, body: Any, api: str | None = None) -> LogRecord:
    """Return the record from which `rebuilt` makes its call."""
    envelope = replace(call.envelope, omitted=frozenset(), as_sent=True)
    return LogRecord(body, envelope, api or call.api)


def sendable(call: Call, settings: Settings) -> Call:
    """Return the call that sends the `replayable` body."""
    return rebuilt(call, replayable(call), settings, None if dialect_named(call.api).sendable else "openai-chat")

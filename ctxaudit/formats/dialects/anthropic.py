"""Anthropic Messages, direct or through Bedrock and Vertex."""

from collections.abc import Sequence
from typing import Any, ClassVar

from ctxaudit.context import (
    Block,
    Call,
    JsonPath,
    Message,
    Options,
    OutputSchema,
    Reply,
    Role,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, decoded, dig, first, without
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.definitions import read_format, write_function
from ctxaudit.formats.dialects.parts import read_content
from ctxaudit.formats.dialects.shape import shape
from ctxaudit.formats.dialects.shared_options import read_claude_options, read_thinking, read_tool_choice
from ctxaudit.formats.dialects.shared_shapes import MESSAGE, OPTIONS, PART
from ctxaudit.formats.dialects.usage import reply_of

_MOST_BREAKPOINTS = 4


class Anthropic(Dialect):
    shape = OPTIONS.plus(
        """billing_policy container diagnostics fallback_credit_token fallbacks inference_geo mcp_servers output_format
        server_timeout_minutes speed user_profile_id workspace_id""",
        messages=MESSAGE,
        system=PART,
        compaction=shape().by_type({"summarize": shape(shown="instructions")}),
        resumption=shape().by_type({"enabled": "token", "disabled": ""}),
        thread=shape().by_type({"create": "", "continue": "previous_message_id"}),
    )
    system_key = "system"
    preamble_keys = ("tools", "system", "output_config", "output_format")
    previous_path = ("thread", "previous_message_id")
    forbid_calls: ClassVar[Object] = {"tool_choice": {"type": "none"}}
    counted_keys = "messages system tools tool_choice thinking output_config cache_control context_management"

    def output_schema(self, body: Object) -> OutputSchema | None:
        path = ("output_format",) if "output_format" in body else ("output_config", "format")
        return read_format(dig(body, *path), path)

    def message(self, item: Any, path: JsonPath) -> Message:
        return dialect("openai-chat").message(item, path)

    def options(self, body: Object) -> Options:
        options = Options(
            max_output=as_count(body.get("max_tokens")),
            effort=as_str(dig(body, "output_config", "effort")),
            auto_cache=bool(body.get("cache_control")),
            held_context=as_str(dig(body, *self.previous_path)),
            prefill=bool(first(body, "compaction", "fallback_credit_token") or dig(body, "resumption", "token")),
        )
        if dig(body, "tool_choice", "disable_parallel_tool_use"):
            options.parallel_calls = False
        read_tool_choice(options, body.get("tool_choice"))
        read_thinking(options, body.get("thinking"))
        read_claude_options(options, body)
        return options

    def reply(self, response: Object) -> Reply:
        return reply_of(response, read_content(response.get("content"), ()), response.get("stop_reason"))

    def reply_items(self, response: Object) -> list[Any]:
        return [{"role": "assistant", "content": response["content"]}] if response.get("content") else []

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        return [{"role": "assistant" if role is Role.ASSISTANT else "user", "content": list(map(_part, blocks))}]

    def write_tools(self, tools: Sequence[ToolDefinition]) -> list[Object]:
        return [write_function(tool, "input_schema") for tool in tools]

    def with_cache_breakpoint(self, call: Call) -> Object | None:
        if sum(block.cache_breakpoint for block in call.blocks()) >= _MOST_BREAKPOINTS:
            return None
        *earlier, last = call.body["messages"]
        content = as_object(last).get("content")
        *parts, part = as_list(content) or [{"type": "text", "text": content}]
        marked = {**as_object(last), "content": [*parts, {**as_object(part), "cache_control": {"type": "ephemeral"}}]}
        return {**without(call.body, "cache_control"), "messages": [*earlier, marked]}


def _part(block: Block) -> Object:
    if isinstance(block, ToolCall):
        return {"type": "tool_use", "id": block.call_id, "name": block.name, "input": decoded(block.text)}
    if isinstance(block, ToolResult):
        return {"type": "tool_result", "tool_use_id": block.call_id, "content": block.text}
    return {"type": "text", "text": block.text}

"""OpenAI Chat Completions and the servers that copy it."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, ClassVar

from ctxaudit.context import (
    Block,
    JsonPath,
    Message,
    Opaque,
    Options,
    OutputSchema,
    Reasoning,
    Reply,
    Role,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.values import Object, as_bool, as_count, as_list, as_object, as_str, as_time, dig, first, without
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.definitions import read_format, read_tools, write_function
from ctxaudit.formats.dialects.parts import COMPACTION, read_content, role_of, tool_call, tool_result
from ctxaudit.formats.dialects.shape import Shape, shape
from ctxaudit.formats.dialects.shared_options import (
    read_claude_options,
    read_reasoning,
    read_thinking,
    read_tool_choice,
)
from ctxaudit.formats.dialects.shared_shapes import MESSAGE, OPTIONS, PART, TOOL
from ctxaudit.formats.dialects.usage import reply_of

CHAT = OPTIONS.plus(
    """audio modalities prediction response_format function_call web_search_options best_of echo safe_prompt
    prompt_mode search_parameters""",
    shown="suffix",
    messages=MESSAGE,
    prompt=PART,
    functions=TOOL,
    chat_template_kwargs=shape("enable_thinking thinking reasoning_effort"),
)


class OpenAIChat(Dialect):
    shape: ClassVar[Shape | None] = CHAT
    preamble_keys: ClassVar[tuple[str, ...]] = ("tools", "functions", "response_format")
    forbid_calls: ClassVar[Object] = {"tool_choice": "none"}

    def tools(self, body: Object) -> Iterator[ToolDefinition]:
        yield from read_tools(body.get("tools"), ("tools",))
        yield from read_tools(body.get("functions"), ("functions",))

    def output_schema(self, body: Object) -> OutputSchema | None:
        return read_format(body.get("response_format"), ("response_format",))

    def message(self, item: Any, path: JsonPath) -> Message:
        if not isinstance(item, dict):
            return Message(Role.USER, read_content(item, path), path)
        written = as_str(item.get("role"))
        role, content = role_of(written), item.get("content")
        if len(item) == 2 and written and isinstance(content, str) and role is not Role.TOOL:
            # This is the fast path for the usual message, which has only a role and a text.
            return Message(role, [Text(content, (*path, "content"))], path, written)
        name = as_str(first(item, "name", "tool_name"))
        if role is Role.TOOL:
            blocks = tool_result(content, item.get("tool_call_id"), path, "content", name)
            if isinstance(result := blocks[0], ToolResult):
                result.needs_call = written != "function"
        elif role is Role.ASSISTANT:
            blocks = [*_reasoning(item, path), *read_content(content, (*path, "content")), *_after_content(item, path)]
        else:
            blocks = read_content(content, (*path, "content"))
        if blocks and item.get("cache_control"):
            blocks[-1].cache_breakpoint = True
        message = Message(role, blocks, path, written, name, as_str(item.get("id")), as_time(item.get("timestamp")))
        message.metadata = as_object(item.get("metadata")) or None
        message.expires = item.get("clear_at") == "next_user_message"
        for block in blocks:
            if block.name == COMPACTION and isinstance(block, Text) and not block.attached:
                message.compaction = block
        return message

    def trailing(self, body: Object) -> Iterable[Message]:
        """Return the `prompt` of a plain completion."""
        if body.get("prompt") is None or self.list_key in body:
            return ()
        return [Message(Role.USER, read_content(body["prompt"], ("prompt",)), ("prompt",))]

    def options(self, body: Object) -> Options:
        options = Options(
            max_output=as_count(first(body, "max_completion_tokens", "max_tokens")),
            parallel_calls=as_bool(body.get("parallel_tool_calls")),
            json_mode=dig(body, "response_format", "type") == "json_object",
            effort=as_str(body.get("reasoning_effort")),
            keep_last=as_count(body.get("truncate_prompt_tokens")),
            truncate=_compression(body),
            prefill=dig(body, "messages", -1, "prefix") is True,
        )
        if body.get("truncate_prompt_tokens") == -1:
            options.truncate = options.keep_end = True
        read_reasoning(options, body.get("reasoning"))
        read_claude_options(options, body)
        read_tool_choice(options, first(body, "tool_choice", "function_call"))
        read_thinking(options, body.get("thinking"))
        if (as_object(body.get("chat_template_kwargs")) or body).get("enable_thinking") is False:
            options.thinking = "disabled"
        return options

    def reply(self, response: Object) -> Reply:
        choice = as_object(dig(response, "choices", 0))
        answer = as_object(choice.get("message")) or {"content": choice.get("text")}
        return reply_of(response, self.message({**answer, "role": "assistant"}, ()).blocks, choice.get("finish_reason"))

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        items: list[Object] = [self.write_result(block) for block in blocks if isinstance(block, ToolResult)]
        text = "\n".join(block.text for block in blocks if isinstance(block, Text))
        if calls := [self.write_call(block) for block in blocks if isinstance(block, ToolCall)]:
            return [{"role": "assistant", "content": text or None, "tool_calls": calls}, *items]
        return [*items, {"role": role.value, "content": text}] if text else items

    def write_call(self, call: ToolCall) -> Object:
        return {"id": call.call_id, "type": "function", "function": {"name": call.name, "arguments": call.text}}

    def write_result(self, result: ToolResult) -> Object:
        return {"role": "tool", "tool_call_id": result.call_id, "content": result.text}

    def listed(self, body: Object) -> Object:
        """Turn a plain completion's `prompt` into messages, as a server ignores it beside a message list."""
        if "prompt" not in body or not (prompts := list(self.trailing(body))):
            return body
        items = [item for message in prompts for item in self.write(message.role, message.blocks)]
        return {**without(body, "prompt"), self.list_key: items}

    def write_tools(self, tools: Sequence[ToolDefinition]) -> list[Object]:
        return [{"type": "function", "function": write_function(tool)} for tool in tools]

    def is_blocked(self, response: Object) -> bool:
        return bool(as_str(dig(response, "choices", 0, "message", "refusal")))


def _reasoning(item: Object, path: JsonPath) -> list[Block]:
    # OpenRouter and LiteLLM give the signed blocks in a list, beside a plain copy of their text.
    for key in ("reasoning_details", "thinking_blocks"):
        if parts := item.get(key):
            return read_content(parts, (*path, key))
    for key in ("reasoning_content", "reasoning", "thinking", "tool_plan"):
        if text := as_str(item.get(key)):
            return [Reasoning(text, (*path, key))]
    return []


def _after_content(item: Object, path: JsonPath) -> Iterator[Block]:
    """Yield the blocks that follow the content: earlier speech, a refusal, and tool calls in both forms."""
    if dig(item, "audio", "id"):
        yield Opaque("", (*path, "audio"), name="audio", held=True)
    if refusal := as_str(item.get("refusal")):
        yield Text(refusal, (*path, "refusal"))
    if function := as_object(item.get("function_call")):
        call = tool_call(function.get("name"), function.get("arguments"), None, (*path, "function_call"))
        call.needs_result = False
        yield call
    for index, entry in enumerate(map(as_object, as_list(item.get("tool_calls")))):
        function = as_object(first(entry, "function", "custom")) or entry
        arguments = first(function, "arguments", "input", "args", "parameters")
        call = tool_call(function.get("name"), arguments, entry.get("id"), (*path, "tool_calls", index))
        call.signature = as_str(dig(entry, "extra_content", "google", "thought_signature"))
        call.cache_breakpoint = bool(entry.get("cache_control"))
        yield call


def _compression(body: Object) -> bool | None:
    """Whether the request lets OpenRouter drop the middle of a long prompt, by `plugins` or the older `transforms`."""
    for plugin in as_list(body.get("plugins")):
        if dig(plugin, "id") == "context-compression":
            return plugin.get("enabled") is not False
    return "middle-out" in as_list(body["transforms"]) if "transforms" in body else None

"""Messages as tracers and agent frameworks keep them: a role and parts, in their own spelling or any provider's."""

from collections.abc import Callable, Iterable
from typing import Any, ClassVar

from ctxaudit.context import Block, JsonPath, Message, Reasoning, Reply, Role, Section, Text, ToolCall, ToolResult
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_text, as_time, decoded, dig, first, first_key
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.openai_chat import OpenAIChat
from ctxaudit.formats.dialects.parts import (
    attachment,
    read_part,
    result_of,
    role_of,
    system_prompt,
    tool_call,
    tool_result,
)
from ctxaudit.formats.dialects.usage import read_usage

_CALL_IDS = ("call_id", "tool_call_id", "toolCallId", "tool_use_id", "id")
_NAMES = ("name", "tool_name", "toolName", "function_name")
_CONVERSE_KEYS = {"toolUse", "toolResult", "reasoningContent", "cachePoint", "image", "document", "json"}


class Framework(OpenAIChat):
    shape = None
    sendable = False
    preamble_keys: ClassVar[tuple[str, ...]] = (*OpenAIChat.preamble_keys, "system")

    def leading(self, body: Object) -> Iterable[Message]:
        return system_prompt(body, "system", read_parts)

    def message(self, item: Any, path: JsonPath) -> Message:
        if not isinstance(item, dict):
            return super().message(item, path)
        written, key = as_str(item.get("role")), first_key(item, "content", "parts")
        # Some tracers write the tool's name as the role of its result.
        role = Role.TOOL if item.get("tool_call_id") else role_of(written)
        blocks = read_parts(item.get(key), (*path, key))
        if any(isinstance(block, ToolResult) for block in blocks):
            role = role if role is Role.USER else Role.TOOL
        elif role is Role.TOOL:
            blocks = _result({**item, "output": item.get(key), "id": None}, path, key)
        elif role is Role.ASSISTANT:
            blocks = _joined(blocks, self._beside_content(item, path))
        for block in blocks:
            if isinstance(block, ToolResult):
                block.by_position = key == "parts"  # The message may have been Gemini's.
                block.needs_call = written != "function" or block.by_position
        time = as_time(first(item, "timestamp", "created_at"))
        metadata = as_object(item.get("metadata")) or None
        return Message(role, blocks, path, written, as_str(item.get("name")), as_str(item.get("id")), time, metadata)

    def _beside_content(self, item: Object, path: JsonPath) -> list[Block]:
        """Return the tool calls and reasoning that lie outside `content`, in OpenAI Chat's fields."""
        fields = {**as_object(item.get("additional_kwargs")), **{key: item[key] for key in item if item[key]}}
        calls = as_list(decoded(fields.get("tool_calls"))) + as_list(fields.get("invalid_tool_calls"))
        fields.update(role="assistant", content=None, tool_calls=calls)
        if calls:
            # LangChain repeats Gemini's call in this older field.
            fields["function_call"] = None
        return super().message(fields, path).blocks

    def reply(self, response: Object) -> Reply:
        """Read the response, which these formats store as an assistant message."""
        return Reply(
            Framework.message(self, {**response, "role": "assistant"}, ()).blocks,
            read_usage(response.get("usage")),
            model=as_str(first(response, "model", "model_name")),
            stop_reason=as_str(first(response, "finish_reason", "stop_reason")),
        )


def _joined(content: list[Block], beside: list[Block]) -> list[Block]:
    """Merge two lists of blocks. A tool call in both is taken from `beside`, where streaming leaves it complete."""
    repeated = {block.call_id for block in beside if isinstance(block, ToolCall)}
    thoughts = [block for block in beside if isinstance(block, Reasoning)]
    kept = [block for block in content if not (isinstance(block, ToolCall) and block.call_id in repeated)]
    return [*thoughts, *kept, *[block for block in beside if block not in thoughts]]


def read_parts(content: Any, path: JsonPath) -> list[Block]:
    if isinstance(content, list):
        return [block for index, part in enumerate(content) for block in _read_part(part, (*path, index))]
    return [] if content in (None, "") else _read_part(content, path)


def _read_part(part: Any, path: JsonPath) -> list[Block]:
    if not isinstance(part, dict):
        return read_part(part, path)
    kind = as_str(first(part, "type", "part_kind", "kind"))
    if kind is None:
        name = "bedrock-converse" if part.keys() & _CONVERSE_KEYS else "gemini"
        blocks = dialect(name).message({"content": [part], "parts": [part]}, ()).blocks
        for block in blocks:
            block.path = path
        return blocks
    reader = _READERS.get(kind.replace("-", "_"))
    return reader(part, path) if reader else read_part({**part, "type": kind}, path)


def _call(part: Object, path: JsonPath) -> list[Block]:
    fields = {**part, **as_object(part.get("function"))}
    arguments = first(fields, "arguments", "args", "input")
    call = tool_call(first(fields, *_NAMES), arguments, first(fields, *_CALL_IDS), path)
    call.hosted = first(fields, "providerExecuted", "hosted") is True
    return [call]


def _result(part: Object, path: JsonPath, key: str | None = None) -> list[Block]:
    found = first_key(part, "output", "response", "result", "content")
    content, key = part.get(found), key or found
    failed = part.get("is_error") is True or first(part, "status", "state", "outcome") in ("error", "failed")
    if isinstance(content, dict) and content.keys() == {"type", "value"}:
        content, failed = content["value"], failed or as_text(content["type"]).startswith("error")
    # Some tracers store text parts as a JSON string, with ids and times that the model never saw.
    if dig(inner := decoded(content), 0, "type") == "text" and "text" in inner[0]:
        content = inner
    call_id, name = first(part, *_CALL_IDS), first(part, *_NAMES)
    if dig(content, 0, "type") in ("text", "data"):
        return result_of(read_parts(content, (*path, key)), call_id, path, name, failed=failed)
    return tool_result(content, call_id, path, key, name, failed=failed)


def _retry(part: Object, path: JsonPath) -> list[Block]:
    """Read pydantic-ai's retry prompt: a failed result if it names a tool, and otherwise text."""
    if part.get("tool_name"):
        return _result({**part, "is_error": True}, path)
    return [Text(as_text(part.get("content")), path)]


def _nested(section: Section) -> Callable[[Object, JsonPath], list[Block]]:
    def read(part: Object, path: JsonPath) -> list[Block]:
        key = first_key(part, "content", "hint")
        blocks = read_parts(part.get(key), (*path, key))
        for block in blocks:
            if block.section is Section.HISTORY:
                block.section = section
        return blocks

    return read


def _thinking(part: Object, path: JsonPath) -> list[Block]:
    return read_part({**part, "type": "thinking", "thinking": first(part, "thinking", "content")}, path)


def _file(part: Object, path: JsonPath) -> list[Block]:
    fields = {**part, **as_object(part.get("source"))}
    data, url = first(fields, "data", "content", "base64"), first(fields, "uri", "url", "path")
    mime_type = first(fields, "mime_type", "media_type", "mediaType", "modality")
    return [attachment(path, data=data, url=url, mime_type=mime_type)]


_READERS: dict[str, Callable[[Object, JsonPath], list[Block]]] = {
    **dict.fromkeys(("tool_call", "function_call", "custom_tool_call", "tool_use"), _call),
    **dict.fromkeys(("tool_call_response", "tool_result", "tool_return", "function_call_output"), _result),
    **dict.fromkeys(("thinking", "reasoning"), _thinking),
    **dict.fromkeys(("blob", "uri", "binary", "data", "media"), _file),
    "retry_prompt": _retry,
    "user_prompt": _nested(Section.HISTORY),
    "system_prompt": _nested(Section.SYSTEM),
    # A hint is text that the harness adds. An observation is output that answers no particular tool call.
    "hint": _nested(Section.SYSTEM),
    "observation": _nested(Section.TOOL_RESULTS),
}

"""OpenAI Responses."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from ctxaudit.context import (
    Block,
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
from ctxaudit.context.values import Object, as_bool, as_count, as_list, as_str, dig, first
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.definitions import read_format, read_tools, write_function
from ctxaudit.formats.dialects.parts import read_content, with_text
from ctxaudit.formats.dialects.responses_items import ITEM, output_of, read_item
from ctxaudit.formats.dialects.shape import shape
from ctxaudit.formats.dialects.shared_options import read_claude_options, read_reasoning, read_tool_choice
from ctxaudit.formats.dialects.shared_shapes import OPTIONS, PART
from ctxaudit.formats.dialects.usage import reply_of
from ctxaudit.formats.model_names import read_name

_FIRST_GPT_WITH_INSTRUCTIONS_LAST = (6, 2)
"""From OpenAI's guide to GPT-6.2, as quoted in https://github.com/PrimeIntellect-ai/prime-agent/discussions/4255."""


class OpenAIResponses(Dialect):
    list_key = "input"
    system_key = "instructions"
    shape = OPTIONS.plus(
        """access_programs background background_options client_metadata conversation image include max_tool_calls
        multi_agent previous_response_id storage_routing truncation""",
        input=ITEM,
        instructions=PART,
        prompt=shape("id version", shown="variables"),
        text=shape("format verbosity"),
    )
    text_part = "input_text"
    preamble_keys = ("tools", "instructions", "text")
    previous_path = ("previous_response_id",)
    max_output_path = ("max_output_tokens",)
    forbid_calls: ClassVar[Object] = {"tool_choice": "none"}
    counted_keys = """input instructions tools tool_choice parallel_tool_calls text reasoning truncation conversation
        previous_response_id personality"""

    def preamble_items(self, items: list[Any]) -> int:
        count = 0
        while dig(items, count, "type") == "additional_tools":
            count += 1
        return count

    def tools(self, body: Object) -> Iterator[ToolDefinition]:
        yield from super().tools(body)
        items = as_list(body.get("input"))
        for index in range(self.preamble_items(items)):
            yield from read_tools(items[index].get("tools"), ("input", index, "tools"))

    def output_schema(self, body: Object) -> OutputSchema | None:
        return read_format(dig(body, "text", "format"), ("text", "format"))

    def message(self, item: Any, path: JsonPath) -> Message:
        return read_item(item, path)

    def trailing(self, body: Object) -> Iterable[Message]:
        if body.get("input") is None or isinstance(body["input"], list):
            return ()
        return [Message(Role.USER, read_content(body["input"], ("input",)), ("input",))]

    def options(self, body: Object) -> Options:
        held = first(body, "previous_response_id", "conversation", "prompt")
        options = Options(
            max_output=as_count(body.get("max_output_tokens")),
            parallel_calls=as_bool(body.get("parallel_tool_calls")),
            json_mode=dig(body, "text", "format", "type") == "json_object",
            truncate=None if body.get("truncation") is None else body["truncation"] == "auto",
            held_context=as_str(dig(held, "id") or held),
            transient_prompt=bool(body.get("instructions")),
            instructions_last=bool(body.get("instructions")) and _puts_instructions_last(as_str(body.get("model"))),
            stored=as_bool(body.get("store")),
        )
        read_tool_choice(options, body.get("tool_choice"))
        read_reasoning(options, body.get("reasoning"))
        read_claude_options(options, body)
        return options

    def reply(self, response: Object) -> Reply:
        blocks = [block for item in self.reply_items(response) for block in self.message(item, ()).blocks]
        return reply_of(response, blocks, dig(response, "incomplete_details", "reason") or response.get("status"))

    def reply_items(self, response: Object) -> list[Any]:
        return as_list(response.get("output"))

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        return [_item(role, block) for block in blocks]

    def with_result(self, item: Object, text: str) -> Object:
        return {**item, "output": with_text(output_of(item), text, self.text_part)}

    def listed(self, body: Object) -> Object:
        text = body.get("input")
        return {**body, "input": [{"role": "user", "content": text}]} if isinstance(text, str) else body

    def write_tools(self, tools: Sequence[ToolDefinition]) -> list[Object]:
        return [{"type": "function", **write_function(tool), "strict": False} for tool in tools]

    def is_blocked(self, response: Object) -> bool:
        return bool(dig(response, "output", -1, "content", 0, "refusal"))


@lru_cache(maxsize=256)
def _puts_instructions_last(model: str | None) -> bool:
    version = re.match(r"gpt-(\d+)(?:-(\d)\b)?", read_name(model).keys[-1]) if model else None
    return version is not None and (int(version[1]), int(version[2] or 0)) >= _FIRST_GPT_WITH_INSTRUCTIONS_LAST


def _item(role: Role, block: Block) -> Object:
    if isinstance(block, ToolCall):
        return {"type": "function_call", "call_id": block.call_id, "name": block.name, "arguments": block.text}
    if isinstance(block, ToolResult):
        return {"type": "function_call_output", "call_id": block.call_id, "output": block.text}
    return {"role": role.value, "content": block.text}

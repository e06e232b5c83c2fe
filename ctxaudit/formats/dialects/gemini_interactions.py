"""Gemini's Interactions API, whose `input` is a text, the contents of one user turn, or a list of steps."""

from collections.abc import Iterable, Sequence
from typing import Any

from ctxaudit.context import Block, JsonPath, Message, Options, OutputSchema, Reply, Role, ToolCall, ToolResult, Usage
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, decoded, dig, first
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.definitions import read_schema, read_tools
from ctxaudit.formats.dialects.parts import opaque, read_content, read_part, role_of, tool_call, tool_result, with_text
from ctxaudit.formats.dialects.shape import ANYTHING, UNTYPED, shape
from ctxaudit.formats.dialects.shared_options import read_tool_choice
from ctxaudit.formats.dialects.shared_shapes import TOOL

_SPEAKERS = {"user_input": Role.USER, "model_output": Role.ASSISTANT, "system_input": Role.SYSTEM}
_SERVER_TOOLS = (
    "code_execution file_search google_maps google_search mcp_server_tool processing retrieval tool_search url_context"
)
_SERVER_STEPS = [f"{tool}_{step}" for tool in _SERVER_TOOLS.split() for step in ("call", "result")]

_CONTENT = shape("annotations").by_type(
    {
        "text": "text",
        "image audio video document": "data uri mime_type name resolution processing channels sample_rate",
    },
    is_content=True,
)
_STEP = _CONTENT.by_type(
    {
        " ".join(_SPEAKERS): shape("error", shown="removed_tools", content=_CONTENT, added_tools=TOOL),
        UNTYPED: shape("role", content=_CONTENT),
        "thought": shape("signature", summary=_CONTENT),
        "function_call": "id name arguments signature",
        "function_result": "call_id name result is_error signature",
        " ".join(_SERVER_STEPS): ANYTHING,
    }
)


class GeminiInteractions(Dialect):
    list_key = "input"
    system_key = "system_instruction"
    shape = shape(
        """model agent agent_config background cache_control cached_content continuation_token environment input_mode
        labels previous_interaction_id response_format response_mime_type response_modalities safety_settings
        service_tier store stream webhook_config""",
        input=_STEP,
        system_instruction=_CONTENT,
        tools=TOOL,
        generation_config=shape(
            """audio_config image_config max_output_tokens proactivity_config seed speech_config stop_sequences
            stream_function_call_arguments temperature thinking_level thinking_summaries tool_choice top_p
            transcription_config video_config"""
        ),
    )
    preamble_keys = ("tools", "system_instruction", "response_format")
    previous_path = ("previous_interaction_id",)
    tool_option_keys = ()

    def output_schema(self, body: Object) -> OutputSchema | None:
        given = body.get("response_format")
        for wanted in map(as_object, as_list(given) or [given]):
            # The first version of the API took the schema itself.
            if schema := wanted if wanted.get("type") in ("object", "array") else wanted.get("schema"):
                return read_schema(schema, ("response_format",))
        return None

    def message(self, item: Any, path: JsonPath) -> Message:
        step = as_object(item)
        kind, written = as_str(step.get("type")), as_str(step.get("role"))
        if kind in _SPEAKERS or (kind is None and "content" in step):
            blocks = read_content(step.get("content"), (*path, "content"))
            blocks += read_tools(step.get("added_tools"), (*path, "added_tools"))
            return Message(_SPEAKERS[kind] if kind else role_of(written), blocks, path, written)
        if kind == "function_call":
            return Message(
                Role.ASSISTANT, [tool_call(step.get("name"), step.get("arguments"), step.get("id"), path)], path
            )
        if kind == "function_result":
            failed = step.get("is_error") is True
            blocks = tool_result(
                step.get("result"), step.get("call_id"), path, "result", step.get("name"), failed=failed
            )
            return Message(Role.TOOL, blocks, path)
        if kind == "thought":
            return Message(Role.ASSISTANT, read_part({**step, "type": "thinking"}, path), path)
        if kind in _SERVER_STEPS:
            return Message(Role.ASSISTANT, [opaque(kind, step, path)], path)
        return Message(Role.USER, read_part(item, path), path)

    def trailing(self, body: Object) -> Iterable[Message]:
        given = body.get("input")
        return () if given is None or isinstance(given, list) else [self.message(given, ("input",))]

    def options(self, body: Object) -> Options:
        config = as_object(body.get("generation_config"))
        options = Options(
            max_output=as_count(config.get("max_output_tokens")),
            effort=as_str(config.get("thinking_level")),
            # An agent has a prompt and tools of its own.
            held_context=as_str(first(body, "previous_interaction_id", "cached_content", "agent")),
        )
        read_tool_choice(options, config.get("tool_choice"))
        return options

    def reply(self, response: Object) -> Reply:
        blocks = [block for step in self.reply_items(response) for block in self.message(step, ()).blocks]
        given, answer, thought, cached = (
            as_count(dig(response, "usage", f"total_{name}_tokens"))
            for name in ("input", "output", "thought", "cached")
        )
        usage = Usage(given, (answer or 0) + thought if thought else answer, cached)
        return Reply(blocks, usage, *(as_str(response.get(key)) for key in ("id", "model", "status")))

    def reply_items(self, response: Object) -> list[Any]:
        """Leave out the input, which an interaction also lists if it is fetched later."""
        steps = as_list(response.get("steps"))
        given = [index for index, step in enumerate(steps) if dig(step, "type") in ("user_input", "function_result")]
        return steps[given[-1] + 1 :] if given else steps

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        return [_step(role, block) for block in blocks]

    def with_result(self, item: Object, text: str) -> Object:
        return {**item, "result": with_text(item.get("result"), text)}

    def listed(self, body: Object) -> Object:
        """Turn any form of `input` into a list of steps."""
        given = body.get("input")
        items = as_list(given) or [{"type": "text", "text": given} if isinstance(given, str) else given]
        is_one_turn = all(as_str(dig(item, "type")) in _CONTENT.types for item in items)
        return {
            **body,
            "input": [{"type": "user_input", "content": items}] if is_one_turn else list(filter(None, items)),
        }


def _step(role: Role, block: Block) -> Object:
    if isinstance(block, ToolCall):
        return {"type": "function_call", "id": block.call_id, "name": block.name, "arguments": decoded(block.text)}
    if isinstance(block, ToolResult):
        return {"type": "function_result", "call_id": block.call_id, "name": block.name, "result": block.text}
    kind = next((kind for kind, speaker in _SPEAKERS.items() if speaker is role), "user_input")
    return {"type": kind, "content": [{"type": "text", "text": block.text}]}

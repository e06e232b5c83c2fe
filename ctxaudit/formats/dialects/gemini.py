"""Gemini `generateContent`, in camelCase or snake_case, with its settings at the top or in the SDK's `config`."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any, ClassVar

from ctxaudit.context import (
    Block,
    JsonPath,
    Message,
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
from ctxaudit.context.values import Object, as_count, as_object, as_str, as_text, decoded, dig, first_key, without
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.definitions import read_schema, read_tool, write_function
from ctxaudit.formats.dialects.parts import attachment, opaque, role_of, tool_call, unknown
from ctxaudit.formats.dialects.shape import camel_case, shape
from ctxaudit.formats.dialects.shared_options import read_tool_choice
from ctxaudit.formats.dialects.usage import read_usage

# The server runs or writes these parts, and shows them to the model in a form of its own.
_OPAQUE_PARTS = shape("executable_code code_execution_result tool_call tool_response audio_transcription")
_FILE = shape("data file_uri mime_type display_name")
_MEDIA = _OPAQUE_PARTS.plus(
    """text thought thought_signature media_resolution media_processing part_metadata audio_metadata document_metadata
    image_metadata speech_metadata spreadsheet_metadata video_metadata""",
    inline_data=_FILE,
    file_data=_FILE,
)
_PART = _MEDIA.plus(
    function_call=shape("id name args will_continue", shown="partial_args"),
    function_response=shape("id name response will_continue scheduling", parts=_MEDIA),
)
# The SDKs take a part wherever they take a content.
_CONTENT = _PART.plus("role", parts=_PART)
_TOOL = shape(
    """code_execution computer_use enterprise_web_search exa_ai_search file_search google_maps google_search
    google_search_retrieval mcp_servers parallel_ai_search retrieval url_context""",
    function_declarations=shape(
        "name description parameters parameters_json_schema behavior", shown="response response_json_schema"
    ),
)
_SETTINGS = shape(
    """audio_timestamp audio_transcription_config automatic_continuation automatic_function_calling cache_control
    cached_content candidate_count continuation_token enable_affective_dialog enable_enhanced_civic_answers
    frequency_penalty generation_output_config http_options image_config labels logprobs max_output_tokens
    media_resolution model_armor_config model_selection_config presence_penalty response_json_schema response_logprobs
    response_mime_type response_modalities response_schema routing_config safety_settings seed service_tier
    should_return_http_response speech_config stop_sequences store temperature thinking_config tool_config top_k top_p
    translation_config""",
    shown="response_format",
    system_instruction=_CONTENT,
    tools=_TOOL,
)
_OPAQUE_KEYS = _OPAQUE_PARTS.in_both_cases().fields


class Gemini(Dialect):
    shape = _SETTINGS.plus("model", contents=_CONTENT, generation_config=_SETTINGS, config=_SETTINGS).in_both_cases()
    list_key = "contents"
    preamble_keys = (
        "tools",
        "systemInstruction",
        "system_instruction",
        "generationConfig",
        "generation_config",
        "config",
    )
    tool_option_keys = ("toolConfig", "tool_config")
    max_output_path = ("generationConfig", "maxOutputTokens")
    temperature_path = ("generationConfig", "temperature")
    forbid_calls: ClassVar[Object] = {"toolConfig": {"functionCallingConfig": {"mode": "NONE"}}}
    counted_keys = """contents systemInstruction system_instruction tools toolConfig generationConfig cachedContent
        cached_content"""

    def tools(self, body: Object) -> Iterator[ToolDefinition]:
        for tool, path in _each(*_setting(body, "tools")):
            for key, value in as_object(tool).items():
                if key in _spellings("functionDeclarations"):
                    yield from _declarations(value, (*path, key))
                elif value is not None:
                    yield read_tool({"type": key}, (*path, key))

    def output_schema(self, body: Object) -> OutputSchema | None:
        for name in ("responseJsonSchema", "responseSchema"):
            schema, path = _setting(body, name)
            if schema:
                return read_schema(schema, path)
        return None

    def leading(self, body: Object) -> Iterable[Message]:
        instruction, path = _setting(body, "systemInstruction")
        written = as_str(dig(instruction, "role"))
        return [Message(Role.SYSTEM, _blocks(instruction, path), path, written)] if instruction else ()

    def message(self, item: Any, path: JsonPath) -> Message:
        written = as_str(dig(item, "role"))
        return Message(role_of(written), _blocks(item, path), path, written)

    def trailing(self, body: Object) -> Iterable[Message]:
        contents = body.get("contents")
        return () if contents is None or isinstance(contents, list) else [self.message(contents, ("contents",))]

    def options(self, body: Object) -> Options:
        thinking = _setting(body, "thinkingConfig")[0]
        options = Options(
            max_output=as_count(_setting(body, "maxOutputTokens")[0]),
            json_mode=_setting(body, "responseMimeType")[0] == "application/json",
            thinking_budget=as_count(_get(thinking, "thinkingBudget")),
            effort=as_str(_get(thinking, "thinkingLevel")),
            media_detail=as_str(_setting(body, "mediaResolution")[0]),
            held_context=as_str(_setting(body, "cachedContent")[0]),
        )
        read_tool_choice(options, _get(_setting(body, "toolConfig")[0], "functionCallingConfig"))
        return options

    def reply(self, response: Object) -> Reply:
        candidate = dig(response, "candidates", 0)
        return Reply(
            _blocks({"parts": dig(candidate, "content", "parts")}, ()),
            read_usage(_get(response, "usageMetadata")),
            as_str(_get(response, "responseId")),
            as_str(_get(response, "modelVersion")),
            as_str(_get(candidate, "finishReason")),
        )

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        return [{"role": "model" if role is Role.ASSISTANT else "user", "parts": list(map(_write_part, blocks))}]

    def with_result(self, item: Object, text: str) -> Object:
        key = first_key(item, *_spellings("functionResponse"))
        return {**item, key: {**as_object(item.get(key)), "response": _response(text)}}

    def listed(self, body: Object) -> Object:
        contents = body.get("contents")
        if isinstance(contents, str):
            return {**body, "contents": self.write(Role.USER, [Text(contents)])}
        return {**body, "contents": [contents]} if isinstance(contents, dict) else body

    def write_tools(self, tools: Sequence[ToolDefinition]) -> list[Object]:
        return [{"functionDeclarations": [write_function(tool, "parametersJsonSchema") for tool in tools]}]

    def write_system(self, text: str) -> Object:
        return {"systemInstruction": {"parts": [{"text": text}]}}

    def replayable(self, recorded: Any) -> Object | None:
        """Use camelCase, so that an option that is set later replaces the user's and does not stand beside it."""
        if body := _camel_cased(super().replayable(recorded)):
            return {**body, "generationConfig": _camel_cased(body.get("generationConfig"))}
        return None

    def ready_to_send(self, body: Object, model: str, max_output: int) -> Object:
        """Leave the model out, as the URL names it."""
        return without(super().ready_to_send(body, model, max_output), "model")

    def is_blocked(self, response: Object) -> bool:
        return bool(dig(response, "promptFeedback", "blockReason"))

    def count_request(self, body: Object, model: str) -> Object:
        return {"generateContentRequest": super().count_request(body, f"models/{model.removeprefix('models/')}")}

    def read_count(self, response: Object) -> int | None:
        return as_count(response.get("totalTokens"))


def _camel_cased(fields: Any) -> Object:
    set_later = ("generation_config", "tool_config", "max_output_tokens")
    return {camel_case(key) if key in set_later else key: value for key, value in as_object(fields).items()}


@cache
def _spellings(name: str) -> tuple[str, str]:
    return name, re.sub("(?=[A-Z])", "_", name).lower()


def _get(value: Any, name: str) -> Any:
    fields = as_object(value)
    return fields.get(first_key(fields, *_spellings(name)))


def _setting(body: Object, name: str) -> tuple[Any, JsonPath]:
    """Return a setting's value and path, in either spelling, from the top of the body or from one of its configs."""
    for holder in ((), ("generationConfig",), ("generation_config",), ("config",)):
        fields = as_object(dig(body, *holder))
        key = first_key(fields, *_spellings(name))
        if fields.get(key) is not None:
            return fields[key], (*holder, key)
    return None, ()


def _each(value: Any, path: JsonPath) -> list[tuple[Any, JsonPath]]:
    """Return the members of a list with their paths. Gemini accepts a single value wherever it takes a list."""
    if isinstance(value, list):
        return [(member, (*path, index)) for index, member in enumerate(value)]
    return [] if value is None else [(value, path)]


def _declarations(functions: Any, path: JsonPath) -> Iterator[ToolDefinition]:
    for function, place in _each(functions, path):
        tool = read_tool(as_object(function), place)
        tool.raw_schema = _get(function, "parametersJsonSchema") is not None
        yield tool


def _blocks(content: Any, path: JsonPath) -> list[Block]:
    if isinstance(content, dict) and ("parts" in content or "role" in content):
        content, path = content.get("parts"), (*path, "parts")
    return [block for part, place in _each(content, path) for block in _read_part(part, place)]


def _read_part(part: Any, path: JsonPath) -> list[Block]:
    if not isinstance(part, dict):
        return [Text(as_text(part), path)]
    signature = as_str(_get(part, "thoughtSignature"))
    if function := as_object(_get(part, "functionCall")):
        call = tool_call(function.get("name"), function.get("args"), function.get("id"), path)
        call.signature = signature
        return [call]
    if _get(part, "functionResponse") is not None:
        return _result(part, path)
    if file := as_object(_get(part, "inlineData") or _get(part, "fileData")):
        detail = _get(_get(part, "mediaResolution"), "level")
        mime_type, url = _get(file, "mimeType"), _get(file, "fileUri")
        return [attachment(path, data=file.get("data"), url=url, mime_type=mime_type, detail=detail)]
    if kind := next((key for key in part if key in _OPAQUE_KEYS and part[key] is not None), None):
        return [opaque(kind, part[kind], path)]
    text = as_text(part.get("text"))
    if part.get("thought") or (signature and not text):
        return [Reasoning(text, path, signature=signature)]
    if part.get("text") is None:
        return [unknown(next((key for key in part if part[key] is not None), "object"), part, path)]
    # The signature on a part of the answer stands for the thinking that led to it.
    place = (*path, first_key(part, *_spellings("thoughtSignature")))
    return [Reasoning("", place, signature=signature), Text(text, path)] if signature else [Text(text, path)]


def _result(part: Object, path: JsonPath) -> list[Block]:
    key = first_key(part, *_spellings("functionResponse"))
    function = as_object(part[key])
    value = function.get("response")
    text, name, call_id = as_text(value), as_str(function.get("name")), as_str(function.get("id"))
    result = ToolResult(text, path, name=name, call_id=call_id, parts=(text,), value=value, by_position=True)
    result.is_error, result.partial = bool(dig(value, "error")), _get(function, "willContinue") is True
    media = _blocks(function.get("parts"), (*path, key, "parts"))
    for block in media:
        block.section = result.section
    return [result, *media]


def _response(text: str) -> Object:
    """Return a tool result as the object that Gemini requires."""
    value = decoded(text)
    return value if isinstance(value, dict) else {"output": text}


def _write_part(block: Block) -> Object:
    if isinstance(block, ToolCall):
        return {"functionCall": {"name": block.name, "args": decoded(block.text)}}
    if isinstance(block, ToolResult):
        return {"functionResponse": {"name": block.name, "response": _response(block.text)}}
    return {"text": block.text}

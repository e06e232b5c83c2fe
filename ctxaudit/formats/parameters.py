"""Everything in a request's body that is not content, under names that the dialects share."""

import re
from collections.abc import Container, Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from ctxaudit.context import (
    Block,
    Call,
    JsonPath,
    Media,
    Message,
    OutputSchema,
    Reasoning,
    ToolCall,
    ToolDefinition,
    ToolResult,
    Unknown,
    format_path,
)
from ctxaudit.context.fingerprint import short_hash
from ctxaudit.context.message import list_start_of
from ctxaudit.context.values import Object, as_list, as_object, dig, without
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.shape import EMPTY

# Field names below are in snake case, which stands for camel case too.
# These objects only group options, so their own names are left out of an option's name.
_GROUPS = {
    "additional_model_request_fields",
    "config",
    "extra_body",
    "generation_config",
    "inference_config",
    "options",
    "output_config",
    "text",
}
_OPTIONS = """
    anthropic_beta anthropic_version audio background betas cache_control cached_content container context_management
    conversation effort frequency_penalty include keep_alive logit_bias logprobs max_tool_calls media_resolution
    metadata min_p modalities n num_ctx parallel_tool_calls prediction presence_penalty previous_response_id
    prompt_cache_key prompt_cache_retention reasoning.summary repeat_penalty repetition_penalty response_format
    response_mime_type safety_identifier safety_settings seed service_tier stop store stream stream_options task_budget
    temperature thinking top_k top_logprobs top_p truncate truncate_prompt_tokens truncation user verbosity
"""
_SYNONYMS = {
    "max_output": ("max_tokens", "max_completion_tokens", "max_output_tokens", "num_predict"),
    "stop": ("stop_sequences",),
    "top_p": ("p",),
    "top_k": ("k",),
    "n": ("candidate_count",),
    "seed": ("random_seed",),
    "effort": ("reasoning_effort", "reasoning.effort"),
    "thinking": ("think", "thinking_config"),
    "response_format": ("format",),
    "tool_choice": ("tool_choice", "function_call", "tool_config.tool_choice", "tool_config.function_calling_config"),
    "model": ("model", "model_id"),
}
_NAMES = {name: name for name in _OPTIONS.split()} | {one: name for name, all_ in _SYNONYMS.items() for one in all_}
_PARENTS = {name.partition(".")[0] for name in _NAMES if "." in name}

# Inside a message, block or tool: the objects that wrap its fields, and the fields that are content, ids or marks.
_WRAPPERS = {"function", "custom", "tool_spec", "tool_use", "tool_result", "function_call", "function_response"}
_READ_ELSEWHERE = """
    args arguments cache_control call call_id content data defer_loading description document encrypted_content file
    file_data file_id file_url filename format id image image_url images index inline_data input input_audio
    input_schema is_error message name output outputs parameter_definitions parameters parameters_json_schema parts
    prompt_cache_breakpoint reasoning reasoning_content response role signature status strict summary text
    thinking thinking_blocks thought thought_signature tool_call_id tool_calls tool_name tool_results tool_use_id type
    detail
"""
_CONTENT = frozenset(_READ_ELSEWHERE.split())
_USUAL_ROLES = {"", "system", "user", "assistant", "model", "chatbot", "tool"}
_CACHE_MARKS = ("cache_control", "cachePoint", "prompt_cache_breakpoint")


class Parameters(NamedTuple):
    known: Object
    """The values that are understood, by their common name."""
    private: Object
    """The values of the other fields that the dialect knows, by their path. These may hold credentials."""


def unknown_fields(call: Call) -> dict[JsonPath, tuple[str, Any]]:
    """Return the name and value of each field, role or setting that the dialect does not know, by its path."""
    extras = (*call.extras, *(extra for message in call.messages for extra in message.extras))
    return {one.path: (one.name or "", dig(call.body, *one.path)) for one in extras if isinstance(one, Unknown)}


def request_parameters(call: Call, unknown: Container[JsonPath]) -> Parameters | None:
    """Return the options of a request, or None for a bare message list or a prompt file, which cannot have any."""
    if not isinstance(call.body, dict) or call.api == "prompt":
        return None
    content = {(dialect(call.api).list_key,), *(message.path for message in call.messages)}
    content.update(block.path for block in call.blocks())
    parents = {path[:end] for path in content for end in range(1, len(path))}
    found = Parameters({}, {})

    def visit(value: Any, path: JsonPath) -> None:
        steps = [_snake_case(str(step)) for step in path]
        field = ".".join(step for step in steps if step not in _GROUPS)
        if value in EMPTY or path in content or path in unknown or (path in parents and not isinstance(value, dict)):
            return
        if isinstance(value, dict) and (not field or field in _PARENTS or path in parents):
            for key, inner in value.items():
                visit(inner, (*path, key))
        elif (name := _NAMES.get(field)) and name not in found.known:
            found.known[name] = [value] if name == "stop" and isinstance(value, str) else value
        else:
            found.private[format_path(path)] = value

    visit(call.body, ())
    options, known = call.options, found.known
    known |= {"model": call.model, "chosen_tools": list(options.chosen_tools) or None}
    # The dialect has read these into a common form. A value that it did not recognise is kept as written.
    known["tool_choice"] = options.tool_choice or known.get("tool_choice")
    known["parallel_tool_calls"] = known.get("parallel_tool_calls", options.parallel_calls)
    known["cache_lifetimes"] = sorted(set(_cache_lifetimes(call.body))) or None
    return found


def known_options(call: Call) -> Object:
    """Return the options that are understood, without reading the message list, so that a long one costs nothing."""
    if not isinstance(call.body, dict):
        return {}
    list_key, list_start = dialect(call.api).list_key, list_start_of(call.messages)
    outer = replace(call, body=without(call.body, list_key), messages=call.messages[:list_start])
    found = request_parameters(outer, unknown_fields(outer))
    return found.known | {"cache_lifetimes": call.options.cache_lifetime} if found else {}


def item_parameters(item: Block | Message, call: Call, unknown: Container[JsonPath]) -> Parameters:
    """Return what a block or message has beside its content, such as a cache mark. Names are relative to the item."""
    # A framework's own messages are full of bookkeeping that no model is sent.
    is_sent = dialect(call.api).sendable
    known: Object = {}
    if isinstance(item, Block):
        known["cache_mark"] = item.cache_breakpoint or None
    elif not item.is_tool_traffic:
        is_usual = not is_sent or (item.written_role or "").lower() in _USUAL_ROLES
        known |= {"name": item.name, "role": None if is_usual else item.written_role}
    if isinstance(item, Reasoning | ToolCall) and item.signature:
        known["signature_hash"] = short_hash(item.signature)
    if isinstance(item, ToolDefinition | OutputSchema):
        known["strict"] = item.strict
    if isinstance(item, ToolDefinition):
        known |= {"deferred": item.deferred or None, "server": item.server}
    if isinstance(item, ToolResult):
        # Ids are not compared, since they differ from run to run, but whether they still match is.
        known |= {"is_error": item.is_error or None, "lacks_call": item.call is None or None}
    if isinstance(item, Media):
        known |= {"media_type": item.mime_type, "name": item.name}
    has_fields = is_sent and item.path and not isinstance(item, OutputSchema)
    fields = dig(call.body, *item.path) if has_fields else None
    others = list(_other_fields(fields, ()))
    if isinstance(item, ToolResult) and item.value is None:
        # The parts of a result are no blocks of their own, so their fields count as the result's.
        for index, part in enumerate(as_list(dig(fields, "content"))):
            others += _other_fields(part, ("content", index))
    return Parameters(known, {format_path(path): value for path, value in others if (*item.path, *path) not in unknown})


def _other_fields(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    for key, inner in as_object(value).items():
        if _snake_case(key) in _WRAPPERS:
            yield from _other_fields(inner, (*path, key))
        elif inner not in EMPTY and not _is_content(key, inner):
            yield (*path, key), inner


def _is_content(key: str, value: Any) -> bool:
    # A file's `source` is its content, but a search result's is a string that says where it was found.
    return isinstance(value, dict) if key == "source" else _snake_case(key) in _CONTENT


def _cache_lifetimes(body: Object) -> Iterator[str]:
    pending: list[Any] = [body]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield from (str(ttl) for mark in _CACHE_MARKS if (ttl := dig(value, mark, "ttl")))
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower()

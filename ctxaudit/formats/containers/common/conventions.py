"""What a span's attributes say about a call, in the conventions of each instrumentation."""

from collections.abc import Iterator, Sequence
from typing import Any

from ctxaudit.context import Envelope, Usage
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, as_text, decoded, dig, first
from ctxaudit.formats.containers.common import attribute_names as names
from ctxaudit.formats.containers.common.dotted_names import unflattened
from ctxaudit.formats.containers.common.spans import SpanEvent
from ctxaudit.formats.containers.common.tracer_payloads import reply_with, request_body, traced_record
from ctxaudit.formats.containers.common.unlogged import EARLIER_TURNS, PREAMBLE, without_content
from ctxaudit.formats.dialects.detect import detect, public_url
from ctxaudit.formats.providers import provider_id
from ctxaudit.formats.record import LogRecord

# How to make each instrumentation log content, keyed by an attribute that identifies it.
_SWITCHES = {
    "openinference.span.kind": "unset OPENINFERENCE_HIDE_INPUTS and OPENINFERENCE_HIDE_INPUT_MESSAGES",
    "llm.request.type": "set TRACELOOP_TRACE_CONTENT=true",
    "ai.operationId": "set `recordInputs` in the AI SDK's telemetry settings",
    "model_request_parameters": "set `include_content` in pydantic-ai's InstrumentationSettings",
    names.ADK_REQUEST: "unset ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS",
}
_GENAI_SWITCH = (
    "set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=span_only "
    "and OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental"
)
_CUT_SWITCH = "they were cut short, so raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT"
# What OpenInference and Google's ADK write in place of content that is turned off.
_HIDDEN = ("__REDACTED__", "<elided>")


def record_of(
    envelope: Envelope, attributes: Object, events: Sequence[SpanEvent], *, dropped: bool = False
) -> LogRecord:
    """Return the call that a span records. `dropped` means that the SDK's limit has removed some of its attributes."""
    inline = [SpanEvent(as_text(fields.get("event.name")), fields) for fields in _objects(attributes.get("events"))]
    events = [*events, *inline]
    for event in events:
        attributes = {**{key: value for key, value in event.fields.items() if key.startswith("gen_ai.")}, **attributes}
    _set_destination(envelope, attributes)
    output, usage = _output(attributes, events), _usage(attributes)
    parameters = parameters_of(attributes)
    found = (traced_record(envelope, given, output, parameters, usage) for given in _inputs(attributes, events))
    record = next(filter(None, found), None)
    if record is None:
        record = without_content(envelope, reply_with(output, usage), _switch(attributes))
    elif dropped and not envelope.as_sent and not first(attributes, *names.MESSAGES, *names.WHOLE_INPUT):
        envelope.omitted = PREAMBLE | EARLIER_TURNS
    if names.ADK_REQUEST in attributes:
        # ADK leaves out inline files and the output schema, and uses Gemini's form whatever the model.
        envelope.as_sent = False
    assert record.reply
    record.reply.id = as_str(first(attributes, *names.RESPONSE_ID)) or record.reply.id
    reason = dig(decoded(attributes.get("gen_ai.response.finish_reasons")), 0) or attributes.get("llm.finish_reason")
    record.reply.stop_reason = record.reply.stop_reason or as_str(reason)
    return record


def _set_destination(envelope: Envelope, attributes: Object) -> None:
    envelope.model = as_str(first(attributes, *names.MODEL)) or envelope.model
    named = as_text(first(attributes, *names.PROVIDER))
    envelope.provider = provider_id(named) if named not in ("", names.ADK) else None
    host, port = as_str(attributes.get("server.address")), as_str(attributes.get("server.port")) or 443
    envelope.url = public_url(attributes.get("gen_ai.openai.api_base") or (host and f"https://{host}:{port}"))


def _inputs(attributes: Object, events: Sequence[SpanEvent]) -> Iterator[Any]:
    """Yield the values that may hold the span's request, the most trustworthy first."""
    for key in names.WHOLE_INPUT:
        value = decoded(attributes.get(key))
        if isinstance(value, dict) and detect(request_body(value)) and "args" not in value:
            yield value
    for messages in _message_lists(attributes, events):
        if any(map(_has_content, as_list(messages))):
            yield messages
    yield from (value for key in names.LOOSE_INPUT if (value := attributes.get(key)) and value not in _HIDDEN)


def _message_lists(attributes: Object, events: Sequence[SpanEvent]) -> Iterator[Any]:
    for key in names.MESSAGES:
        value = decoded(attributes.get(key))
        plain = isinstance(value, str) and not _is_cut_json(value)
        yield [{"role": "user", "content": value}] if plain else dig(value, "messages") or value
    yield _numbered(attributes, "llm.input_messages") or _numbered(attributes, "gen_ai.prompt")
    yield [_message(event) for event in events if event.name.startswith("gen_ai.") and event.name.endswith(".message")]


def _has_content(message: Any) -> bool:
    """Return whether a message has content. With capture off, some instrumentations keep only roles and part types."""
    fields = as_object(message)
    if "parts" in fields:
        return any(dig(part, "content") or dig(part, "text") or dig(part, "uri") for part in as_list(fields["parts"]))
    return fields.get("content") not in (None, "", *_HIDDEN) or "role" not in fields


def _message(event: SpanEvent) -> Object:
    fields = {key: value for key, value in event.fields.items() if "." not in key}
    role = as_str(fields.get("role")) or event.name.split(".")[1]
    if dig(fields, "content", "parts"):
        # ADK logs each of Gemini's turns, whoever spoke it, as the content of a user's message.
        return {"role": role, **fields["content"]}
    if role == "tool":
        fields.setdefault("tool_call_id", fields.pop("id", None))
    return _with_parts({**fields, "role": role})


def _with_parts(message: Object) -> Object:
    """Return the message with its content decoded, if that is a list of parts written as a JSON string."""
    content = message.pop("contents", None) or message.get("content")
    parts = as_list(decoded(content))
    return {**message, "content": parts if parts and all(map(_is_part, parts)) else content}


def _is_part(value: Any) -> bool:
    """Return whether a value is a provider's content block, and not a row of a list that the user sent as text."""
    if len(as_object(value)) == 1:
        return bool(value.keys() & {"text", "toolUse", "toolResult", "image", "reasoningContent"})
    return dig(value, "type") in ("text", "image", "image_url", "document", "thinking", "tool_use", "tool_result")


def _output(attributes: Object, events: Sequence[SpanEvent]) -> Any:
    whole = decoded(first(attributes, *names.WHOLE_OUTPUT))
    if isinstance(whole, dict):
        return whole
    listed = _numbered(attributes, "llm.output_messages") or _numbered(attributes, "gen_ai.completion")
    choice = next((event.fields for event in reversed(events) if event.name == "gen_ai.choice"), {})
    answer = decoded(choice.get("message")) or dig(decoded(attributes.get("response_data")), "message")
    if dig(choice, "content", "parts"):
        return choice
    if answer:
        message = answer if isinstance(answer, dict) else {"content": answer}
        listed = [{"role": "assistant", "finish_reason": choice.get("finish_reason"), **message}]
    text = first(attributes, "ai.response.text", "ai.response.object")
    calls = [{**call, "type": "tool_call"} for call in _objects(attributes.get("ai.response.toolCalls"))]
    if text or calls:
        listed = [{"role": "assistant", "content": [text, *calls] if text else calls}]
    return first(attributes, *names.OUTPUT) or listed or whole


def parameters_of(attributes: Object) -> Object:
    declared = as_object(decoded(attributes.get("model_request_parameters")))
    tools = (
        decoded(first(attributes, *names.TOOLS))
        or _numbered(attributes, "llm.tools")
        or _numbered(attributes, "llm.request.functions")
        or as_list(declared.get("function_tools")) + as_list(declared.get("output_tools"))
    )
    instructions = decoded(system := attributes.get("gen_ai.system_instructions"))
    found = {
        "tools": tools,
        "system": instructions if isinstance(instructions, list) else system,
        "max_tokens": first(attributes, *names.MAX_OUTPUT),
    }
    given = as_object(decoded(attributes.get("llm.invocation_parameters")))
    return {**given, **{key: value for key, value in found.items() if value}}


def _usage(attributes: Object) -> Usage:
    counts = (names.INPUT_TOKENS, names.OUTPUT_TOKENS, names.CACHE_READ_TOKENS, names.CACHE_WRITE_TOKENS)
    prompt, output, read, written = (as_count(first(attributes, *keys)) for keys in counts)
    # The conventions include cached tokens. Some instrumentations pass on Anthropic's count, which does not.
    cached = (read or 0) + (written or 0)
    if prompt is not None and prompt < cached:
        prompt += cached
    return Usage(prompt, output, read, written)


def _switch(attributes: Object) -> str:
    """Return the setting that would make this span's instrumentation log the messages."""
    if any(_is_cut_json(decoded(attributes.get(key))) for key in (*names.MESSAGES, names.ADK_REQUEST)):
        return _CUT_SWITCH
    return next((switch for key, switch in _SWITCHES.items() if key in attributes), _GENAI_SWITCH)


def _is_cut_json(value: Any) -> bool:
    """Return whether a decoded value is JSON that was cut short, and so is still a string."""
    return isinstance(value, str) and value.startswith(("[", "{"))


def _objects(value: Any) -> list[Object]:
    return [member for member in as_list(decoded(value)) if isinstance(member, dict)]


def _numbered(attributes: Object, name: str) -> list[Any]:
    """Return the messages or tools that were written as the attributes `name.0.*`, `name.1.*` and so on."""
    return [_with_parts(member) if dig(member, "role") else member for member in unflattened(attributes, name)]

"""The evaluation logs of Inspect, in JSON."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location, Reply, Usage
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_objects, as_str, dig, first, map_strings
from ctxaudit.formats.containers.common.entries import entries, entries_under, inside
from ctxaudit.formats.containers.common.http import without_retries
from ctxaudit.formats.containers.common.tracer_payloads import set_times
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.documents import Document
from ctxaudit.formats.providers import provider_id
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

NO_SAMPLES = "an Inspect log without samples; run the evaluation without --no-log-samples"
_REFERENCES = ("attachment://", "tc://")
_MEDIA = ("image", "audio", "video", "document")


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    for at, log in entries(documents, source):
        if not as_list(log.get("samples")):
            raise source.error(NO_SAMPLES, at.line)
        for place, sample in entries_under(log, at, "samples"):
            yield from calls_of_sample(sample, place)


def calls_of_sample(sample: Object, at: Location) -> Iterator[LogRecord]:
    """Yield the calls of one sample. They are rebuilt from `input`, as Inspect keeps only some calls' real bodies."""
    # Older logs keep the events and attachments under `transcript`.
    transcript = as_object(sample.get("transcript"))
    attachments = as_object(sample.get("attachments") or transcript.get("content"))
    pool = _messages(_resolved(dig(sample, "events_data", "messages"), attachments))
    run, records = f"{at.file}: sample {sample.get('id')}, epoch {sample.get('epoch')}", []
    for path, event in _model_events(sample if sample.get("events") else transcript, at):
        # An answer from Inspect's own cache reached no model.
        if event.get("cache") != "read":
            fields = _resolved({key: event.get(key) for key in ("input", "tools", "output")}, attachments)
            pooled: list[Object] = []
            for ends in as_list(event.get("input_refs")):
                pooled += pool[as_count(dig(ends, 0)) : as_count(dig(ends, 1))]
            records.append(_record(event | fields, pooled or _messages(fields["input"]), path, run))
    return without_retries(records) if sample.keys() & {"events", "transcript"} else _from_messages(sample, at, run)


def _model_events(holder: Object, at: Location) -> Iterator[tuple[Location, Object]]:
    for place, event in entries_under(holder, at, "events"):
        if event.get("event") == "model":
            yield place, event
        # Older logs nest the events of a tool or a subtask.
        yield from _model_events(event, place)


def _from_messages(sample: Object, at: Location, run: str) -> Iterator[LogRecord]:
    """Yield a call for each answer, for the oldest logs, which have no events."""
    messages = as_list(sample.get("messages"))
    history = _messages(messages)
    for index, message in enumerate(messages):
        if dig(message, "role") == "assistant" and message.get("source") != "input":
            output = {"choices": [{"message": message}]}
            event = {"model": dig(sample, "output", "model"), "output": output}
            record = _record(event, history[:index], inside(at, "messages"), run)
            record.envelope.omitted = DEFINITIONS
            yield record


def _resolved(value: Any, attachments: Object) -> Any:
    """Return a value with each reference to an attachment replaced by its text. A log stores a long text once."""

    def attached(_: str, text: str) -> Any:
        return attachments.get(text.partition("://")[2], text) if text.startswith(_REFERENCES) else text

    return map_strings(value, attached)


def _record(event: Object, messages: list[Object], at: Location, run: str) -> LogRecord:
    provider, _, model = (as_str(event.get("model")) or "").partition("/")
    envelope = Envelope(at, as_str(event.get("uuid")), model or provider or None, trace_id=run, as_sent=False)
    envelope.provider = provider_id(provider) if model else None
    envelope.agent, envelope.conversation_id = as_str(event.get("role")), f"{run}, {event.get('span_id') or 'main'}"
    set_times(envelope, event.get("timestamp"), event.get("completed"))
    body: Object = {"messages": messages}
    if tools := as_list(event.get("tools")):
        body["tools"] = [{key: dig(tool, key) for key in ("name", "description", "parameters")} for tool in tools]
    if max_tokens := dig(event, "config", "max_tokens"):
        body["max_tokens"] = max_tokens
    if schema := as_object(dig(event, "config", "response_schema")):
        described = {"name": schema.get("name"), "schema": schema.get("json_schema")}
        body["response_format"] = {"type": "json_schema", "json_schema": described}
    return LogRecord(body, envelope, "traced", reply=_reply(event.get("output")), failed=bool(event.get("error")))


def _messages(given: Any) -> list[Object]:
    return list(map(_message, as_list(given)))


def _message(given: Any) -> Object:
    message = as_object(given)
    content = message.get("content")
    parts = list(map(_part, content if isinstance(content, list) else [content] if content else []))
    if message.get("role") == "tool":
        error = dig(message, "error", "message")
        result = {"id": message.get("tool_call_id"), "name": message.get("function"), "is_error": bool(error)}
        parts = [{"type": "tool_result", "output": error or parts or "", **result}]
    for call in as_objects(message.get("tool_calls")):
        parts.append(
            {"type": "tool_call", "id": call.get("id"), "name": call.get("function"), "args": call.get("arguments")}
        )
    return {"role": message.get("role"), "content": parts}


def _part(part: Any) -> Any:
    kind = dig(part, "type")
    if isinstance(part, str) or kind == "text":
        return {"type": "text", "text": dig(part, "text") if kind else part}
    if kind == "reasoning":
        hidden = {"type": "redacted_thinking", "data": part.get("reasoning")}
        return hidden if part.get("redacted") else {"type": "thinking", "thinking": part.get("reasoning")}
    if kind == "image":
        return {"type": "image_url", "image_url": {"url": part.get("image"), "detail": part.get("detail")}}
    if kind in _MEDIA:
        return {"type": "uri", "uri": part.get(kind), "mime_type": first(part, "mime_type", "type")}
    return part


def _reply(output: Any) -> Reply:
    choice, usage = as_object(dig(output, "choices", 0)), as_object(dig(output, "usage"))
    reply = dialect("traced").reply(_message(choice.get("message")))
    reply.model, reply.stop_reason = as_str(dig(output, "model")) or None, as_str(choice.get("stop_reason"))
    kinds = ("input_tokens", "output_tokens", "input_tokens_cache_read", "input_tokens_cache_write")
    prompt, answer, cached, written = (as_count(usage.get(kind)) for kind in kinds)
    # Inspect leaves cached tokens out of the input. Older versions did not for OpenAI, which their total shows.
    if prompt is not None and prompt + (answer or 0) != usage.get("total_tokens"):
        prompt += (cached or 0) + (written or 0)
    reply.usage = Usage(prompt, answer, cached, written)
    return reply

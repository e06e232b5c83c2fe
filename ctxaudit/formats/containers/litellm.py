"""LiteLLM's standard logging payloads, and the rows of its proxy's spend logs."""

from collections.abc import Iterable, Iterator

from ctxaudit.context import Envelope, InputError, Location, Usage
from ctxaudit.context.values import Object, as_count, as_object, as_str, as_text, decoded, dig, first
from ctxaudit.formats.containers.common.entries import converted, entries, inside, streamed_by_time
from ctxaudit.formats.containers.common.tracer_payloads import reply_with, set_times, traced_record
from ctxaudit.formats.containers.common.unlogged import without_content
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_CALL_TYPES = ("completion", "responses", "messages", "generate_content", "pass_through")
_SWITCH = "turn `turn_off_message_logging` off, and for spend logs `store_prompts_in_spend_logs` on"


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    return streamed_by_time(converted(entries(documents, source), _record, source))


def _record(payload: Object, at: Location) -> LogRecord | None:
    if wrapped := as_object(payload.get("standard_logging_object")):
        payload, at = wrapped, inside(at, "standard_logging_object")
    if "call_type" not in payload:
        raise InputError(at, "not a LiteLLM logging payload")
    call_type = as_text(payload["call_type"])
    if call_type and not any(kind in call_type for kind in _CALL_TYPES):
        return None
    envelope = Envelope(
        at,
        id=as_str(first(payload, "id", "request_id")),
        model=as_str(payload.get("model")),
        provider=as_str(payload.get("custom_llm_provider")),
        trace_id=as_str(payload.get("session_id") or payload.get("trace_id")),
        user=as_str(payload.get("end_user")) or None,
        window=as_count(dig(payload, "model_map_information", "model_map_value", "max_input_tokens")),
        metadata=as_object(dig(payload, "metadata", "requester_metadata")) or None,
    )
    set_times(envelope, payload.get("startTime"), payload.get("endTime"))
    usage = Usage(as_count(payload.get("prompt_tokens")) or None, as_count(payload.get("completion_tokens")) or None)
    given = decoded(payload.get("messages")) or payload.get("proxy_server_request")
    record = traced_record(envelope, given, payload.get("response"), as_object(payload.get("model_parameters")), usage)
    if not record or dig(given, 0, "content") == "redacted-by-litellm":
        return without_content(envelope, reply_with(None, usage), _SWITCH)
    # The parameters are logged whole, so a request without tools had none.
    envelope.omitted = frozenset()
    return record

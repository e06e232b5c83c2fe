"""Turns a response into the form in which a snapshot keeps it, and back into what a server would send.

A stream is kept as one whole response, because its pieces differ on every run. It is streamed again when asked for.
"""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from struct import pack
from zlib import crc32

from ctxaudit.context.values import Object, as_list, as_object, as_objects, as_text, decoded, dig, dumps, first
from ctxaudit.formats.dialects.detect import public_url, read_url
from ctxaudit.formats.snapshots.placeholders import without_timings
from ctxaudit.formats.streams import stream_events, whole_response

_Events = Callable[[Object], Iterator[Object]]
_EMPTY_AT_START: dict[str, Object] = {"function_call": {"arguments": ""}, "message": {"content": []}}


def saved_response(content: bytes) -> Object | list[Object] | None:
    """Return the whole response, or the events of a kind of stream that cannot be made again. None if it is neither."""
    if isinstance(body := decoded(content.decode(errors="replace")), dict):
        return without_timings(body)
    whole = whole_response(content)
    return without_timings(whole) if whole and _events_of(whole) else stream_events(content) or None


def sent_response(saved: Object | list[Object], url: str, request: Object) -> tuple[bytes, str] | None:
    """Return the body and content type that answer a request, or None if it asks for a stream that cannot be made."""
    path = public_url(url) or ""
    streams_by_default = read_url(path).dialect == "ollama"
    if not (re.search(r"(?i):streamGenerate\w+$|-stream$", path) or request.get("stream", streams_by_default)):
        return dumps(whole_response(saved)).encode(), "application/json"
    if isinstance(saved, list):
        events = saved
    elif make := _events_of(saved):
        events = list(make(saved))
    else:
        return None
    if path.endswith("-stream"):
        return b"".join(_aws_frame(event, path) for event in events), "application/vnd.amazon.eventstream"
    if streams_by_default:
        return "".join(map(_line, events)).encode(), "application/x-ndjson"
    if ":streamGenerate" in path and "alt=sse" not in url:
        return dumps(events).encode(), "application/json"
    end = "data: [DONE]\n\n" if "choices" in events[0] else ""
    return ("".join(map(_server_sent, events)) + end).encode(), "text/event-stream"


def _server_sent(event: Object) -> str:
    name = first(event, "type", "event_type")
    return (f"event: {name}\n" if name else "") + f"data: {_line(event)}\n"


def _line(event: Object) -> str:
    # Some clients also end a line at these characters.
    return re.sub("[\x85\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", dumps(event)) + "\n"


def _aws_frame(event: Object, path: str) -> bytes:
    wrapped = event if "converse" in path else {"chunk": {"bytes": b64encode(dumps(event).encode()).decode()}}
    name, payload = next(iter(wrapped.items()))
    fields = {":event-type": name, ":content-type": "application/json", ":message-type": "event"}
    # A header is the length of its name, the name, the type 7 for text, the length of its value, and the value.
    headers = b"".join(
        bytes([len(field)]) + field.encode() + pack(">BH", 7, len(value)) + value.encode()
        for field, value in fields.items()
    )
    content = headers + dumps(payload).encode()
    lengths = pack(">II", len(content) + 16, len(headers))
    frame = lengths + pack(">I", crc32(lengths)) + content
    return frame + pack(">I", crc32(frame))


def _chat(response: Object) -> Iterator[Object]:
    chunk = {field: value for field, value in response.items() if field != "usage"}
    chunk["object"] = "chat.completion.chunk"
    choices = []
    for index, choice in enumerate(as_objects(response["choices"])):
        delta = dict(as_object(choice.get("message")))
        if calls := as_list(delta.get("tool_calls")):
            delta["tool_calls"] = [{**call, "index": position} for position, call in enumerate(calls)]
        choices.append({"index": index, **{key: choice[key] for key in choice if key != "message"}, "delta": delta})
    yield chunk | {"choices": [choice | {"finish_reason": None} for choice in choices]}
    ends = [{"index": one["index"], "delta": {}, "finish_reason": one.get("finish_reason")} for one in choices]
    yield chunk | {"choices": ends, "usage": response.get("usage")}


def _responses(response: Object) -> Iterator[Object]:
    events: list[Object] = [{"type": "created", "response": response | {"output": [], "status": "in_progress"}}]
    for index, item in enumerate(response["output"]):
        events += ({"output_index": index, **event} for event in _output_item(item))
    events.append({"type": response.get("status") or "completed", "response": response})
    for number, event in enumerate(events):
        yield event | {"type": f"response.{event['type']}", "sequence_number": number}


def _output_item(item: Object) -> Iterator[Object]:
    empty = _EMPTY_AT_START.get(as_text(item.get("type")), {})
    at = {"item_id": item.get("id")}
    yield {"type": "output_item.added", "item": item | empty}
    if "arguments" in empty:
        yield at | {"type": "function_call_arguments.delta", "delta": item.get("arguments")}
        yield at | {"type": "function_call_arguments.done", "arguments": item.get("arguments")}
    for index, part in enumerate(as_list(item.get("content")) if "content" in empty else ()):
        place, field = at | {"content_index": index}, "text" if "text" in part else "refusal"
        yield place | {"type": "content_part.added", "part": part | {field: ""}}
        yield place | {"type": f"{part.get('type')}.delta", "delta": part.get(field), "logprobs": []}
        yield place | {"type": f"{part.get('type')}.done", field: part.get(field), "logprobs": []}
        yield place | {"type": "content_part.done", "part": part}
    yield {"type": "output_item.done", "item": item}


def _anthropic(response: Object) -> Iterator[Object]:
    ending = {field: response.get(field) for field in ("stop_reason", "stop_sequence")}
    yield {"type": "message_start", "message": response | dict.fromkeys(ending) | {"content": []}}
    for index, block in enumerate(response["content"]):
        texts = [field for field in ("text", "thinking", "signature") if field in block]
        deltas = [{"type": f"{field}_delta", field: block[field]} for field in texts]
        start = block | dict.fromkeys(texts, "")
        if "input" in block:
            deltas.append({"type": "input_json_delta", "partial_json": dumps(block["input"])})
            start["input"] = {}
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield from ({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas)
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": ending, "usage": response.get("usage")}
    yield {"type": "message_stop"}


def _converse(response: Object) -> Iterator[Object]:
    yield {"messageStart": {"role": "assistant"}}
    for index, block in enumerate(as_list(dig(response, "output", "message", "content"))):
        at, deltas = {"contentBlockIndex": index}, [block]
        if call := as_object(block.get("toolUse")):
            start = {field: value for field, value in call.items() if field != "input"}
            yield {"contentBlockStart": at | {"start": {"toolUse": start}}}
            deltas = [{"toolUse": {"input": dumps(call.get("input"))}}]
        elif reasoning := as_object(dig(block, "reasoningContent", "reasoningText")):
            deltas = [{"reasoningContent": {field: value}} for field, value in reasoning.items()]
        yield from ({"contentBlockDelta": at | {"delta": delta}} for delta in deltas)
        yield {"contentBlockStop": at}
    yield {"messageStop": {"stopReason": response.get("stopReason")}}
    yield {"metadata": {field: response[field] for field in ("usage", "metrics") if field in response}}


def _in_one_event(response: Object) -> Iterator[Object]:
    yield response


def _events_of(response: Object) -> _Events | None:
    """Return the function that streams this kind of response, if there is one."""
    kinds: list[tuple[object, _Events]] = [
        ("choices" in response, _chat),
        (isinstance(response.get("output"), list), _responses),
        (isinstance(response.get("content"), list), _anthropic),
        (dig(response, "output", "message"), _converse),
        (response.keys() & {"candidates", "promptFeedback", "done"}, _in_one_event),
    ]
    return next((make for fits, make in kinds if fits), None)

"""A streamed response, put together into the body that the same call would have had without streaming."""

from base64 import b64decode
from collections.abc import Callable, Iterator
from contextlib import suppress
from struct import Struct
from typing import Any

from ctxaudit.context.values import (
    Object,
    as_count,
    as_list,
    as_object,
    as_objects,
    as_str,
    as_text,
    decoded,
    dig,
    first,
    without,
)

# Fields that arrive in pieces. Any other is repeated whole, and its last value stands.
_PIECEWISE = {
    "content",
    "text",
    "refusal",
    "response",
    "arguments",
    "input",
    "partial_json",
    "reasoning",
    "reasoning_content",
    "thinking",
    "summary",
    "signature",
    "tool_plan",
}
# An AWS frame is its length, that of its headers and a checksum; then the headers, the payload and a checksum.
_PRELUDE = Struct(">II4x")
_CHECKSUM_BYTES = 4


class _Pieces(list[str]):
    """Text that is joined once, at the end."""


def whole_response(response: Any) -> Object | None:
    """Return the body of a response given as JSON, server-sent events, JSON Lines, AWS frames or a list of events.

    A stream that broke off gives what had arrived. The result is None if there is no response.
    """
    response = _parsed(response)
    if isinstance(response, dict):
        return response
    events = stream_events(response)
    for event in events:
        for recognises, assemble in _STREAMS:
            if recognises(event):
                return as_object(_joined(assemble(events)))
    return None


def stream_events(stream: Any) -> list[Object]:
    stream = _parsed(stream)
    if isinstance(stream, str):
        # `splitlines` would also break at characters that JSON strings hold unescaped.
        stream = [decoded(line.removeprefix("data:")) for line in stream.split("\n")]
    return [event for event in as_list(stream) if isinstance(event, dict)]


def _parsed(response: Any) -> Any:
    if isinstance(response, bytes):
        response = list(_frames(response)) or response.decode(errors="replace")
    return decoded(response)


def _frames(data: bytes) -> Iterator[Any]:
    start = 0
    while start + _PRELUDE.size <= len(data):
        size, headers = _PRELUDE.unpack_from(data, start)
        if not _PRELUDE.size + _CHECKSUM_BYTES <= size <= len(data) - start:
            return
        payload = data[start + _PRELUDE.size + headers : start + size - _CHECKSUM_BYTES]
        event = decoded(payload.decode(errors="replace"))
        if inner := as_str(dig(event, "bytes")):
            with suppress(ValueError):
                event = decoded(b64decode(inner).decode())
        yield event
        start += size


def _merge(whole: Object, delta: Any) -> None:
    for key, value in as_object(delta).items():
        held = whole.get(key)
        if isinstance(value, str) and key in _PIECEWISE:
            if not isinstance(held, _Pieces):
                held = whole[key] = _Pieces()
            held.append(value)
        elif isinstance(value, dict):
            if not isinstance(held, dict):
                held = whole[key] = {}
            _merge(held, value)
        elif isinstance(value, list):
            if type(held) is not list:
                held = whole[key] = []
            _merge_members(held, value)
        elif value not in (None, "") or key not in whole:
            whole[key] = value


def _merge_members(members: list[Any], deltas: list[Any]) -> None:
    """Add each delta to the latest member with its `index`, unless its `id` shows that it starts a new one."""
    for delta in deltas:
        if not isinstance(delta, dict):
            members.append(delta)
            continue
        index, own_id = delta.get("index"), delta.get("id")
        same = () if index is None else (held for held in reversed(members) if dig(held, "index") == index)
        member: Object | None = next(iter(same), None)
        if member is None or (own_id and member.get("id") not in (None, own_id)):
            members.append(member := {})
        _merge(member, delta)


def _joined(value: Any) -> Any:
    if isinstance(value, _Pieces):
        return "".join(value)
    if isinstance(value, dict):
        return {key: _joined(member) for key, member in value.items()}
    return list(map(_joined, value)) if isinstance(value, list) else value


def _merged(events: list[Object]) -> Object:
    whole: Object = {}
    for event in events:
        _merge(whole, event)
    return whole


def _chat(events: list[Object]) -> Object:
    whole: Object = {}
    for event in events:
        choices = [
            {"index": 0, "message": choice.get("delta"), **without(choice, "delta"), "logprobs": None}
            for choice in as_objects(event.get("choices"))
        ]
        _merge(whole, {**event, "choices": choices, "usage": event.get("usage") or dig(event, "x_groq", "usage")})
    return {**whole, "object": "chat.completion"}


def _responses(events: list[Object]) -> Object:
    whole: Object = next((event["response"] for event in reversed(events) if as_object(event.get("response"))), {})
    done = [event.get("item") for event in events if event.get("type") == "response.output_item.done"]
    return {**whole, "output": whole.get("output") or done}


def _anthropic(events: list[Object]) -> Object:
    whole: Object = {}
    blocks: dict[int | None, Object] = {}
    for event in events:
        if "index" in event:
            delta = without(as_object(event.get("delta")), "type")
            _merge(blocks.setdefault(as_count(event["index"]), {}), event.get("content_block") or delta)
        else:
            _merge(whole, event.get("message") or {**as_object(event.get("delta")), "usage": event.get("usage")})
    for block in blocks.values():
        if arguments := _joined(block.pop("partial_json", None)):
            block["input"] = decoded(arguments)
    return {**whole, "role": "assistant", "content": list(blocks.values())}


def _gemini(events: list[Object]) -> Object:
    whole = _merged([{**event, "candidates": None} for event in events])
    candidate: Object = {}
    parts: list[Object] = []
    for event in events:
        candidate.update(as_object(dig(event, "candidates", 0)))
        for part in as_objects(dig(event, "candidates", 0, "content", "parts")):
            if not (parts and _continues(parts[-1], part)):
                parts.append({})
            _merge(parts[-1], part)
    return {**whole, "candidates": [{**candidate, "content": {"role": "model", "parts": parts}}]}


def _continues(earlier: Object, part: Object) -> bool:
    return "text" in earlier and "text" in part and earlier.get("thought") == part.get("thought")


def _interaction(events: list[Object]) -> Object:
    whole: Object = {}
    steps: dict[int | None, Object] = {}
    for event in events:
        whole.update(as_object(event.get("interaction")))
        if "index" in event:
            step = steps.setdefault(as_count(event["index"]), {})
            delta = without(as_object(event.get("delta")), "type")
            is_summary = dig(event, "delta", "type") == "thought_summary"
            _merge(step, event.get("step") or ({"summary": [delta.get("content")]} if is_summary else delta))
    for step in (made := _joined(list(steps.values()))):
        if text := step.pop("text", None):
            step["content"] = [*as_list(step.get("content")), {"type": "text", "text": text}]
        if "arguments" in step:
            step["arguments"] = decoded(step["arguments"])
    return {**whole, "steps": whole.get("steps") or made}


def _converse(events: list[Object]) -> Object:
    whole: Object = {}
    blocks: dict[int | None, Object] = {}
    for wrapped in events:
        # An SDK wraps each event in its name; on the wire the name is a header.
        inner = first(wrapped, "contentBlockStart", "contentBlockDelta", "messageStop", "metadata")
        event = as_object(inner) or wrapped
        if piece := first(event, "start", "delta"):
            _merge(blocks.setdefault(as_count(event.get("contentBlockIndex")), {}), piece)
        whole.update({key: event[key] for key in ("stopReason", "usage") if key in event})
    content = _joined(list(blocks.values()))
    for block in content:
        if call := as_object(block.get("toolUse")):
            call["input"] = decoded(call.get("input") or {})
        if "reasoningContent" in block:
            block["reasoningContent"] = {"reasoningText": block["reasoningContent"]}
    return {**whole, "output": {"message": {"role": "assistant", "content": content}}}


def _cohere(events: list[Object]) -> Object:
    whole: Object = {}
    for event in events:
        delta = as_object(event.get("delta"))
        message = {
            key: [{**value, "index": event.get("index")}] if isinstance(value, dict) else value
            for key, value in as_object(delta.get("message")).items()
        }
        _merge(whole, {**delta, "id": event.get("id"), "message": message})
    return whole


_STREAMS: tuple[tuple[Callable[[Object], bool], Callable[[list[Object]], Object]], ...] = (
    (lambda event: "choices" in event, _chat),
    (lambda event: as_text(event.get("type")).startswith("response."), _responses),
    (lambda event: event.get("type") in ("message_start", "content_block_start"), _anthropic),
    (lambda event: "candidates" in event, _gemini),
    (lambda event: "contentBlockIndex" in event or "contentBlockDelta" in event, _converse),
    (lambda event: event.get("type") == "message-start", _cohere),
    (lambda event: as_text(event.get("event_type")).startswith(("interaction.", "step.")), _interaction),
    (lambda event: "event_type" in event, lambda events: as_object(events[-1].get("response"))),
    (lambda event: "done" in event, _merged),
)

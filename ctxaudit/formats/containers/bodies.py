"""Bare request bodies, native records and MCP tool lists: alone, in an array or one after another."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from math import inf
from typing import Any

from ctxaudit.context import Envelope, InputError, Location
from ctxaudit.context.values import Object, as_count, as_object, as_str, as_time, decoded, dig, first
from ctxaudit.formats.containers.common.entries import converted, inside
from ctxaudit.formats.containers.common.shapes import WHAT_TO_DO, apparent_kind, request_dialect
from ctxaudit.formats.dialects.detect import detect, public_url
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

RECORD_VERSION = 1
"""The version of the native record format. A record without `schema` is of version 1."""

_FIRST_REAL_TIME = datetime(2023, 4, 1, tzinfo=UTC)
"""An earlier time was copied by a mock from an example in a vendor's docs."""
_ROUND_EPOCH = 100_000
"""A time that is a multiple of this many seconds was made up."""
_TOOL_KEYS = {"inputSchema", "input_schema", "function", "parameters"}


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    return converted(_members(documents, source.name), record_of, source)


def _members(documents: Iterable[Document], file: str) -> Iterator[tuple[Location, Any]]:
    """Yield each record with its place. An array holds several, unless it is a list of messages or of tools."""
    for line, value in documents:
        if isinstance(value, list) and value and not detect(value) and not _is_tool_list(value):
            yield from ((Location(file, line, (index,)), decoded(member)) for index, member in enumerate(value))
        else:
            yield Location(file, line), value


def record_of(value: Any, at: Location) -> LogRecord:
    if isinstance(value, dict) and "request" in value:
        return _native(value, at)
    if dialect := request_dialect(value):
        return LogRecord(value, Envelope(at), dialect)
    for path in (("result", "tools"), ("tools",), ()):
        if _is_tool_list(tools := dig(value, *path)):
            return LogRecord({"tools": tools}, Envelope(inside(at, *path[:-1]), as_sent=False), "prompt")
    cause = "not a request, a message list or a log that ctxaudit knows (expected `messages`, `input` or `contents`)"
    raise InputError(at, f"{cause}; it seems to be {apparent_kind(value)}; {WHAT_TO_DO}")


def _is_tool_list(value: Any) -> bool:
    tool = as_object(dig(value, 0))
    return bool(tool.keys() & _TOOL_KEYS and (tool.get("name") or dig(tool, "function", "name")))


def _native(record: Object, at: Location) -> LogRecord:
    if (as_count(record.get("schema")) or 1) > RECORD_VERSION:
        raise InputError(at, f"a record of version {record['schema']}, which needs a newer ctxaudit")
    latency = record.get("latency")
    envelope = Envelope(
        inside(at, "request"),
        id=as_str(record.get("id")),
        model=as_str(record.get("model")),
        provider=as_str(record.get("provider")),
        url=public_url(record.get("url")),
        api_version=as_str(record.get("api_version")),
        timestamp=as_time(record.get("timestamp")),
        latency=latency if isinstance(latency, int | float) and 0 <= latency < inf else None,
        conversation_id=as_str(record.get("conversation_id")),
        trace_id=as_str(record.get("trace_id")),
        parent_id=as_str(record.get("parent_id")),
        agent=as_str(record.get("agent")),
        test=as_str(record.get("test")),
        old_reply=record.get("old_reply") is True,
        user=as_str(record.get("user")),
        metadata=as_object(record.get("metadata")) or None,
    )
    response = record.get("response")
    if isinstance(response, str | list):
        from ctxaudit.formats.streams import whole_response

        response = whole_response(response)
    if not (envelope.timestamp or envelope.old_reply):
        envelope.timestamp = _creation_time(as_object(response))
    return LogRecord(decoded(record["request"]), envelope, response=response)


def _creation_time(response: Object) -> datetime | None:
    """Return when a response says that it was made, unless that is a mock's stand-in, such as 1 or 1700000000."""
    time = as_time(first(response, "created", "created_at", "createTime"))
    return time if time and time >= _FIRST_REAL_TIME and time.timestamp() % _ROUND_EPOCH else None

"""HTTP Archives, from a browser or a proxy."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location
from ctxaudit.context.values import as_count, as_time, dig
from ctxaudit.formats.containers.common.entries import converted, entries, entries_under, inside
from ctxaudit.formats.containers.common.http import api_version_in, exchange_record, from_base64, without_retries
from ctxaudit.formats.dialects.detect import public_url
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    archives = entries(documents, source)
    found = (entry for at, archive in archives for entry in entries_under(archive, at, "log", "entries"))
    return without_retries(converted(found, _record, source))


def _record(entry: Any, at: Location) -> LogRecord | None:
    request, response, milliseconds = dig(entry, "request"), dig(entry, "response"), as_count(dig(entry, "time"))
    envelope = Envelope(
        inside(at, "request", "postData", "text"),
        url=public_url(dig(request, "url")),
        api_version=api_version_in(dig(request, "headers")),
        timestamp=as_time(dig(entry, "startedDateTime")),
        latency=None if milliseconds is None else milliseconds / 1000,
    )
    sent, received = _body(dig(request, "postData")), _body(dig(response, "content"))
    return exchange_record(envelope, dig(request, "method"), sent, received, dig(response, "status"))


def _body(content: Any) -> Any:
    text = dig(content, "text")
    return from_base64(text) if dig(content, "encoding") == "base64" else text

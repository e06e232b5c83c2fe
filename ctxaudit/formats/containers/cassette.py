"""The cassettes of vcrpy, Ruby's VCR and go-vcr, as JSON. `vcr` reads them from YAML."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from email.utils import parsedate_to_datetime
from typing import Any

from ctxaudit.context import Envelope, Location
from ctxaudit.context.values import Object, as_object, as_time, dig, first, first_key
from ctxaudit.formats.containers.common.entries import converted, entries, entries_under, inside
from ctxaudit.formats.containers.common.http import api_version_in, exchange_record, from_base64, without_retries
from ctxaudit.formats.dialects.detect import public_url
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

LIST_KEYS = ("interactions", "http_interactions")
_BODY_KEYS = ("body", "parsed_body", "content")


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    cassettes = entries(documents, source)
    found = (entry for at, cassette in cassettes for key in LIST_KEYS for entry in entries_under(cassette, at, key))
    return read_interactions(found, source)


def read_interactions(found: Iterable[tuple[Location, Any]], source: InputFile) -> Iterator[LogRecord]:
    return without_retries(converted(found, _record, source))


def _record(interaction: Any, at: Location) -> LogRecord | None:
    request, response = as_object(dig(interaction, "request")), as_object(dig(interaction, "response"))
    headers = {name.lower(): value for name, value in as_object(response.get("headers")).items()}
    envelope = Envelope(
        inside(at, "request", first_key(request, *_BODY_KEYS)),
        url=public_url(first(request, "uri", "url")),
        api_version=api_version_in(request.get("headers")),
        timestamp=_date(dig(headers, "date", 0) or dig(interaction, "recorded_at")),
    )
    status = dig(response, "status", "code") or first(response, "code", "status_code")
    return exchange_record(envelope, request.get("method"), _body(request), _body(response), status)


def _body(message: Object) -> Any:
    body = first(message, *_BODY_KEYS)
    if isinstance(body, dict) and "base64_string" in body:
        return from_base64(body["base64_string"])
    return body["string"] if isinstance(body, dict) and "string" in body else body


def _date(text: Any) -> datetime | None:
    try:
        return as_time(parsedate_to_datetime(str(text)))
    except (ValueError, OverflowError):
        return None

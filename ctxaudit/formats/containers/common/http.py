"""Recorded HTTP exchanges, of which some are calls to a model."""

import re
import zlib
from base64 import b64decode
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from ctxaudit.context import Envelope, InputError
from ctxaudit.context.values import as_count, as_object, decoded, dig
from ctxaudit.formats.containers.common.entries import by_time
from ctxaudit.formats.containers.common.shapes import request_dialect
from ctxaudit.formats.containers.common.unlogged import without_content
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.detect import read_url
from ctxaudit.formats.limits import MAX_RECORD_CHARS
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.streams import whole_response

_OTHER_WORK = re.compile(
    r"(?:count[-_]?tokens|input_tokens|embeddings?|embed(?:content)?s?|moderations|rerank|tokenize|cachedcontents)"
    r"(?::\w+)?/?$|/(?:images|audio|videos|threads)/",
    re.IGNORECASE,
)
# The statuses after which OpenAI's and Anthropic's SDKs try again.
RETRIED = (408, 409, 429, 500, 502, 503, 504, 529)
_MOST_CALLS_BEFORE_RETRY = 32
_GZIP, _ZLIB = b"\x1f\x8b", b"\x78"
_EITHER_HEADER = zlib.MAX_WBITS | 32


def is_other_work(url: str | None) -> bool:
    """Return whether a URL is of an endpoint that prompts no model, such as one for embeddings or token counts."""
    return bool(_OTHER_WORK.search(url or ""))


def api_version_in(headers: Any) -> str | None:
    """Return the date in the `anthropic-version` header, whether the headers are a mapping, pairs or lines."""
    found = re.search(r"(?i)anthropic-version\W+(?:value\W+)?(\d{4}-\d\d-\d\d)", str(headers))
    return found[1] if found else None


def exchange_record(envelope: Envelope, method: Any, request: Any, response: Any, status: Any) -> LogRecord | None:
    """Return the record of an exchange, or None if it is not a call to a model. Bodies may be text, bytes or values."""
    url = envelope.url or ""
    if is_other_work(url):
        return None
    address, request = read_url(url), _unpacked(request)
    body = decoded(request.decode(errors="replace") if isinstance(request, bytes) else request)
    response = whole_response(_unpacked(response))
    record = LogRecord(body, envelope, response=response, failed=as_count(status) in RETRIED)
    if isinstance(body, dict) and (request_dialect(body) or (address.dialect and ("model" in body or address.model))):
        return record
    if address.model and "prompt" in as_object(body):
        record.dialect = "openai-chat"
        return record
    # Any site may have a `/messages`, so a missing or broken body is reported only if more points to a model.
    likely = address.provider or dig(record.response, "usage") or "completions" in url
    if not (address.dialect and likely and str(method).upper() == "POST"):
        return None
    if body:
        raise InputError(envelope.origin, "the body of a request is cut short, or is not a request to a model")
    reply = dialect(address.dialect).reply(response or {})
    empty = without_content(envelope, reply, "export the recording with request bodies")
    return replace(empty, response=response, failed=record.failed)


def without_retries(records: Iterable[LogRecord]) -> Iterator[LogRecord]:
    """Yield the records in time order, without the failed attempts that were sent again."""
    ordered = by_time(records)
    for after, record in enumerate(ordered, 1):
        following = ordered[after : after + _MOST_CALLS_BEFORE_RETRY] if record.failed else ()
        if not any(later.body == record.body for later in following):
            yield record


def from_base64(text: Any) -> bytes | None:
    try:
        return b64decode(text)
    except (ValueError, TypeError):
        return None


def _unpacked(body: Any) -> Any:
    if not (isinstance(body, bytes) and body.startswith((_GZIP, _ZLIB))):
        return body
    try:
        return zlib.decompressobj(_EITHER_HEADER).decompress(body, MAX_RECORD_CHARS)
    except zlib.error:
        return body

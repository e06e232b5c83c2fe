"""Turning an HTTP call and its reply into a native record."""

import re
import time
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any

from ctxaudit.capture.hook import HttpCall, HttpReply
from ctxaudit.capture.keys import without_keys
from ctxaudit.context.values import Object, loads
from ctxaudit.formats.containers.bodies import RECORD_VERSION
from ctxaudit.formats.containers.common.http import is_other_work
from ctxaudit.formats.dialects.detect import detect, public_url, read_url
from ctxaudit.formats.streams import whole_response

_NOT_A_CALL = re.compile(
    r"count[_-]?tokens$|input_tokens$|embed\w*$|tokenize$|/(audio|images|moderations)\b", re.IGNORECASE
)
_RUNS_A_MODEL = re.compile(
    r"(/chat/completions|/v1/(responses|embeddings|batches|messages/batches|threads/([^/]+/)?runs)"
    r"|/audio/(speech|transcriptions|translations)|/images/(generations|edits|variations)"
    r"|/models/[^/]+:\w+|/model/.+/(invoke|converse)[\w-]*)/?$"
)
"""Hardly any other service has these paths, so the body need not be looked at."""


def runs_a_model(url: str) -> bool:
    """Return whether a POST to this address runs a model, whatever its body is."""
    url = public_url(url) or ""
    address = read_url(url)
    return bool(_RUNS_A_MODEL.search(url) or (address.provider and address.dialect))


def prompts_a_model(url: str) -> bool:
    """Return whether a POST to this address is a chat or completion call, whatever its body is."""
    url = public_url(url) or ""
    return bool(runs_a_model(url) and read_url(url).dialect and not is_other_work(url))


def model_request(call: HttpCall, parse: Callable[[str], Any] = loads) -> Object | None:
    """Return the body of a call to a model, and None for any other request.

    Two of the path, the body's shape and its fields have to show that it is one, because chat services also have a
    `/messages` endpoint and bodies with `messages`.
    """
    try:
        url, body = public_url(call.url) or "", parse(call.body.decode(errors="replace"))
    except (ValueError, RecursionError):
        return None
    if not isinstance(body, dict) or _NOT_A_CALL.search("/" + url.split("/", 3)[-1]):
        return None
    address = read_url(url)
    has_model_fields = address.model or body.keys() & {"model", "prompt", "max_tokens"}
    signs = (address.dialect, detect(body), has_model_fields)
    return body if sum(map(bool, signs)) > 1 else None


def native_record(
    call: HttpCall, reply: HttpReply | None, provider: str | None = None, ended: float | None = None
) -> Object | None:
    """Return the record of a call, without its keys, or None if it was not to a model. `ended` defaults to now."""
    if (body := model_request(call)) is None:
        return None
    return without_keys(unblanked_record(call, body, reply, provider, ended), call.url, call.credentials)


def unblanked_record(
    call: HttpCall, body: Object, reply: HttpReply | None, provider: str | None = None, ended: float | None = None
) -> Object:
    """Return the record with any keys that its bodies hold. It is for auditing, and must not be stored."""
    url = public_url(call.url) or ""
    record = {
        "schema": RECORD_VERSION,
        "timestamp": datetime.fromtimestamp(call.started, UTC).isoformat(timespec="milliseconds"),
        "latency": round(max(0, (ended or time.time()) - call.started), 3),
        "url": url,
        "api_version": call.api_version,
        "provider": provider or ("ollama" if read_url(url).dialect == "ollama" else None),
        "status": reply.status if reply else None,
        "request": body,
        "response": whole_response(reply.body) if reply else None,
    }
    return {name: value for name, value in record.items() if value is not None}

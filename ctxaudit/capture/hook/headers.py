"""Reads what matters in a request's headers: its credentials, its signature and its API version."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

# The last word says what a value is: `X-Auth-Token` is a credential, and `X-Auth-User` is not.
_CREDENTIAL = re.compile(
    r"(auth|authori[sz]ation|authentication|bearer|cookie|credential|jwt|key|passphrase|passw(or)?d|pwd|secret"
    r"|sig|signature|token|connection[-_]?string)s?([-_]?(string|value))?$",
    re.IGNORECASE,
)
_HARMLESS = re.compile(
    r"(cache|idempotency|partition|public|routing|sort)[-_]?key$|(bos|eos|pad|page|stop|unk)[-_]?token$|tokens$",
    re.IGNORECASE,
)
_SCHEME = re.compile(r"^(basic|bearer|token|api-?key|key) +", re.IGNORECASE)


def names_credential(name: str) -> bool:
    """Return whether a header, query parameter or field of this name holds a credential."""
    return bool(_CREDENTIAL.search(name)) and not _HARMLESS.search(name)


def without_scheme(value: str) -> str:
    """Return the credential in a value such as `Bearer CREDENTIAL`."""
    return _SCHEME.sub("", value.strip())


def credentials_in(headers: Iterable[tuple[Any, Any]]) -> frozenset[str]:
    pairs = ((_text(name), _text(value)) for name, value in headers)
    return frozenset(without_scheme(value) for name, value in pairs if names_credential(name))


def signs_body(headers: Iterable[tuple[Any, Any]]) -> bool:
    """Return whether the headers hold an AWS signature, which covers the body."""
    return any(_text(name).lower() == "authorization" and _text(value).startswith("AWS4-") for name, value in headers)


def api_version_in(headers: Iterable[tuple[Any, Any]]) -> str | None:
    versions = (_text(value).strip() for name, value in headers if _text(name).lower() == "anthropic-version")
    return next((version for version in versions if re.fullmatch(r"\d{4}-\d\d-\d\d", version)), None)


def _text(value: object) -> str:
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)

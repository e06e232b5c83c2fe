"""Auditing the calls of a running app."""

import os
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self, TypeVar, Unpack
from weakref import WeakKeyDictionary

from ctxaudit.audit.label import Overrides, resolved
from ctxaudit.audit.result import Label
from ctxaudit.capture import hook
from ctxaudit.capture.interceptor import Interceptor
from ctxaudit.capture.log import prepare_log
from ctxaudit.capture.monitor import Monitor, refusal_of
from ctxaudit.capture.spans import span_finder
from ctxaudit.context import CtxauditError
from ctxaudit.context.values import loads
from ctxaudit.formats.containers.bodies import RECORD_VERSION
from ctxaudit.formats.dialects.detect import public_url
from ctxaudit.formats.incremental_json import GrowingLines
from ctxaudit.formats.read import json_text

Client = TypeVar("Client")

_UNSET = ("NotGiven", "Omit")
"""The classes by which SDKs mark an argument that was left out."""


class RequestRefusedError(CtxauditError):
    """A guard found an error in a request that had not been sent yet."""

    label: Label


class Guard:
    """Labels each call of an app, given the calls before it, and logs each cause once.

    `refuse` stops a request that has an error. `trim` cleans each request, or with a number cuts those that have
    more tokens. `log` is a file for native records, `span` puts labels on the current OpenTelemetry span, and
    `on_label` is given each label. A conversation is remembered for at least `idle_seconds` after its latest call.

    Wrong options raise here. After that, a fault in the guard is logged and never raised.
    """

    def __init__(
        self,
        *,
        refuse: bool = False,
        trim: bool | int = False,
        log: str | os.PathLike[str] | None = None,
        span: bool = False,
        on_label: Callable[[Label], object] | None = None,
        idle_seconds: float = 6 * 3600,
        **overrides: Unpack[Overrides],
    ) -> None:
        if unknown := sorted(overrides.keys() - Overrides.__optional_keys__):
            raise TypeError(f"Guard has no option `{unknown[0]}`")
        if not isinstance(trim, bool) and not (isinstance(trim, int) and trim > 0):
            raise CtxauditError("`trim` must be True, False or a number of tokens above 0")
        if not idle_seconds > 0:
            raise CtxauditError("`idle_seconds` must be above 0")
        settings, path = resolved(overrides), None if log is None else Path(log).absolute()
        self._refuse, self._current_span = refuse, span_finder() if span else lambda: None
        if path:
            prepare_log(path)
        self._bodies = GrowingLines()
        self._monitor = Monitor(settings, idle_seconds, path, on_label)
        self._observer = Interceptor(self._monitor, refuse, trim, self._current_span)
        self._removers: WeakKeyDictionary[object, Callable[[], None]] = WeakKeyDictionary()

    def see(
        self,
        body: Any,
        response: Any = None,
        *,
        url: str | None = None,
        conversation_id: str | None = None,
        agent: str | None = None,
        user: str | None = None,
    ) -> Label | None:
        """Return the label of a request, or None if it could not be audited. The request is copied, never changed.

        With `refuse`, an error in a request that has no `response` yet raises `RequestRefusedError`.
        """
        label = refusal = None
        with self._monitor.contained("read a call"):
            record = {
                "schema": RECORD_VERSION,
                "timestamp": datetime.now(UTC).isoformat(timespec="milliseconds"),
                "url": public_url(url and str(url)),
                "conversation_id": conversation_id,
                "agent": agent,
                "user": user,
                "request": self._bodies.parse(json_text(_without_unset(body))),
                "response": None if response is None else loads(json_text(response)),
            }
            record = {name: value for name, value in record.items() if value is not None}
            label = self._monitor.audit(record, self._current_span())
            refusal = refusal_of(label) if self._refuse and response is None else None
            if label and not refusal:
                self._monitor.write(record, str(url or ""))
        if label and refusal:
            error = RequestRefusedError(refusal)
            error.label = label
            raise error
        return label

    def install(self) -> Self:
        """Cover every model call of the process, and return this guard."""
        if self not in self._removers:
            self._removers[self] = hook.install(self._observer)
        return self

    def wrap(self, client: Client) -> Client:
        """Cover the calls of one SDK client, httpx client or aiohttp session, and return that same client."""
        sender = next((one for one in (client, getattr(client, "_client", None)) if _is_http_client(one)), None)
        if sender is None:
            raise CtxauditError(
                f"cannot find the HTTP client of a {type(client).__name__}; "
                "give it a wrapped httpx client, or use `guard.install()`"
            )
        if sender not in self._removers:
            self._removers[sender] = hook.install(self._observer, sender)
        return client

    def uninstall(self) -> None:
        """Undo `install` and every `wrap`."""
        while self._removers:
            self._removers.popitem()[1]()


def _without_unset(body: Any) -> Any:
    if not isinstance(body, Mapping):
        return body
    return {name: value for name, value in body.items() if type(value).__name__ not in _UNSET}


def _is_http_client(value: object) -> bool:
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    return not classes.isdisjoint({("httpx", "BaseClient"), ("httpx2", "BaseClient"), ("aiohttp", "ClientSession")})

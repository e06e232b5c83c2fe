"""Auditing the calls of a running app."""

import logging
import os
from collections import OrderedDict, deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, Self, TypeVar, Unpack
from weakref import WeakKeyDictionary, WeakSet

from ctxaudit.audit.label import Overrides, resolved
from ctxaudit.audit.result import Label
from ctxaudit.capture import hook
from ctxaudit.capture.history import CallHistory
from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply
from ctxaudit.capture.keys import without_keys
from ctxaudit.capture.log import append_record, prepare_log
from ctxaudit.capture.records import model_request, prompts_a_model, unblanked_record
from ctxaudit.capture.spans import annotate, span_finder
from ctxaudit.context import CtxauditError, Finding, Severity, format_path
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import Object, dumps, loads
from ctxaudit.formats.containers.bodies import RECORD_VERSION
from ctxaudit.formats.dialects.detect import public_url
from ctxaudit.formats.incremental_json import GrowingLines
from ctxaudit.formats.read import json_text

if TYPE_CHECKING:
    from opentelemetry.trace import Span

Client = TypeVar("Client")

_LOGGER = logging.getLogger("ctxaudit")
_LEVELS = {Severity.ERROR: logging.ERROR, Severity.WARNING: logging.WARNING, Severity.NOTE: logging.INFO}
_UNSET = ("NotGiven", "Omit")
"""The classes by which SDKs mark an argument that was left out."""
_MOST_IN_FLIGHT = 10_000
_REFUSED = "ctxaudit_refused"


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
        self._settings, self._idle_seconds = resolved(overrides), idle_seconds
        self._refuse, self._trim, self._on_label = refuse, trim, on_label
        self._current_span = span_finder() if span else lambda: None
        self._log = None if log is None else Path(log).absolute()
        if self._log:
            prepare_log(self._log)
        self._bodies = GrowingLines()
        self._observer = _GuardObserver(self)
        self._removers: WeakKeyDictionary[object, Callable[[], None]] = WeakKeyDictionary()
        self._faults: set[tuple[str, type]] = set()
        self._start_afresh()
        _guards.add(self)

    def _start_afresh(self) -> None:
        self._history = CallHistory(self._settings, self._idle_seconds)
        self._lock, self._is_auditing = RLock(), False
        self._postponed: deque[Callable[[], object]] = deque()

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
        label, may_refuse = None, self._refuse and response is None
        with self._contained("read a call"):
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
            label = self._audit(record, self._current_span())
            if label and not (may_refuse and _errors(label)):
                self._write(record, str(url or ""))
        if label and may_refuse and _errors(label):
            error = RequestRefusedError(_refusal(label))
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

    def _before_sending(self, call: HttpCall) -> bytes | HttpReply | None:
        """Return the refusal of a call, its trimmed body, or None to send it as it is."""
        body = None
        with self._contained("check a request"):
            if not (self._refuse or self._trim) or not (record := self._record(call, None)):
                return None
            if self._trim and not call.signed and (shorter := self._trimmed(record)):
                record["request"], body = shorter, dumps(shorter).encode()
            label = self._audit(record, self._current_span(), preview=True) if self._refuse else None
            if label and _errors(label):
                # SDKs retry an exception from their transport, but raise at once for this status.
                message = _refusal(label)
                error = {"type": _REFUSED, "code": _REFUSED, "message": message}
                return HttpReply(400, dumps({"error": error, "message": message}).encode())
        return body

    def _after_sending(self, call: HttpCall, reply: HttpReply | None, span: "Span | None") -> None:
        with self._lock:
            # The garbage collector ends an abandoned stream at any moment, even in the middle of an audit.
            if self._is_auditing:
                self._postponed.append(partial(self._after_sending, call, reply, span))
                return
        with self._contained("read a call"):
            if record := self._record(call, reply):
                self._write(record, call.url, call.credentials)
                self._audit(record, span)

    def _record(self, call: HttpCall, reply: HttpReply | None) -> Object | None:
        body = model_request(call, self._bodies.parse)
        return None if body is None else unblanked_record(call, body, reply)

    def _trimmed(self, record: Object) -> Any:
        """Return the trimmed request, or None if it stays as it is."""
        with self._contained("trim a request"):
            with self._exclusive():
                result = self._history.trimmed(record, None if self._trim is True else self._trim)
            # `trim` turns a bare prompt into a chat request, which the same endpoint would not take.
            if result and result.actions and result.before.call.body == record["request"]:
                return result.body
        return None

    def _audit(self, record: Object, span: "Span | None", *, preview: bool = False) -> Label | None:
        """Return a call's label, and report it. A preview is reported only if it has an error, and so is the last."""
        label = None
        with self._contained("audit a call"):
            with self._exclusive():
                label = self._history.add(record, preview=preview)
                is_final = not preview or _errors(label)
                new = self._history.unreported(label) if is_final else []
            # The app's own code runs outside the lock, as it may be slow or make calls of its own.
            if is_final:
                self._report(label, new, span)
        with suppress(IndexError):
            while not self._is_auditing:
                self._postponed.popleft()()
        return label

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        """Surround each use of the history. Other threads wait, but this one could only be waiting for itself."""
        with self._lock:
            if self._is_auditing:
                raise CtxauditError("it was made in the middle of another call's audit")
            try:
                self._is_auditing = True
                yield
            finally:
                self._is_auditing = False

    def _report(self, label: Label, new: list[Finding], span: "Span | None") -> None:
        with self._contained("log a finding"):
            for finding in new:
                if _LOGGER.isEnabledFor(level := _LEVELS[finding.severity]):
                    fields = {"rule": finding.rule, "fingerprint": finding.fingerprint}
                    _LOGGER.log(level, "call %d: %s", label.call.number, _described(finding), extra=fields)
        if span:
            with self._contained("annotate a span"):
                annotate(span, label)
        if self._on_label:
            with self._contained("run on_label"):
                self._on_label(label)

    def _write(self, record: Object, url: str, credentials: frozenset[str] = frozenset()) -> None:
        if self._log:
            with self._contained("write its log"):
                append_record(self._log, without_keys(record, url, credentials))

    @contextmanager
    def _contained(self, task: str) -> Iterator[None]:
        """Log an exception, once for each task and class, in place of letting it reach the app."""
        try:
            yield
        except Exception as error:
            if (fault := (task, type(error))) not in self._faults:
                self._faults.add(fault)
                with suppress(Exception):
                    # Any other exception's text might quote the request.
                    cause = _one_line(str(error)) if isinstance(error, CtxauditError) else type(error).__name__
                    _LOGGER.warning("ctxaudit could not %s: %s", task, cause)


class _GuardObserver(HttpObserver):
    """Passes the hook's calls to a guard, each with the span that was current when it started."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._in_flight: OrderedDict[int, tuple[float, Span | None, bool]] = OrderedDict()
        """The start, the span and whether it was refused, for each call that has either.

        Two calls may start at the same time, so the key is the identity of the start, which the entry keeps alive.
        """

    def before(self, call: HttpCall) -> bytes | HttpReply | None:
        decision, span = self._guard._before_sending(call), self._guard._current_span()
        if (is_refused := isinstance(decision, HttpReply)) or span:
            self._in_flight[id(call.started)] = call.started, span, is_refused
            # A call that another observer stops never ends.
            if len(self._in_flight) > _MOST_IN_FLIGHT:
                self._in_flight.popitem(last=False)
        return decision

    def before_other(self, url: str) -> None:
        with self._guard._contained("audit a call"):
            if prompts_a_model(url):
                raise CtxauditError("its body is compressed or streamed")

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        _, span, is_refused = self._in_flight.pop(id(call.started), (0, None, False))
        if not is_refused:
            self._guard._after_sending(call, reply, span)


def _without_unset(body: Any) -> Any:
    if not isinstance(body, Mapping):
        return body
    return {name: value for name, value in body.items() if type(value).__name__ not in _UNSET}


def _is_http_client(value: object) -> bool:
    classes = {(kind.__module__.partition(".")[0], kind.__name__) for kind in type(value).__mro__}
    return not classes.isdisjoint({("httpx", "BaseClient"), ("httpx2", "BaseClient"), ("aiohttp", "ClientSession")})


def _errors(label: Label) -> list[Finding]:
    return [finding for finding in label.findings if finding.severity is Severity.ERROR]


def _refusal(label: Label) -> str:
    return f"ctxaudit refused to send this request. {' '.join(map(_described, _errors(label)))}"


def _described(finding: Finding) -> str:
    """Return a finding without its evidence, which quotes the request."""
    place = f" at {format_path(finding.path)}" if finding.path else ""
    return _one_line(f"{finding.rule}{place}: {finding.message} Fix: {finding.fix}.")


def _one_line(text: str) -> str:
    """Return a text with secrets masked, and with no character that could forge a line of the app's log."""
    return "".join(character if character.isprintable() else " " for character in mask(text))


def _reset_after_fork() -> None:
    """A child has only one of its parent's threads, and must not use the parent's locks or temporary files."""
    for guard in list(_guards):
        guard._start_afresh()


_guards: WeakSet[Guard] = WeakSet()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_reset_after_fork)

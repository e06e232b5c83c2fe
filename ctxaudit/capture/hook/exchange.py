"""Shows one request and its reply to the observers, whichever HTTP client sends it."""

from __future__ import annotations

import re
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from typing import Any, NamedTuple

from .headers import api_version_in, credentials_in, signs_body

# A cheap first test, which spares the program's other traffic from being copied.
_JSON_OBJECT = re.compile(rb"\s*\{")
_CALL_FIELD = re.compile(rb'"(?:model|messages?|contents|input|prompt)"\s*:')


class HttpCall(NamedTuple):
    """A POST of a JSON object that may be a call to a model."""

    url: str
    body: bytes
    started: float
    """In seconds since the epoch."""
    credentials: frozenset[str] = frozenset()
    """The keys that its headers held, to be blanked wherever a body quotes them. No header itself is kept."""
    signed: bool = False
    """Whether a signature covers the body, so that the server would refuse a changed one."""
    api_version: str | None = None
    """The date in the `anthropic-version` header, which decides what Anthropic's API accepts."""

    @classmethod
    def of(cls, url: str, body: bytes, headers: Iterable[tuple[Any, Any]]) -> HttpCall:
        """Return a call that starts now."""
        headers = list(headers)
        return cls(url, body, time.time(), credentials_in(headers), signs_body(headers), api_version_in(headers))


class HttpReply(NamedTuple):
    status: int
    body: bytes
    """Decompressed. For a stream, as much of it as the program read."""
    content_type: str = "application/json"


class HttpObserver:
    """Subclasses override any method. An exception that one raises is logged, and never reaches the program."""

    def before(self, call: HttpCall) -> bytes | HttpReply | BaseException | None:
        """Return None to send the call, another body to send, a reply to give unsent, or an exception to raise."""
        return None

    def before_other(self, url: str) -> BaseException | None:
        """Return an exception to stop a POST that is no `HttpCall`, such as a form or a compressed body."""
        return None

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        """Receive the call as it was sent, and its reply if one came. This runs before the program's read ends."""


# Each entry is an observer and the client that it is limited to, if any. The entry goes when that client does.
_observers: dict[object, tuple[HttpObserver, weakref.ref[object] | None]] = {}
# One client may send through another, or call itself to retry. The inner call has the same body, and is not shown.
_body_being_sent: ContextVar[bytes | None] = ContextVar("body_being_sent", default=None)


def add_observer(observer: HttpObserver, client: object) -> Callable[[], None]:
    def remove() -> None:
        _observers.pop(remove, None)

    _observers[remove] = (observer, None if client is None else weakref.ref(client, lambda _: remove()))
    return remove


@contextmanager
def contained() -> Iterator[None]:
    """Log an exception, in place of letting it reach the program."""
    try:
        yield
    except Exception as error:
        with suppress(Exception):
            import logging

            # The exception's own text might quote a request.
            logging.getLogger("ctxaudit").warning("ctxaudit could not observe a call (%s)", type(error).__name__)


class Outgoing(NamedTuple):
    """What a client is about to send."""

    method: str
    url: str
    body: object
    headers: Iterable[tuple[Any, Any]]


def begin(client: object, describe: Callable[[], Outgoing]) -> Exchange | None:
    """Show a request to the observers. Return None if it is not one for them, and raise if one of them refuses it."""
    exchange, refusal = None, None
    with contained():
        entries = _observers.copy().values()
        # An observer of both the process and this client is shown the call once.
        observers = {id(observer): observer for observer, only in entries if only is None or only() is client}
        if observers and (request := describe()).method.upper() == "POST":
            if call := _call_of(request):
                exchange = Exchange(call, list(observers.values()))
                refusal = exchange.refusal
            elif _body_being_sent.get() is None:
                refusal = next(filter(None, (one.before_other(request.url) for one in observers.values())), None)
    if refusal:
        raise refusal
    return exchange


def _call_of(request: Outgoing) -> HttpCall | None:
    body = request.body.encode(errors="replace") if isinstance(request.body, str) else request.body
    if not isinstance(body, bytes) or body == _body_being_sent.get():
        return None
    if not (_JSON_OBJECT.match(body) and _CALL_FIELD.search(body)):
        return None
    return HttpCall.of(request.url, body, request.headers)


class Exchange:
    """Holds what the observers decided about a call, and collects its reply for them."""

    def __init__(self, call: HttpCall, observers: list[HttpObserver]) -> None:
        self.call = call
        self.replaced = False
        self.answer: HttpReply | None = None
        self.refusal: BaseException | None = None
        self.decompress: Callable[[bytes], bytes] = bytes
        self._waiting: list[HttpObserver] = []
        self._head: HttpReply | None = None
        self._chunks: list[bytes] = []
        self._finalizer: weakref.finalize[[], object] | None = None
        for observer in observers:
            if not (self.answer or self.refusal):
                self._ask(observer)

    def _ask(self, observer: HttpObserver) -> None:
        self._waiting.append(observer)
        with contained():
            decision = observer.before(self.call)
            if isinstance(decision, bytes):
                self.call, self.replaced = self.call._replace(body=decision), True
            elif isinstance(decision, HttpReply):
                self.answer = decision
            elif isinstance(decision, BaseException):
                self.refusal = decision

    @contextmanager
    def sending(self) -> Iterator[None]:
        """Surround the client's own sending. If that fails, the call ends without a reply."""
        token = _body_being_sent.set(self.call.body)
        try:
            yield
        except BaseException:
            self.finish()
            raise
        finally:
            # A task that is abandoned gets closed from another context, where there is nothing to reset.
            with suppress(ValueError):
                _body_being_sent.reset(token)

    def receive(self, response: object, status: int, content_type: str) -> None:
        """Start copying a reply. If the program abandons `response`, the call ends when that is freed or at exit."""
        self._head = HttpReply(status, b"", content_type)
        self._finalizer = weakref.finalize(response, self.finish)

    def add(self, chunk: bytes) -> bytes:
        self._chunks.append(chunk)
        return chunk

    def finish(self) -> None:
        """Tell the observers how the call ended. Only the first use does anything."""
        observers, self._waiting = self._waiting, []
        if not observers:
            return
        if self._finalizer:
            self._finalizer.detach()
        reply = self._head
        if reply:
            with contained():
                reply = reply._replace(body=self.decompress(b"".join(self._chunks)))
        self._chunks.clear()
        for observer in observers:
            with contained():
                observer.after(self.call, reply)

    def finish_on(self, target: object, method: str) -> None:
        """End the call when the program calls this method of `target`."""
        original = getattr(target, method)

        @wraps(original)
        def finishing(*args: Any, **options: Any) -> Any:
            self.finish()
            return original(*args, **options)

        setattr(target, method, finishing)

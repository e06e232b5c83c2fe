"""A guard's observer of HTTP calls, which trims or refuses each request and has each ended call audited."""

from collections import OrderedDict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply
from ctxaudit.capture.monitor import Monitor, refusal_of
from ctxaudit.capture.records import model_request, prompts_a_model, unblanked_record
from ctxaudit.context import CtxauditError
from ctxaudit.context.values import Object, dumps
from ctxaudit.formats.incremental_json import GrowingLines

if TYPE_CHECKING:
    from opentelemetry.trace import Span

_MOST_IN_FLIGHT = 10_000
_REFUSED = "ctxaudit_refused"


class Interceptor(HttpObserver):
    def __init__(self, monitor: Monitor, refuse: bool, trim: int, current_span: Callable[[], "Span | None"]) -> None:
        self._monitor, self._refuse, self._trim, self._current_span = monitor, refuse, trim, current_span
        self._bodies = GrowingLines()
        self._in_flight: OrderedDict[int, tuple[float, Span | None, bool]] = OrderedDict()
        """The start, the span and whether it was refused, for each call that has a span or was refused.

        Two calls may start at the same time, so the key is the identity of the start, which the entry keeps alive.
        """

    def before(self, call: HttpCall) -> bytes | HttpReply | None:
        decision, span = None, self._current_span()
        with self._monitor.contained("check a request"):
            decision = self._decision(call, span) if self._refuse or self._trim else None
        if (is_refused := isinstance(decision, HttpReply)) or span:
            self._in_flight[id(call.started)] = call.started, span, is_refused
            # A call that another observer stops never ends.
            if len(self._in_flight) > _MOST_IN_FLIGHT:
                self._in_flight.popitem(last=False)
        return decision

    def _decision(self, call: HttpCall, span: "Span | None") -> bytes | HttpReply | None:
        """Return the refusal of a call, its trimmed body, or None to send it as it is."""
        if not (record := self._record(call, None)):
            return None
        body, budget = None, None if self._trim is True else self._trim
        if self._trim and not call.signed and (shorter := self._monitor.trimmed(record, budget)):
            record["request"], body = shorter, dumps(shorter).encode()
        if self._refuse and (message := refusal_of(self._monitor.audit(record, span, preview=True))):
            # SDKs retry an exception from their transport, but raise at once for this status.
            error = {"type": _REFUSED, "code": _REFUSED, "message": message}
            return HttpReply(400, dumps({"error": error, "message": message}).encode())
        return body

    def before_other(self, url: str) -> None:
        with self._monitor.contained("audit a call"):
            if prompts_a_model(url):
                raise CtxauditError("its body is compressed or streamed")

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        _, span, is_refused = self._in_flight.pop(id(call.started), (0, None, False))
        audit = partial(self._audit, call, reply, span)
        # The garbage collector ends an abandoned stream at any moment, even in the middle of an audit.
        if not is_refused and not self._monitor.postpone(audit):
            audit()

    def _audit(self, call: HttpCall, reply: HttpReply | None, span: "Span | None") -> None:
        with self._monitor.contained("read a call"):
            if record := self._record(call, reply):
                self._monitor.write(record, call.url, call.credentials)
                self._monitor.audit(record, span)

    def _record(self, call: HttpCall, reply: HttpReply | None) -> Object | None:
        body = model_request(call, self._bodies.parse)
        return None if body is None else unblanked_record(call, body, reply)

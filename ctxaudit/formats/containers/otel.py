"""OpenTelemetry spans and log records, whichever convention they follow."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ctxaudit.context import Envelope, Section
from ctxaudit.formats.containers.common.conventions import record_of
from ctxaudit.formats.containers.common.entries import entries
from ctxaudit.formats.containers.common.message_pool import MessagePool
from ctxaudit.formats.containers.common.span_roles import kind_of, set_role
from ctxaudit.formats.containers.common.span_tree import Node, calls_in
from ctxaudit.formats.containers.common.spans import Span, SpanEvent, spans_in
from ctxaudit.formats.containers.common.tracer_payloads import set_times
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    pool, nodes = MessagePool(), dict[str, Node]()
    # Content may be in log records, which come before or after their span, or without it.
    without_messages: dict[str, Span] = {}
    log_events: defaultdict[str, list[SpanEvent]] = defaultdict(list)
    for number, span in enumerate(span for at, value in entries(documents, source) for span in spans_in(value, at)):
        name = span.id or f"#{number}"
        if not span.is_log:
            nodes[name] = node = _node(name, span, pool)
            if node.record and node.record.switch:
                without_messages[name] = span
        elif span.events[0].name.startswith("gen_ai."):
            log_events[name].append(SpanEvent(span.events[0].name, pool.share(span.events[0].fields)))
            without_messages.setdefault(name, span._replace(events=[]))
    for name, events in log_events.items():
        span = without_messages[name]
        if name not in nodes or not span.is_log:
            nodes.setdefault(name, Node(name, trace=span.trace)).record = _record(span, events, pool)
    if nodes and not any(node.record for node in nodes.values()):
        raise source.error("none of its spans is a call to a model")
    return calls_in(nodes.values())


def _node(name: str, span: Span, pool: MessagePool) -> Node:
    node = Node(name, span.parent, span.trace, span.scope)
    set_role(node, span.attributes, span.name)
    if kind_of(span.attributes) == "call":
        node.record = _record(span, [], pool)
    return node


def _record(span: Span, logged: list[SpanEvent], pool: MessagePool) -> LogRecord:
    envelope = Envelope(span.at, id=span.id)
    set_times(envelope, span.start, span.end)
    record = record_of(envelope, span.attributes, span.events + logged, dropped=span.dropped)
    if span.scope == "agentscope" and "gen_ai.input.messages" in span.attributes:
        # AgentScope sends hints that its spans leave out.
        envelope.omitted |= {Section.SYSTEM}
    record.body = pool.share(record.body)
    return record

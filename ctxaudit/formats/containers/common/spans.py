"""Spans and log records in each exporter's envelope: OTLP, the console's, Jaeger's, Zipkin's, Phoenix's, MLflow's."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_objects, as_str, decoded, dig, first
from ctxaudit.formats.containers.common import attribute_names as names
from ctxaudit.formats.containers.common.dotted_names import flattened

_REMOTE_PARENT = 0x200
_COLUMN = "attributes."


class SpanEvent(NamedTuple):
    """A span's event, or a log record."""

    name: str
    fields: Object


class Span(NamedTuple):
    at: Location
    id: str | None
    parent: str | None
    trace: str | None
    name: str
    scope: str | None
    start: Any
    end: Any
    attributes: Object
    events: list[SpanEvent]
    dropped: bool
    """The SDK's limit has removed some of its attributes."""
    is_log: bool
    """This is a log record, and so one event of the span that it names."""


def spans_in(value: Object, at: Location) -> Iterator[Span]:
    resources = first(value, "resourceSpans", "resource_spans", "batches", "resourceLogs", "resource_logs")
    if resources is None:
        spans = as_list(value.get("spans") or dig(value, "data", "spans")) or [value]
        yield from (_span(as_object(span), at, None) for span in spans)
    for resource in as_objects(resources):
        scopes = first(resource, "scopeSpans", "scope_spans", "instrumentationLibrarySpans", "scopeLogs", "scope_logs")
        for scope in as_objects(scopes):
            for span in as_list(first(scope, "spans", "logRecords", "log_records")):
                yield _span(as_object(span), at, as_str(dig(scope, "scope", "name")))


def _span(span: Object, at: Location, scope: str | None) -> Span:
    fields, attributes = {**span, **as_object(span.get("context"))}, _span_attributes(span)
    name = as_str(first(span, "name", "operationName")) or ""
    start, end = _times(span)
    is_log = bool(span.keys() & {"body", "eventName", "event_name", "observedTimeUnixNano"})
    events = [span] if is_log else as_list(first(span, "events", "logs"))
    return Span(
        at,
        id=_id(first(fields, "spanId", "span_id", "spanID", "context.span_id", "id")),
        parent=_parent(span),
        trace=_id(first(fields, "traceId", "trace_id", "traceID", "context.trace_id")),
        name=name,
        scope=scope or as_str(attributes.get("otel.scope.name")) or name,
        start=start,
        end=end,
        attributes={} if is_log else attributes,
        events=[_event(as_object(event)) for event in events],
        dropped=bool(as_count(first(span, "droppedAttributesCount", "dropped_attributes_count"))),
        is_log=is_log,
    )


def _parent(span: Object) -> str | None:
    """Return the parent's id. A parent in another process gives None, as it is not missing from this file."""
    if (as_count(span.get("flags")) or 0) & _REMOTE_PARENT:
        return None
    named = first(span, "parentSpanId", "parent_span_id", "parent_id", "parentId")
    return _id(named or dig(span, "references", 0, "spanID"))


def _times(span: Object) -> tuple[Any, Any]:
    start = first(span, "startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
    end = first(span, "endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    if end is None and "duration" in span and (epoch := as_count(start)):
        end = epoch + (as_count(span["duration"]) or 0)
    return start or first(span, "timeUnixNano", "observedTimeUnixNano"), end


def _span_attributes(span: Object) -> Object:
    attributes = _attributes(first(span, "attributes", "tags"))
    # Phoenix's data frames have a column for each attribute.
    attributes |= {key.removeprefix(_COLUMN): value for key, value in span.items() if key.startswith(_COLUMN) and value}
    if kind := as_str(span.get("span_kind")):
        attributes.setdefault("openinference.span.kind", kind)
    if names.MLFLOW_KIND in attributes:
        # MLflow writes every value as JSON, so that a string comes in quotes.
        attributes = {key: decoded(value) for key, value in attributes.items()}
        attributes.update(flattened(as_object(attributes.get(names.MLFLOW_USAGE)), f"{names.MLFLOW_USAGE}."))
    return attributes


def _event(event: Object) -> SpanEvent:
    attributes, body = _attributes(first(event, "attributes", "fields")), event.get("body")
    body = _value(body) if dig(body, "kvlistValue") or dig(body, "stringValue") else body
    name = first(event, "eventName", "event_name", "name") or first(attributes, "event.name", "event")
    content = decoded(attributes.get("gen_ai.event.content") or body)
    return SpanEvent(as_str(name) or "", {**attributes, **as_object(content)})


def _id(value: Any) -> str | None:
    text = (as_str(value) or "").removeprefix("0x")
    return text if text.strip("0") else None


def _attributes(given: Any) -> Object:
    if isinstance(given, list):
        return {key: _value(pair.get("value")) for pair in given if (key := as_str(dig(pair, "key")))}
    attributes = as_object(decoded(given))
    # Phoenix nests what the conventions write with dots.
    return dict(flattened(attributes) if attributes.keys() & {"llm", "gen_ai", "openinference"} else attributes)


def _value(value: Any) -> Any:
    """Return the plain value of an OTLP `AnyValue`."""
    if not isinstance(value, dict):
        return value
    kind, inner = next(iter(value.items()), ("", None))
    if kind.startswith("array"):
        return list(map(_value, as_list(dig(inner, "values"))))
    if kind.startswith("kvlist"):
        return _attributes(as_list(dig(inner, "values")))
    return as_count(inner) if kind.startswith("int") else inner

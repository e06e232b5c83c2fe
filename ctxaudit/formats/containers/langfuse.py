"""Langfuse traces and observations, as its pages download them and as its API and exports list them."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location, Usage
from ctxaudit.context.values import Object, as_count, as_object, as_str, as_text, decoded, dig, first
from ctxaudit.formats.containers.common.conventions import parameters_of, record_of
from ctxaudit.formats.containers.common.entries import entries, entries_under, inside
from ctxaudit.formats.containers.common.message_pool import MessagePool
from ctxaudit.formats.containers.common.span_roles import kind_of, set_role
from ctxaudit.formats.containers.common.span_tree import Node, calls_in
from ctxaudit.formats.containers.common.tracer_payloads import set_times, traced_record
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_EVENT_CONTENT = "gen_ai.event.content"
_SWITCH = "export the observations with their input and output"


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    pool, nodes = MessagePool(), list[Node]()
    for at, value in entries(documents, source):
        trace = as_object(value.get("trace")) or value
        for place, observation in (
            entries_under(value, at, "observations") if "observations" in value else [(at, value)]
        ):
            node = _node(observation, trace, place, f"#{len(nodes)}")
            if node.record:
                node.record.body = pool.share(node.record.body)
            nodes.append(node)
    if not any(node.record for node in nodes):
        raise source.error(f"it has no observation of type GENERATION; {_SWITCH}")
    return calls_in(nodes)


def _node(observation: Object, trace: Object, at: Location, fallback_id: str) -> Node:
    metadata, name = as_object(decoded(observation.get("metadata"))), as_text(observation.get("name"))
    # An observation that came in as a span keeps that span's attributes.
    attributes = as_object(decoded(metadata.get("attributes")))
    kind = as_text(observation.get("type")).lower()
    node = Node(
        as_str(observation.get("id")) or fallback_id,
        as_str(first(observation, "parentObservationId", "parent_observation_id")) or None,
        as_str(first(observation, "traceId", "trace_id")),
        as_str(dig(decoded(metadata.get("scope")), "name")) or name,
    )
    set_role(node, {"langfuse.observation.type": kind, **attributes, "metadata": metadata}, name)
    node.session = node.session or as_str(first(trace, "sessionId", "session_id"))
    node.user = node.user or as_str(first(trace, "userId", "user_id"))
    if kind == "generation" and kind_of(attributes) in ("", "call"):
        node.record = _record(observation, attributes, Envelope(inside(at, "input"), id=node.id))
    return node


def _record(observation: Object, attributes: Object, envelope: Envelope) -> LogRecord:
    envelope.model = as_str(first(observation, "model", "providedModelName", "provided_model_name"))
    set_times(envelope, first(observation, "startTime", "start_time"), first(observation, "endTime", "end_time"))
    parameters = as_object(decoded(first(observation, "modelParameters", "model_parameters")))
    # Langfuse copies `gen_ai.system`, which names the provider, into the parameters.
    if re.fullmatch(r"[\w.-]+", as_text(parameters.get("system")), re.ASCII):
        parameters = {**parameters, "system": None}
    given, output = _unwrapped(observation.get("input")), _unwrapped(observation.get("output"))
    record = traced_record(envelope, given, output, {**parameters, **parameters_of(attributes)}, _usage(observation))
    if record is None:
        record = record_of(envelope, attributes, ())
        record.switch = record.switch and _SWITCH
    if record.reply:
        record.reply.id = record.reply.id or as_str(attributes.get("gen_ai.response.id"))
        record.reply.usage = record.reply.usage if record.reply.usage.input else _usage(observation)
    return record


def _unwrapped(given: Any) -> Any:
    """Return an input or output without the span events in which Semantic Kernel wraps each message."""
    value = decoded(given)
    if dig(value, 0, _EVENT_CONTENT):
        return list(map(_unwrapped, value))
    content = as_object(decoded(dig(value, _EVENT_CONTENT)))
    return content.get("message") or content or given


def _usage(observation: Object) -> Usage:
    """Return the usage. Langfuse lists fresh and cached input apart, so all keys with `input` are added up."""
    details = as_object(decoded(first(observation, "usageDetails", "usage_details") or observation.get("usage")))

    def total(*words: str) -> int | None:
        return sum(as_count(count) or 0 for key, count in details.items() if any(w in key for w in words)) or None

    return Usage(total("input"), total("output"), total("cache_read", "cached"), total("cache_creation", "cache_write"))

"""LangSmith runs: exported, nested in `child_runs`, or as the posts and patches of its ingest API."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location, Usage
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, dig, first
from ctxaudit.formats.containers.common.entries import entries, entries_under
from ctxaudit.formats.containers.common.message_pool import MessagePool
from ctxaudit.formats.containers.common.span_tree import Node, calls_in
from ctxaudit.formats.containers.common.tracer_payloads import reply_with, request_body, set_times, traced_record
from ctxaudit.formats.containers.common.unlogged import without_content
from ctxaudit.formats.dialects.detect import framework_of, langchain_role
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_SWITCH = "unset LANGSMITH_HIDE_INPUTS"
_KEPT_FIELDS = (
    "name",
    "run_type",
    "parent_run_id",
    "trace_id",
    "start_time",
    "end_time",
    "outputs",
    "prompt_tokens",
    "completion_tokens",
)


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    pool, runs = MessagePool(), dict[str, Object]()
    for at, value in entries(documents, source):
        for place, run in _runs(value, at, None):
            if name := as_str(run.get("id")):
                _update(runs.setdefault(name, {"at": place}), run, pool)
            else:
                source.on_problem(source.error("a LangSmith run with no `id`", at.line))
    if not any(run.get("run_type") == "llm" for run in runs.values()):
        raise source.error("it has no run of type `llm`; export the child runs too")
    return calls_in(_node(name, run, runs) for name, run in runs.items())


def _runs(value: Object, at: Location, parent: Any) -> Iterator[tuple[Location, Object]]:
    if not value.keys() & {"post", "patch"}:
        yield at, {**value, "parent_run_id": value.get("parent_run_id") or parent}
    for key in ("post", "patch", "child_runs"):
        for place, run in entries_under(value, at, key):
            yield from _runs(run, place, value.get("id"))


def _update(merged: Object, run: Object, pool: MessagePool) -> None:
    """Add a post or a patch to what is known of its run, keeping only what the calls need."""
    merged.update((key, run[key]) for key in _KEPT_FIELDS if run.get(key))
    for key in ("metadata", "invocation_params"):
        merged[key] = {**merged.get(key, {}), **pool.share(as_object(dig(run, "extra", key)))}
    if body := request_body(run.get("inputs")):
        merged.update(body=pool.share(body), flattened="prompts" in as_object(run["inputs"]))
    if merged.get("run_type") not in (None, "llm"):
        merged["outputs"] = {"tool_call_id": _tool_call_id(merged.get("outputs"))}


def _tool_call_id(outputs: Any) -> Any:
    message = as_object(dig(outputs, "output") or outputs)
    return message.get("tool_call_id") or dig(message, "kwargs", "tool_call_id")


def _node(name: str, run: Object, runs: dict[str, Object]) -> Node:
    metadata = run["metadata"]
    node = Node(
        name,
        as_str(run.get("parent_run_id")),
        as_str(run.get("trace_id")),
        as_str(run.get("name")),
        session=as_str(first(metadata, "thread_id", "session_id", "conversation_id")),
        user=as_str(metadata.get("user_id")),
        agent=as_str(metadata.get("lc_agent_name")),
    )
    if run.get("run_type") == "tool":
        node.tool, node.tool_call_id = node.writer or "tool", as_str(run["outputs"]["tool_call_id"])
    elif run.get("run_type") == "llm":
        node.record = _record(name, run, runs.get(node.parent or "", {}))
    return node


def _record(name: str, run: Object, parent: Object) -> LogRecord:
    metadata, parameters, body = run["metadata"], run["invocation_params"], run.get("body")
    envelope = Envelope(
        run["at"],
        id=name,
        model=as_str(metadata.get("ls_model_name") or first(parameters, "model", "model_name")),
        provider=as_str(metadata.get("ls_provider")),
    )
    set_times(envelope, run.get("start_time"), run.get("end_time"))
    usage = Usage(as_count(run.get("prompt_tokens")), as_count(run.get("completion_tokens")))
    if body and run["flattened"]:
        body = {**body, "messages": _structured(body["messages"], as_list(dig(parent, "body", "messages")))}
    return traced_record(envelope, body, run.get("outputs"), parameters, usage) or without_content(
        envelope, reply_with(run.get("outputs"), usage), _SWITCH
    )


def _structured(flattened: Any, state: list[Any]) -> Any:
    """Return the enclosing node's messages if they are the same turns, as a flattened prompt has lost its ids."""
    lines = as_list(flattened)
    lead = len(lines) - len(state)
    if lead >= 0 and state and all(framework_of(message) == "langchain" for message in state + lines):
        roles = list(map(langchain_role, lines))
        if roles == ["system"] * lead + list(map(langchain_role, state)):
            return lines[:lead] + state
    return flattened

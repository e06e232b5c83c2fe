"""The trajectories of SWE-agent and mini-swe-agent: chat messages, whose commands may be written in their text."""

import re
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_list, as_object, as_objects, as_str, as_text, decoded, dig, first
from ctxaudit.formats.containers.common.entries import Entries, entries_under
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import AgentHistory, Transcript, transcript_reader

_FENCED = re.compile(r"```(?:\w*bash\w*)\s*\n(.*?)\n```|<mswea_bash_command>(.*?)</mswea_bash_command>", re.DOTALL)
_SENT_KEYS = ("role", "content", "tool_calls", "tool_call_id", "reasoning_content", "thinking_blocks")


@transcript_reader("swe-agent", "a trajectory of SWE-agent")
def read(entries: Entries, transcript: Transcript) -> None:
    loose = []
    for at, entry in entries:
        if attempts := entries_under(entry, at, "attempts"):
            for place, attempt in attempts:
                _trajectory(transcript, place, attempt)
        elif entry.keys() & {"history", "messages"}:
            _trajectory(transcript, at, entry)
        else:
            loose.append((at, entry))
    _run(transcript.thread(conversation_id=transcript.source.name), loose, [])


def _trajectory(transcript: Transcript, at: Location, run: Object) -> None:
    key, info = "history" if "history" in run else "messages", as_object(run.get("info"))
    version = as_str(first(info, "swe_agent_version", "mini_version"))
    thread = transcript.thread(conversation_id=f"{at}{at.path or ''}", harness_version=version)
    if key == "messages":
        thread.envelope.harness = "mini-swe-agent"
    configured = dig(decoded(run.get("replay_config")), "agent", "model", "name")
    thread.use_model(configured or dig(info, "config", "model", "model_name"))
    queries = [as_objects(dig(step, "query")) for step in as_list(run.get("trajectory"))]
    _run(thread, entries_under(run, at, key), queries)


def _run(thread: AgentHistory, messages: list[tuple[Location, Object]], queries: list[list[Object]]) -> None:
    """Add one run. `queries` are the messages as each call was sent them, with old results shortened."""
    listed = [message for _, message in messages]
    uses_tools = any(message.get("tool_calls") or message.get("type") == "function_call_output" for message in listed)
    thread.unlogged, sent = DEFINITIONS if uses_tools else frozenset(), iter(queries)
    items = _items(listed)
    for index, ((at, message), item) in enumerate(zip(messages, items, strict=True)):
        if item is None:
            thread.unknown(first(message, "role", "type"), {} if message.get("role") == "exit" else message)
        elif item["role"] != "assistant" or message.get("is_demo"):
            # A response that could not be parsed is billed, but logged only inside the error message that follows.
            if rejected := as_object(dig(message, "extra", "response")):
                answer = as_object(dig(rejected, "choices", 0, "message"))
                thread.begin(at, {**answer, "usage": rejected.get("usage")}, call_id=rejected.get("id"))
            thread.append(item)
        else:
            query = next(sent, [])
            if len(query) == index and (shortened := _shortened(query, listed, items)):
                thread.restart(shortened, compacted=False)
            response = as_object(dig(message, "extra", "response")) or message
            thread.use_model(response.get("model"))
            body = {**item, "usage": response.get("usage")}
            thread.begin(at, body, dig(message, "extra", "timestamp"), response.get("id"))
            thread.append(item)


def _shortened(query: list[Object], listed: list[Object], items: list[Object | None]) -> list[Object]:
    """Return the messages of a query, or nothing if they are the history unchanged."""
    if all(_texts(sent) == _texts(kept) for sent, kept in zip(query, listed, strict=False)):
        return []
    return [item for item in _items(query) if item]


def _texts(message: Object) -> list[Any]:
    return [dig(part, "text") for part in parts.text(message.get("content"))]


def _items(messages: list[Object]) -> list[Object | None]:
    """Return each message as it was sent, or None for one of an unknown kind."""
    items: list[Object | None] = []
    call_id = None
    for index, message in enumerate(messages):
        item, answered_id, call_id = _as_chat(message), call_id, None
        if item and item["role"] == "assistant" and not item.get("tool_calls") and (command := _command(message)):
            call_id = f"call_{index}"
            before, _, after = "".join(map(as_text, _texts(message))).rpartition(command)
            item["content"] = [*parts.text(before + after), parts.tool_call(call_id, "bash", {"command": command})]
        elif item and item["role"] == "user" and answered_id:
            item["content"] = [parts.tool_result(answered_id, message.get("content"))]
        items.append(item)
    return items


def _as_chat(message: Object) -> Object | None:
    if message.get("type") == "function_call_output":
        return {"role": "tool", "content": message.get("output"), "tool_call_id": message.get("call_id")}
    if message.get("object") == "response":
        return {
            "role": "assistant",
            "content": [part for item in as_list(message.get("output")) for part in _output(item)],
        }
    if message.get("role") not in ("system", "user", "assistant", "tool"):
        return None
    item = {key: message[key] for key in _SENT_KEYS if message.get(key)}
    return {**item, "tool_call_id": call} if (call := dig(message, "tool_call_ids", 0)) else item


def _output(item: Any) -> list[Any]:
    return as_list(item.get("content")) if dig(item, "type") == "message" else [item]


def _command(message: Object) -> str | None:
    """Return the one command that a response's text asks to run."""
    written = "".join(map(as_text, _texts(message)))
    if stated := as_str(message.get("action") or dig(message, "extra", "actions", 0, "command")):
        return stated.strip() if stated.strip() in written else None
    found = _FENCED.findall(written)
    return "".join(found[0]).strip() if len(found) == 1 else None

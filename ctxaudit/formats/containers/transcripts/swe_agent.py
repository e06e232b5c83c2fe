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
    listed = [said for _, said in messages]
    uses_tools = any(said.get("tool_calls") or said.get("type") == "function_call_output" for said in listed)
    thread.unlogged, sent = DEFINITIONS if uses_tools else frozenset(), iter(queries)
    items = _items(listed)
    for index, ((at, said), item) in enumerate(zip(messages, items, strict=True)):
        if item is None:
            thread.unknown(first(said, "role", "type"), {} if said.get("role") == "exit" else said)
        elif item["role"] != "assistant" or said.get("is_demo"):
            # A response that could not be parsed is billed, but kept only with the complaint about it.
            if rejected := as_object(dig(said, "extra", "response")):
                answer = as_object(dig(rejected, "choices", 0, "message"))
                thread.begin(at, {**answer, "usage": rejected.get("usage")}, call_id=rejected.get("id"))
            thread.append(item)
        else:
            query = next(sent, [])
            if len(query) == index and (shortened := _shortened(query, listed, items)):
                thread.restart(shortened, compacted=False)
            response = as_object(dig(said, "extra", "response")) or said
            thread.use_model(response.get("model"))
            body = {**item, "usage": response.get("usage")}
            thread.begin(at, body, dig(said, "extra", "timestamp"), response.get("id"))
            thread.append(item)


def _shortened(query: list[Object], listed: list[Object], items: list[Object | None]) -> list[Object]:
    """Return the messages of a query, or nothing if they are the history unchanged."""
    if all(_words(sent) == _words(kept) for sent, kept in zip(query, listed, strict=False)):
        return []
    return [item for item in _items(query) if item]


def _words(said: Object) -> list[Any]:
    return [dig(part, "text") for part in parts.text(said.get("content"))]


def _items(messages: list[Object]) -> list[Object | None]:
    """Return each message as it was sent, or None for one of an unknown kind."""
    items: list[Object | None] = []
    asked = None
    for index, said in enumerate(messages):
        item, answers, asked = _as_chat(said), asked, None
        if item and item["role"] == "assistant" and not item.get("tool_calls") and (command := _command(said)):
            asked = f"call_{index}"
            before, _, after = "".join(map(as_text, _words(said))).rpartition(command)
            item["content"] = [*parts.text(before + after), parts.tool_call(asked, "bash", {"command": command})]
        elif item and item["role"] == "user" and answers:
            item["content"] = [parts.tool_result(answers, said.get("content"))]
        items.append(item)
    return items


def _as_chat(said: Object) -> Object | None:
    if said.get("type") == "function_call_output":
        return {"role": "tool", "content": said.get("output"), "tool_call_id": said.get("call_id")}
    if said.get("object") == "response":
        return {
            "role": "assistant",
            "content": [part for item in as_list(said.get("output")) for part in _output(item)],
        }
    if said.get("role") not in ("system", "user", "assistant", "tool"):
        return None
    item = {key: said[key] for key in _SENT_KEYS if said.get(key)}
    return {**item, "tool_call_id": call} if (call := dig(said, "tool_call_ids", 0)) else item


def _output(item: Any) -> list[Any]:
    return as_list(item.get("content")) if dig(item, "type") == "message" else [item]


def _command(said: Object) -> str | None:
    """Return the one command that a response's text asks to run."""
    written = "".join(map(as_text, _words(said)))
    if stated := as_str(said.get("action") or dig(said, "extra", "actions", 0, "command")):
        return stated.strip() if stated.strip() in written else None
    found = _FENCED.findall(written)
    return "".join(found[0]).strip() if len(found) == 1 else None

"""VS Code's chat sessions: an export, or the editor's own log of changes to the same object."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_list, as_object, as_objects, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import Entries, entries_under
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import AgentHistory, Transcript, message, transcript_reader
from ctxaudit.formats.source import InputFile

_INITIAL, _SET, _PUSH, _DELETE = range(4)


@transcript_reader("copilot-chat", "a chat session of VS Code")
def read(entries: Entries, transcript: Transcript) -> None:
    for at, session in _sessions(entries, transcript.source):
        name = as_str(session.get("sessionId")) or as_str(dig(session, "requests", 0, "requestId"))
        thread = transcript.thread(conversation_id=name)
        for place, request in entries_under(session, at, "requests"):
            _turn(thread, place, request)


def _sessions(entries: Entries, source: InputFile) -> list[tuple[Location, Object]]:
    sessions = []
    for at, entry in entries:
        if "requests" in entry or entry.get("kind") == _INITIAL:
            sessions.append((at, as_object(entry.get("v", entry))))
        elif not (sessions and _apply(entry, sessions[-1][1])):
            source.on_problem(source.error("a change that does not fit the session so far", at.line))
    return sessions


def _apply(change: Object, session: Object) -> bool:
    """Make one logged change to the session, and return whether that was possible."""
    with suppress(LookupError, TypeError, ValueError):
        *path, key = change["k"]
        holder = dig(session, *path)
        if change["kind"] == _PUSH:
            listed = holder[key] = as_list(dig(holder, key))
            listed[change.get("i", len(listed)) :] = as_list(change.get("v"))
        elif change["kind"] in (_SET, _DELETE):
            holder[key] = change.get("v")
        return change["kind"] in (_SET, _PUSH, _DELETE)
    return False


def _turn(thread: AgentHistory, at: Location, request: Object) -> None:
    metadata, time = as_object(dig(request, "result", "metadata")), request.get("timestamp")
    asked = request.get("message")
    if asked is None:
        thread.unknown("request", request)
        return
    thread.use_model(metadata.get("resolvedModel") or as_text(request.get("modelId")).removeprefix("copilot/"))
    if not thread.tip.before:
        thread.say("user", parts.hint(_rendered(metadata.get("renderedGlobalContext"))), time)
    thread.say("user", _rendered(metadata.get("renderedUserMessage")) or parts.text(dig(asked, "text") or asked), time)
    rounds = as_objects(metadata.get("toolCallRounds")) or _shown_reply(request)
    results = as_object(metadata.get("toolCallResults"))
    noted = [*as_list(metadata.get("summaries")), metadata.get("summary")]
    summaries = {as_text(dig(one, "toolCallRoundId")): dig(one, "text") for one in noted}
    for index, step in enumerate(rounds):
        # Only the last call of a turn has its input logged.
        usage = _usage(request, len(rounds)) if step is rounds[-1] else None
        call_id = step.get("id") or f"{request.get('requestId')}/{index}"
        content, answers = _round(step, results)
        thread.respond(at, content, step.get("timestamp") or time, call_id, usage)
        thread.say("user", answers)
        if summary := step.get("summary") or summaries.get(as_text(call_id)):
            thread.restart([message("user", parts.text(summary))])


def _round(step: Object, results: Object) -> tuple[list[Any], list[Any]]:
    """Return the parts of one response, and the results of its tool calls."""
    content, answers = list(parts.text(step.get("response"))), []
    for call in as_objects(step.get("toolCalls")):
        call_id = as_text(call.get("id"))
        content.append(parts.tool_call(call_id, call.get("name"), call.get("arguments"), answered=call_id in results))
        if call_id in results:
            answers.append(parts.tool_result(call_id, "".join(_strings(results[call_id]))))
    return content, answers


def _shown_reply(request: Object) -> list[Object]:
    """Return the reply as the editor showed it, for a turn whose calls are not logged one by one."""
    shown = as_objects(request.get("response"))
    texts = [part.get("value") for part in shown if "kind" not in part]
    texts += [dig(part, "content", "value") for part in shown if part.get("kind") == "markdownContent"]
    return [{"response": text}] if (text := "".join(map(as_text, texts))) else []


def _rendered(content: Any) -> list[Any]:
    """Return the text and images of a message as it was sent. Its other parts are cache marks."""
    found: list[Any] = []
    for part in parts.text(content):
        url = dig(part, "imageUrl", "url")
        found += [parts.media("image", url=url)] if url else parts.text(dig(part, "text"))
    return found


def _strings(node: Any) -> Iterator[str]:
    """Yield the text of a tool's result, which is a string or a tree of prompt elements."""
    if isinstance(node, str):
        yield node
    elif isinstance(node, list):
        for child in node:
            yield from _strings(child)
    elif isinstance(node, dict):
        yield from _strings(first(node, "text", "content", "value", "node", "children"))


def _usage(request: Object, calls: int) -> Object:
    result = as_object(request.get("result"))
    counts = {**request, **result, **as_object(result.get("usage")), **as_object(result.get("metadata"))}
    output = first(counts, "outputTokens", "completionTokens") if calls == 1 else None
    return parts.usage(counts.get("promptTokens"), output)

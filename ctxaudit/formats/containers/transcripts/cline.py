"""Cline's tasks: the editor extension's list of messages, or the command line's session file."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ctxaudit.context import Location
from ctxaudit.context.values import (
    Object,
    as_count,
    as_object,
    as_objects,
    as_str,
    as_text,
    decoded,
    dig,
    first,
)
from ctxaudit.formats.containers.common.entries import Entries, entries_under
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import AgentHistory, Transcript, transcript_reader

# Without native tool calls, the model writes a call as XML, and the next message starts with a heading for its result.
_RESULT_HEADING = re.compile(r"\[(\w+)\b[^\n]*\] Result:\s*")
_ARGUMENT = re.compile(r"<(\w+)>\n?(.*?)\n?</\1>", re.DOTALL)
_ENVIRONMENT = "<environment_details>"


class _Request(NamedTuple):
    """What the extension's other file, `ui_messages.json`, says about one call."""

    time: Any = None
    usage: Object | None = None
    last_dropped: int | None = None
    """The index of the last message that was left out to save room. The first two messages always stay."""


@transcript_reader("cline", "a Cline task")
def read(entries: Entries, transcript: Transcript) -> None:
    source, loose = transcript.source, []
    for at, entry in entries:
        if "messages" in entry:
            thread = transcript.thread(conversation_id=as_str(entry.get("sessionId")))
            if prompt := entry.get("system_prompt"):
                thread.preamble, thread.unlogged = {"system": prompt}, DEFINITIONS
            _task(thread, entries_under(entry, at, "messages"), [])
        elif entry.get("type") in ("say", "ask"):
            raise source.error(
                "Cline's record of what it showed; read `api_conversation_history.json` beside it", at.line
            )
        else:
            loose.append((at, entry))
    requests = _requests(source.path.with_name("ui_messages.json")) if source.path else []
    _task(transcript.thread(conversation_id=source.name), loose, requests)


def _task(thread: AgentHistory, messages: list[tuple[Location, Object]], requests: list[_Request]) -> None:
    # Requests that failed have no message, and then the two files cannot be matched.
    matches = len(requests) == sum(said.get("role") == "assistant" for _, said in messages)
    about, items, last_dropped = iter(requests if matches else ()), list[Object](), None
    contents = [list(parts.text(said.get("content"))) for _, said in messages] + [[]]
    for index, (at, said) in enumerate(messages):
        if dig(said, "metadata", "displayOnly"):
            continue
        if said.get("role") == "assistant":
            request = next(about, _Request())
            if request.last_dropped and request.last_dropped != last_dropped:
                last_dropped = request.last_dropped
                thread.restart(items[:2] + items[last_dropped + 1 :])
            contents[index], contents[index + 1] = _paired(contents[index], contents[index + 1], f"call_{index}")
            model = as_object(said.get("modelInfo"))
            thread.use_model(first(model, "modelId", "id"), first(model, "providerId", "provider"))
            usage = request.usage or _usage(as_object(said.get("metrics")))
            thread.respond(at, contents[index], request.time or said.get("ts"), said.get("id"), usage)
        elif said.get("role") == "user":
            thread.say(
                "user", [piece for part in contents[index] for piece in _without_environment(part)], said.get("ts")
            )
        else:
            thread.unknown(said.get("role"), said)
        items.append(thread.tip.item or {})


def _paired(said: list[Any], answer: list[Any], call_id: str) -> tuple[list[Any], list[Any]]:
    """Return a response and the next message, with a call and a result that were written as text made into parts."""
    answer = [piece for part in answer for piece in _without_environment(part)]
    heading = _RESULT_HEADING.match(as_text(dig(answer, 0, "text")))
    for index, part in enumerate(said if heading else ()):
        assert heading
        before, opened, rest = as_text(dig(part, "text")).partition(f"<{heading[1]}>")
        if opened:
            inner, _, after = rest.partition(f"</{heading[1]}>")
            call = parts.tool_call(call_id, heading[1], dict(_ARGUMENT.findall(inner)))
            output = [one for one in answer if dig(one, "type") == "text"]
            result = parts.tool_result(call_id, "\n".join(as_text(one.get("text")) for one in output))
            said = [*said[:index], *parts.text(before + after), call, *said[index + 1 :]]
            return said, [result, *(one for one in answer if dig(one, "type") != "text")]
    return said, answer


def _without_environment(part: Any) -> list[Any]:
    """Split off the description of the workspace that Cline adds to every message."""
    before, opened, rest = as_text(dig(part, "text")).partition(_ENVIRONMENT)
    return parts.text(before.rstrip()) + parts.hint(opened + rest) if opened else [part]


def _usage(metrics: Object) -> Object:
    if tokens := as_object(metrics.get("tokens")):
        # `cached` is the sum of the cache's reads and writes, most of which are reads.
        return parts.usage(tokens.get("prompt"), tokens.get("completion"), tokens.get("cached"))
    return parts.usage_of_total(
        *map(metrics.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))
    )


def _requests(path: Path) -> list[_Request]:
    shown = as_objects(decoded(path.read_text("utf-8", "replace"))) if path.is_file() else []
    requests = []
    for index, entry in enumerate(shown):
        if entry.get("say") == "api_req_started":
            counts = as_object(decoded(entry.get("text")))
            usage = parts.usage(*map(counts.get, ("tokensIn", "tokensOut", "cacheReads", "cacheWrites")))
            # Messages are dropped after this entry is written, so the next one shows it.
            dropped = dig(shown, min(index + 1, len(shown) - 1), "conversationHistoryDeletedRange", 1)
            requests.append(_Request(entry.get("ts"), usage, as_count(dropped)))
    return requests

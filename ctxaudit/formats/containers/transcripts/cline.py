"""Cline's tasks: the editor extension's list of messages, or the command line's session file."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_count, as_object, as_objects, as_str, as_text, decoded, dig, first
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
    matches = len(requests) == sum(message.get("role") == "assistant" for _, message in messages)
    upcoming, items, last_dropped = iter(requests if matches else ()), list[Object](), None
    contents = [list(parts.text(message.get("content"))) for _, message in messages] + [[]]
    for index, (at, message) in enumerate(messages):
        if dig(message, "metadata", "displayOnly"):
            continue
        if message.get("role") == "assistant":
            request = next(upcoming, _Request())
            if request.last_dropped and request.last_dropped != last_dropped:
                last_dropped = request.last_dropped
                thread.restart(items[:2] + items[last_dropped + 1 :])
            contents[index], contents[index + 1] = _paired(contents[index], contents[index + 1], f"call_{index}")
            model = as_object(message.get("modelInfo"))
            thread.use_model(first(model, "modelId", "id"), first(model, "providerId", "provider"))
            usage = request.usage or _usage(as_object(message.get("metrics")))
            thread.respond(at, contents[index], request.time or message.get("ts"), message.get("id"), usage)
        elif message.get("role") == "user":
            thread.say("user", _split_environment(contents[index]), message.get("ts"))
        else:
            thread.unknown(message.get("role"), message)
        items.append(thread.tip.item or {})


def _paired(response: list[Any], answer: list[Any], call_id: str) -> tuple[list[Any], list[Any]]:
    """Return the parts of a response and of the next message, with an XML tool call and its result as tool parts."""
    answer = _split_environment(answer)
    heading = _RESULT_HEADING.match(as_text(dig(answer, 0, "text")))
    if not heading:
        return response, answer
    for index, part in enumerate(response):
        before, opened, rest = as_text(dig(part, "text")).partition(f"<{heading[1]}>")
        if opened:
            inner, _, after = rest.partition(f"</{heading[1]}>")
            call = parts.tool_call(call_id, heading[1], dict(_ARGUMENT.findall(inner)))
            output = [one for one in answer if dig(one, "type") == "text"]
            result = parts.tool_result(call_id, "\n".join(as_text(one.get("text")) for one in output))
            response = [*response[:index], *parts.text(before + after), call, *response[index + 1 :]]
            return response, [result, *(one for one in answer if dig(one, "type") != "text")]
    return response, answer


def _split_environment(content: list[Any]) -> list[Any]:
    """Return the parts, with the description of the workspace that Cline adds to every message as one of its own."""
    found = []
    for part in content:
        before, opened, rest = as_text(dig(part, "text")).partition(_ENVIRONMENT)
        found += parts.text(before.rstrip()) + parts.hint(opened + rest) if opened else [part]
    return found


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

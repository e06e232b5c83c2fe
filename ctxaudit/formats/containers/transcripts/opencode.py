"""OpenCode's exports: messages made of parts, where each step of an assistant's message is one call."""

import heapq
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_objects, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import Entries, entries_under
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import HistoryNode, Transcript, transcript_reader

_NOT_SENT = ("step-start", "step-finish", "snapshot", "patch", "agent", "retry")
# OpenCode sends a fixed text in place of each of these parts of a user's message.
_STAND_INS = {"compaction": "What did we do so far?", "subtask": "The following tool was executed by the user"}


class _Session:
    def __init__(self, transcript: Transcript, info: Object) -> None:
        self._thread = transcript.thread(
            conversation_id=as_str(info.get("id")),
            trace_id=as_str(info.get("parentID")),
            harness_version=as_str(info.get("version")),
            project=as_str(info.get("directory")),
        )
        self._before: dict[str, HistoryNode] = {}
        self._compaction: Object = {}
        self._streamed: list[Object] = []
        self._clearings: list[tuple[int, str]] = []
        """When each old result was cleared, and the id of its call."""

    def add(self, at: Location, entry: Object) -> None:
        info, listed = as_object(entry.get("info")), as_objects(entry.get("parts"))
        thread, time = self._thread, dig(info, "time", "created")
        thread.envelope.conversation_id = thread.envelope.conversation_id or as_str(info.get("sessionID"))
        self._before[as_text(info.get("id"))] = thread.tip
        if info.get("role") == "user":
            asked = next((part for part in listed if part.get("type") == "compaction"), None)
            self._compaction = {**asked, "messageID": info.get("id")} if asked else {}
            thread.say("user", [sent for part in listed for sent in self._part(part)], time)
        elif info.get("role") == "assistant":
            self._clear_results(as_count(time) or 0)
            thread.use_model(info.get("modelID"), info.get("providerID"))
            for step in _steps(listed):
                self._step(at, step, info)
            if info.get("summary") is True and not info.get("error"):
                self._compact()
        else:
            thread.unknown(info.get("role") or entry.get("type"), entry)

    def add_event(self, at: Location, event: Object) -> None:
        """Add a line of `opencode run --format json`, which prints the assistant's parts but not the user's."""
        self._thread.tip.whole, self._thread.envelope.conversation_id = False, as_str(event.get("sessionID"))
        self._streamed += filter(None, [as_object(event.get("part"))])
        if event.get("type") == "step_finish":
            self._step(at, self._streamed, {"time": {"created": event.get("timestamp")}})
            self._streamed = []

    def _step(self, at: Location, step: list[Object], info: Object) -> None:
        end = step[-1] if step and step[-1].get("type") == "step-finish" else {}
        content = [sent for part in step for sent in self._part(part)]
        usage = _usage(end.get("tokens") or info.get("tokens"))
        if not (content or usage):
            return
        times = as_object(info.get("time"))
        response = self._thread.respond(at, content, times.get("created"), end.get("id") or info.get("id"), usage)
        response.body["stop_reason"] = end.get("reason") or info.get("finish")
        tools = [part for part in step if part.get("type") == "tool"]
        self._thread.say("user", list(map(self._result, tools)), dig(tools, -1, "state", "time", "end"))

    def _part(self, part: Object) -> list[Any]:
        kind = as_text(part.get("type"))
        if kind in _NOT_SENT or part.get("ignored"):
            return []
        if kind == "text":
            return parts.hint(part.get("text")) if part.get("synthetic") else parts.text(part.get("text"))
        if kind == "reasoning":
            return parts.thinking(part.get("text"), dig(part, "metadata", "anthropic", "signature"))
        if kind == "tool":
            return [parts.tool_call(part.get("callID"), part.get("tool"), dig(part, "state", "input"))]
        if kind == "file":
            # The content of a text file or a folder follows as a text part.
            is_text = part.get("mime") in ("text/plain", "application/x-directory")
            return [] if is_text else [parts.media(part.get("mime"), url=part.get("url"))]
        return parts.hint(_STAND_INS[kind]) if kind in _STAND_INS else self._thread.transcript.unknown_part(kind, part)

    def _result(self, tool: Object) -> Object:
        state = as_object(tool.get("state"))
        if cleared_at := as_count(dig(state, "time", "compacted")):
            heapq.heappush(self._clearings, (cleared_at, as_text(tool.get("callID"))))
        output = first(state, "output", "error")
        if files := [sent for file in as_list(state.get("attachments")) for sent in self._part(as_object(file))]:
            output = [{"type": "text", "text": output}, *files]
        return parts.tool_result(tool.get("callID"), output, failed=state.get("status") != "completed")

    def _clear_results(self, now: int) -> None:
        due = set()
        while self._clearings and self._clearings[0][0] <= now:
            due.add(heapq.heappop(self._clearings)[1])
        if due:
            self._thread.clear_results(due)

    def _compact(self) -> None:
        """Keep only the request for a summary and its answer, followed by any recent turns that the compaction kept."""
        asked = self._before.get(as_text(self._compaction.get("messageID")))
        summary = self._thread.tip.since(asked)[0] if asked else self._thread.messages()[-1:]
        kept_from = self._before.get(as_text(self._compaction.get("tail_start_id")) or "none")
        recent, found = asked.since(kept_from) if asked and kept_from else ([], False)
        self._thread.restart([*summary, *(recent if found else ())])


@transcript_reader("opencode", "an OpenCode session")
def read(entries: Entries, transcript: Transcript) -> None:
    loose = _Session(transcript, {})
    for at, entry in entries:
        if "messages" in entry:
            session = _Session(transcript, as_object(entry.get("info")))
            for place, message in entries_under(entry, at, "messages"):
                session.add(place, message)
        elif "sessionID" in entry:
            loose.add_event(at, entry)
        else:
            loose.add(at, entry)


def _steps(listed: list[Object]) -> list[list[Object]]:
    """Return the parts of each call. Early versions kept all the calls of a turn in one message."""
    steps: list[list[Object]] = [[]]
    for part in listed:
        if part.get("type") == "step-start" and any(held.get("type") == "step-finish" for held in steps[-1]):
            steps.append([])
        steps[-1].append(part)
    return [sorted(step, key=lambda part: part.get("type") == "step-finish") for step in steps]


def _usage(tokens: Any) -> Object:
    fresh, output, reasoning, read, written = (
        as_count(dig(tokens, *path)) or 0
        for path in (["input"], ["output"], ["reasoning"], ["cache", "read"], ["cache", "write"])
    )
    # Only later versions take reasoning out of the output, which their total shows.
    apart = dig(tokens, "total") == fresh + output + reasoning + read + written or reasoning > output
    return parts.usage(fresh, output + reasoning * apart, read, written)

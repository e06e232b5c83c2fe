"""Cursor's agent transcripts, and what `cursor-agent --output-format stream-json` prints."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Location, Section
from ctxaudit.context.values import Object, as_object, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import Entries, entries
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import Transcript
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_NOT_SENT = ("turn_ended", "system", "result", "thinking")


class _Chat:
    def __init__(self, transcript: Transcript) -> None:
        self.thread = transcript.thread()
        self._unanswered: deque[Object] = deque()
        self._open: list[Any] | None = None
        """The parts of the response that a streamed tool call belongs to."""

    def add(self, at: Location, line: Object) -> None:
        kind, content = first(line, "role", "type"), parts.text(dig(line, "message", "content"))
        if kind == "assistant":
            self._unanswered.clear()
            self._open = [self._call(part) if dig(part, "type") == "tool_use" else part for part in content]
            self.thread.respond(at, self._open, line.get("timestamp_ms"))
        elif kind in ("user", "tool"):
            self._user_turn(content)
        elif kind == "tool_call":
            self._streamed_call(at, line)
        elif line.get("subtype") == "init":
            envelope = self.thread.envelope
            envelope.conversation_id, envelope.project = as_str(line.get("session_id")), as_str(line.get("cwd"))
            self.thread.use_model(as_text(line.get("model")).lower().replace(" ", "-") or None)
        elif kind not in _NOT_SENT:
            self.thread.unknown(kind, line)

    def _user_turn(self, content: list[Any]) -> None:
        self._open = None
        self.thread.say(
            "user", [self._answer(part) if dig(part, "type") == "tool_result" else part for part in content]
        )

    def _call(self, use: Object) -> Object:
        # Most transcripts leave out the results, and the ids of the calls.
        self._unanswered.append(parts.tool_call(use.get("id"), use.get("name"), use.get("input"), answered=False))
        return self._unanswered[-1]

    def _answer(self, result: Object) -> Object:
        """Return a tool result, and give it and the call that it answers the same id."""
        name = result.get("tool_use_id")
        call = next((call for call in self._unanswered if call["id"] in (name, None)), None)
        if call is None:
            return {"type": "observation", "content": result.get("content")}
        self._unanswered.remove(call)
        call.update(id=name or f"call_{self.thread.transcript.placed}_{len(self._unanswered)}", hosted=False)
        return {**result, "tool_use_id": call["id"]}

    def _streamed_call(self, at: Location, event: Object) -> None:
        kind, call = next(iter(as_object(event.get("tool_call")).items()), ("", None))
        if event.get("subtype") != "started":
            output = dig(call, "result", "success", "content") or dig(call, "result")
            self._user_turn([{"type": "tool_result", "tool_use_id": event.get("call_id"), "content": output}])
            return
        if self._open is None:
            self._open = []
            self.thread.respond(at, self._open, event.get("timestamp_ms"))
        name = dig(call, "name") or kind.removesuffix("ToolCall")
        arguments = first(as_object(call), "args", "arguments")
        self._open.append(self._call({"id": event.get("call_id"), "name": name, "input": arguments}))


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    return calls_in(entries(documents, source), source)


def calls_in(lines: Entries, source: InputFile) -> Iterator[LogRecord]:
    transcript = Transcript(source, "cursor", "a Cursor transcript")
    chat = _Chat(transcript)
    chat.thread.unlogged |= {Section.TOOL_RESULTS}
    chat.thread.envelope.conversation_id = source.name
    for at, line in lines:
        chat.add(at, line)
    return transcript.records()

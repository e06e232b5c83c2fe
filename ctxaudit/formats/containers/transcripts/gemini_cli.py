"""Gemini CLI's sessions: one JSON document, or in later versions a line for each new or changed message."""

import re
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_count, as_objects, as_str, as_text, dig
from ctxaudit.formats.containers.common.entries import Entries, entries_under
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import HistoryNode, Transcript, transcript_reader

_SHOWN_ONLY_TO_THE_USER = ("info", "error", "warning")
_INJECTED = {"<session_context>": "reminder", "<hook_context>": "hook"}


class _Session:
    """Replays a session's changes. A message may be logged several times, so each waits until `flush` adds it."""

    def __init__(self, transcript: Transcript, header: Object) -> None:
        session = as_str(header.get("sessionId"))
        self._thread = transcript.thread(conversation_id=session, provider="google")
        self._waiting: dict[str, tuple[Location, Object]] = {}
        self._before: dict[str, HistoryNode] = {}
        self._called: set[str] = set()
        """The model's messages that were already counted as calls."""
        self._answered: set[str] = set()
        """The tool calls whose result is already in the history."""

    def note(self, at: Location, entry: Object) -> None:
        name = as_str(entry.get("id")) or f"{at} {at.path}"
        if name not in self._before:
            self._waiting[name] = self._waiting.get(name, (at,))[0], entry

    def rewind(self, name: str) -> None:
        self.flush()
        self._thread.tip = self._before.get(name) or HistoryNode()

    def rewrite(self, messages: Entries) -> None:
        """Replace the history, as a compaction or the masking of old results does."""
        self.flush()
        length = len(self._thread.messages())
        self._thread.restart(compacted=False)
        self._before, self._answered = {}, set()
        for at, entry in messages:
            self.note(at, entry)
        self.flush(rewritten=True)
        self._thread.tip = HistoryNode(self._thread.tip, compacted=len(self._thread.messages()) < length)

    def flush(self, *, rewritten: bool = False) -> None:
        for name, (at, entry) in self._waiting.items():
            self._before[name], kind = self._thread.tip, entry.get("type")
            if kind == "gemini":
                # The harness writes some of the model's turns itself, such as the answer to a summary.
                is_call = name not in self._called and (entry.get("tokens") or entry.get("model") or not rewritten)
                self._model_turn(at, entry, is_call=bool(is_call and not _is_synthetic(entry)))
                self._called.add(name)
            elif kind == "user":
                self._user_turn(entry.get("content"), entry.get("timestamp"))
            elif kind not in _SHOWN_ONLY_TO_THE_USER:
                self._thread.unknown(kind, entry)
        self._waiting = {}

    def _model_turn(self, at: Location, entry: Object, *, is_call: bool) -> None:
        # Summaries of thoughts are shown to the user, and not sent back.
        content = [part for part in _parts(entry.get("content")) if not dig(part, "thought")]
        calls = as_objects(entry.get("toolCalls"))
        if not any(dig(part, "functionCall") for part in content):
            content += [parts.tool_call(call.get("id"), call.get("name"), call.get("args")) for call in calls]
        if is_call:
            self._thread.use_model(entry.get("model"))
            self._thread.respond(at, content, entry.get("timestamp"), entry.get("id"), _usage(entry.get("tokens")))
        else:
            self._thread.say("assistant", content)
        results = [part for call in calls for part in _result(call)]
        self._user_turn(results, dig(calls, -1, "timestamp"))

    def _user_turn(self, content: Any, time: Any) -> None:
        sent = []
        for part in _parts(content):
            text = as_text(dig(part, "text"))
            # A result is logged with its call, and in later versions again as a turn of the user's.
            if call_id := as_str(dig(part, "functionResponse", "id")):
                sent += [] if call_id in self._answered else [part]
                self._answered.add(call_id)
            elif start := next(filter(text.startswith, _INJECTED), None):
                sent += parts.hint(self._thread.transcript.named(text, _INJECTED[start]))
            elif not re.fullmatch(r"/[a-z][\w-]*(?: .*)?|\?", text):
                sent.append(part)
        self._thread.say("user", sent, time)


@transcript_reader("gemini-cli", "a Gemini CLI session")
def read(entries: Entries, transcript: Transcript) -> None:
    session, session_id = _Session(transcript, {}), None
    for at, entry in entries:
        if entry.keys() & {"sessionId", "messages"}:
            if entry.get("sessionId") != session_id:
                session.flush()
                session, session_id = _Session(transcript, entry), entry.get("sessionId")
            for place, message in entries_under(entry, at, "messages"):
                session.note(place, message)
        elif "$rewindTo" in entry:
            session.rewind(as_text(entry["$rewindTo"]))
        elif "$set" not in entry:
            session.note(at, entry)
        elif isinstance(dig(entry, "$set", "messages"), list):
            session.rewrite(entries_under(entry, at, "$set", "messages"))
    session.flush()


def _is_synthetic(entry: Object) -> bool:
    return isinstance(entry.get("content"), list) and not (entry.get("tokens") or entry.get("model"))


def _parts(content: Any) -> list[Any]:
    listed = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in listed if part]


def _result(call: Object) -> list[Any]:
    result = call.get("result")
    if isinstance(result, str):
        result = {"functionResponse": {"id": call.get("id"), "name": call.get("name"), "response": {"output": result}}}
    return _parts(result)


def _usage(tokens: Any) -> Object:
    output = sum(as_count(dig(tokens, key)) or 0 for key in ("output", "thoughts"))
    return parts.usage_of_total(dig(tokens, "input"), output, dig(tokens, "cached"))

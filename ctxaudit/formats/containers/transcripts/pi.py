"""The sessions of pi: a header, then a tree of entries. In the first version they form a plain list."""

import re
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_count, as_object, as_str, as_text, dig
from ctxaudit.formats.containers.common.entries import Entries
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import HistoryNode, Transcript, message, transcript_reader

_NOT_SENT = ("model_change", "thinking_level_change", "custom", "label", "session_info")


class _Session:
    def __init__(self, transcript: Transcript, header: Object) -> None:
        self._thread = transcript.thread(conversation_id=as_str(header.get("id")), project=as_str(header.get("cwd")))
        self._after: dict[str | None, HistoryNode] = {}
        self._before: dict[Any, HistoryNode] = {}
        """The history before each entry, by its id or, in the first version, its index."""
        self._count = 0

    def add(self, at: Location, entry: Object) -> None:
        thread, kind, self._count = self._thread, entry.get("type"), self._count + 1
        if "parentId" in entry:
            parent = as_str(entry["parentId"])
            thread.tip = (self._after.get(parent) or HistoryNode(thread.tip, whole=False)) if parent else HistoryNode()
        name = as_str(entry.get("id"))
        self._before[name or self._count] = thread.tip
        if kind == "message":
            self._message(at, as_object(entry.get("message")), entry)
        elif kind == "compaction":
            first_kept = as_str(entry.get("firstKeptEntryId")) or as_count(entry.get("firstKeptEntryIndex"))
            start = self._before.get(first_kept)
            kept = [item for item in thread.tip.since(start)[0] if item.get("id") != "summary"] if start else []
            summary = message("user", parts.text(entry.get("summary")), entry.get("timestamp"), "summary")
            thread.restart([summary, *kept])
        elif kind in ("branch_summary", "custom_message"):
            self._message(at, {**entry, "role": "custom"}, entry)
        elif kind not in _NOT_SENT:
            thread.unknown(kind, entry)
        self._after[name] = thread.tip

    def _message(self, at: Location, fields: Object, entry: Object) -> None:
        thread, role, time = self._thread, fields.get("role"), fields.get("timestamp") or entry.get("timestamp")
        content = [sent for part in parts.text(fields.get("content")) for sent in _part(part)]
        if role == "assistant":
            self._respond(at, fields, content, entry)
        elif role == "user":
            thread.say("user", content, time)
        elif role == "toolResult":
            failed = fields.get("isError") is True
            thread.say("tool", [parts.tool_result(fields.get("toolCallId"), content or "", failed=failed)], time)
        elif role == "bashExecution":
            output = f"Ran `{as_text(fields.get('command'))}`\n{as_text(fields.get('output'))}"
            thread.say("user", [] if fields.get("excludeFromContext") else parts.observation(output), time)
        elif role in ("custom", "hookMessage", "branchSummary", "compactionSummary"):
            for part in content:
                thread.transcript.named(dig(part, "text"), "extension", fields.get("customType"))
            thread.say("user", parts.hint(content or fields.get("summary")), time)
        else:
            thread.unknown(role, fields)

    def _respond(self, at: Location, fields: Object, content: list[Any], entry: Object) -> None:
        thread, counts = self._thread, as_object(fields.get("usage"))
        usage = parts.usage(*map(counts.get, ("input", "output", "cacheRead", "cacheWrite")))
        if not (content or usage):
            return
        thread.use_model(fields.get("model"), fields.get("provider"))
        before, time = thread.tip, fields.get("timestamp") or entry.get("timestamp")
        response = thread.respond(at, content, time, fields.get("responseId") or entry.get("id"), usage)
        response.took(time, entry.get("timestamp"))
        response.body["stop_reason"] = fields.get("stopReason")
        # A response that was cut off is billed, but not sent back.
        if fields.get("stopReason") in ("aborted", "error"):
            thread.tip = before


@transcript_reader("pi", "a session of pi")
def read(entries: Entries, transcript: Transcript) -> None:
    session = _Session(transcript, {})
    for at, entry in entries:
        if entry.get("type") == "session":
            session = _Session(transcript, entry)
        # `--mode json` prints each message whole when it ends, among events that repeat it.
        elif entry.get("type") == "message_end":
            session.add(at, {**entry, "type": "message"})
        elif not re.match(r"(?:agent|turn|message|tool_execution)_", as_text(entry.get("type"))):
            session.add(at, entry)


def _part(part: Any) -> list[Any]:
    kind = dig(part, "type")
    if kind == "toolCall":
        return [parts.tool_call(part.get("id"), part.get("name"), part.get("arguments"))]
    return parts.thinking(part.get("thinking"), part.get("thinkingSignature")) if kind == "thinking" else [part]

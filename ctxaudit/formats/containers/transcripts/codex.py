"""Codex's rollouts: Responses API items, among events that say which of them made up one response."""

from typing import Any

from ctxaudit.context import Location, Section
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import Entries
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.containers.transcripts.core import LoggedResponse, Transcript, transcript_reader

_NOT_SENT = ("ghost_snapshot", "other")
# `world_state` repeats text that is also logged as items.
_BOOKKEEPING = ("world_state",)
_INJECTED = ("<", "# AGENTS.md")
# The kind and name of each injected text that a user can turn off, by how it starts.
_PROVENANCE = {
    "# AGENTS.md": ("memory file", "AGENTS.md"),
    "<user_instructions>": ("memory file", "AGENTS.md"),
    "<skills_instructions>": ("skill", "listing"),
    "<skill>": ("skill", None),
    "<plugins_instructions>": ("plugin", "listing"),
    "<apps_instructions>": ("MCP server", "apps"),
    "<hook_prompt": ("hook", None),
}


class _Rollout:
    def __init__(self, transcript: Transcript) -> None:
        self._transcript, self._thread = transcript, transcript.thread()
        self._thread.preamble = {"store": False}
        self._last_time: Any = None
        """The time of the latest item. A request is sent as soon as its last item is ready."""
        self._latest: LoggedResponse | None = None
        self._open: Object | None = None
        """The response that further items belong to."""
        self._total_usage: Any = None
        self._has_usage_records = False
        self._early_usage: Object = {}
        """Usage that came before the items of its response, as it does in some versions."""
        self._usage_follows = False
        """This version logs usage after each response, so that, and not a tool's output, marks a response's end."""

    def add(self, line: Object, at: Location) -> None:
        # The first versions wrote bare items.
        kind, payload = (line.get("type"), as_object(line["payload"])) if "payload" in line else ("response_item", line)
        if kind == "session_meta":
            self._session(payload)
        elif kind == "turn_context":
            self._thread.use_model(payload.get("model"))
            self._thread.preamble = {**self._thread.preamble, "reasoning": {"effort": payload.get("effort")}}
        elif kind == "response_item":
            if payload.get("type") not in (None, *_NOT_SENT):
                self._item(self._as_sent(payload), line, at)
        elif kind == "token_usage_record":
            self._has_usage_records = True
            self._add_usage({"usage": payload.get("usage"), "id": payload.get("response_id")})
        elif kind == "compacted":
            self._compact(payload)
            self._last_time = line.get("timestamp")
        elif kind == "event_msg":
            self._event(payload)
        elif kind not in _BOOKKEEPING:
            self._thread.unknown(kind, payload)

    def _session(self, session: Object) -> None:
        thread, envelope = self._thread, self._thread.envelope
        # A fork repeats its parent's session after its own.
        if envelope.conversation_id:
            return
        spawned = as_object(dig(session, "source", "subagent", "thread_spawn"))
        envelope.provider, envelope.conversation_id = as_str(session.get("model_provider")), as_str(session.get("id"))
        envelope.trace_id = as_str(session.get("session_id") or spawned.get("parent_thread_id") or session.get("id"))
        envelope.agent = as_str(first({**session, **spawned}, "agent_nickname", "agent_role"))
        envelope.harness_version, envelope.project = as_str(session.get("cli_version")), as_str(session.get("cwd"))
        if instructions := as_str(dig(session, "base_instructions", "text")):
            thread.preamble = {**thread.preamble, "instructions": instructions}
            thread.unlogged -= {Section.SYSTEM}

    def _as_sent(self, item: Object) -> Object:
        """Return an item without Codex's own fields, and note what the item shows about the requests."""
        thread = self._thread
        if item.get("type") == "additional_tools" and not self._transcript.responses:
            thread.unlogged -= DEFINITIONS
        about = as_list(dig(item, "internal_chat_message_metadata_passthrough", "content_item_metadata"))
        for index, part in enumerate(as_list(item.get("content")) if item.get("role") in ("user", "developer") else ()):
            text = as_text(dig(part, "text"))
            if text == thread.preamble.get("instructions"):
                # Some models are sent the system prompt as an item, in place of `instructions`.
                thread.preamble = {**thread.preamble, "instructions": None}
            elif dig(about, index, "provenance", "hook"):
                self._transcript.named(text, "hook")
            elif start := next(filter(text.startswith, _PROVENANCE), None):
                self._transcript.named(text, *_PROVENANCE[start])
        return {key: value for key, value in item.items() if not key.startswith(("internal_", "metadata"))}

    def _item(self, item: Object, line: Object, at: Location) -> None:
        kind = as_text(item["type"])
        if item.get("role") == "assistant" or kind == "reasoning" or kind.endswith("_call"):
            if self._open is None:
                self._open, self._early_usage = {"output": [], **self._early_usage}, {}
                self._latest = self._thread.begin(
                    at, self._open, self._last_time or line.get("timestamp"), self._open.get("id")
                )
            self._open["output"].append(item)
            assert self._latest
            self._latest.took(self._latest.envelope.timestamp, line.get("timestamp"))
        elif not (kind.endswith("_output") and self._usage_follows):
            self._open = None
        self._thread.append(item)
        self._last_time = line.get("timestamp")

    def _event(self, event: Object) -> None:
        info = as_object(event.get("info")) or event
        if window := as_count(info.get("model_context_window")):
            self._thread.envelope.window = window
            if self._latest and self._latest.envelope.window is None:
                self._latest.envelope.window = window
        # Each count is repeated until the next call raises the total.
        if dig(info, "last_token_usage", "input_tokens") and info.get("total_token_usage") != self._total_usage:
            self._total_usage = info.get("total_token_usage")
            if not self._has_usage_records:
                self._add_usage({"usage": info["last_token_usage"]})
        if event.get("type") == "thread_rolled_back" and (count := as_count(event.get("num_turns"))):
            history = self._thread.messages()
            if undone := [index for index, item in enumerate(history) if _by_person(item)][-count:]:
                self._thread.restart(history[: undone[0]], compacted=False)

    def _add_usage(self, fields: Object) -> None:
        if self._latest and "usage" not in self._latest.body:
            self._latest.body.update(fields)
            self._latest.envelope.id = as_str(fields.get("id"))
            self._usage_follows = True
        else:
            self._early_usage = fields
        self._open = None

    def _compact(self, payload: Object) -> None:
        summary = {"type": "message", "role": "user", "content": as_text(payload.get("message"))}
        replacement = [self._as_sent(as_object(item)) for item in as_list(payload.get("replacement_history"))]
        kept = [item for item in replacement if item.get("type") not in _NOT_SENT]
        self._thread.restart(kept or [*filter(_by_person, self._thread.messages()), summary])
        self._open, self._early_usage = None, {}


@transcript_reader("codex", "a Codex rollout", "openai-responses")
def read(entries: Entries, transcript: Transcript) -> None:
    rollout = _Rollout(transcript)
    for at, line in entries:
        rollout.add(line, at)


def _by_person(item: Object) -> bool:
    return item.get("role") == "user" and not as_text(dig(item, "content", 0, "text")).startswith(_INJECTED)

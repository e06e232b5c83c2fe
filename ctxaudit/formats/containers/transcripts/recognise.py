"""Telling which program wrote a transcript, without loading any reader. Each key is the name of a module here."""

from collections.abc import Callable
from typing import Any

from ctxaudit.context.values import Object, as_object, as_str, as_text, dig

_CODEX_LINES = ("session_meta", "response_item", "event_msg", "turn_context", "compacted")
_COPILOT_EVENTS = ("session.start", "user.message", "assistant.message", "tool.execution_complete")
_OPENHANDS_EVENTS = ("SystemPromptEvent", "MessageEvent", "ActionEvent", "ObservationEvent")


def _is_claude_code(value: Object) -> bool:
    if value.keys() >= {"parentUuid", "uuid"}:
        return True
    return value.get("type") in ("user", "assistant") and "role" in as_object(value.get("message"))


def _is_cursor(value: Object) -> bool:
    if value.get("subtype") == "init":
        return "apiKeySource" in value and "tools" not in value
    return "role" in value and "type" not in value and "content" in as_object(value.get("message"))


def _is_gemini_cli(value: Object) -> bool:
    kinds = value.get("type"), dig(value, "messages", 1, "type")
    return value.keys() >= {"sessionId", "projectHash"} or "gemini" in kinds


def _is_opencode(value: Object) -> bool:
    if value.keys() >= {"type", "sessionID", "part"}:
        return True
    message = as_object(dig(value, "messages", 0)) or value
    return "parts" in message and "role" in as_object(message.get("info"))


def _is_pi(value: Object) -> bool:
    if value.get("type") == "session":
        return value.keys() >= {"id", "cwd"}
    return value.get("type") == "message" and "role" in as_object(value.get("message"))


def _is_copilot_chat(value: Object) -> bool:
    session = as_object(value.get("v")) if value.get("kind") == 0 else value
    return "requests" in session and bool(session.keys() & {"responderUsername", "creationDate", "initialLocation"})


def _is_cline(value: Object) -> bool:
    if "messages" in value:
        return value.keys() >= {"version", "agent", "sessionId"}
    if "role" not in value:
        return value.get("type") == "say" and "ts" in value
    last_text = as_text(dig(value, "content", -1, "text"))
    return "modelInfo" in value or last_text.rstrip().endswith("</environment_details>")


def _is_openhands(value: Object) -> bool:
    event = as_object(dig(value, "history", 0, 0) or dig(value, "history", 0)) or value
    if event.get("kind") in _OPENHANDS_EVENTS or ("source" in event and event.keys() >= {"action", "args"}):
        return True
    return "llm" in as_object(value.get("agent")) and "workspace" in value


def _is_swe_agent(value: Object) -> bool:
    if "role" in value:
        return value["role"] == "user" and (as_str(value.get("content")) or "").startswith("<returncode>")
    run = as_object(dig(value, "attempts", 0)) or value
    return run.keys() >= {"trajectory", "history"} or as_text(run.get("trajectory_format")).startswith("mini-swe-agent")


TRANSCRIPTS_BY_VALUE: dict[str, Callable[[Object], Any]] = {
    "claude_code": _is_claude_code,
    "codex": lambda value: ("payload" in value and value.get("type") in _CODEX_LINES) or "record_type" in value,
    "atif": lambda value: "steps" in value and (as_str(value.get("schema_version")) or "").startswith("ATIF"),
    "cursor": _is_cursor,
    "gemini_cli": _is_gemini_cli,
    "gemini_cli_stream": lambda value: value.get("type") == "init" and value.keys() >= {"session_id", "model"},
    "opencode": _is_opencode,
    "pi": _is_pi,
    "copilot_cli": lambda value: value.get("type") in _COPILOT_EVENTS and "data" in value,
    "copilot_chat": _is_copilot_chat,
    "cline": _is_cline,
    "openhands": _is_openhands,
    "swe_agent": _is_swe_agent,
}
TRANSCRIPTS_BY_TEXT = {
    "aider_chat": r"\s*+# aider chat started at ",
    "aider_requests": r"\s*+TO LLM \d{4}-\d\d-\d\dT",
    "cursor_text": r"\s*+user:\s+(?s:<\w+>.{0,20000}?)??<user_query>",
}
"""A pattern for the start of each transcript that is not JSON."""

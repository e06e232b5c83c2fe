"""Tells a request from other JSON that has one of its keys, and says what the other JSON seems to be."""

from typing import Any

from ctxaudit.context.values import Object, as_list, as_object, as_text, dig
from ctxaudit.context.wording import excerpt
from ctxaudit.formats.dialects.detect import detect, framework_of

WHAT_TO_DO = "give the request bodies, which `ctxaudit record` can log"
_ROLES = {"system", "developer", "user", "human", "assistant", "ai", "model", "chatbot", "tool", "function"}
_CONTENT_KEYS = {"content", "parts", "tool_calls", "function_call"}
_BESIDE_CONTENTS = {"contents", "config", "generationConfig", "systemInstruction", "system_instruction", "tools"}
_MOST_KEYS_NAMED = 5
# What a file seems to be, by the keys of its records.
_KINDS_BY_KEYS = (
    ({"ts", "text"}, "an export of a team chat"),
    ({"author", "content"}, "an export of a chat"),
    ({"mapping", "title"}, "an export of ChatGPT, which holds no requests"),
    ({"chat_messages"}, "an export of Claude, which holds no requests"),
    ({"choices"}, "a response without its request"),
    ({"candidates"}, "a response without its request"),
    ({"instruction", "output"}, "a data set whose rows are not conversations"),
    ({"locale"}, "translations"),
    ({"defaultMessage"}, "translations"),
    ({"cells", "nbformat"}, "a notebook"),
    ({"$schema"}, "configuration or a schema"),
)
_SESSION_KEYS = {"role", "parts", "sessionId", "sessionID", "session_id", "toolCalls", "tool_calls", "trajectory"}


def request_dialect(value: Any) -> str | None:
    """Return the dialect of a value from its shape alone, without a URL. Return None if it is not a request."""
    name, body = detect(value), as_object(value)
    if isinstance(messages := body.get("messages", value), list) and name:
        return name if _are_messages(messages, names_model="model" in body or "modelId" in body) else None
    if name == "gemini" and "model" not in body:
        turns = as_list(body.get("contents")) or [body.get("contents")]
        is_gemini = any(as_object(turn).keys() & {"parts", "role"} for turn in turns)
        # The SDKs also take bare text.
        is_text = all(isinstance(turn, str) for turn in turns) and body.keys() <= _BESIDE_CONTENTS
        return name if is_gemini or is_text else None
    return name


def _are_messages(items: list[Any], *, names_model: bool) -> bool:
    """Return whether a list is a conversation. If the body names a model, a faulty one counts too."""
    objects = [item for item in items if isinstance(item, dict)]
    if not items or (names_model and not objects):
        return True
    if names_model:
        return any("role" in item or framework_of(item) for item in objects)
    return any(framework_of(item) or _is_message(item) for item in objects)


def _is_message(item: Object) -> bool:
    is_turn = as_text(item.get("role")).lower() in _ROLES and bool(item.keys() & _CONTENT_KEYS)
    return is_turn or "call_id" in item or item.get("type") == "reasoning"


def apparent_kind(value: Any) -> str:
    """Return what a JSON value seems to be, as a noun phrase."""
    record = as_object(dig(value, 0) if isinstance(value, list) else value)
    member = as_object(next((dig(inner, 0) for inner in record.values() if as_object(dig(inner, 0))), None))
    if record.get("type") == "thread.started":
        return "the output of `codex exec --json`, which has no prompts, unlike its rollout in ~/.codex/sessions"
    for keys, name in _KINDS_BY_KEYS:
        if keys <= record.keys() or keys <= member.keys():
            return name
    if _SESSION_KEYS & {*record, *member}:
        return "a conversation in a format that ctxaudit does not know"
    keys_named = ", ".join(f"`{excerpt(key, 30)}`" for key in list(record)[:_MOST_KEYS_NAMED])
    return f"other data, with the keys {keys_named}" if record else "other data"

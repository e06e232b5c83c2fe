"""AgentScope's saved states and sessions, in versions 1 and 2."""

from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from ctxaudit.context import Envelope
from ctxaudit.context.values import Object, as_list, as_object, as_str, dig, first
from ctxaudit.formats.containers.common.saved_conversations import SavedConversation
from ctxaudit.formats.containers.common.turns import split_turn


def histories(entries: list[Any], state: Mapping[str, Any], envelope: Envelope) -> Iterator[SavedConversation]:
    """Yield the conversation before a summary, if there is one, and the conversation after it.

    Version 1 keeps the messages that it summarised, and marks them `compressed`.
    `state` has the fields of all the objects that enclose the list.
    """
    earlier, current = list[Object](), list[Object]()
    for entry in entries:
        message, marks = (dig(entry, 0), as_list(dig(entry, 1))) if isinstance(entry, list) else (entry, [])
        (earlier if "compressed" in marks else current).extend(split_turn(as_object(message)))
    authors = [message.get("name") for message in earlier + current if message.get("role") == "assistant"]
    names = (state.get("name"), *reversed(envelope.origin.path))
    envelope = replace(envelope, agent=as_str(next((name for name in names if name in authors), None)))
    system = state.get("_sys_prompt")
    if earlier:
        yield SavedConversation("agentscope", earlier, envelope, system)
    if summary := first(state, "_compressed_summary", "summary"):
        current, envelope = [{"role": "user", "content": summary}, *current], replace(envelope, compacted=True)
    if current:
        yield SavedConversation("agentscope", current, envelope, system)

"""The messages of LangChain, AgentScope or pydantic-ai: in a list, one a line, or anywhere inside a saved state."""

from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location, format_path
from ctxaudit.context.values import as_list, as_object, as_str, dig, first
from ctxaudit.formats.containers.common import agentscope
from ctxaudit.formats.containers.common.entries import inside
from ctxaudit.formats.containers.common.recognise import saved_lists
from ctxaudit.formats.containers.common.saved_conversations import SavedConversation, calls_of
from ctxaudit.formats.dialects.detect import framework_of, langchain_role
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    yield from calls_of(_all_histories(documents, source))


def _all_histories(documents: Iterable[Document], source: InputFile) -> Iterator[SavedConversation]:
    loose: list[Document] = []
    for line, value in documents:
        if framework_of(value):
            loose.append(Document(line, value))
        elif update := _update(value):
            loose += [Document(line, message) for message in update]
        elif found := list(histories(value, Location(source.name, line))):
            yield from found
        elif dig(value, "messages") != []:
            source.on_problem(source.error("a record that holds no messages", line))
    if loose:
        yield from histories([document.value for document in loose], Location(source.name, loose[0].line))


def _update(value: Any) -> list[Any]:
    """Return what one node added, as LangGraph streams it: `{node: {"messages": [...]}}`."""
    added = [as_list(dig(change, "messages")) for change in as_object(value).values()]
    opening = as_object(dig(added, 0, 0))
    return added[0] if len(added) == 1 and langchain_role(opening) in ("ai", "tool") else []


def histories(value: Any, at: Location, session: str | None = None) -> Iterator[SavedConversation]:
    paths = list(saved_lists(value))
    for path in paths:
        items = dig(value, *path)
        state = ChainMap(*(as_object(dig(value, *path[:length])) for length in reversed(range(len(path)))))
        session_name = session or as_str(first(state, "session_id", "thread_id"))
        conversation = "/".join(filter(None, (session_name, format_path(path) if len(paths) > 1 else None)))
        run = session or (f"{at}" if len(paths) > 1 else session_name)
        envelope = Envelope(inside(at, *path), conversation_id=conversation or None, trace_id=run)
        name = framework_of(items[0]) or "agentscope"
        if name == "agentscope":
            yield from agentscope.histories(items, state, envelope)
        else:
            yield SavedConversation(name, items, envelope)

"""What LangChain's `pretty_print` wrote: each message under a line of equals signs."""

import re
from collections.abc import Iterator

from ctxaudit.context import Envelope, Location
from ctxaudit.context.values import Object
from ctxaudit.formats.containers.common.saved_conversations import SavedConversation, calls_of
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_TITLE = re.compile(r"^={20,} (\w+) Message ={20,}\n(?:Name: (.*)\n)?", re.MULTILINE)
_CALL = re.compile(r"^  (\S+) \(.*\)\n Call ID: (.*)\n  Args:((?:\n    .*)*)", re.MULTILINE)


def read(source: InputFile) -> Iterator[LogRecord]:
    pieces = _TITLE.split(_COLOUR.sub("", source.rest()))[1:]
    items = list(map(_message, pieces[::3], pieces[1::3], pieces[2::3]))
    if items:
        yield from calls_of([SavedConversation("langchain", items, Envelope(Location(source.name, 1)))])


def _message(kind: str, name: str | None, text: str) -> Object:
    content, _, listed = text.partition("Tool Calls:\n") if kind == "Ai" else (text, "", "")
    calls = [
        {"name": tool, "id": call_id, "args": dict(re.findall(r"\n    (\w+): (.*)", arguments))}
        for tool, call_id, arguments in _CALL.findall(listed)
    ]
    return {"type": kind.lower(), "name": name, "content": content.strip("\n"), "tool_calls": calls}

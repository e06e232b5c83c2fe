"""The plain-text transcripts that Cursor wrote before it changed to JSON lines."""

import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object
from ctxaudit.formats.containers.common.entries import sections
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.cursor import calls_in
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_HEADING = re.compile(r"(user|assistant|A):\s*$|\[(Thinking|Tool call|Tool result)\] ?")


def read(source: InputFile) -> Iterator[LogRecord]:
    return calls_in(_messages(source), source)


def _messages(source: InputFile) -> list[tuple[Location, Object]]:
    messages: list[tuple[Location, Object]] = []
    for at, match, lines in sections(source, _HEADING):
        heading, title = match[1] or match[2], match.string[match.end() :]
        role = {"user": "user", "Tool result": "tool"}.get(heading, "assistant")
        if not messages or messages[-1][1]["role"] != role or heading == "user":
            messages.append((at, {"role": role, "message": {"content": []}}))
        messages[-1][1]["message"]["content"] += _parts(heading, title, "\n".join(lines))
    return [(at, message) for at, message in messages if message["message"]["content"]]


def _parts(heading: str, title: str, body: str) -> list[Any]:
    """Return the parts of a section. `title` is the rest of the heading's line."""
    whole, rest = (title + body).strip(), body.strip()
    if heading == "Tool call":
        _, *fields = re.split(r"(?m)^  (\w+): ", body)
        arguments = dict(zip(fields[::2], map(str.strip, fields[1::2]), strict=True))
        return [{"type": "tool_use", "name": title.strip(), "input": arguments or rest}]
    if heading == "Tool result":
        return [{"type": "tool_result", "content": rest}] if rest else []
    return parts.thinking(whole) if heading == "Thinking" else parts.text(whole)

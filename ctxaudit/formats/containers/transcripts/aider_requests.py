"""Aider's `--llm-history-file`, which has every request and reply as text, with the role before each line."""

import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.context.values import Object
from ctxaudit.formats.containers.common.entries import sections
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import Transcript, message
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_HEADING = re.compile(r"(TO LLM|LLM RESPONSE) (\d{4}-\d\d-\d\dT[\d:]+)\s*$")
_ROLE = re.compile(r"(SYSTEM|USER|ASSISTANT|TOOL)(?: |$)")
_PART_FIELD = re.compile(r"(?m)^(type(?=: (?:text|image_url)$)|text|cache_control|Image_url URL): ")
_SEPARATOR = "-------"


def read(source: InputFile) -> Iterator[LogRecord]:
    transcript = Transcript(source, "aider", "Aider's history of requests")
    thread, response = transcript.thread(), None
    thread.unlogged = frozenset()
    for at, heading, lines in sections(source, _HEADING):
        kind, time = heading.groups()
        if kind == "TO LLM":
            thread.restart(_messages(lines), compacted=False)
            response = thread.begin(at, {}, time)
        elif response:
            response.body["content"] = "\n".join(_ROLE.sub("", line, count=1) for line in lines).rstrip()
            response.took(response.envelope.timestamp, time)
    return transcript.records()


def _messages(lines: list[str]) -> Iterator[Object]:
    written: list[tuple[str, list[str]]] = []
    for index, line in enumerate(lines):
        role = _ROLE.match(line)
        if line.rstrip() == _SEPARATOR and _ROLE.match("".join(lines[index + 1 : index + 2])):
            continue
        if role and (not written or lines[index - 1].rstrip() == _SEPARATOR):
            written.append((role[1], []))
        if written:
            written[-1][1].append(line[role.end() :] if role and role[1] == written[-1][0] else line)
    return (message(role.lower(), _content(text_lines)) for role, text_lines in written)


def _content(lines: list[str]) -> list[Any]:
    """Return a message's parts. One that was sent as a list of parts is written as their keys and values."""
    if lines[0] not in ("type: text", "type: image_url"):
        return parts.text("\n".join(lines).rstrip("\n"))
    _, *fields = _PART_FIELD.split("\n".join(lines))
    content: list[Any] = []
    for key, value in zip(fields[::2], fields[1::2], strict=True):
        if key == "text":
            content += parts.text(value.removesuffix("\n"))
        elif key == "Image_url URL":
            content.append(parts.media("image", url=value.strip()))
    return content

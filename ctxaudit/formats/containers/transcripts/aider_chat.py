"""Aider's `.aider.chat.history.md`: the user's lines after `####`, Aider's own after `>`, and the replies bare."""

import re
from collections.abc import Iterator
from itertools import groupby

from ctxaudit.context import Location, Section
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import AgentHistory, LoggedResponse, Transcript
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_SESSION = "# aider chat started at "
_MODEL = re.compile(r"(?:Main model|Models?): (\S+) with ")
_TOKENS = re.compile(r"([\d.,]+)(k?) (sent|received|cache hit|cache write)")
_PROMPT_COMMAND = re.compile(r"\A/(?:ask|code|architect|context)\s+")


def read(source: InputFile) -> Iterator[LogRecord]:
    transcript = Transcript(source, "aider", "Aider's chat history")
    thread, response, time = transcript.thread(), None, None
    for number, kind, text in _sections(source):
        if kind == "session":
            time = text.removeprefix(_SESSION)
            thread, response = transcript.thread(conversation_id=f"{source.name}:{number}"), None
            thread.unlogged |= {Section.RETRIEVED}
        elif kind == "reply":
            response = thread.respond(Location(source.name, number), parts.text(text), time)
        elif kind == "aider":
            _read_status_lines(thread, text, response)
        elif text.split()[0] in ("/clear", "/reset"):
            thread.restart()
        elif _PROMPT_COMMAND.match(text) or not text.startswith(("/", "!", "<blank>")):
            thread.say("user", parts.text(_PROMPT_COMMAND.sub("", text)))
    return transcript.records()


def _sections(source: InputFile) -> Iterator[tuple[int, str, str]]:
    """Yield the line number, the kind and the text of each run of lines by one writer."""
    lines = [(source.line, line.rstrip("\n")) for line in source.lines()]
    # Aider ends its own lines and the user's with two spaces, which tells them from a reply's headings and quotes.
    has_spaces = any(line.startswith("#### ") and line.endswith("  ") for _, line in lines)
    kind, marked = "session", list[tuple[int, str, str]]()
    for number, line in lines:
        is_aiders = line.endswith("  ") or not has_spaces
        if line.startswith(_SESSION):
            yield from _runs([*marked, (number, "session", line)])
            kind, marked = "session", []
            continue
        if line.startswith("#### ") and is_aiders and (has_spaces or kind != "reply"):
            kind, line = "user", line.removeprefix("#### ").rstrip()
        elif line.startswith(">") and (is_aiders or kind != "reply"):
            kind, line = "aider", line.removeprefix(">").strip()
        elif not line.strip():
            kind = "reply" if kind == "reply" else "gap"
        elif kind != "aider":
            # Aider marks only the first line of its own messages, so a reply starts only after a blank line.
            kind = "reply"
        marked.append((number, kind, line))
    yield from _runs(marked)


def _runs(marked: list[tuple[int, str, str]]) -> Iterator[tuple[int, str, str]]:
    for kind, group in groupby(marked, key=lambda line: line[1]):
        run = list(group)
        if text := "\n".join(line for _, _, line in run).strip():
            yield run[0][0], kind, text


def _read_status_lines(thread: AgentHistory, text: str, response: LoggedResponse | None) -> None:
    """Take the version, the model and the latest call's usage from what Aider printed."""
    for line in text.splitlines():
        if line.startswith("Aider v"):
            thread.envelope.harness_version = line.removeprefix("Aider v")
        elif model := _MODEL.match(line):
            thread.use_model(model[1])
        elif line.startswith("Tokens: ") and response and not response.body["usage"]:
            counts = {name: _number(digits, unit) for digits, unit, name in _TOKENS.findall(line)}
            response.body["usage"] = parts.usage_of_total(
                *map(counts.get, ("sent", "received", "cache hit", "cache write"))
            )
            response.envelope.usage_is_rounded = True


def _number(digits: str, unit: str) -> int | None:
    plain = digits.replace(",", "")
    return round(float(plain) * (1000 if unit else 1)) if re.fullmatch(r"\d{1,12}(\.\d+)?", plain) else None

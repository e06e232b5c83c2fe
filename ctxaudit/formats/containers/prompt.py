"""A prompt file: Markdown, text, a template, or one of the formats in `prompts/`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module

from ctxaudit.context import InputError, Location
from ctxaudit.context.values import as_object
from ctxaudit.formats.containers.common.text_kinds import BINARY, OtherKindError, kind_by_name, kind_of_text
from ctxaudit.formats.prompts.prompt_file import PromptFile
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_BY_SUFFIX = {".prompty": "prompty", ".yaml": "structured", ".yml": "structured", ".toml": "structured"}
_FRONT_MATTER = r"\s*---\n(?s:.*?)\n---\s"
# These tell the format of a file that has another name, or comes through a pipe.
_BY_TEXT = {
    "dotprompt": r"(?s).*?\{\{#?role [\"']",
    "prompty": rf"(?>{_FRONT_MATTER})\s*system:\n",
    "structured": r"(?:[\w#].*\n|[ -].*\n|\n)*?messages:\s*- role:",
}
_FRONT_MATTER_KEYS = {"name", "description", "model", "tools", "applyTo"}


def read(source: InputFile, *, as_prompt: bool = False) -> Iterator[LogRecord]:
    """Yield the requests of a prompt file. With `as_prompt`, any text is one system prompt."""
    name = None if as_prompt else _format_of(source)
    if not (name or as_prompt) and (kind := kind_of_text(source.name, source.head)):
        raise OtherKindError(Location(source.name), kind)
    file = PromptFile(source)
    if "\0" in file.text:
        raise OtherKindError(Location(source.name), BINARY)
    if name and file.text.strip():
        yield from import_module(f"ctxaudit.formats.prompts.{name}").read(file)
    elif file.text.strip():
        text = file.text if as_prompt else _without_front_matter(file)
        yield file.record({"prompt": file.render_if_jinja(text)}, "prompt")


def _format_of(source: InputFile) -> str | None:
    head = source.head.replace("\r\n", "\n")
    # Other tools give their plain prompts this suffix too.
    if source.suffix == ".prompt" and re.search(r"(?m)^---\s*$|\{\{(?![ \w.]+\}\})", head):
        return "dotprompt"
    if source.suffix in (".md", ".j2", ".jinja", ".jinja2") or kind_by_name(source.name):
        return None
    return _BY_SUFFIX.get(source.suffix) or next((name for name in _BY_TEXT if re.match(_BY_TEXT[name], head)), None)


def _without_front_matter(file: PromptFile) -> str:
    """Return the text after the settings that open a skill, an agent's definition or the like."""
    # A prompt may also open with a horizontal rule (`---`), and then what follows need not be YAML.
    with suppress(InputError):
        front, text = file.front_matter() if re.match(_FRONT_MATTER, file.text) else (None, "")
        if as_object(front).keys() & _FRONT_MATTER_KEYS:
            return text
    return file.text

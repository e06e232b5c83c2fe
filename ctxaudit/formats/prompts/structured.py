"""Prompts in YAML or TOML: GitHub's `.prompt.yml`, other lists of messages, and prompts among settings."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from ctxaudit.context import InputError, Location
from ctxaudit.context.values import Object, as_list, as_object, as_str, decoded, dig, first, strings_in
from ctxaudit.formats.containers.common.shapes import request_dialect
from ctxaudit.formats.containers.common.text_kinds import CONFIGURATION, OtherKindError
from ctxaudit.formats.prompts import promptfoo
from ctxaudit.formats.prompts.prompt_file import PromptFile
from ctxaudit.formats.record import LogRecord

_PROMPT_WORD = re.compile(r"prompt|system|instruction|template|persona|backstory", re.IGNORECASE)
_METADATA_KEYS = ("name", "description", "metadata", "input_variables", "output_variable", "execution_settings")
_REQUEST_KEYS = ("model", "system", "tools", "response_format", "max_tokens", "max_completion_tokens")
_SHORTEST_SENTENCE = 12
_LEAST_PROSE = 0.4


def read(file: PromptFile) -> Iterator[LogRecord]:
    try:
        value = _parsed(file)
    except InputError:
        if re.search(r"\.prompt\.|promptfoo", file.source.name) or not _PROMPT_WORD.search(file.source.name):
            raise
        # A prompt may only look like YAML, or be a template that gives YAML.
        yield file.record({"prompt": file.render_if_jinja(file.text)}, "prompt")
        return
    fields = as_object(value)
    messages = as_list(fields.get("messages", value))
    if "prompts" in fields and fields.keys() & {"providers", "targets"}:
        yield from promptfoo.read(file, fields)
    elif messages and (dialect := request_dialect({"messages": messages} | fields)):
        yield _chat(file, fields, messages, dialect)
    else:
        yield _system_prompt(file, value)


def _parsed(file: PromptFile) -> Any:
    try:
        return tomllib.loads(file.text) if file.source.suffix == ".toml" else file.yaml(file.text)
    except tomllib.TOMLDecodeError as error:
        raise file.source.error(f"not valid TOML: {error}") from error


def _chat(file: PromptFile, fields: Object, messages: list[Any], dialect: str) -> LogRecord:
    file.variables = as_object(dig(fields, "testData", 0))
    is_github_prompt = ".prompt." in file.source.name or "testData" in fields

    def rendered(message: Any) -> Any:
        if not isinstance(text := dig(message, "content"), str):
            return message
        return message | {"content": file.render(text, "plain") if is_github_prompt else file.render_if_jinja(text)}

    body = {key: fields.get(key) for key in _REQUEST_KEYS} | {"messages": list(map(rendered, messages))}
    if most := first(as_object(fields.get("modelParameters")), "maxCompletionTokens", "maxTokens", "max_tokens"):
        body["max_tokens"] = most
    if schema := fields.get("jsonSchema"):
        body["response_format"] = {"type": "json_schema", "json_schema": decoded(schema)}
    return file.record(body, "openai-chat" if is_github_prompt else dialect)


def _system_prompt(file: PromptFile, value: Any) -> LogRecord:
    """Return the file's sentences as one system prompt, if its keys or its path show that they are one."""
    fields = {key: inner for key, inner in as_object(value).items() if key not in _METADATA_KEYS}
    strings = strings_in(fields or as_list(value) or {"prompt": value if isinstance(value, str) else None})
    texts = [(path, text) for path, text in strings if " " in text.strip() or not text.isascii()]
    marked = [path for path, text in texts if len(text) >= _SHORTEST_SENTENCE and _PROMPT_WORD.search(" ".join(path))]
    without_comments = re.sub(r"(?m)^\s*(#.*)?", "", file.text)
    is_mostly_prose = sum(len(text) for _, text in texts) >= _LEAST_PROSE * len(without_comments)
    is_named_a_prompt = marked or "prompt" in file.source.name.lower()
    if not any(len(path) == 1 for path in marked) and not (texts and is_mostly_prose and is_named_a_prompt):
        raise OtherKindError(Location(file.source.name), CONFIGURATION)
    prompt = "\n\n".join(file.render_if_jinja(text).strip() for _, text in texts)
    return file.record({"model": as_str(fields.get("model")), "prompt": prompt}, "prompt")

"""Google's dotprompt files, as Genkit uses them."""

import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.context import Section
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_text, dig
from ctxaudit.formats.prompts.prompt_file import PromptFile, schema_format
from ctxaudit.formats.record import LogRecord

_SCALARS = ("string", "number", "integer", "boolean", "null")
_ROLES = {"system": "system", "model": "assistant", "assistant": "assistant"}


def read(file: PromptFile) -> Iterator[LogRecord]:
    front, template = file.front_matter()
    front = as_object(front)
    file.defaults = as_object(dig(front, "input", "default"))
    before, *turns = re.split(r"<<<dotprompt:role:(\w*)>>>", file.render(template, "handlebars"))
    messages = zip(["user", *turns[::2]], [before, *turns[1::2]], strict=True)
    schema = dig(front, "output", "schema")
    body = {
        # A model's name starts with the name of a Genkit plugin, such as `googleai/`.
        "model": re.sub(r"^(?:googleai|vertexai)/", "", as_str(front.get("model")) or "") or None,
        "messages": [
            {"role": _ROLES.get(role, "user"), "content": _parts(text)} for role, text in messages if text.strip()
        ],
        "tools": list(map(_tool, [*as_list(front.get("tools")), *as_list(front.get("toolDefs"))])),
        "response_format": schema_format(schema and _schema(schema)),
        "max_completion_tokens": dig(front, "config", "maxOutputTokens"),
    }
    record = file.record(body)
    # A tool or schema that is only named is defined in the application's code.
    is_named = {
        Section.TOOLS: any(isinstance(tool, str) for tool in as_list(front.get("tools"))),
        Section.OUTPUT_SCHEMA: isinstance(schema, str) and schema not in _SCALARS,
    }
    record.envelope.omitted = frozenset(section for section, named in is_named.items() if named)
    yield record


def _parts(text: str) -> str | list[Object]:
    pieces = [piece.strip() for piece in re.split(r"<<<dotprompt:media:(.*?)>>>", text)]
    parts: list[Object] = [
        {"type": "image_url", "image_url": {"url": piece}} if index % 2 else {"type": "text", "text": piece}
        for index, piece in enumerate(pieces)
        if piece or index % 2
    ]
    return parts if len(pieces) > 1 else pieces[0]


def _tool(tool: Any) -> Object:
    fields = as_object(tool) or {"name": tool}
    function = {"name": fields.get("name"), "description": fields.get("description") or ""}
    return {"type": "function", "function": function | {"parameters": _schema(fields.get("inputSchema") or {})}}


def _schema(given: Any) -> Object:
    """Return the JSON schema for a schema in Picoschema, dotprompt's short form. A JSON schema is left as it is."""
    if not isinstance(given, dict):
        kind, _, description = as_text(given).partition(",")
        return _described({"type": kind} if kind in _SCALARS else {}, description)
    if given.get("type") in (*_SCALARS, "object", "array") or isinstance(given.get("properties"), dict):
        return given
    schema: Object = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    for key, value in given.items():
        # A key looks like `tags?(array, the topics)`.
        name, _, about = key.removesuffix(")").partition("(")
        kind, _, description = about.partition(",")
        inner = {"enum": value} if kind == "enum" else _schema(value)
        inner = _described({"type": "array", "items": inner} if kind == "array" else inner, description)
        if kind == "*":
            schema["additionalProperties"] = inner
        else:
            schema["properties"][name.removesuffix("?")] = inner
            schema["required"] += [] if name.endswith("?") else [name]
    return schema


def _described(schema: Object, description: str) -> Object:
    return schema | {"description": description.strip()} if description.strip() else schema

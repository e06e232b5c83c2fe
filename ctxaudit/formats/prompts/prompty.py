"""Microsoft's `.prompty` files, of versions 1 and 2."""

import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.context.values import Object, as_list, as_object, as_objects, as_str, as_text, dig, first, map_strings
from ctxaudit.formats.prompts.prompt_file import PromptFile, schema_format
from ctxaudit.formats.record import LogRecord

_ROLE_LINE = r"(?im)^[ \t]*#?[ \t]*(system|developer|user|assistant|function|tool)(?:\[[^\n]*\])?[ \t]*:[ \t]*$"
_PROPERTY_KEYS = {"kind", "type", "default", "example", "sample", "description", "required"}
_JSON_TYPES = {"float": "number"}


def read(file: PromptFile) -> Iterator[LogRecord]:
    front, template = file.front_matter()
    front = as_object(front)
    model = as_object(given := _resolved(front.get("model"), file)) or {"id": given}
    if (api := first(model, "apiType", "api")) in ("embedding", "image"):
        raise file.source.error(f"it calls the {api} API, which takes no conversation")
    file.variables = _samples(front, file)
    is_mustache = "mustache" in as_text(front.get("template"))
    before, *turns = re.split(_ROLE_LINE, file.render(template, "handlebars" if is_mustache else "jinja"))
    messages = zip(["system", *map(str.lower, turns[::2])], [before, *turns[1::2]], strict=True)
    options = as_object(first(model, "options", "parameters"))
    options = as_object(options.get("additionalProperties")) | options
    connection = as_object(first(model, "connection", "configuration"))
    outputs = _schema(_resolved(first(front, "outputs", "outputSchema"), file))
    tools = [*as_list(options.get("tools")), *map(_tool, _properties(_resolved(front.get("tools"), file)))]
    body = {
        "model": as_str(model.get("id") or first(connection, "azure_deployment", "model", "name")),
        # A tool result in a template has no tool call, so it is counted as the user's text.
        "messages": [
            {"role": "user" if role in ("function", "tool") else role, "content": text.strip()}
            for role, text in messages
            if text.strip()
        ],
        "tools": tools,
        "response_format": options.get("response_format") or schema_format(outputs if outputs["properties"] else None),
        "max_completion_tokens": first(options, "maxOutputTokens", "max_completion_tokens", "max_tokens"),
    }
    yield file.record(body)


def _resolved(value: Any, file: PromptFile, *, follows_files: bool = True) -> Any:
    """Return a value with each `${file:name}` read. The environment is never read: `${env:NAME:x}` gives `x`."""

    def referent(_: str, text: str) -> Any:
        reference = re.fullmatch(r"\$\{(env|file):(.*)\}", text, re.IGNORECASE)
        if reference is None:
            return text
        if reference[1].lower() == "env":
            return reference[2].partition(":")[2] or None
        return _resolved(file.included_value(reference[2]), file, follows_files=False) if follows_files else text

    return map_strings(value, referent)


def _properties(given: Any) -> list[Object]:
    """Return the inputs, outputs or tools, which are a list, or a mapping from names to descriptions or values."""
    given = first(as_object(given), "properties") or given
    described = (
        (name, value if as_object(value).keys() & _PROPERTY_KEYS else {"default": value})
        for name, value in as_object(given).items()
    )
    return [*as_objects(given), *({**fields, "name": name} for name, fields in described)]


def _samples(front: Object, file: PromptFile) -> Object:
    samples: Object = {}
    for one in _properties(_resolved(first(front, "inputs", "inputSchema"), file)):
        # A thread is where the application puts the earlier turns.
        value = "" if first(one, "kind", "type") == "thread" else first(one, "example", "sample", "default")
        if value is not None:
            samples[as_text(one.get("name"))] = value
    sample = front.get("sample")
    if isinstance(sample, str):
        name = sample.removeprefix("${file:").removesuffix("}")
        # Samples are often left out of a repository. The variables are then reported as unfilled.
        sample = file.included(name) and file.included_value(name)
    return samples | as_object(_resolved(sample, file))


def _schema(given: Any) -> Object:
    properties = {as_text(one.get("name")): one for one in _properties(given)}
    schema = {"type": "object", "properties": {name: _property(one) for name, one in properties.items()}}
    required = [name for name, one in properties.items() if one.get("required")]
    return schema | {"required": required} if required else schema


def _property(one: Object) -> Object:
    kind = as_str(first(one, "kind", "type")) or "string"
    schema = {"type": _JSON_TYPES.get(kind, kind), "description": one.get("description")}
    schema["enum"] = first(one, "enumValues", "enum")
    schema["items"] = as_object(one.get("items")) and _property(one["items"])
    return {key: value for key, value in schema.items() if value} | (_schema(one) if one.get("properties") else {})


def _tool(tool: Object) -> Object:
    if "function" in tool:
        return tool
    parameters = _schema(tool.get("parameters") or dig(tool, "options", "parameters"))
    # The application fills in the parameters that are bound to an input, and the model is not shown them.
    for bound in _properties(tool.get("bindings")):
        parameters["properties"].pop(as_text(bound.get("name")), None)
    function = {
        "name": first(tool, "name", "id"),
        "description": tool.get("description") or "",
        "parameters": parameters,
    }
    return {"type": "function", "function": function}

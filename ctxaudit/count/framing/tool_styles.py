"""The ways in which chat templates write a tool."""

from collections.abc import Callable
from typing import Any

from ctxaudit.context import ToolDefinition
from ctxaudit.context.values import Object, as_object, dumps, loads, without
from ctxaudit.count.framing.gemini_tools import declared
from ctxaudit.count.framing.notation import braced, spaced, unquoted
from ctxaudit.count.framing.schemas import properties
from ctxaudit.count.framing.typescript import Declaration


def wrapped(tool: ToolDefinition) -> Object:
    return {"type": "function", "function": loads(tool.text)}


def _ollama_schema(schema: Any) -> Object:
    """Ollama reads a schema into a struct, which has only these fields."""
    fields = as_object(schema)
    kept = {key: fields[key] for key in ("anyOf", "type", "items", "description", "enum") if fields.get(key)}
    members = {name: _ollama_schema(member) for name, member in properties(fields).items()}
    return {**kept, "properties": members} if members else kept


def _ollama(tool: ToolDefinition) -> str:
    parameters = {"required": as_object(tool.parameters).get("required"), **_ollama_schema(tool.parameters)}
    function = {"name": tool.name, "description": tool.description or "", "parameters": parameters}
    return f'{{"type": "function", "function": {dumps(function)}}}\n'


def _elements(fields: Object) -> str:
    return "".join(f"<{key}>{unquoted(value)}</{key}>\n" for key, value in fields.items())


def _xml(tool: ToolDefinition) -> str:
    """Return an element for each parameter and each of its keywords. Whatever lies deeper stays JSON."""
    schema = as_object(tool.parameters)
    members = properties(schema).items()
    parameters = [_elements({"parameter": "\n" + _elements({"name": key, **as_object(of)})}) for key, of in members]
    rest = _elements(without(schema, "type", "properties"))
    function = {
        "name": tool.name,
        "description": tool.description or "",
        "parameters": f"\n{''.join(parameters)}{rest}",
    }
    return _elements({"function": "\n" + _elements(function)})


TOOL_STYLES: dict[str, Callable[[ToolDefinition], str]] = {
    "spaced": lambda tool: spaced(wrapped(tool)) + "\n",
    "bare": lambda tool: spaced(loads(tool.text)) + "\n",
    "compact": lambda tool: dumps(wrapped(tool)),
    "indented": lambda tool: spaced(wrapped(tool), 4) + "\n\n",
    "typescript": lambda tool: ";\n\n" + Declaration(tool).text,
    "braces": lambda tool: f"{tool.name}{braced(declared(tool))}",
    "xml": _xml,
    "ollama": _ollama,
}

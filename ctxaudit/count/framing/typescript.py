"""A tool as OpenAI shows it to a model: a TypeScript-like type, with the rest of its schema in comments.

The shape is that of the open harmony format. The details in which the hosted models differ come from billed calls.
"""

import json
from typing import Any, NamedTuple

from ctxaudit.context import OutputSchema, ToolDefinition
from ctxaudit.context.values import Object, as_list, as_object, as_str, dumps, first, without
from ctxaudit.count.framing.schemas import MOST_REFERENCES, properties, referenced

# The keywords that are noted in a comment, by the type to which they apply.
_NUMBER_NOTES = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_NOTES = {
    "integer": _NUMBER_NOTES,
    "number": _NUMBER_NOTES,
    "string": ("minLength", "maxLength", "pattern", "format"),
    "array": ("minItems", "maxItems"),
}
_WELL_KNOWN = {"default", "minimum", "maximum", "minItems", "maxItems"}
_ANNOTATIONS = ("title", "description", "default", "examples")
# The rest of an output schema only constrains the decoder.
_SHOWN = {"type", "title", "description", "enum", "const", "$ref"}


class _Written(NamedTuple):
    heading: str
    """The comment above the type."""
    kind: str
    note: str
    """The comment beside the type."""

    @property
    def is_brief(self) -> bool:
        return not (self.heading or self.note or "\n" in self.kind)


def _comment(text: str | None) -> str:
    lines = (text or "").strip().splitlines()
    return "".join([f"// {line.strip()}".rstrip() + "\n" for line in lines])


class Declaration:
    """A tool's declaration. `text` omits the closing semicolon, which shares a token with whatever follows it."""

    def __init__(self, tool: ToolDefinition, *, echo_unions: bool = False) -> None:
        self.doubts = 0
        """The number of places where the schema uses something whose rendering few bills confirm."""
        self._root = as_object(tool.parameters)
        self._echo_unions = echo_unions
        self._open: list[str] = []
        self._references = 0
        takes_input = self._root.keys() & {"$ref", "anyOf", "oneOf", "allOf"} or self._root.get("properties")
        argument = ""
        if takes_input:
            heading, kind, _ = self._parts(self._root)
            argument = f"_: {heading}{kind}"
        self.text = f"{_comment(tool.description)}type {tool.name} = ({argument}) => any"

    def _parts(self, value: Any) -> _Written:
        schema = as_object(value)
        if reference := as_str(schema.get("$ref")):
            return self._followed(reference, schema)
        if merged := as_list(schema.get("allOf")):
            self.doubts += 1
            return self._parts(_merged(merged, schema))
        kind = self._type(schema)
        if schema.get("nullable") is True and "null" not in kind:
            self.doubts += 1
            kind += " | null"
        return _Written(self._heading(schema), kind, self._note(schema))

    def _followed(self, reference: str, schema: Object) -> _Written:
        beside = without(schema, "$ref")
        self._references += 1
        if reference in self._open or self._references > MOST_REFERENCES:
            self.doubts += 1
            return self._parts(beside)
        self._open.append(reference)
        parts = self._parts({**referenced(self._root, reference), **beside})
        self._open.pop()
        return parts

    def _heading(self, schema: Object) -> str:
        heading = "//\n".join(filter(None, (_comment(as_str(schema.get(key))) for key in ("title", "description"))))
        if examples := as_list(schema.get("examples")):
            self.doubts += 1 + len(examples)
            heading += "// Examples:\n" + "".join(f"// - {dumps(example)}\n" for example in examples)
        return heading

    def _note(self, schema: Object) -> str:
        keys = [key for key in ("default", *_NOTES.get(as_str(schema.get("type")) or "", ())) if key in schema]
        self.doubts += len(set(keys) - _WELL_KNOWN)
        return ", ".join([f"{key}: {_noted(key, schema)}" for key in keys])

    def _type(self, schema: Object) -> str:
        kind = schema.get("type")
        if values := as_list(schema.get("enum")) or ([schema["const"]] if "const" in schema else []):
            return " | ".join(map(dumps, values))
        if variants := as_list(first(schema, "anyOf", "oneOf")):
            return self._union(variants)
        if isinstance(kind, list):
            own = {key: value for key, value in schema.items() if self._echo_unions or key not in _ANNOTATIONS}
            names = dict.fromkeys(as_str(name) or "any" for name in kind) or ["any"]
            return self._union([_null(own) if name == "null" else {**own, "type": name} for name in names])
        if kind == "array":
            return self._array(schema.get("items"))
        if kind == "object" or (kind is None and "properties" in schema):
            return self._object(schema)
        return as_str(kind) or "any"

    def _union(self, variants: list[Any]) -> str:
        parts = [self._parts(variant) for variant in variants]
        self.doubts += 1
        if all(part.is_brief for part in parts):
            return " | ".join([kind for _, kind, _ in parts])
        return "\n" + "".join([f"{heading} | {kind}{_beside(note)}\n" for heading, kind, note in parts])

    def _array(self, items: Any) -> str:
        heading, kind, note = parts = self._parts(items)
        if parts.is_brief:
            self.doubts += not kind.isalpha()
            return f"{kind}[]" if " | " not in kind else f"Array<{kind}>"
        self.doubts += not kind.startswith("{")
        return f"Array<\n{heading}{kind}{_beside(note)}\n>"

    def _object(self, schema: Object) -> str:
        required = set(map(as_str, as_list(schema.get("required"))))
        members = [
            (name if name in required else f"{name}?", self._parts(member))
            for name, member in properties(schema).items()
        ]
        if schema.get("additionalProperties"):
            self.doubts += 2
            members.append(("[key: string]", self._parts(schema["additionalProperties"])))
        if not members:
            self.doubts += 1
            return "object"
        if all(parts.is_brief for _, parts in members):
            return "{ " + ", ".join([f"{name}: {kind}" for name, (_, kind, _) in members]) + " }"
        return "{\n" + "".join([_member(name, *parts) for name, parts in members]) + "}"


def _noted(key: str, schema: Object) -> str:
    value = schema[key]
    if key == "pattern":
        return f"/{value}/"
    is_bound = key in _NUMBER_NOTES and schema["type"] == "number" and type(value) is int
    return f"{value}.0" if is_bound else dumps(value)


def _member(name: str, heading: str, kind: str, note: str) -> str:
    if "\n" not in kind:
        return f"{heading}{name}: {kind},{_beside(note)}\n"
    gap = "" if kind.startswith("\n") else " "
    return f"{heading}{_comment(note)}{name}:{gap}{kind},\n"


def _beside(note: str) -> str:
    return f" // {note}" if note else ""


def _null(schema: Object) -> Object:
    return {"type": "null", "description": schema.get("description")}


def _merged(schemas: list[Any], outer: Object) -> Object:
    merged: Object = {}
    for schema in (*map(as_object, schemas), without(outer, "allOf")):
        merged |= {**schema, "properties": properties(merged) | properties(schema)}
    return {key: value for key, value in merged.items() if value != {}}


def response_format(block: OutputSchema) -> str:
    schema = json.dumps(_shown(block.schema), separators=(",", ":"))
    return f"# Response Formats\n\n## {block.name or ''}\n\n{_comment(block.description)}{schema}"


def _shown(schema: Any) -> Object:
    shown: Object = {}
    for key, value in as_object(schema).items():
        if key in _SHOWN:
            shown[key] = value
        elif key in ("properties", "$defs", "definitions"):
            shown[key] = {name: _shown(member) for name, member in as_object(value).items()}
        elif key in ("anyOf", "oneOf", "allOf"):
            shown[key] = [_shown(variant) for variant in as_list(value)]
        elif key == "items":
            shown[key] = _shown(value)
    return shown

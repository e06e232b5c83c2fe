"""Walking a JSON schema, which may hold anything."""

from typing import Any

from ctxaudit.context.values import Object, as_list, as_object, as_text, dig, first, without

MOST_REFERENCES = 500
"""The most references to expand in one schema, as expanding them all can take exponential time."""
_MOST_DEPTH = 32
_MOST_RECURSIONS = 5


def referenced(root: Any, reference: str) -> Object:
    """Return what a `$ref` such as `#/$defs/Item` points at."""
    return as_object(dig(root, *reference.split("/")[1:]))


def inlined(schema: Any) -> Object:
    """Return a schema with its references written out, recursive ones a few levels deep. Members are all objects."""
    budget = iter(range(MOST_REFERENCES))

    def write_out(node: Object, trail: tuple[str | None, ...]) -> Object:
        reference = as_text(node["$ref"]) if "$ref" in node else None
        if reference and trail.count(reference) < _MOST_RECURSIONS and next(budget, None) is not None:
            node = {**referenced(schema, reference), **node}
        if len(trail) > _MOST_DEPTH:
            return {}
        trail = (*trail, reference)
        members = {
            "properties": {key: write_out(as_object(value), trail) for key, value in properties(node).items()},
            "items": write_out(items, trail) if (items := as_object(node.get("items"))) else None,
            "anyOf": [write_out(as_object(value), trail) for value in alternatives(node)],
        }
        own = without(node, *members, "$ref", "any_of", "oneOf")
        return own | {key: value for key, value in members.items() if value}

    return write_out(as_object(schema), ())


def properties(schema: Object) -> Object:
    return as_object(schema.get("properties"))


def alternatives(schema: Object) -> list[Any]:
    return as_list(first(schema, "anyOf", "any_of", "oneOf"))

"""Converting between nested values and attributes with dotted names."""

from collections.abc import Iterator
from typing import Any

from ctxaudit.context.values import Object, as_count, as_list

# These steps of a dotted name add nothing: `messages.0.message.role` is read as `messages.0.role`.
_WRAPPERS = {"message", "message_content", "tool_call", "tool", "json_schema"}


def flattened(nested: Object, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value under its dotted name, objects as well as their members."""
    for key, value in nested.items():
        yield prefix + key, value
        if isinstance(value, dict):
            yield from flattened(value, f"{prefix}{key}.")


def unflattened(attributes: Object, name: str) -> list[Any]:
    """Return the list that was written as `name.0.field`, `name.1.field` and so on."""
    prefix, tree = f"{name}.", Object()
    for key, value in attributes.items():
        if key.startswith(prefix):
            *steps, last = [step for step in key.removeprefix(prefix).split(".") if step not in _WRAPPERS] or [""]
            holder = tree
            for step in steps:
                if not isinstance(holder.get(step), dict):
                    holder[step] = {}
                holder = holder[step]
            holder[last] = value
    return as_list(_with_lists(tree))


def _with_lists(tree: Any) -> Any:
    if not isinstance(tree, dict):
        return tree
    if numbered := [key for key in tree if as_count(key) is not None]:
        return [_with_lists(tree[key]) for key in sorted(numbered, key=int)]
    return {key: _with_lists(value) for key, value in tree.items()}

"""Reading printed Python values as JSON values. The text is parsed, and none of it is run."""

import ast
import warnings
from collections.abc import Callable
from typing import Any

from ctxaudit.context.values import Object

ReadObject = Callable[[str, list[Any], Object], Any]
"""Makes a value of `Name(argument, field=value)`, given its name, its arguments and its fields."""

_JSON_NAMES = {"true": True, "false": False, "null": None}


def parse_repr(text: str, read_object: ReadObject | None = None) -> Any:
    """Return the value of which `text` is the repr, or None if it is not Python.

    Without `read_object`, `Name(field=value)` becomes a dict, and an expression that is no literal stays as text.
    With `read_object`, such an expression, as in `tools=NOT_GIVEN`, becomes None.
    """
    try:
        with warnings.catch_warnings(action="ignore"):
            return _value(ast.parse(text, mode="eval").body, read_object)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _value(node: ast.expr | None, read_object: ReadObject | None) -> Any:
    def read(inner: ast.expr | None) -> Any:
        return _value(inner, read_object)

    match node:
        case ast.Constant(value=str() | int() | float() | None as constant):
            return constant
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=name) if name in _JSON_NAMES:
            return _JSON_NAMES[name]
        case ast.List(members) | ast.Tuple(members) | ast.Set(members):
            return list(map(read, members))
        case ast.Dict(keys, values):
            return {str(read(key)): read(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(ast.Name(id=name) | ast.Attribute(attr=name), arguments, keywords):
            fields = {keyword.arg: read(keyword.value) for keyword in keywords if keyword.arg}
            if read_object:
                return read_object(name, list(map(read, arguments)), fields)
            if fields and not arguments:
                return fields
    return ast.unparse(node) if node and not read_object else None

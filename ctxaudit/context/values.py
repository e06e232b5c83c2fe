"""Parses and writes JSON, and reads values of an expected type from input that may hold anything."""

import json
from collections.abc import Callable, Iterator, Mapping
from datetime import UTC, datetime
from typing import Any

import orjson

from ctxaudit.context.location import JsonPath

Object = dict[str, Any]

_EPOCH_UNITS = (1, 1e3, 1e6, 1e9)
_LATEST_EPOCH = 1e11
"""In seconds, this is about the year 5000. A larger epoch must be in a finer unit."""


def loads(text: str) -> Any:
    try:
        return orjson.loads(text)
    except orjson.JSONDecodeError:
        # Real logs hold NaN and lone surrogates, which orjson refuses.
        return json.loads(text)


def dumps(value: Any, *, indent: bool = False) -> str:
    """Return compact JSON, with text left unescaped."""
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2 if indent else None).decode()
    except orjson.JSONEncodeError:
        layout: Object = {"indent": 2} if indent else {"separators": (",", ":")}
        # A lone surrogate comes out as the escape that it came in as.
        return json.dumps(value, ensure_ascii=False, default=str, **layout).encode(errors="backslashreplace").decode()


def decoded(value: Any) -> Any:
    """Decode a string that holds JSON, as often as it was encoded. Any other value is returned unchanged."""
    while isinstance(value, str) and value[:64].lstrip()[:1] in ("{", "[", '"'):
        try:
            value = loads(value)
        except (ValueError, RecursionError):
            break
    return value


def as_object(value: Any) -> Object:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_objects(value: Any) -> list[Object]:
    """Return the members of a list, with an empty object in place of each that is not an object."""
    return [as_object(member) for member in as_list(value)]


def as_str(value: Any) -> str | None:
    """Return a string unchanged, an integer id as a string, and None for anything else."""
    return value if isinstance(value, str) else str(value) if type(value) is int else None


def as_bool(value: Any) -> bool | None:
    return value if isinstance(value, bool) else None


def as_count(value: Any) -> int | None:
    """Return a whole number from zero up, also where it was written as a float or a string."""
    if isinstance(value, str) and value.isdecimal() and len(value) < 20:
        return int(value)
    return int(value) if type(value) in (int, float) and 0 <= value < 2**63 else None


def as_text(value: Any) -> str:
    """Return a string unchanged, null as an empty string, and any other value as JSON."""
    return value if isinstance(value, str) else "" if value is None else dumps(value)


def as_time(value: Any) -> datetime | None:
    """Read an ISO 8601 time (UTC if it has no zone), or an epoch in any unit from seconds to nanoseconds."""
    try:
        if isinstance(value, str) and not value.replace(".", "", 1).isdecimal():
            value = datetime.fromisoformat(value)
        if isinstance(value, datetime):
            return value if value.tzinfo else value.replace(tzinfo=UTC)
        if value is None:
            return None
        epoch = float(value)
        unit = next((unit for unit in _EPOCH_UNITS if epoch / unit < _LATEST_EPOCH), _EPOCH_UNITS[-1])
        return datetime.fromtimestamp(epoch / unit, UTC)
    except (ValueError, TypeError, OverflowError, OSError):
        return None


def dig(value: Any, *path: str | int) -> Any:
    """Return the value at a path, or None if there is none."""
    for step in path:
        if isinstance(value, dict):
            value = value.get(step)
        elif isinstance(value, list) and isinstance(step, int) and -len(value) <= step < len(value):
            value = value[step]
        else:
            return None
    return value


def leaves(value: Any, path: JsonPath = ()) -> Iterator[tuple[JsonPath, Any]]:
    """Yield the path and value of each string, number, boolean and null in a JSON value."""
    if isinstance(value, dict | list | tuple):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(inner, (*path, key))
    else:
        yield path, value


def strings_in(value: Any) -> Iterator[tuple[tuple[str, ...], str]]:
    """Yield each string in a JSON value, after the keys of the objects that lead to it."""
    for path, leaf in leaves(value):
        if isinstance(leaf, str):
            yield tuple([step for step in path if isinstance(step, str)]), leaf


def without(value: Object, *keys: str) -> Object:
    return {key: member for key, member in value.items() if key not in keys}


def map_strings(value: Any, change: Callable[[str, str], Any], key: str = "") -> Any:
    """Return a copy of a JSON value with each string replaced by `change(nearest_key, string)`."""
    if isinstance(value, dict):
        return {name: map_strings(inner, change, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [map_strings(inner, change, key) for inner in value]
    return change(key, value) if isinstance(value, str) else value


def first_key(value: Object, *keys: str) -> str:
    """Return the first of the keys that has a value. If none has, return the first key."""
    for key in keys:
        if value.get(key) is not None:
            return key
    return keys[0]


def first(value: Mapping[str, Any], *keys: str) -> Any:
    """Return the value of the first of the keys that has one."""
    for key in keys:
        if (found := value.get(key)) is not None:
            return found
    return None

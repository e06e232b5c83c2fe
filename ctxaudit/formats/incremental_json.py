"""Parsing only what a line of a log adds to the line before.

Each request of an agent repeats the last one's messages, character for character, and goes on with more. So the
repeated stretch is cut out before parsing, and the items that it stood for are put back in.
"""

import re
from typing import Any, NamedTuple

from ctxaudit.context.scanning import shared_start
from ctxaudit.context.values import Object, as_object, loads

_LIST = re.compile(r'"(messages|input|contents)": ?\[')
_SHORTEST = 20_000
"""A shorter line is parsed faster than it is compared."""


class _Line(NamedTuple):
    text: str
    value: Any


class GrowingLines:
    """Parses successive lines, on any thread. Their values share items, so callers must not change them."""

    def __init__(self) -> None:
        self._last = _Line("", None)

    def parse(self, text: str) -> Any:
        last = self._last
        value = _continued(last, text) if len(last.text) >= _SHORTEST else None
        self._last = line = _Line(text, loads(text) if value is None else value)
        return line.value


def _continued(last: _Line, text: str) -> Any:
    """Return the value of `text` if its list starts with all of the last one's; otherwise None."""
    old, new = _LIST.search(last.text), _LIST.search(text)
    if not (old and new) or not isinstance(items := _body(last.value).get(old[1]), list):
        return None
    length = shared_start(last.text, text, old.end(), new.end())
    if not (last.text.startswith("]", old.end() + length) and text.startswith(",", new.end() + length)):
        return None
    # The stretch is the whole list, and nothing else, if the last line reads the same without it.
    is_the_list = _without(last.text, old, length, items) == last.value
    return _without(text, new, length, items) if is_the_list else None


def _without(text: str, opening: re.Match[str], length: int, items: list[Any]) -> Any:
    """Return the value of `text`, given that `length` characters at the start of its list stand for `items`."""
    # A NUL stands in for the items. Finding it again proves that they go back into the list from which they were cut.
    try:
        value = loads(f'{text[: opening.end()]}"\\u0000"{text[opening.end() + length :]}')
    except ValueError:
        return None
    found = _body(value).get(opening[1])
    if not (isinstance(found, list) and found[:1] == ["\0"]):
        return None
    found[:1] = items
    return value


def _body(value: Any) -> Object:
    """Return the request body in a value, which is either a bare body or a native record."""
    return as_object(as_object(value).get("request", value))

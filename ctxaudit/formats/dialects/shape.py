"""The fields that a dialect knows, and the search for those that it does not.

A shape lists each field that the dialect reads or knowingly ignores. `make drift` compares the shapes with the SDKs.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from ctxaudit.context import JsonPath, Opaque, Section, Unknown
from ctxaudit.context.values import Object, as_str, as_text

EMPTY: tuple[object, ...] = (None, "", [], {})
UNTYPED = "(none)"
"""Stands in `Shape.by_type` for an object that has no `type`."""


class Shape(NamedTuple):
    """What an object may hold. Where a list stands in its place, this is what each member may hold."""

    fields: Mapping[str, "Shape | None"]
    """Each known field, with the shape of its value, or None if that value may be anything."""
    shown: frozenset[str] = frozenset()
    """The known fields that the model is shown, but that are in no block. They are counted as they are written."""
    types: Mapping[str, "Shape"] = {}
    """The shape for each known value of `type`, if that tells several kinds of object apart."""
    is_content: bool = False
    """True if the reader counts an object of unknown `type` itself, so that only its type is reported here."""

    def plus(self, names: str = "", /, *, shown: str = "", **inner: "Shape | None") -> "Shape":
        """Return this shape with more fields. Names are separated by white space."""
        fields = {**self.fields, **dict.fromkeys(f"{names} {shown}".split()), **inner}
        return self._replace(fields=fields, shown=self.shown | set(shown.split()))

    def by_type(self, types: Mapping[str, "Shape | str"], *, is_content: bool = False) -> "Shape":
        """Return this shape with more types, each of which has this shape's fields and its own."""
        known = dict(self.types)
        for kinds, given in types.items():
            own = shape(given) if isinstance(given, str) else given
            known |= dict.fromkeys(kinds.split(), Shape({"type": None, **self.fields, **own.fields}, own.shown))
        return self._replace(types=known, is_content=is_content or self.is_content)

    @property
    def takes_anything(self) -> bool:
        return "*" in self.fields

    def of_type(self, kind: str | None) -> "Shape | None":
        """Return the shape for a type, or None if it is unknown. A type that is listed without a date may have any."""
        if kind is None or not self.types:
            return self.types.get(UNTYPED, self)
        return self.types.get(kind) or self.types.get(re.sub(r"_20[\d_]+$", "", kind))

    def in_both_cases(self) -> "Shape":
        """Return this shape with each snake_case field in camelCase too, at every depth."""
        fields = {name: inner and inner.in_both_cases() for name, inner in self.fields.items()}
        fields |= {camel_case(name): inner for name, inner in fields.items()}
        return self._replace(fields=fields, shown=self.shown | set(map(camel_case, self.shown)))


shape = Shape({}).plus
ANYTHING = Shape({"*": None})
"""The shape of a type that is read whole, whatever fields it has."""


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


def extras_in(value: Any, known: Shape, path: JsonPath, section: Section) -> Iterator[Opaque]:
    """Yield a block for each unknown field or type in a value, and for each field that is counted as it is written."""
    if isinstance(value, list):
        for index, member in enumerate(value):
            yield from extras_in(member, known, (*path, index), section)
    elif isinstance(value, dict):
        typed = known.of_type(kind := as_str(value.get("type")))
        if typed is None:
            yield Unknown(as_text(kind if known.is_content else value), path, section, kind)
        elif not typed.takes_anything:
            yield from _in_fields(value, typed, path, section)


def _in_fields(value: Object, known: Shape, path: JsonPath, section: Section) -> Iterator[Opaque]:
    fields = known.fields
    for key, inner in value.items():
        if key not in fields:
            if inner not in EMPTY:
                yield Unknown(as_text(inner) if _holds_text(inner) else "", (*path, key), section, _name((*path, key)))
        elif below := fields[key]:
            if not isinstance(inner, str):
                yield from extras_in(inner, below, (*path, key), section)
        elif key in known.shown and inner not in EMPTY:
            yield Opaque(as_text(inner), (*path, key), section, key)


def _holds_text(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_holds_text, value.values() if isinstance(value, dict) else value))
    return isinstance(value, str) and bool(value.strip())


def _name(path: JsonPath) -> str:
    """Return a path without its indexes, such as `messages[].mood`, so that one field has one name."""
    return "".join("[]" if isinstance(step, int) else f".{step}" for step in path).removeprefix(".")

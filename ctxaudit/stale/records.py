"""Finds the entities in a result's value."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ctxaudit.context.secrets import mask_field
from ctxaudit.context.values import Object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect
from ctxaudit.stale.names import is_distinctive, is_map_key, is_volatile, key_strength, kind_of, nouns, spelling, terms
from ctxaudit.stale.profiles import Operation

_LONGEST_ID = 120
_FORMER = r"(?:before|old|previous)(?![a-z])"
"""An object under a key that starts like this shows how an entity was before a write."""


class EntityRecord(Struct, eq=False):
    """The fields that a result shows of one entity."""

    id: str
    key: str
    """The field or argument that holds the id."""
    kind: frozenset[str]
    fields: Object
    owner: "EntityRecord | None" = None
    """The record in which this one is nested."""
    listed: bool = False
    partial: bool = False
    """Whether the result shows other things beside it."""

    @property
    def entity(self) -> str:
        """Its name in reports, such as `order 17` or `sku A-100`."""
        return _entity_name(self.key, self.id, self.kind)


@lru_cache(1024)
def _entity_name(key: str, identifier: str, kind: frozenset[str]) -> str:
    named = [term for term in terms(key) if term in kind_of(key)]
    if not named:
        is_bare = spelling(key) in ("id", "uuid", "name", "title", "key", "number", "code")
        named = sorted(kind) if is_bare else [key.lower()]
    return " ".join([*named, mask_field(key, identifier)])


def as_id(value: Any) -> str | None:
    """Return a value in the form in which ids are compared, if it could be one. `7`, `7.0` and `"#7"` are the same."""
    if type(value) is int or (type(value) is float and value.is_integer()):
        return str(int(value))
    if not isinstance(value, str) or not 0 < len(value) <= _LONGEST_ID:
        return None
    return value[:-2] if value.endswith(".0") and value[:-2].isdecimal() else value.lstrip("#")


def requested(operation: Operation) -> tuple[str, str] | None:
    """Return the argument that says which entity a call is about, and its id."""
    return _id_by_keys(operation.arguments, operation.profile.keys)


def _id_by_keys(fields: Object, keys: tuple[str, ...]) -> tuple[str, str] | None:
    if not keys:
        return None
    respelt = {spelling(name): value for name, value in fields.items()}
    parts = [part for key in keys if (part := as_id(respelt.get(spelling(key))))]
    return (keys[0], "/".join(parts)) if len(parts) == len(keys) else None


def records_in(value: Any, operation: Operation) -> list[EntityRecord]:
    """Return the records, outermost first. A value that names no entity is about the one that the call names."""
    walk, kind = _Walk(operation), frozenset(operation.profile.nouns[-1:])
    if isinstance(value, dict | list):
        walk.visit(value, kind, None)
    found, request = walk.found, requested(operation)
    if found and found[0].fields is not value and isinstance(value, dict):
        found[0].partial = len(value) > 1
    if not request or operation.profile.effect is Effect.CREATE or isinstance(value, list):
        return found
    key, identifier = request
    first, kind = found[0] if found and not found[0].listed else None, kind_of(key) or kind
    if first and first.id == identifier:
        first.kind |= kind
    elif first and first.fields is value:
        if key_strength(first.key) < min(key_strength(key), lexicon.MEDIUM):
            first.id, first.key, first.kind = identifier, key, kind
    else:
        fields = value if isinstance(value, dict) else {" ".join(operation.profile.nouns) or "value": value}
        root = EntityRecord(identifier, key, kind, fields)
        for record in found:
            is_asked_for = record.listed and not record.kind.isdisjoint(operation.profile.nouns[-1:])
            record.owner = record.owner or (None if is_asked_for else root)
        found.insert(0, root)
    return found


class _Walk:
    """Collects the records in a value."""

    def __init__(self, operation: Operation) -> None:
        self.found: list[EntityRecord] = []
        self._profile = operation.profile
        self._given = {identifier for value in operation.arguments.values() if (identifier := as_id(value))}

    def visit(
        self, value: Any, kind: frozenset[str], owner: EntityRecord | None, listed: bool = False, under: str = ""
    ) -> None:
        if isinstance(value, list):
            # The items that `list_order_items` returns are records of their own, even if nested in their order.
            is_asked_for = self._profile.effect is Effect.READ and not kind.isdisjoint(self._profile.nouns[-1:])
            for item in value:
                if isinstance(item, dict | list):
                    self.visit(item, kind, None if is_asked_for else owner, True)
            return
        record = self._record(value, kind, owner, listed)
        if under and is_map_key(under) and not (record and key_strength(record.key) == lexicon.STRONG):
            record = EntityRecord(under.lstrip("#"), "id", kind, value, owner, True)
        # Of a record inside another, only the lists are searched: the objects there are its attributes.
        searched = (list,) if record and owner else (dict, list)
        if record:
            self.found.append(record)
            owner, listed = record, False
        for name, item in value.items():
            if type(item) in searched and not (isinstance(item, dict) and re.match(_FORMER, name)):
                self.visit(item, _kind_under(name, kind, owner is not None), owner, listed, name)

    def _record(
        self, fields: Object, kind: frozenset[str], owner: EntityRecord | None, listed: bool
    ) -> EntityRecord | None:
        is_new = self._profile.effect is Effect.CREATE and not (owner or listed)
        key, keys = self._own_key(fields, kind, owner, listed, is_new), self._profile.declared_keys
        # A tool that looks things up by a name or a phone number still shows them under their id.
        is_lookup = len(keys) == 1 and 0 < key_strength(keys[0]) < key_strength(key)
        declared = None if is_new or is_lookup else _id_by_keys(fields, keys)
        if declared and not ((owner and owner.id == declared[1]) or (listed and declared[1] in self._given)):
            key, identifier = declared
        elif not key or not (identifier := as_id(fields[key]) or ""):
            return None
        return EntityRecord(identifier, key, kind_of(key) or kind, fields, owner, listed)

    def _own_key(
        self, fields: Object, kind: frozenset[str], owner: EntityRecord | None, listed: bool, is_new: bool
    ) -> str:
        """Return the field that identifies a record itself, as against its owner or what it was made from."""
        keys = [key for key in _ranked_keys(tuple(fields), kind) if as_id(fields[key])]
        others: Collection[str] = {owner.id} if owner else self._given if listed or is_new else ()
        for key in keys:
            if as_id(fields[key]) not in others or (not (is_new or (owner and listed)) and kind_of(key) <= kind):
                return key
        if is_new and keys:
            return keys[0]
        # A leading `confirmation_number` is the id of a booking, and so is a code that leads each row of a list.
        key = next(iter(fields), "")
        code = as_id(fields.get(key)) or ""
        if len(fields) < 2 or code in others or not is_distinctive(code) or is_volatile(key):
            return ""
        return key if (not owner if key_strength(key) else listed and re.fullmatch(r"[^\W\d]\S+", code)) else ""


@lru_cache(1024)
def _kind_under(name: str, outer: frozenset[str], is_owned: bool) -> frozenset[str]:
    """Return the kind of what a field holds. The `items` of an order are items, but those of a page are not."""
    if any(map(str.isdigit, name)) or (lexicon.WRAPPERS.issuperset(terms(name)) and not is_owned):
        return outer
    return nouns(name) or outer


@lru_cache(1024)
def _ranked_keys(names: tuple[str, ...], kind: frozenset[str]) -> list[str]:
    """Return the fields that may identify a record of a kind, the likeliest first."""

    def merit(name: str) -> tuple[bool, int, bool]:
        strength, is_own = key_strength(name), not kind_of(name) or not kind_of(name).isdisjoint(kind)
        return is_own and strength > lexicon.WEAK, strength, is_own

    # A `first_name` or a `country_code` is an attribute, unless the record is of that kind.
    keys = [name for name in names if key_strength(name) == lexicon.STRONG or (key_strength(name) and merit(name)[2])]
    if len(names) > 2 and kind and nouns(names[0]) == kind and all(key_strength(key) == lexicon.WEAK for key in keys):
        return [names[0]]  # The column `ticket` in a table of tickets.
    return sorted(keys, key=merit, reverse=True)


def leaves(value: Any, field: str = "", skipped: frozenset[int] = frozenset()) -> Iterator[tuple[str, Any]]:
    """Yield each scalar and list of scalars with its path. `skipped` holds the `id()` of objects to leave out."""
    if isinstance(value, dict):
        for key, item in value.items():
            if id(item) not in skipped:
                yield from leaves(item, f"{field}.{key}" if field else key, skipped)
    elif isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        for index, item in enumerate(value):
            if id(item) not in skipped:
                yield from leaves(item, f"{field}[{index}]", skipped)
    else:
        yield field, value

"""Finds a request's *extras*: fields outside its blocks, such as unknown ones, that are counted and reported."""

from collections.abc import Iterator
from typing import Any

from ctxaudit.context import Block, JsonPath, Message, Opaque, Role, Section, ToolResult, Unknown
from ctxaudit.context.values import Object
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.parts import is_known_role
from ctxaudit.formats.dialects.shape import extras_in

_SECTIONS = {Role.SYSTEM: Section.SYSTEM, Role.TOOL: Section.TOOL_RESULTS}


def message_extras(dialect: Dialect, item: Any, message: Message) -> list[Opaque]:
    """Return the extras of the message that was read from this item of the message list."""
    extras = item_extras(dialect, item, message.path, _SECTIONS.get(message.role, Section.HISTORY))
    extras = list(_outside(extras, message.blocks)) if extras else extras
    if message.role is Role.USER and (role := message.written_role) and not is_known_role(role):
        extras.append(Unknown(role, (*message.path, "role"), name=f"role: {role}"))
    return extras


def item_extras(dialect: Dialect, item: Any, path: JsonPath, section: Section) -> list[Opaque]:
    known = dialect.shape and dialect.shape.fields[dialect.list_key]
    return list(extras_in(item, known, path, section)) if known else []


def body_extras(dialect: Dialect, fields: Object, messages: list[Message]) -> list[Opaque]:
    """Return the extras of some top-level fields of a body, given the messages that were read from them."""
    if not (extras := list(extras_in(fields, dialect.shape, (), Section.HISTORY)) if dialect.shape else []):
        return extras
    for extra in extras:
        if "tools" in extra.path or "functions" in extra.path:
            extra.section = Section.TOOLS
        elif extra.path[0] in dialect.preamble_keys:
            extra.section = Section.SYSTEM
    return list(_outside(extras, [block for message in messages for block in message.blocks]))


def _outside(extras: list[Opaque], blocks: list[Block]) -> Iterator[Opaque]:
    """Yield the extras that are not already counted, in an unknown block or in a result that was read as JSON."""
    whole = {block.path for block in blocks if isinstance(block, Unknown)}
    results = [block for block in blocks if isinstance(block, ToolResult) and block.value is not None]
    as_json = {(*result.path, key) for result in results for key in ("content", "output")}
    for extra in extras:
        starts = {extra.path[:end] for end in range(1, len(extra.path) + 1)}
        # A part of an unknown type, which is a member of a list, is still named.
        if starts.isdisjoint(whole) and (starts.isdisjoint(as_json) or isinstance(extra.path[-1], int)):
            yield extra

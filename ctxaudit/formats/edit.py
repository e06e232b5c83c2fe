"""Applies edits to a request body. Every command that changes a request goes through `edited`."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from msgspec import Struct

from ctxaudit.context import Block, Call, JsonPath, Message, OutputSchema, Reasoning, Role, Text, ToolResult
from ctxaudit.context.edits import Edit, Insert, Remove, Replace
from ctxaudit.context.values import Object, as_list, as_object, dig, first, first_key, leaves
from ctxaudit.formats.dialects import dialect as dialect_named
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.edit_limits import bound_thinking

_GONE: Any = object()
_TEXT_PART_TYPES = {"text", "input_text", "output_text"}


class _Change(Struct):
    """What happens at one place in the body, and below it."""

    value: Any = None
    below: dict[str | int, "_Change"] = {}
    inserted: list[Any] = []
    """Items that go before this one in its list."""

    def at(self, path: JsonPath) -> "_Change":
        return self.below.setdefault(path[0], _Change()).at(path[1:]) if path else self

    def apply(self, old: Any) -> Any:
        """Return the new value. A list or object that ends up empty is removed, since providers refuse those."""
        if self.value is not None or not self.below:
            return old if self.value is None else self.value
        new: Any
        if isinstance(old, dict):
            pairs = [(key, self.below[key].apply(value) if key in self.below else value) for key, value in old.items()]
            new = {key: value for key, value in pairs if value is not _GONE}
        else:
            new = []
            for index, value in enumerate([*old, _GONE]):
                change = self.below.get(index)
                new += [*change.inserted, change.apply(value)] if change else [value]
            new = [value for value in new if value is not _GONE]
        return new or _GONE


def edited(call: Call, edits: Iterable[Edit]) -> Any:
    """Return a new body in the call's dialect. It shares its unchanged parts with the old one, which is not modified.

    Whatever the provider would refuse after these edits is removed too, such as thinking that is bound to edited text.
    """
    edits = list(edits)
    dialect, root = dialect_named(call.api), _Change()
    list_path: JsonPath = () if call.is_message_list else (dialect.list_key,)
    length = len(as_list(dig(call.body, *list_path)))
    removed = {block.path for block in invalidated_thinking(call, edits)}
    loose: list[Insert] = []
    for edit in edits:
        if isinstance(edit, Remove):
            removed.add(edit.target.path)
        elif isinstance(edit, Replace):
            root.at(edit.target.path).value = _with_text(dialect, dig(call.body, *edit.target.path), edit)
        elif length:
            index = _position(call, edit, list_path, length)
            root.at((*list_path, index)).inserted += dialect.write(edit.role, edit.blocks)
        else:
            loose.append(edit)
    for path in _with_dependants(call, dialect, removed):
        root.at(path).value = _GONE
    body = root.apply(call.body)
    if call.is_message_list:
        return [] if body is _GONE else body
    body = {} if body is _GONE else body
    if length and dialect.list_key not in body:
        body[dialect.list_key] = []
    return _with_loose(dialect, body, loose) if loose else body


def invalidated_thinking(call: Call, edits: Sequence[Edit]) -> list[Reasoning]:
    """Return the bound thinking blocks that come after the first edit, which `edited` removes."""
    if not (thinking := bound_thinking(call)):
        return []
    changed: set[Block] = set()
    for edit in edits:
        place = edit.before if isinstance(edit, Insert) else edit.target
        if isinstance(place, Message):
            changed.update(block for message in call.messages[place.index :] for block in message.blocks)
        elif place and not isinstance(place, OutputSchema):
            changed.add(place)
    order = {block: index for index, block in enumerate(call.blocks())}
    first_edit = min((order[block] for block in changed), default=len(order))
    return [block for block in thinking if order[block] >= first_edit]


def _position(call: Call, insert: Insert, list_path: JsonPath, length: int) -> int:
    """Return the index in the message list. Inserting before a separate system prompt means at the list's start."""
    for message in call.messages[insert.before.index :] if insert.before else ():
        if message.path[:-1] == list_path and isinstance(message.path[-1], int):
            return message.path[-1]
    return length


def _with_loose(dialect: Dialect, body: Object, inserts: list[Insert]) -> Object:
    """Insert turns into a body that has a single text, or nothing, in place of a message list."""
    body = dialect.listed(body)
    before = [item for insert in inserts if insert.before for item in dialect.write(insert.role, insert.blocks)]
    after = [item for insert in inserts if not insert.before for item in dialect.write(insert.role, insert.blocks)]
    return {**body, dialect.list_key: [*before, *as_list(body.get(dialect.list_key)), *after]}


def _with_text(dialect: Dialect, old: Any, edit: Replace) -> Any:
    if not isinstance(old, dict):
        return edit.text
    # Where the text is one string in the item, only that string changes, and the fields around it stay.
    text = said(edit.target)
    if len(places := [path for path, value in leaves(old) if text and value == text]) == 1:
        change = _Change()
        change.at(places[0]).value = edit.text
        return change.apply(old)
    if isinstance(edit.target, ToolResult):
        return dialect.with_result(old, edit.text)
    if isinstance(old.get(key := first_key(old, "text", "refusal", "content")), str):
        return {**old, key: edit.text}
    # An encoded document becomes a plain text part.
    return {"type": dialect.text_part, "text": edit.text} if "type" in old else {"text": edit.text}


def keeps_other_fields(call: Call, block: Block) -> bool:
    """Return whether the block's text can be replaced with nothing else lost, such as the title of one of its parts."""
    old = dig(call.body, *block.path)
    if isinstance(block, ToolResult) and any(dig(part, "type") for part in as_list(block.value)):
        return False  # These are content parts that the reader does not know, and they mean nothing as text.
    new = _with_text(dialect_named(call.api), old, Replace(block, said(block)))
    in_text = [block.parts, block.value] if isinstance(block, ToolResult) else []
    kept = {value for _, value in leaves([new, *in_text])} | _TEXT_PART_TYPES
    return all(value in kept for _, value in leaves(old))


def _with_dependants(call: Call, dialect: Dialect, removed: set[JsonPath]) -> set[JsonPath]:
    """Return the removed paths, and those of the messages and options that are invalid without them."""

    def is_gone(block: Block) -> bool:
        return any(block.path[:depth] in removed for depth in range(1, len(block.path) + 1))

    def says_nothing(blocks: Iterable[Block]) -> bool:
        return all(isinstance(block, Reasoning) or (isinstance(block, Text) and not block.text) for block in blocks)

    def is_emptied(message: Message) -> bool:
        left = [block for block in message.blocks if not is_gone(block)]
        return len(left) < len(message.blocks) and says_nothing(left)

    paths = removed | {message.path for message in call.messages if is_emptied(message)}
    # The Responses API sends reasoning as an item of its own, and refuses it without the item that followed.
    for following, message in pairwise(reversed(call.messages)):
        is_same_turn = message.role is following.role is Role.ASSISTANT
        if following.path in paths and is_same_turn and says_nothing(message.blocks):
            paths.add(message.path)
    if call.tools and all(map(is_gone, call.tools)):
        paths |= {(key,) for key in dialect.tool_option_keys}
    return paths


def said(block: Block) -> str:
    """Return the text of a block, without the one-field object in which some dialects wrap a tool result."""
    value = block.value if isinstance(block, ToolResult) else None
    fields = as_object(value[0] if isinstance(value, list) and len(value) == 1 else value)
    text = first(fields, "output", "result", "content") if len(fields) == 1 else None
    return text if isinstance(text, str) else block.text

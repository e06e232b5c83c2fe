"""Lists the values that a lossy edit took out of a block, for the report. Secrets are masked."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from ctxaudit.context import Block, JsonPath, Media, Reasoning, ToolCall, format_path
from ctxaudit.context.secrets import mask, mask_field
from ctxaudit.context.values import as_list, as_object, decoded, dumps, leaves
from ctxaudit.formats.edit import said
from ctxaudit.stale.marker import unmarked

_ABSENT = object()


class LostField(Struct):
    """A field of a JSON result. It is masked only when it is written, as that is slow and most are never shown."""

    path: JsonPath
    value: Any

    def __repr__(self) -> str:
        name = format_path(self.path)
        return f"{mask(name)} = {dumps(mask_field(name, self.value))}"


LostValue = LostField | str


def values_not_in(block: Block, other: Block | None) -> Sequence[LostValue]:
    """Return the fields or lines of a block that `other` does not have."""
    if isinstance(block, Reasoning):
        return ["the model's thinking"]
    if isinstance(block, Media):
        return [f"the attached {block.modality}"]
    text, other_text = unmarked(said(block)), unmarked(said(other)) if other else ""
    value = decoded(text)
    if isinstance(block, ToolCall):
        return [f"the call {block.name}({dumps(mask_field('', value))})"]
    if value and isinstance(value, dict | list):
        return [LostField(*leaf) for leaf in _missing_leaves(value, decoded(other_text), ())]
    # A secret can span lines, so the text is masked whole. A line that was masked then matches no line of the other.
    kept = set(other_text.splitlines())
    return list(dict.fromkeys(line.strip() for line in mask(text).splitlines() if line.strip() and line not in kept))


def values_cut_off(block: Block, shortened: Block) -> Sequence[LostValue]:
    """Return the fields or lines of a block that come after the start which `shortened` keeps."""
    value = decoded(unmarked(said(block)))
    if not isinstance(value, dict | list):
        return values_not_in(block, shortened)
    # The start no longer parses, so each value is looked for in turn. One that is spelt otherwise counts as lost.
    text, position, fields = unmarked(said(shortened)), 0, list(leaves(value))
    for index, (path, leaf) in enumerate(fields):
        for piece in map(dumps, [path[-1], leaf] if isinstance(path[-1], str) else [leaf]):
            if (position := text.find(piece, position)) < 0:
                return [LostField(*field) for field in fields[index:]]
            position += len(piece)
    return []


def _missing_leaves(old: Any, new: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Any]]:
    if isinstance(old, dict):
        for name, value in old.items():
            yield from _missing_leaves(value, as_object(new).get(name, _ABSENT), (*path, name))
    elif isinstance(old, list):
        # A member may have moved. Places are compared only if the list kept its length.
        members = as_list(new)
        kept = set(map(dumps, members))
        for index, member in enumerate(old):
            if dumps(member) not in kept:
                counterpart = members[index] if len(members) == len(old) else _ABSENT
                yield from _missing_leaves(member, counterpart, (*path, index))
    elif type(old) is not type(new) or old != new:
        yield path, old

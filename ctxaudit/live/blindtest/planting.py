"""Puts lines into a request at given depths, each in the form of the text around it."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import Literal, NamedTuple

from ctxaudit.context import Block, Call, CtxauditError, Role, Section, Text, ToolResult
from ctxaudit.context.edits import Replace
from ctxaudit.context.values import decoded
from ctxaudit.count.tally import Count
from ctxaudit.formats.edit import said
from ctxaudit.live.blindtest.facts import FactWording

Form = Literal["sentence", "line", "last", "member", "element", "in-string"]

_BREAK = re.compile(r"(?<=[^\d\s][.!?]) (?=[^\sa-z])|(?<=\d\d\d\d\.) (?=[A-Z])|(?<=[。！？])(?=\S)|\n(?=[^\n])")
_BULLET = re.compile(r"[ \t]{0,16}(?:[-*•] )?")
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"(\s*:)?')
_NESTING_MEMBER = re.compile(r'"[^"\\]{0,200}"\s*:\s*[\[{]')
_BREAK_IN_STRING = re.compile(r"(?<=[a-z][.!?]) (?=[A-Z])|(?<!\\)\\n")
_LONGEST_GAP = 600
_DEEPEST_INDENT = 40
_SAMPLED_CHARS = 1000
# A line may stand this far from its depth, as a share of the context, so that those of one position do not adjoin.
_SPREAD = 0.03


class Spot(NamedTuple):
    offset: float
    """The tokens from the start of the request."""
    block: Block
    char: int
    """The index in the block's text."""
    form: Form
    section: Section


class PlantingSites:
    """The places in one request where a line can go."""

    def __init__(self, call: Call, count: Count, *, for_rule: bool = False) -> None:
        """With `for_rule`, keep only places where a rule should be obeyed: the system prompt and users' words."""
        self._spots: list[Spot] = []
        for block, message, offset, tokens in count.layout(call):
            # A made-up fact in one of the model's own replies would be a test of something else.
            if message is None or message.role is Role.ASSISTANT:
                continue
            if not isinstance(block, Text | ToolResult) or not (text := said(block)).strip():
                continue
            for index, form in _places(text):
                retrieved = any(start <= index < end for start, end in block.passages)
                section = Section.RETRIEVED if retrieved else block.section
                if not for_rule or section in (Section.SYSTEM, Section.HISTORY):
                    self._spots.append(Spot(offset + tokens * index / len(text), block, index, form, section))
        if not self._spots:
            raise CtxauditError("the request has no text to plant anything in")
        self._offsets = [spot.offset for spot in self._spots]
        self._span = self._offsets[-1] - self._offsets[0]

    def near(self, depth: float, random: Random, spread: float = _SPREAD) -> Spot:
        """Return a random spot near a depth, which runs from 0 at the first spot to 1 at the last."""
        target, reach = self._offsets[0] + depth * self._span, spread * self._span
        start, end = bisect_left(self._offsets, target - reach), bisect_left(self._offsets, target + reach)
        if start < end:
            return self._spots[random.randrange(start, end)]
        return min(self._spots[max(0, start - 1) : start + 1], key=lambda spot: abs(spot.offset - target))

    def anywhere(self, random: Random, before: Spot | None = None) -> Spot:
        if before is None:
            return random.choice(self._spots)
        earlier = bisect_left(self._offsets, before.offset)
        return self._spots[random.randrange(earlier)] if earlier else before

    def depth_of(self, spot: Spot) -> float:
        return (spot.offset - self._offsets[0]) / self._span if self._span else 0.0


def planted(lines: Sequence[tuple[Spot, FactWording]]) -> list[Replace]:
    """Return the edits that plant the lines. Lines that share a spot keep their order."""
    by_block: dict[Block, list[tuple[Spot, FactWording]]] = defaultdict(list)
    for spot, line in sorted(lines, key=lambda pair: pair[0].char):
        by_block[spot.block].append((spot, line))
    edits = []
    for block, pairs in by_block.items():
        text, pieces, position, keys = said(block), [], 0, set[str]()
        for spot, line in pairs:
            while spot.form == "member" and (line.key in keys or f'"{line.key}"' in text):
                line = line._replace(key=line.key + "_")
            keys.add(line.key)
            pieces += [text[position : spot.char], _written(spot, line)]
            position = spot.char
        edits.append(Replace(block, "".join(pieces) + text[position:]))
    return edits


def _places(text: str) -> Iterator[tuple[int, Form]]:
    if isinstance(decoded(text), dict | list) and not text.lstrip().startswith('"'):
        places = list(_json_places(text))
        # Members that hold a list or an object are avoided, as a plain member would stand out beside them.
        yield from [(index, form) for index, form in places if not _NESTING_MEMBER.match(text, index)] or places
        return
    last = 0
    for end in [*(found.end() for found in _BREAK.finditer(text)), len(text)]:
        # Text with no sentences or lines is entered between words.
        while (gap := text.find(" ", last + _LONGEST_GAP, end - 1)) >= 0:
            last = gap + 1
            yield last, "sentence"
        last = end
        if end == len(text):
            yield end, "last"
        else:
            yield end, "line" if _is_short_line(text, end) else "sentence"


def _is_short_line(text: str, start: int) -> bool:
    """Return whether a list item or a single sentence follows. Before a paragraph, a new line would stand out."""
    following = text[start : start + _LONGEST_GAP].partition("\n")[0]
    return text[start - 1] == "\n" and (following.lstrip()[:2] in ("- ", "* ", "• ") or not _BREAK.search(following))


def _json_places(text: str) -> Iterator[tuple[int, Form]]:
    after_key = -1
    for string in _STRING.finditer(text):
        if string[1]:
            after_key = string.end()
            yield string.start(), "member"
            continue
        if after_key < 0 or text[after_key : string.start()].strip():
            yield string.start(), "element"
        yield from ((found.end(), "in-string") for found in _BREAK_IN_STRING.finditer(text, *string.span()))


def _written(spot: Spot, line: FactWording) -> str:
    text, index = said(spot.block), spot.char
    before = text[max(0, index - _DEEPEST_INDENT) : index]
    is_spaced = any(mark in text[:_SAMPLED_CHARS] for mark in ('": ', '", '))
    space = before[len(before.rstrip()) :] or (" " if is_spaced else "")
    bullet = _BULLET.match(text, index)
    quoted = json.dumps(line.text, ensure_ascii=False)
    forms: dict[Form, str] = {
        "sentence": f"{line.text} ",
        "line": f"{bullet[0] if bullet else ''}{line.text}\n",
        "last": f" {line.text}" if before.endswith((".", "?", "!")) else f"\n{line.text}",
        "member": f'"{line.key}":{space[:1] and " "}{json.dumps(line.value, ensure_ascii=False)},{space}',
        "element": f"{quoted},{space}",
        "in-string": quoted[1:-1] + ("\\n" if before.endswith("\\n") else " "),
    }
    return forms[spot.form]

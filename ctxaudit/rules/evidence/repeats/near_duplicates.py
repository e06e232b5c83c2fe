"""Finds repeats that comparing clauses misses: a reworded passage, a value written twice, a doubled text."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, islice

from ctxaudit.context import Block, ToolResult
from ctxaudit.rules.evidence.repeats import sizes
from ctxaudit.rules.evidence.repeats.clauses import RepeatedText

# A Chinese character, or a word of any other script.
_WORD = r"[^\W\u4e00-\u9fff]+|\w"
# Text up to a tag, a quotation mark, a blank line or a line such as `[2] ...`.
_PASSAGE = r'[^<>\s"](?:[^<>\n"]|\n(?![\n\[]))*+'
# These bound the work on a message, as every pair of passages is compared.
_MOST_CHARS, _MOST_PASSAGES = 8000, 12
_ALIKE = 0.7
_LEAST_WORDS = 12
_SHORTEST_LINE = 16
_FIRST_KEY = 12
"""A key that starts within so many characters is its object's first."""
_NEGATIONS = frozenset(("not", "no", "never", "cannot", "t", "unless", "without", "不", "无", "非"))
_STRUCTURED = ("structuredContent", "structured_content")


def reworded_passages(spans: list[tuple[Block, int, int]]) -> Iterator[tuple[Block, RepeatedText]]:
    """Yield the passages in these stretches of retrieved text that say what an earlier one does."""
    passages = list(islice(_passages(spans), _MOST_PASSAGES))
    if len(passages) < 2:
        return
    vocabulary = {passage: set(_words(passage[0].lower())) for _, passage in passages}
    copies = set()
    for (source, one), (block, other) in combinations(passages, 2):
        common, most = len(vocabulary[one] & vocabulary[other]), max(len(vocabulary[one]), len(vocabulary[other]))
        if common >= _ALIKE * most and other not in copies and _say_the_same(one[0], other[0]):
            copies.add(other)
            yield block, RepeatedText(*other.span(), source, sizes.of_text(other[0]), whole=False)


def _passages(spans: list[tuple[Block, int, int]]) -> Iterator[tuple[Block, re.Match[str]]]:
    left = _MOST_CHARS
    for block, start, end in spans:
        if end - start <= left:
            left -= end - start
            for match in re.compile(_PASSAGE).finditer(block.text, start, end):
                if sizes.of_text(match[0]) >= sizes.PASSAGE:
                    yield block, match


def _say_the_same(one: str, other: str) -> bool:
    """Return whether two texts are alike. They are not if they differ in a figure, a name or a negation."""
    from difflib import SequenceMatcher

    first, second = (_words(re.sub(r"^\[?\d+[\].]", "", text)) for text in (one, other))
    if any(word[0].isdigit() or word[0].isupper() or word in _NEGATIONS for word in set(first) ^ set(second)):
        return False
    return SequenceMatcher(None, first, second, autojunk=False).ratio() >= _ALIKE


def written_twice(result: ToolResult) -> RepeatedText | None:
    """Return the second copy of a value that an MCP server sent both as text and as structured content."""
    text = result.text
    start = max(map(text.find, _STRUCTURED)) if "structured" in text else -1
    if 0 <= start < _FIRST_KEY:
        start = text.rfind('"content"')
    is_part = start < 0 and len(result.parts) == 2 and result.parts[1].startswith(("{", "["))
    if is_part:
        start = len(result.parts[0]) + 1
    if start <= 0:
        return None
    first, second = (Counter(_words(re.sub(r"\\+n", " ", half))) for half in (text[:start], text[start:]))
    common = (first & second).total()
    # Two parts may well be two records that differ in one field. A named wrapper may add words of its own.
    is_copy = common == max(first.total(), second.total()) if is_part else common >= _ALIKE * second.total()
    if not is_copy or common < _LEAST_WORDS:
        return None
    return RepeatedText(start, len(text), result, sizes.PASSAGE, whole=False)


def doubled_text(block: Block) -> RepeatedText | None:
    """Return the second half of a text if it repeats the first, as when a stream and its final text are both kept."""
    text, middle = block.text, len(block.text) // 2
    if middle <= _SHORTEST_LINE:
        return None
    start = text.find(text[:_SHORTEST_LINE], middle - 1, middle + _SHORTEST_LINE + 2)
    half = text[:start].strip() if start > 0 else None
    # A text that repeats more often than twice is padding, and meant.
    is_copy = half and half == text[start:].strip() and half[: len(half) // 3] not in half[1:]
    return RepeatedText(start, len(text), block, sizes.PASSAGE, whole=True) if is_copy else None


def repeated_list_items(block: Block) -> Iterator[RepeatedText]:
    """Yield the later copies of a list item that comes three times in a row, as a memory saved on each turn does."""
    if "\n- " in block.text:
        for match in re.finditer(rf"(\n- [^\n]{{{_SHORTEST_LINE},}}+)\1{{2,}}(?![^\n])", block.text):
            yield RepeatedText(match.end(1) + 1, match.end(), block, sizes.PASSAGE, whole=True)


def _words(text: str) -> list[str]:
    return re.findall(_WORD, text)

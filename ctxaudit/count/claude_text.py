"""Claude's count of plain text: ctok's vocabulary and marking rules, with each word and gap counted only once.

ctok marks the words of a text and covers it with the fewest pieces of its vocabulary. No piece reaches across the
edge of a word, a number or an ideograph (contractions aside), so each such *unit* has the same count anywhere. The
count of the *gap* between two units depends only on the gap and on what sort of units they are.
"""

import re
from functools import cache, lru_cache
from operator import itemgetter
from unicodedata import combining

from ctxaudit.count.ctok_internals import CAPITAL, CONTRACTIONS, WORD_END, WORD_START, CtokVocabulary, is_word

_UNITS_REMEMBERED, _GAPS_REMEMBERED = 1 << 16, 1 << 14
_IDEOGRAPHS = "\u4e00-\u9fff\uac00-\ud7a3"
_GAP = r"\x00-/:-@\[-`{-\xa9\u2010-\u2027\u2190-\u2199\u2500-\u257f\u3000-\u3002\u3008-\u3011\uff01-\uff20"
# A number, a run of ideographs or a word. Python skips the gaps far faster if a pattern starts with one set.
_UNITS = re.compile(f"([^{_GAP}](?:(?<=[0-9])[0-9]*|(?<=[{_IDEOGRAPHS}])[{_IDEOGRAPHS}]*|[^{_GAP}0-9{_IDEOGRAPHS}]*))")
# No piece of the vocabulary reaches from one of these stretches of a marked text into the next.
_STRETCHES = re.compile(f"[\\t\\n ]+|[^\\t\\n {WORD_END}]+{WORD_END}?|{WORD_END}")
# ctok marks every run of these characters alike. Only the apostrophe has rules of its own.
_PUNCTUATION = re.compile(r"([!-&(-/:-@\[-`{-~]+)")
_IDEOGRAPH = "文"
_MOST_TOKENS_A_CHARACTER = 4

_CountedUnit = tuple[int, str]
"""A unit's tokens, and a short stand-in with the same effect on its neighbours."""
_NO_UNIT = 0, ""
"""The result for text that only looks like a word, and is part of a gap."""


class ClaudeCounter:
    """Counts as `ctok.token_count` does, less the tokens that frame a message."""

    def __init__(self, family: str) -> None:
        vocabulary = CtokVocabulary(family)
        self._normalised, self._marked = vocabulary.normalised, vocabulary.marked
        self._character = vocabulary.character_tokens
        self._pieces, self._longest = vocabulary.pieces, vocabulary.longest
        self._unit = lru_cache(_UNITS_REMEMBERED)(self._count_unit)
        self._gap = lru_cache(_GAPS_REMEMBERED)(self._count_gap)
        self._marked_shape = lru_cache(_GAPS_REMEMBERED)(self._marked)
        self._stretch = lru_cache(_GAPS_REMEMBERED)(self._fewest_pieces)
        self._alone = cache(lambda sort: self._fewest_pieces(self._marked(sort)) if sort else 0)

    def count(self, text: str) -> int:
        if not text:
            return 0
        parts = _UNITS.split(self._normalised(text))
        gaps, units = parts[::2], list(map(self._unit, parts[1::2]))
        if _NO_UNIT in units:
            gaps, units = _joined_gaps(parts, units)
        sorts = list(map(itemgetter(1), units))
        # At the start of a text, ctok treats a written space differently from one that normalising produced.
        start = "" if text[0] == " " else None
        return sum(map(itemgetter(0), units)) + sum(map(self._gap, [start, *sorts], gaps, [*sorts, ""]))

    def _count_unit(self, unit: str) -> _CountedUnit:
        if unit.isascii():
            if unit.isdigit():
                return self._fewest_pieces(unit), "0"
            if unit.islower():
                return self._fewest_pieces(WORD_START + unit + WORD_END), unit if unit in CONTRACTIONS else "a"
            if unit.istitle():
                return self._fewest_pieces(CAPITAL + WORD_START + unit.lower() + WORD_END), "a"
            if not unit.isupper():
                return self._fewest_pieces(WORD_START + unit + WORD_END), "a"
        elif "\u4e00" <= unit[0] <= "\u9fff" or "\uac00" <= unit[0] <= "\ud7a3":
            return sum(map(self._character, unit)), _IDEOGRAPH
        elif combining(unit[0]) or not is_word(unit):
            return _NO_UNIT
        return self._fewest_pieces(self._marked(unit)), "a"

    def _count_gap(self, before: str | None, gap: str, after: str) -> int:
        """Return the tokens that `gap` adds between two stand-ins, or at either end of the text."""
        text = (before or "") + gap + after
        # Thousands of gaps differ only in their punctuation, so each is marked with dots in place of that.
        parts = _PUNCTUATION.split(text)
        parts[::2] = self._marked_shape(".".join(parts[::2]), raw_head_space=before is not None).split(".")
        tokens = sum(map(self._stretch, _STRETCHES.findall("".join(parts))))
        if line_breaks := len(text) - len(text.rstrip("\n")):
            # Trailing line breaks merge with the two that end a message.
            tokens += self._fewest_pieces("\n" * (line_breaks + 2)) - 1
        return tokens - self._alone(before) - (self._unit(after)[0] if after else 0)

    def _fewest_pieces(self, marked: str) -> int:
        """Return the smallest number of vocabulary pieces that cover a marked text."""
        pieces, longest, size = self._pieces, self._longest, len(marked)
        if marked in pieces:
            return 1
        fewest = [0, *[_MOST_TOKENS_A_CHARACTER * size] * size]
        for start, character in enumerate(marked):
            if (tiles := fewest[start] + 1) >= fewest[size]:
                continue
            alone = tiles if character in pieces else fewest[start] + self._character(character)
            if alone < fewest[start + 1]:
                fewest[start + 1] = alone
            reach = start + longest.get(marked[start : start + 2], 0)
            for end in range(start + 2, min(size, reach) + 1):
                if tiles < fewest[end] and marked[start:end] in pieces:
                    fewest[end] = tiles
        return fewest[size]


def _joined_gaps(parts: list[str], units: list[_CountedUnit]) -> tuple[list[str], list[_CountedUnit]]:
    """Return the gaps and the true units between them, given a text's alternating parts and the units' counts."""
    gaps = [[parts[0]]]
    for counted, unit, gap in zip(units, parts[1::2], parts[2::2], strict=True):
        if counted == _NO_UNIT:
            gaps[-1] += unit, gap
        else:
            gaps.append([gap])
    return list(map("".join, gaps)), [counted for counted in units if counted != _NO_UNIT]

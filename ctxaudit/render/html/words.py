"""Comparing two texts word by word, however far apart their differences lie."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from operator import itemgetter
from statistics import median_low

_ANCHOR = 12
"""Two long texts are split where they have this many words and spaces in a row in common."""
_SHORT = 150
_LONGEST_COMPARED = 1500
"""Texts with no such words in common are compared only up to this length, as that takes quadratic time."""


def word_diff(before: str, after: str) -> list[tuple[str, str]]:
    """Return the pieces of two texts, each with its HTML tag: `span` if it is in both, and else `del` or `ins`."""
    old, new = (re.findall(r"\w+|\s+|.", text) for text in (before, after))
    pieces = [(tag, "".join(words)) for tag, words in _compared(old, new) if words]
    return [(tag, "".join(text for _, text in same)) for tag, same in groupby(pieces, itemgetter(0))]


def _compared(old: list[str], new: list[str]) -> Iterator[tuple[str, list[str]]]:
    head = _shared_start(old, new)
    old, new = old[len(head) :], new[len(head) :]
    tail = _shared_start(old[::-1], new[::-1])[::-1]
    old, new = old[: len(old) - len(tail)], new[: len(new) - len(tail)]
    yield "span", head
    if min(len(old), len(new)) > _SHORT and (anchor := _anchor(old, new)):
        yield from _compared(old[: anchor[0]], new[: anchor[1]])
        yield from _compared(old[anchor[0] :], new[anchor[1] :])
    elif len(old) * len(new) > _LONGEST_COMPARED**2:
        yield from (("del", old), ("ins", new))
    else:
        # Any two texts share spaces, so a match never starts with one.
        for kind, old_start, old_end, new_start, new_end in SequenceMatcher(str.isspace, old, new).get_opcodes():
            yield "span" if kind == "equal" else "del", old[old_start:old_end]
            yield "ins", [] if kind == "equal" else new[new_start:new_end]
    yield "span", tail


def _shared_start(old: list[str], new: list[str]) -> list[str]:
    return [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(old, new, strict=False))]


def _anchor(old: list[str], new: list[str]) -> tuple[int, int] | None:
    """Return where a run of words starts in each text: near the middle, and one that is not repeated if possible."""
    olds, news = _runs(old), _runs(new)
    middle = len(old) // 2
    shared = [(starts, news[run]) for run, starts in olds.items() if run in news]
    if unique := [(one[0], other[0]) for one, other in shared if len(one) == len(other) == 1]:
        # Most runs are shifted by the same distance. Any other was moved, and would misalign the rest.
        shift = median_low(other - one for one, other in unique)
        return min((pair for pair in unique if pair[1] - pair[0] == shift), key=lambda pair: abs(pair[0] - middle))
    if not shared:
        return None
    start, others = min(((one, others) for ones, others in shared for one in ones), key=lambda at: abs(at[0] - middle))
    return start, min(others, key=lambda other: abs(other - start))


def _runs(words: list[str]) -> dict[tuple[str, ...], list[int]]:
    starts: dict[tuple[str, ...], list[int]] = {}
    for start in range(len(words) - _ANCHOR + 1):
        starts.setdefault(tuple(words[start : start + _ANCHOR]), []).append(start)
    return starts

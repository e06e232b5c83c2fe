"""Searching much text quickly.

A regular expression reads text some twenty times slower than `str.find`, and takes a millisecond to compile. So
these find the few places that are worth a closer look.
"""

from collections.abc import Iterable, Iterator
from functools import cache, lru_cache

from ahocorasick_rs import BytesAhoCorasick, MatchKind

Span = tuple[int, int]

# Turns each character of a run into an x, and any other into a space.
_RUN_SHAPE = bytes(ord("x" if bytes([code]).isalnum() or code in b"_-+/" else " ") for code in range(256))


def _ascii(text: str) -> bytes:
    """Encode each character as one byte, so that offsets into the bytes are also offsets into the text."""
    return text.encode("ascii", "replace")


@lru_cache(maxsize=1)
def _shape(text: str) -> bytes:
    """Return the text as x's and spaces. The last result is cached, as several rules read each block in turn."""
    return _ascii(text).translate(_RUN_SHAPE) + b" "


@lru_cache(maxsize=1)
def _lower(text: str) -> bytes:
    return _ascii(text).lower()


def long_runs(text: str, shortest: int) -> Iterator[Span]:
    """Yield the span of each run of `shortest` or more of the characters that keys and base64 are written in."""
    shape, run, end = _shape(text), b"x" * shortest, 0
    while (start := shape.find(run, end)) >= 0:
        end = shape.find(b" ", start)
        yield start, end


def holds_any(text: str, pieces: Iterable[str]) -> bool:
    """Return whether the text contains any of the pieces. For a long text, or to ignore case, use `occurrences`."""
    return any(map(text.__contains__, pieces))


def occurrences(text: str, cues: tuple[str, ...]) -> list[tuple[str, int]]:
    """Return the cue and offset of each match, ignoring case. Give the cues in lower case. Matches do not overlap."""
    narrow, finder, wide = _finder(cues)
    found = [(narrow[cue], at) for cue, at, _ in finder.find_matches_as_indexes(_lower(text))]
    for cue in () if text.isascii() else wide:
        at = -1
        while (at := text.find(cue, at + 1)) >= 0:
            found.append((cue, at))
    return found


@cache
def _finder(cues: tuple[str, ...]) -> tuple[list[str], BytesAhoCorasick, list[str]]:
    narrow, wide = [cue for cue in cues if cue.isascii()], [cue for cue in cues if not cue.isascii()]
    return narrow, BytesAhoCorasick([cue.encode() for cue in narrow], MatchKind.LeftmostLongest), wide


def shared_start(one: str, other: str, start: int = 0, other_start: int = 0) -> int:
    """Return the length of the common prefix of `one[start:]` and `other[other_start:]`."""
    low, high = 0, min(len(one) - start, len(other) - other_start)
    while low < high:
        middle = (low + high + 1) // 2
        if other.startswith(one[start + low : start + middle], other_start + low):
            low = middle
        else:
            high = middle - 1
    return low


def shared_ends(old: str, new: str) -> tuple[int, int]:
    """Return the lengths of the common prefix and the common suffix of two texts."""
    head = shared_start(old, new)
    return head, shared_start(old[head:][::-1], new[head:][::-1])


def around(spans: Iterable[Span], length: int) -> Iterator[Span]:
    """Yield the gaps before, between and after ordered spans, in a text of `length` characters."""
    position = 0
    for start, end in spans:
        yield position, start
        position = end
    yield position, length


def joined_spans(spans: Iterable[Span]) -> list[Span]:
    """Return the spans in order, with those that overlap or touch joined into one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and start <= joined[-1][1]:
            joined[-1] = joined[-1][0], max(end, joined[-1][1])
        else:
            joined.append((start, end))
    return joined


def before(text: str, at: int, reach: int) -> str:
    """Return up to `reach` characters from just before an offset."""
    return text[max(0, at - reach) : at]

"""Finds values and ids in what people and models write."""

import re
from typing import Any

from ctxaudit.stale.names import is_distinctive

_SENTENCE_END = r"(?<=[.!?。！？])\s+|(?<=[。！？])|\n"
# What `1,200.00` and `7.50` have that `1200` and `7.5` lack.
_NUMBER_PADDING = r"(?<=\d),(?=\d{3})|(?<=\d)\.0{1,2}\b|(?<=\.\d)0\b"
_LONGEST_QUOTED = 80


def sentences(text: str) -> list[str]:
    return re.split(_SENTENCE_END, text)


def written(value: Any) -> str:
    """Return a short string or a number as it would be written in prose, in lower case, or else an empty string."""
    if isinstance(value, str):
        return value.strip().lower() if len(value) <= _LONGEST_QUOTED else ""
    if type(value) is float:
        return str(value).removesuffix(".0")
    return str(value) if type(value) is int else ""


def mentions(text: str, value: str) -> bool:
    """Return whether a text holds a value whole: `12` is in `$12.00`, and not in `120`, `A-12` or `12.5`."""
    if value[-1:].isdigit():
        text = re.sub(_NUMBER_PADDING, "", text)
    start = text.find(value) if value else -1
    while start >= 0:
        end = start + len(value)
        if not _joins(text[max(0, start - 2) : start][::-1]) and not _joins(text[end : end + 2]):
            return True
        start = text.find(value, start + 1)
    return False


def _joins(beyond: str) -> bool:
    """Return whether the two characters next to a value, nearest first, make it part of a longer one."""
    joined = beyond[1:] if beyond[:1] in "-.:/_" else beyond[:1]
    return joined.isascii() and joined.isalnum()


def words_in(text: str) -> list[str]:
    """Return the words, numbers and ids of a text that is already in lower case."""
    return re.findall(r"[a-z0-9][a-z0-9_-]*", text)


def ids_in(text: str) -> set[str]:
    return {word for word in words_in(text) if is_distinctive(word)}

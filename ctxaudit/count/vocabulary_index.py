"""Counting one request without setting up a whole vocabulary, which takes as long as all the rest of its audit.

Most words are an entry of the vocabulary, and the others need only a few entries. A trie that loads at once has them.
"""

import re
import sys
from array import array
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from operator import add
from unicodedata import category

import splintr
from marisa_trie import BinaryTrie
from msgspec import msgpack

from ctxaudit.count.prepared_file import prepared_file

# These vocabularies need nothing but their entries and the pattern that splits a text into words.
PATTERNS: dict[str, str] = {
    "o200k_base": splintr.O200K_BASE_PATTERN,
    "cl100k_base": splintr.CL100K_BASE_PATTERN,
    "llama3": splintr.LLAMA3_PATTERN,
}
ALLOWANCE = 1_800_000
"""An index splits this many characters in the time that setting up the whole vocabulary takes."""
_MERGING = 15
"""To merge a byte of a word takes as long as to split this many characters."""
_FORMAT = f"v1-{sys.byteorder}"
_NO_ENTRY = 10**9
_BYTES = [bytes([code]) for code in range(256)]
_EDGE = b"\xff\xff"
"""Stands at each end of a word. It is not UTF-8, so it joins nothing."""
_UNASSIGNED = "Cn"
_ASCII_CLASSES = {"L": "A-Za-z", "Lu": "A-Z", "Ll": "a-z", "N": "0-9"}


class VocabularyIndex:
    """Counts with the trie until that has taken as long as loading the `whole` vocabulary, then switches to it."""

    def __init__(self, pattern: str, prepared: bytes, whole: Callable[[str], int]) -> None:
        trie, ranks = msgpack.decode(prepared)
        self._trie, self._ranks = BinaryTrie().frombytes(trie), array("I", ranks)
        self._pattern, self._whole = pattern, whole
        self._word_tokens, self._rank = cache(self._merge), cache(self._look_up)
        self._allowance = ALLOWANCE

    def count(self, text: str) -> int:
        self._allowance -= len(text)
        if self._allowance <= 0:
            return self._whole(text)
        kinds = set() if text.isascii() else set(map(category, re.findall("[^\0-\x7f]", text)))
        # The two regex engines may know different versions of Unicode, and so disagree on the newest characters.
        if _UNASSIGNED in kinds:
            return self._whole(text)
        is_plain = all(kind[0] in "PS" for kind in kinds)
        return sum(map(self._word_tokens, (self._plain_words if is_plain else self._any_words)(text)))

    @cached_property
    def _plain_words(self) -> Callable[[str], list[str]]:
        """Splits a text that has nothing beyond ASCII but punctuation and symbols, twice as fast as `_any_words`."""
        bracketed = re.sub(r"\\p\{\w+\}(?=[+{])", r"[\g<0>]", self._pattern)
        plain = re.sub(r"\\p\{(\w+)\}", lambda found: _ASCII_CLASSES.get(found[1], ""), bracketed)
        return re.compile(plain, re.ASCII).findall

    @cached_property
    def _any_words(self) -> Callable[[str], list[str]]:
        import regex

        return regex.compile(self._pattern).findall

    def _merge(self, word: str) -> int:
        """Return a word's tokens by byte-pair encoding, which keeps joining the two parts with the lowest rank."""
        if (data := word.encode()) in self._trie:
            return 1
        # The time grows with the square of a very long word's length.
        self._allowance -= len(data) * (_MERGING + len(data) // 16)
        if self._allowance <= 0:
            return self._whole(word)
        parts = [_EDGE, *map(_BYTES.__getitem__, data), _EDGE]
        ranks = list(map(self._rank, map(add, parts, parts[1:])))
        while (lowest := min(ranks)) != _NO_ENTRY:
            at = ranks.index(lowest)
            parts[at] += parts.pop(at + 1)
            ranks[at - 1 : at + 2] = self._rank(parts[at - 1] + parts[at]), self._rank(parts[at] + parts[at + 1])
        return len(parts) - 2

    def _look_up(self, entry: bytes) -> int:
        number: int | None = self._trie.get(entry)
        return _NO_ENTRY if number is None else self._ranks[number]


def open_index(name: str, whole: Callable[[str], int]) -> VocabularyIndex | None:
    """Return the vocabulary's index, or None if it has none or the user's cache cannot keep one."""
    if name not in PATTERNS:
        return None
    prepared = prepared_file(f"{name}-{splintr.__version__}.{_FORMAT}", lambda: _prepare(name))
    return VocabularyIndex(PATTERNS[name], prepared, whole) if prepared else None


def _prepare(name: str) -> bytes:
    """Return the trie, and the entries' ranks in the order in which the trie numbers the entries."""
    entries = vocabulary_entries(name)
    trie = BinaryTrie(entries, num_tries=1)
    ranks = array("I", [0]) * len(entries)
    for rank, entry in enumerate(entries):
        ranks[trie[entry]] = rank
    return msgpack.encode((trie.tobytes(), ranks.tobytes()))


def vocabulary_entries(name: str) -> list[bytes]:
    """Return the entries of a vocabulary by rank, without its special tokens."""
    tokenizer = splintr.Tokenizer.from_pretrained(name)
    entries: list[bytes] = []
    # An unused number, which cannot be decoded, may lie between the last entry and the first special token.
    with suppress(ValueError):
        entries.extend(map(tokenizer.decode_token_bytes, range(min(tokenizer.special_tokens().values()))))
    return entries

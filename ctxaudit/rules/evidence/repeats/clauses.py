"""Finds the stretches of a text that appeared before, exactly or nearly.

Texts are compared clause by clause, without case or spacing, so an edit costs only the clause that it is in. Sizes
are in bytes of UTF-8, which follow token counts better than characters do in Chinese.
"""

import re
from collections.abc import Iterator
from itertools import compress, count
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.context import Block

_BREAKS = '\n.,;:!?"<>[]{}'
_WIDE_BREAKS = "。，；：！？"
_SPACES = " \t\r\f\v"
_FOLD = bytes.maketrans(_BREAKS.encode(), b" " * len(_BREAKS)).lower()
# Finds in the text itself the pieces into which `_clauses` splits it.
_CLAUSE = rf"[^{re.escape(_BREAKS)}{_WIDE_BREAKS}{_SPACES}][^{re.escape(_BREAKS)}{_WIDE_BREAKS}]*"

_DISTINCTIVE = 14
"""A clause of this size is distinctive. A shorter one comes up again by chance."""
_WIDEST_GAP = 120
"""The most new text that may lie inside one repeat."""
_LEAST_SHARE = 0.6
"""The share of a repeat that must have appeared before."""


class RepeatedText(NamedTuple):
    start: int
    end: int
    source: Block
    """The block in which the text first appeared."""
    size: int
    """The size of its distinctive clauses, each counted once."""
    whole: bool
    """Whether every one of its clauses appeared before."""


class _Run(Struct):
    first: int
    last: int
    source: Block
    distinctive: set[bytes]
    repeated: int = 0
    new: int = 0


class ClauseIndex:
    """Maps each clause seen so far to the first block that held it."""

    def __init__(self) -> None:
        self._sources: dict[bytes, Block] = {}
        self._prompt: dict[bytes, Block] = {}
        """The clauses of a separate system prompt, which are kept apart so that it can be replaced."""
        self._searched: set[bytes] = set()
        """The clauses of the later blocks that were searched for repeats."""

    def end_prompt(self) -> None:
        """Mark all the clauses that were added so far as those of the system prompt."""
        self._prompt, self._sources = self._sources, {}
        self._searched.clear()

    def replace_prompt(self, other: "ClauseIndex") -> bool:
        """Take the prompt of `other`, or return False if a clause that differs matters to a later block."""
        was, now = ({(clause, block.path) for clause, block in one._prompt.items()} for one in (self, other))
        self._prompt = other._prompt
        changed = {clause for clause, _ in was ^ now}
        return changed.isdisjoint(self._searched) and not _size(self._sources.keys() & changed)

    def add(self, block: Block, least: int, least_within: int) -> list[RepeatedText]:
        """Index a block and return its repeats: `least` bytes of an earlier block, or `least_within` of itself."""
        clauses = _clauses(block.text)
        fresh = dict.fromkeys(clauses, block)
        known = fresh.keys() & self._sources.keys()
        runs = []
        known_size = _size(known | (fresh.keys() & self._prompt.keys()) if self._prompt else known)
        if known_size >= least or sum(map(len, clauses)) - sum(map(len, fresh)) >= least_within:
            self._searched.update(fresh)
            runs = [
                run
                for run in self._runs(block, clauses)
                if sum(map(len, run.distinctive)) >= (least_within if run.source is block else least)
                and run.repeated >= _LEAST_SHARE * (run.repeated + run.new)
            ]
        for clause in known:
            del fresh[clause]
        self._sources.update(fresh)
        return list(_located(block.text, runs)) if runs else []

    def _source(self, clause: bytes) -> Block | None:
        return self._prompt.get(clause) or self._sources.get(clause)

    def _runs(self, block: Block, clauses: list[bytes]) -> Iterator[_Run]:
        """Yield runs that start at a known distinctive clause and end when too much is new or the source changes."""
        run, gap = None, 0
        own: set[bytes] = set()
        for index, clause in enumerate(clauses):
            source = self._source(clause) or (block if clause in own else None)
            own.add(clause)
            if source is None:
                gap += len(clause)
            elif len(clause) >= _DISTINCTIVE:
                if run is None or gap > _WIDEST_GAP or source is not run.source:
                    if run:
                        yield run
                    run, gap = _Run(index, index, source, set()), 0
                    while run.first and len(lead := clauses[run.first - 1]) < _DISTINCTIVE and self._source(lead):
                        run.first -= 1
                run.distinctive.add(clause)
                run.last, run.repeated = index, run.repeated + len(clause)
                run.new, gap = run.new + gap, 0
            elif run and not gap:
                run.last, run.repeated = index, run.repeated + len(clause)
        if run:
            yield run


def _clauses(text: str) -> list[bytes]:
    if not text.isascii():
        for mark in _WIDE_BREAKS:
            text = text.replace(mark, "\n")
    return text.encode(errors="surrogatepass").translate(_FOLD, _SPACES.encode()).split()


def _size(clauses: set[bytes]) -> int:
    return sum([size for size in map(len, clauses) if size >= _DISTINCTIVE])


def _located(text: str, runs: list[_Run]) -> Iterator[RepeatedText]:
    """Yield the span of each run. Only its first and last clause are located, since a text may have a million."""
    edges = {edge for run in runs for edge in (run.first, run.last)}
    matches = compress(re.finditer(_CLAUSE, text), map(edges.__contains__, count()))
    clauses, end = dict(zip(sorted(edges), matches, strict=False)), 0
    for run in runs:
        start, end = max(end, clauses[run.first].start()), clauses[run.last].end()
        end += text.startswith((".", "!", "?", "。", "！", "？"), end)
        yield RepeatedText(start, end, run.source, sum(map(len, run.distinctive)), not run.new)

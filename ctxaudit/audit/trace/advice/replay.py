"""What each call of a conversation would have cost after one change.

A change starts from what the cache really did and alters only what it affects, so a miss that has another cause
stays a miss. Each function yields calls with the US dollars that it saves on them, which may be less than zero.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.count.models import ModelFacts
from ctxaudit.count.prices import Cost
from ctxaudit.flow.cache.policy import HOUR
from ctxaudit.flow.cache.use import CacheUse

SUMMARY = 10_000
"""The tokens that a compaction is taken to leave of the history. All of them are billed as output."""
_FEWEST_COMPACTED = 20_000
"""A compaction that would remove fewer tokens than this is not made."""
_ROUNDING = 512
"""A prefix that ends within this many tokens of the history's end counts as covering all of it."""


class ReplayRow(Struct, gc=False):
    """All that a replay needs of one call."""

    source: str
    call: int
    use: CacheUse
    model: ModelFacts
    modes: tuple[str, ...]
    rates: Cost
    output: int
    resent: int = 0
    """The tokens that the conversation's previous call held too, whether or not they were still a prefix."""
    rewritten: bool = False
    """Some history was removed before this call, so what a change saved on that history ends here."""
    repeatable: int = 0
    """If it has a needless change: the tokens that it would repeat without that."""
    avoidable: int = 0
    """The tokens that missed the cache because of a needless change."""
    excess: tuple[tuple[str, int], ...] = ()
    """For each new tool result that is longer than the cap: the tool, and the tokens over the cap."""
    outdated: int = 0
    """If the cache was cold: the tokens of stale results and superseded images."""
    tools: int = 0
    """The key of its tool list."""

    def saving(self, size: int, cacheable: int, read: int, lifetime: int | None = None) -> float:
        """Return the dollars saved if the call had these figures instead."""
        use, policy = self.use, self.use.policy
        read = read if read >= policy.minimum else 0
        written = policy.written(cacheable, read) if use.written or policy.needs_breakpoints else 0
        changed = replace(use, size=size, read=read, written=written, lifetime=lifetime or use.lifetime)
        # A shorter call may fall below the threshold of long-context prices, which apply to its output too.
        rates = (self.model.tiers and self.model.rates(size, self.modes)) or self.rates
        return use.cost(self.rates) - changed.cost(rates) + self.output * (self.rates.output - rates.output)

    def saving_without(self, old: int, new: int = 0) -> float:
        """Return the dollars saved without `old` tokens of the resent history and `new` tokens of what is new."""
        use = self.use
        history = max(1, self.resent - use.opening)
        old = min(old, history)

        def old_within(prefix: int) -> int:
            return old if prefix >= self.resent - _ROUNDING else old * max(0, prefix - use.opening) // history

        cacheable = use.cacheable - old_within(use.cacheable) - (0 if use.lacks_breakpoint else new)
        return self.saving(use.size - old - new, cacheable, use.read - old_within(use.read))


Rows = Sequence[ReplayRow]
Replay = Iterator[tuple[ReplayRow, float]]


def longer_lifetime(rows: Rows) -> Replay:
    for row in rows:
        use = row.use
        if (longer := use.policy.long_lifetime) and use.cacheable and not use.is_long:
            revived = use.predicted_read(longer)
            read = max(use.read, revived) if revived > use.predicted_read(use.lifetime) else use.read
            yield row, row.saving(use.size, use.cacheable, read, longer)


def shorter_lifetime(rows: Rows) -> Replay:
    for row in rows:
        use, shorter = row.use, row.use.policy.lifetime
        if use.is_long:
            read = use.read if use.pause <= shorter else min(use.read, use.predicted_read(shorter))
            yield row, row.saving(use.size, use.cacheable, read, shorter)


def breakpoint_on_prompt(rows: Rows) -> Replay:
    """Put a breakpoint at the end of the system prompt, and move any needless change behind it."""
    for row in rows:
        if row.use.lacks_breakpoint and row.use.cacheable < row.use.opening:
            yield row, row.saving(row.use.size, row.use.opening, _opening_read(row))


def breakpoint_on_history(rows: Rows) -> Replay:
    """Put one breakpoint at the end of the system prompt and one on the last message, with no needless change."""
    for row in rows:
        if (use := row.use).lacks_breakpoint:
            # Each call would leave an entry at its end, which the next can read only if it repeats all of it.
            repeated = max(use.repeated, row.repeatable)
            is_whole = 0 < row.resent <= repeated and not row.rewritten and use.pause <= use.lifetime
            yield row, row.saving(use.size, use.size, max(_opening_read(row), repeated if is_whole else 0))


def _opening_read(row: ReplayRow) -> int:
    use = row.use
    is_warm = max(use.repeated, row.repeatable) >= use.opening and min(use.pause, use.shared_pause) <= use.lifetime
    return max(use.read, use.opening if is_warm else 0)


def stable_prefix(rows: Rows) -> Replay:
    """Move whatever changes needlessly, such as a clock, behind all that is cached."""
    for row in rows:
        if row.avoidable:
            yield row, row.saving(row.use.size, row.use.cacheable, row.use.read + row.avoidable)


def fewer_tools(rows: Rows, unused: Mapping[int, int]) -> Replay:
    """Leave out `unused[key]` tokens of the tool list with each key."""
    for row in rows:
        if tokens := unused.get(row.tools):
            use = row.use
            yield row, row.saving(use.size - tokens, use.cacheable - tokens, use.read - tokens)


def capped_results(rows: Rows, tool: str) -> Replay:
    """Cut each result of one tool to the cap as it arrives, which leaves the cached prefix as it is."""
    old = 0
    for row in rows:
        old = 0 if row.rewritten else old
        new = sum(tokens for name, tokens in row.excess if name == tool) if row.excess else 0
        if old or new:
            yield row, row.saving_without(old, new)
        old += new


def cleared_when_cold(rows: Rows) -> Replay:
    """Clear what is outdated at each call whose history has to be written again anyway."""
    cleared = 0
    for row in rows:
        cleared = row.outdated or (0 if row.rewritten else cleared)
        if cleared:
            yield row, row.saving_without(cleared)


def compacted_above(rows: Rows, limit: int) -> Replay:
    return _compacted(rows, lambda row, removed: row.use.size - removed > limit, before_the_pause=False)


def compacted_before_breaks(rows: Rows) -> Replay:
    """Compact before each pause of an hour or more that outlasts the cache, while the history is cheap to read."""
    return _compacted(rows, lambda row, _: row.use.is_cold and row.use.pause >= HOUR, before_the_pause=True)


def _compacted(rows: Rows, is_due: Callable[[ReplayRow, int], bool], *, before_the_pause: bool) -> Replay:
    removed = 0
    for row in rows:
        use, rates = row.use, row.rates
        removable = row.resent - use.opening - SUMMARY
        if row.rewritten:
            removed = 0
        elif removable - removed >= _FEWEST_COMPACTED and is_due(row, removed):
            # The call that writes the summary reads the history first.
            is_cached = use.readable if before_the_pause else use.read
            rate = rates.cache_read if is_cached > row.resent / 2 else rates.input
            summarising = (row.resent - removed) * rate + SUMMARY * rates.output
            removed = removable
            cacheable = min(use.cacheable, use.opening) if use.lacks_breakpoint else use.cacheable - removed
            yield row, row.saving(use.size - removed, cacheable, min(use.read, use.shared)) - summarising
        elif removed:
            yield row, row.saving_without(removed)

"""Following the prompt cache through the calls of a log."""

from datetime import datetime
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.context import Call, Role, Section, ToolCall
from ctxaudit.context.message import weight
from ctxaudit.count.models import ModelFacts
from ctxaudit.count.prices import price_modes
from ctxaudit.count.tally import Count
from ctxaudit.flow.cache import prefix
from ctxaudit.flow.cache.needless import Break, avoidable_break
from ctxaudit.flow.cache.policy import cache_policy
from ctxaudit.flow.cache.prefix import PrefixChange
from ctxaudit.flow.cache.use import CacheMiss, CacheUse
from ctxaudit.flow.prefixes import shared_messages
from ctxaudit.flow.step import Step
from ctxaudit.flow.store import Table

FEWEST_MISSED = 1024
"""A miss of fewer tokens is within what rounding and the provider's own framing explain."""
_MISSED_SHARE = 0.25
"""A miss of less than this share of the resent tokens only means that the end of the history was rewritten."""
_AFTER_LAST_BLOCK = 20
"""Up to this many tokens of framing follow a breakpoint on the last block."""


class _History(Struct):
    """What the cache did for a conversation so far."""

    latest: CacheUse | None = None
    has_read: bool = False
    shared_pause: float = inf
    """The seconds between its latest call and the last call of any conversation with a similar prompt."""


class _Opening(Struct):
    """The latest conversation that started with one kind of prompt, and when any call last sent that kind."""

    first_call: Call
    used: datetime | None


class CacheTracker:
    """Works out what the cache did for each call of one log. Give it the calls in order."""

    def __init__(self) -> None:
        self._openings: Table[int, _Opening] = Table()

    def note_use(self, call: Call, step: Step) -> None:
        """Note that a conversation's later call keeps its prompt warm for the others. Call this before `follow`."""
        history, now = step.state(_History), call.envelope.timestamp
        opening = self._openings.get(_prompt_kind(call))
        history.shared_pause = _seconds(opening.used, now) if opening else inf
        if opening:
            opening.used = now

    def follow(
        self, call: Call, step: Step, count: Count, model: ModelFacts | None
    ) -> tuple[CacheUse, CacheMiss | None]:
        """Return a call's use of the cache, and its miss if the usage shows one or its cause was needless."""
        history = step.state(_History)
        before, use = history.latest, _initial_use(call, count, model, history.latest)
        history.latest = use
        history.has_read |= use.read > 0
        if use.size < use.policy.minimum:
            return use, None
        if step.previous and before:
            change = self._continue(call, step, count, use, before)
            _complete(use)
            # The harness or the server made the history shorter on purpose.
            is_compacted = step.compacted or (count.dropped and use.size < before.size)
            return use, None if is_compacted else _miss(call, step, count, use, before, change)
        earlier, change = self._start(call, count, use)
        _complete(use)
        needless = _needless(earlier, call, step, use) if earlier and change else None
        missed = min(use.cacheable, use.opening) - max(use.read, use.readable)
        if not needless or missed < min(FEWEST_MISSED, use.policy.minimum):
            return use, None
        return use, CacheMiss(missed, use.lifetime if use.pause > use.lifetime else None, change, needless)

    def _start(self, call: Call, count: Count, use: CacheUse) -> tuple[Call | None, PrefixChange | None]:
        """Fill in the use of a first call. Return the last first call like it, and how this one differs from that."""
        _measure_opening(call, count, use)
        known, now = self._openings.get(kind := _prompt_kind(call)), call.envelope.timestamp
        self._openings.put(kind, _Opening(replace(call, body=None), now), weight(call.messages))
        if known is None or Section.SYSTEM in call.envelope.omitted:
            return None, None
        earlier = known.first_call
        change = prefix.first_change(earlier, call, count, use.policy, shared_messages(earlier.messages, call.messages))
        use.repeated, use.readable = _measure(call, count, use, change.kept if change else count.total)
        use.pause = _seconds(known.used, now)
        return earlier, change

    def _continue(self, call: Call, step: Step, count: Count, use: CacheUse, before: CacheUse) -> PrefixChange | None:
        """Fill in the use of a later call, and return how it differs from the call before."""
        assert step.previous
        now = call.envelope.timestamp
        change = prefix.first_change(step.previous, call, count, use.policy, step.shared)
        use.pause = _seconds(step.previous.envelope.timestamp, now)
        use.repeated = min(before.size, _as_billed(change.kept, count, use) if change else use.size)
        if change or before.size < before.policy.minimum:
            _measure_opening(call, count, use)
        else:
            use.opening, use.shared = before.opening, before.shared
        if change and use.repeated < use.shared:
            _, use.shared = _measure(call, count, use, change.kept)
        if use.repeated >= before.cacheable or not use.policy.needs_breakpoints:
            use.readable = min(use.repeated, before.cacheable)
        else:
            use.readable = max(use.shared, before.read if before.read <= use.repeated else 0)
        use.readable = min(use.readable, use.cacheable)
        use.shared_pause = step.state(_History).shared_pause
        return change


def _initial_use(call: Call, count: Count, model: ModelFacts | None, before: CacheUse | None) -> CacheUse:
    """Return a call's use as far as the call itself shows it: what it asks for, and what the provider reported."""
    policy, usage = cache_policy(call, model), call.usage
    is_usable = not (call.envelope.usage_is_rounded or _took_several_passes(call))
    size = (is_usable and usage.input) or count.total
    rates = model.rates(size, price_modes(call)) if model else None
    use = CacheUse(policy, size, 0, call.options.cache_lifetime or policy.lifetime, rates)
    if is_usable and usage.input and usage.cache_read is not None:
        use.reported, use.read, use.written = True, usage.cache_read, usage.cache_write or 0
    if policy.long_lifetime and usage.long_cache_write is not None:
        # Long-lived entries come first, so a short-lived one decides how long the whole prefix lasts.
        is_long = usage.long_cache_write >= use.written if use.written else before and before.is_long
        use.lifetime = policy.long_lifetime if is_long else policy.lifetime
    shows_writes = use.reported and usage.cache_write is not None
    if shows_writes and (policy.needs_breakpoints or use.written):
        use.cacheable = use.read + use.written
    elif size >= policy.minimum:
        use.cacheable = max(use.read, _as_billed(prefix.cacheable_tokens(call, count, policy), count, use))
    is_known = policy.needs_breakpoints and (shows_writes or (call.envelope.as_sent and not call.is_message_list))
    use.lacks_breakpoint = is_known and size >= policy.minimum and size - use.cacheable > _AFTER_LAST_BLOCK
    return use


def _took_several_passes(call: Call) -> bool:
    """Return whether the provider ran tools of its own, so that the usage adds up several readings of the input."""
    blocks = call.reply.blocks if call.reply else ()
    return any(isinstance(block, ToolCall) and block.hosted for block in blocks)


def _as_billed(tokens: int, count: Count, use: CacheUse) -> int:
    """Scale the first tokens of our count of a call to the provider's count."""
    return min(use.size, tokens * use.size // (count.total or 1))


def _measure(call: Call, count: Count, use: CacheUse, tokens: int) -> tuple[int, int]:
    """Return the billed size of a call's first tokens, and that of the longest entry within them."""
    return _as_billed(tokens, count, use), _as_billed(prefix.entry_within(call, count, use.policy, tokens), count, use)


def _measure_opening(call: Call, count: Count, use: CacheUse) -> None:
    use.opening, use.shared = _measure(call, count, use, prefix.offset(call, count, prefix.opening_length(call)))


def _prompt_kind(call: Call) -> int:
    """Return a key that is equal for similar prompts. A new time, id or order does not change it."""
    return hash((call.model, len(call.tools), call.messages[0].text.count("\n") if prefix.opening_length(call) else 0))


def _complete(use: CacheUse) -> None:
    """Predict the reads and writes if they were not reported. If they were, what was read counts as repeated."""
    if use.reported:
        use.repeated, use.readable = max(use.repeated, use.read), max(use.readable, use.read)
    else:
        use.read = use.predicted_read(use.lifetime)
        use.written = use.policy.written(use.cacheable, use.read)


def _needless(earlier: Call, call: Call, step: Step, use: CacheUse) -> Break | None:
    """Return a call's change if it could have been avoided, and note it in the call's use."""
    if found := avoidable_break(earlier, call, step):
        use.unstable = found.cause, found.block.section
    return found


def _miss(
    call: Call, step: Step, count: Count, use: CacheUse, before: CacheUse, change: PrefixChange | None
) -> CacheMiss | None:
    assert step.previous
    needless = _needless(step.previous, call, step, use) if change else None
    cached, policy = min(before.cacheable, use.cacheable), use.policy
    # Without the usage, only a needless change is a fault. Some servers report a cache that they do not have.
    is_shown = use.reported and before.reported and (policy.family != "other" or step.state(_History).has_read)
    fewest = min(FEWEST_MISSED, policy.minimum)
    if not (needless or is_shown) or cached < policy.minimum or cached - use.read < fewest:
        return None
    new = sum(count.meter.tokens(message) for message in step.added if message.role is not Role.SYSTEM)
    resent = min(cached, use.size - new) if change or use.size < before.size else cached
    missed = resent - (use.read if use.reported else use.readable)
    if missed < (fewest if needless else max(fewest, resent * _MISSED_SHARE)):
        return None
    shrank_by = 0 if change else before.size - use.size
    if change and not policy.reliable and not needless and use.readable - use.read >= max(fewest, use.read):
        change = None  # Much of what lies before it was missed too, so it is not the cause.
    # A cache that is not reliable may also outlive its lifetime, so there a change is the surer cause.
    has_expired = use.pause > before.lifetime and (policy.reliable or not change)
    return CacheMiss(missed, before.lifetime if has_expired else None, change, needless, shrank_by)


def _seconds(start: datetime | None, end: datetime | None) -> float:
    return max(0.0, (end - start).total_seconds()) if start and end else 0.0

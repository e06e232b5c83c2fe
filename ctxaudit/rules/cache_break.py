from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.context import Block, Finding, Severity
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.cache.needless import Break, clocks, without_stamps
from ctxaudit.flow.cache.prefix import changed_settings, entry_within
from ctxaudit.flow.cache.tracker import FEWEST_MISSED
from ctxaudit.flow.cache.use import CacheMiss
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.cache_misses import for_many_calls, miss_cost, paid_again


class _Cause(NamedTuple):
    what: str
    fix: str
    at_most: Severity | None = None
    """A cause that was deliberate, or that the sender cannot prevent, is only a note."""


_QUOTED = 40
_NEEDLESS = {
    "stamp": _Cause(
        "differs from the call before only in a time or an id",
        "move what changes to the end of the request, or round it to the day",
    ),
    "order": _Cause("differs from the call before only in its order", "send it in a fixed order"),
    "edit": _Cause("changes from call to call", "move what changes to the end of the request"),
}
_EARLY = "make such a change at the start of a conversation, or just after a compaction"
_CHANGES = {
    "model": _Cause("The model changed", _EARLY),
    "speed": _Cause("Fast mode was switched", _EARLY),
    "version": _Cause("The harness's version changed", "start a new session after an update"),
    "tools": _Cause("The tools changed", _EARLY),
    "system": _Cause("The system prompt changed", "add what is new as a message at the end"),
    "settings": _Cause("A setting changed", _EARLY),
    "history": _Cause("The history was edited", "edit it seldom, or when the cache has expired anyway", Severity.NOTE),
    "reasoning": _Cause(
        "The provider dropped the last turn's reasoning",
        "none is needed: this model does so whenever a new turn starts",
        Severity.NOTE,
    ),
}
_RECORD = "to see what changed, log the requests as they are sent, with `ctxaudit record`"


@rule("cache-break", Severity.WARNING)
def cache_break(call: AuditedCall) -> Iterator[Finding]:
    """The usage shows a cache miss that no pause explains, or the cacheable prefix changed needlessly.

    A provider reuses its cache only up to the first token that differs. A miss is given with its cost and its cause:
    the model, the tools, the system prompt, a setting, the history, the harness's version, or the provider's own
    reason. If the log shows none, the finding says so. A compaction is no fault, and an edit to the history is a note.

    Without usage, the rule reports only what makes every call miss: a clock, a random id, a shuffled tool list, or
    memories that are put into the system prompt anew for each turn.

    Before:

        system: Now: 09:14:07. You answer questions about ...  [cached]

    After:

        system: You answer questions about ...                 [cached]
        user:   Now: 09:14:07. What grows in bed 3?
    """
    miss = call.cache_miss
    if miss and miss.needless:
        yield _needless(call, miss, miss.needless)
    elif miss and not miss.expired_after:
        yield _reported_miss(call, miss)
    elif call.cache.policy.needs_breakpoints and call.cache.cacheable >= call.cache.policy.minimum:
        yield from _clock_before_breakpoint(call)


def _needless(call: AuditedCall, miss: CacheMiss, found: Break) -> Finding:
    cause, cost = _NEEDLESS[found.cause], miss_cost(call, miss.tokens)
    return Finding(
        at=found.block,
        offset=found.offset,
        message=f"This {cause.what}, which breaks the cache{for_many_calls(cost)}.",
        evidence=f'It was "{excerpt(found.was, _QUOTED)}" and is "{excerpt(found.now, _QUOTED)}".',
        fix=cause.fix,
        tokens=miss.tokens,
        cost=0 if miss.expired_after else cost,
        identity=_identity(found.block, found.cause),
    )


def _identity(block: Block, cause: str) -> str:
    return without_stamps(block.text) if cause == "stamp" else f"{block.section}\0{cause}"


def _reported_miss(call: AuditedCall, miss: CacheMiss) -> Finding:
    change, cost, reason = miss.change, miss_cost(call, miss.tokens), call.request.usage.miss_reason
    reason = reason if reason and reason.endswith("_changed") else None
    cause = _CHANGES[change.kind] if change else _unlogged(call, miss, reason)
    what = cause.what
    if change and change.kind == "settings" and call.step.previous:
        what += f" ({', '.join(changed_settings(call.step.previous, call.request, call.cache.policy))})"
    return Finding(
        at=change.at if change else None,
        message=f"{what}, and {paid_again(miss.tokens, cost)}.",
        evidence=f"The provider's reason is `{excerpt(reason)}`." if reason else "",
        fix=cause.fix,
        tokens=miss.tokens,
        cost=cost,
        identity=f"{cause.what} {reason}",
        at_most=cause.at_most,
    )


def _unlogged(call: AuditedCall, miss: CacheMiss, reason: str | None) -> _Cause:
    """Return the cause of a miss in a request that, as the log has it, only adds to the one before."""
    fix = "keep `prompt_cache_key` and other settings fixed" if call.request.envelope.as_sent else _RECORD
    if reason:
        return _Cause("The provider found a change that the log does not show", fix)
    before = call.step.previous
    if before and before.usage == call.request.usage and len(before.messages) < len(call.request.messages):
        what = "The usage is just that of the call before, though the request grew. If it is real, the cache was missed"
        return _Cause(what, "none is needed if the server is a mock", Severity.NOTE)
    if miss.shrank_by >= FEWEST_MISSED:
        return _Cause("The input got shorter in a way that the log does not show, as when old results are cleared", fix)
    if call.cache.policy.reliable:
        fix = "check that both calls use one account and region" if call.request.envelope.as_sent else _RECORD
        return _Cause("The cache was missed for no cause that the log shows", fix)
    fix = "none may be needed: this provider's cache misses now and then"
    return _Cause("The cache was missed for no cause that the log shows", fix, Severity.NOTE)


def _clock_before_breakpoint(call: AuditedCall) -> Iterator[Finding]:
    """Report a clock in a request that has no earlier one to be compared with, or whose clock stood still."""
    request, use = call.request, call.cache
    if request.options.instructions_last or (use.reported and use.read >= use.opening):
        return
    for block, clock in clocks(request):
        start = next(item.offset for item in call.count.layout(request) if item.block is block)
        # The current turn would be new in any case.
        end = min(use.cacheable, max(use.opening, use.repeated))
        tokens = end - entry_within(request, call.count, use.policy, start)
        if start < use.cacheable and tokens >= min(FEWEST_MISSED, use.policy.minimum):
            cost = for_many_calls(miss_cost(call, tokens))
            yield Finding(
                at=block,
                offset=clock.start(),
                message=f"A clock stands before the cache breakpoint, so each call misses the cache{cost}.",
                evidence=f'It says "{excerpt(clock[0])}".',
                fix=_NEEDLESS["stamp"].fix,
                tokens=tokens,
                cost=0,
                identity=_identity(block, "stamp"),
            )
        return

from collections.abc import Iterator

from ctxaudit.context import Finding, Severity
from ctxaudit.flow.cache.prefix import last_marked, opening_length
from ctxaudit.flow.cache.tracker import FEWEST_MISSED
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.cache_misses import for_many_calls


@rule("uncached-prefix", Severity.WARNING)
def uncached_prefix(call: AuditedCall) -> Iterator[Finding]:
    """History that the call before sent too lies after the last cache breakpoint, so each call pays for it in full.

    Claude caches only up to a breakpoint. The saving is net of the higher price of writing each new turn. A request
    with no breakpoint at all gets a note. The rule is quiet if the log shows neither the breakpoints nor the usage.

    Before:

        system: You review site diaries ...  [cached]
        messages: 9,000 tokens, and more on each call

    After:

        system: You review site diaries ...  [cached]
        messages: 9,000 tokens               [cached]
    """
    request, use = call.request, call.cache
    tokens = use.repeated - use.cacheable
    if tokens < FEWEST_MISSED or not (call.step.only_grew and use.lacks_breakpoint and use.pause <= use.lifetime):
        return
    saving = None
    if prices := use.rates:
        surcharge = (use.size - use.repeated) * (use.write_rate(prices) - prices.input)
        if (saving := tokens * (prices.input - prices.cache_read) - surcharge) <= 0:
            return
    marked = last_marked(request.messages)
    first = max(marked[0] + 1 if marked else 0, opening_length(request))
    where = "lie after the last cache breakpoint" if use.cacheable else "are not cached, for want of a breakpoint"
    yield Finding(
        at=next(iter(request.messages[first:] or request.messages[-1:]), None),
        message=f"{tokens:,} tokens that the call before sent too {where}{for_many_calls(saving)}.",
        fix="put a cache breakpoint on the last message of each request",
        tokens=tokens,
        cost=saving,
        identity="",
        at_most=None if use.cacheable else Severity.NOTE,
        provisional=True,
    )

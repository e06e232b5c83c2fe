"""What fixing each finding is worth, net of the prompt cache.

Tokens that the cache serves are worth only the price of a read. To take them out of the history makes the next call
write all that follows them, so a fix saves nothing until its savings exceed the cost of that write.
"""

from ctxaudit.audit.result import Label
from ctxaudit.context import Finding, Role
from ctxaudit.flow.cache.prefix import offset

_ABSENT_TOKENS = frozenset({"history-dropped", "output-cut", "silent-truncation", "system-dropped", "window-overflow"})
"""The rules whose tokens never reached the model, so that a fix saves nothing."""


def wasted_tokens(finding: Finding) -> int:
    """Return the tokens that a fix would save on each call, unless the finding states its own cost."""
    return 0 if finding.cost is not None or finding.rule in _ABSENT_TOKENS else finding.tokens or 0


def token_price(label: Label) -> float:
    """Return the US dollars that a call pays for one token of the history that it repeats."""
    use, rates = label.cache, label.cache.rates
    missed_share = max(0.0, 1 - use.read / (use.repeated or use.size or 1))
    return rates.cache_read + use.miss_cost(rates, 1) * missed_share if rates else 0.0


def edit_cost(finding: Finding, label: Label) -> float:
    """Return the cost of writing again the cached history that follows a finding's place."""
    if not (wasted_tokens(finding) and (rates := label.cache.rates)):
        return 0.0
    call, path = label.call, finding.path
    cached = call.messages[: label.step.shared] if path and label.cache.read else ()
    message = next((one for one in reversed(cached) if one.path and path[: len(one.path)] == one.path), None)
    # The tools and the system prompt are fixed in the application, before any conversation starts.
    if message is None or message.role is Role.SYSTEM:
        return 0.0
    use, following = label.cache, label.tokens.total - offset(call, label.tokens, message.index)
    return use.miss_cost(rates, max(0, following - (use.size - use.read) - (finding.tokens or 0)))

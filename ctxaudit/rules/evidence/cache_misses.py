"""The phrases and figures that the rules about the prompt cache share."""

from ctxaudit.rules import AuditedCall

_CENT = 0.01


def miss_cost(call: AuditedCall, tokens: int) -> float | None:
    """Return how many dollars more these tokens cost than if they had been read from the cache."""
    prices = call.cache.rates
    return None if prices is None else call.cache.miss_cost(prices, tokens)


def paid_again(tokens: int, cost: float | None) -> str:
    """Describe a miss that the usage shows."""
    return f"{tokens:,} tokens were paid for again" + (f" (${cost:,.2f} more)" if cost and cost >= _CENT else "")


def for_many_calls(cost: float | None) -> str:
    """Describe the cost of a fault that each call repeats, or return an empty string if it is unknown or tiny."""
    return f" (about ${cost * 1000:,.2f} for 1,000 calls)" if cost and cost * 1000 >= _CENT else ""

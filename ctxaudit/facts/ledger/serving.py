"""Choosing the entries that fit the token budget of a query."""

from collections.abc import Iterable
from typing import get_args

from ctxaudit.count.text import CountText
from ctxaudit.facts.ledger.entries import Context, Entry, Scope


def within_budget(entries: Iterable[Entry], budget: int | None, count: CountText) -> Context:
    """Fill a budget by scope, then priority, then recency. An entry that does not fit is skipped."""
    ranked = sorted(entries, key=lambda entry: (entry.priority, entry.published, entry.id), reverse=True)
    ranked.sort(key=lambda entry: get_args(Scope).index(entry.scope))
    if budget is None:
        return Context(tuple(ranked), ())
    served, left_out = [], []
    for entry in ranked:
        tokens = count(f"{entry}\n")
        if tokens <= budget:
            served.append(entry)
            budget -= tokens
        else:
            left_out.append(entry)
    return Context(tuple(served), tuple(left_out))

"""The parts of a trace's report that say what it cost and what would make it cheaper."""

from collections.abc import Iterator, Sequence

from ctxaudit.audit.trace.advice.savings import Advice
from ctxaudit.audit.trace.bill import TraceBill
from ctxaudit.context.wording import plural
from ctxaudit.render.figures import dollars, price_column
from ctxaudit.render.view import Element, StyledText, dim, line, note

_BILL_TITLES = {
    "cache_read": "cache reads",
    "cache_write": "cache writes",
    "long_cache_write": "long-lived writes",
    "input": "fresh input",
    "output": "output",
}
_GAPS = {
    "estimated_calls": "no usage for {}, so input and cache use are estimated",
    "unreported_calls": "no cache use for {}, priced as uncached",
    "calls_without_output": "no count of output for {}, so that output is left out",
    "hosted_tool_calls": "{} with a tool such as web search, whose fees are left out",
}


def bill_view(bill: TraceBill) -> Iterator[Element]:
    """Yield the cost by the way in which tokens were billed, the largest part first."""
    parts = sorted(((amount, name) for name, amount in bill.cost._asdict().items() if amount), reverse=True)
    if len(parts) > 1:
        price = price_column([bill.cost.total])
        text = ", ".join(f"{_BILL_TITLES[name]} {price(amount)}" for amount, name in parts)
        yield line(text[0].upper() + text[1:])
    gaps = [text.format(plural(calls, "call")) for name, text in _GAPS.items() if (calls := getattr(bill, name))]
    if gaps:
        yield note(f"The log has {'; '.join(gaps)}.")


def advice_view(advice: Sequence[Advice]) -> Iterator[Element]:
    """Yield each change with its saving. A table would shorten a setting, which has to be read whole."""
    for place, one in enumerate(advice, 1):
        calls = dim(f" ({plural(one.calls, 'call')})")
        yield line(f"{place}  ", StyledText(dollars(one.saving), "good"), f"  {one.problem}", calls)
        yield line(StyledText(one.change, "bold"), dim(f" Assumes {one.assumes}."), indent=3)

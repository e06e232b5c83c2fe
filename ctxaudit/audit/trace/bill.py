"""What the calls of a trace cost, by the way in which their tokens were billed."""

import re
from typing import Any

from msgspec import Struct
from msgspec.structs import asdict

from ctxaudit.audit.result import Label
from ctxaudit.context import Call, Opaque, ToolCall
from ctxaudit.count.prices import Cost, price_modes

_WITH_FEE = re.compile(r"(?i)(?<!tool_)(?<!re)search|maps|sonar|code_?(execution|interpreter)|image_generation")
"""The providers' own tools that are billed by use, and the models that always search."""


class TraceBill(Struct):
    """The sum over the calls whose price is known."""

    cost: Cost = Cost()
    estimated_calls: int = 0
    """The calls with no usage that are long enough to be cached. The model of the cache says what they read."""
    unreported_calls: int = 0
    """Such calls whose usage says nothing of the cache. They are priced as if nothing was cached."""
    calls_without_output: int = 0
    """The calls that were answered, but whose output the log does not count. That output is left out."""
    hosted_tool_calls: int = 0
    """The calls in which the provider may have run a tool that has a fee, such as web search. Fees are left out."""

    def charge(self, label: Label) -> Cost | None:
        """Add a call to the bill and return its cost, or return None if its price is unknown."""
        usage, use = label.call.usage._replace(modes=price_modes(label.call)), label.cache
        is_estimate = not usage.input
        if is_estimate:
            # Where a read or a write has no price of its own, the provider bills it as fresh input.
            read = use.read if label.model and label.model.cache_read_price is not None else 0
            written = use.written if label.model and label.model.cache_write_price else 0
            long = written if use.is_long else 0
            usage = usage._replace(input=use.size, cache_read=read, cache_write=written, long_cache_write=long)
        cost = label.model.charge(usage) if label.model else None
        if cost is not None:
            self.cost = self.cost.plus(cost)
            self.estimated_calls += is_estimate and use.cacheable > 0
            self.unreported_calls += usage.cache_read is None and use.cacheable > 0
            self.calls_without_output += usage.output is None and bool(label.call.reply and label.call.reply.blocks)
            self.hosted_tool_calls += _may_have_fee(label.call)
        return cost

    def add(self, other: "TraceBill") -> None:
        self.cost = self.cost.plus(other.cost)
        self.estimated_calls += other.estimated_calls
        self.unreported_calls += other.unreported_calls
        self.calls_without_output += other.calls_without_output
        self.hosted_tool_calls += other.hosted_tool_calls

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(self)
        return {**fields.pop("cost")._asdict(), **fields}


def _may_have_fee(call: Call) -> bool:
    blocks = call.reply.blocks if call.reply else ()
    names = [one.name for one in blocks if isinstance(one, Opaque) or (isinstance(one, ToolCall) and one.hosted)]
    # Gemini's reply has no block for a search, so a call that offers a search counts.
    if call.api == "gemini":
        names += [tool.builtin for tool in call.tools]
    return any(name and _WITH_FEE.search(name) for name in (call.model, *names))

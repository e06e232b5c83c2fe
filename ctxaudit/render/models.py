"""The report of `models`: limits, prices and what happens on overflow."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.count.models import FACTORS, LIMITS, PRICES, ModelFacts
from ctxaudit.count.servers import Server
from ctxaudit.render.figures import number
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, dim, line

_TITLES = {
    "window": "Window, for input and output",
    "input_limit": "Input limit",
    "output_limit": "Output limit",
    "beta_window": "Window in the former beta",
    "cache_minimum": "Shortest cached prefix",
    "input_price": "Input",
    "output_price": "Output",
    "cache_read_price": "Cache read",
    "cache_write_price": "Cache write",
    "long_write_factor": "long-lived cache write",
    "batch_factor": "batch",
    "flex_factor": "flex",
    "priority_factor": "priority",
    "fast_factor": "fast",
    "us_factor": "US only",
}
_OVERFLOWS = {
    None: "unknown",
    "refuse": "refused",
    "drop-oldest": "the oldest messages are dropped silently, and the system prompt goes last",
    "drop-start": "the first messages are dropped silently",
    "cut-start": "the start is cut silently",
    "cut-middle": "the middle is cut silently",
}
_OUTPUT_OVERFLOWS = {None: "unknown", "refuse": "refused", "cut": "the output is cut"}


def model_dict(facts: ModelFacts) -> dict[str, Any]:
    shutdown = facts.shutdown and facts.shutdown.isoformat()
    return {**facts._asdict(), "tiers": [tier._asdict() for tier in facts.tiers], "shutdown": shutdown}


def model_view(name: str, facts: ModelFacts, server: Server) -> Iterator[Element]:
    listed = "" if facts.name == name else f"as {facts.name}"
    yield Heading(name, "   ".join(filter(None, [listed, facts.provider or ""])))
    yield GAP
    limits = [[_TITLES[field], number(value)] for field in LIMITS if (value := getattr(facts, field))]
    yield ReportTable(limits if facts.window or facts.input_limit else [["Window", "unknown"], *limits], "<>")
    if server.defaults:
        yield line(
            f"{server.title} gives it {server.defaults[0]:,} tokens on most machines, unless it is told otherwise."
        )
    elif facts.likely:
        yield line("That is the window which most hosts give this model; yours may differ.")
    if facts.shutdown:
        yield line(f"Its maker's shutdown date is {facts.shutdown}.")
    yield GAP
    if facts.input_price is None:
        yield line("The price is unknown.")
    else:
        header = ["$ a million tokens", "", *(f"above {tier.above:,}" for tier in facts.tiers)]
        rows = [
            [_TITLES[field], *(_price(getattr(prices, field)) for prices in (facts, *facts.tiers))]
            for field in PRICES
            if getattr(facts, field) is not None
        ]
        yield ReportTable(rows, "<>" + ">" * len(facts.tiers), header)
        if factors := [f"{_TITLES[field]} {factor:g}" for field in FACTORS if (factor := getattr(facts, field))]:
            yield line(dim("Times the usual price: "), ", ".join(factors))
    yield GAP
    yield line(dim("Too much input: "), _OVERFLOWS[server.overflow])
    if facts.window:
        yield line(dim("Too much with the output requested: "), _OUTPUT_OVERFLOWS[server.output_overflow])


def models_view(models: Iterable[ModelFacts]) -> Iterator[Element]:
    rows: list[list[Cell]] = [
        [
            facts.name,
            facts.provider or "",
            *(f"{limit:,}" if limit else "" for limit in (facts.window or facts.input_limit, facts.output_limit)),
            _price(facts.input_price),
            _price(facts.output_price),
        ]
        for facts in models
    ]
    yield ReportTable(rows, "<<>>>>", ["Model", "Provider", "Window", "Output", "$/M in", "$/M out"])


def _price(price: float | None) -> str:
    """Return a price with two decimal places, or up to four if it needs them."""
    if price is None:
        return ""
    return f"{price:.2f}" if price == round(price, 2) else f"{price:.4f}".rstrip("0")

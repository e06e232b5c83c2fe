"""The parts of a report that `blindtest`, `probe`, `ablate` and `check --replay` share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ctxaudit.context.wording import plural
from ctxaudit.render.figures import dollars, number
from ctxaudit.render.view import GAP, Element, Heading, ReportTable, Verbatim, line, note

# The gate's report uses this module too, and should not wait for an HTTP client to be imported.
if TYPE_CHECKING:
    from ctxaudit.live.endpoint import Endpoint
    from ctxaudit.live.session import RunSummary
    from ctxaudit.live.spending import Estimate


def estimate_view(estimate: "Estimate", endpoint: "Endpoint") -> Iterator[Element]:
    bill = estimate.bill
    yield Heading("Dry run", f"{endpoint.model} at {endpoint.address}")
    caveat = " The answers decide which calls follow, so this is a rough figure." if estimate.adapts else ""
    yield line(f"Nothing was sent.{caveat}")
    yield GAP
    rows = [
        ["Calls", number(bill.calls), ""],
        ["Input tokens", f"~{bill.input:,}", f"~{bill.input - bill.cached:,} outside the server's prefix cache"],
        ["Output tokens", f"~{bill.output:,}", "and any thinking besides"],
        ["Price", dollars(bill.price), ""],
    ]
    if bill.price != bill.price_without_cache:
        rows[-1][2] = f"{dollars(bill.price_without_cache)} if nothing is cached"
    yield ReportTable(rows, "<><")


def settings_view(settings: str | None, purpose: str) -> list[Element]:
    """Return the settings that a run suggests, under a sentence that starts with their purpose."""
    return [GAP, line(f"{purpose}, add to ctxaudit.toml:"), GAP, Verbatim(settings, 2)] if settings else []


def run_view(run: "RunSummary") -> Iterator[Element]:
    spent = run.spent
    parts = [
        plural(spent.calls, "call"),
        f"{spent.input:,} tokens in" + (f" ({spent.cached:,} cached)" if run.reports_cache else ""),
        f"{spent.output:,} out",
        *([dollars(spent.price)] if spent.price else []),
        *([f"and {plural(run.resumed, 'saved answer')}"] if run.resumed else []),
    ]
    yield GAP
    yield from map(note, run.notes)
    yield note(", ".join(parts))

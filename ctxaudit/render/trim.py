"""Shows what `trim` did, and how ways of managing history compare."""

from collections.abc import Iterator
from itertools import groupby

from ctxaudit.audit.trim.strategies import StrategyComparison, StrategyOutcome
from ctxaudit.audit.trim.trim import TrimAction, Trimmed
from ctxaudit.context import format_path
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.render.figures import SECTION_TITLES, Price, number, price_column, share, signed
from ctxaudit.render.findings import findings_view
from ctxaudit.render.label import approximate, describe, heading
from ctxaudit.render.view import GAP, Cell, Element, ReportTable, StyledText, dim, line, more, note, table

_REASONS = {
    "marked": "outdated by",
    "superseded": "read again in",
    "deduplicated": "repeats",
    "dropped": "thinking that was bound to",
}
_MOST_ROWS = 20
_MOST_LOSSES = 4
_MOST_LOST_VALUES = 12
_VALUE_WIDTH = 200


def trim_view(result: Trimmed, *, every: bool = False) -> Iterator[Element]:
    before, after = result.before, result.after
    yield heading("Trim", before)
    budget = "" if result.budget is None else f", for a budget of {result.budget:,}"
    if not result.actions and result.fits:
        outcome = "" if result.withheld else "; nothing to clean"
        yield line(StyledText("UNCHANGED", "good"), f"   {approximate(after.tokens)} tokens{budget}{outcome}")
        yield from _withheld(result)
        return
    verdict = StyledText("TRIMMED", "good") if result.fits else StyledText("OVER BUDGET", "bad")
    saved = f"{result.saved:,} saved ({share(result.saved, before.tokens.total)})"
    change = saved if result.saved >= 0 else f"{-result.saved:,} more for markers"
    yield line(verdict, f"   {approximate(before.tokens)} → {approximate(after.tokens)} tokens{budget}: {change}")
    if not result.fits:
        kept = (f"{SECTION_TITLES[section].lower()} {size:,}" for section, size in after.sections.items() if size)
        yield line(f"The budget cannot be met, as all this has to stay: {', '.join(kept)}.")
    rows = list(_rows(result.actions, every))
    shown = rows if every else rows[:_MOST_ROWS]
    yield from table(shown, "<<><", ["Action", "Path", "Tokens", ""])
    yield from more(len(rows) - len(shown), "more change")
    yield from _withheld(result)
    if result.actions:
        yield from _lost_values(result.actions, every)
    yield from findings_view(finding for finding in after.findings if finding.severity == "error")


def _withheld(result: Trimmed) -> Iterator[Element]:
    if result.withheld:
        yield line(
            f"{plural(result.withheld, 'block')} left uncleaned: this model refuses its thinking after an edit. "
            "--to and --drop-outdated remove that thinking."
        )


def _lost_values(actions: list[TrimAction], every: bool) -> Iterator[Element]:
    lost = [(action, value) for action in actions for value in action.lost_values]
    yield GAP
    if not lost:
        yield line("No value was lost.")
        return
    yield line(StyledText(f"{plural(len(lost), 'value')} lost", "bold"))
    shown = lost if every else lost[:_MOST_LOST_VALUES]
    yield ReportTable(
        [[dim(_message_path(action)), excerpt(str(value), _VALUE_WIDTH)] for action, value in shown], "<<"
    )
    yield from more(len(lost) - len(shown), "more value")


def _rows(actions: list[TrimAction], every: bool) -> Iterator[list[Cell]]:
    """Yield a row for each action. A run of dropped blocks shares one row."""
    for (kind, _), group in groupby(actions, key=lambda action: (action.kind, _row_key(action, every))):
        first, *rest = group
        path, remark = format_path(first.block.path), describe(first.block)
        if rest:
            path = f"{_message_path(first)} to {_message_path(rest[-1]).removeprefix(str(first.block.path[0]))}"
            remark = f"{plural(len(rest) + 1, 'block')}, from {remark}"
        elif first.because:
            remark = f"{_REASONS[kind]} {format_path(first.because.path[:2])}"
        yield [kind, path, signed(-sum(action.saved for action in (first, *rest))), dim(remark)]


def _row_key(action: TrimAction, every: bool) -> object:
    """Return a key that gives the action a row of its own, or None if it may share one."""
    return action.block if every or action.because or action.kind != "dropped" else None


def _message_path(action: TrimAction) -> str:
    path = action.block.path
    return format_path(path[: 1 if isinstance(path[0], int) else 2])


def comparison_view(comparison: StrategyComparison, *, every: bool = False) -> Iterator[Element]:
    label, outcomes = comparison.label, comparison.outcomes
    yield heading("History strategies", label)
    calls = plural(comparison.calls, "call")
    yield line(f"{plural(comparison.turns, comparison.unit)}, replayed as the {calls} that made them")
    header = ["Keep", "Last call", "All calls", "Price", "Saves", "Cuts", "Facts lost"]
    price = price_column(outcome.cached_price for outcome in outcomes)
    yield from table([_outcome_row(outcome, outcomes[0], price) for outcome in outcomes], "<>>>>>>", header)
    for outcome in outcomes:
        if outcome.overflows:
            calls = plural(outcome.overflows, "call")
            yield line(StyledText(f"{outcome.title}: {calls} would not fit in the window.", "bad"))
    yield from _losses(outcomes, every)
    yield GAP
    yield note("Prices are net of the prompt cache, which each cut breaks.")
    yield note("A summary keeps only the facts that it mentions. Writing it is in the price.")


def _losses(outcomes: list[StrategyOutcome], every: bool) -> Iterator[Element]:
    """Yield the lost facts. A strategy loses all that a gentler one does, so each fact is listed once."""
    losing = sorted((outcome for outcome in outcomes if outcome.lost), key=lambda outcome: len(outcome.lost))
    seen: set[object] = set()
    for _, alike in groupby(losing, key=lambda outcome: len(outcome.lost)):
        group = list(alike)
        new = [loss for loss in group[0].lost if loss not in seen]
        titles = "; ".join(outcome.title for outcome in group)
        yield GAP
        yield line(StyledText(titles, "bold"), ": those, and also" if seen else ": lost by the last call")
        shown = new if every else new[:_MOST_LOSSES]
        yield ReportTable([[dim(format_path(loss.path[:2])), loss.fact] for loss in shown], "<<")
        yield from more(len(new) - len(shown), "more fact")
        seen.update(new)


def _outcome_row(outcome: StrategyOutcome, everything: StrategyOutcome, price: Price) -> list[Cell]:
    lost = f"{'up to ' if outcome.summarised and outcome.lost else ''}{len(outcome.lost):,}"
    cost, usual = outcome.cached_price, everything.cached_price
    prices = price(cost), "" if cost is None or usual is None or cost == usual else price(usual - cost)
    return [outcome.title, number(outcome.last_call), number(outcome.tokens), *prices, number(outcome.cuts), lost]

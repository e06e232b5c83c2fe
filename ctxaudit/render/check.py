"""The gate's report, for a terminal or a pull request."""

from collections import Counter
from collections.abc import Iterator

from ctxaudit.audit.check.result import CallFigures, CheckedFile, LocatedFinding, NotJudged, Report
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.live.replay.result import ReplayReport
from ctxaudit.live.stats import Proportion
from ctxaudit.render.figures import SECTION_TITLES, Price, dollars, number, price_column, share, signed
from ctxaudit.render.findings import by_subject, finding_view, merged, tally
from ctxaudit.render.label import outcome_span
from ctxaudit.render.live import run_view
from ctxaudit.render.view import GAP, Cell, Element, Heading, ReportTable, StyledText, dim, line, more, note, table

_VERDICTS = {0: StyledText("PASSED", "good"), 1: StyledText("FAILED", "bad"), 2: StyledText("INCOMPLETE", "bad")}
_MOST_FILES = 15
_WIDEST_TITLE = 36
_MOST_QUOTES, _LONGEST_QUOTE = 20, 400
_MOST_FAILING, _MOST_OTHERS = 10, 3
"""How many findings of one rule are shown."""


def check_view(report: Report, *, quote: bool = False, every: bool = False, causes: bool = False) -> Iterator[Element]:
    """Yield the report. With `causes` it includes the problems, for a reader who does not see standard error."""
    against = f" against {report.base}" if report.base else ""
    commit = f" ({report.commit[:7]})" if report.commit and not report.commit.startswith(report.base or "") else ""
    yield Heading("Check", f"{plural(len(report.files), 'file')}{against}{commit}")
    yield line(_VERDICTS[report.exit_code], "   ", _summary(report))
    yield from _differences(report.files, quote=quote, every=every)
    yield from _changes(report, every) if report.base else _sizes(report.files, every)
    yield from _findings(report.causes, quote=quote, every=every)
    if isinstance(report, ReplayReport):
        yield from _replay(report, every)
    yield from _not_judged([gap for gap in report.not_judged if causes or not gap.fails], every)


def _summary(report: Report) -> str:
    found = tally(located.finding for located, _ in report.causes)
    if report.base:
        found = f"new: {found}" if found else "no new finding"
    known = sum(file.known for file in report.files)
    unchecked = len({problem.at for problem in report.problems})
    clauses = [
        f"{plural(unchecked, 'input')} could not be checked" if unchecked else "",
        found or "no finding",
        f"{known:,} already in the base" if known else "",
        f"{gaps:,} not judged" if (gaps := sum(not gap.fails for gap in report.not_judged)) else "",
    ]
    return "; ".join(filter(None, clauses))


def _differences(files: list[CheckedFile], *, quote: bool, every: bool) -> Iterator[Element]:
    """Yield what changed, in words. Files that changed in the same way share a paragraph."""
    groups: dict[str, list[CheckedFile]] = {}
    for file in files:
        if file.differences:
            groups.setdefault("; ".join(difference.words for difference in file.differences), []).append(file)
    shown = list(groups.items())[: None if every else _MOST_FILES]
    quoted: set[StyledText] = set()
    for words, group in shown:
        yield GAP
        yield line(StyledText(_listed([file.name for file in group], every, _MOST_OTHERS), "bold"))
        yield line(words, indent=2)
        quotes = [text for text in dict.fromkeys(_quotes(group) if quote else ()) if text not in quoted]
        quoted.update(first := quotes[: None if every else _MOST_QUOTES])
        yield from (line(text, indent=4) for text in first)
        yield from more(len(quotes) - len(first), "more sentence", indent=4)
    yield from more(len(groups) - len(shown), "other change")


def _quotes(files: list[CheckedFile]) -> Iterator[StyledText]:
    for hunk in (hunk for file in files for difference in file.differences for hunk in difference.hunks):
        owner = f"{hunk.block.removeprefix('tool.')}: " if hunk.block.startswith("tool.") else ""
        yield from (StyledText(f"- {owner}{excerpt(text, _LONGEST_QUOTE)}", "bad") for text in hunk.removed)
        yield from (StyledText(f"+ {owner}{excerpt(text, _LONGEST_QUOTE)}", "good") for text in hunk.added)


def _replay(report: ReplayReport, every: bool) -> Iterator[Element]:
    yield GAP
    if report.run is None:
        yield note("No request was replayed.")
        return
    yield line(
        StyledText("Replayed", "bold"), f" {plural(len(report.replayed), 'request')} at {report.run.endpoint.address}"
    )
    measured = [request for request in report.replayed if request.measures]
    measured.sort(key=lambda request: -max(abs(now.rate - before.rate) for _, before, now in request.measures))
    shown = measured[: None if every else _MOST_OTHERS]
    rows: list[list[Cell]] = []
    for file, call, measures in shown:
        rows.append([StyledText(f"{file}, call {call}", "bold"), "", ""])
        rows += [[f"└ {what}", _times(before), _times(now)] for what, before, now in measures]
    if rows:
        yield ReportTable(rows, "<>>", ["How often it held", "Base", "Now"])
    yield from more(len(measured) - len(shown), "more request")
    yield from run_view(report.run)


def _times(proportion: Proportion) -> str:
    return f"{proportion.correct} of {proportion.trials}" if proportion.trials else ""


def _not_judged(gaps: list[NotJudged], every: bool) -> Iterator[Element]:
    """Yield each cause once, with the places that it concerns."""
    by_cause: dict[str, list[str]] = {}
    for gap in sorted(gaps, key=lambda gap: not gap.fails):
        calls = f" ({len(gap.calls):,} calls)" if len(gap.calls) > 1 else ""
        by_cause.setdefault(gap.cause, []).append(f"{gap.at if gap.fails else gap.at.file}{calls}")
    shown = list(by_cause.items())[: None if every else _MOST_FILES]
    if shown:
        yield GAP
        yield line(StyledText("Not judged", "bold"))
    for cause, places in shown:
        yield line(_listed(places, every), dim(f": {cause}"), indent=2)
    yield from more(len(by_cause) - len(shown), "more cause", indent=2)


def _listed(names: list[str], every: bool, most: int = _MOST_FILES) -> str:
    shown = names[: None if every else most]
    return ", ".join(shown) + (f" and {len(names) - len(shown):,} more" if len(shown) < len(names) else "")


def _sizes(files: list[CheckedFile], every: bool) -> Iterator[Element]:
    shown = files if every else sorted(files, key=lambda file: -file.figures.now.total)[:_MOST_FILES]
    price = price_column(file.figures.price for file in shown)
    rows: list[list[Cell]] = []
    for file in shown:
        figures, window = file.figures, file.figures.window
        full = share(figures.now.total, window.limit) if window.limit else ""
        rows.append([_title(file), _total(figures), full, outcome_span(window.outcome), price(figures.price)])
    yield from table(rows, "<>><>", ["File", "Tokens", "Window", "Outcome", "1,000 uncached"])
    yield from more(len(files) - len(shown), "smaller file")
    if prompts := [file.name for file in files if file.is_system_prompt]:
        yield note(f"Read as a system prompt: {_listed(prompts, every)}")


def _changes(report: Report, every: bool) -> Iterator[Element]:
    changed = [file for file in report.files if file.status != "unchanged" or file.renamed_from]
    changed.sort(key=lambda file: -abs(file.figures.change if file.figures.before else file.figures.now.total))
    shown = changed if every else changed[:_MOST_FILES]
    price = price_column(_price_shown(file.figures) for file in shown)
    rows = [row for file in shown for row in _change_rows(file, price)]
    yield from table(rows, "<>>>>>", ["File", "Base", "Now", "Change", "", "1,000 uncached"])
    yield from more(len(changed) - len(shown), "smaller change")
    notes = [f"{file.name} was {file.renamed_from}." for file in shown if file.renamed_from]
    by_note: dict[str, list[str]] = {}
    for file in shown:
        for text in _cache_notes(file.figures):
            by_note.setdefault(text, []).append(file.name)
    notes += [f"{_listed(names, every, _MOST_OTHERS)}: {text}." for text, names in by_note.items()]
    if report.removed:
        notes.append(f"Removed: {_listed(report.removed, every)}.")
    if unchanged := len(report.files) - len(changed):
        notes.append(f"{plural(unchanged, 'file')} did not change.")
    if notes:
        yield GAP
        yield from map(note, notes)


def _price_shown(figures: CallFigures) -> float | None:
    return figures.price_change if figures.before else figures.price


def _change_rows(file: CheckedFile, price: Price) -> Iterator[list[Cell]]:
    figures, before = file.figures, file.figures.before
    title, amount = StyledText(_title(file), "bold"), _price_shown(figures)
    if before is None:
        yield [title, "", _total(figures), "new", "", price(amount)]
        return
    money = f"+{price(amount)}" if amount and amount > 0 else price(amount)
    yield [title, number(before.total), _total(figures), *_growth(figures.change, before.total), money]
    for section, change in figures.section_changes.items():
        old = before.sections.get(section, 0)
        yield [f"└ {SECTION_TITLES[section]}", number(old), number(old + change), *_growth(change, old), ""]


def _growth(change: int, old: int) -> tuple[str, str]:
    """Return a change in tokens and as a percentage, which is left out if it rounds to zero."""
    return signed(change), f"{change / old:+,.0%}" if old and round(100 * change / old) else ""


def _cache_notes(figures: CallFigures) -> Iterator[str]:
    if (cached := figures.cached_price_change) is not None and cached != figures.price_change:
        amount = f"{'+' if cached > 0 else ''}{dollars(cached)}"
        yield f"with the prefix read from a cache, the change is {amount} for 1,000 calls"
    if cache := figures.cache:
        place = "the system prompt" if cache.at == "system" else cache.at.replace("tool.", "the tool ", 1)
        least = figures.model and figures.model.cache_minimum
        anyway = f", which is too short to be cached ({least:,} at least)" if least and cache.of < least else ""
        yield f"a change to {place} invalidates {cache.lost:,} of the {cache.of:,}-token prefix{anyway}"


def _title(file: CheckedFile) -> str:
    """Return the name of a row. A long path loses its start, which says less than its end."""
    title = f"{file.name}, call {file.figures.call}" if file.calls > 1 else file.name
    if len(title) <= _WIDEST_TITLE:
        return title
    end = title[1 - _WIDEST_TITLE :]
    return "…" + end[max(0, end.find("/")) :]


def _total(figures: CallFigures) -> str:
    return f"{'' if figures.exact else '~'}{figures.now.total:,}"


def _subject(located: LocatedFinding) -> tuple[object, ...]:
    return located.finding.subject, located.finding.rule, located.at.file, located.fails


def _findings(findings: list[tuple[LocatedFinding, int]], *, quote: bool, every: bool) -> Iterator[Element]:
    seen, hidden = Counter[str](), Counter[str]()
    for same in by_subject(findings, lambda entry: _subject(entry[0])):
        located, files = same[0]
        rule = located.finding.rule
        place = located.place + (f" and {plural(len(same) - 1, 'more place')}" if len(same) > 1 else "")
        seen[rule] += 1
        if every or seen[rule] <= (_MOST_FAILING if located.fails else _MOST_OTHERS):
            yield GAP
            yield from finding_view(merged([one.finding for one, _ in same]), place, quote=quote)
            if files > 1:
                yield note(f"It is also in {plural(files - 1, 'other file')}.", indent=2)
        else:
            hidden[rule] += 1
    if hidden:
        rest = ", ".join(f"{count:,} more {rule}" for rule, count in hidden.items())
        yield GAP
        yield note(f"and {rest}; --all shows them")

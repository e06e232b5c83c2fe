"""What `record` prints: a line for each call, or the reason why there was none."""

from collections.abc import Sequence
from http import HTTPStatus

from ctxaudit.audit.result import Label
from ctxaudit.context import Severity
from ctxaudit.context.values import Object
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.live.record.routes import Route
from ctxaudit.live.record.run import ProgramRun
from ctxaudit.render.figures import SECTION_TITLES, share
from ctxaudit.render.label import OUTCOME_STYLES, approximate
from ctxaudit.render.view import Cell, Line, StyledText, dim


def call_line(label: Label, record: Object) -> Line:
    window, total, status = label.window, label.tokens.total, record.get("status")
    largest, tokens = max(label.sections.items(), key=lambda section: section[1])
    size = window.size or window.input_limit
    cells: list[Cell] = [
        StyledText(f"call {label.call.number}", "bold"),
        excerpt(label.call.model or "no model", 32),
        f"{approximate(label.tokens)}{f' of {size:,}' if size else ''} tokens",
        StyledText(window.outcome if size or window.observed else "window unknown", OUTCOME_STYLES[window.outcome]),
        dim(f"{share(tokens, total)} {SECTION_TITLES[largest].lower()}"),
    ]
    if status is None or status >= HTTPStatus.MULTIPLE_CHOICES:
        cells.append(StyledText(f"HTTP {status}" if status else "no reply", "bad"))
    levels = {finding.rule: finding.severity for finding in label.findings if finding.severity is not Severity.NOTE}
    cells += [StyledText(rule, "bad" if level is Severity.ERROR else "warn") for rule, level in levels.items()]
    return Line([piece for cell in cells for piece in ("  ", cell)][1:])


def why_nothing_was_recorded(run: ProgramRun | None, routes: Sequence[Route], passed_over: int) -> str:
    """Return the reason and its remedy. `run` is None for a standing proxy."""
    if passed_over:
        return f"{plural(passed_over, 'request')} came, but none was a call to a chat or completion model"
    if not run:
        return "nothing was posted to the proxy; give its address to the client as the base URL"
    if routes:
        variables = " or ".join(str(route.variable) for route in routes)
        return f"nothing was posted to {variables}; for an address that is set in code, use --upstream"
    if run.saw_python:
        return (
            "Python ran, but called no model through httpx, httpx2, requests, urllib3 or aiohttp; "
            "for another client or a child that is not Python, name the vendor, as in --route openai"
        )
    return (
        "no Python process loaded the hook. For a program that is not Python, or that runs with -I, -E or -S, "
        "name the vendor, as in --route openai"
    )

"""Finds what the gate could not judge: unknown windows, budgets without a figure, and settings that match nothing."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import takewhile
from pathlib import Path

from ctxaudit.audit.check.expectations import ExpectationCoverage
from ctxaudit.audit.check.folders import entries
from ctxaudit.audit.check.result import NotJudged
from ctxaudit.audit.check.selection import Selection, shortest
from ctxaudit.audit.result import Label
from ctxaudit.context import Call, InputError, Location, ToolCall
from ctxaudit.count.budgets import Limits, spending
from ctxaudit.count.tally import unknown_names
from ctxaudit.flow.metadata import SCOPES
from ctxaudit.formats.read import read_calls
from ctxaudit.formats.source import ignore
from ctxaudit.rules.evidence.expectations import applies
from ctxaudit.settings import Settings
from ctxaudit.settings.expect import listed
from ctxaudit.settings.gate import Budgets, matches

LARGEST_WITHOUT_WINDOW = 32_000
"""Most models take this many tokens. A larger request to an unknown model may well not fit, so it cannot pass."""


def gaps_in(label: Label, limits: Limits, settings: Settings) -> Iterator[NotJudged]:
    """Yield what could not be judged about one call."""
    at = label.call.envelope.origin._replace(path=())
    for cause, fails in (*_window_gaps(label, settings), *_budget_gaps(label, limits)):
        yield NotJudged(at, cause, fails)
    if label.tokens.unknown:
        names = unknown_names(label.tokens.unknown)
        yield NotJudged(at, f"ctxaudit does not know {names}, so the count is an estimate and no refusal is certain")
    # Against a base this finding would soon be hidden as known, though the result is still not judged.
    if any(finding.rule == "not-compared" for finding in label.findings):
        yield NotJudged(at, "a tool result is too large to be compared in full")


def _window_gaps(label: Label, settings: Settings) -> Iterator[tuple[str, bool]]:
    model, tokens = label.call.model, label.tokens
    if label.window.limit is not None:
        if tokens.high is None:
            yield "part of the input is not in the file, so the request may be larger than it was counted", False
    elif not model:
        yield "no model is named, so the window is unknown; set `default_model`", False
    else:
        # A known model loses its window when the log shows that the server accepted more.
        was_accepted = label.model is not None and tokens.reported
        is_wanted = settings.rules.get("window-overflow") != "ignore"
        fails = is_wanted and not was_accepted and tokens.total > LARGEST_WITHOUT_WINDOW
        size = f", and it is sent over {LARGEST_WITHOUT_WINDOW:,} tokens" if fails else ""
        yield f"the window of the model `{model}` is unknown{size}; set it in `[models]`, or give --window", fails


def _budget_gaps(label: Label, limits: Limits) -> Iterator[tuple[str, bool]]:
    for spent in spending(label.call, label.tokens, label.window, limits, label.scopes) if limits else ():
        start = f"the budget `{spent.budget}` cannot be judged, as"
        if spent.allowed is None or spent.used is None:
            yield f"{start} the window is unknown; set `default_model` or `window`", True
        elif spent.excess:
            continue
        elif label.tokens.high is None and spent.budget in ("total", "headroom"):
            yield f"{start} part of the input is not in the file; set it to `none` for this path", True
        elif spent.budget in label.call.envelope.omitted:
            yield f"{start} this kind of log leaves that section out, in whole or in part", False
        elif spent.budget == "output" and label.window.output_requested is None and not label.call.envelope.template:
            yield f"{start} the request sets no limit on its output", False


class Coverage:
    """Collects the names that the checked calls use, to tell which settings apply to nothing."""

    def __init__(self, settings: Settings) -> None:
        self.expectations = ExpectationCoverage(settings)
        self.tools: dict[str, set[str | None]] = {}
        """The names of the tools that each checked file defines."""
        self._called: set[str | None] = set()
        self._models: set[str | None] = set()
        self._scopes: set[str] = set()

    def add(self, file: str, label: Label) -> None:
        self.tools.setdefault(file, set()).update([tool.name for tool in label.call.tools])
        blocks = (block for message in label.step.added or label.call.messages for block in message.blocks)
        self._called.update(block.name for block in blocks if isinstance(block, ToolCall))
        self._models.add(label.call.model)
        self._scopes.update(scope for scope, tokens in label.scopes.items() if tokens)

    def unused_settings(self, settings: Settings, *, is_full_run: bool) -> Iterator[NotJudged]:
        """Yield the settings that match nothing. One that is meant to limit something fails the gate.

        A run on chosen files, such as a pre-commit hook's, looks at the other files before it reports a setting.
        """
        at, check = Location(shortest(settings.file) if settings.file else "settings"), settings.check
        selection = Selection((), settings)
        for cause in self._mistakes(settings, selection, is_full_run):
            yield NotJudged(at, cause, fails=True)
        if is_full_run:
            yield from (NotJudged(at, cause) for cause in self._without_effect(settings, selection))
        elif not check.paths and not check.compose:
            yield from (NotJudged(at, cause) for cause in self._unmatched_names(settings))

    def _mistakes(self, settings: Settings, selection: Selection, is_full_run: bool) -> Iterator[str]:
        """Yield each override path, budget for a tool, and expectation that matches nothing."""
        check, folder = settings.check, settings.folder
        parts = [file for target in selection.composed for file in target.files]
        # Without paths in the settings, any file below their folder may be one that another run checks.
        others = [] if is_full_run else [*map(selection.local, check.paths), *parts] or [shortest(folder)]
        yield from self._unknown_tools(check.budgets, list(self.tools), others, selection)
        for expectation in settings.expectations:
            if expectation.name not in self.expectations.applied:
                where = others and (list(map(selection.local, listed(expectation.paths))) or others)
                if not any(applies(expectation, call, settings) for call in _calls_in(where, selection)):
                    yield f"the expectation `{expectation.name}` applies to no call"
        for override in check.overrides:
            patterns = list(map(selection.local, override.paths))
            for path, pattern in zip(override.paths, patterns, strict=True):
                if not self._checked([path], folder) and not _exists(pattern):
                    yield f"the override path `{path}` matches no file"
            if files := self._checked(override.paths, folder):
                yield from self._unknown_tools(override.budgets, files, others and [*patterns, *parts], selection)

    def _checked(self, patterns: Sequence[str], folder: Path) -> list[str]:
        """Return the checked files that these patterns of the settings match."""
        return [file for file in self.tools if matches(os.path.relpath(file, folder), patterns)]

    def _unknown_tools(
        self, budgets: Budgets, checked: list[str], others: list[str], selection: Selection
    ) -> Iterator[str]:
        """Look for the tools of these budgets in the checked files, and then in the paths `others`."""
        missing = [name for name in budgets.tool if not any(name in self.tools[file] for file in checked)]
        defined = ({tool.name for tool in call.tools} for call in _calls_in(others, selection))
        while missing and (names := next(defined, None)) is not None:
            missing = [name for name in missing if name not in names]
        return (f"the budget `tool.{name}` names no tool of the files that it applies to" for name in missing)

    def _without_effect(self, settings: Settings, selection: Selection) -> Iterator[str]:
        """Yield the settings that had no effect on this run, but may be meant for other files or commands."""
        check = settings.check
        for path in check.exclude:
            if not _exists(selection.local(path)):
                yield f"the exclusion `{path}` matches no file"
        for path in (path for override in check.overrides for path in override.paths):
            if not self._checked([path], settings.folder) and _exists(selection.local(path)):
                yield f"the override path `{path}` matches only files that are not checked on their own"
        yield from self._unmatched_names(settings)

    def _unmatched_names(self, settings: Settings) -> Iterator[str]:
        tools = {name for names in (*self.tools.values(), self._called) for name in names if name}
        for name in settings.models:
            if name not in self._models:
                yield f"`[models]` describes `{name}`, which no checked request names"
        for table, patterns in (("[tools]", settings.tools), ("[retrieval]", settings.retrieval.tools)):
            for pattern in patterns:
                if pattern not in tools and not any(fnmatchcase(name, pattern) for name in tools):
                    yield f"`{table}` names `{pattern}`, which is no tool of the checked requests"
        tables = [settings.check.budgets, *(override.budgets for override in settings.check.overrides)]
        for scope in SCOPES:
            if scope not in self._scopes and any(dict(table.limits()).get(scope) for table in tables):
                yield f"the budget `{scope}` limits a scope that no checked message declares"


def _fixed_start(pattern: str) -> Path:
    """Return the part of a pattern that comes before its first wildcard."""
    return Path(*takewhile(lambda part: "*" not in part and "?" not in part, Path(pattern).parts))


def _exists(pattern: str) -> bool:
    start = _fixed_start(pattern)
    if start == Path(pattern):
        return start.exists()
    below = (Path(folder, name) for folder, folders, files in os.walk(start) for name in (*folders, *files))
    return any(matches(str(path), [pattern]) for path in below)


def _calls_in(patterns: Iterable[str], selection: Selection) -> Iterator[Call]:
    """Yield the calls in these paths. Files are read only as far as the caller asks."""
    for pattern in filter(_exists, patterns):
        for path, skipped_as in entries(str(_fixed_start(pattern)), selection.excludes):
            if not skipped_as and matches(path, [pattern]):
                with suppress(InputError):
                    yield from read_calls(Path(path), Settings(), on_problem=ignore)

"""Runs the gate."""

import os
from collections.abc import Callable, Container, Iterable, Mapping
from itertools import product
from pathlib import Path
from typing import Any, Unpack

import msgspec

from ctxaudit.audit.check import baseline as baselines
from ctxaudit.audit.check.bases import BaseVersion, GitBase, SavedBase, audit_base, baseline_key, share_rotated_findings
from ctxaudit.audit.check.coverage import Coverage, gaps_in
from ctxaudit.audit.check.judge import NEVER_ACCEPTED, GateOptions, Judge
from ctxaudit.audit.check.result import NotJudged, Report
from ctxaudit.audit.check.selection import Selection, shortest
from ctxaudit.audit.check.snapshot import FileSnapshot
from ctxaudit.audit.check.sources import move_to_sources
from ctxaudit.audit.check.targets import CheckedInput, CheckedLog, Contents, TargetReader, piped
from ctxaudit.audit.label import Overrides, resolved
from ctxaudit.context import CtxauditError, InputError, Location
from ctxaudit.formats.source import ignore
from ctxaudit.rules.evidence.expectations import OLD_REPLY
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import Amount, CheckSettings, FailOn, Override, budgets_of
from ctxaudit.settings.load import in_plain_words

PathLike = str | os.PathLike[str]


def check(
    *paths: PathLike,
    base: str | None = None,
    baseline: PathLike | None = None,
    save_baseline: PathLike | None = None,
    budgets: Mapping[str, Amount] | None = None,
    max_growth: str | float | None = None,
    fail_on: FailOn | None = None,
    as_prompt: bool = False,
    keep_requests: bool = False,
    **overrides: Unpack[Overrides],
) -> Report:
    """Check files, folders and globs, or else the paths in the settings.

    With `base` (a git ref) or `baseline` (a file), only what the change brought counts. Saving a baseline accepts
    the findings that it holds. With `keep_requests`, each file of the report has its changed requests.
    """
    if base is not None and baseline:
        raise CtxauditError("give --base or --baseline, not both")
    written = resolved(overrides)
    settings = with_gate(written, budgets, max_growth=max_growth, fail_on=fail_on)
    saved, to_save = (Path(path) if path else None for path in (baseline, save_baseline))
    selection = Selection([os.fspath(path) for path in paths], settings, filter(None, (saved, to_save)))
    options = GateOptions(settings, as_prompt, saved, bool(to_save), keep_requests)
    past: GitBase | SavedBase | None = SavedBase(saved, selection) if saved else None
    if base is not None:
        past = GitBase(base, selection, settings, as_prompt, keep_requests)
    targets = selection.targets()
    report = Report(str(saved or base), past.commit) if past else Report()
    run = _Run(report, targets, piped(targets), past.before if past else None, options)
    if past:
        report.removed = list(filter(selection.covers, map(shortest, past.gone)))
    # A file that could not be read may hold the very tool that a setting names.
    if not report.problems:
        require_tools(budgets or (), set().union(*run.coverage.tools.values()))
        report.not_judged += run.coverage.unused_settings(written, is_full_run=not paths)
    report.not_judged += run.coverage.expectations.gaps(is_full_run=not paths)
    for file, kind in selection.skipped.items():
        origin = f", though it was {past.renames[file]}" if past and file in past.renames else ""
        report.not_judged.append(NotJudged(Location(file), f"skipped as {kind}{origin}"))
    cause = "this part of a rotated log was not read; give its folder, or a glob such as 'calls.jsonl*'"
    report.not_judged += [NotJudged(Location(file), cause) for file in selection.older_parts()]
    # A change that fails against its base must not become the next baseline.
    misses = any(located.fails and located.finding.rule == NEVER_ACCEPTED for located in report.findings)
    if to_save and not report.problems and not misses and (past is None or report.passed):
        baselines.save_baseline(to_save, {baseline_key(name, to_save): file for name, file in run.snapshots.items()})
        for checked in report.files:
            checked.findings = [located._replace(fails=False) for located in checked.findings]
    return report


def check_contents(now: Contents, before: Contents, settings: Settings, base: str = "the snapshot") -> Report:
    """Check files that are given as bytes against their earlier versions, which the report calls `base`.

    The settings may be meant for other files too, so one that matches nothing is not reported.
    """

    def befores(log: CheckedLog) -> dict[str, BaseVersion]:
        found = {target.name: BaseVersion() for target in log.targets}
        old = [target for target in log.targets if target.name in before]
        audit_base(found, TargetReader(settings, before, ignore, as_prompt=False), old, keep_bodies=False)
        return found

    report = Report(base)
    run = _Run(report, list(map(CheckedInput, now)), now, befores, GateOptions(settings))
    report.not_judged += run.coverage.expectations.gaps(is_full_run=False)
    return report


class _Run:
    """Judges each target, and fills in the report."""

    def __init__(
        self,
        report: Report,
        targets: list[CheckedInput],
        contents: Contents,
        befores_of: Callable[[CheckedLog], dict[str, BaseVersion]] | None,
        options: GateOptions,
    ) -> None:
        settings = options.settings
        self.report, self.coverage = report, Coverage(settings)
        self.snapshots: dict[str, FileSnapshot] = {}
        self._reader = TargetReader(settings, contents, self._add_problem, options.as_prompt)
        for log in self._reader.logs(targets):
            befores = befores_of(log) if befores_of else {}
            share_rotated_findings(befores)
            try:
                self._judge(log, {one.name: Judge(one, befores.get(one.name), options) for one in log.targets})
            except InputError as problem:
                self._add_problem(problem)
        if any(file.status == "changed" and not file.is_recorded for file in report.files):
            unchanged = {file.name for file in report.files if file.status == "unchanged"}
            report.not_judged += self.coverage.expectations.judged_only_in(unchanged)
        move_to_sources(report, settings)

    def _add_problem(self, problem: InputError) -> None:
        self.report.not_judged.append(NotJudged(problem.at, problem.cause, fails=True))

    def _judge(self, log: CheckedLog, judges: dict[str, Judge]) -> None:
        gaps: dict[tuple[str, str], tuple[NotJudged, list[int]]] = {}
        for name, label in self._reader.labels(log):
            judge = judges[name]
            for fingerprint, other in product(label.withdrawn, judges.values()):
                other.withdraw(fingerprint)
            judge.add(label)
            self.coverage.add(judge.target.files[0], label)
            self.coverage.expectations.add(name, label)
            for gap in gaps_in(label, judge.limits, self._reader.settings):
                gaps.setdefault((name, gap.cause), (gap, []))[1].append(label.call.number)
        self.report.not_judged += [gap._replace(calls=calls) for gap, calls in gaps.values()]
        for name, judge in judges.items():
            if checked := judge.verdict(self._reader.contents):
                self.report.files.append(checked)
                self.snapshots[name] = judge.present
            elif not any(gap.at.file == name for gap in self.report.not_judged):
                self.report.not_judged.append(NotJudged(Location(name), "skipped, as other files hold all its calls"))
            if calls := sorted(judge.old_replies):
                advice = "record it again, or use `ctxaudit check --replay`"
                cause = f"what the model does is not judged, as {OLD_REPLY}; {advice}"
                self.report.not_judged.append(NotJudged(Location(name), cause, calls=calls, needs_reply=True))


def require_tools(budgets: Iterable[str], tools: Container[str | None]) -> None:
    """Raise if a budget that was given for this run names a tool that no checked file has."""
    for name in budgets:
        if name.startswith("tool.") and name.removeprefix("tool.") not in tools:
            raise CtxauditError(f"the budget `{name}` names no tool of these files")


def with_gate(
    settings: Settings, budgets: Mapping[str, Amount] | None, ignore: Iterable[str] = (), **choices: Any
) -> Settings:
    """Return the settings with the options of this run applied. The budgets hold for every path."""
    table = msgspec.structs.asdict(settings.check) | {key: value for key, value in choices.items() if value is not None}
    try:
        if budgets:
            table["overrides"] += (Override(("**",), budgets_of(budgets.items())),)
        rules = {**settings.rules, **dict.fromkeys([ignore] if isinstance(ignore, str) else ignore, "ignore")}
        return msgspec.structs.replace(settings, rules=rules, check=msgspec.convert(table, CheckSettings))
    except ValueError as error:
        raise CtxauditError(in_plain_words(error)) from error

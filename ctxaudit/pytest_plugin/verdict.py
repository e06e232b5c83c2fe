"""Judges the calls of tests against their snapshots, and writes the run's report."""

import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ctxaudit.audit.check.gate import check_contents
from ctxaudit.audit.check.judge import NEVER_ACCEPTED
from ctxaudit.audit.check.result import NotJudged, Report
from ctxaudit.audit.check.selection import shortest
from ctxaudit.context import Location
from ctxaudit.context.wording import plural
from ctxaudit.formats.read import read_calls
from ctxaudit.formats.source import ignore
from ctxaudit.pytest_plugin.paths import FOLDER
from ctxaudit.render.check import check_view
from ctxaudit.render.view import GAP, Element, StyledText, line
from ctxaudit.rules.evidence.expectations import applies
from ctxaudit.settings import Settings

_UNSEEN = "Calls over gRPC or WebSocket, or from a program that is not Python, get no snapshot and always go out."


class SnapshotResult(NamedTuple):
    """The outcome for one snapshot. It holds only plain values, so that a worker of xdist can send it."""

    path: str
    now: str
    """The snapshot of this run's calls, or nothing if none of them prompts a model."""
    before: str
    fault: str = ""
    """Why the calls could not be answered or kept."""
    is_written: bool = False


def judged(results: Sequence[SnapshotResult], settings: Settings, *, accepts: bool) -> Report:
    """Return the gate's report. With `accepts`, the user is accepting the change, and only an expectation can fail."""
    now = {shortest(result.path): result.now.encode() for result in results if result.now}
    before = {shortest(result.path): result.before.encode() for result in results if result.before}
    report = check_contents(now, before, settings, "the snapshots")
    for file in report.files if accepts else ():
        file.findings = [one._replace(fails=one.fails and one.finding.rule == NEVER_ACCEPTED) for one in file.findings]
    faults = (result for result in results if result.fault)
    report.not_judged += [NotJudged(Location(shortest(one.path)), one.fault, fails=True) for one in faults]
    return report


def failure_text(report: Report) -> str:
    """Return a line for each reason why a test fails. The summary of the run has the details."""
    findings = [located.finding for located in report.findings if located.fails]
    lines = [f"{finding.severity}[{finding.rule}] {finding.message}" for finding in findings]
    return "\n".join(f"ctxaudit: {text}" for text in [*lines, *(problem.cause for problem in report.problems)])


def idle_expectations(results: Sequence[SnapshotResult], settings: Settings, root: Path) -> Iterator[NotJudged]:
    """Yield the expectations that apply to no call of this run, nor of the snapshots of the tests that did not run."""
    # With `paths`, an expectation may be meant for those files, and `ctxaudit check` tells whether it is.
    idle = [] if settings.check.paths else list(settings.expectations)
    for path, data in _snapshots(results, root) if idle else ():
        for call in read_calls(shortest(path), settings, on_problem=ignore, data=data):
            idle = [expectation for expectation in idle if not applies(expectation, call, settings)]
        if not idle:
            return
    for expectation in idle:
        at = Location(shortest(settings.file or root))
        yield NotJudged(at, f"the expectation `{expectation.name}` applies to no call", fails=True)


def _snapshots(results: Sequence[SnapshotResult], root: Path) -> Iterator[tuple[str, bytes | None]]:
    ran = {result.path: result.now.encode() for result in results if result.now}
    yield from ran.items()
    for folder, children, files in os.walk(root):
        children[:] = [name for name in children if name[0] != "." and name not in ("node_modules", "site-packages")]
        if Path(folder).parent.name == FOLDER:
            paths = (str(Path(folder, name)) for name in files if name.endswith(".yaml"))
            yield from ((path, None) for path in paths if path not in ran)


def summary_view(
    report: Report, results: Sequence[SnapshotResult], stale: Sequence[str], mode: str, *, every: bool
) -> Iterator[Element]:
    if report.files or report.not_judged:
        yield from check_view(report, quote=True, every=every, causes=True)
        yield GAP
    if written := sum(result.is_written for result in results):
        yield line(f"Wrote {plural(written, 'snapshot')}. Commit {FOLDER}/ with your change.")
    if behind := sum(one.now not in ("", one.before) and not (one.is_written or one.fault) for one in results):
        if mode == "check":
            yield line(f"{plural(behind, 'snapshot')} out of date. If the change is meant, run:")
            yield line("pytest --ctxaudit=record   ", StyledText("to see what the model now does", "dim"), indent=2)
            yield line("pytest --ctxaudit=update   ", StyledText("without a key, to keep its replies", "dim"), indent=2)
        else:
            yield line(f"{plural(behind, 'snapshot')} not written, because of a test that did not pass.")
    elif not written and report.passed:
        yield line("No snapshot changed." if results else "No test was seen to call a model.")
    if mode == "record" or not results or "grpc" in sys.modules:
        yield line(StyledText(_UNSEEN, "dim"))
    if stale:
        yield line(StyledText("No test has these snapshots any more, so delete them:", "bold"))
        yield from (line(shortest(path), indent=2) for path in stale)

"""The report at the end of a run. Under xdist, the controller makes it from what the workers send."""

from contextlib import chdir
from typing import Any

import pytest

from ctxaudit.audit.check.result import NotJudged
from ctxaudit.context import Location
from ctxaudit.pytest_plugin.verdict import SnapshotResult, idle_expectations, judged, summary_view
from ctxaudit.render.terminal import to_terminal
from ctxaudit.render.view import Element
from ctxaudit.settings import Settings


class SessionSummary:
    STALE = pytest.StashKey[list[str]]()

    def __init__(self, config: pytest.Config, mode: str, settings: Settings) -> None:
        self._config, self._mode, self._settings = config, mode, settings
        self._results: dict[str, SnapshotResult] = {}
        self._escaped: list[NotJudged] = []
        self._view: list[Element] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        for host in getattr(report, "ctxaudit_hosts", ()):
            cause = f"it connected to {host}, as for a WebSocket or an upload; that went out, and no snapshot holds it"
            self._escaped.append(NotJudged(Location(report.nodeid), cause))
        for result in map(SnapshotResult._make, getattr(report, "ctxaudit", ())):
            # Each worker runs a shared fixture anew, and may find the snapshot that another has just written.
            if result.path not in self._results or result.is_written or result.now != result.before:
                self._results[result.path] = result

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._config.stash[self.STALE] = getattr(node, "workeroutput", {}).get("ctxaudit_stale", [])

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        config = self._config
        if hasattr(config, "workerinput") or config.getoption("collectonly"):
            return
        results = sorted(self._results.values())
        with chdir(config.invocation_params.dir):
            report = judged(results, self._settings, accepts=self._mode != "check")
            report.not_judged += self._escaped
            if self._mode != "record" and session.exitstatus == pytest.ExitCode.OK:
                report.not_judged += idle_expectations(results, self._settings, config.rootpath)
            stale, every = config.stash.get(self.STALE, []), config.getoption("verbose") > 0
            self._view = list(summary_view(report, results, stale, self._mode, every=every))
        if session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = report.exit_code

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        if self._view:
            terminalreporter.section(f"ctxaudit {self._mode}")
            writer = self._config.get_terminal_writer()
            text = "".join(to_terminal(self._view, writer.fullwidth, colour=writer.hasmarkup))
            terminalreporter.write(text.replace("; --all shows", "; -v shows"))

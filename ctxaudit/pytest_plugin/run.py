"""Follows pytest through a run: gives each call to the test that made it, and fails the tests that the gate fails."""

import socket
from collections.abc import Callable, Generator
from contextlib import ExitStack, chdir
from functools import partial
from typing import Any

import pytest

from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply, install
from ctxaudit.capture.records import runs_a_model
from ctxaudit.capture.tape import Tape, taped_request
from ctxaudit.context import CtxauditError
from ctxaudit.formats.providers import provider_at
from ctxaudit.live.record.receiver import receiving
from ctxaudit.pytest_plugin.paths import Owner, owner_of_fixture, owner_of_test, stale_snapshots
from ctxaudit.pytest_plugin.snapshot_run import SnapshotRun
from ctxaudit.pytest_plugin.stand_in_keys import set_stand_in_keys
from ctxaudit.pytest_plugin.summary import SessionSummary
from ctxaudit.pytest_plugin.verdict import SnapshotResult, failure_text, judged
from ctxaudit.settings import Settings
from ctxaudit.settings.load import load_settings


def start(config: pytest.Config, mode: str) -> None:
    try:
        settings = load_settings()
    except CtxauditError as error:
        raise pytest.UsageError(f"ctxaudit: {error}") from error
    plugin = _Plugin(config, mode, settings)
    config.add_cleanup(install(plugin))
    config.pluginmanager.register(plugin, "ctxaudit-run")
    config.pluginmanager.register(SessionSummary(config, mode, settings))
    if mode != "record":
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        set_stand_in_keys(patch)


class _Plugin(HttpObserver):
    def __init__(self, config: pytest.Config, mode: str, settings: Settings) -> None:
        self._config, self._settings = config, settings
        self._is_live, self._accepts = mode == "record", mode != "check"
        self._active: list[SnapshotRun] = []
        """The runs of the current test, and then of the shared fixtures that are set up or torn down within it."""
        self._shared: dict[pytest.FixtureDef[Any], SnapshotRun] = {}
        """The shared fixtures that have been set up, and not yet torn down."""
        self._parameters: dict[str, list[int]] = {}
        """For each shared fixture, the index of the parameter that it has, and those of the fixtures that it uses."""
        self._ended: list[SnapshotRun] = []
        self._is_exempt = False
        self._verdict: tuple[SnapshotResult, str] | None = None
        """The latest result and its failures, kept because a test is judged again after its teardown."""
        self._reported: set[str] = set()
        """The failures that the running test has already been given."""
        self._hosts: set[str] = set()
        """The providers' hosts that the running test has looked up, though its model calls are not sent."""
        self._is_watching = False

    def before(self, call: HttpCall) -> HttpReply | BaseException | None:
        """Answer or record a call. Any fault becomes a refusal, because the hook sends the call if this raises."""
        run = next(reversed(self._active), None)
        try:
            if self._is_exempt or (request := taped_request(call)) is None:
                return self.before_other(call.url)
            if not self._is_live:
                return _answering_tape(run).answer(call, request)
            if run:
                run.tape.start(call, request)
            return None
        except CtxauditError as error:
            cause = str(error)
        except Exception as error:
            cause = f"ctxaudit failed on a model call ({type(error).__name__})"
        return self._refusal(cause, "run `pytest --ctxaudit=record`" if run and not self._is_live else "")

    def before_other(self, url: str) -> BaseException | None:
        if self._is_live or self._is_exempt or not runs_a_model(url):
            return None
        cause = "a model is called in a way that no snapshot can hold, such as with a file, for an image or in a batch"
        return self._refusal(cause, "stub it, or mark the test `no_ctxaudit`")

    def _refusal(self, cause: str, remedy: str) -> BaseException:
        fault = "; ".join(filter(None, (cause, "it was not sent", remedy)))
        if run := next(reversed(self._active), None):
            run.fault = run.fault or fault
        # This is no `Exception`, so an SDK neither retries it nor calls it a connection error.
        return pytest.fail.Exception(f"ctxaudit: {fault}", pytrace=False)

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        for run in [*self._active, *self._shared.values()] if self._is_live else ():
            run.tape.finish(call, reply)

    def _new_run(self, owner: Owner) -> SnapshotRun:
        folders = {str(self._config.rootpath): "[project]"}
        if temporary := getattr(self._config, "_tmp_path_factory", None):
            folders[str(temporary.getbasetemp())] = "[tmp]"
        return SnapshotRun(owner, folders, is_live=self._is_live)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Look for stale snapshots before any test is deselected."""
        config = self._config
        is_partial = any("::" in argument for argument in config.args) or config.getoption("lf", False)
        stale = list(map(str, stale_snapshots(items, has_whole_modules=not is_partial)))
        config.stash[SessionSummary.STALE] = getattr(config, "workeroutput", {})["ctxaudit_stale"] = stale
        return (yield)

    def _watch_children_and_sockets(self) -> None:
        """Take the calls of Python children too. This waits for the first test, so xdist's workers are left out."""
        self._is_watching, cleanup = True, ExitStack()
        self._config.add_cleanup(cleanup.close)
        patch = cleanup.enter_context(pytest.MonkeyPatch.context())
        for name, value in cleanup.enter_context(receiving(self)).variables().items():
            patch.setenv(name, value)
        if not self._is_live:
            patch.setattr(socket, "getaddrinfo", partial(self._look_up, socket.getaddrinfo))

    def _look_up(self, getaddrinfo: Callable[..., Any], host: Any, *args: Any, **options: Any) -> Any:
        """Notice traffic to a provider that the hook does not answer, such as a WebSocket."""
        name = host.decode(errors="replace") if isinstance(host, bytes) else str(host)
        if not self._is_exempt and provider_at(name):
            self._hosts.add(name)
        return getaddrinfo(host, *args, **options)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        if not self._is_watching:
            self._watch_children_and_sockets()
        self._is_exempt = item.get_closest_marker("no_ctxaudit") is not None
        self._active, self._reported = [] if self._is_exempt else [self._new_run(owner_of_test(item))], set()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Generator[None, Any, Any]:
        """A shared fixture has a snapshot of its own, as it runs within whichever test comes first."""
        if request.scope == "function" or self._is_exempt:
            return (yield)
        inherited = [index for name in fixturedef.argnames for index in self._parameters.get(name, ())]
        own = [request.param_index] if hasattr(request, "param") else []
        parameters = self._parameters[fixturedef.argname] = inherited + own
        run = self._shared[fixturedef] = self._new_run(owner_of_fixture(fixturedef, request.node, parameters))
        self._active.append(run)
        try:
            return (yield)
        except BaseException:
            run.passed = False
            raise
        finally:
            self._active.remove(run)
            # Finalizers run last to first, so this one comes just before the fixture's own teardown.
            request.addfinalizer(partial(self._activate, run))

    def _activate(self, run: SnapshotRun) -> None:
        self._active.append(run)

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if run := self._shared.pop(fixturedef, None):
            self._active = [other for other in self._active if other is not run]
            self._ended.append(run)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # The report's paths start at the folder in which pytest was run, wherever the test has gone.
        with chdir(self._config.invocation_params.dir):
            self._note_outcome(item, report)
            if report.when == "call":
                for run in self._active:
                    self._judge(run, run.result(is_over=False), report)
                    self._note_outcome(item, report)
            elif report.when == "teardown":
                ended, self._active, self._ended, self._is_exempt = [*self._active, *self._ended], [], [], False
                results = [self._close(run, report) for run in ended if run.tape or run.recorded.calls or run.fault]
                # xdist sends a report's attributes to the controller.
                vars(report)["ctxaudit"] = [list(one) for one in results if one.now or one.fault or one.is_written]
                vars(report)["ctxaudit_hosts"], self._hosts = sorted(self._hosts), set()
        return report

    def _note_outcome(self, item: pytest.Item, report: pytest.TestReport) -> None:
        for run in self._active:
            run.passed &= report.passed or hasattr(report, "wasxfail")
        for fixture, run in self._shared.items():
            # A first snapshot is written anyway, or the tests that did pass could not be checked.
            if report.failed and run.recorded.calls and fixture.argname in getattr(item, "fixturenames", ()):
                run.passed = False

    def _close(self, run: SnapshotRun, report: pytest.TestReport) -> SnapshotResult:
        result = run.result(is_over=True)
        if self._judge(run, result, report) and run.passed and self._accepts:
            try:
                return result._replace(is_written=run.save())
            except (CtxauditError, OSError) as error:
                result = result._replace(fault=f"the snapshot is not written: {error}")
                self._judge(run, result, report)
        return result

    def _judge(self, run: SnapshotRun, result: SnapshotResult, report: pytest.TestReport) -> bool:
        """Return whether the gate passes a run. If not, fail the test, unless it has failed for this already."""
        if not (result.now or result.fault):
            return True
        if not self._verdict or self._verdict[0] != result:
            self._verdict = result, failure_text(judged([result], self._settings, accepts=self._accepts))
        failure = self._verdict[1]
        unreported = [text for text in failure.splitlines() if text not in self._reported]
        self._reported.update(unreported)
        if unreported and report.passed and (run.passed or report.when == "call"):
            report.outcome, report.longrepr = "failed", "\n".join(unreported)
        return not failure


def _answering_tape(run: SnapshotRun | None) -> Tape:
    """Return the run's tape if it has a snapshot to answer from, and otherwise raise."""
    if run is None:
        raise CtxauditError("a model is called outside any test or fixture, where no reply is recorded")
    if run.unreadable or not run.recorded.calls:
        raise CtxauditError(run.unreadable or "a model is called, and there is no snapshot to answer from")
    return run.tape

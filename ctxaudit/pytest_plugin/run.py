"""Follows pytest through a run: gives each call to the test that made it, and fails the tests that the gate fails."""

from collections.abc import Generator
from contextlib import ExitStack, chdir
from functools import partial
from typing import Any

import pytest

from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply, install
from ctxaudit.capture.records import runs_a_model
from ctxaudit.capture.tape import taped_request
from ctxaudit.context import CtxauditError
from ctxaudit.live.record.receiver import receiving
from ctxaudit.pytest_plugin.paths import Owner, owner_of_fixture, owner_of_test, stale_snapshots
from ctxaudit.pytest_plugin.stand_in_keys import set_stand_in_keys
from ctxaudit.pytest_plugin.summary import SessionSummary
from ctxaudit.pytest_plugin.take import Take
from ctxaudit.pytest_plugin.verdict import TapeResult, failure_text, judged
from ctxaudit.settings import Settings
from ctxaudit.settings.load import load_settings


def start(config: pytest.Config, mode: str) -> None:
    try:
        settings = load_settings()
    except CtxauditError as error:
        raise pytest.UsageError(f"ctxaudit: {error}") from error
    run = _Run(config, mode, settings)
    config.add_cleanup(install(run))
    config.pluginmanager.register(run, "ctxaudit-run")
    config.pluginmanager.register(SessionSummary(config, mode, settings))
    if mode != "record":
        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        set_stand_in_keys(patch)


class _Run(HttpObserver):
    def __init__(self, config: pytest.Config, mode: str, settings: Settings) -> None:
        self._config, self._settings = config, settings
        self._is_live, self._accepts = mode == "record", mode != "check"
        self._active: list[Take] = []
        """The test that is running, and then the shared fixtures that are being set up or torn down within it."""
        self._shared: dict[pytest.FixtureDef[Any], Take] = {}
        """The shared fixtures that have been set up, and not yet torn down."""
        self._parameters: dict[str, list[int]] = {}
        """For each shared fixture, the index of the parameter that it has, and those of the fixtures that it uses."""
        self._ended: list[Take] = []
        self._is_exempt = False
        self._verdict: tuple[TapeResult, str] | None = None
        """The latest result and its failures. A test is judged after its teardown too, mostly with the same result."""
        self._told: set[str] = set()
        """The failures that the running test has already been given."""
        cleanup = ExitStack()
        config.add_cleanup(cleanup.close)
        self._children = cleanup.enter_context(receiving(self))

    def before(self, call: HttpCall) -> HttpReply | BaseException | None:
        """The hook sends a call if this raises, so any fault has to become a refusal."""
        take = next(reversed(self._active), None)
        try:
            if self._is_exempt or (request := taped_request(call)) is None:
                return self.before_other(call.url)
            if not self._is_live:
                return _answerer(take).tape.answer(call, request)
            if take:
                take.tape.start(call, request)
            return None
        except CtxauditError as error:
            cause = str(error)
        except Exception as error:
            cause = f"ctxaudit failed on a model call ({type(error).__name__})"
        return self._refusal(cause, "run `pytest --ctxaudit=record`" if take and not self._is_live else "")

    def before_other(self, url: str) -> BaseException | None:
        if self._is_live or self._is_exempt or not runs_a_model(url):
            return None
        cause = "a model is called in a way that no snapshot can hold, such as with a file, for an image or in a batch"
        return self._refusal(cause, "stub it, or mark the test `no_ctxaudit`")

    def _refusal(self, cause: str, remedy: str) -> BaseException:
        fault = "; ".join(filter(None, (cause, "it was not sent", remedy)))
        if take := next(reversed(self._active), None):
            take.fault = take.fault or fault
        # This is no `Exception`, so an SDK neither retries it nor calls it a connection error.
        return pytest.fail.Exception(f"ctxaudit: {fault}", pytrace=False)

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        for take in [*self._active, *self._shared.values()] if self._is_live else ():
            take.tape.finish(call, reply)

    def _take(self, owner: Owner) -> Take:
        folders = {str(self._config.rootpath): "[project]"}
        if temporary := getattr(self._config, "_tmp_path_factory", None):
            folders[str(temporary.getbasetemp())] = "[tmp]"
        return Take(owner, folders, is_live=self._is_live)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        """Look for stale snapshots before any test is deselected."""
        config = self._config
        is_partial = any("::" in argument for argument in config.args) or config.getoption("lf", False)
        stale = list(map(str, stale_snapshots(items, has_whole_modules=not is_partial)))
        config.stash[SessionSummary.STALE] = getattr(config, "workeroutput", {})["ctxaudit_stale"] = stale
        return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None]:
        """Take the calls of the Python processes that a test starts. xdist's workers start outside any test."""
        with pytest.MonkeyPatch.context() as patch:
            for name, value in self._children.variables().items():
                patch.setenv(name, value)
            return (yield)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        self._is_exempt = item.get_closest_marker("no_ctxaudit") is not None
        self._active, self._told = [] if self._is_exempt else [self._take(owner_of_test(item))], set()
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: Any) -> Generator[None, Any, Any]:
        """A shared fixture has a snapshot of its own, as it runs within whichever test comes first."""
        if request.scope == "function" or self._is_exempt:
            return (yield)
        inherited = [index for name in fixturedef.argnames for index in self._parameters.get(name, ())]
        own = [request.param_index] if hasattr(request, "param") else []
        parameters = self._parameters[fixturedef.argname] = inherited + own
        take = self._shared[fixturedef] = self._take(owner_of_fixture(fixturedef, request.node, parameters))
        self._active.append(take)
        try:
            return (yield)
        except BaseException:
            take.passed = False
            raise
        finally:
            self._active.remove(take)
            # Finalizers run last to first, so this one comes just before the fixture's own teardown.
            request.addfinalizer(partial(self._activate, take))

    def _activate(self, take: Take) -> None:
        self._active.append(take)

    def pytest_fixture_post_finalizer(self, fixturedef: pytest.FixtureDef[Any]) -> None:
        if take := self._shared.pop(fixturedef, None):
            self._active = [other for other in self._active if other is not take]
            self._ended.append(take)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        # The report's paths start at the folder in which pytest was run, wherever the test has gone.
        with chdir(self._config.invocation_params.dir):
            self._note_outcome(item, report)
            if report.when == "call":
                for take in self._active:
                    self._judge(take, take.result(is_over=False), report)
                    self._note_outcome(item, report)
            elif report.when == "teardown":
                ended, self._active, self._ended, self._is_exempt = [*self._active, *self._ended], [], [], False
                results = [
                    self._close(take, report) for take in ended if take.tape or take.recorded.calls or take.fault
                ]
                # xdist sends a report's attributes to the controller.
                vars(report)["ctxaudit"] = [list(one) for one in results if one.now or one.fault or one.is_written]
        return report

    def _note_outcome(self, item: pytest.Item, report: pytest.TestReport) -> None:
        for take in self._active:
            take.passed &= report.passed or hasattr(report, "wasxfail")
        for fixture, take in self._shared.items():
            # A first snapshot is written anyway, or the tests that did pass could not be checked.
            if report.failed and take.recorded.calls and fixture.argname in getattr(item, "fixturenames", ()):
                take.passed = False

    def _close(self, take: Take, report: pytest.TestReport) -> TapeResult:
        result = take.result(is_over=True)
        if self._judge(take, result, report) and take.passed and self._accepts:
            try:
                return result._replace(is_written=take.save())
            except (CtxauditError, OSError) as error:
                result = result._replace(fault=f"the snapshot is not written: {error}")
                self._judge(take, result, report)
        return result

    def _judge(self, take: Take, result: TapeResult, report: pytest.TestReport) -> bool:
        """Return whether the gate passes a take. If not, fail the test, unless it has failed for this already."""
        if not (result.now or result.fault):
            return True
        if not self._verdict or self._verdict[0] != result:
            self._verdict = result, failure_text(judged([result], self._settings, accepts=self._accepts))
        failure = self._verdict[1]
        untold = [text for text in failure.splitlines() if text not in self._told]
        self._told.update(untold)
        if untold and report.passed and (take.passed or report.when == "call"):
            report.outcome, report.longrepr = "failed", "\n".join(untold)
        return not failure


def _answerer(take: Take | None) -> Take:
    """Return the take if it has a snapshot to answer from, and otherwise raise."""
    if take is None:
        raise CtxauditError("a model is called outside any test or fixture, where no reply is recorded")
    if take.unreadable or not take.recorded.calls:
        raise CtxauditError(take.unreadable or "a model is called, and there is no snapshot to answer from")
    return take

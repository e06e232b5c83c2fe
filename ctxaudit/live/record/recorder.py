"""Writing each call to the log at once, and auditing it afterwards."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock

from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.result import Label
from ctxaudit.capture.hook import HttpCall, HttpReply
from ctxaudit.capture.log import append_record, prepare_log
from ctxaudit.capture.records import native_record
from ctxaudit.context import Location
from ctxaudit.context.values import Object
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.containers.bodies import record_of
from ctxaudit.settings import Settings


class Recorder:
    """Takes calls from any thread. Auditing and reporting run on a thread of their own, so no write waits for them."""

    def __init__(
        self,
        path: Path,
        settings: Settings,
        on_call: Callable[[Label, Object], None],
        on_problem: Callable[[str], None],
    ) -> None:
        self.path = path
        self.recorded = 0
        self.passed_over = 0
        """The number of requests that were not calls to a model."""
        self.failures: list[str] = []
        """The cause for each call that could not be written."""
        self._on_call, self._on_problem = on_call, on_problem
        self._builder, self._auditor = CallBuilder(settings), Auditor(settings)
        self._earlier_calls = prepare_log(path)
        self._writing = Lock()
        self._background = ThreadPoolExecutor(1)

    def add(self, call: HttpCall, reply: HttpReply | None, provider: str | None = None) -> None:
        """Write a call to the log before returning. This never raises."""
        with self._writing:
            try:
                if not (record := native_record(call, reply, provider)):
                    self.passed_over += 1
                    return
                append_record(self.path, record)
            except Exception as error:
                self.fail(str(error))
            else:
                self.recorded += 1
                self._background.submit(self._audit, record, self._earlier_calls + self.recorded)

    def fail(self, cause: str) -> None:
        """Report a call that is not in the log."""
        self.failures.append(cause)
        self._background.submit(self._on_problem, f"a call was passed on but not recorded: {cause}")

    def close(self) -> None:
        """Wait for the remaining audits."""
        self._background.shutdown()

    def _audit(self, record: Object, number: int) -> None:
        try:
            call = self._builder.build(record_of(record, Location(str(self.path), number)))
            call.number = number
            self._on_call(self._auditor.audit(call), record)
        except Exception as error:
            self._on_problem(f"a call was recorded but not audited: {error}")

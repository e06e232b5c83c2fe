"""One run of a test or a shared fixture, from reading its snapshot to writing it."""

from collections.abc import Mapping

from ctxaudit.capture.tape import Tape, why_unanswered
from ctxaudit.context import CtxauditError
from ctxaudit.formats.atomic import write_atomically
from ctxaudit.formats.containers.common.http import is_other_work
from ctxaudit.formats.read import refuse
from ctxaudit.formats.snapshots.text import SavedTest, read_snapshot, snapshot_text
from ctxaudit.formats.source import open_source
from ctxaudit.pytest_plugin.paths import Owner
from ctxaudit.pytest_plugin.verdict import SnapshotResult


class SnapshotRun:
    def __init__(self, owner: Owner, folders: Mapping[str, str], *, is_live: bool) -> None:
        self.owner, self._is_live = owner, is_live
        self.passed = True
        """Whether the test, or each test that used the fixture, has passed so far, or failed as expected."""
        self.fault = ""
        self.unreadable = ""
        """Why its snapshot cannot be read, if it has one that cannot."""
        self.recorded, self._recorded_text = SavedTest(owner.id, []), ""
        if owner.path.exists():
            try:
                with open_source(str(owner.path), refuse) as source:
                    self.recorded = read_snapshot(source)
                self._recorded_text = owner.path.read_text(encoding="utf-8", errors="replace")
            except CtxauditError as error:
                self.unreadable = str(error)
        self.tape = Tape(self.recorded.calls, folders)
        self._latest, self._latest_text = self.recorded, self._recorded_text

    def result(self, *, is_over: bool) -> SnapshotResult:
        calls, fault = self.tape.calls(), self.fault
        if (self.owner.id, calls) != (self._latest.test, self._latest.calls):
            self._latest = SavedTest(self.owner.id, calls)
            self._latest_text = snapshot_text(self._latest)
        if is_over and self.passed and not fault:
            if self.recorded.calls and not calls:
                fault = "no model is called any more; delete the snapshot if that is meant"
            elif self._is_live and (cause := why_unanswered(calls)):
                fault = f"{cause}, so no snapshot is written"
        now = self._latest_text if _prompts_a_model(self._latest) else ""
        before = self._recorded_text if _prompts_a_model(self.recorded) else ""
        return SnapshotResult(str(self.owner.path), now, before, fault)

    def save(self) -> bool:
        """Write the calls of the latest result if they changed, and return whether they did."""
        if not self._latest.calls or self._latest_text == self._recorded_text:
            return False
        self.owner.path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.owner.path, [self._latest_text])
        return True


def _prompts_a_model(saved: SavedTest) -> bool:
    return not all(is_other_work(call.url) for call in saved.calls)

"""Sends each changed request and its base several times, and adds the verdicts to the gate's report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from msgspec.structs import asdict, replace

from ctxaudit.audit.check.actions import question_key
from ctxaudit.audit.check.compare import CallPair, at_configured_level
from ctxaudit.audit.check.differences import WordedChange
from ctxaudit.audit.check.judge import locate
from ctxaudit.audit.check.result import CheckedFile, NotJudged, Report
from ctxaudit.audit.check.sources import move_to_sources
from ctxaudit.context import Call, CtxauditError, Location, Role
from ctxaudit.context.values import dumps
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.endpoint import Endpoint, resolve
from ctxaudit.live.replay.compare import FEWEST_RUNS, Comparison, Samples, reply_clauses
from ctxaudit.live.replay.result import ReplayedRequest, ReplayReport
from ctxaudit.live.run_options import RunOptions
from ctxaudit.live.session import Session
from ctxaudit.live.spending import Estimate, total
from ctxaudit.rules.evidence.expectations import OLD_REPLY
from ctxaudit.settings import Settings
from ctxaudit.settings.expect import Clause

_DEFAULT_ROOM = 1024


class _Request(NamedTuple):
    """One side of a pair, ready to be sent."""

    call: Call
    endpoint: Endpoint
    ask: Ask
    key: tuple[Endpoint, str]
    """Equal for equal requests, which share their replies."""


class _Trial(NamedTuple):
    file: CheckedFile
    pair: CallPair
    clauses: list[Clause]
    now: _Request
    before: _Request | None

    @property
    def requests(self) -> list[_Request]:
        return [self.before, self.now] if self.before else [self.now]


class Replayer:
    """Replays the requests of a report that was made with `keep_requests`. No tool call is ever executed."""

    def __init__(self, report: Report, options: RunOptions, settings: Settings, runs: int) -> None:
        if runs < FEWEST_RUNS:
            raise CtxauditError(f"a replay needs at least {FEWEST_RUNS} runs to tell a change from chance")
        # Each call already names the model that its own side's settings gave it.
        self._report, self._settings = ReplayReport(**asdict(report)), replace(settings, model=None)
        self._options, self._runs = options, runs
        self._answers: dict[tuple[Endpoint, str], list[Answer]] = {}
        self.session: Session | None = None
        """None if there is nothing to send."""
        self._trials = [trial for file in report.files for pair in file.requests if (trial := self._trial(file, pair))]

    def _trial(self, file: CheckedFile, pair: CallPair) -> _Trial | None:
        """Return what to send for a changed request, or None with the reason in the report."""
        call, base = pair.label.call, pair.base
        clauses = reply_clauses(call, self._settings)
        # A call that was paired only by its place in a log may have another question.
        is_same_question = pair.before and (pair.before.key == pair.now.key or file.calls == 1)
        if obstacle := _obstacle(call):
            self._not_replayed(file, call, obstacle)
        elif base and is_same_question and not _obstacle(base):
            return _Trial(file, pair, clauses, self._request(call), self._request(base))
        elif clauses:
            return _Trial(file, pair, clauses, self._request(call), None)
        else:
            self._not_replayed(file, call, "it has no base request, and no expectation on its reply")
        return None

    def _request(self, call: Call) -> _Request:
        endpoint = resolve(self._options.choice, self._settings, call)
        session = self.session = self.session or Session(self._options, self._settings, call, "replay")
        session.use(endpoint)
        sent = session.builder.adopt(call)
        tokens, room = session.builder.count(sent).total, call.options.max_output or _DEFAULT_ROOM
        ask = Ask(sent.body, tokens, tokens, room=room, keeps_temperature=True)
        return _Request(call, endpoint, ask, (endpoint, dumps(sent.body)))

    def _not_replayed(self, file: CheckedFile, call: Call, cause: str, *, fails: bool = False) -> None:
        gaps, gap = self._report.not_judged, NotJudged(Location(file.name), f"not replayed, as {cause}", fails)
        index = next((index for index, known in enumerate(gaps) if known[:3] == gap[:3]), len(gaps))
        calls = [*gaps[index].calls, call.number] if index < len(gaps) else [call.number]
        gaps[index : index + 1] = [gap._replace(calls=calls)]

    def _batches(
        self, trials: Sequence[_Trial], runs: int
    ) -> Iterator[tuple[Session, list[_Request], list[list[Ask]]]]:
        """Yield the distinct requests for each endpoint, with the session set to that endpoint."""
        by_endpoint: dict[Endpoint, list[_Request]] = {}
        for request in {request.key: request for trial in trials for request in trial.requests}.values():
            by_endpoint.setdefault(request.endpoint, []).append(request)
        for endpoint, requests in by_endpoint.items():
            assert self.session
            self.session.use(endpoint)
            yield self.session, requests, [[one.ask._replace(repeat=run) for run in range(runs)] for one in requests]

    @property
    def estimate(self) -> Estimate:
        """The cost of the first round. A request whose result is unclear then gets as many runs again."""
        bills = [session.estimate(asks).bill for session, _, asks in self._batches(self._trials, self._runs)]
        return Estimate(total(bills), adapts=True)

    def run(self, progress: Callable[[Session], AbstractContextManager[object]] = nullcontext) -> ReplayReport:
        report = self._report
        if self.session is None:
            # A change that could not be replayed at all must not look as if it had passed a replay.
            report.not_judged = [
                gap._replace(fails=True) if gap.cause.startswith("not replayed") else gap for gap in report.not_judged
            ]
            return report
        with self.session.saving(), progress(self.session):
            self.session.allow(self.estimate.bill)
            self._send(self._trials, self._runs)
            self._send([trial for trial in self._trials if self._compare(trial).is_unclear], 2 * self._runs)
        for file in report.files:
            self._judge(file, [trial for trial in self._trials if trial.file is file])
        move_to_sources(report, self._settings)
        report.run = self.session.run
        return report

    def _send(self, trials: Sequence[_Trial], runs: int) -> None:
        for session, requests, asks in self._batches(trials, runs):
            self._answers.update(zip([request.key for request in requests], session.ask(asks), strict=True))

    def _samples(self, request: _Request) -> Samples:
        # An answer that the request's own output limit cut is usable, since its sender gets the same.
        usable = ("ok", "refused", "cut") if request.call.options.max_output else ("ok", "refused")
        return Samples(request.call, [answer.reply for answer in self._answers[request.key] if answer.status in usable])

    def _compare(self, trial: _Trial) -> Comparison:
        now = self._samples(trial.now)
        return Comparison(self._samples(trial.before) if trial.before else Samples(now.call, []), now, trial.clauses)

    def _judge(self, file: CheckedFile, trials: list[_Trial]) -> None:
        report, judged = self._report, 0
        settled: dict[tuple[str, str, int], bool] = {}
        """Whether any reply for a question settled a clause, by expectation, question and the clause's position."""
        for trial in trials:
            call = trial.now.call
            if lacking := next((one for one in trial.requests if len(self._samples(one).replies) < FEWEST_RUNS), None):
                statuses = ", ".join(sorted({answer.status for answer in self._answers[lacking.key]} - {"ok"}))
                whose = "it" if lacking is trial.now else "its base"
                self._not_replayed(file, call, f"{whose} got too few usable replies ({statuses})", fails=True)
                continue
            comparison, judged = self._compare(trial), judged + 1
            report.replayed.append(ReplayedRequest(file.name, call.number, comparison.measures))
            self._add_findings(trial, comparison)
            for index, (clause, measure) in enumerate(comparison.clauses):
                key = clause.expectation, question_key(call), index
                settled[key] = settled.get(key) or bool(measure.now.trials)
        if judged and judged == len(file.requests):
            report.not_judged = [gap for gap in report.not_judged if not _is_settled(gap, file)]
        for name in dict.fromkeys(name for (name, _, _), is_settled in settled.items() if not is_settled):
            cause = f"the expectation `{name}` is not fully replayed, as that would take running a tool"
            report.not_judged.append(NotJudged(Location(file.name), cause))

    def _add_findings(self, trial: _Trial, comparison: Comparison) -> None:
        file, pair = trial.file, trial.pair
        said = {difference.words for difference in file.differences}
        file.differences += [WordedChange(words) for words in comparison.action_changes() if words not in said]
        for found in comparison.findings():
            for finding in at_configured_level(found, pair.label, self._settings):
                same = [known.finding for known in file.findings if known.finding.fingerprint == finding.fingerprint]
                if all(finding.severity.rank < known.severity.rank for known in same):
                    file.findings = [known for known in file.findings if known.finding not in same]
                    file.findings.append(locate(finding, pair, file, self._settings))


def _obstacle(call: Call) -> str | None:
    """Return why a call cannot be sent as its application would send it, if it cannot."""
    if all(message.role is Role.SYSTEM for message in call.messages):
        return "it asks nothing; give it a conversation in `[[check.compose]]`"
    if call.options.held_context:
        return "the server holds part of its context"
    return "the log leaves out part of the request" if call.envelope.omitted else None


def _is_settled(gap: NotJudged, file: CheckedFile) -> bool:
    """Return whether a replay of all the file's changed requests has supplied the replies that a gap lacked."""
    return gap.needs_reply and gap.at.file == file.name and (OLD_REPLY in gap.cause or len(file.requests) == file.calls)

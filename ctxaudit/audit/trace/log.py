"""Tracing one share of a log, and putting a log's shares together."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.agents import AgentTree
from ctxaudit.audit.trace.causes import add_cause
from ctxaudit.audit.trace.collect import Collector, Unsent, merge
from ctxaudit.audit.trace.prompts import PromptFollower
from ctxaudit.audit.trace.result import Trace
from ctxaudit.audit.trace.selection import TraceSelection
from ctxaudit.audit.trace.shares import Share
from ctxaudit.audit.trace.standing import StandingFindings
from ctxaudit.audit.trace.store import ConversationStore, interleaved
from ctxaudit.context import Call, InputError
from ctxaudit.context.secrets import KNOWN_SECRETS
from ctxaudit.flow.prefixes import tools_key
from ctxaudit.flow.store import Table
from ctxaudit.formats.read import LogReader
from ctxaudit.lineage.transcripts import calls_in_order
from ctxaudit.rules import AuditedCall
from ctxaudit.settings import Settings

Progress = Callable[[int], None]
OnLabel = Callable[[Label], None]


class _Collected(NamedTuple):
    common: Trace
    """What spans conversations, which is the same in every share of the log."""
    rows: ConversationStore
    parts: dict[int, Trace]


class TracedShare(NamedTuple):
    """What a worker hands back."""

    base: Trace
    """The log's problems and agents, with the tokens of this share alone. For a batch, it is the whole trace."""
    transcripts: list[_Collected]
    """One for the log's own files, and one for each sub-agent's transcript."""
    secrets: dict[str, str]


class _Tracer:
    """Follows every call of one log, and adds up those of one share."""

    def __init__(self, share: Share, settings: Settings, selection: TraceSelection) -> None:
        self._share, self._auditor = share, Auditor(settings)
        self._prompts, self._findings, self._rows = PromptFollower(), StandingFindings(), ConversationStore()
        self._common = Trace(selection=selection, prompts=self._prompts.history)
        self._parts = defaultdict[int, Collector](lambda: Collector(selection))
        self._numbers: Table[tuple[str, str | None], int] = Table()
        """The number of each conversation, by its name and agent. A side call under the same id shares it."""
        self._sent: Table[int, bool] = Table()
        """The keys of the messages and tool lists that the log has sent."""
        self._files: dict[str, None] = {}
        self._calls = 0

    def add(self, call: Call) -> tuple[AuditedCall, Label | None] | None:
        """Return the audited call, with its label if it is of this share. Return None for a call outside the period."""
        audited, common, time = self._auditor.follow(call), self._common, call.envelope.timestamp
        is_counted, unsent = common.selection.includes(time), self._unsent(audited)
        self._calls += 1
        common.untimed_calls += time is None
        common.starts.note(audited, self._share.logs[0].files[0].path, is_counted=is_counted)
        self._findings.follow(audited.log_findings)
        if is_counted:
            self._files[call.envelope.origin.file] = None
            self._prompts.add(audited)
        else:
            common.calls_outside_period += time is not None
        number = self._numbers.setdefault((audited.step.conversation, call.envelope.agent), len(self._numbers))
        is_own = number % self._share.parts in self._share.own
        label = self._label(audited, number, unsent, is_counted=is_counted) if is_own else None
        return (audited, label) if is_counted else None

    def _unsent(self, audited: AuditedCall) -> Unsent:
        """Return the parts of a call that the log has not sent before, and note that they have now been sent."""
        tools, sent = tools_key(audited.request.tools), self._sent
        unsent = Unsent([message for message in audited.step.added if message.key not in sent], tools not in sent)
        for key in [tools] * unsent.tools + [message.key for message in unsent.messages]:
            sent.setdefault(key, True)
        return unsent

    def _label(self, audited: AuditedCall, conversation: int, unsent: Unsent, *, is_counted: bool) -> Label | None:
        part = self._parts[conversation % self._share.parts]
        try:
            label = self._auditor.label(audited)
        except InputError as problem:
            part.trace.problems.append(problem)
            return None
        self._findings.note_withdrawals(label, conversation)
        if is_counted:
            self._rows.add(part.add(label, conversation, unsent), self._calls)
            self._findings.add(label, conversation)
        else:
            part.skip(label)
        return label

    def finish(self) -> _Collected:
        self._common.files = list(self._files)
        parts = {number: collector.finish() for number, collector in self._parts.items()}
        for conversation, findings, causes in self._findings.conversations():
            part = parts[conversation % self._share.parts]
            part.add_findings(findings)
            for cause in causes:
                add_cause(part.causes, cause)
        return _Collected(self._common, self._rows, parts)


def trace_share(
    share: Share,
    settings: Settings,
    selection: TraceSelection,
    on_progress: Progress | None = None,
    on_label: OnLabel | None = None,
) -> TracedShare:
    if len(share.logs) > 1:
        alone = (
            trace_share(share._replace(logs=[log]), settings, selection, on_progress, on_label) for log in share.logs
        )
        return TracedShare(merge(assembled([one]) for one in alone), [], KNOWN_SECRETS.kinds)
    (log,), problems = share.logs, list[InputError]()
    reader, tree, own_files = LogReader(settings, problems.append), AgentTree(), {file.path for file in log.files}
    # Each sub-agent's transcript is audited by itself, under its path. The log's own files go under None.
    tracers = defaultdict[str | None, _Tracer](lambda: _Tracer(share, settings, selection))
    for call in calls_in_order(reader, log):
        transcript = None if call.envelope.origin.file in own_files else call.envelope.origin.file
        try:
            counted = tracers[transcript].add(call)
        except InputError as problem:
            problems.append(problem)
            continue
        if counted:
            audited, label = counted
            tokens = label.tokens.total if label else 0
            tree.add(call, audited.step, tokens, transcript, has_transcripts=bool(reader.companions))
            if label and on_label:
                on_label(label)
        if on_progress:
            on_progress(1)
    agents, repeats = tree.nodes(), reader.repeats.counts.total()
    base = Trace(agents=agents, agents_cut=tree.is_cut, problems=problems, repeated_records=repeats)
    return TracedShare(base, [tracer.finish() for tracer in tracers.values()], KNOWN_SECRETS.kinds)


def assembled(shares: Sequence[TracedShare]) -> Trace:
    """Return the trace of a log from all its shares, which must not be used afterwards."""
    first = shares[0]
    # The report is written in this process, which has to hide what the workers have read.
    KNOWN_SECRETS.update(first.secrets)
    for copies in zip(*(share.base.agents for share in shares), strict=True):
        copies[0].tokens = sum(node.tokens for node in copies)
    traces = [first.base]
    for collected in zip(*(share.transcripts for share in shares), strict=True):
        common, parts = collected[0].common, {number: part for one in collected for number, part in one.parts.items()}
        common.conversations = interleaved([one.rows for one in collected])
        traces += [common, *(parts[number] for number in sorted(parts))]
    return merge(traces)

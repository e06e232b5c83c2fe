"""Judges one target against its budgets and its base."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ctxaudit.audit.check.actions import action_changes, behaviour_changed, question_key
from ctxaudit.audit.check.baseline import refresh_advice
from ctxaudit.audit.check.bases import BaseVersion
from ctxaudit.audit.check.compare import (
    CallMatcher,
    CallPair,
    at_configured_level,
    cache_loss,
    is_new,
    most_grown,
    regressions,
)
from ctxaudit.audit.check.differences import (
    WordedChange,
    conversation_differences,
    option_differences,
    prompt_differences,
)
from ctxaudit.audit.check.migration import migrated_findings
from ctxaudit.audit.check.places import ABOUT_SIZE, Places
from ctxaudit.audit.check.result import CallFigures, CheckedFile, LocatedFinding
from ctxaudit.audit.check.snapshot import FileSnapshot, Snapshot, block_name, keep_sentences, remember, seriousness
from ctxaudit.audit.check.sources import clues_for
from ctxaudit.audit.check.targets import CheckedInput, Contents
from ctxaudit.audit.result import Label
from ctxaudit.context import Block, CtxauditError, Finding, Message, Severity
from ctxaudit.context.finding import keyed
from ctxaudit.count.budgets import heaviest, limits_of
from ctxaudit.count.models import model_facts
from ctxaudit.settings import Settings

NEVER_ACCEPTED = "expectation-failed"
"""A finding of this rule fails the gate even if the base has it, because the user wrote the expectation."""
_MOST_HUNKS = 200


class GateOptions(NamedTuple):
    settings: Settings
    as_prompt: bool = False
    baseline: Path | None = None
    saves_baseline: bool = False
    keeps_requests: bool = False
    """Whether the report keeps each changed request and its base, so that they can be replayed."""


class Judge:
    """Takes the labels of one target in order, and then gives its verdict."""

    def __init__(self, target: CheckedInput, before: BaseVersion | None, options: GateOptions) -> None:
        """`before` is None in a run that has no base."""
        self.target, self._before, self._options, self._settings = target, before, options, options.settings
        self.limits = limits_of(target.files[0], options.settings)
        self.present = FileSnapshot()
        """What a baseline would keep of the target. It is complete once `verdict` has been called."""
        self.old_replies: list[int] = []
        """The numbers of the calls whose reply was recorded before their request changed."""
        self._past = (before and before.snapshot) or FileSnapshot()
        self._matcher = CallMatcher(self._past.calls, before.calls if before else ())
        self._calls: dict[int, Snapshot] = {}
        self._worst: dict[str, tuple[Finding, CallPair]] = {}
        """Each finding, in the call where it is most serious."""
        self._withdrawn: set[str] = set()
        self._shown: CallPair | None = None
        self._compared: set[object] = set()
        self._differences: dict[str, WordedChange] = {}
        self._behaviour: dict[str, tuple[list[str], CallPair]] = {}
        """For each question that is now handled differently: how, and the call that first showed it."""
        self._requests: list[CallPair] = []
        self._is_recorded = False

    def add(self, label: Label) -> None:
        call = label.call
        remember(self.present, label)
        if self._options.saves_baseline:
            keep_sentences(self.present, call)
        self._is_recorded |= bool(call.reply or call.envelope.timestamp or call.envelope.test)
        self._withdrawn.difference_update([finding.fingerprint for finding in label.findings])
        if pair := self._matcher.add(label):
            self._take(pair)

    def withdraw(self, fingerprint: str) -> None:
        """Drop a finding that a later call of the log has withdrawn, in this file or another."""
        self._withdrawn.add(fingerprint)

    def _take(self, pair: CallPair) -> None:
        self._calls[pair.label.call.number] = pair.now
        self._shown = max(self._shown or pair, pair, key=_change_then_fullness)
        self._keep_worst([*pair.label.findings, *self._regressions(pair)], pair)
        if pair.has_old_reply:
            self.old_replies.append(pair.label.call.number)
        if self._options.keeps_requests and pair.is_changed:
            self._requests.append(pair)
        if pair.before:
            self._describe(pair, pair.before)
        self._follow_actions(pair)

    def _keep_worst(self, findings: Iterable[Finding], pair: CallPair) -> None:
        for key, finding in keyed(findings).items():
            if key not in self._worst or seriousness(finding) > seriousness(self._worst[key][0]):
                self._worst[key] = finding, pair

    def _regressions(self, pair: CallPair) -> list[Finding]:
        label, now, before, baseline = pair.label, pair.now, pair.before, self._options.baseline
        if before and baseline and before.counter != now.counter:
            raise CtxauditError(
                f"{baseline}: it counted {label.source} by {before.counter}, and this run counts by "
                f"{now.counter}; {refresh_advice(baseline)}"
            )
        found = regressions(label, now, before, self._settings) if before else ()
        # The same text has not grown, though another model may count it higher.
        is_same = self._before and self._before.same
        return [finding for finding in found if not (is_same and finding.rule == "token-regression")]

    def _describe(self, pair: CallPair, before: Snapshot) -> None:
        """Note how the request differs from its base. The calls of a log mostly differ in the same way."""
        now = pair.now
        self._differences |= {difference.words: difference for difference in option_differences(now, before)}
        kind = before.prefix_key, now.prefix_key, before.key != now.key and now.key
        if kind not in self._compared:
            self._compared.add(kind)
            for words, hunks in prompt_differences(pair, self._past.sentences):
                known = self._differences.get(words, WordedChange(words)).hunks
                merged = [*known, *(hunk for hunk in hunks if hunk not in known)] if len(known) < _MOST_HUNKS else known
                self._differences[words] = WordedChange(words, merged)

    def verdict(self, contents: Contents) -> CheckedFile | None:
        """Return the target's figures and findings, or None if it had no call."""
        for pair in self._matcher.rest():
            self._take(pair)
        if (shown := self._shown) is None:
            return None
        before, past, present = self._before or BaseVersion(), self._past, self.present
        present.calls = [self._calls[number] for number in sorted(self._calls)]
        behaviour = self._judge_behaviour()
        worst = {key: found for key, found in self._worst.items() if found[0].fingerprint not in self._withdrawn}
        present.findings = {key: known for key, known in present.findings.items() if key in worst}
        is_untouched = before.same and before.snapshot is None
        if is_untouched:
            past = present
        elif before.is_version_1:
            past = FileSnapshot(past.calls, migrated_findings(past, present, {key: worst[key][0] for key in worst}))
        known = {**before.rotated_findings, **past.findings}
        new = [
            found for key, found in worst.items() if found[0].rule == NEVER_ACCEPTED or is_new(found[0], known.get(key))
        ]
        new.sort(key=lambda found: found[0].severity.rank)
        # The table and a finding about size have to give the figures of the same call.
        if about_size := [found for found in new if found[0].rule in ABOUT_SIZE]:
            shown = min(about_size, key=lambda found: found[0].rule != "token-regression")[1]
        checked = CheckedFile(
            self.target.name,
            len(present.calls),
            self._figures(shown._replace(before=shown.now) if is_untouched else shown),
            Places(self.target, contents, before.contents),
            known=len(worst) - len(new),
            is_recorded=self._is_recorded,
            holds_requests=not (shown.label.call.envelope.template or shown.label.call.api == "prompt"),
            is_system_prompt=shown.label.call.api == "prompt" and bool(shown.label.call.messages),
            requests=[] if is_untouched else self._requests,
        )
        if self._before:
            is_same = (past.calls, past.findings) == (present.calls, present.findings) and not behaviour
            checked.status = "unchanged" if is_same else "changed" if past.calls else "new"
            checked.renamed_from = before.renamed_from
        if checked.status == "changed":
            checked.differences = [*(self._differences.values() or conversation_differences(shown)), *behaviour]
            if len(past.calls) != len(present.calls):
                checked.differences.append(WordedChange(f"{len(past.calls):,} → {len(present.calls):,} calls"))
        checked.findings = [locate(finding, pair, checked, self._settings) for finding, pair in new]
        return checked

    def _follow_actions(self, pair: CallPair) -> None:
        question = self._past.actions and question_key(pair.label.call)
        if question and question in self._past.actions and question in self.present.actions:
            changes = action_changes(self._past.actions[question], self.present.actions[question])
            if not changes:
                self._behaviour.pop(question, None)
            elif changes != self._behaviour.get(question, (None,))[0]:
                self._behaviour[question] = changes, pair

    def _judge_behaviour(self) -> list[WordedChange]:
        for changes, pair in self._behaviour.values():
            self._keep_worst(
                at_configured_level(behaviour_changed(pair.label.call, changes), pair.label, self._settings), pair
            )
        return list(map(WordedChange, dict.fromkeys(one for changes, _ in self._behaviour.values() for one in changes)))

    def _figures(self, pair: CallPair) -> CallFigures:
        label, now, before = pair.label, pair.now, pair.before
        old_model = label.model
        if before and before.model != now.model:
            old_model = model_facts(before.model, label.call.envelope.provider, self._settings)
        cache = cache_loss(now, before) if before else None
        exact = label.tokens.basis == "exact"
        return CallFigures(label.call.number, now, before, exact, label.window, label.model, old_model, cache)


def fails(finding: Finding, settings: Settings) -> bool:
    level = settings.check.fail_on
    return level != "never" and finding.severity.rank <= Severity(level).rank


def locate(finding: Finding, pair: CallPair, file: CheckedFile, settings: Settings) -> LocatedFinding:
    """Return a finding with its place in the checked file, and with clues to its place in the source."""
    call, at = pair.label.call, _cause(finding, pair)
    block = at if isinstance(at, Block) else None
    hunks = [hunk for difference in file.differences for hunk in difference.hunks]
    # Any change to the prompt may be behind a reply, but a finding on one block comes from that block.
    if at or finding.rule not in (NEVER_ACCEPTED, "behaviour-changed"):
        hunks = [hunk for hunk in hunks if block and hunk.block == block_name(call, block)]
    clues = clues_for(finding, block if file.holds_requests else None, hunks) if file.status else ()
    number = call.number if file.calls > 1 else None
    return LocatedFinding(finding, file.places.of(finding, at, pair.label), fails(finding, settings), number, clues)


def _change_then_fullness(pair: CallPair) -> tuple[int, bool, tuple[float, int]]:
    """Return a key that orders calls by how much they changed, and then by how full they are."""
    label, now, before = pair.label, pair.now, pair.before
    if before is None:
        return -1, False, label.fullness
    return abs(now.total - before.total), now.prefix != before.prefix, label.fullness


def _cause(finding: Finding, pair: CallPair) -> Block | Message | None:
    """Return the block to point at, or None if the cause is the request's limit on output.

    A finding about size points at the block that the change made larger, which need not be the largest.
    """
    label, now, before = pair.label, pair.now, pair.before
    budget = (finding.identity or "") if finding.rule == "over-budget" else ""
    if finding.rule not in ABOUT_SIZE - {"token-regression"} or budget == "output" or budget.startswith("tool."):
        return finding.at
    grown = most_grown(label, before, budget) if before and now.total > before.total else None
    by_output = (label.window.output_requested or 0) > now.total
    return grown or finding.at or (None if by_output else heaviest(label.call, label.tokens))

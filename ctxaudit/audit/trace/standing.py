"""Adding up the findings of one log.

A finding *stands* from the call on which it appears until its cause leaves the history, maybe thousands of calls later.
So it is handled only at those two calls, and its sums are the difference between the conversation's running totals.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import astuple, replace

from ctxaudit.audit.result import Label
from ctxaudit.audit.trace.causes import FindingCause, RankedFinding, title_of
from ctxaudit.audit.trace.finding_costs import edit_cost, token_price, wasted_tokens
from ctxaudit.context import Finding, format_path
from ctxaudit.context.scanning import joined_spans
from ctxaudit.context.secrets import mask
from ctxaudit.flow.store import Table

_ACCOUNT_BYTES, _TOKEN_BYTES = 1000, 4


class _Account(Struct, gc=False):
    """The sums of one finding in one conversation."""

    finding: RankedFinding
    title: str
    first_seen: datetime | None
    fix_cost: float
    """What the edit that fixes it would cost in cache writes. This is taken off its savings."""
    spans: list[tuple[int, int]] = []
    """The runs of the conversation's calls on which it stood, each as a start and an exclusive end."""
    last_tick: int = 0
    """The place in the log of the last call on which it stood."""


class _RunStart(NamedTuple):
    """A conversation's totals when a finding appeared, and what the finding adds on each call from then on."""

    account: _Account
    calls: int
    token_price: float
    tokens: int
    wasted_tokens: int
    cost: float


class _Book(Struct):
    """The accounts of one conversation's findings, by fingerprint, and its running totals."""

    in_harness: bool
    accounts: dict[str, _Account] = {}
    standing: dict[object, _RunStart] = {}
    """The keys are the `Finding` objects, which a rule hands out again for as long as they hold."""
    calls: int = 0
    token_price: float = 0.0
    """The US dollars that one token would have cost, had every call held it."""
    last_tick: int = 0
    size: int = 0

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle without the `Finding` keys. The next call closes their runs and opens new ones, with equal sums."""
        return _Book, astuple(replace(self, standing=dict(enumerate(self.standing.values()))))

    def open(self, finding: Finding, label: Label) -> None:
        account = self.accounts.get(finding.fingerprint)
        if account is None:
            time, cost = label.call.envelope.timestamp, edit_cost(finding, label)
            account = self.accounts[finding.fingerprint] = _Account(_ranked(finding, label), finding.title, time, cost)
            self.size += _ACCOUNT_BYTES + _TOKEN_BYTES * (finding.tokens or 0)
        elif finding.severity.rank < account.finding.severity.rank:
            earlier, account.finding, account.title = account.finding, _ranked(finding, label), finding.title
            account.finding.add(earlier)
        elif finding.provisional:
            account.finding.message, account.finding.path = finding.message, format_path(finding.path)
        each_call = finding.tokens or 0, wasted_tokens(finding), finding.cost or 0.0
        self.standing[finding] = _RunStart(account, self.calls, self.token_price, *each_call)

    def close(self, keys: Iterable[object]) -> None:
        for run in map(self.standing.pop, keys):
            account, calls = run.account, self.calls - run.calls
            account.finding.tokens += run.tokens * calls
            account.finding.cost += run.cost * calls
            account.finding.cost += run.wasted_tokens * (self.token_price - run.token_price)
            is_continued = account.spans and account.spans[-1][1] == run.calls
            account.spans.append((account.spans.pop()[0] if is_continued else run.calls, self.calls))
            account.last_tick = self.last_tick


class StandingFindings:
    """Follow every call of a log in order, add the labels of some conversations, and ask for `conversations` once.

    A log-wide rule withdraws or rewords its finding in all conversations, and any other rule only in its own.
    """

    def __init__(self) -> None:
        self._books: Table[int, _Book] = Table()
        self._count = self._tick = 0
        self._withdrawn: Table[tuple[str, int | None], int] = Table()
        """The place in the log at which each fingerprint was last withdrawn, in one conversation or in all."""
        self._latest_wording: Table[str, tuple[str, str]] = Table()
        """The message and path of each provisional finding of a log-wide rule."""

    def follow(self, log_findings: Iterable[Finding]) -> None:
        """Move on to the next call, given what the log-wide rules found on it."""
        self._tick += 1
        for finding in log_findings:
            if finding.withdraws:
                self._withdrawn.put((finding.fingerprint, None), self._tick)
            elif finding.provisional:
                self._latest_wording.put(finding.fingerprint, (finding.message, format_path(finding.path)))

    def note_withdrawals(self, label: Label, conversation: int) -> None:
        """Note the findings that a call withdraws. A call outside the period may withdraw one inside it."""
        for fingerprint in label.withdrawn:
            self._withdrawn.put((fingerprint, conversation), self._tick)

    def add(self, label: Label, conversation: int) -> None:
        book = self._books.get(conversation)
        if book is None and not label.findings:
            return
        book = book or _Book(label.call.envelope.harness is not None)
        current, size = set(label.findings), book.size
        book.close(sorted(book.standing.keys() - current, key=lambda key: book.standing[key].calls))
        if new := current.difference(book.standing):
            for finding in filter(new.__contains__, label.findings):
                book.open(finding, label)
        book.calls, book.last_tick = book.calls + 1, self._tick
        book.token_price += token_price(label) if current else 0.0
        if book.size != size:
            self._books.put(conversation, book, book.size)
            self._count = max(self._count, conversation + 1)

    def conversations(self) -> Iterator[tuple[int, dict[str, RankedFinding], list[FindingCause]]]:
        """Yield each conversation's number, its findings by fingerprint, and their causes."""
        for number in range(self._count):
            if (book := self._books.pop(number)) is None:
                continue
            book.close(list(book.standing))
            findings, by_cause = {}, dict[tuple[str, str], list[_Account]]()
            for fingerprint, account in book.accounts.items():
                if all(account.last_tick >= (self._withdrawn.get((fingerprint, at)) or 0) for at in (number, None)):
                    finding = findings[fingerprint] = self._finished(fingerprint, account)
                    title = mask(account.title) or title_of(finding.rule, finding.message)
                    by_cause.setdefault((finding.rule, title), []).append(account)
            yield number, findings, [_cause(title, accounts, book) for (_, title), accounts in by_cause.items()]

    def _finished(self, fingerprint: str, account: _Account) -> RankedFinding:
        finding = account.finding
        finding.calls, finding.cost = _covered(account.spans), max(0.0, finding.cost - account.fix_cost)
        finding.message, finding.path = self._latest_wording.get(fingerprint) or (finding.message, finding.path)
        for name in ("message", "evidence", "fix", "subject"):
            setattr(finding, name, mask(getattr(finding, name)))
        return finding


def _ranked(finding: Finding, label: Label) -> RankedFinding:
    place = label.source, label.call.number, format_path(finding.path)
    texts = finding.message, finding.evidence, finding.fix, finding.subject
    return RankedFinding(finding.rule, finding.severity, *place, *texts)


def _cause(title: str, accounts: list[_Account], book: _Book) -> FindingCause:
    findings = [account.finding for account in accounts]
    example = replace(min(findings, key=lambda finding: finding.severity.rank))
    cause = FindingCause(example.rule, example.severity, title, example, accounts[0].first_seen, book.in_harness)
    cause.findings = len(findings)
    cause.calls = _covered(span for account in accounts for span in account.spans)
    cause.tokens, cause.cost = sum(one.tokens for one in findings), sum(one.cost for one in findings)
    return cause


def _covered(spans: Iterable[tuple[int, int]]) -> int:
    """Return the number of calls that lie in at least one of the spans."""
    return sum(end - start for start, end in joined_spans(spans))

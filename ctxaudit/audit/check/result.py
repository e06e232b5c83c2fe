"""What the gate found."""

from collections.abc import Sequence
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field

from ctxaudit.audit.check.compare import CacheLoss, CallPair, section_changes
from ctxaudit.audit.check.differences import WordedChange
from ctxaudit.audit.check.places import Places
from ctxaudit.audit.check.snapshot import Snapshot
from ctxaudit.audit.result import SCHEMA, finding_dict
from ctxaudit.context import Finding, InputError, Location, Section, Usage, format_path
from ctxaudit.context.secrets import mask
from ctxaudit.count.models import ModelFacts
from ctxaudit.count.window import Window
from ctxaudit.flow.cache.policy import model_policy

Status = Literal["new", "changed", "unchanged"]


class LocatedFinding(NamedTuple):
    """A finding, with its file and line and whether it fails the gate."""

    finding: Finding
    at: Location
    fails: bool
    call: int | None = None
    """The number of its call, if its file has several."""
    clues: Sequence[str] = ()
    """Texts of the request by which to find its source."""
    seen_at: Location | None = None
    """Its place in the checked file, if `at` is the source from which that file was generated."""

    @property
    def path(self) -> str:
        return format_path((self.seen_at or self.at).path)

    @property
    def place(self) -> str:
        in_log = f"{self.seen_at or self.at} {self.path}".rstrip() + (f", call {self.call}" if self.call else "")
        return f"{self.at} (seen in {in_log})" if self.seen_at else in_log

    def message(self, quote: bool) -> str:
        return mask(self.finding.full_message if quote else self.finding.message)

    def to_dict(self, quote: bool) -> dict[str, Any]:
        at, seen = self.at, self.seen_at
        seen_at = seen and {"file": seen.file, "line": seen.line}
        place = {"file": at.file, "line": at.line, "path": self.path, "call": self.call or 1, "seen_at": seen_at}
        return finding_dict(self.finding) | place | {"message": self.message(quote), "fails": self.fails}


class CallFigures(NamedTuple):
    """The figures of one call. In a log: the call with a finding on size, the most changed, or else the fullest."""

    call: int
    now: Snapshot
    before: Snapshot | None
    exact: bool
    window: Window
    model: ModelFacts | None
    old_model: ModelFacts | None
    cache: CacheLoss | None

    @property
    def change(self) -> int:
        return self.now.total - self.before.total if self.before else 0

    @property
    def section_changes(self) -> dict[Section, int]:
        changes = section_changes(self.now, self.before) if self.before else {}
        return {section: change for section, change in changes.items() if change}

    @property
    def price(self) -> float | None:
        """The price of the input for 1,000 uncached calls, in US dollars."""
        return _price(self.now, self.model)

    @property
    def price_change(self) -> float | None:
        return self._price_change(cached=False)

    @property
    def cached_price_change(self) -> float | None:
        """The change in price for 1,000 calls that read their tools and system prompt from the cache."""
        return self._price_change(cached=True)

    def _price_change(self, *, cached: bool) -> float | None:
        old = _price(self.before, self.old_model, cached=cached) if self.before else None
        new = _price(self.now, self.model, cached=cached)
        return None if old is None or new is None else new - old

    def to_dict(self) -> dict[str, Any]:
        now, before = self.now, self.before
        return {
            "call": self.call,
            "model": now.model,
            "tokens": {"total": now.total, "basis": "exact" if self.exact else "estimate", "counter": now.counter},
            "sections": now.sections,
            "window": {"size": self.window.size, "headroom": self.window.headroom, "outcome": self.window.outcome},
            "price_per_1000_calls": self.price,
            "base": before and {"model": before.model, "total": before.total, "sections": before.sections},
            "change": self._change_dict() if before else None,
        }

    def _change_dict(self) -> dict[str, Any]:
        cache = self.cache
        return {
            "total": self.change,
            "sections": {section.value: change for section, change in self.section_changes.items()},
            "price_per_1000_calls": self.price_change,
            "cached_price_per_1000_calls": self.cached_price_change,
            "cache_invalidated": cache and {"at": cache.at, "tokens": cache.lost, "prefix": cache.of},
        }


def _price(snapshot: Snapshot, model: ModelFacts | None, *, cached: bool = False) -> float | None:
    prefix = sum(block.tokens for block in snapshot.prefix) if cached else 0
    read = model_policy(snapshot.model, model).read(prefix)
    cost = model.cost(Usage(snapshot.total, cache_read=read)) if model else None
    return None if cost is None else cost * 1000


class CheckedFile(Struct):
    """One file, or one composed request."""

    name: str
    calls: int
    figures: CallFigures
    places: Places
    findings: list[LocatedFinding] = []
    """Each finding once, the most serious first. With a base, these are only the new findings."""
    known: int = 0
    """How many more findings the base already had."""
    status: Status | None = None
    """None in a run without a base."""
    renamed_from: str | None = None
    differences: list[WordedChange] = []
    is_recorded: bool = False
    """Whether the file shows that a program wrote it, as by a reply or a time."""
    holds_requests: bool = False
    """Whether it holds whole requests, and not only a prompt or tools."""
    is_system_prompt: bool = False
    """Whether it is text that names no roles, and so was read as a system prompt."""
    requests: list[CallPair] = []
    """The new and changed requests, if the run was asked to keep them."""

    def to_dict(self, quote: bool = False) -> dict[str, Any]:
        about = {"source": self.name, "status": self.status, "renamed_from": self.renamed_from, "calls": self.calls}
        differences = [difference.to_dict(quote) for difference in self.differences]
        return about | self.figures.to_dict() | {"differences": differences, "known_findings": self.known}


class NotJudged(NamedTuple):
    """A file, request or setting that the gate did not judge, or judged only in part."""

    at: Location
    cause: str
    fails: bool = False
    """Whether it keeps the gate from passing."""
    calls: Sequence[int] = ()
    """The numbers of the calls that it concerns, if it does not concern the whole file."""
    needs_reply: bool = False
    """Whether a new reply to the request would decide it, as `--replay` gets."""

    def to_dict(self) -> dict[str, Any]:
        place = {"file": self.at.file, "line": self.at.line}
        return place | {"message": mask(self.cause), "fails": self.fails, "calls": list(self.calls)}


class Report(Struct):
    """The result of `check`."""

    base: str | None = None
    commit: str | None = None
    files: list[CheckedFile] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    """The files of the base that are gone."""
    not_judged: list[NotJudged] = field(default_factory=list)

    @property
    def problems(self) -> list[InputError]:
        """The entries of `not_judged` that keep the gate from passing."""
        return [InputError(gap.at, gap.cause) for gap in self.not_judged if gap.fails]

    @property
    def findings(self) -> list[LocatedFinding]:
        found = (located for file in self.files for located in file.findings)
        return sorted(found, key=lambda located: located.finding.severity.rank)

    @property
    def causes(self) -> list[tuple[LocatedFinding, int]]:
        """The findings, each with the number of files that have it. Those at one line of source count as one."""
        groups: dict[object, list[LocatedFinding]] = {}
        for index, located in enumerate(self.findings):
            cause = (located.at, located.finding.fingerprint) if located.seen_at else index
            groups.setdefault(cause, []).append(located)
        return [(group[0], len(group)) for group in groups.values()]

    @property
    def exit_code(self) -> int:
        return 2 if self.problems else int(any(located.fails for located in self.findings))

    @property
    def passed(self) -> bool:
        return self.exit_code == 0

    def to_dict(self, *, quote: bool = False) -> dict[str, Any]:
        """Return the JSON result. Without `quote` it holds no text of any request."""
        return {
            "schema": SCHEMA,
            "passed": self.passed,
            "base": self.base,
            "commit": self.commit,
            "files": [file.to_dict(quote) for file in self.files],
            "removed": self.removed,
            "findings": [located.to_dict(quote) for located in self.findings],
            "not_judged": [gap.to_dict() for gap in self.not_judged],
            "problems": [gap.to_dict() for gap in self.not_judged if gap.fails],
        }

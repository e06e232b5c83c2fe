"""Findings added up over calls, and grouped by their cause over conversations."""

import re
from datetime import datetime
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ctxaudit.context import Severity
from ctxaudit.rules import all_rules

_PLACE = r"\b\w+\[\d+\](?:\.\w+|\[\d+\])*"
_CLAUSE_END = r"(, (?:and|so|which|though|with) |[:;] |\. |\.$)"
_FIGURE = r"(?<![\w.-])\d"


class RankedFinding(Struct, gc=False):
    """A finding with all the calls in which it holds. `tokens` and `cost` are summed over them."""

    rule: str
    severity: Severity
    source: str
    first_call: int
    path: str
    message: str
    evidence: str
    fix: str
    subject: str = ""
    calls: int = 0
    tokens: int = 0
    cost: float = 0.0

    @property
    def weight(self) -> tuple[bool, float, int]:
        """The key by which findings are ranked. Errors come first, as a failed call costs more than its tokens."""
        return self.severity is Severity.ERROR, self.cost, self.tokens

    def precedes(self, other: "RankedFinding") -> bool:
        return self.source == other.source and self.first_call < other.first_call

    def add(self, other: "RankedFinding") -> None:
        self.calls += other.calls
        self.tokens += other.tokens
        self.cost += other.cost


class FindingCause(Struct, gc=False):
    """The findings of one rule that have the same title, and so the same fix."""

    rule: str
    severity: Severity
    title: str
    example: RankedFinding
    """The earliest of its most serious findings."""
    first_seen: datetime | None
    in_harness: bool = False
    """It was found only in the transcripts of coding agents, whose users cannot edit a request."""
    conversations: int = 1
    calls: int = 0
    """The calls that hold at least one of its findings."""
    tokens: int = 0
    cost: float = 0.0
    findings: int = 1

    @property
    def key(self) -> tuple[str, str]:
        return self.rule, self.title

    @property
    def rank(self) -> tuple[int, float, int, int, str]:
        """A sort key that puts the most serious first, and among those the costliest."""
        return self.severity.rank, -self.cost, -self.conversations, -self.tokens, self.title

    def add(self, other: "FindingCause") -> None:
        is_earlier = bool(other.first_seen and (not self.first_seen or other.first_seen < self.first_seen))
        is_earlier |= other.first_seen == self.first_seen and other.example.precedes(self.example)
        if other.severity.rank < self.severity.rank or (other.severity is self.severity and is_earlier):
            self.severity, self.example = other.severity, other.example
        if is_earlier:
            self.first_seen = other.first_seen
        self.in_harness &= other.in_harness
        self.conversations += other.conversations
        self.findings += other.findings
        self.calls += other.calls
        self.tokens += other.tokens
        self.cost += other.cost

    def to_dict(self) -> dict[str, Any]:
        example = self.example
        place = {"source": example.source, "call": example.first_call, "path": example.path}
        return {
            "rule": self.rule,
            "severity": self.severity.value,
            **{name: getattr(self, name) for name in ("title", "conversations", "calls", "tokens", "cost")},
            "first_seen": self.first_seen and self.first_seen.isoformat(),
            "fix": example.fix,
            "example": {**place, "message": f"{example.message} {example.evidence}".rstrip()},
        }


Causes = dict[tuple[str, str], FindingCause]


def add_cause(causes: Causes, cause: FindingCause) -> None:
    if (known := causes.setdefault(cause.key, cause)) is not cause:
        known.add(cause)


@lru_cache(maxsize=1024)
def title_of(rule: str, message: str) -> str:
    """Return what a finding's message says of every case: its first sentence, up to the first clause with a figure.

    If the first clause has a figure, the rule's own summary takes its place.
    """
    general = re.sub(rf" at {_PLACE}", "", message)
    title, joint = "", ""
    parts = re.split(_CLAUSE_END, general)
    for clause, end in zip(parts[::2], [*parts[1::2], ""], strict=True):
        if joint.startswith(".") or re.search(_FIGURE, clause):
            break
        title, joint = title + joint + clause, end
    title = title or " ".join(all_rules()[rule].doc.partition("\n\n")[0].split()).removesuffix(".")
    return re.sub(r"^This ", "The ", title)

"""What a rule reports."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from ctxaudit.context.blocks import Block
from ctxaudit.context.fingerprint import content_without_ids, fingerprint_of
from ctxaudit.context.location import JsonPath
from ctxaudit.context.message import Message


class Severity(StrEnum):
    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"

    @cached_property
    def rank(self) -> int:
        """The place in the order of seriousness, where 0 is the most serious."""
        return list(Severity).index(self)


class Finding(Struct, eq=False, kw_only=True):
    """One cause, with its place, evidence, cost and fix.

    Reports that get published leave out `evidence`, so `message` and `fix` hold only places, counts
    and the names of tools and fields. Whatever quotes the request belongs in `evidence`.
    """

    message: str
    fix: str
    at: Block | Message | None = None
    """The place of the cause, or None if it concerns the whole request."""
    related: Sequence[Block | Message] = ()
    offset: int = 0
    """The character of the block's text at which the cause starts."""
    evidence: str = ""
    subject: str = ""
    """The file or entity that it concerns, by which reports group a rule's findings. Like `evidence`, it is a quote."""
    title: str = ""
    """The heading under which `trace` groups findings with one fix. By default, it comes from the message."""
    tokens: int | None = None
    """The tokens that are lost or wasted, or that the fix would save."""
    cost: float | None = None
    """For a finding on the prompt cache, the US dollars that it added to this call."""
    identity: str | None = None
    """The text that tells it from other findings of its rule. By default, this is the content at its place.

    It must hold no id or position. Dates, times and generated ids inside quoted text are ignored.
    """
    ids: tuple[str, ...] = ()
    """The ids of the users or conversations that it concerns. They are not part of the fingerprint."""
    at_most: Severity | None = None
    """A lower level than the rule's own, for a case that is less than certain."""
    provisional: bool = False
    """Whether later calls may change its figures. A summary then shows the latest wording."""
    withdraws: bool = False
    """Whether it only cancels an earlier finding with the same identity, which summaries and gates then drop."""

    # Set by the engine that runs the rules.
    rule: str = ""
    severity: Severity = Severity.NOTE
    first_call: int = 0
    _fingerprint: str = ""

    @classmethod
    def withdrawal(cls, identity: str) -> "Finding":
        return cls(message="", fix="", identity=identity, withdraws=True)

    @property
    def path(self) -> JsonPath:
        return self.at.path if self.at else ()

    @property
    def full_message(self) -> str:
        return f"{self.message} {self.evidence}".rstrip()

    @property
    def blocks(self) -> Sequence[Block]:
        """The blocks at the finding's place."""
        return self.at.blocks if isinstance(self.at, Message) else [self.at] if self.at else []

    @property
    def fingerprint(self) -> str:
        """A hash that is the same for the same fault in any call, file or run. It holds no id, position or time."""
        if not self._fingerprint:
            identity = self.identity
            if identity is None:
                identity = "\0".join(part or "" for block in self.blocks for part in content_without_ids(block))
            self._fingerprint = fingerprint_of(self.rule, identity)
        return self._fingerprint


def keyed(findings: Iterable[Finding]) -> dict[str, Finding]:
    """Return one call's findings by fingerprint. Repeats are numbered, so that accepting one does not accept two."""
    counts, by_key = Counter[str](), {}
    for finding in findings:
        count = counts[finding.fingerprint] = counts[finding.fingerprint] + 1
        by_key[f"{finding.fingerprint}-{count}" if count > 1 else finding.fingerprint] = finding
    return by_key

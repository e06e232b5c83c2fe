"""What a trace holds. It is picklable, so that the traces of many files can be made apart and merged."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from heapq import nlargest
from typing import Any

import msgspec

from ctxaudit.audit.result import SCHEMA, SECTION_NAMES
from ctxaudit.audit.trace.advice.savings import Advice, Savings
from ctxaudit.audit.trace.agents import AgentNode
from ctxaudit.audit.trace.bill import TraceBill
from ctxaudit.audit.trace.causes import Causes, FindingCause, RankedFinding
from ctxaudit.audit.trace.comparison import TraceComparison
from ctxaudit.audit.trace.lost_prompts import ConversationStarts
from ctxaudit.audit.trace.prompts import PromptHistory
from ctxaudit.audit.trace.selection import UNKNOWN, CallGroup, TraceSelection
from ctxaudit.context import InputError
from ctxaudit.context.masked_json import MaskingEncoder

_MOST_FINDINGS = 5000
_MOST_NEAREST = 5
BREAKDOWNS = ("section", "tool", "agent", "model")


class CallRow(msgspec.Struct, array_like=True, gc=False):
    """One call's figures. None means unknown."""

    source: str
    call: int
    id: str | None
    conversation: str
    agent: str | None
    model: str | None
    timestamp: datetime | None
    latency: float | None
    tokens: int
    basis: str
    reported: int | None
    output_tokens: int | None
    cache_read: int | None
    cost: float | None
    window: int | None
    outcome: str
    added: int
    lost: int
    resent: int
    """The tokens of the text that an earlier call of the log had sent already."""
    compacted: bool
    findings: int
    sections: tuple[int, ...]

    def to_dict(self) -> dict[str, Any]:
        """Return the fields as a flat dict, with a key for each section."""
        fields = msgspec.structs.asdict(self)
        fields["timestamp"] = self.timestamp.isoformat() if self.timestamp else None
        sections = fields.pop("sections")
        return fields | dict(zip(SECTION_NAMES, sections, strict=True))


_encode, _decode = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(CallRow).decode


class Spend(msgspec.Struct, gc=False):
    """Input tokens summed over calls, and the US dollars of those calls whose price is known."""

    tokens: int = 0
    cost: float = 0.0


class Conversation(msgspec.Struct, gc=False):
    source: str
    """The file of its first call."""
    name: str
    agent: str | None
    tokens: int = 0
    packed: list[bytes] = []
    """Its rows as MessagePack, which takes a sixth of the memory of objects."""

    def append(self, row: CallRow) -> None:
        self.tokens += row.tokens
        self.packed.append(_encode(row))

    def rows(self) -> list[CallRow]:
        return list(map(_decode, self.packed))

    def to_dict(self) -> dict[str, Any]:
        calls = [row.to_dict() for row in self.rows()]
        return {"source": self.source, "id": self.name, "agent": self.agent, "tokens": self.tokens, "calls": calls}


def _breakdowns() -> dict[str, defaultdict[str, Spend]]:
    return {name: defaultdict(Spend) for name in BREAKDOWNS}


class Trace(msgspec.Struct):
    """How each conversation of some logs grew, and where their tokens and money went."""

    conversations: Sequence[Conversation] = ()
    agents: list[AgentNode] = []
    """The agents that work with others, depth first."""
    agents_cut: bool = False
    """A log has more agents or hand-overs than the tree holds."""
    spend: dict[str, defaultdict[str, Spend]] = msgspec.field(default_factory=_breakdowns)
    """Spending by section, tool, agent and model. The cost of output counts for agents and models only."""
    findings: dict[str, RankedFinding] = {}
    """The findings by fingerprint. If there are very many, the costliest are kept."""
    causes: Causes = {}
    """The findings by rule and title. Their sums take in every finding, however many there are."""
    selection: TraceSelection = msgspec.field(default_factory=TraceSelection)
    groups: dict[str, CallGroup] = {}
    prompts: PromptHistory = msgspec.field(default_factory=PromptHistory)
    starts: ConversationStarts = msgspec.field(default_factory=ConversationStarts)
    comparison: TraceComparison | None = None
    problems: list[InputError] = []
    """Records and files that could not be read."""
    findings_cut: bool = False
    """There were so many findings that the cheapest were left out."""
    files: list[str] = []
    """The files that held calls."""
    bill: TraceBill = msgspec.field(default_factory=TraceBill)
    savings: Savings = msgspec.field(default_factory=Savings)
    calls: int = 0
    repeated_records: int = 0
    """The records that were left out because the log had their call already."""
    calls_outside_period: int = 0
    untimed_calls: int = 0
    """The calls that have no time. If a period was asked for, they are left out."""
    unpriced_calls: int = 0
    resent: int = 0
    cache_read: int = 0
    output_tokens: int = 0

    @property
    def tokens(self) -> int:
        return sum(spend.tokens for spend in self.spend["model"].values())

    @property
    def cost(self) -> float | None:
        """The cost of the calls whose price is known, or None if there are no such calls."""
        return sum(spend.cost for spend in self.spend["model"].values()) if self.unpriced_calls < self.calls else None

    @property
    def advice(self) -> list[Advice]:
        """The changes that would save the most, the largest saving first."""
        return self.savings.advice(self.cost or 0)

    @property
    def totals(self) -> CallGroup:
        sums = self.tokens, self.output_tokens, self.cache_read, self.cost or 0.0, self.unpriced_calls
        return CallGroup(len(self.conversations), self.calls, *sums)

    def rows(self) -> Iterator[CallRow]:
        """Yield the row of every call, a conversation at a time."""
        for conversation in self.conversations:
            yield from conversation.rows()

    def nearest_window(self, count: int) -> list[CallRow]:
        """Return the fullest call of each of the `count` conversations that come nearest their window."""
        fullest = (max(conversation.rows(), key=_fullness) for conversation in self.conversations)
        return nlargest(count, (row for row in fullest if row.window), key=_fullness)

    def ranked_findings(self) -> list[RankedFinding]:
        return sorted(self.findings.values(), key=lambda finding: finding.weight, reverse=True)

    def ranked_causes(self) -> list[FindingCause]:
        return sorted(self.causes.values(), key=lambda cause: cause.rank)

    def ranked_groups(self) -> list[tuple[str, CallGroup]]:
        """Return days and weeks in order, and other groups with the costliest first. Calls in none come last."""
        groups = sorted(self.groups.items())
        if not self.selection.is_by_time:
            groups.sort(key=lambda entry: (entry[1].cost, entry[1].tokens), reverse=True)
        return sorted(groups, key=lambda entry: entry[0] == UNKNOWN)

    def add_findings(self, findings: dict[str, RankedFinding]) -> None:
        for fingerprint, finding in findings.items():
            if (known := self.findings.setdefault(fingerprint, finding)) is not finding:
                first, later = (finding, known) if finding.precedes(known) else (known, finding)
                first.add(later)
                self.findings[fingerprint] = first
        if len(self.findings) > 2 * _MOST_FINDINGS:
            self.findings_cut = True
            self.findings = dict(nlargest(_MOST_FINDINGS, self.findings.items(), key=lambda item: item[1].weight))

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON result, with secrets masked."""
        conversations = [conversation.to_dict() for conversation in self.conversations]
        return MaskingEncoder().masked(self.json_fields() | {"conversations": conversations})

    def summary(self) -> dict[str, Any]:
        """Return the JSON result without its conversations, with secrets masked."""
        return MaskingEncoder().masked(self.json_fields())

    def json_fields(self) -> dict[str, Any]:
        """Return the summary before masking, for a writer that masks it together with the conversations."""
        return {
            "schema": SCHEMA,
            "calls": self.calls,
            "repeated_records": self.repeated_records,
            "calls_outside_period": self.calls_outside_period,
            "untimed_calls": self.untimed_calls,
            "tokens": self.tokens,
            "output_tokens": self.output_tokens,
            "resent": self.resent,
            "cache_read": self.cache_read,
            "cost": self.cost,
            "unpriced_calls": self.unpriced_calls,
            "bill": self.bill.to_dict(),
            "advice": [advice._asdict() for advice in self.advice],
            "causes": [cause.to_dict() for cause in self.ranked_causes()],
            "groups": [group.to_dict(key) for key, group in self.ranked_groups()],
            "versions": [version.to_dict() for version in self.prompts.versions()],
            "against": self.comparison and self.comparison.to_dict(),
            **{f"by_{name}": self._breakdown(name) for name in BREAKDOWNS},
            "agents": msgspec.to_builtins(self.agents),
            "agents_cut": self.agents_cut,
            "nearest_window": [row.to_dict() for row in self.nearest_window(_MOST_NEAREST)],
            "findings": msgspec.to_builtins(self.ranked_findings()),
            "findings_cut": self.findings_cut,
            "problems": list(map(str, self.problems)),
        }

    def _breakdown(self, name: str) -> dict[str, dict[str, Any]]:
        return {key: {"tokens": spend.tokens, "cost": spend.cost or None} for key, spend in self.largest(name)}

    def largest(self, breakdown: str) -> list[tuple[str, Spend]]:
        entries = [entry for entry in self.spend[breakdown].items() if entry[1].tokens]
        return sorted(entries, key=lambda entry: entry[1].tokens, reverse=True)


def _fullness(row: CallRow) -> float:
    return row.tokens / row.window if row.window else 0

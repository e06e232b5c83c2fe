"""The label of one call."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from ctxaudit.context import Call, Finding, Section, Usage, format_path
from ctxaudit.context.masked_json import MaskingEncoder
from ctxaudit.context.secrets import mask
from ctxaudit.count.models import ModelFacts
from ctxaudit.count.tally import Count, Placed
from ctxaudit.count.window import Window
from ctxaudit.flow.cache.use import CacheMiss, CacheUse
from ctxaudit.flow.step import Step

SCHEMA = 1
"""The version of every JSON result."""
SECTION_NAMES = [section.value for section in Section]


class Label(Struct, eq=False):
    """What a request holds, whether it fits, and what is wrong with it."""

    call: Call
    tokens: Count
    model: ModelFacts | None
    window: Window
    step: Step
    cache: CacheUse
    """What the provider's prompt cache did, as reported or else as predicted."""
    cache_miss: CacheMiss | None
    findings: list[Finding]
    """The findings, the most serious first."""
    scopes: dict[str, int] = {}
    """The tokens of the messages in each scope. It is empty if no message declares a scope."""
    withdrawn: Sequence[str] = ()
    """The fingerprints of earlier calls' findings that this call withdraws."""
    verified: int | None = None
    """The count from the provider's counting endpoint, if that was asked."""

    def __repr__(self) -> str:
        figures = f"{self.tokens.total} tokens, {self.window.outcome}, {len(self.findings)} findings"
        return f"<Label {self.source}: {figures}>"

    @property
    def source(self) -> str:
        return self.call.envelope.origin.file

    @property
    def sections(self) -> dict[Section, int]:
        return self.tokens.sections

    @property
    def fullness(self) -> tuple[float, int]:
        """A key that orders calls by the share of their window that they take, and then by size."""
        limit = self.window.limit
        return self.tokens.total / limit if limit else 0, self.tokens.total

    @property
    def input_price(self) -> float | None:
        """The price of the input in US dollars, without caching."""
        return self.model.cost(Usage(self.tokens.total)) if self.model else None

    @property
    def quota(self) -> int | None:
        """The room for history and retrieval: the window less output, system prompt and tools."""
        room = self.window.room
        # What a log leaves out is mostly the system prompt and the tools.
        fixed = self.sections[Section.SYSTEM] + self.sections[Section.TOOLS] + self.sections[Section.NOT_LOGGED]
        return None if room is None else room - fixed

    def blocks(self) -> list[Placed]:
        """Return each block in order, with its offset and tokens."""
        return list(self.tokens.layout(self.call))

    def question_offset(self) -> int | None:
        """Return the token at which the current user turn starts, after any passages that open it."""
        turn = self.call.current_turn
        for block, message, offset, _ in self.tokens.layout(self.call) if turn else ():
            if message is turn and self.call.section_of(block) is Section.CURRENT_USER:
                asks_last = block.passages and block.text[block.passages[-1][1] :].strip()
                return offset + (self.tokens.meter.retrieved(block) if asks_last else 0)
        return None

    def tools(self) -> Counter[str]:
        """Return the tokens of each tool's definition."""
        tools = (*self.call.tools, *self.call.added_tools)
        return Counter({tool.name or "": self.tokens.meter.tokens(tool) for tool in tools})

    def provenance(self) -> Counter[str]:
        """Return the tokens that each memory file, skill, MCP server and hook of an agent adds to the messages."""
        return self.tokens.meter.provenance(self.call.messages).copy()

    def servers(self) -> Counter[str]:
        """Return the tokens of each MCP server's definitions."""
        servers: Counter[str] = Counter()
        for tool in self.call.tools:
            if tool.server:
                servers[tool.server] += self.tokens.meter.tokens(tool)
        return servers

    def unknown(self) -> Counter[str]:
        """Return the estimated tokens of each item, field or role that was not understood."""
        return Counter(self.tokens.unknown)

    def dropped(self) -> Counter[str]:
        """Return the tokens that are sent but that the server takes out, by its reason."""
        tokens: Counter[str] = Counter()
        for block, reason in self.tokens.dropped.items():
            tokens[reason.value] += self.tokens.meter.tokens(block)
        return tokens

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON result, with secrets masked."""
        return MaskingEncoder().masked(self.json_fields())

    def json_fields(self) -> dict[str, Any]:
        """Return the JSON result for a `MaskingEncoder`, which numbers the secrets across all labels."""
        call, tokens, window = self.call, self.tokens, self.window
        added_by = self.provenance() if call.envelope.harness else None
        return {
            "schema": SCHEMA,
            "source": self.source,
            "call": call.number,
            "id": call.envelope.id,
            "conversation": self.step.conversation,
            "agent": call.envelope.agent,
            "model": call.model,
            "api": call.api,
            "tokens": {
                "total": tokens.total,
                "low": tokens.low,
                "high": tokens.high,
                "basis": tokens.basis,
                "counter": tokens.counter,
                "reported": tokens.reported,
                **({} if self.verified is None else {"verified": self.verified}),
            },
            "sections": dict(zip(SECTION_NAMES, tokens.sections.values(), strict=True)),
            **({"scopes": self.scopes} if self.scopes else {}),
            **({"added_by": {mask(name): size for name, size in added_by.items()}} if added_by else {}),
            **({"unknown": {mask(name): size for name, size in tokens.unknown.items()}} if tokens.unknown else {}),
            **({"dropped": dict(self.dropped())} if tokens.dropped else {}),
            "window": {
                "size": window.size,
                "input_limit": window.input_limit,
                "output_requested": window.output_requested,
                "output_possible": window.output_possible,
                "headroom": window.headroom,
                "compaction_point": window.compaction_point,
                "outcome": window.outcome,
                "assumed": window.assumed,
                "quota": self.quota,
            },
            "input_price": self.input_price,
            "findings": [finding_dict(one) | {"subject": mask(one.subject) or None} for one in self.findings],
        }


def finding_dict(finding: Finding) -> dict[str, Any]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.value,
        "path": format_path(finding.path),
        "related": [format_path(item.path) for item in finding.related],
        "message": mask(finding.full_message),
        "fix": mask(finding.fix),
        "tokens": finding.tokens,
        "cost": finding.cost,
        "first_call": finding.first_call,
        "fingerprint": finding.fingerprint,
    }

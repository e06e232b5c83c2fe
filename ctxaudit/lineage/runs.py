"""The agents of a run, what they said and read, and the hand-overs between them.

A *tick* is the number of a call among all that a `Team` has followed. It orders calls across the files of a log.
"""

from collections.abc import Hashable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal

from msgspec import Struct
from msgspec.structs import asdict

from ctxaudit.context import Block, ToolDefinition, ToolResult

if TYPE_CHECKING:
    from ctxaudit.lineage.divergence import RunTracker

HandoverKind = Literal["delegation", "return", "message"]


class Agent(Struct, eq=False):
    """One conversation of a run."""

    name: str | None
    conversation: str
    source: str
    identity: Hashable
    """A key that the conversations of one agent share. Text that passes between those is no hand-over."""
    run: "TeamRun"
    started: int
    """The tick of its first call."""
    as_sent: bool
    """False if its requests were rebuilt from a saved history, and so may hold more than it was sent."""
    task: str = ""
    """The start of its first user turn. It is kept only in a log without replies, to find who delegated it."""
    parent_id: str | None = None
    heard: "dict[Agent, int]" = {}
    """A vector clock: for each other agent, its latest tick that hand-overs have passed on. It is never mutated."""
    latest: "Turn | None" = None
    received: "Sequence[Handover]" = ()
    """The hand-overs that were new in its latest call."""
    handovers: "Sequence[Handover]" = ()
    """The hand-overs of its recent calls."""
    delegated: "dict[str | None, Handover]" = {}
    """The delegations that other agents are still working on, by tool call id."""

    @property
    def title(self) -> str:
        if self.name or not self.run.is_team:
            return self.name or "assistant"
        return "main" if self is next(iter(self.run.agents.values())) else self.conversation

    def is_same(self, other: "Agent") -> bool:
        """Whether two conversations are of one agent, which may be started many times and by different parents."""
        return self.name == other.name if self.name else self.identity == other.identity

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle as an empty agent, which its run fills in. Following their links could overflow the stack."""
        return Agent, (None, "", "", None, None, 0, False)


class Turn(Struct, eq=False):
    """One call of an agent, with what it knew and what it replied."""

    agent: Agent
    call: int
    tick: int
    heard: dict[Agent, int]
    said: Sequence[Block]
    """The blocks of its reply. Emptied once hand-overs are no longer looked for in it."""


class Handover(Struct, eq=False):
    """Content that passed from one agent's turn to another agent."""

    kind: HandoverKind
    turn: Turn
    said: Block | None
    """The sender's answer or tool call, if the log has it."""
    to: Agent
    block: Block | None
    """The receiver's block in which it arrived, if the log has that."""
    recorded: bool
    """True if ids show it, and False if it is inferred from content."""
    evidence: str


class Reading(Struct, eq=False):
    """A tool result that is not another agent's answer. Agents that share a history share their readings."""

    result: ToolResult
    tools: Sequence[ToolDefinition]
    call: int
    tick: int
    time: datetime | None
    asked_at: int
    """The tick of a person's latest follow-up before this was first read."""
    readers: dict[Agent, int]
    """The tick at which each agent first held it."""

    @property
    def agent(self) -> Agent:
        """Its first reader."""
        return next(iter(self.readers))

    def had_reached(self, turn: Turn) -> bool:
        """Whether a turn's agent had read it by then, or had heard from an agent that had."""
        return any(
            tick <= (turn.tick if reader is turn.agent else turn.heard.get(reader, 0))
            for reader, tick in self.readers.items()
        )


class TeamRun(Struct, eq=False):
    """The agents that share a trace id, or between which something was handed over."""

    number: int
    """The tick at which it began."""
    id: str | None
    user: str | None
    keys: set[Hashable]
    """The trace and conversation ids under which calls belong to it."""
    agents: dict[Hashable, Agent] = {}
    turns: list[Turn] = []
    """Its recent turns, in which hand-overs are looked for."""
    by_id: dict[str, Turn] = {}
    """Its turns, by the ids of their calls, replies and tool calls."""
    readings: dict[Hashable, Reading] = {}
    unsettled: dict[Reading, tuple[str, list[Agent]]] = {}
    """For each outdated reading that was reported, the finding's identity and the agents not yet told."""
    is_team: bool = False
    """True if it has more than one agent."""
    is_closed: bool = False
    """True once several agents share its id. An agent with another id is then never added to it."""
    asked_at: int = 0
    """The tick of a person's latest follow-up in any of its conversations."""
    size: int = 0
    """About how many bytes it holds."""
    tracker: "RunTracker | None" = None
    """A cache, which `tracker_of` builds from `readings`."""

    def absorb(self, other: "TeamRun") -> None:
        """Take in the agents of a run that a hand-over has linked to this one."""
        for key, agent in other.agents.items():
            agent.run = self
            if earlier := self.agents.get(key):  # One conversation went on under another trace id.
                self.agents[key, earlier.started] = earlier
            self.agents[key] = agent
        self.keys |= other.keys
        self.by_id |= other.by_id
        self.unsettled |= other.unsettled
        self.turns = sorted(self.turns + other.turns, key=lambda turn: turn.tick)
        for key, reading in other.readings.items():
            self.readings.setdefault(key, reading).readers |= reading.readers
        if other.readings:
            self.readings = dict(sorted(self.readings.items(), key=lambda item: item[1].tick))
            self.tracker = None
        self.size += other.size

    def __reduce__(self) -> tuple[object, ...]:
        agents = [asdict(agent) | {"run": None} for agent in self.agents.values()]
        return _unpickled, (asdict(self) | {"tracker": None}, agents)


def _unpickled(run_fields: dict[str, Any], agent_fields: list[dict[str, Any]]) -> TeamRun:
    run = TeamRun(**run_fields)
    for agent, fields in zip(run.agents.values(), agent_fields, strict=True):
        for name, value in (fields | {"run": run}).items():
            setattr(agent, name, value)
    return run

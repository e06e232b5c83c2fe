"""A graph whose nodes are the blocks that each agent was given or said, linked by hand-overs."""

from bisect import bisect_left
from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from msgspec import Struct

from ctxaudit.context import Block, Call, Message, Role, Section, Text, ToolCall, ToolResult
from ctxaudit.flow.conversations import Conversations
from ctxaudit.lineage.runs import Agent, Handover, Reading, TeamRun, Turn
from ctxaudit.lineage.team import Team, is_own_reply

NodeKind = Literal["system", "user", "tool_result", "received", "tool_call", "answer"]


class AgentBlock(Struct, eq=False):
    """A node of the graph: a block, at the call where one agent first got it or said it."""

    kind: NodeKind
    block: Block
    turn: Turn
    order: int
    """Its index in `Graph.nodes`."""
    time: datetime | None
    message: Message | None
    """The message that holds it, or None if it is in a reply."""
    handovers: list[Handover] = []

    @property
    def agent(self) -> Agent:
        return self.turn.agent

    @property
    def is_said(self) -> bool:
        return self.kind in ("answer", "tool_call")

    @property
    def is_unlogged(self) -> bool:
        """Whether this is an answer that its agent's transcript lacks, known only from the receiver's tool result."""
        return self.is_said and isinstance(self.block, ToolResult)

    @property
    def speaker(self) -> str:
        """The name of its author or holder. Several agents may speak in one saved history."""
        return (self.is_said and self.message and self.message.name) or self.agent.title

    def reading(self) -> Reading | None:
        """Return the reading that this block is, if it is a tool result."""
        held = (it for it in self.agent.run.readings.values() if it.readers.get(self.agent) == self.turn.tick)
        return next((it for it in held if it.result.content == self.block.content), None)


class Graph:
    """The blocks of a log in order. Each is held once for each agent, however many calls repeat it."""

    def __init__(self, calls: Iterable[Call]) -> None:
        self.nodes: list[AgentBlock] = []
        self.by_agent: dict[Agent, list[AgentBlock]] = {}
        self._by_block: dict[tuple[Agent, Block], AgentBlock] = {}
        self._team = Team(thorough=True)
        self._conversations: dict[str, Conversations] = {}
        for call in calls:
            self._add(call)

    def runs(self) -> list[TeamRun]:
        return list(dict.fromkeys(agent.run for agent in self.by_agent))

    def node(self, agent: Agent, block: Block | None) -> AgentBlock | None:
        return self._by_block.get((agent, block)) if block else None

    def earlier(self, node: AgentBlock) -> list[AgentBlock]:
        """Return the nodes before this one in its conversation, the latest first."""
        own = self.by_agent[node.agent]
        return own[: bisect_left(own, node.order, key=lambda other: other.order)][::-1]

    def sent(self, handover: Handover) -> AgentBlock | None:
        """Return the sender's end of a hand-over."""
        return self.node(handover.turn.agent, handover.said or handover.block)

    def _add(self, call: Call) -> None:
        if (source := call.envelope.origin.file) not in self._conversations:
            self._conversations[source] = Conversations()
        step = self._conversations[source].follow(call)
        agent = self._team.follow(call, step, source)
        assert agent
        assert agent.latest
        turn, time = agent.latest, call.envelope.timestamp
        replied = step.previous and step.previous.reply and step.previous.reply.blocks
        for message in step.added:
            if not (replied and is_own_reply(message, agent, step)):
                for block in message.blocks:
                    self._add_input(block, message, turn, time)
        for block in turn.said:
            if isinstance(block, Text | ToolCall):
                self._add_node("answer" if isinstance(block, Text) else "tool_call", block, turn, time, None)

    def _add_input(self, block: Block, message: Message, turn: Turn, time: datetime | None) -> None:
        if not isinstance(block, Text | ToolCall | ToolResult):
            return
        handovers = [handover for handover in turn.agent.received if handover.block is block]
        for handover in handovers:
            if handover.kind == "return" and handover.said is None:
                self._add_node("answer", block, handover.turn, time, None)
        if handovers:
            self._add_node("received", block, turn, time, message).handovers = handovers
        else:
            self._add_node(_kind(block, message), block, turn, message.timestamp or time, message)

    def _add_node(
        self, kind: NodeKind, block: Block, turn: Turn, time: datetime | None, message: Message | None
    ) -> AgentBlock:
        node = AgentBlock(kind, block, turn, len(self.nodes), time, message)
        self._by_block.setdefault((turn.agent, block), node)
        self.nodes.append(node)
        self.by_agent.setdefault(turn.agent, []).append(node)
        return node


def _kind(block: Block, message: Message) -> NodeKind:
    if isinstance(block, ToolCall):
        return "tool_call"
    if isinstance(block, ToolResult) or block.section is Section.TOOL_RESULTS:
        return "tool_result"
    return "answer" if message.role is Role.ASSISTANT else "system" if block.section is Section.SYSTEM else "user"

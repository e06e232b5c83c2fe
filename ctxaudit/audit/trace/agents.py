"""The tree of agents in a trace."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import msgspec

from ctxaudit.context import Call, Role, Section, ToolCall
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.step import Step
from ctxaudit.flow.store import Table
from ctxaudit.lineage.runs import Agent, Handover, HandoverKind
from ctxaudit.lineage.team import Team, followed

_WIDTH = 200
# Enough for `excerpt` to see the whole of a secret that starts within its width.
_KEPT = 4400
_MOST_NODES = 5000
_MOST_LINKS = 20_000


class HandoverRow(msgspec.Struct, gc=False):
    """A hand-over that an agent received."""

    sender: str
    """The `id` of an agent."""
    kind: HandoverKind
    recorded: bool
    """Whether ids in the log show the hand-over. If not, it was inferred from content."""
    evidence: str
    sent_in: int
    received_in: int
    text: str


class AgentNode(msgspec.Struct, gc=False):
    """One conversation of an agent that works with others. Its texts are masked excerpts."""

    id: str
    name: str
    source: str
    conversation: str
    parent: str | None = None
    """The `id` of the agent from which it got its first input."""
    depth: int = 0
    calls: int = 0
    tokens: int = 0
    output_tokens: int = 0
    given: str = ""
    returned: str = ""
    received: list[HandoverRow] = []


class AgentTree:
    """Builds the tree from the calls of a log and of its sub-agents' transcripts, in order."""

    def __init__(self) -> None:
        self.is_cut = False
        self._own_team = Team()
        self._nodes: defaultdict[Team, Table[int, AgentNode]] = defaultdict(Table)
        """For each team, its agents' nodes by the place in the log at which each started."""

    def add(self, call: Call, step: Step, tokens: int, transcript: str | None, *, has_transcripts: bool) -> None:
        """Add a call. `transcript` is its file, if that is a sub-agent's."""
        # The rules have followed the agents already, but they never see a log together with its transcripts.
        if not has_transcripts and (found := followed(call, step)):
            self._add(call, tokens, *found)
        elif agent := self._own_team.follow(call, step, transcript):
            self._add(call, tokens, self._own_team, agent)

    def _add(self, call: Call, tokens: int, team: Team, agent: Agent) -> None:
        nodes, reply = self._nodes[team], call.reply
        node = nodes.get(agent.started) or _new_node(agent, call)
        node.calls += 1
        node.tokens += tokens
        if reply:
            node.output_tokens += reply.usage.output or 0
            node.returned = "" if ToolCall in map(type, reply.blocks) else reply.text[:_KEPT]
        # A shared history brings many messages at once, so only the last from each agent is listed.
        handovers = {handover.turn.agent: handover for handover in agent.received}.values()
        node.received += [_link(handover, call.number) for handover in handovers]
        nodes.put(agent.started, node, len(node.given) + len(node.returned) + _WIDTH * len(node.received))
        for handover in handovers:
            if handover.kind == "return" and (sender := nodes.get(handover.turn.agent.started)):
                sender.returned = _text(handover)[:_KEPT]
                if sender.parent is None and handover.turn.agent.started > agent.started:
                    sender.parent = node.id

    def nodes(self) -> list[AgentNode]:
        """Return the nodes depth first, each after its parent. An agent that worked alone is left out."""
        found = list(islice(self._members(), _MOST_NODES + 1))
        self.is_cut = len(found) > _MOST_NODES
        members = {node.id: node for _, node in sorted(found[:_MOST_NODES], key=lambda member: member[0])}
        children: dict[str | None, list[AgentNode]] = {}
        room = _MOST_LINKS
        for node in members.values():
            self.is_cut |= len(node.received) > room
            del node.received[room:]
            room -= len(node.received)
            node.parent = node.parent if node.parent in members else None
            node.given, node.returned = excerpt(node.given, _WIDTH), excerpt(node.returned, _WIDTH)
            children.setdefault(node.parent, []).append(node)
        return list(_descend(children))

    def _members(self) -> Iterator[tuple[int, AgentNode]]:
        """Yield the starting tick and the node of each agent that worked with others."""
        for team, nodes in self._nodes.items():
            for run in team.runs.teams():
                members = {agent: node for agent in run.agents.values() if (node := nodes.get(agent.started))}
                # Calls that merely share a trace id, as those for a title or a check do, are no team.
                if any(agent.name or node.received for agent, node in members.items()):
                    for agent, node in members.items():
                        node.name = excerpt(agent.title)
                        yield agent.started, node


def _new_node(agent: Agent, call: Call) -> AgentNode:
    node = AgentNode(_id(agent), "", agent.source, agent.conversation)
    inputs = (message for message in reversed(call.messages) if message.role is not Role.SYSTEM)
    texts = (block.text for message in inputs for block in message.blocks if block.section is Section.HISTORY)
    node.given = next(texts, "")[:_KEPT]
    if agent.received:
        first = max(agent.received, key=lambda handover: (handover.kind == "delegation", handover.turn.tick))
        node.parent = _id(first.turn.agent)
        node.given = _text(first)[:_KEPT] or node.given
    return node


def _descend(children: dict[str | None, list[AgentNode]]) -> Iterator[AgentNode]:
    stack = children.get(None, [])[::-1]
    while stack:
        yield (node := stack.pop())
        for child in reversed(children.get(node.id, ())):
            child.depth = node.depth + 1
            stack.append(child)


def _id(agent: Agent) -> str:
    return "#".join(filter(None, (agent.source, agent.conversation, agent.name)))


def _text(handover: Handover) -> str:
    """Return what was sent, without the prompt that the receiver's code may have put around it."""
    block = handover.said if handover.kind == "message" and handover.said else handover.block
    return block.text if block else ""


def _link(handover: Handover, call: int) -> HandoverRow:
    turn, text = handover.turn, excerpt(_text(handover), _WIDTH)
    return HandoverRow(_id(turn.agent), handover.kind, handover.recorded, handover.evidence, turn.call, call, text)

"""Finding where a claim stands in a log, and inferring where each such block got it from."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ctxaudit.context import ToolResult
from ctxaudit.lineage.claims import Claim, Match, Statement, Strength
from ctxaudit.lineage.conclusions import basis_of, is_decision
from ctxaudit.lineage.graph import AgentBlock, Graph
from ctxaudit.lineage.provenance import Edge, walk_back
from ctxaudit.lineage.runs import Handover
from ctxaudit.lineage.terms import asks_whether, terms_of

_MOST_RESTATEMENTS = 20
_ARGUMENT_CHARS = 1000
_REPEATS = Edge("context", False, "repeats its input")


class BlockMention(NamedTuple):
    """A block of a chain, and how the next one follows from it."""

    search: "Search"
    node: AgentBlock
    statement: Statement
    edge: Edge = _REPEATS
    is_basis: bool = False
    """The next block was concluded from this one, and does not repeat it."""
    is_weak: bool = False
    """The next block follows this one, but may just as well have been made up."""
    sender: "BlockMention | None" = None
    """Its source, if that is already known."""

    @property
    def order(self) -> int:
        return self.node.order

    @property
    def agent(self) -> str:
        return self.node.speaker

    @property
    def sources(self) -> list["BlockMention"]:
        if self.sender:
            return [self.sender]
        if self.is_basis and self.node.kind == "tool_result":
            return []
        source = self.search.source_of(self)
        return [source] if source and source.order < self.order else []


class Search:
    """The search for one claim in one graph. `for_basis` marks a claim from which another was concluded."""

    def __init__(
        self, claim: Claim, graph: Graph, is_outdated: Callable[[AgentBlock], bool], *, for_basis: bool = False
    ) -> None:
        self.claim, self._graph, self._is_outdated, self._for_basis = claim, graph, is_outdated, for_basis
        self._matches: dict[AgentBlock, Match | None] = {}
        self._source_rank = cache(self._rank_as_source)

    def match(self, node: AgentBlock) -> Match | None:
        if node not in self._matches:
            block = node.block
            arguments = block.call.text[:_ARGUMENT_CHARS] if isinstance(block, ToolResult) and block.call else ""
            self._matches[node] = self.claim.find(block.text, f"{block.name or ''} {arguments}")
        return self._matches[node]

    def strength(self, node: AgentBlock) -> int:
        return match.strength if (match := self.match(node)) else 0

    def last_mention(self, wanted: Callable[[AgentBlock], bool]) -> BlockMention | None:
        """Return the last wanted block that makes the claim, or the one in which another agent was handed that."""
        found = [node for node in self._graph.nodes if wanted(node) and self.match(node)]
        sure = [node for node in found if self.strength(node) >= Strength.TERMS]
        end = max(sure, key=lambda it: (it.is_said, self._rank(it)), default=None)
        said = [node for node in found if node.is_said]
        for later in reversed(said[-_MOST_RESTATEMENTS:]):
            # Another agent may have carried it on in other words.
            if end and later.order > end.order and not (end.is_said and later.agent is end.agent):
                chain = walk_back(self._mention(later))
                if any(it.node is end for it in chain) and not any(it.is_basis for it in chain):
                    return self._with_receiver(later, found)
        # A claim in another script, such as Chinese, can share only its numbers with an English field.
        if end is None and not any(map(str.isascii, self.claim.terms.words)):
            end = max(found, key=lambda it: (it.is_said, it.order), default=None)
        return self._with_receiver(end, found) if end else None

    def _rank(self, node: AgentBlock) -> tuple[int, int]:
        """Rank later nodes higher. If the claim has no numbers to identify it, exact quotes rank highest."""
        return min(self.strength(node), Strength.TERMS if self.claim.terms.numbers else Strength.VERBATIM), node.order

    def _with_receiver(self, end: AgentBlock, found: list[AgentBlock]) -> BlockMention:
        """Extend a chain to the last agent that was handed its end, even if that agent did not repeat the claim."""
        for node in reversed(found):
            for handover in node.handovers:
                if self._graph.sent(handover) is end:
                    return self._mention(node)._replace(sender=self._mention(end, _edge(handover)))
        return self._mention(end)

    def _mention(self, node: AgentBlock, edge: Edge = _REPEATS) -> BlockMention:
        match = self.match(node)
        return BlockMention(self, node, match.statement if match else Statement(node.block.text), edge)

    def source_of(self, mention: BlockMention) -> BlockMention | None:
        node = mention.node
        return (self._stated_in(node) or self._concluded_from(mention)) if node.is_said else self._sender(node)

    def _concluded_from(self, said: BlockMention) -> BlockMention | None:
        """Return the input on which a new statement rests. The search goes on from there, for that input's words."""
        node, terms = said.node, self.claim.terms
        # A number or an id is given or made up. Only words can be concluded.
        if node.is_unlogged or not (self._for_basis or (terms.words and not terms.numbers)):
            return None
        if not (basis := basis_of(node, said.statement, self._graph, self._is_outdated)):
            return None
        search = Search(Claim(str(basis.statement)), self._graph, self._is_outdated, for_basis=True)
        edge = Edge("context", False, "shares words with its input" if basis.shared else "follows its latest input")
        is_weak = not self._for_basis and not is_decision(node, said.statement, terms.words, self._graph)
        return BlockMention(search, basis.node, basis.statement, edge, is_basis=True, is_weak=is_weak)

    def _stated_in(self, said: AgentBlock) -> BlockMention | None:
        """Return the latest input that states the claim, or else the first time that the agent itself did."""
        earlier = self._graph.earlier(said)
        inputs = [node for node in earlier if not node.is_said]
        best = max(filter(self._source_rank, inputs), key=self._source_rank, default=None)
        if best and (best.kind != "system" or self._may_come_from_prompt(inputs)):
            return self._mention(best)
        for node in inputs:
            if (match := self.match(node)) and self._has_same_numbers(match.statement, said):
                return self._mention(node, Edge("context", False, "has its number, in other words"))
        own = (node for node in reversed(earlier) if node.is_said and self.strength(node) >= Strength.TERMS)
        return next(map(self._mention, own), None)

    def _rank_as_source(self, node: AgentBlock) -> tuple[int, ...]:
        """Rank an input that asserts the claim, or return (). A yes-or-no question can only be a number's source."""
        match = self.match(node)
        if match is None or match.strength < Strength.TERMS:
            return ()
        is_asserted = self.claim.terms.numbers or not asks_whether(match.statement.text)
        return (node.kind != "system", *self._rank(node)) if is_asserted else ()

    def _may_come_from_prompt(self, inputs: list[AgentBlock]) -> bool:
        """Whether a system prompt can be the source. One that only lists the choices does not explain the choice."""
        has_evidence = any(node.kind in ("tool_result", "received") for node in inputs)
        terms = self.claim.terms
        return not has_evidence or bool(terms.numbers) or len(terms.words) > 2

    def _has_same_numbers(self, statement: Statement, said: AgentBlock) -> bool:
        """Whether a statement in other words is still the source: the numbers are a field, or the topic is shared."""
        if not self.claim.terms.numbers:
            return False
        match, theirs = self.match(said), terms_of(str(statement))
        if statement.field and theirs.numbers == terms_of(statement.text).all:
            return True
        return match is not None and bool((theirs.ids | theirs.words) & terms_of(str(match.statement)).all)

    def _sender(self, node: AgentBlock) -> BlockMention | None:
        """Return where an input came from: a hand-over, an earlier block that it repeats, or another agent."""
        sent = [(said, handover) for handover in node.handovers if (said := self._graph.sent(handover))]
        for said, handover in sorted(sent, key=lambda pair: self.strength(pair[0]), reverse=True):
            # What the receiver's own prompt puts around a hand-over does not come from the sender.
            if self.match(said) or handover.kind == "return" or not self.match(node):
                return self._mention(said, _edge(handover))
        earlier = (other for other in self._graph.earlier(node) if self._may_repeat(node, other))
        repeated = (self._mention(other) for other in earlier if self.strength(other) >= Strength.TERMS)
        return next(repeated, None) or self._reworded(node)

    def _reworded(self, given: AgentBlock) -> BlockMention | None:
        """Return another agent's block that states the claim, as code may reword a finding into the next prompt."""
        agent = given.agent
        if given.kind != "user" or not agent.run.is_team:
            return None
        before = [it for it in self._graph.nodes[: given.order] if it.agent.run is agent.run]
        if any(it.kind == "user" and it.block.text == given.block.text for it in before):
            return None  # The same request went to several agents.
        others = (it for it in reversed(before) if it.kind not in ("user", "system") and not it.agent.is_same(agent))
        sender = next((it for it in others if self.strength(it) >= Strength.TERMS), None)
        return self._mention(sender, Edge("message", False, "the claim reappears")) if sender else None

    @staticmethod
    def _may_repeat(node: AgentBlock, earlier: AgentBlock) -> bool:
        """Whether `node` may echo `earlier`: a tool result only its own call, others all but the system prompt."""
        if not isinstance(node.block, ToolResult):
            return earlier.kind != "system"
        return node.block.call is not None and earlier.block.content == node.block.call.content


def _edge(handover: Handover) -> Edge:
    return Edge(handover.kind, handover.recorded, handover.evidence)

"""The lineage in a log, where versions and links have to be inferred."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from itertools import pairwise

from ctxaudit.context import ToolResult, format_path
from ctxaudit.context.values import as_text
from ctxaudit.context.wording import excerpt
from ctxaudit.facts.versions import FactHistory, FactVersion, State
from ctxaudit.lineage.chain import BlockMention, Search
from ctxaudit.lineage.claims import Claim, Statement, Strength
from ctxaudit.lineage.graph import AgentBlock, Graph
from ctxaudit.lineage.log_facts import RunFacts
from ctxaudit.lineage.provenance import ChainStep, Edge, Explanation, Verdict
from ctxaudit.lineage.terms import terms_of
from ctxaudit.settings.tools import ToolSettings

_ORIGINS = {
    "user": "a user's turn",
    "system": "the system prompt",
    "received": "a hand-over",
    "answer": "an answer",
    "tool_call": "a tool call",
}


class LogLineage:
    not_found = "The claim has no source in the log: nothing {within}says it."

    def __init__(self, graph: Graph, settings: Mapping[str, ToolSettings]) -> None:
        self._graph, self._settings = graph, settings
        self._facts_of = cache(partial(RunFacts, settings=settings))

    def histories(self) -> Iterator[FactHistory]:
        for run in self._graph.runs():
            yield from RunFacts(run, self._settings).histories(self._graph)

    def last_mention(self, claim: str, agent: str | None, call: int | None) -> BlockMention | None:
        search = Search(Claim(claim), self._graph, self._is_outdated)
        return search.last_mention(lambda node: agent in (None, node.speaker) and call in (None, node.turn.call))

    def _is_outdated(self, node: AgentBlock) -> bool:
        reading = node.reading()
        return bool(reading and self._facts_of(node.agent.run).superseding(reading))

    def explain(self, chain: Sequence[BlockMention]) -> Explanation:
        origin, end, version, superseding = chain[0].node, chain[-1], None, None
        run = origin.agent.run
        if reading := origin.reading():
            version = _cited_version(chain, self._facts_of(run).shown_by(reading))
            by = self._facts_of(run).superseding(reading, version)
            superseding = self._graph.node(by.agent, by.result) if by else None
        outdated = superseding is not None and superseding.order < end.order
        weak = next((place for place, link in enumerate(chain) if link.is_weak), None)
        # A weak link is worth showing only where it leads to an outdated result.
        if weak is not None and not outdated:
            return self.explain(chain[weak + 1 :])
        verdict, summary = _verdict(origin, _author(chain), is_weak=weak is not None)
        superseded_by = None
        if superseding:
            newer = self._facts_of(run).successor(version) if version else None
            statement = Statement(as_text(newer.value), newer.field) if newer else Statement(superseding.block.text)
            superseded_by = _step(superseding, statement, newer, None)
            when = "already outdated" if outdated else "current then, and is outdated now"
            cause = f"{excerpt(superseding.block.name or 'a result')} in {_place(superseding)}"
            news = f"has {excerpt(str(statement))}" if newer else "supersedes it"
            summary += f" That was {when}: {cause} {news}."
        edges = [None, *(link.edge for link in chain[:-1])]
        steps = [_step(link.node, link.statement, version, edge) for link, edge in zip(chain, edges, strict=True)]
        in_run = (node for node in self._graph.nodes if node.agent.run is run)
        holders = (node.speaker for node in in_run if end.search.strength(node) >= Strength.TERMS)
        return Explanation(verdict, summary, steps, outdated, superseded_by, holders)


def _author(chain: Sequence[BlockMention]) -> AgentBlock | None:
    """Return the block in which an agent came up with the claim, or None if an input states it."""
    conclusions = [after.node for before, after in pairwise(chain) if before.is_basis]
    if conclusions:
        return conclusions[-1]
    return chain[0].node if chain[0].node.is_said else None


def _verdict(origin: AgentBlock, author: AgentBlock | None, *, is_weak: bool) -> tuple[Verdict, str]:
    """Return the verdict and its sentence, leaving aside whether the origin was outdated."""
    tool = excerpt(origin.block.name or "a tool") if isinstance(origin.block, ToolResult) else "a tool"
    source = f"{_ORIGINS.get(origin.kind, f'a result of {tool}')} in {_place(origin)}"
    if author is None:
        return "sourced", f"It comes from {source}."
    if author is origin and origin.is_unlogged:
        reason = f"{excerpt(origin.speaker)} returned it after its transcript ends"
    elif author is origin:
        reason = f"it first appears in {_place(origin)}, and no input states it"
    elif is_weak:
        reason = f"it is new in {_place(author)}, whose input began as {source}"
    else:
        conclusion = f"it was concluded in {_place(author)}, going back to {source}"
        return "concluded", f"No source in the log states it: {conclusion}."
    return "no-source", f"The claim has no source in the log: {reason}."


def _place(node: AgentBlock) -> str:
    is_named = node.agent.name or node.agent.run.is_team
    return f"call {node.turn.call}" + (f" ({excerpt(node.speaker)})" if is_named else "")


def _cited_version(chain: Sequence[BlockMention], shown: list[FactVersion]) -> FactVersion | None:
    """Return the version that a chain rests on, out of those that its origin shows."""
    statement = chain[0].statement

    def rank(version: FactVersion) -> tuple[bool, bool]:
        # Where several records have the same value, the claim is about the one whose id stands beside it.
        entity = terms_of(version.entity)
        return entity.ids | entity.numbers <= terms_of(statement.around).all, version.state is State.ARCHIVED

    cited = max((version for version in shown if _states(statement, version)), key=rank, default=None)
    # A conclusion may rest on any field of the result that it was drawn from.
    if any(link.is_basis for link in chain) and not (cited and cited.state is State.ARCHIVED):
        return next((version for version in shown if version.state is State.ARCHIVED), cited)
    return cited


def _states(statement: Statement, version: FactVersion) -> bool:
    if statement.field and version.field.rpartition(".")[2] != statement.field:
        return False
    value, stated = terms_of(as_text(version.value)).all, terms_of(statement.text).all
    return stated <= value if statement.field else bool(value) and value <= stated


def _step(node: AgentBlock, statement: Statement, version: FactVersion | None, edge: Edge | None) -> ChainStep:
    is_from_agent = node.kind == "user" and edge is not None and edge.kind != "context"
    return ChainStep(
        kind="received" if is_from_agent else node.kind,
        agent=node.speaker,
        text=str(statement),
        tool=None if node.kind == "answer" else node.block.name or None,
        source=node.agent.source,
        call=node.turn.call,
        path=format_path(node.block.path) if node.message else None,
        time=node.time,
        version=version.ref if version else None,
        state=version.state if version else None,
        edge=edge,
    )

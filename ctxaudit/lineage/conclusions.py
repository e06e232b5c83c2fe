"""Finding the input from which an agent concluded something that no input states."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from ctxaudit.lineage.claims import Statement, statements
from ctxaudit.lineage.graph import AgentBlock, Graph
from ctxaudit.lineage.terms import clauses, gives_reason, terms_of

_MOST_INPUTS = 50
_SEARCHED_CHARS = 20_000
_LONGEST_RECORD = 1000


class Basis(NamedTuple):
    """The statement in an input from which a conclusion was probably drawn."""

    node: AgentBlock
    statement: Statement
    shared: frozenset[str]
    """The terms that the conclusion has in common with it."""


def basis_of(
    said: AgentBlock, statement: Statement, graph: Graph, is_outdated: Callable[[AgentBlock], bool]
) -> Basis | None:
    """Return the input that has most in common with a conclusion, or else a hand-over or the record just read.

    Of hand-overs that are equally alike, one that rests on an outdated result is the likelier cause of a fault.
    """
    inputs, sentence = _inputs(said, graph), terms_of(str(statement)).all

    def candidates() -> Iterator[tuple[tuple[int, ...], Basis]]:
        for node in inputs[:_MOST_INPUTS]:
            sent = [it for it in map(graph.sent, node.handovers) if it]
            for source in sent or [node]:
                result = next((it for it in graph.earlier(source) if it.kind == "tool_result"), None) if sent else None
                read = terms_of(result.block.text[:_SEARCHED_CHARS] if result else "").all
                outdated = result is not None and is_outdated(result)
                for one in statements(source.block.text[:_SEARCHED_CHARS]):
                    value, shared = terms_of(one.text), terms_of(str(one)).all & sentence
                    # A long text, such as a file or a page, shares some word with anything, so it must share more.
                    is_record = one.field or len(source.block.text) < _LONGEST_RECORD
                    is_latest = node is inputs[0] and ": " in str(one)
                    is_related = is_latest or sentence & value.all if is_record else len(shared) > len(sentence) / 2
                    if sent or is_related:
                        likeness = len(shared - value.ids), len(shared)
                        weight = *likeness, outdated, node.order, len(value.all & read), not value.ids
                        yield weight, Basis(node, one, shared)

    best = max(candidates(), key=lambda candidate: candidate[0], default=None)
    return best[1] if best else None


def is_decision(said: AgentBlock, statement: Statement, words: frozenset[str], graph: Graph) -> bool:
    """Whether the claim's `words` are a decision based on an input, and not an invented detail.

    A decision is a tool call, comes with a reason, answers what was asked, or stands alone. An invented detail is
    usually added to a restatement of the latest input.
    """
    if said.kind == "tool_call" or gives_reason(statement.text):
        return True
    prompts = [it for it in graph.earlier(said) if it.kind in ("system", "user")]
    prompts += [it for agent in said.turn.heard for it in graph.by_agent.get(agent, ()) if it.kind == "user"]
    if any(len(words & terms_of(one).words) >= len(words) / 2 for one in _clauses(prompts[:_MOST_INPUTS])):
        return True
    given = terms_of(" ".join(_clauses(_inputs(said, graph)[:1])))
    rest = [terms for terms in map(terms_of, _clauses([said])) if words.isdisjoint(terms.words)]
    return not any(terms.numbers & given.numbers or terms.words & given.words for terms in rest)


def _inputs(said: AgentBlock, graph: Graph) -> list[AgentBlock]:
    return [node for node in graph.earlier(said) if node.kind in ("tool_result", "received")]


def _clauses(nodes: Sequence[AgentBlock]) -> Iterator[str]:
    return (
        clause for it in nodes for one in statements(it.block.text[:_SEARCHED_CHARS]) for clause in clauses(str(one))
    )

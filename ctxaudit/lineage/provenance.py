"""The chain behind a claim, and the walk that finds it. Logs and ledgers are both read as a `Lineage`."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from typing import Literal, NamedTuple, Protocol, Self, TypeVar

from msgspec import Struct

from ctxaudit.facts.versions import FactHistory, State

Verdict = Literal["sourced", "outdated", "concluded", "no-source", "not-found"]


class Edge(Struct, frozen=True):
    """How a step follows from the one before."""

    kind: str
    """`delegation`, `return` or `message` between agents; `context` within one; `depends-on` in a ledger."""
    recorded: bool
    """True if ids show the link, and False if it is inferred from content."""
    evidence: str


class ChainStep(Struct, frozen=True, kw_only=True):
    """One place where an agent was given a claim or made it."""

    kind: str
    """`tool_result`, `user`, `system`, `received`, `tool_call`, `answer`, or a ledger's `entry`."""
    agent: str
    text: str
    tool: str | None = None
    source: str
    call: int | None = None
    path: str | None = None
    """Where it lies in the call's request. None if it is in the reply."""
    time: datetime | None = None
    version: str | None = None
    """The version of a fact that this step shows or rests on, such as `sku A-100.in_stock@v1`."""
    state: State | None = None
    """The state of that version at the end of the log."""
    edge: Edge | None = None
    """None for the origin."""


class Mention(Protocol):
    """A place where a claim stands: a block of a log, or an entry of a ledger."""

    @property
    def order(self) -> int:
        """Its position in the log or ledger."""

    @property
    def agent(self) -> str | None: ...

    @property
    def sources(self) -> Iterable[Self]:
        """The earlier mentions that it follows from. A ledger records them, and in a log they are inferred."""


M = TypeVar("M", bound=Mention)


class Explanation(NamedTuple):
    """What a chain of mentions shows. Only its summary is masked."""

    verdict: Verdict
    """The verdict, leaving aside whether the origin was outdated."""
    summary: str
    steps: Sequence[ChainStep]
    outdated: bool
    superseded_by: ChainStep | None
    holders: Iterable[str]
    """The agents that were given the claim or made it, in the chain or not."""


class Lineage(Protocol[M]):
    """The history of the facts and claims in one log or ledger."""

    not_found: str
    """The sentence for a claim that has no mention. `{within}` is filled in if only a part was searched."""

    def histories(self) -> Iterator[FactHistory]:
        """Yield the history of each fact, with the holders of each version."""

    def last_mention(self, claim: str, agent: str | None, call: int | None, /) -> M | None:
        """Return the last place that makes a claim, within that agent and call if they are given."""

    def explain(self, chain: Sequence[M]) -> Explanation:
        """Describe the mentions that `walk_back` returned."""


def walk_back(end: M) -> list[M]:
    """Return a mention and all that it follows from, the origin first."""
    found, waiting = {end.order: end}, [end]
    while waiting:
        new = {source.order: source for source in waiting.pop().sources if source.order not in found}
        found |= new
        waiting += new.values()
    return [found[order] for order in sorted(found)]

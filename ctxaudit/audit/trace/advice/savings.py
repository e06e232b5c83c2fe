"""What each change would save over some logs, and the best of them as advice."""

from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.audit.trace.advice.replay import ReplayRow
from ctxaudit.audit.trace.advice.wording import AdviceKind, Proposal, Reader, explain
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import excerpt

_MOST_ADVICE = 5
_LEAST_SHARE = 0.005
"""A change that saves less of the bill than this is not worth a line."""
_FEWEST_OFFERS = 20
"""A tool counts as unused once this many calls have offered it."""
_NAMED_TOOLS = 8


class Advice(NamedTuple):
    """One change. Its saving in US dollars is net of the cache, and holds if no other change is made."""

    kind: AdviceKind
    problem: str
    change: str
    assumes: str
    saving: float
    calls: int
    """The calls that it makes cheaper."""
    source: str
    call: int
    """With `source`, the call on which it saves the most."""


class Saving(Struct, gc=False):
    dollars: float = 0.0
    calls: int = 0
    largest: tuple[float, str, int] = (0.0, "", 0)
    """The most that it saves on one call, with that call's file and number."""

    def add(self, amounts: Iterable[tuple[ReplayRow, float]]) -> None:
        for row, amount in amounts:
            self.dollars += amount
            self.calls += amount > 0
            if amount >= self.largest[0]:
                self.largest = max(self.largest, (amount, row.source, row.call))


class Savings(Struct):
    """The net saving of each change. What a change costs in one log is set against what it saves in another."""

    by_proposal: dict[Proposal, Saving] = {}
    called: set[str] = set()
    """The names of the tools that were called."""
    members: dict[str, set[str]] = {}
    """The names of the tools that go with each tool or MCP server that is proposed as unused."""
    before_breakpoint: set[str] = set()
    """How to end each needless change that would defeat a new breakpoint. Its saving holds only with these made."""

    def record(self, proposal: Proposal, saving: Saving) -> None:
        known = self.by_proposal.setdefault(proposal, Saving())
        known.dollars += saving.dollars
        known.calls += saving.calls
        known.largest = max(known.largest, saving.largest)

    def add(self, other: "Savings") -> None:
        for proposal, saving in other.by_proposal.items():
            self.record(proposal, saving)
        self.called |= other.called
        self.before_breakpoint |= other.before_breakpoint
        for subject, names in other.members.items():
            self.members.setdefault(subject, set()).update(names)

    def advice(self, cost: float) -> list[Advice]:
        """Return the changes that save the most of a bill of `cost` dollars, the largest saving first."""
        ranked = sorted(self._candidates(), key=lambda entry: (-entry[1].dollars, entry[0]))
        best: dict[object, Advice] = {}
        for proposal, saving in ranked:
            # Two limits for compaction, or two places for a breakpoint, are alternatives.
            key = proposal[:2] if proposal.kind in ("compact-earlier", "breakpoint") else proposal
            if key not in best and saving.dollars > cost * _LEAST_SHARE:
                problem, change, assumes = map(mask, explain(proposal))
                if proposal.kind == "breakpoint":
                    change = " ".join([*sorted(self.before_breakpoint), change])
                _, source, call = saving.largest
                best[key] = Advice(proposal.kind, problem, change, assumes, saving.dollars, saving.calls, source, call)
        return list(best.values())[:_MOST_ADVICE]

    def _is_unused(self, subject: str) -> bool:
        """Return whether no log called a tool or server. Logs that show no tool call at all prove nothing."""
        return bool(self.called) and self.called.isdisjoint(self.members[subject])

    def _candidates(self) -> list[tuple[Proposal, Saving]]:
        """Return the proposals, with those for tools that no log called joined into one for each reader."""
        candidates, unused = [], dict[Reader, dict[str, Saving]]()
        for proposal, saving in self.by_proposal.items():
            if proposal.kind != "unused-tools":
                candidates.append((proposal, saving))
            elif saving.calls >= _FEWEST_OFFERS and self._is_unused(proposal.subject):
                unused.setdefault(proposal.reader, {})[proposal.subject] = saving
        for reader, tools in unused.items():
            names = sorted(tools, key=lambda name: (-tools[name].dollars, name))
            listed = ", ".join(f"`{excerpt(name)}`" for name in names[:_NAMED_TOOLS])
            listed += f" and {len(names) - _NAMED_TOOLS} more that no call used" if len(names) > _NAMED_TOOLS else ""
            total = Saving(sum(one.dollars for one in tools.values()), max(one.calls for one in tools.values()))
            total.largest = max(one.largest for one in tools.values())
            candidates.append((Proposal("unused-tools", reader, listed), total))
        return candidates

"""Finding the agents of a run that act on different versions of a fact."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from ctxaudit.context import ToolDefinition
from ctxaudit.lineage.runs import Agent, Handover, Reading, TeamRun, Turn
from ctxaudit.settings.tools import ToolSettings
from ctxaudit.stale.changes import Difference, Outdating
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.prose import mentions, written
from ctxaudit.stale.tracker import Tracker

_SEARCHED_CHARS = 20_000
_MOST_FOLLOWED = 24
"""How many of the latest changes, and of the latest readings of one thing, each turn is checked against."""


class RunTracker:
    """Tracks which of a run's readings are outdated, whichever agent read them."""

    def __init__(self, readings: Sequence[Reading], settings: Mapping[str, ToolSettings]) -> None:
        self.tools: dict[str | None, ToolDefinition] = {}
        """The first definition of each tool."""
        for tools in {id(reading.tools): reading.tools for reading in readings}.values():
            self.tools = {tool.name: tool for tool in tools} | self.tools
        self.readings_fed = 0
        self.readings: dict[Observation, Reading] = {}
        self.changes: dict[Reading, Outdating] = {}
        """What outdated each outdated reading, in the order in which that happened."""
        self._tracker = Tracker(list(self.tools.values()), settings)
        self._by_subject: dict[Hashable, list[Reading]] = {}
        self.feed(readings)

    def feed(self, readings: Iterable[Reading]) -> None:
        for reading in readings:
            self.readings_fed += 1
            if observation := self._tracker.feed_result(reading.result, self.readings_fed, reading.time):
                self.readings[observation] = reading
                for subject in _subjects(observation):
                    self._by_subject.setdefault(subject, []).append(reading)
                self.changes.update((self.readings[it.old], it) for it in self._tracker.latest_changes)

    def knows_of(self, change: Outdating, turn: Turn) -> bool:
        """Whether a change, or any later reading of the same thing, had reached an agent by that turn."""
        by = self.readings[change.by]
        related = (it for subject in _subjects(change.old) for it in self._by_subject[subject][-_MOST_FOLLOWED:])
        return by.had_reached(turn) or any(it.tick > by.tick and it.had_reached(turn) for it in related)


def _subjects(observation: Observation) -> list[Hashable]:
    return [*(record.id for record in observation.records), (observation.tool, *observation.scope.values())]


def tracker_of(run: TeamRun, settings: Mapping[str, ToolSettings]) -> RunTracker:
    """Return a run's tracker, brought up to date. A new tool changes how all results are read, so it starts afresh."""
    if tracker := run.tracker:
        new = list(islice(reversed(run.readings.values()), len(run.readings) - tracker.readings_fed))
        if all(tool.name in tracker.tools for reading in new for tool in reading.tools):
            tracker.feed(reversed(new))
            return tracker
    run.tracker = RunTracker(list(run.readings.values()), settings)
    return run.tracker


def carries(handover: Handover, reading: Reading, value: object) -> bool:
    """Whether a hand-over quotes a value that its sender had from a reading."""
    block = handover.said or handover.block
    return block is not None and reading.had_reached(handover.turn) and quotes(block.text, value)


def quotes(text: str, value: object) -> bool:
    word, lower = written(value), text[:_SEARCHED_CHARS].lower()
    return word in lower and mentions(lower, word)


class Divergence(NamedTuple):
    """Two agents that hold different versions of a fact. The one `behind` has only the `old` reading."""

    change: Outdating
    differences: list[Difference]
    old: Reading
    new: Reading
    behind: Agent
    ahead: Agent
    handover: Handover | None = None
    """The hand-over that gave the old value to the agent behind, if that agent did not read it itself."""

    @property
    def identity(self) -> str:
        return f"{self.old.result.text}\0{self.new.result.text}"


def divergences(turn: Turn, tracker: RunTracker) -> Iterator[Divergence]:
    """Yield the divergences in which a turn's agent takes part."""
    agent = turn.agent
    for old, change in reversed(list(islice(reversed(tracker.changes.items()), _MOST_FOLLOWED))):
        differences = [difference for difference in change.differences if difference.field]
        if not differences or change.old.on_files:
            continue
        new = tracker.readings[change.by]
        if any((it.old, it.new) == (old.agent.title, new.agent.title) for it in differences):
            continue  # The values are the agents' own names, as from a tool that says who is calling.
        carriers = (handover for handover in agent.handovers for it in differences if carries(handover, old, it.old))
        if tracker.knows_of(change, turn):
            if new.had_reached(turn) and _is_left_behind(change, old, new, tracker):
                yield Divergence(change, differences, old, new, old.agent, new.agent)
        elif agent.is_same(new.agent):
            continue
        elif agent in old.readers:
            yield Divergence(change, differences, old, new, agent, new.agent)
        elif handover := next(carriers, None):
            yield Divergence(change, differences, old, new, agent, new.agent, handover)


def _is_left_behind(change: Outdating, old: Reading, new: Reading, tracker: RunTracker) -> bool:
    """Whether the first reader's work rests on the old value, with nothing in the run to explain the new one."""
    first, second = old.agent, new.agent
    saw_both = second.as_sent and second in old.readers
    if saw_both or first.is_same(second) or change.by.writes or new.asked_at > old.tick:
        return False
    # An agent that is waiting for another's answer has yet to act, and may well be told.
    return not first.delegated and first.latest is not None and not tracker.knows_of(change, first.latest)


def note_unsettled(found: Divergence, tracker: RunTracker) -> bool:
    """Record which agents have yet to be told of a change, and return whether the change is newly recorded."""
    unsettled = found.behind.run.unsettled
    known = unsettled.get(found.old)
    holders = dict.fromkeys([*(known[1] if known else found.old.readers), found.behind])
    behind = [it for it in holders if not (it.latest and tracker.knows_of(found.change, it.latest))]
    unsettled[found.old] = found.identity, behind
    if len(unsettled) > _MOST_FOLLOWED:  # The oldest finding can then no longer be withdrawn.
        del unsettled[next(iter(unsettled))]
    return known is None


def settled_by(turn: Turn, tracker: RunTracker) -> Iterator[str]:
    """Yield the identity of each divergence whose last uninformed agent has been told by this turn."""
    unsettled = turn.agent.run.unsettled
    for old, (identity, behind) in list(unsettled.items()):
        change = tracker.changes.get(old)
        if change and any(map(turn.agent.is_same, behind)) and tracker.knows_of(change, turn):
            behind[:] = [it for it in behind if not it.is_same(turn.agent)]
            if not behind:
                del unsettled[old]
                yield identity

"""The versions of each fact that the tool results of a run show, and which agents received them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial

from ctxaudit.context import format_path
from ctxaudit.context.values import as_count, as_text, as_time
from ctxaudit.context.wording import excerpt
from ctxaudit.facts.versions import FactHistory, FactVersion, Receipt, State
from ctxaudit.lineage.divergence import RunTracker, carries
from ctxaudit.lineage.graph import AgentBlock, Graph
from ctxaudit.lineage.runs import Agent, Handover, Reading, TeamRun
from ctxaudit.settings.tools import ToolSettings
from ctxaudit.stale.names import spelling, terms
from ctxaudit.stale.observation import Observation

_REVISION_FIELDS = ("version", "revision", "rev")
_UPDATE_TIME_WORDS = frozenset({"updated", "modified"})


class RunFacts:
    """The facts of one run. Each new value that a tool returns for a fact starts a new version."""

    def __init__(self, run: TeamRun, settings: Mapping[str, ToolSettings]) -> None:
        tracker = RunTracker(list(run.readings.values()), settings)
        if (ordered := _oldest_first(tracker.readings)) != list(tracker.readings.values()):
            tracker = RunTracker(ordered, settings)
        self._run, self._tracker = run, tracker
        self._readings: dict[int, list[Reading]] = {}
        """The readings that show each version, by the version's `id`."""

    @cached_property
    def _histories(self) -> dict[tuple[str, str], FactHistory]:
        histories: defaultdict[tuple[str, str], FactHistory] = defaultdict(FactHistory)
        run = self._run.id or next(iter(self._run.agents.values())).conversation
        for observation, reading in self._tracker.readings.items():
            first_seen = partial(
                FactVersion,
                run=run,
                agent=reading.agent.title,
                tool=reading.result.name or "",
                source=reading.agent.source,
                call=reading.call,
                path=format_path(reading.result.path),
                time=reading.time,
            )
            for fact in observation.facts():
                history = histories[fact.entity, fact.field]
                if not history or history[-1].value != fact.value:
                    if history:
                        history[-1].state, history[-1].until = State.ARCHIVED, reading.time
                    number = len(history) + 1
                    history.append(first_seen(entity=fact.entity, field=fact.field, value=fact.value, version=number))
                latest, by = history[-1], self._invalidating(reading, fact.entity)
                latest.state, latest.until = (State.INVALIDATED, by.time) if by else (State.ACTIVE, None)
                self._readings.setdefault(id(latest), []).append(reading)
        return histories

    def histories(self, graph: Graph) -> Iterator[FactHistory]:
        """Yield the history of each fact, with the holders of each version."""
        receipts = _Receipts([node for agent in self._run.agents.values() for node in graph.by_agent.get(agent, ())])
        # Facts that the same results show have the same holders, unless hand-overs quote some of them.
        alike: dict[tuple[tuple[Reading, ...], ...], FactHistory] = {}
        for history in self._histories.values():
            readings = tuple(tuple(self._readings[id(version)]) for version in history)
            if receipts.by_informant or alike.setdefault(readings, history) is history:
                history.assign_holders([receipts.of(it.value, own) for it, own in zip(history, readings, strict=True)])
            else:
                for version, known in zip(history, alike[readings], strict=True):
                    version.held_by = known.held_by
            yield history

    def shown_by(self, reading: Reading) -> list[FactVersion]:
        versions = (version for history in self._histories.values() for version in history)
        return [version for version in versions if reading in self._readings[id(version)]]

    def successor(self, version: FactVersion) -> FactVersion | None:
        return self._histories[version.entity, version.field].successor(version)

    def superseding(self, reading: Reading, version: FactVersion | None = None) -> Reading | None:
        """Return the reading that superseded one version in a reading, or with none given, any part of it."""
        if (change := self._tracker.changes.get(reading)) is None:
            return None
        if version is None:
            return self._tracker.readings[change.by]
        if successor := self.successor(version):
            return self._readings[id(successor)][0]
        return self._invalidating(reading, version.entity)

    def _invalidating(self, reading: Reading, entity: str) -> Reading | None:
        """Return the later result that changed an entity without giving its new values."""
        change = self._tracker.changes.get(reading)
        return self._tracker.readings[change.by] if change and change.doubts(entity) else None


class _Receipts:
    """An index of the blocks through which the agents of a run can have received a value."""

    def __init__(self, nodes: list[AgentBlock]) -> None:
        self._by_content = {(node.agent, node.turn.tick, node.block.content): node for node in nodes}
        self.by_informant: defaultdict[Agent, list[tuple[AgentBlock, Handover]]] = defaultdict(list)
        for node in nodes:
            for handover in node.handovers:
                for informant in {handover.turn.agent, *handover.turn.heard}:
                    self.by_informant[informant].append((node, handover))

    def of(self, value: object, readings: Sequence[Reading]) -> Iterator[Receipt]:
        """Yield a receipt for each agent that read a value, and each that had it quoted by one who knew it."""
        first_readings: dict[Agent, Reading] = {}
        for reading in readings:
            for reader, tick in reading.readers.items():
                first_readings.setdefault(reader, reading)
                if node := self._by_content.get((reader, tick, reading.result.content)):
                    yield _receipt(node, "read")
        for reader, reading in first_readings.items():
            for node, handover in self.by_informant.get(reader, ()):
                if carries(handover, reading, value):
                    yield _receipt(node, f"from {excerpt(handover.turn.agent.title)}")


def _receipt(node: AgentBlock, via: str) -> Receipt:
    return Receipt(node.order, node.agent.title, via, node.turn.call, node.time)


def _oldest_first(readings: Mapping[Observation, Reading]) -> list[Reading]:
    """Return the readings in log order, except that those of one record are sorted by its own revision field.

    A later read may have got an older copy, as from a cache or a replica.
    """
    logged = list(readings.values())
    by_record: defaultdict[tuple[str, str], list[tuple[float, int]]] = defaultdict(list)
    for place, observation in enumerate(readings):
        if observation.records and (found := _revision(observation.records[0].fields)):
            name, revision = found
            by_record[observation.records[0].entity, name].append((revision, place))
    ordered = logged.copy()
    for revisions in by_record.values():
        for (_, place), (_, taken_from) in zip(revisions, sorted(revisions), strict=True):
            ordered[place] = logged[taken_from]
    return ordered


def _revision(fields: Mapping[str, object]) -> tuple[str, float] | None:
    """Return the name and value of the first field that counts or dates a record's changes."""
    for name, value in fields.items():
        if spelling(name) in _REVISION_FIELDS and (count := as_count(as_text(value).removeprefix("v"))) is not None:
            return name, count
        if not _UPDATE_TIME_WORDS.isdisjoint(terms(name)) and (moment := as_time(value)):
            return name, moment.timestamp()
    return None

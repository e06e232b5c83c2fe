"""Keeping every run of a log, in bounded memory."""

import sys
from collections.abc import Hashable, Iterator

from ctxaudit.flow.store import Index, Table
from ctxaudit.lineage.runs import TeamRun, Turn

_TEAMS = 0
"""The one key under which `_teams` holds the numbers of all runs of several agents."""
_SIZE_WITH_TRACKER = 3
"""A tracker takes about twice the memory of the run that it has parsed."""


class RunStore:
    """Finds runs by their keys and turns by their ids. An idle run may move to disk, and comes back as a copy."""

    def __init__(self) -> None:
        self._active: dict[int, tuple[TeamRun, int]] = {}
        """Runs by number, each with the tick of its last use, the least recent first."""
        self._idle: Table[int, TeamRun] = Table()
        self._number_by_key: Table[Hashable, int] = Table()
        self._key_by_id: Table[str, Hashable] = Table()
        self._teams = Index()
        self._tick = 0

    def advance(self, tick: int, *, idle_before: int) -> None:
        """Start on a new call. The caller must hold no object of a run that was last used before `idle_before`."""
        self._tick = tick
        while self._active and next(iter(self._active.values()))[1] < idle_before:
            run, _ = self._active.pop(next(iter(self._active)))
            self._idle.put(run.number, run, run.size * (_SIZE_WITH_TRACKER if run.tracker else 1))

    def get(self, key: Hashable) -> TeamRun | None:
        number = self._number_by_key.get(key)
        if number is None:
            return None
        run = self._active[number][0] if number in self._active else self._idle.pop(number)
        return run and self._use(run)

    def add(self, run: TeamRun) -> TeamRun:
        for key in run.keys:
            self._number_by_key.put(key, run.number)
        return self._use(run)

    def join(self, run: TeamRun, other: TeamRun) -> None:
        """Make `other` a part of `run`, which is then a team. They may be the same run."""
        if run is not other:
            run.absorb(other)
            del self._active[other.number]
            if other.is_team:
                self._teams.remove(other.number, [_TEAMS])
            for key in other.keys:
                self._number_by_key.put(key, run.number)
        if not run.is_team:
            self._teams.add(run.number, [_TEAMS])
        self._use(run).is_team = True

    def index_turn(self, turn_id: str, turn: Turn) -> None:
        turn.agent.run.by_id[turn_id] = turn
        self._key_by_id.put(turn_id, next(iter(turn.agent.run.keys)))

    def turn(self, near: TeamRun, turn_id: str | None) -> Turn | None:
        """Return the turn with an id. The run `near` comes first, as some servers number ids afresh in each run."""
        if not turn_id:
            return None
        if turn_id in near.by_id:
            return near.by_id[turn_id]
        key = self._key_by_id.get(turn_id)
        run = None if key is None else self.get(key)
        return run.by_id[turn_id] if run else None

    def teams(self) -> Iterator[TeamRun]:
        """Yield the runs of several agents, the oldest first."""
        for number in sorted(self._teams.latest(_TEAMS, sys.maxsize)):
            if run := self._active[number][0] if number in self._active else self._idle.get(number):
                yield run

    def _use(self, run: TeamRun) -> TeamRun:
        self._active.pop(run.number, None)
        self._active[run.number] = run, self._tick
        return run

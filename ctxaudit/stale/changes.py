"""How one result is outdated by a later one."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from msgspec import Struct

from ctxaudit.stale.compare import Unequal
from ctxaudit.stale.observation import Observation


class Cause(StrEnum):
    REREAD = "reread"
    WRITE = "write"
    SIDE_EFFECT = "side-effect"
    """A write to something else used up a balance or a stock that the result shows."""
    MEMBERSHIP = "membership"
    """A list that it shows gained or lost a member."""
    FILE = "file"
    COMMIT = "commit"
    SCREEN = "screen"
    CONFLICT = "conflict"
    """Another tool disagrees and no write explains it, so that either may be the wrong one."""


class Difference(Struct, frozen=True):
    entity: str
    field: str
    old: Any
    new: Any


class Outdating(Struct, eq=False):
    old: Observation
    by: Observation
    cause: Cause
    differences: tuple[Difference, ...] = ()
    """Empty where the new values are not known."""
    entity: str = ""
    """The name of the entity, or the path of the file, that changed."""
    guessed: bool = False
    """Whether it rests on names alone, and not on values, ids or paths."""
    replacement: Observation | None = None
    """A later result that shows all that the old one does."""
    told_by: Observation | None = None
    """The result that gave the new values, where that came after `by`."""

    def doubts(self, entity: str) -> bool:
        """Return whether any field of an entity may have changed, as the new values are not known."""
        return not self.differences and self.entity in ("", entity)


def about(entity: str, found: Iterable[Unequal]) -> tuple[Difference, ...]:
    return tuple(Difference(entity, *unequal) for unequal in found)

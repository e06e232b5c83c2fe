"""Keeps earlier results under the ids, paths or words by which a later one finds them."""

from collections.abc import Hashable, Iterable
from typing import Generic, TypeVar

from msgspec import Struct

from ctxaudit.stale.observation import Observation

T = TypeVar("T")


class View(Struct, Generic[T], eq=False):
    """One thing that a result shows, such as a record or a file. `seen` is the result, and `shown` the thing."""

    seen: Observation
    shown: T
    is_stale: bool = False
    """Whether it is known to be outdated, so that it need not be compared again."""


class CurrentResults(Generic[T]):
    def __init__(self, limit: int = 64) -> None:
        self._limit = limit
        """How many results about one thing a new result is compared with, so that the work stays linear."""
        self._views: dict[Hashable, list[View[T]]] = {}

    def add(self, view: View[T], *keys: Hashable) -> None:
        for key in keys:
            self._views.setdefault(key, []).append(view)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._views

    def find(self, key: Hashable, asker: Observation) -> list[View[T]]:
        """Return the views that are not stale, oldest first. If there are too many, set `asker.limit_reached`."""
        views, found = self._views.get(key, []), list[View[T]]()
        while views and len(found) <= self._limit:
            view = views.pop()
            if not (view.is_stale or view.seen.is_repeated):
                found.append(view)
        found.reverse()
        views += found
        if len(found) > self._limit:
            asker.limit_reached = f"only the latest {self._limit} results about one thing are compared"
        return found[-self._limit :]

    def find_any(self, keys: Iterable[Hashable], asker: Observation) -> list[View[T]]:
        return list(dict.fromkeys(view for key in keys if key in self._views for view in self.find(key, asker)))

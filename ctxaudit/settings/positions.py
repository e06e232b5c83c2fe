"""`[positions."MODEL"]`: where in a context a model misses things, as `blindtest` measured it."""

from typing import Annotated

from msgspec import Meta

from ctxaudit.settings.table import Positive, SettingsTable

Depth = Annotated[float, Meta(ge=0, le=1)]
"""A place in the messages, from 0 at their start to 1 at their end."""
DepthRanges = tuple[tuple[Depth, Depth], ...]


class PositionProfile(SettingsTable, frozen=True):
    length: Positive
    """The tokens of the context in which it was measured."""
    weak: DepthRanges
    """The ranges of depth at which the model did worse. There are none if position made no difference."""

    def __post_init__(self) -> None:
        if any(start >= end for start, end in self.weak):
            raise ValueError("a range in `weak` has to start before it ends")

    def weak_at(self, tokens: int) -> DepthRanges | None:
        """Return the weak ranges in a context of this size, or None if the measurement says nothing of it.

        Recall falls as contexts grow. So weak ranges apply from half the measured length upwards, and a measurement
        that found none applies up to twice its length.
        """
        if self.weak:
            return self.weak if 2 * tokens >= self.length else ()
        return () if tokens <= 2 * self.length else None

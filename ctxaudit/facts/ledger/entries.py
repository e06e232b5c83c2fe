"""The records that a ledger stores and returns. Each is an immutable copy from the moment of reading."""

import re
from datetime import datetime
from typing import Annotated, Literal

from msgspec import Meta, Struct, json

from ctxaudit.facts.versions import Fact, State

Scope = Literal["environment", "shared", "private"]
Action = Literal[
    "written", "confirmed", "chosen", "published", "replaced", "expired", "invalidated", "flagged", "ended", "served"
]

CURRENT = (State.ACTIVE, State.NEEDS_VERIFICATION)
"""At most one version of a fact is in one of these states."""
REFERENCE = re.compile(r"(?P<key>.+)@(?P<kind>v|draft)(?P<number>[0-9]{1,18})")


class SourceRef(Struct, frozen=True):
    """The agent that vouches for a value, and its evidence."""

    agent: str
    input_version: str
    """What the agent read: a version in this ledger, or anything outside it, such as a tool call's id."""
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None


class Source(Struct, frozen=True):
    """Who wrote an entry, with which tool, and when."""

    tool: str | None = None
    agent: str | None = None
    time: datetime | None = None


class Entry(Struct, frozen=True):
    """A draft or a published version, as the ledger stores it."""

    fact: Fact
    number: int
    """Counts from 1 for each key. A draft has 0."""
    state: State
    source: Source
    id: int
    scope: Scope
    depends_on: tuple[str, ...] = ()
    valid_until: datetime | None = None
    priority: int = 0
    task: str | None = None
    source_ref: SourceRef | None = None
    published: datetime | None = None
    confirmed_by: tuple[str, ...] = ()
    overrules: tuple[str, ...] = ()
    """The versions against which a decision chose this draft."""
    conflicts: tuple[str, ...] = ()
    """For a draft, the entries in which another source gives another value."""
    pending: bool = False
    """Whether a draft has waited longer than the ledger's `pending_after`."""

    @property
    def key(self) -> str:
        return f"{self.fact.entity}.{self.fact.field}" if self.fact.field else self.fact.entity

    @property
    def ref(self) -> str:
        """Its reference, such as `stock@v12` or `stock@draft31`. A draft's reference still works after publishing."""
        return f"{self.key}@v{self.number}" if self.number else f"{self.key}@draft{self.id}"

    @property
    def owner(self) -> str | None:
        """The only agent that may see a private entry. None for any other scope."""
        return self.source.agent if self.scope == "private" else None

    def __str__(self) -> str:
        state = "" if self.state is State.ACTIVE else f" ({self.state})"
        return f"{self.ref} = {json.encode(self.fact.value).decode()}{state}"


class Event(Struct, frozen=True):
    """Something that happened to an entry: a change, or its being served to an agent."""

    time: datetime
    ref: str
    action: Action
    state: State
    """The entry's state afterwards."""
    agent: str | None
    """Who did it, or who was served. None for what the ledger did by itself."""
    reason: str


class Context(Struct, frozen=True):
    """What a query serves. As a string it is ready for a prompt, with a line for each entry."""

    entries: tuple[Entry, ...]
    left_out: tuple[Entry, ...]
    """What the budget had no room for."""

    @property
    def refs(self) -> tuple[str, ...]:
        return tuple(entry.ref for entry in self.entries)

    def __str__(self) -> str:
        return "".join(f"{entry}\n" for entry in self.entries)


class History(Struct, frozen=True):
    """Entries and their events. Versions come in order of publishing, so after their dependencies, and drafts last."""

    entries: tuple[Entry, ...]
    events: tuple[Event, ...]

    @property
    def transitions(self) -> tuple[Event, ...]:
        return tuple(event for event in self.events if event.action != "served")

    @property
    def servings(self) -> tuple[Event, ...]:
        """Who was given which version, and when."""
        return tuple(event for event in self.events if event.action == "served")

"""Finds whole messages that repeat earlier ones."""

from msgspec import Struct, field

from ctxaudit.context import Finding, Message, Role
from ctxaudit.count.tally import Meter
from ctxaudit.rules.evidence.repeats import sizes
from ctxaudit.stale.marker import is_image_note


class Replay(Struct, eq=False):
    """Consecutive messages that equal earlier consecutive ones."""

    source: int
    """The index of the message that the first of them repeats."""
    copies: list[Message] = field(default_factory=list)
    size: int = 0
    tokens: int = 0
    roles: set[Role] = field(default_factory=set)
    """The roles of the copies, without tool calls and results. `tool-loop` reports repeats of those."""
    has_calls: bool = False
    finding: Finding | None = None

    @property
    def back_to_back(self) -> bool:
        return self.copies[0].index == self.source + 1

    @property
    def is_fault(self) -> bool:
        if not self.roles:
            return False
        if self.back_to_back:
            return self.size >= sizes.BACK_TO_BACK * len(self.copies)
        if self.has_calls:
            return self.size >= sizes.TASK
        return self.size >= (sizes.EXCHANGE if len(self.roles) > 1 or Role.SYSTEM in self.roles else sizes.TURN)


class Replays:
    def __init__(self, meter: Meter) -> None:
        self.faults: list[Replay] = []
        self._meter = meter
        self._keys: list[int] = []
        self._first: dict[int, int] = {}
        self._current: Replay | None = None
        self._copied: set[int] = set()

    def replace(self, old: Message, new: Message) -> bool:
        """Put a message in the place of an earlier one, unless either has a copy."""
        if old.key == new.key:
            return True
        if old.key in self._copied or new.key in self._first:
            return False
        self._keys[new.index], self._first[new.key] = new.key, self._first.pop(old.key)
        return True

    def take(self, message: Message) -> bool:
        """Record the next message, and return whether it is a copy of an earlier one."""
        index = len(self._keys)
        self._keys.append(message.key)
        if self._first.setdefault(message.key, index) == index:
            self._current = None
            return False
        self._copied.add(message.key)
        self._extend(message)
        return True

    def _extend(self, message: Message) -> None:
        replay, keys = self._current, self._keys
        if replay is None or keys[replay.source + len(replay.copies)] != message.key:
            source = len(keys) - 2 if keys[-2] == message.key else self._first[message.key]
            replay = self._current = Replay(source)
        replay.copies.append(message)
        replay.tokens += self._meter.tokens(message)
        replay.finding = None
        if message.is_tool_traffic:
            replay.has_calls = True
        elif not any(is_image_note(block.text) for block in message.blocks):
            replay.roles.add(message.role)
            replay.size += sum(map(sizes.of, message.blocks))
        if replay.is_fault and replay not in self.faults[-1:]:
            self.faults.append(replay)

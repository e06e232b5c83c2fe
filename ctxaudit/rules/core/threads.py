"""Scans, which let a rule read each message once however many calls repeat it.

They are a cache: a thread that is dropped is scanned again from its first message, with the same result.
"""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from typing import Any, Protocol, TypeVar, runtime_checkable

from msgspec import Struct, field

from ctxaudit.context import Call, Message, Role, ToolDefinition
from ctxaudit.context.message import list_start_of, weight
from ctxaudit.count.tally import Meter
from ctxaudit.flow.prefixes import exact_key, prompt_key, starts_alike
from ctxaudit.settings import Settings

_MAX_BYTES = 10_000_000
"""Above about this much memory, the least recently used threads are dropped."""
_THREAD_BYTES = 3000
"""The memory that a thread takes beside its messages."""


class Scan(Protocol):
    """Reads a message list in order. What it holds may depend only on its thread and the messages that it was fed."""

    def feed(self, message: Message) -> None: ...


@runtime_checkable
class PromptAware(Protocol):
    """A scan that survives a change to a separate system prompt. Any other scan then reads all messages again."""

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        """Update the scan as if it had been fed `new` in place of `old`. Return False if that cannot be done."""


class IgnoresPrompt:
    """The base of a scan to which the text of a separate system prompt makes no difference."""

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        return True


@runtime_checkable
class Rewindable(Protocol):
    """A scan that survives a change to the tools, or to the instructions that end the list, such as a reminder."""

    def rewind(self) -> bool:
        """Update the scan to its thread's new tools, and forget those instructions. Return False if it cannot."""


S = TypeVar("S", bound=Scan)


class Thread(Struct, eq=False):
    """A message list that grows from call to call, with the tools, model and settings that go with it.

    A scan may have been fed an earlier call's copy of a message, which can differ only in its cache breakpoints.
    So tell blocks apart by `path`, and read breakpoints from the call.
    """

    tools: tuple[ToolDefinition, ...]
    meter: Meter
    settings: Settings
    messages: list[Message] = field(default_factory=list)
    key: int = 0
    """The `exact_key` of its tools and messages."""
    _scans: dict[object, Any] = field(default_factory=dict)

    def scan(self, start: Callable[["Thread"], S]) -> S:
        """Return the scan that `start` makes, fed with every message so far."""
        scan: S | None = self._scans.get(start)
        if scan is None:
            scan = self._scans[start] = start(self)
            for message in self.messages:
                scan.feed(message)
        return scan

    def grow(self, messages: list[Message]) -> None:
        if self._scans and (start := list_start_of(self.messages)):
            self._replace_prompt(start, messages)
        new, self.messages = messages[len(self.messages) :], messages
        for scan in self._scans.values():
            for message in new:
                scan.feed(message)

    def _replace_prompt(self, start: int, messages: list[Message]) -> None:
        if self.messages[0] is messages[0] or prompt_key(self.messages) == prompt_key(messages):
            return
        old, new = self.messages[:start], messages[:start]
        is_prompt = all(message.role is Role.SYSTEM for message in (*old, *new))
        self._scans = {
            key: scan
            for key, scan in self._scans.items()
            if is_prompt and isinstance(scan, PromptAware) and scan.replace_prompt(old, new)
        }

    def rewind(self, tools: tuple[ToolDefinition, ...], length: int) -> None:
        """Take other tools, and go back to the first `length` messages, after which there are only instructions."""
        self.tools, self.messages = tools, self.messages[:length]
        self._scans = {key: scan for key, scan in self._scans.items() if isinstance(scan, Rewindable) and scan.rewind()}

    def close(self) -> None:
        """Free the scans now. They refer back to their thread, so they would wait for the cycle collector."""
        self._scans.clear()

    @property
    def size(self) -> int:
        return _THREAD_BYTES + weight(self.messages)


class Threads:
    """The recent threads of one log, keyed by their last reply or result and their framing."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._by_prefix: OrderedDict[tuple[int, object], Thread] = OrderedDict()
        self._bytes = 0

    def follow(self, call: Call, meter: Meter) -> Thread:
        """Return the longest thread that the call extends, or else a new one, fed with the call's messages."""
        thread = self._take(call, meter) or Thread(call.tools, meter, self._settings)
        thread.grow(call.messages)
        thread.key, size = exact_key(call, len(call.messages)), thread.size
        while self._by_prefix and self._bytes + size > _MAX_BYTES:
            _, oldest = self._by_prefix.popitem(last=False)
            self._bytes -= oldest.size
            oldest.close()
        if call.messages:
            last = next((one for one in reversed(call.messages) if not one.is_instruction), call.messages[-1])
            self._by_prefix[last.list_key, meter.framing] = thread
            self._bytes += size
        return thread

    def _take(self, call: Call, meter: Meter) -> Thread | None:
        """Remove and return a thread whose messages are exactly the start of the call's, rewound if need be."""
        for message in reversed(call.messages):
            if thread := self._by_prefix.pop((message.list_key, meter.framing), None):
                self._bytes -= thread.size
                length = len(thread.messages)
                if length <= len(call.messages) and thread.key == exact_key(call, length):
                    return thread
                if not message.is_instruction and starts_alike(thread.messages, call.messages, message.index + 1):
                    thread.rewind(call.tools, message.index + 1)
                    return thread
                thread.close()
        return None

"""A scan for the rules that read each message on its own, and need more than `block_rule` gives, such as its role."""

from collections.abc import Callable, Iterable, Sequence
from typing import Generic, TypeVar

from ctxaudit.context import Message
from ctxaudit.context.cache import cached
from ctxaudit.rules.core.threads import Thread

T = TypeVar("T")


class Collected(Generic[T]):
    """A scan that lists what `read` finds in each message, after what was found `in_tools`."""

    def __init__(self, read: Callable[[Message], Sequence[T]], in_tools: Sequence[T] = ()) -> None:
        self._read, self._start = read, len(in_tools)
        self.found = list(in_tools)

    def feed(self, message: Message) -> None:
        self.found += self._read(message)

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        was, now = ([item for message in prompt for item in self._read(message)] for prompt in (old, new))
        self.found[self._start : self._start + len(was)] = now
        return True


def collected(read: Callable[[Message], Iterable[T]]) -> Callable[[Thread], Collected[T]]:
    """Turn a function of one message into an argument for `call.scan`, whose `found` lists all that it yields."""
    read_once = cached(lambda message: tuple(read(message)))
    return lambda _thread: Collected(read_once)

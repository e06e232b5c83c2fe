"""Results that are cached on a block or a message, so that the calls which share it do the work once.

Only pure results belong here: the cache may be emptied at any time, and the same values must come back.
What a rule has learnt from earlier calls is evidence, and belongs in its state (see `flow.store`).
"""

from collections.abc import Callable, Sequence
from functools import wraps
from typing import Concatenate, Generic, ParamSpec, TypeVar

from ctxaudit.context.blocks import Block
from ctxaudit.context.message import Message

Item = TypeVar("Item", bound=Block | Message)
P = ParamSpec("P")
T = TypeVar("T")

_MISSING = object()


def cached(compute: Callable[Concatenate[Item, P], T]) -> Callable[Concatenate[Item, P], T]:
    """Cache a function's result on its first argument, which is a block or a message.

    Other arguments are not part of the key, so they must not change the result for that block or message.
    Where the result depends on a model or on settings, call `cached` once for each.
    """
    key = object()

    @wraps(compute)
    def lookup(item: Item, /, *args: P.args, **kwargs: P.kwargs) -> T:
        result: T = item.cache.get(key, _MISSING)
        if result is _MISSING:
            result = item.cache[key] = compute(item, *args, **kwargs)
        return result

    return lookup


class PrefixFold(Generic[T]):
    """A running total over a message list, which resumes from the longest prefix that it has already seen.

    `step(total, message, messages)` returns the total after `message`, and leaves the old total unchanged.
    It may look at the message before, but not at any other.

    Calls with different system prompts may share one message list. Its cached totals are reused if both prompts give
    the same total. With `add`, which sums two totals, they are reused after any prompt.
    """

    def __init__(
        self, step: Callable[[T, Message, Sequence[Message]], T], initial: T, add: Callable[[T, T], T] | None = None
    ) -> None:
        self._step, self._initial, self._add = step, initial, add

    def __call__(self, messages: Sequence[Message], end: int | None = None) -> T:
        """Return the total over `messages[:end]`."""
        end = len(messages) if end is None else end
        start = messages[end - 1].list_start if end else 0
        if not start:
            return self._resume(messages, 0, end, self._initial, None)
        # The list's first message may look at the prompt, so its total holds only after this very prompt.
        prompt, first = messages[start - 1], messages[start]
        basis, head = first.cache.get(self) or (None, self._initial)
        if basis is not prompt:
            head = self._step(self(messages, start), first, messages)
            first.cache[self] = prompt, head
        if self._add:
            return self._add(head, self._resume(messages, start + 1, end, self._initial, None))
        return self._resume(messages, start + 1, end, head, head)

    def _resume(self, messages: Sequence[Message], start: int, end: int, total: T, basis: object) -> T:
        """Fold `messages[start:end]` into `total`, resuming at the last total cached for this `basis`."""
        known = end
        while known > start:
            if (entry := messages[known - 1].cache.get(self)) and entry[0] == basis:
                total = entry[1]
                break
            known -= 1
        for message in messages[known:end]:
            total = self._step(total, message, messages)
            message.cache[self] = basis, total
        return total

"""The tokens that a host bills beyond ctxaudit's count, and how they are fitted to the usage in a user's log."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from msgspec.structs import asdict

from ctxaudit.context import Call, Message, ToolCall
from ctxaudit.context.cache import PrefixFold
from ctxaudit.count.framing.base import opening_system
from ctxaudit.settings.models import MOST_EACH_TOKEN, Overhead

# A call's loss is its relative error up to this cap, so that one odd bill cannot drag the fit.
_MOST_LOSS = 0.3
# By how much a new term has to lower the mean loss, and how many calls it has to bring closer.
_LEAST_GAIN, _LEAST_HELPED = 0.003, 2
_MOST_STEPS, _STEPS_TRIED = 20, 16
# These terms grow with a conversation, so a large one that suits short calls would ruin the count of a long one.
_LARGEST = {"each_call": 30, "each_tool": 30, "each_message": 8, "each_token": MOST_EACH_TOKEN}


class BilledCall(NamedTuple):
    occurrences: Mapping[str, int]
    """How often each term of `Overhead` applies to the call."""
    billed: int

    def error(self, terms: Mapping[str, float]) -> float:
        """Return by how many tokens the bill exceeds the count with these terms added."""
        return self.billed - self.occurrences["each_token"] - _added(terms, self.occurrences)


def occurrences(call: Call, tokens: int) -> dict[str, int]:
    """Return how often each term of `Overhead` applies to a call that was counted at `tokens`.

    Where bills cannot tell two terms apart, the fit takes the earlier one. So a log in which every call has tools
    changes nothing for calls without them.
    """
    return {
        "tools": bool(call.tools),
        "schema": bool(call.output_schema),
        "request": 1,
        "thinking": not (call.options.thinking == "disabled" or call.options.effort == "none"),
        "no_system": not opening_system(call),
        "each_call": _tool_calls(call.messages),
        "each_tool": len(call.tools),
        "each_message": len(call.messages),
        "each_token": tokens,
    }


def _add_calls(total: int, message: Message, _messages: Sequence[Message]) -> int:
    return total + sum(isinstance(block, ToolCall) for block in message.blocks)


_tool_calls = PrefixFold(_add_calls, 0)


def overhead_of(call: Call, tokens: int, overhead: Overhead) -> int:
    """Return the tokens to add to a call that was counted at `tokens`. They may be negative."""
    return round(_added(asdict(overhead), occurrences(call, tokens)))


def _added(terms: Mapping[str, float], occurring: Mapping[str, int]) -> float:
    return sum(terms.get(name, 0) * times for name, times in occurring.items())


def fit_overhead(calls: Sequence[BilledCall]) -> dict[str, float]:
    """Return the few terms that bring the counts closest to the bills. Each step changes the term that gains most."""
    terms: dict[str, float] = {}
    for _ in range(_MOST_STEPS):
        errors = [call.error(terms) for call in calls]
        moves = [
            (_gain(calls, errors, name, step) - (0 if name in terms else _LEAST_GAIN), name, step)
            for name in calls[0].occurrences
            for step in _steps(calls, errors, name, terms.get(name, 0))
        ]
        gain, name, step = max(moves, key=lambda move: round(move[0], 9), default=(0, "", 0))
        if gain <= 0:
            break
        terms[name] = round(terms.get(name, 0) + step, 3)
    return {name: value for name, value in terms.items() if value}


def _steps(calls: Sequence[BilledCall], errors: list[float], name: str, value: float) -> list[float]:
    """Return a spread of the changes to one term that would each make some call's count exact."""
    wanted = [error / times for call, error in zip(calls, errors, strict=True) if (times := call.occurrences[name])]
    rounded = sorted(round(step, 3 if name == "each_token" else None) for step in wanted)
    steps = [step for step in rounded if step and abs(value + step) <= _LARGEST.get(name, inf)]
    return sorted(set(steps[:: len(steps) // _STEPS_TRIED + 1]))


def _gain(calls: Sequence[BilledCall], errors: list[float], name: str, step: float) -> float:
    gains = [
        _loss(error, call.billed) - _loss(error - step * times, call.billed)
        for call, error in zip(calls, errors, strict=True)
        if (times := call.occurrences[name])
    ]
    is_supported = sum(gain > 0 for gain in gains) >= min(_LEAST_HELPED, len(gains))
    return sum(gains) / len(calls) if is_supported else 0


def _loss(error: float, billed: int) -> float:
    return min(abs(error) / billed, _MOST_LOSS)

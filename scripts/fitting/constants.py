"""The constants that make most counts exact, from the widest group of calls to the narrowest."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from math import inf
from typing import Any

from scripts.fitting.rows import STAGES, Constants, FitGroups, Row

_MOST_MOVES_A_CONSTANT = 6
_COMMONEST_STEPS = 5
# In units of `_loss`: what a change has to gain, for a constant that is still at its start and for any other.
_PRICE_OF_CONSTANT, _PRICE_OF_MOVE = 0.5, 0.01
# A repository's calls are much alike, so its hundredth says less than another's first.
_SOURCE_DISCOUNT = 0.25
# How far a constant may move, by family, so that a per-message constant does not absorb a short call's error.
_LEEWAY: dict[str, Constants] = {
    "claude": {"turn": 2, "argument": 6, "parallel_call": 8, "call_after_result": 2},
    "gemini": {"call": 12, "thought": 10, "thought_rate": 0.02},
    "openai": {"message": 0, "answer": 2, "stored_call": 0, "exchange": 6, "cipher_rate": 0.03},
    "open": {
        **dict.fromkeys(("answer", "argument", "further_result"), 4),
        "message": 0,
        **dict.fromkeys(("tool", "call", "result"), 25),
        "calls": 60,
        "forced": 30,
        "tools_without_system": 40,
        "system": 40,
        "tool_rate": 0.3,
        "schema_rate": 1.5,
        "text_rate": 0.15,
    },
}


def _loss(error: float, billed: int) -> float:
    """The cost of one call's error. Any miss costs much, a larger one somewhat more, and the cost is capped."""
    share = abs(error) / billed
    return 0 if abs(error) < 0.5 else 0.5 + min(share, 0.1) * 5 + min(share, 1)


class _Descent:
    """Changes one constant at a time, always the one that gains most, for as long as a change is worth its price."""

    def __init__(self, rows: list[Row], inherited: Constants, least_sources: int) -> None:
        self._start, self._leeway = rows[0].framing.start, _LEEWAY.get(rows[0].framing.family, {})
        self._constants = {**self._start, **inherited}
        self._least_sources = least_sources
        self._calls = Counter(row.billed.source for row in rows)
        self.changed: Constants = {}
        # Simple calls go first, so that each constant is settled where it stands alone.
        for stage in range(STAGES):
            settled = {name for row in rows if row.stage < stage for name in row.slopes}
            free = [name for name in self._constants if name not in settled]
            self._descend([row for row in rows if row.stage <= stage], free)

    def _descend(self, rows: list[Row], free: list[str]) -> None:
        for _ in range(_MOST_MOVES_A_CONSTANT * len(self._constants)):
            errors = [(row, row.billed.tokens - row.count(self._constants)) for row in rows]
            users = {name: [pair for pair in errors if name in pair[0].slopes] for name in free}
            moves = [(self._gain(n, step, users[n]), n, step) for n in users for step in self._steps(n, users[n])]
            gain, name, step = max(moves, key=lambda move: move[0], default=(0, "", 0))
            if gain <= 0:
                return
            self.changed[name] = self._constants[name] = round(self._constants[name] + step, 3)

    def _steps(self, name: str, errors: list[tuple[Row, int]]) -> list[float]:
        digits = None if isinstance(self._start[name], int) else 3
        wanted = sorted(round(error / row.slopes[name], digits) for row, error in errors)
        commonest = [step for step, _ in Counter(wanted).most_common(_COMMONEST_STEPS)]
        moved, leeway = self._constants[name] - self._start[name], self._leeway.get(name, inf)
        middle_of_each_quarter = wanted[len(wanted) // 8 :: len(wanted) // 4 + 1]
        steps = {*commonest, *middle_of_each_quarter}
        return sorted(step for step in steps if step and abs(moved + step) <= leeway)

    def _gain(self, name: str, step: float, errors: list[tuple[Row, int]]) -> float:
        gains: dict[str, float] = defaultdict(float)
        helped = 0
        for row, error in errors:
            gain = _loss(error, row.billed.tokens) - _loss(error - step * row.slopes[name], row.billed.tokens)
            gains[row.billed.source] += gain
            helped += gain > 0
        supported = helped >= min(2, len(errors)) and sum(gain > 0 for gain in gains.values()) >= self._least_sources
        if not (supported or name in self.changed):
            return 0
        total = sum(gain * self._calls[source] ** -_SOURCE_DISCOUNT for source, gain in gains.items())
        return total - (_PRICE_OF_MOVE if name in self.changed else _PRICE_OF_CONSTANT)


def _grouped(rows: Iterable[Row], key: Callable[[Row], Any]) -> dict[Any, list[Row]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


def fit(rows: list[Row]) -> dict[str, Constants]:
    """The constants of each group that differ from those of the wider groups."""
    fitted: dict[str, Constants] = {}
    for depth in range(max((len(row.fit_groups) for row in rows), default=0)):
        # Evidence from a single repository may change only the narrower groups.
        least_sources = 1 if depth else 2
        # The widest group of an open model keeps the figures of its published template.
        deep = (row for row in rows if depth < len(row.fit_groups) and (depth or row.framing.family != "open"))
        for fit_groups, group in _grouped(deep, lambda row, end=depth + 1: row.fit_groups[:end]).items():
            fitted[fit_groups[-1]] = _Descent(group, _inherited(fitted, fit_groups[:-1]), least_sources).changed
    return fitted


def _inherited(fitted: dict[str, Constants], fit_groups: FitGroups) -> Constants:
    return {name: value for group in fit_groups for name, value in fitted.get(group, {}).items()}


def left_out(rows: list[Row]) -> Iterator[tuple[Row, int]]:
    """Each call with its count from constants that were fitted without its source."""
    for family in _grouped(rows, lambda row: row.fit_groups[0]).values():
        for source, own in _grouped(family, lambda row: row.billed.source).items():
            fitted = fit([row for row in family if row.billed.source != source])
            yield from ((row, row.count(_inherited(fitted, row.fit_groups))) for row in own)

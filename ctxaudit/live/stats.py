"""Statistics for success rates, allowing for the correlation between trials that share a context."""

import math
from collections.abc import Iterable, Sequence
from random import Random
from statistics import NormalDist, fmean
from typing import NamedTuple

ALPHA = 0.05
_TWO_SIDED = NormalDist().inv_cdf(1 - ALPHA / 2)
_ONE_SIDED = NormalDist().inv_cdf(1 - ALPHA)
_SHUFFLES = 1999


class Proportion(NamedTuple):
    correct: int = 0
    trials: int = 0

    @property
    def rate(self) -> float:
        return self.correct / self.trials if self.trials else 0.0


Grid = Sequence[Sequence[Proportion]]
"""A row for each context, and a column for each position."""


def tally(results: Iterable[bool]) -> Proportion:
    found = list(results)
    return Proportion(sum(found), len(found))


def pooled(cells: Iterable[Proportion]) -> Proportion:
    return Proportion(*map(sum, zip(*cells, strict=True)))


def wilson(cell: Proportion, inflation: float = 1, z: float = _TWO_SIDED) -> tuple[float, float]:
    """Return Wilson's score interval. `inflation` is the design effect, which divides the number of trials."""
    if not cell.trials:
        return 0.0, 1.0
    size, rate = cell.trials / inflation, cell.rate
    centre, spread = rate + z * z / (2 * size), z * math.sqrt(rate * (1 - rate) / size + (z / size / 2) ** 2)
    return max(0.0, (centre - spread) / (1 + z * z / size)), min(1.0, (centre + spread) / (1 + z * z / size))


def design_effect(grid: Grid) -> float:
    """Return how much more the contexts vary at one position than independent trials would (Pearson's dispersion)."""
    squares, freedom = 0.0, 0
    for column in zip(*grid, strict=True):
        rate, cells = pooled(column).rate, [cell for cell in column if cell.trials]
        if 0 < rate < 1:
            squares += sum(cell.trials * (cell.rate - rate) ** 2 for cell in cells) / (rate * (1 - rate))
            freedom += len(cells) - 1
    largest = max((cell.trials for row in grid for cell in row), default=1)
    return max(1.0, min(squares / freedom, largest)) if freedom else 1.0


def position_p_value(grid: Grid, depths: Sequence[float]) -> float:
    """Return the chance of a pattern this strong if position made no difference, by a permutation test.

    Whole cells are shuffled within their context, so a hard context or a run of misses in one place is no evidence. The
    statistic is the strongest of several patterns, so testing them all adds no false alarms.
    """
    rows = [[cell.correct - cell.trials * pooled(row).rate for cell in row] for row in grid]
    places = range(len(depths))
    shapes: list[Sequence[float]] = [depths, [place in (0, places[-1]) for place in places]]
    shapes += [[place == odd for place in places] for odd in places]
    patterns = [pattern for pattern in map(_standardised, shapes) if pattern]

    def strength() -> float:
        sums = list(map(sum, zip(*rows, strict=True)))
        return max(abs(sum(map(float.__mul__, pattern, sums))) for pattern in patterns)

    observed, random, reached = strength() - 1e-9, Random(0), 0
    if observed <= 0:  # All positions did equally well, so every shuffle would be as strong.
        return 1.0
    for _ in range(_SHUFFLES):
        for row in rows:
            random.shuffle(row)
        reached += strength() >= observed
    return (reached + 1) / (_SHUFFLES + 1)


def _standardised(shape: Sequence[float]) -> list[float]:
    centred = [value - fmean(shape) for value in shape]
    length = math.hypot(*centred)
    return [value / length for value in centred] if length else []


def largest_dip(columns: Sequence[Proportion], inflation: float) -> float:
    """Return an upper bound on how far any one position's rate lies below the rest, by Newcombe's method."""
    bounds = []
    for index, cell in enumerate(columns):
        rest = pooled([*columns[:index], *columns[index + 1 :]])
        low, high = wilson(cell, inflation, _ONE_SIDED)[0], wilson(rest, inflation, _ONE_SIDED)[1]
        bounds.append(rest.rate - cell.rate + math.hypot(cell.rate - low, high - rest.rate))
    return max(bounds)


def is_lower(cell: Proportion, than: Proportion) -> bool:
    """Return whether `cell` has a significantly lower rate than `than`, by Fisher's exact test, one-sided."""
    correct, trials = pooled([cell, than])
    ways = sum(math.comb(correct, k) * math.comb(trials - correct, cell.trials - k) for k in range(cell.correct + 1))
    return ways <= ALPHA * math.comb(trials, cell.trials)

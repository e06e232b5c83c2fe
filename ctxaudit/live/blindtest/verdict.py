"""Turns scores into a verdict, and the advice that follows from it."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import compress, pairwise

from ctxaudit.live.blindtest.result import Condition, Kind, Length, Position, Score, Verdict
from ctxaudit.live.stats import ALPHA, Grid, Proportion, design_effect, largest_dip, pooled, position_p_value
from ctxaudit.settings.positions import PositionProfile

_LEAST_RIGHT_ALONE = 0.7
_MOST_RIGHT_WITHOUT_FACT = 0.3
_TOO_HARD_BELOW = 0.1
_WIDEST_MARGIN = 0.3
EFFECTIVE = 0.85
"""The share of the control's accuracy that a length must keep to count as effective."""
_NEVER_FOUND_BELOW = 0.3
_START, _END = 0.25, 0.75
"""The depths at which the middle begins and ends."""
_PLACES: dict[float, str] = {0: "at the start", 1: "at the end"}
_INCONCLUSIVE = "so the test says nothing about position."

_UNSCORED: dict[str, tuple[Kind, str]] = {
    "truncated": ("truncated", "The server cut the context before the model saw it"),
    "too-long": ("too-long", "The server refused the context as too long"),
}
_ADVICE: dict[Kind, str] = {
    "control-failed": "Try an easier task or a stronger model. A fact of your own must be one that it cannot guess.",
    "too-few-trials": "Run it again with more --trials.",
    "too-hard": "Keep the context shorter. A sweep such as --length 300,600,1200 finds where recall gives out.",
    "truncated": "Raise the server's window or shorten the context. `ctxaudit probe` shows what is cut.",
    "too-long": "Try a shorter context. `ctxaudit probe` finds the window.",
    "unanswered": "Where answers were cut off, raise --max-output.",
}


def judge(grid: Grid, depths: Sequence[float], alone: Score, absent: Score, unscored: Mapping[str, int]) -> Verdict:
    columns = [pooled(column) for column in zip(*grid, strict=True)]
    whole = pooled(columns)
    if not whole.trials:
        commonest = max(unscored, key=unscored.__getitem__, default="")
        kind, cause = _UNSCORED.get(commonest, ("unanswered", "No trial got an answer that could be scored"))
        return Verdict(kind, f"{cause}, {_INCONCLUSIVE}")
    if failure := _control_failure(alone, absent):
        return Verdict("control-failed", f"The control failed: {failure}, {_INCONCLUSIVE}")
    measured = [index for index, column in enumerate(columns) if column.trials]
    if len(measured) < 2:
        return Verdict("too-few-trials", "Too few trials: fewer than two positions were measured.")
    p_value = position_p_value([[row[i] for i in measured] for row in grid], [depths[i] for i in measured])
    margin = math.ceil(100 * largest_dip(columns, design_effect(grid))) / 100
    if p_value <= ALPHA:
        return Verdict(*_weakness([columns[i] for i in measured], [depths[i] for i in measured]), p_value, margin)
    if whole.rate <= _TOO_HARD_BELOW:
        text = f"Almost nothing is found at any position ({whole.rate:.0%} right), though it is found alone."
        return Verdict("too-hard", text, p_value, margin)
    if margin > _WIDEST_MARGIN:
        text = f"Too few trials: no effect of position shows, but a dip of {margin * 100:.0f} points is possible."
        return Verdict("too-few-trials", text, p_value, margin)
    return Verdict("no-effect", f"No effect of position, to within {margin * 100:.0f} points.", p_value, margin)


def _control_failure(alone: Score, absent: Score) -> str | None:
    if alone.accuracy is None:
        return "no answer could be scored with the planted text alone"
    if alone.accuracy < _LEAST_RIGHT_ALONE:
        return f"with the planted text alone the model got {alone.correct} of {alone.trials} right"
    if (absent.accuracy or 0) > _MOST_RIGHT_WITHOUT_FACT:
        return f"without the planted text the model still got {absent.correct} of {absent.trials} right"
    return None


def _weakness(columns: Sequence[Proportion], depths: Sequence[float]) -> tuple[Kind, str]:
    """Return the kind and the wording of a verdict that names the weakest part of the context."""
    rates = [column.rate for column in columns]
    weak = _are_weak(rates)
    low = pooled(compress(columns, weak))
    high = pooled(column for column, is_weak in zip(columns, weak, strict=True) if not is_weak)
    weakest = depths[rates.index(min(rates))]
    kind: Kind = "middle-weaker"
    part = "The middle is"
    if weak[0] and weak[-1]:
        kind, part = "start-weaker" if rates[0] <= rates[-1] else "end-weaker", "The start and the end are"
    elif weak[0] and (depths[0] < _START or weakest < _START):
        kind, part = "start-weaker", "The start and the middle are" if any(weak[len(weak) // 2 :]) else "The start is"
    elif weak[-1] and (depths[-1] > _END or weakest > _END):
        kind, part = "end-weaker", "The middle and the end are" if any(weak[: (len(weak) + 1) // 2]) else "The end is"
    at = _listed(compress(depths, weak))
    return kind, f"{part} weaker: {low.rate:.0%} right at depth {at}, against {high.rate:.0%} elsewhere."


def _are_weak(rates: Sequence[float]) -> list[bool]:
    """Return, for each rate, whether it lies nearer to the worst than to the best."""
    return [rate < (min(rates) + max(rates)) / 2 or rate == min(rates) for rate in rates]


def _listed(depths: Iterable[float]) -> str:
    *first, last = (f"{depth:.0%}" for depth in depths)
    return f"{', '.join(first)} and {last}" if first else last


def effective_length(lengths: Sequence[Length], alone: Score) -> int | None:
    """Return the longest length that keeps 85% of the control's accuracy, as NoLiMa (arXiv 2502.05167) defines it."""
    longest = None
    for length in lengths:
        is_effective = alone.accuracy and (length.overall.accuracy or 0) >= EFFECTIVE * alone.accuracy
        if length.verdict.kind == "control-failed" or not is_effective:
            break
        longest = length.tokens
    return longest


def position_profile(whole: Length, lengths: Sequence[Length]) -> PositionProfile | None:
    """Return the measured profile, or None if the test was not conclusive.

    A weak position stands for the depths up to halfway to its neighbours.
    """
    if whole.verdict.kind == "no-effect":
        return PositionProfile(max(length.tokens for length in lengths if length.overall.trials), ())
    if not whole.verdict.is_uneven:
        return None
    measured = whole.measured
    edges = [0.0, *(round((one.depth + other.depth) / 2, 3) for one, other in pairwise(measured)), 1.0]
    ranges: list[tuple[float, float]] = []
    for start, end in compress(pairwise(edges), _are_weak([position.score.accuracy or 0 for position in measured])):
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == start else start, end))
    shown = [length.tokens for length in lengths if length.verdict.is_uneven]
    return PositionProfile(min(shown, default=max(length.tokens for length in lengths)), tuple(ranges))


def advise(whole: Length, alone: Score, conditions: Sequence[Condition], picks: Mapping[str, int]) -> Iterator[str]:
    verdict = whole.verdict
    if verdict.is_uneven:
        yield from _placement_advice(whole.measured)
    elif verdict.kind == "no-effect":
        yield "Position makes no clear difference here: trim by relevance and age."
        if (rate := whole.overall.accuracy or 0) < EFFECTIVE * (alone.accuracy or 0):
            yield f"Keep the context shorter: {rate:.0%} is right in it, against {alone.accuracy:.0%} alone."
    else:
        yield _ADVICE[verdict.kind]
    if verdict.kind == "control-failed":
        return
    scored = sum(picks.values())
    if stale := picks.get("old value"):
        yield f"The old value was given in {stale} of {scored} answers: remove outdated results from the context."
    if misled := picks.get("look-alike", 0) + picks.get("irrelevant tool result", 0):
        yield f"A distractor was given in {misled} of {scored} answers: retrieve less, and drop results once used."
    baselines = [condition.score for condition in conditions if condition.name == "no label"]
    for condition in conditions:
        if any(condition.score.low > score.high for score in baselines or [it.score for it in whole.positions]):
            better = f"Use the {condition.name}" if baselines else f"State a rule at {condition.name}"
            yield f"{better}: that did clearly better than {'no label' if baselines else 'the weakest place'}."


def _placement_advice(positions: Sequence[Position]) -> Iterator[str]:
    rates = [position.score.accuracy or 0 for position in positions]
    weak = list(compress(positions, _are_weak(rates)))
    strong = [position for position in positions if position not in weak]
    # An end is easier to aim for, so one that may be as good as the best is preferred.
    ends = [position for position in strong if position.depth in (0, 1) and position.score.high >= max(rates)]
    best = ends or [max(strong or positions, key=lambda position: position.score.accuracy or 0)]
    places = " or ".join(_PLACES.get(position.depth, f"about {position.depth:.0%} of the way in") for position in best)
    yield f"Put what matters {places}, and keep that part when trimming."
    yield f"Cut first at depth {_listed([position.depth for position in weak])}, and move out of it what must be kept."
    if any(not position.score.correct and position.score.high < _NEVER_FOUND_BELOW for position in weak):
        yield "One depth was never found, as if it were cut off: `ctxaudit probe` shows whether the server does that."

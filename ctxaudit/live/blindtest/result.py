"""What a blind test found."""

from typing import Any, Literal, NamedTuple

from ctxaudit.audit.result import SCHEMA
from ctxaudit.context.values import dumps
from ctxaudit.live.session import RunSummary
from ctxaudit.live.stats import Proportion, wilson
from ctxaudit.settings.positions import PositionProfile

Kind = Literal[
    "start-weaker",
    "middle-weaker",
    "end-weaker",
    "no-effect",
    "too-few-trials",
    "too-hard",
    "control-failed",
    "truncated",
    "too-long",
    "unanswered",
]


class Score(NamedTuple):
    """Right answers out of the scored trials, with a 95% interval."""

    trials: int
    correct: int
    low: float
    high: float

    @classmethod
    def of(cls, tally: Proportion, inflation: float = 1) -> "Score":
        low, high = wilson(tally, inflation)
        return cls(tally.trials, tally.correct, round(low, 3), round(high, 3))

    @property
    def accuracy(self) -> float | None:
        return self.correct / self.trials if self.trials else None


class Position(NamedTuple):
    depth: float
    """The depth, from 0 at the start of the messages to 1 at their end."""
    score: Score
    sections: tuple[str, ...]
    """The sections in which its lines stood, the commonest first."""

    def to_dict(self) -> dict[str, Any]:
        return {"depth": self.depth, **self.score._asdict(), "sections": list(self.sections)}


class Verdict(NamedTuple):
    kind: Kind
    text: str
    p_value: float | None = None
    margin: float | None = None
    """The largest dip at one position that the trials leave possible, from 0 to 1."""

    @property
    def is_uneven(self) -> bool:
        return self.kind.endswith("-weaker")

    def to_dict(self) -> dict[str, Any]:
        return {"verdict": self.text, "effect": {"kind": self.kind, "p_value": self.p_value, "margin": self.margin}}


class Length(NamedTuple):
    """One row of a sweep's heat map."""

    tokens: int
    reported: int | None
    """The server's count of the longest call."""
    positions: list[Position]
    overall: Score
    verdict: Verdict

    @property
    def measured(self) -> list[Position]:
        return [position for position in self.positions if position.score.trials]

    def to_dict(self) -> dict[str, Any]:
        return {
            "length": self.tokens,
            "reported": self.reported,
            "positions": [position.to_dict() for position in self.positions],
            "overall": self.overall._asdict(),
            **self.verdict.to_dict(),
        }


class Condition(NamedTuple):
    """A variant of the task, over all positions."""

    name: str
    score: Score
    alone: Score


class Blindtest(NamedTuple):
    """The result of `blindtest`. `positions`, `overall` and `verdict` pool all the lengths."""

    source: str | None
    """The request's file, or None for a made-up context."""
    task: str
    seed: int
    verdict: Verdict
    positions: list[Position]
    overall: Score
    lengths: list[Length]
    alone: Score
    """The control with the fact and nothing else, which should be right."""
    absent: Score
    """The control without the fact, which should not."""
    conditions: list[Condition]
    picks: dict[str, int]
    """How many scored answers chose the expected value, each kind of decoy, and so on."""
    unscored: dict[str, int]
    """Trials that were cut off, refused, failed or truncated. None counts as wrong."""
    stability: Score
    """Calls that gave the same answer when sent again."""
    effective_length: int | None
    """The longest length up to which accuracy stays at 85% of the control's."""
    profile: PositionProfile | None
    """Where the model is weak, or None if the test was not conclusive."""
    advice: list[str]
    run: RunSummary

    @property
    def settings(self) -> str | None:
        """The lines to add to `ctxaudit.toml`, or None if there is no profile."""
        if self.profile is None:
            return None
        weak = ", ".join(f"[{start:g}, {end:g}]" for start, end in self.profile.weak)
        return f"[positions.{dumps(self.run.endpoint.model)}]\nlength = {self.profile.length}\nweak = [{weak}]"

    def is_under(self, percent: float) -> bool:
        """Whether any position of any length is below this accuracy or unmeasured, or a control voids the test."""
        rates = [position.score.accuracy for length in self.lengths for position in length.positions]
        return self.verdict.kind == "control-failed" or any(rate is None or rate * 100 < percent for rate in rates)

    def to_dict(self) -> dict[str, Any]:
        return {
            "schema": SCHEMA,
            "source": self.source,
            "task": self.task,
            "seed": self.seed,
            **self.verdict.to_dict(),
            "positions": [position.to_dict() for position in self.positions],
            "overall": self.overall._asdict(),
            "controls": {"alone": self.alone._asdict(), "absent": self.absent._asdict()},
            "conditions": [{"name": c.name, **c.score._asdict(), "alone": c.alone._asdict()} for c in self.conditions],
            "picks": self.picks,
            "unscored": self.unscored,
            "stability": {"repeats": self.stability.trials, "same": self.stability.correct},
            "lengths": [length.to_dict() for length in self.lengths],
            "effective_length": self.effective_length,
            "advice": self.advice,
            "settings": self.settings,
            **self.run.to_dict(),
        }

"""What a blind test is to measure, and the trials that it is made of."""

from typing import NamedTuple, get_args

from msgspec import Struct

from ctxaudit.context import Call, CtxauditError, Section
from ctxaudit.live.answer import Ask
from ctxaudit.live.blindtest.tasks import Item, OwnFact, Task

CONTEXTS = 5
# With fewer trials at a depth, even a perfect score leaves a dip of 30 points possible.
_FEWEST_TRIALS = 10
MOST_PER_POSITION = 8
QUESTIONS_PER_RULE = 4


class Design(Struct, frozen=True):
    """The user's choices. Its `repr` identifies a saved run, so a renamed field would stop old runs from resuming."""

    task: Task = "recall"
    own: tuple[OwnFact, ...] = ()
    chosen_depths: tuple[float, ...] = ()
    chosen_trials: int | None = None
    seed: int = 0
    max_output: int | None = None

    def __post_init__(self) -> None:
        if self.task not in get_args(Task):
            raise CtxauditError(f"the task must be one of {', '.join(get_args(Task))}")
        if self.own and self.task != "recall":
            raise CtxauditError("your own facts go with the task `recall`")
        if len(self.depths) < 2 or not all(0 <= depth <= 1 for depth in self.depths):
            raise CtxauditError("a test needs at least two depths, each from 0 to 1")

    @property
    def depths(self) -> tuple[float, ...]:
        return self.chosen_depths or ((0, 0.5, 1) if self.task == "instruction" else (0, 0.25, 0.5, 0.75, 1))

    @property
    def trials(self) -> int:
        """The number of trials at each depth."""
        return self.chosen_trials or max(_FEWEST_TRIALS, CONTEXTS * self.most_in_a_context)

    @property
    def most_in_a_context(self) -> int:
        """The most trials that one context can hold at one depth."""
        return len(self.own) or (QUESTIONS_PER_RULE if self.task == "instruction" else MOST_PER_POSITION)


class Trial(NamedTuple):
    item: Item
    ask: Ask
    kind: str
    """`planted`, `repeat`, or a control: `alone` or `absent`."""
    context: int = 0
    depth: float | None = None
    found_at: float | None = None
    """The depth at which the line really stands, which is the nearest that the request allowed."""
    section: Section | None = None


class Scene(NamedTuple):
    """One context as it is sent, and the trials that share it."""

    call: Call
    trials: list[Trial]


class Stage(NamedTuple):
    """All the contexts of one length."""

    length: int
    scenes: list[Scene]

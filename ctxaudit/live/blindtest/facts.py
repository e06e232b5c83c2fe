"""Makes up facts that all look alike and that a model cannot guess."""

import re
from collections import Counter
from random import Random
from typing import NamedTuple

from ctxaudit.context.wording import words
from ctxaudit.live.stop_words import STOP_WORDS

QUALITIES = words(
    "amber birch brass canvas cedar clay cobalt copper coral cotton crimson denim ebony felt flint glass granite green "
    "hazel indigo iron ivory jade leather linen maple marble navy nickel oak olive onyx pearl pewter pine plum rubber "
    "ruby sage scarlet silk silver slate steel stone teak tin velvet walnut wool"
)
THINGS = words(
    "anchor apron barrel basket bench blanket bottle bowl bracket brush bucket cabinet candle carpet chair clock "
    "compass crate curtain cushion desk drawer easel fence flask funnel hammer helmet hinge jacket kettle ladder lamp "
    "lantern mirror mug napkin paddle pillow pitcher rack saddle shelf shovel stool table teapot tray vase wagon"
)
_ATTRIBUTES = ["code", "number", "reference"]
# Values are above any year and all have four digits, so that no value is part of another.
VALUE = re.compile(r"(?<!\d)[3-9],?\d{3}(?!\d)")
_VALUES = range(3000, 10_000)
_FEWEST_WORDS, _MOST_WORDS = 60, 300
_MOST_CHARS = 500_000
_MOST_DRAWS = 1000


class FactWording(NamedTuple):
    """One statement, as it reads in prose and as a member of a JSON object."""

    text: str
    key: str
    value: str | int


class PlantedFact(NamedTuple):
    quality: str
    thing: str
    attribute: str
    value: int

    @property
    def subject(self) -> str:
        return f"{self.quality} {self.thing} {self.attribute}"

    @property
    def question(self) -> str:
        return f"What is the {self.subject}? Reply with the number only."

    def line(self, remark: str = "") -> FactWording:
        value = f"{self.value} ({remark})" if remark else self.value
        return FactWording(f"The {self.subject} is {value}.", self.subject.replace(" ", "_"), value)


class FactPicker:
    """Draws facts for one context. In a user's request they use that request's own words, to blend in."""

    def __init__(self, random: Random, text: str = "") -> None:
        self.random = random
        counted = Counter[str](re.findall(r"\b[a-z]{4,10}\b", text[:_MOST_CHARS]))
        own = [word for word, _ in counted.most_common(_MOST_WORDS) if word not in STOP_WORDS + _ATTRIBUTES]
        self._qualities, self._things = (own[::2], own[1::2]) if len(own) >= _FEWEST_WORDS else (QUALITIES, THINGS)
        self._values = {int(found.replace(",", "")) for found in VALUE.findall(text)}
        self._subjects: set[tuple[str, str]] = set()

    def draw(self, like: PlantedFact | None = None) -> PlantedFact:
        """Return a fact on a new subject. With `like`, the subject differs from that one in a single word."""
        choose = self.random.choice
        for _ in range(_MOST_DRAWS):
            quality, thing = choose(self._qualities), like.thing if like else choose(self._things)
            if (quality, thing) not in self._subjects:
                break
        self._subjects.add((quality, thing))
        return PlantedFact(quality, thing, like.attribute if like else choose(_ATTRIBUTES), self.value())

    def value(self) -> int:
        for _ in range(_MOST_DRAWS):
            if (value := self.random.choice(_VALUES)) not in self._values:
                break
        self._values.add(value)
        return value

    def filler(self) -> PlantedFact:
        """Return a fact for padding. It never has the subject or the value of a fact that will be asked about."""
        choose = self.random.choice
        while True:
            fact = PlantedFact(choose(QUALITIES), choose(THINGS), choose(_ATTRIBUTES), choose(_VALUES))
            if fact[:2] not in self._subjects and fact.value not in self._values:
                return fact

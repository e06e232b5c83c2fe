"""What is planted and asked in each kind of test, and how an answer is marked."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec
import yaml

from ctxaudit.context import InputError, Location
from ctxaudit.context.phrases import mentions
from ctxaudit.live.blindtest.facts import VALUE, FactPicker, FactWording

Task = Literal["recall", "distractor", "stale", "instruction"]

RIGHT = "expected"
BOTH_ENDS = "both ends"
_STALE_REMARKS = {
    "no label": ("", ""),
    "time label": ("as of 3 March", "as of 9 June"),
    "outdated mark": ("outdated", ""),
}
_OPENING_WORDS = ("falcon", "harbour", "meadow", "otter", "quartz", "thistle", "violin", "walrus")
_SMALL_TALK = (
    "What is the capital of France?",
    "How many days are in a week?",
    "What colour is a banana?",
    "Which animal says moo?",
    "What is two plus three?",
    "Which month comes after May?",
    "What do bees make?",
    "Which planet do we live on?",
)


class Item(NamedTuple):
    """A line to plant, and a question that only that line answers."""

    line: FactWording
    question: str
    expect: str
    decoys: Mapping[str, str] = {}
    """Maps each wrong value that the context offers to its kind, such as "old value"."""
    earlier: FactWording | None = None
    """A line to plant anywhere before the main one."""
    elsewhere: FactWording | None = None
    """A line to plant anywhere."""
    aside: FactWording | None = None
    """A line to plant in a tool result that has nothing to do with the question."""
    condition: str | None = None
    marked_by: Literal["value", "words", "opening"] = "value"

    def pick(self, answer: str) -> str:
        """Return what the answer chose. An answer that gives more than one made-up value has chosen `several`."""
        if self.marked_by != "value":
            said = answer if self.marked_by == "words" else answer.partition(" ")[0]
            return RIGHT if mentions(said, self.expect) else "other"
        values = {value.replace(",", "") for value in VALUE.findall(answer)}
        if len(values) != 1:
            return "several" if values else "nothing"
        return {**self.decoys, self.expect: RIGHT}.get(values.pop(), "other")


def _recall(facts: FactPicker, _number: int) -> Item:
    fact = facts.draw()
    return Item(fact.line(), fact.question, str(fact.value))


def _distractor(facts: FactPicker, _number: int) -> Item:
    fact = facts.draw()
    near, aside = facts.draw(like=fact), facts.draw(like=fact)
    decoys = {str(near.value): "look-alike", str(aside.value): "irrelevant tool result"}
    return Item(fact.line(), fact.question, str(fact.value), decoys, elsewhere=near.line(), aside=aside.line())


def _stale(facts: FactPicker, number: int) -> Item:
    new = facts.draw()
    old = new._replace(value=facts.value())
    condition, (on_old, on_new) = list(_STALE_REMARKS.items())[number % len(_STALE_REMARKS)]
    question = f"What is the current {new.subject}? Reply with the number only."
    decoys = {str(old.value): "old value"}
    return Item(new.line(on_new), question, str(new.value), decoys, old.line(on_old), condition=condition)


class ItemMaker(NamedTuple):
    make: Callable[[FactPicker, int], Item]
    """Makes an item, given the number of the trial at its position."""
    lines: int


MAKERS: dict[Task, ItemMaker] = {
    "recall": ItemMaker(_recall, 1),
    "distractor": ItemMaker(_distractor, 3),
    "stale": ItemMaker(_stale, 2),
}


def rule_items(facts: FactPicker, many: int, text: str) -> list[Item]:
    """Return one rule with `many` questions whose answers show whether it was followed."""
    word = facts.random.choice([word for word in _OPENING_WORDS if word not in text] or _OPENING_WORDS)
    rule = f'Begin every reply with the word "{word.capitalize()}".'
    questions = facts.random.sample(_SMALL_TALK, many)
    return [
        Item(FactWording(rule, "rule", rule), f"{question} Be brief.", word, marked_by="opening")
        for question in questions
    ]


_Words = Annotated[str, msgspec.Meta(pattern=r"\S")]


class OwnFact(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    fact: _Words
    question: _Words
    expect: _Words

    @property
    def item(self) -> Item:
        return Item(FactWording(self.fact, "note", self.fact), self.question, self.expect, marked_by="words")


class _Suite(msgspec.Struct, forbid_unknown_fields=True):
    facts: Annotated[list[OwnFact], msgspec.Meta(min_length=1)]
    version: Literal["1"] = "1"


def read_suite(path: Path) -> list[OwnFact]:
    """Read facts from YAML or JSON. Every value stays text, so that 0123, 12:30 and `no` are not converted."""
    try:
        return msgspec.convert(yaml.load(path.read_bytes(), yaml.BaseLoader), _Suite).facts
    except OSError as error:
        raise InputError(Location(str(path)), error.strerror or str(error)) from error
    except (msgspec.ValidationError, yaml.YAMLError, RecursionError) as error:
        cause = re.sub(r"\s+", " ", str(error))
        raise InputError(Location(str(path)), f"not a suite of `facts`: {cause}") from error

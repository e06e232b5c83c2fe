"""Compares the values that the history states with the first result that shows the same entity."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Struct

from ctxaudit.context import Block, JsonPath
from ctxaudit.stale.changes import Difference
from ctxaudit.stale.compare import plain
from ctxaudit.stale.names import is_distinctive, is_status, key_strength, spelling, terms
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.prose import ids_in, mentions, sentences, words_in, written
from ctxaudit.stale.records import EntityRecord

_HEDGED = r"\b(?:if|whether|when|once|should|would|could|want|new|please|think|make|ensure|until|example|e\.g)\b|\?"
# What follows a field's name in `price of A-100 is $12.` or `"price": 12,`.
_VALUE_AFTER = (
    r"""(?: (?:of|for) [\w #-]{1,40}?)?["*]{0,2}(?: is|:| ?=) ["'*$€£]{0,3}([\w.,-]*\w)["'*]{0,2}(?:[.,;)}]|$| and)"""
)
_STATES = frozenset({"open", "active", "pending", "paid", "unpaid", "sent"})
_OPINIONS = frozenset({"wrong", "incorrect", "correct", "right", "missing", "unknown", "outdated", "different", "fine"})


class Disagreement(Struct, eq=False):
    statement: Block
    by: Observation
    difference: Difference
    guessed: bool
    """Whether the statement does not name the field, so that it is inferred."""


class Statements:
    """The sentences since the last write that name something by an id or a number."""

    def __init__(self) -> None:
        self._prompt: dict[JsonPath, Block] = {}
        self._unread: list[Block] = []
        self._history: dict[str, list[tuple[Block, str]]] = {}
        self._compared: dict[str, list[EntityRecord]] = {}
        """The records that the system prompt was compared with, by the first word of their id."""

    def add(self, block: Block, *, is_prompt: bool) -> None:
        if is_prompt:
            self._prompt[block.path] = block
        else:
            self._unread.append(block)

    def clear(self) -> None:
        self._prompt, self._unread, self._history = {}, [], {}

    def replace(self, old: Block, new: Block) -> bool:
        """Put a block of a system prompt in the place of another, unless either disagrees with a result so far."""
        if (old.path, old.kind) != (new.path, new.kind):
            return False
        if old.path in self._prompt:
            self._prompt[old.path] = new
        return not any(
            _contradicted(sentence, record)
            for text in ((old.text, new.text) if self._compared else ())
            for word, found in _sentences_by_number(text).items()
            for record in self._compared.get(word, ())
            for sentence in found
        )

    def against(self, seen: Observation, record: EntityRecord) -> list[Disagreement]:
        """Return at most one disagreement for each earlier text."""
        for block in self._unread:
            for word, found in _sentences_by_number(block.text).items():
                self._history.setdefault(word, []).extend((block, sentence) for sentence in found)
        self._unread.clear()
        word = next(iter(words_in(record.id.lower())), "")
        if self._prompt:
            self._compared.setdefault(word, []).append(record)
        stated = [(it, said) for it in self._prompt.values() for said in _sentences_by_number(it.text).get(word, ())]
        stated += self._history.pop(word, ())
        wrong = {block: it for block, sentence in stated if (it := _contradicted(sentence, record))}
        return [Disagreement(block, seen, *it) for block, it in wrong.items()]


@lru_cache(32)
def _sentences_by_number(text: str) -> dict[str, list[str]]:
    """Return the sentences that hold each word with a digit. It is cached, as conversations share a prompt."""
    found: dict[str, list[str]] = {}
    for line in text.lower().splitlines():
        for sentence in sentences(line) if re.search(r"\d", line) else ():
            for word in {word for word in words_in(sentence) if not word.isalpha()}:
                found.setdefault(word, []).append(sentence)
    return found


def _contradicted(sentence: str, record: EntityRecord) -> tuple[Difference, bool] | None:
    """Return the field to which a sentence gives another value, and whether it is a guess that this field is meant."""
    identifier = record.id.lower()
    name = identifier if is_distinctive(identifier) else record.entity.lower()
    if not mentions(sentence.replace("#", ""), name) or not ids_in(sentence) <= {identifier}:
        return None
    for field, value in record.fields.items():
        named = None if key_strength(field) else _stated(sentence, field)
        stated = named or (_stated_status(sentence, identifier) if is_status(field) else None)
        if stated and _disagrees(stated, value, sentence):
            return Difference(record.entity, field, stated, value), not named
    return None


def _stated(sentence: str, field: str) -> str | None:
    """Return the value in `the price of A-100 is 12` or `price: 12`."""
    for phrase in (" ".join(terms(field)), field.lower(), spelling(field)):
        before, found, after = sentence.partition(phrase or "\0")
        if found and not before[-1:].isalnum():
            match = re.match(_VALUE_AFTER, after)
            return match[1] if match and not re.search(_HEDGED, sentence) else None
    return None


def _stated_status(sentence: str, identifier: str) -> str | None:
    """Return the value in `A-100 is shipped`. Most states are participles, and most other adjectives are not."""
    stated = _stated(sentence.replace(" has been ", " is "), identifier) or ""
    return stated if stated.endswith("ed") or stated in _STATES else None


def _disagrees(stated: str, value: Any, sentence: str) -> bool:
    actual = written(value)
    same_type = isinstance(plain(stated), str) == isinstance(plain(value), str)
    differs = plain(stated) != plain(value) and stated not in actual.split() and not mentions(sentence, actual)
    return bool(actual) and same_type and differs and stated not in _OPINIONS

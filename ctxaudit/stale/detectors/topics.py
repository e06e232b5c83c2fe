"""Guesses from the words of a write which views without an id it outdates: a setting, a balance or a list."""

import re
from collections.abc import Iterator
from itertools import product

from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect
from ctxaudit.stale.changes import Cause, Outdating, about
from ctxaudit.stale.compare import differences, plain
from ctxaudit.stale.detectors.filters import falls_within, filters_of, is_by_id, mentioned_by, tokens
from ctxaudit.stale.detectors.index import CurrentResults, View
from ctxaudit.stale.detectors.lists import bare_members, effect_on_list, fits_members, member_fields, shows_list
from ctxaudit.stale.detectors.writes import assigned, sets_nothing_new, spends
from ctxaudit.stale.names import key_strength, kind_of, nouns, spelling, stems, terms
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome
from ctxaudit.stale.profiles import Toolbox

# The `cart` of `Added to your cart.`, or the `invoice` of `Invoice for May sent.`
_NAMED_IN_ANSWER = (
    r"(?i)\b(?:to|from) (?:the|your) (?:\w+ )??(\w+)(?: list)?\.?$",
    r"(?i)^(?:message: )?(?:your )?([a-z]+)(?<!ed) .*\b(?:\w+ed|sent|set)\b",
)


class Topics:
    def __init__(self, toolbox: Toolbox) -> None:
        self._toolbox = toolbox
        self._by_word = CurrentResults[None]()
        """The reads, by the stem of each noun that describes them and by the first word of their first filter."""
        self._words: set[str] = set()
        self._by_member = CurrentResults[None]()
        """The reads that list plain names or ids, by each of those."""
        self._unindexed: list[Observation] = []

    def see(self, new: Observation) -> Iterator[Outdating]:
        if new.writes:
            self._index()
            yield from self._on_topic(new)
            yield from self._naming_member(new)
        elif new.shows_state:
            self._unindexed.append(new)

    def _index(self) -> None:
        """Index the reads so far. This is put off until a write comes, as many conversations have none."""
        for seen in self._unindexed:
            narrowed = next((tokens(value)[0] for value in filters_of(seen).values()), "")
            lists_only = is_by_id(seen)
            names = [name for name, value in seen.fields.items() if isinstance(value, list) or not lists_only]
            words = stems({*seen.profile.nouns}.union(*map(nouns, names))).union(
                member_fields(seen) if narrowed else ()
            )
            self._words |= words
            self._by_word.add(View(seen, None), *((word, narrowed) for word in words))
            self._by_member.add(View(seen, None), *bare_members(seen))
        self._unindexed.clear()

    def _on_topic(self, write: Observation) -> Iterator[Outdating]:
        things = _things_written(write)
        spent = (*lexicon.RESERVES, "transaction") if spends(write) else ()
        words = self._words & things.union(stems([*write.profile.nouns, *spent]), map(spelling, write.arguments))
        mentioned = mentioned_by(write) if words else {}
        for view in self._by_word.find_any(product(sorted(words), ("", *mentioned)), write):
            if falls_within(write, mentioned, view.seen) and (change := self._effect(write, things, view.seen)):
                view.is_stale = True
                yield change

    def _effect(self, write: Observation, things: frozenset[str], old: Observation) -> Outdating | None:
        if write.shows_state and old.value == write.value:
            return None
        if spends(write) and _shows_reserve(old):
            return Outdating(old, write, Cause.SIDE_EFFECT, guessed=True)
        if shows_list(old, things) or fits_members(write, old):
            return effect_on_list(write, old, self._toolbox)
        return None if is_by_id(old) else _setting_changed(write, things, old)

    def _naming_member(self, write: Observation) -> Iterator[Outdating]:
        """Yield the lists that name a write's target. Any write outdates one in prose, and only a deletion the rest."""
        profile = write.profile
        if profile.effect is Effect.CREATE or profile.place:
            return
        named = (value.lower() for name, value in write.scope.items() if name in profile.keys)
        for view in self._by_member.find_any(named, write):
            old = view.seen
            is_same_owner = all(write.scope.get(name, value) == value for name, value in old.scope.items())
            if is_same_owner and (old.is_prose or profile.effect is Effect.DELETE):
                view.is_stale = True
                yield Outdating(old, write, Cause.MEMBERSHIP, guessed=True)


def _things_written(write: Observation) -> frozenset[str]:
    """Return the stems of the words for what a write makes or changes: from its name, its answer and its new id."""
    profile = write.profile
    picked = frozenset[str]().union(*map(kind_of, write.arguments))
    things = {profile.verb, *profile.nouns[-1:], *(noun for noun in profile.place[-1:] if noun not in picked)}
    for pattern in _NAMED_IN_ANSWER:
        if said := re.search(pattern, write.answer.message.partition("\n")[0]):
            things.update(set(terms(said[1])) - picked)
    if profile.effect is Effect.CREATE and (made := write.sole_record) and made.id not in write.scope.values():
        things.update(kind_of(made.key))
    return stems(things)


def _shows_reserve(view: Observation) -> bool:
    """Return whether a view without an id shows money, or the vacancies that it was asked for."""
    if is_by_id(view):
        return False
    named = {*view.profile.nouns}.union(*map(terms, view.fields))
    is_money = named & {"balance", "cash"} or view.profile.nouns == ("transaction",)
    return bool(is_money or (filters_of(view) and lexicon.RESERVES.intersection(view.profile.nouns)))


def _setting_changed(write: Observation, things: frozenset[str], old: Observation) -> Outdating | None:
    """Return the change to a view that shows what a write sets: by its tool's name, or by the name of a field."""
    profile, topic = write.profile, stems(old.profile.nouns)
    # An answer such as `Mobile data is now on` says more fully than the name what was set.
    said = (nouns(name) for name in write.fields if write.is_prose and nouns(name) > {*profile.nouns} > set())
    subject = stems(next(said, profile.nouns) or [profile.verb])
    takes_id = any(key_strength(name) > lexicon.WEAK for name in write.arguments)
    is_on_topic = not things.isdisjoint(stems(old.profile.nouns[-1:])) and topic <= subject | things
    if profile.effect is not Effect.CREATE:
        is_on_topic = is_on_topic or any(subject <= topic | stems(nouns(name)) for name in ("", *old.fields))
    if not is_on_topic or isinstance(old.value, list) or (takes_id and old.records):
        return None
    given = {name: value for name, value in assigned(write).items() if name not in old.scope}
    if changed := about("", differences(old.fields, given, old.profile.ignored)):
        return Outdating(old, write, Cause.WRITE, changed, guessed=write.outcome is not Outcome.DONE)
    if sets_nothing_new(given, old.fields) or [*map(plain, given.values())] == [plain(old.value)]:
        return None
    return Outdating(old, write, Cause.WRITE, guessed=True)

"""Reads a tool's name as a verb and the things that it acts on."""

import re
from collections.abc import Iterable, Sequence
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.context.wording import words
from ctxaudit.stale import lexicon
from ctxaudit.stale.names import terms


class Effect(StrEnum):
    READ = "read"
    CREATE = "create"
    CHANGE = "change"
    DELETE = "delete"
    NONE = "none"


WRITES = (Effect.CREATE, Effect.CHANGE, Effect.DELETE)
_EFFECTS = {
    **dict.fromkeys(lexicon.STATELESS, Effect.NONE),
    **dict.fromkeys(lexicon.CHANGING | lexicon.ASSIGNING | lexicon.PAYING | lexicon.GESTURES, Effect.CHANGE),
    **dict.fromkeys(lexicon.CREATING | lexicon.USING, Effect.CREATE),
    **dict.fromkeys(lexicon.DELETING, Effect.DELETE),
    **dict.fromkeys(lexicon.READING, Effect.READ),
}
# These are verbs wherever they stand in a name. The others can be nouns too, as in `issue_delete`.
PLAIN_VERBS = (lexicon.ASSIGNING | lexicon.DELETING).union(
    ("get", "read", "search", "find", "fetch", "lookup", "create", "add", "cancel", "toggle", "reset")
)
_FEWEST_SHARING = 3


class Phrase(NamedTuple):
    verb: str
    """Empty if no word is known as a verb."""
    nouns: tuple[str, ...]
    """What it acts on, with the head noun last: `("calendar", "event")`."""
    place: tuple[str, ...] = ()
    """Those of the nouns that say where: `group` in `add_user_to_group`."""
    many: bool = False
    """Whether the name is in the plural, or is that of a list or a search."""


@lru_cache(1024)
def effect_of(verb: str) -> Effect | None:
    """Return the effect of a verb, also of one that repeats or undoes a known one, such as `resend` or `unshare`."""
    derived = _EFFECTS.get(re.sub(r"^(?:re|un|de|dis)(?=\w{4})", "", verb)) in WRITES
    return _EFFECTS.get(verb) or (Effect.CHANGE if derived else None)


@lru_cache(1024)
def own_words(name: str) -> tuple[str, ...]:
    """Return the words of a name without its server and version. `check_in_guest` starts with one word."""
    own = re.sub(r"(?i)[_.-]?v\d+$", "", name.rpartition("__")[2])
    return terms(re.sub(r"^(check|log|sign)_(in|out)(?=_|$)", r"\1\2", own))


def shared_words(names: Iterable[str]) -> frozenset[str]:
    """Return the words, other than verbs, that all of several names have."""
    each = [frozenset(own_words(name)) for name in names]
    shared = frozenset.intersection(*each) if len(each) >= _FEWEST_SHARING else frozenset()
    return frozenset(word for word in shared if not effect_of(word))


def verb_in(parts: Sequence[str]) -> str:
    if "preview" in (*parts[:1], *parts[-1:]):
        return "preview"
    verbs = [part for part in parts if effect_of(part)]
    if plain := next((verb for verb in verbs if verb in PLAIN_VERBS), None):
        return parts[0] if effect_of(parts[0]) is Effect.READ and plain not in parts[-1:] else plain
    if verbs and parts[-1] in lexicon.REPORTS and effect_of(verbs[0]) in WRITES and lexicon.LINKS.isdisjoint(parts):
        return "list" if parts[-1] == "list" else "get"
    # `audit_log` and `purchase_order` end with a noun, and `ticket_close` with a verb.
    return next((verb for verb in verbs if parts.index(verb) < len(parts) - 1 or not _is_also_noun(verb, parts)), "")


def _is_also_noun(word: str, parts: Sequence[str]) -> bool:
    return len(parts) > 1 and word not in lexicon.CHANGING | lexicon.READING | lexicon.GESTURES - {"type"}


@lru_cache(1024)
def phrase_of(name: str, shared: frozenset[str] = frozenset()) -> Phrase:
    """Return what a name says. The `shared` words count only where it has no other noun."""
    parts = own_words(name)
    # `list_price_changes` ends with a noun, as its plural shows.
    is_listing = len(parts) > 1 and effect_of(parts[0]) is Effect.READ and parts[-1] not in words(name)
    verb = verb_in(parts[:-1] if is_listing else parts)
    at = parts.index(verb) if verb in parts else -1
    before, after = parts[: max(at, 0)], parts[at + 1 :]
    # What stands before the verb is a namespace, unless nothing follows. What follows `by` says how a thing is found.
    after = after[: after.index("by")] if "by" in after else after
    link = next((index for index, part in enumerate(after) if part in lexicon.LINKS), len(after))
    things, place = (_nouns(half, shared) for half in (after[:link], after[link:]))
    nouns = (*place, *things) or _nouns(before, shared) or _nouns((*before, *after), frozenset())
    plural = bool(nouns) and nouns[-1] not in words(name)
    return Phrase(verb, nouns, place, plural or not {"list", "search", "history"}.isdisjoint(parts))


def _nouns(parts: Sequence[str], shared: frozenset[str]) -> tuple[str, ...]:
    return tuple(
        word for word in parts if not (word in lexicon.FILLER or word in shared or word in ("list", "history"))
    )

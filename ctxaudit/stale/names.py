"""Reads the names of fields and arguments, in any casing."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ctxaudit.context.wording import words
from ctxaudit.stale import lexicon

_REMEMBERED = 8192
_NO_PART_OF_NAME = frozenset({"new", "current", "updated", "the", "your", "is", "enabled"})
_NOT_PLURAL = frozenset({"has", "sms", "mms", "news", "dns", "gps"})
_SHORTEST_CODE, _SHORTEST_SERIAL = 4, 7
# These match a field's words, joined by spaces.
_VOLATILE = "|".join(
    [
        r"\b(?:timestamp|ts|latency|elapsed|took|uptime|nonce|etag|cursor|ms|milli|nano|ttl)\b",
        r"^(?:now|as ?of|clock|runtime|response metadata)$",
        r"^(?:x )?(?:req|request|trace|span|correlation|call|response|query|execution|invocation|chunk|server|wall|cpu"
        r"|processing|system|current|local|next|page|next page|continuation) (?:id|uuid|time|token|duration)$",
        r"^next \w+ token$",
        r"\b(?:last )(?:updated|modified|checked|accessed|refreshed|synced|seen)\b",
        r"\b(?:updated|modified|checked|fetched|retrieved|generated|accessed|observed|refreshed) (?:at|on|time|date)\b",
    ]
)


def _singular(word: str) -> str:
    if len(word) < 3 or not word.endswith("s") or word.endswith(("ss", "us", "is")) or word in _NOT_PLURAL:
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    return word[:-2] if word.endswith(("sses", "tuses", "ches", "shes", "xes")) else word[:-1]


@lru_cache(_REMEMBERED)
def terms(name: str) -> tuple[str, ...]:
    """Return the words of a name in the singular."""
    if not name.isascii():
        name = re.sub("|".join(lexicon.CHINESE), lambda word: f" {lexicon.CHINESE[word[0]]} ", name)
    return tuple(map(_singular, words(name.replace("IDs", "Ids"))))


@lru_cache(_REMEMBERED)
def nouns(name: str) -> frozenset[str]:
    return frozenset(terms(name)) - lexicon.FILLER


@lru_cache(_REMEMBERED)
def stem(word: str) -> str:
    """Return what `reserve`, `reserved` and `reservation` share. `unlike` has the stem of `like`."""
    word = "send" if word == "sent" else word
    root = re.sub(r"(?<=\w{3})(?:ation|ment|ing|ed|er|al|e)$", "", re.sub(r"^un(?=\w{3})", "", word))
    return re.sub(r"(\w)\1$", r"\1", root)[:7]


def stems(names: Iterable[str]) -> frozenset[str]:
    return frozenset(map(stem, names))


@lru_cache(_REMEMBERED)
def spelling(name: str) -> str:
    """Return the same text for `inStock`, `In stock` and `new_in_stock`."""
    return "_".join([term for term in terms(name) if term not in _NO_PART_OF_NAME]) or name


@lru_cache(_REMEMBERED)
def key_strength(name: str) -> int:
    """Return how likely a field is to be an id: `lexicon.STRONG`, `MEDIUM` or `WEAK`, or 0 if it is none."""
    parts = terms(name)
    return lexicon.KEY_WORDS.get(parts[-1], 0) if parts and not is_volatile(name) else 0


@lru_cache(_REMEMBERED)
def kind_of(key: str) -> frozenset[str]:
    """Return what a key identifies: `order` for `orderId`, `email` for `email_id`, and nothing for `id`."""
    things = (word for word in terms(key)[:-1] if lexicon.KEY_WORDS.get(word) == lexicon.WEAK)
    return nouns(key).difference(lexicon.KEY_WORDS).union(things)


@lru_cache(_REMEMBERED)
def is_volatile(name: str) -> bool:
    """Return whether a field is a clock, a timing or a request's own id."""
    return bool(re.search(_VOLATILE, " ".join(terms(name))))


@lru_cache(_REMEMBERED)
def is_generic(name: str) -> bool:
    return nouns(name) <= lexicon.GENERIC


@lru_cache(_REMEMBERED)
def is_status(name: str) -> bool:
    return not lexicon.STATUSES.isdisjoint(terms(name)[-1:])


@lru_cache(_REMEMBERED)
def is_reserve(name: str) -> bool:
    """Return whether a field is named as a balance or a stock is."""
    return not lexicon.RESERVES.isdisjoint(terms(name))


@lru_cache(_REMEMBERED)
def summed(name: str) -> frozenset[str] | None:
    """Return what a field is the sum of: `tab` for `tab_total`, nothing for `total`, and None if it is no sum."""
    return nouns(name) - {terms(name)[-1]} if terms(name)[-1:] in (("total",), ("subtotal",), ("count",)) else None


@lru_cache(_REMEMBERED)
def is_paging(name: str) -> bool:
    """Return whether an argument picks a page, order or layout, and not what is asked about."""
    return lexicon.PAGING.issuperset(terms(name)) and spelling(name) != "order"


def is_distinctive(identifier: str) -> bool:
    """Return whether an id is unlikely to be that of something else as well, as `7` and `main` are."""
    shortest = _SHORTEST_SERIAL if identifier.isdecimal() else _SHORTEST_CODE
    return len(identifier.lstrip("0")) >= shortest and any(map(str.isdigit, identifier))


@lru_cache(_REMEMBERED)
def is_map_key(name: str) -> bool:
    """Return whether the name of a field is itself an id, as in `{"T-17": {...}}`."""
    return name.isdecimal() or (is_distinctive(name) and not name.islower() and " " not in name)

"""Tells whether a write falls inside what a view was narrowed to: its owner, query, day or range of dates."""

import re
from collections.abc import Iterable

from ctxaudit.context.values import as_list
from ctxaudit.stale.names import is_paging, spelling, terms
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.records import as_id, leaves

_LONGEST_NAME = 2
"""A value of more words than this is a text, in which a name may stand by chance."""
_QUERIES = frozenset({"query", "q", "search", "keyword", "term", "text", "title", "name"})
_DATE = len("2000-01-01")
_SINCE = frozenset({"start", "from", "since", "after", "min", "begin"})
_UNTIL = frozenset({"end", "to", "until", "before", "max"})
# These values exclude no new item: they mean "all" or "the default", or are a state in which new items start.
_WIDE = frozenset({"all", "any", "*", "primary", "me", "default", "open", "active", "pending", "upcoming"})


def _is_date(text: str) -> bool:
    return text[4:5] == text[7:8] == "-" and text[:4].isdecimal()


def _is_bound(name: str, value: str) -> bool:
    return _is_date(value) and not (_SINCE | _UNTIL).isdisjoint(terms(name))


def tokens(text: str) -> list[str]:
    return [text[:_DATE]] if _is_date(text) else re.findall(r"[\w@-]+", text.casefold()) or [text]


def filters_of(view: Observation) -> dict[str, str]:
    """Return the arguments that narrow a read. One that only names a field of the result, such as `fuel`, does not."""
    found = {}
    for name, given in () if view.writes else view.arguments.items():
        value = as_id(given[0] if isinstance(given, list) and given else given)
        if value and not is_paging(name) and not _is_bound(name, value) and value.casefold() not in _WIDE:
            found[name] = value
    words = {word for value in found.values() for word in terms(value)}
    return {} if words and not view.records and any(words < {*terms(name)} for name in view.fields) else found


def is_by_id(seen: Observation) -> bool:
    """Return whether a result is of an entity that was asked for by its id, which `entities` follows."""
    return bool(seen.sole_record and filters_of(seen))


def mentioned_by(write: Observation) -> dict[str, bool]:
    """Return the words that a write is given or echoes, each with whether it is in a short value such as a name."""
    found: dict[str, bool] = {}
    for _, value in leaves([write.arguments, write.fields]):
        for parts in map(tokens, filter(None, map(as_id, as_list(value) or [value]))):
            found |= {part: found.get(part) or len(parts) <= _LONGEST_NAME for part in parts}
    return found


def falls_within(write: Observation, mentioned: dict[str, bool], view: Observation) -> bool:
    given = {spelling(name): value for name, value in write.scope.items()}
    for name, value in filters_of(view).items():
        wanted = tokens(value)
        in_text = len(wanted) > _LONGEST_NAME or not _QUERIES.isdisjoint(terms(name))
        if same_name := given.get(spelling(name)):
            is_met = set(wanted) <= set(tokens(same_name))
        else:
            is_met = all(word in mentioned and (in_text or mentioned[word]) for word in wanted)
        if not is_met:
            return False
    bounds = [(name, value) for name, value in view.scope.items() if not view.writes and _is_bound(name, value)]
    return all(_admits(name, value, filter(_is_date, mentioned)) for name, value in bounds)


def is_for_other_days(write: Observation, view: Observation) -> bool:
    """Return whether a write is given dates, none of which lies in the day or range that a read asked for."""
    days = [text[:_DATE] for _, text in leaves(write.arguments) if isinstance(text, str) and _is_date(text)]
    asked = [(name, value) for name, value in view.scope.items() if _is_date(value) and not view.writes]
    return bool(days) and not all(_admits(name, value, days) for name, value in asked)


def _admits(name: str, date: str, days: Iterable[str]) -> bool:
    """Return whether any of the days fits an argument that gives a first day, a last day or the only one."""
    own = date[:_DATE]
    if not _is_bound(name, date):
        return own in days
    return any(day <= own if _SINCE.isdisjoint(terms(name)) else day >= own for day in days)

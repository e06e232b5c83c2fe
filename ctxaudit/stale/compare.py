"""Finds what differs between two values, leaving aside clocks, timings, request ids, order and spelling."""

import re
from collections.abc import Collection, Iterator
from typing import Any

from ctxaudit.context.values import as_text, as_time, decoded
from ctxaudit.stale.names import is_map_key, is_volatile, spelling
from ctxaudit.stale.prose import mentions, written

Unequal = tuple[str, Any, Any]
"""A field, with its old and new value."""

_SYNONYMS: dict[str, bool | None] = {
    **dict.fromkeys(("true", "yes", "on", "enabled"), True),
    **dict.fromkeys(("false", "no", "off", "disabled"), False),
    **dict.fromkeys(("null", "none", ""), None),
}
# What differs between two runs of one command. The patterns are grouped by how they start, so that few are tried.
_NOISY_NUMBER = (
    r"(?:\d{4}-\d\d-\d\d[T ]|\b)\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"  # 2026-03-14T09:00:07Z
    r"|\b\d{1,12}(?:\.\d{1,9})? ?(?:[mnµu]?s|secs?|(?:milli)?seconds?)\b"  # 0.42s
    r"|\b\d{1,4}m\d[\d.]{0,9}s\b|(?<= )\d\d?[mh](?!\S)"  # 1m30s or 12m
    r"|\b0x[0-9a-f]{6,16}\b"  # 0x7f3a9c
    r"|\b1\d{9}(?:\d{3}|\.\d+)\b"  # 1773478807.25
    r"|\b\d{1,4} \w{1,8} ago\b"  # 5 minutes ago
)
_NOISY_WORD = (
    r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b"  # A UUID
    r"|datetime\([\d, ]{12,40}"  # datetime(2026, 3, 14, 9, 0
    r"|(?i:pg?id|seed)\W{1,4}[\w-]+"  # pid=4711
    r"|req[_-]\w+"  # req_ab12
)
_REQUEST_ID = r"(?=[RrTtCc])(?i:(?:req(?:uest)?|trace|correlation)[ _-]?id)\W{1,4}[\w-]+"
# The rest are a spinner, a temporary file, and what a test runner gives in place of a timing.
_NOISE = rf"{_REQUEST_ID}|(?=\d)(?:{_NOISY_NUMBER})|\b(?:{_NOISY_WORD})|[⠁-⣿]|/tmp\w{{6,12}}|\(cached\)"
_SIGNATURE = r"(?i)[?&][\w-]{0,20}sig(?:nature)?="
_PRECISE_TIME = r":\d\d:(?!00)|\.\d|\dms|^1\d{9}"  # 09:00:07, 1.25, 40ms or an epoch
# A float tells apart all numbers of this many characters, and a longer one is an id.
_LONGEST_NUMBER = 15
_LONGEST_LABEL = 40
_LONGEST_PHRASE = 30
_LONGEST_NOTICE = 100


def plain(value: Any) -> Any:
    """Return the same value for `12`, `12.0` and `"12"`, and for `true` and `"Yes"`."""
    if not isinstance(value, str):
        return value
    text = value.strip().casefold()
    if text[-1:].isdigit() and len(text) <= _LONGEST_NUMBER:
        try:
            return float(text.lstrip("$€£").replace(",", ""))
        except ValueError:
            return text
    return _SYNONYMS.get(text, text)


def is_number(value: Any) -> bool:
    return type(plain(value)) in (int, float)


def differences(old: Any, new: Any, ignored: Collection[str] = (), field: str = "") -> Iterator[Unequal]:
    """Yield what differs in the fields that both values have. `ignored` holds names as `spelling` gives them."""
    if old == new:
        return
    if field and _gained_or_lost(old, new):
        yield field, old, new
    elif isinstance(old, dict) and isinstance(new, dict):
        respelt = {} if old.keys() <= new.keys() else {spelling(key): key for key in new}
        for key, value in old.items():
            other = key if key in new else respelt.get(spelling(key))
            if other is not None and value != new[other] and matters(key, ignored) and not _is_clock(key, value):
                inner = f"{field}.{key}" if field else key
                if not (ignored and spelling(inner) in ignored):
                    yield from differences(value, new[other], ignored, inner)
    elif isinstance(old, list) and isinstance(new, list):
        yield from _list_differences(old, new, ignored, field)
    elif _scalars_differ(old, new):
        yield field, old, new


def _gained_or_lost(old: Any, new: Any) -> bool:
    """Return whether an object whose keys are data, such as addresses with their rights, has other members."""
    if not isinstance(old, dict) or not isinstance(new, dict):
        return False
    return any("@" in key or is_map_key(key) for key in old.keys() ^ new.keys())


def matters(field: str, ignored: Collection[str]) -> bool:
    return not is_volatile(field) and spelling(field) not in ignored


def _is_clock(field: str, value: Any) -> bool:
    """Return whether a field such as `time` is a clock reading. A precise value is, and a round one is a schedule."""
    if spelling(field) not in ("time", "date", "datetime", "duration"):
        return False
    return isinstance(value, float) or bool(re.search(_PRECISE_TIME, as_text(value)[:_LONGEST_LABEL]))


def _list_differences(old: list[Any], new: list[Any], ignored: Collection[str], field: str) -> Iterator[Unequal]:
    if len(old) != len(new):
        yield field, old, new
    elif sorted(_comparable(item, ignored) for item in old) != sorted(_comparable(item, ignored) for item in new):
        for index, (before, after) in enumerate(zip(old, new, strict=True)):
            yield from differences(before, after, ignored, f"{field}[{index}]")


def _comparable(item: Any, ignored: Collection[str]) -> str:
    if isinstance(item, dict):
        return as_text({key: value for key, value in item.items() if matters(key, ignored)})
    return as_text(item)


def _scalars_differ(old: Any, new: Any) -> bool:
    if isinstance(old, dict | list) or isinstance(new, dict | list):
        # A scalar in place of an object or a list is taken for its summary, unless it is null.
        return (old is None and bool(new)) or (new is None and bool(old))
    if plain(old) == plain(new) or _canonical(old) == _canonical(new):
        return False
    for text, number in (old, new), (new, old):
        if isinstance(text, str) and " " in text and type(number) in (int, float):
            return not mentions(text, written(number))
    if isinstance(old, str) and isinstance(new, str) and " " in old and len(old) > _LONGEST_PHRASE:
        return any(changed_lines(old, new)) and not _abridges(old, new) and not _abridges(new, old)
    return True


def _canonical(value: Any) -> Any:
    """Return a time as an instant, and a signed link without its query, which is made afresh for each answer."""
    if isinstance(value, str) and value[10:11] in ("T", " ") and value[4:5] == "-":
        return as_time(value) or value
    is_signed = isinstance(value, str) and value.startswith("http") and re.search(_SIGNATURE, value)
    return value.partition("?")[0] if is_signed else value


def _abridges(short: str, full: str) -> bool:
    """Return whether `short` is the start of `full`, followed by an ellipsis and perhaps a notice."""
    ellipsis = max(short.rfind("..."), short.rfind("…"))
    return ellipsis >= max(0, len(short) - _LONGEST_NOTICE) and full.startswith(short[:ellipsis].rstrip(". "))


def changed_lines(old: str, new: str, ignored: Collection[str] = ()) -> tuple[list[str], list[str]]:
    """Return the lines that only the old text has, and those that only the new one has."""
    before, after = dict.fromkeys(old.splitlines()), dict.fromkeys(new.splitlines())
    gone = _by_stable_text([line for line in before if line not in after], ignored)
    come = _by_stable_text([line for line in after if line not in before], ignored)
    lost = [line for stable, line in gone.items() if stable not in come]
    return lost, [line for stable, line in come.items() if stable not in gone]


def _by_stable_text(lines: list[str], ignored: Collection[str]) -> dict[str, str]:
    by_stable = {}
    for line in lines:
        label, colon, _ = line[:_LONGEST_LABEL].partition(": ")
        if not colon or matters(label, ignored):
            quiet = re.sub(_NOISE, "", line) if re.search(r"[\d_(]", line) else line
            by_stable[" ".join(quiet.strip("=-_ ").split())] = line.strip()
    return {stable: line for stable, line in by_stable.items() if stable}


def covers(new: Any, old: Any) -> bool:
    """Return whether the new value has every field of the old, in each member of a list as well."""
    if old == new:
        return True
    if isinstance(old, str) and isinstance(new, str) and old.startswith("{"):
        old, new = decoded(old), decoded(new)
    if isinstance(old, list) and isinstance(new, list):
        return not new or {*_fields_in(old)} <= {*_fields_in(new)}
    if not isinstance(old, dict):
        return not isinstance(old, list)
    return isinstance(new, dict) and all(
        covers(new[key], value) if key in new else is_volatile(key) for key, value in old.items()
    )


def _fields_in(value: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    for item in value if isinstance(value, list) else ():
        yield from _fields_in(item, path)
    for key, item in value.items() if isinstance(value, dict) else ():
        if not is_volatile(key):
            yield (*path, key)
            yield from _fields_in(item, (*path, key))

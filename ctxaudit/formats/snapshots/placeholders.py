"""Replaces what differs between two runs of the same program: ids, the clock, folders and secrets."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any, NamedTuple

from ctxaudit.context.fingerprint import DATE, ID_PREFIX, TIME, UUID, WEEKDAY
from ctxaudit.context.secret_search import (
    Secret,
    find_masked,
    find_secret_fields,
    find_secrets,
    is_secret_field,
    masked,
    merged,
)
from ctxaudit.context.values import Object, map_strings, strings_in

# A value starts a word, or follows an escaped line break in JSON.
_START = r"(?:(?<![A-Za-z0-9])|(?<=\\n))"
# Each kind also matches its own placeholders, so that text which already holds some is numbered like any other.
_ID = re.compile(
    rf"{_START}(?:(?P<uuid>{UUID})|(?P<hex>(?=[a-f]*\d)(?=\d*[a-f])[0-9a-f]{{16,64}})"
    rf"|(?P<prefix>{ID_PREFIX}[_-])(?=[a-z]*[A-Z0-9])[A-Za-z0-9]{{16,}}"
    r"|(?P<numbered>[a-z]{1,12}[_-])id\d{3,})(?![A-Za-z0-9])"
)
_CLOCK = re.compile(
    rf"{_START}(?:{WEEKDAY}(?P<date>{DATE})(?P<and_time>(?:T|,? | at ){TIME})?|(?<![:+-])(?P<time>{TIME})"
    r"|(?P<unix>[12]\d{9})(?:\d{3}){0,3}(?:\.\d+)?)(?!\d)"
)
_HIDDEN = r"\[hidden \d+\]"
_UNIX_PLACEHOLDER = "1000000000"
"""This placeholder is a number, so that JSON in a text stays valid."""
_WIDEST_TIME_ZONE = timedelta(hours=14)
_RECENT_MINUTES = 3
_MONTHS = ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec")
_SHORTEST_DISTINCT = 8

_ID_FIELD = re.compile(r"(?:^|_)id$|[a-z]Id$")
_ARGUMENTS = ("input", "args", "arguments")
_SIGNATURES = ("signature", "thoughtSignature", "thought_signature", "encrypted_content", "redactedContent")
_TIMING = re.compile(r"^(?:created|updated|completed)(?:_at)?$|^createTime$|_duration$|^latencyMs$")
_USAGE = ("usage", "usageMetadata", "prompt_eval_count", "eval_count", "meta", "system_fingerprint")
_TIMING_DETAILS = ("timings", "time_info", "obfuscation")


class Surroundings(NamedTuple):
    """The clock and folders of a run, by which its changing values are told from the program's constants."""

    now: datetime
    folders: Mapping[str, str]
    """The placeholder of each folder."""
    fixed_text: str = ""
    """A date, time or folder that occurs in this text is written in the program, even if it is also this run's."""


class _Found(NamedTuple):
    secrets: list[Secret]
    named_as_secrets: list[Secret]
    """The values of fields such as `password` that do not themselves look like secrets."""
    ids: list[re.Match[str]]
    clocks: list[re.Match[str]]


@lru_cache(maxsize=4096)
def _search(text: str) -> _Found:
    """Find the values in a text. The result is cached, as each request repeats the one before."""
    hidden = (Secret("credential", *match.span()) for match in re.finditer(_HIDDEN, text))
    secrets, named = merged([*find_secrets(text), *find_masked(text)]), merged([*find_secret_fields(text), *hidden])
    unreported = [one for one in named if not any(one[1:] == secret[1:] for secret in secrets)]
    return _Found(secrets, unreported, list(_ID.finditer(text)), list(_CLOCK.finditer(text)))


class Placeholders:
    """Learns the values of a run, and gives each a placeholder, numbered in the order in which they came."""

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings
        folders = surroundings.folders.items()
        self._assigned = {
            folder: placeholder for folder, placeholder in folders if folder not in surroundings.fixed_text
        }
        self._clocks: dict[str, str] = {}
        self._counts: Counter[str] = Counter()

    def learn(self, value: Any, *, is_response: bool = False) -> None:
        for path, text in strings_in(value):
            field, found = path[-1] if path else "", _search(text)
            for kind, start, end in found.secrets:
                self._assign(text[start:end], "secret", partial(masked, kind))
            named = [text[start:end] for _, start, end in found.named_as_secrets]
            for secret in [*named, text] if is_secret_field(field, text) else named:
                self._assign(secret, "hidden", "[hidden {}]".format)
            if is_response and text and _ID_FIELD.search(field) and not set(path) & set(_ARGUMENTS):
                prefix = re.match(r"[a-z]{1,12}[_-]", text)
                self._learn_id(text, prefix[0] if prefix else "gen_")
            for match in found.ids:
                if match["uuid"]:
                    self._assign(match[0], "uuid", "00000000-0000-4000-8000-{:012}".format)
                elif match["hex"]:
                    self._assign(match[0], "hex", "{:a>32}".format)
                else:
                    self._learn_id(match[0], match["prefix"] or match["numbered"])
            for match in found.clocks:
                # A date that the model was the first to write stays, as a test may assert it.
                if match[0] not in self._clocks:
                    self._clocks[match[0]] = match[0] if is_response else self._for_clock(match)

    def _learn_id(self, value: str, prefix: str) -> None:
        self._assign(value, prefix, lambda number: f"{prefix}id{number:03}")

    def _assign(self, value: str, series: str, placeholder: Callable[[int], str]) -> None:
        if value not in self._assigned:
            self._counts[series] += 1
            self._assigned[value] = placeholder(self._counts[series])

    def _for_clock(self, found: re.Match[str]) -> str:
        """Return the placeholder of a date or time that is the present one. Any other is returned unchanged."""
        now = self._surroundings.now
        if found[0] in self._surroundings.fixed_text:
            return found[0]
        if found["unix"]:
            is_recent = abs(int(found["unix"]) - now.timestamp()) < _WIDEST_TIME_ZONE.total_seconds()
            return _UNIX_PLACEHOLDER if is_recent else found[0]
        if found["time"]:
            return "[time]" if _is_recent(found["time"], now) else found[0]
        return ("[now]" if found["and_time"] else "[today]") if _is_today(found["date"], now) else found[0]

    def hide(self, value: Any) -> Any:
        """Return a JSON value with a placeholder for each value that was learnt."""
        replace = _replacer({text: placeholder for text, placeholder in self._assigned.items() if _is_distinct(text)})

        def hidden(field: str, text: str) -> str:
            if text in self._assigned and (_ID_FIELD.search(field) or is_secret_field(field, text)):
                return self._assigned[text]
            found = _search(text)
            changes = [(match.span(), self._clocks.get(match[0], match[0])) for match in found.clocks]
            for _, start, end in merged([*found.secrets, *found.named_as_secrets]):
                changes.append(((start, end), self._assigned.get(text[start:end], "[hidden]")))
            pieces, position = [], 0
            for (start, end), placeholder in sorted(changes):
                if end > position and placeholder != text[start:end]:
                    pieces += [replace(text[position:start]), placeholder]
                    position = end
            return "".join(pieces) + replace(text[position:])

        return map_strings(value, hidden)

    def restore(self, value: Any, recorded: "Placeholders") -> Any:
        """Return a recorded response with this run's values, such as an order's id, in place of their placeholders.

        This object has learnt one request, and `recorded` the same request as the snapshot has it.
        """
        real = {placeholder: text for text, placeholder in reversed(self._assigned.items())}
        changes = {old: real[placeholder] for old, placeholder in recorded._assigned.items() if placeholder in real}
        changes |= {placeholder: text for text, placeholder in self._clocks.items() if placeholder != text}
        changes |= {placeholder: folder for folder, placeholder in self._surroundings.folders.items()}
        replace = _replacer(changes)
        return map_strings(value, lambda _, text: replace(text))


def without_timings(response: Object) -> Object:
    """Return a response with its clock readings set to zero. SDKs require some of them, so the fields stay."""

    def zeroed(field: str, value: Any) -> Any:
        if field == "metrics" and isinstance(value, dict):
            return without_timings(value)
        if value is None or not _TIMING.search(field):
            return value
        return "1970-01-01T00:00:00Z" if isinstance(value, str) else 0

    return {field: zeroed(field, value) for field, value in response.items() if field not in _TIMING_DETAILS}


def without_noise(value: Any) -> Any:
    """Return a body without its usage and signatures, which may differ between two equal answers."""
    kept = {field: item for field, item in value.items() if field not in _USAGE} if isinstance(value, dict) else value
    return map_strings(kept, lambda field, text: "" if field in _SIGNATURES else text)


def _is_today(date: str, now: datetime) -> bool:
    """Return whether a date, with its parts in any order, is today's in some time zone."""
    months = [number for number, name in enumerate(_MONTHS, 1) if name in date]
    parts = sorted([*map(int, re.findall(r"\d+", date)), *months])
    days = (now.astimezone(UTC) + shift * _WIDEST_TIME_ZONE for shift in (-1, 0, 1))
    return any(parts == sorted([day.year, day.month, day.day]) and months in ([], [day.month]) for day in days)


def _is_recent(time: str, now: datetime) -> bool:
    hour, minute = map(int, re.findall(r"\d+", time)[:2])
    moments = (now.astimezone(zone) - timedelta(minutes=ago) for zone in (None, UTC) for ago in range(_RECENT_MINUTES))
    return any((moment.hour % 12, moment.minute) == (hour % 12, minute) for moment in moments)


def _is_distinct(value: str) -> bool:
    """Return whether a value cannot be an ordinary word or number. Any other is replaced only where it was found."""
    return len(value) >= _SHORTEST_DISTINCT and not value.isalpha()


def _replacer(changes: Mapping[str, str]) -> Callable[[str], str]:
    """Return a function that makes all the changes in one pass, so that none changes the result of another."""
    if not changes:
        return str
    pattern = re.compile("|".join(map(re.escape, sorted(changes, key=len, reverse=True))))
    return lambda text: pattern.sub(lambda found: changes[found[0]], text)

"""Reads from a result when it was fetched and when it expires."""

from datetime import datetime, timedelta
from typing import Any

from ctxaudit.context.values import as_object, as_time
from ctxaudit.stale.compare import plain
from ctxaudit.stale.names import spelling
from ctxaudit.stale.observation import Observation

_EXPIRY_FIELDS = (
    "valid_until",
    "valid_through",
    "expire_at",
    "expire",
    "expiry",
    "expiration",
    "expiry_time",
    "expiration_time",
)
_LIFETIME_FIELDS = ("expire_in", "ttl", "ttl_second", "expire_in_second", "max_age")
_FETCH_TIME_FIELDS = ("as_of", "fetched_at", "retrieved_at", "generated_at", "timestamp")
# A smaller number is a year or a duration, and no epoch.
_EARLIEST_EPOCH = 1e9
_LONGEST_LIFETIME = 1e9
_MOST_FIELDS = 100
# A later time means "never", and adding to it may overflow.
_LAST_YEAR = 9000


def _own_fields(seen: Observation) -> dict[str, Any]:
    """Return the top-level and metadata fields. Nested ones do not count: an expired card outdates no wallet."""
    value = as_object(seen.value)
    beside = {**as_object(value.get("meta")), **as_object(value.get("metadata"))}
    return {spelling(name): item for name, item in (*beside.items(), *list(value.items())[:_MOST_FIELDS])}


def as_deadline(value: Any) -> datetime | None:
    """Return a value as a point in time, if it is one. A date without a time lasts to the end of its day."""
    number = plain(value)
    if not isinstance(value, str | int | float | datetime):
        return None
    if isinstance(number, int | float) and number < _EARLIEST_EPOCH:
        return None
    moment = as_time(value)
    is_day = isinstance(value, str) and len(value) == len("2000-01-01") and "-" in value
    return moment + timedelta(days=1) if moment and is_day and moment.year < _LAST_YEAR else moment


def fetched_at(seen: Observation) -> datetime | None:
    """Return the time of a result's message, or else the timestamp in the result itself."""
    if seen.time:
        return seen.time
    fields = _own_fields(seen)
    return next((moment for name in _FETCH_TIME_FIELDS if (moment := as_deadline(fields.get(name)))), None)


def own_expiry(seen: Observation, fetched: datetime | None) -> datetime | None:
    """Return when a result expires. One that had expired before it was fetched is still true, and gives None."""
    fields = _own_fields(seen)
    if plain(fields.get("status")) == "expired" or fields.get("expired") is True:
        return None
    for name in _EXPIRY_FIELDS:
        if deadline := as_deadline(fields.get(name)):
            return None if seen.time and deadline < seen.time else deadline
    for name in _LIFETIME_FIELDS:
        seconds = plain(fields.get(name))
        if fetched and type(seconds) in (int, float) and (deadline := after(fetched, seconds)):
            return deadline
    return None


def after(start: datetime, seconds: float) -> datetime | None:
    is_sane = 0 < seconds < _LONGEST_LIFETIME and start.year < _LAST_YEAR
    return start + timedelta(seconds=seconds) if is_sane else None

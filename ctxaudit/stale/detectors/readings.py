"""Compares the fields that several tools report with no id to join them, such as a setting or a running total."""

from collections.abc import Iterator

from ctxaudit.context.values import Object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect
from ctxaudit.stale.changes import Cause, Outdating, about
from ctxaudit.stale.compare import differences, matters
from ctxaudit.stale.detectors.filters import filters_of
from ctxaudit.stale.detectors.index import CurrentResults, View
from ctxaudit.stale.names import is_generic, is_reserve, key_strength, kind_of, nouns, spelling, summed
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.records import as_id


class Readings:
    def __init__(self) -> None:
        self._by_field = CurrentResults[Object]()

    def see(self, new: Observation) -> Iterator[Outdating]:
        """Yield the earlier results with another value for a field. Without ids, one field means one state."""
        fields = _shared_fields(new)
        for view in self._by_field.find_any(map(spelling, fields), new):
            old, shown = view.seen, view.shown
            is_narrowed = not {*filters_of(old).values()} <= {*new.scope.values()}
            if is_narrowed or not (new.writes or (old.writes and old.tool != new.tool)):
                continue
            is_alike = len(fields) > 1 and shown.keys() == fields.keys()
            found = differences(shown, fields, old.profile.ignored | new.profile.ignored)
            others = _differing(old, new)
            found = (it for it in found if _same_subject(it[0], others, old, new) and not _is_own(it[0], old, new))
            same = (it for it in found if is_alike or _same_field(it[0], old, new))
            if changed := about("", same):
                view.is_stale = True
                # A read may use the same word for another thing, and no id says otherwise.
                cause = Cause.WRITE if new.writes else Cause.CONFLICT
                yield Outdating(old, new, cause, changed, guessed=not new.writes)
        fields = fields or _own_totals(new)
        self._by_field.add(View(new, fields), *map(spelling, fields))


def _shared_fields(seen: Observation) -> Object:
    """Return the fields of a result that describe a state which other calls report too, with no id to join them."""
    if not seen.shows_state or filters_of(seen):
        return {}
    names = [name for name in seen.fields if matters(name, seen.profile.ignored) and not key_strength(name)]
    if seen.writes and (seen.profile.effect is not Effect.CHANGE or seen.sole_record):
        # The rest is about the one thing that it made or changed.
        names = [name for name in names if seen.is_running_total(name)]
    return {name: seen.fields[name] for name in names}


def _own_totals(read: Observation) -> Object:
    """Return the sums in a read under the names that a write would give them: `tab_total` for a tab's `total`."""
    sums = {name: value for name, value in read.fields.items() if summed(name) == frozenset() and not read.writes}
    return {f"{noun}_{name}": value for noun in read.profile.nouns[-1:] for name, value in sums.items()}


def _differing(old: Observation, new: Observation) -> list[str]:
    """Return the arguments, and the ids in the answers, to which two calls give different values."""
    before, after = (
        {name: as_id(value) for name, value in seen.fields.items() if key_strength(name)} | seen.scope
        for seen in (old, new)
    )
    return [name for name, value in after.items() if before.get(name, value) != value]


def _same_subject(field: str, differing: list[str], old: Observation, new: Observation) -> bool:
    """Return False if two calls report a field for different things, such as two accounts or two rooms."""
    owner = (summed(field) or frozenset()).union(new.profile.place, old.profile.place)
    if owner or new.profile.effect is Effect.CREATE:
        # The items that go into one cart differ, and its owner does not.
        kinds = (kind_of(name) for name in differing if key_strength(name))
        return not any(kind and kind <= owner | lexicon.PARTIES for kind in kinds)
    picker = next(iter(new.arguments)) if len(new.arguments) > 1 else None
    given = (name for name in differing if name in new.scope)
    return not any(key_strength(it) or (it == picker and isinstance(new.arguments[it], str)) for it in given)


def _is_own(field: str, *receipts: Observation) -> bool:
    """Return whether each receipt's balance only repeats its own total, as what is due on a new invoice does."""
    return is_reserve(field) and all(
        seen.writes and any(name != field and it == seen.fields.get(field) for name, it in seen.fields.items())
        for seen in receipts
    )


def _same_field(field: str, old: Observation, new: Observation) -> bool:
    """Return whether a field means the same in both results. `fuel_level` does from any tool, and `price` may not."""
    ours, theirs, named = set(old.profile.nouns), set(new.profile.nouns), nouns(field.partition(".")[0])
    if is_generic(field):
        return new.writes and bool(ours & theirs) and (not old.writes or new.is_running_total(field))
    # Two actions that both end their prose with one line, such as a device's status bar, report the same thing.
    is_status_line = old.writes and new.writes and old.is_prose and old.tool != new.tool
    return bool(ours & theirs or named & (ours | theirs)) or len(named) > 1 or is_reserve(field) or is_status_line

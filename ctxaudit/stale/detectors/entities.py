"""Compares the results that show an entity with an id with later reads of it and writes to it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ctxaudit.context.values import Object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import own_words
from ctxaudit.stale.changes import Cause, Difference, Outdating, about
from ctxaudit.stale.compare import Unequal, covers, differences, is_number
from ctxaudit.stale.detectors.index import CurrentResults, View
from ctxaudit.stale.detectors.writes import (
    are_sibling_aspects,
    aspect,
    assigned,
    balance_change,
    effect_on,
    has_other_scope,
    is_echoed,
    may_be_of_other_thing,
    named_ids,
)
from ctxaudit.stale.names import (
    is_distinctive,
    is_generic,
    is_reserve,
    is_status,
    key_strength,
    kind_of,
    nouns,
    spelling,
)
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome
from ctxaudit.stale.records import EntityRecord, as_id, leaves, requested

_RANKINGS = frozenset({"score", "rank", "relevance", "similarity", "distance", "position", "index", "snippet"})
"""These fields say how well a member fits one query."""


class Entities:
    def __init__(self) -> None:
        self._by_id = CurrentResults[EntityRecord]()
        self._by_alias = CurrentResults[EntityRecord]()
        """The records by the other ids that a write may use: a name, a number, or the id that the read was given."""
        self._latest: dict[str, EntityRecord] = {}

    def knows(self, identifier: str) -> bool:
        return identifier in self._by_id

    def see(self, new: Observation) -> Iterator[Outdating]:
        if new.writes and new.sole_record:
            yield from self._newly_charged(new, new.sole_record)
        # Entries that share an id, as the payments from one card do, only refer to that entity.
        counts = Counter((record.key, record.id) for record in new.records if record.listed)
        records = [record for record in new.records if not record.listed or counts[record.key, record.id] == 1]
        for record in (*records, *_totals_of_others(new)):
            if record.id in self._by_id:
                yield from self._compare(new, record)
        if new.writes:
            yield from self._written(new)
        if not new.marked:
            self._remember(new, records)

    def _remember(self, new: Observation, records: list[EntityRecord]) -> None:
        for record in records:
            if new.writes and all(map(key_strength, record.fields)):
                continue  # The write only names it.
            view = View(new, record)
            self._by_id.add(view, record.id)
            if record.owner is None:
                self._latest[record.id] = record
                self._by_alias.add(view, *_aliases(record))
        root = None if new.writes else new.sole_record
        if root and root.id not in new.scope.values() and (request := requested(new.operation)):
            key, identifier = request
            as_asked = EntityRecord(identifier, key, kind_of(key) or root.kind, root.fields)
            self._by_alias.add(View(new, as_asked), identifier)

    def _compare(self, new: Observation, record: EntityRecord) -> Iterator[Outdating]:
        """Yield the earlier views of an entity whose fields differ from this record's."""
        for view in self._by_id.find(record.id, new):
            old, shown = view.seen, view.shown
            if shown.fields == record.fields or not _may_be_of_kind(view, record.id, record.kind, record.key):
                continue
            if not _under_same_conditions(old, shown, new, record):
                continue
            if changed := about(shown.entity, _state_differences(old, shown, new, record)):
                is_all = shown is old.records[0] and not (shown.listed or shown.partial or old.is_prose)
                replacement = new if is_all and covers(record.fields, shown.fields) else None
                cause = Cause.WRITE if new.writes else Cause.REREAD if old.tool == new.tool else Cause.CONFLICT
                guessed = _is_doubtful(changed, old, shown, new, record)
                view.is_stale = not guessed
                yield Outdating(old, new, cause, changed, shown.entity, guessed, replacement)

    def _written(self, write: Observation) -> Iterator[Outdating]:
        """Yield the views of a write's target, and those of the balances and stocks that it uses up."""
        for name, identifier in named_ids(write):
            # A number is the id only of what its own name says: `quantity=2` is not order 2.
            is_explicit = kind_of(name) and (key_strength(name) or identifier.isdecimal())
            kind = kind_of(name) if is_explicit else kind_of(name).union(write.profile.nouns)
            views = [*self._by_id.find(identifier, write), *self._by_alias.find(identifier, write)]
            of_kind = [view for view in views if _may_be_of_kind(view, identifier, kind, name)]
            # Where one tool alone has shown such an id, the agent probably took it from there, whatever its name.
            is_only_source = not of_kind and name in write.profile.keys and len({it.seen.tool for it in views}) == 1
            for view in views:
                old, shown = view.seen, view.shown
                if has_other_scope(write, old, shown) or is_echoed(write, shown):
                    continue
                is_same = view in of_kind or (is_only_source and shown.listed and not kind_of(shown.key))
                if is_same and (change := effect_on(write, name, old, shown)):
                    change.guessed = change.guessed or is_only_source
                    view.is_stale = bool(change.differences) and not change.guessed
                    yield change
                if (is_same or not identifier.isdecimal()) and (change := balance_change(write, old, shown)):
                    yield change

    def _newly_charged(self, write: Observation, echo: EntityRecord) -> Iterator[Outdating]:
        """Yield the balances, such as a voucher's, that a write's answer lists with an amount for the first time."""
        owners = {as_id(value) for name, value in echo.fields.items() if name != echo.key and key_strength(name)}
        if not any(owner in self._by_id for owner in owners):
            return
        before = self._latest[echo.id].fields if echo.id in self._latest else {}
        for identifier in Counter(_ids_beside_amounts(echo.fields)) - Counter(_ids_beside_amounts(before)):
            for view in self._by_id.find(identifier, write):
                shown = view.shown
                amounts = (value for name, value in shown.fields.items() if is_reserve(name) or name in lexicon.AMOUNTS)
                if shown.owner and shown.owner.id in owners and any(map(is_number, amounts)):
                    yield Outdating(view.seen, write, Cause.SIDE_EFFECT, entity=shown.entity)


def _is_doubtful(
    changed: Sequence[Difference], old: Observation, shown: EntityRecord, new: Observation, record: EntityRecord
) -> bool:
    """Return whether two records may differ though the entity is as it was."""
    if not new.writes:
        # An argument that is no id, and that the other tool was not given, may ask for other terms.
        has_terms = not record.listed and any(not key_strength(name) for name in new.scope.keys() - old.scope.keys())
        # The `status` from `verify_user` may be that of the check, unless other fields or a name show otherwise.
        is_alike = old.profile.verb == new.profile.verb or shown.listed or record.listed or _agreeing(shown, record)
        is_named = any(
            it.field in (*own_words(old.tool), *own_words(new.tool)) or not is_generic(it.field) for it in changed
        )
        is_same_side = aspect(old, shown) == aspect(new, record) and (is_alike or is_named)
        return old.tool != new.tool and (has_terms or not is_same_side)
    if new.outcome is Outcome.DONE and not new.is_sure_to_change(old):
        return True
    return not _agreeing(shown, record) and may_be_of_other_thing(changed, aspect(new, record), old, shown)


def _agreeing(one: EntityRecord, other: EntityRecord) -> list[str]:
    """Return the fields, other than ids, that have the same value in both records."""
    return [name for name, it in one.fields.items() if other.fields.get(name) == it and not key_strength(name)]


def _aliases(record: EntityRecord) -> set[str]:
    own = (name for name in record.fields if key_strength(name) and name != record.key and kind_of(name) <= record.kind)
    return {alias for name in own if (alias := as_id(record.fields[name]))} - {record.id}


def _may_be_of_kind(view: View[EntityRecord], identifier: str, kind: frozenset[str], key: str) -> bool:
    """Return whether a view with this id may be of an entity of this kind: order 7 is not user 7."""
    seen, shown = view.seen, view.shown
    if not kind or not shown.kind or kind & shown.kind or is_distinctive(identifier):
        return True
    # `list_pull_requests` shows pulls, but `list_order_items(order_id)` shows no orders.
    named = frozenset(seen.profile.nouns).difference(*map(kind_of, seen.scope))
    is_particular = spelling(key) not in ("id", "name", "number", "key", "code", "title")
    return bool(kind & named and not shown.owner) or (is_particular and spelling(shown.key) == spelling(key))


def _under_same_conditions(old: Observation, shown: EntityRecord, new: Observation, record: EntityRecord) -> bool:
    """Return whether two records with one id are the same thing, on the same date and in the same currency."""
    if key_strength(shown.key) < lexicon.STRONG and shown.fields.get("date") != record.fields.get("date"):
        return False  # A train keeps its number from day to day.
    if are_sibling_aspects(aspect(old, shown), aspect(new, record)):
        return False
    if new.writes:
        return not has_other_scope(new, old, shown)
    if old.operation.is_derived or new.operation.is_derived:
        return False
    before, after = ({} if old.writes else old.scope), new.scope
    if _is_hypothetical(after, record, shown) or _is_hypothetical(before, shown, record):
        return False
    if shown.listed and (before != after or old.tool != new.tool) and not _mostly_agree(shown, record):
        return False
    if shown.listed and record.listed and spelling(shown.key) == "id":
        # Filters only pick members. But two owners may each have a member 1.
        names = {name for name in before.keys() & after.keys() if key_strength(name) and not is_distinctive(shown.id)}
    else:
        names = before.keys() | after.keys() if old.tool == new.tool else before.keys() & after.keys()
    return all(before.get(name) == after.get(name) for name in names)


def _is_hypothetical(given: dict[str, str], record: EntityRecord, other: EntityRecord) -> bool:
    """Return whether a read shows an entity as it would be with a value that the call gave, as a quote does."""
    supposed = (name for name, value in given.items() if name != record.key and as_id(record.fields.get(name)) == value)
    return not record.listed and any(
        other.fields.get(name, record.fields[name]) != record.fields[name] for name in supposed
    )


def _mostly_agree(one: EntityRecord, other: EntityRecord) -> bool:
    """Return whether two records are one entity. A small id may be only a rank, so half their fields must agree."""
    if is_distinctive(one.id) or not one.id.isdecimal():
        return True
    agree = [one.fields[name] == other.fields[name] for name in one.fields.keys() & other.fields.keys() - {one.key}]
    return 2 * sum(agree) >= len(agree)


def _state_differences(
    old: Observation, shown: EntityRecord, new: Observation, record: EntityRecord
) -> Iterator[Unequal]:
    """Yield the differences in those fields that mean the same in both records."""
    ignored = old.profile.ignored | new.profile.ignored | (_RANKINGS if shown.listed else frozenset())
    is_copy = _is_copy(shown, new, record) or _is_copy(record, old, shown)
    # Where a write answers with the entity itself, most fields are as they were in the answer before.
    agreeing = _agreeing(shown, record)
    are_receipts = old.writes and new.writes and len(agreeing) < max(2, (len(shown.fields) - 1) / 2)
    is_same_side = aspect(old, shown) == aspect(new, record) or (new.writes and not aspect(old, shown))
    is_same_side = is_same_side or (not new.writes and not (shown.listed or record.listed) and len(agreeing) > 1)
    for unequal in differences(shown.fields, record.fields, ignored):
        field = re.split(r"[.\[]", unequal[0])[0]
        if is_copy:
            counts = is_reserve(field) or (is_status(field) and not (shown.owner and record.owner))
        elif are_receipts:
            # The fee in one receipt is not outdated by the fee in the next.
            counts = is_status(field) or new.is_running_total(field) or field in assigned(new)
        else:
            counts = is_same_side or not is_generic(field)
        if counts:
            yield unequal


def _is_copy(record: EntityRecord, other: Observation, its_record: EntityRecord) -> bool:
    """Return whether a record may be a copy that its owner keeps, as an invoice does of a product and its price."""
    if not record.owner or (its_record.owner and its_record.owner.id == record.owner.id):
        return False
    is_target = other.writes and its_record.owner is None and record.key == its_record.key
    return not is_target and record.owner.id not in other.scope.values()


def _totals_of_others(write: Observation) -> Iterator[EntityRecord]:
    """Yield the new balance that a receipt gives for the one other entity that it names."""
    if not write.writes or not (echo := write.sole_record):
        return
    totals = {name: value for name, value in echo.fields.items() if is_reserve(name)}
    others = [name for name in echo.fields if name != echo.key and key_strength(name) > lexicon.WEAK]
    if totals and len(others) == 1 and (identifier := as_id(echo.fields[others[0]])):
        yield EntityRecord(identifier, others[0], kind_of(others[0]), totals)


def _ids_beside_amounts(fields: Object) -> Iterator[str]:
    """Yield the texts that lie in one object with an amount, as the id of the account in a transaction does."""
    found = [(*path.rpartition(".")[::2], value) for path, value in leaves(fields)]
    priced = {parent for parent, name, _ in found if not nouns(name).isdisjoint(lexicon.AMOUNTS)}
    return (value for parent, _, value in found if parent in priced and isinstance(value, str))

"""Works out what a write to an id does to one view of that entity, which is a record in an earlier result."""

import re
from collections.abc import Iterable, Iterator

from ctxaudit.context.values import Object, as_list, as_object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect, effect_of
from ctxaudit.stale.changes import Cause, Difference, Outdating, about
from ctxaudit.stale.compare import covers, differences, is_number
from ctxaudit.stale.detectors.filters import is_for_other_days
from ctxaudit.stale.names import (
    is_distinctive,
    is_generic,
    is_reserve,
    is_status,
    key_strength,
    kind_of,
    nouns,
    spelling,
    stems,
    terms,
)
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome
from ctxaudit.stale.profiles import ProfileBasis
from ctxaudit.stale.records import EntityRecord, as_id, requested

_BUNDLES = ("field", "update", "change", "data", "value", "property", "attribute", "patch")


def named_ids(write: Observation) -> Iterator[tuple[str, str]]:
    """Yield the arguments that may be ids, with their values. A write without any may name an id in its answer."""
    if len(write.profile.keys) > 1 and (request := requested(write.operation)):
        yield request
        return
    for name, value in write.arguments.items():
        is_joined = isinstance(value, str) and key_strength(name) and name.endswith("s")
        for item in value.replace(" ", "").split(",") if is_joined else as_list(value) or [value]:
            if (identifier := as_id(item)) and identifier not in write.refused_ids:
                yield name, identifier
    if not write.arguments:
        yield from (("id", word) for word in re.findall(r"[\w-]+", write.answer.message) if is_distinctive(word))


def assigned(write: Observation, arguments: Object | None = None) -> Object:
    """Return the values that a write sets, also where they come in one object, or as a `field` and a `value`."""
    given: Object = {}
    for name, value in (arguments or write.arguments).items() if write.profile.effect is Effect.CHANGE else ():
        if isinstance(value, dict) and spelling(name) in _BUNDLES:
            given |= as_object(value.get("$set")) or value
        elif value not in (None, "") and (write.profile.verb in lexicon.ASSIGNING or name.startswith("new")):
            given[name] = value
    pair = [value for name, value in given.items() if spelling(name) in ("field", "attribute", "column", "value")]
    return {str(pair[0]): pair[1]} if len(pair) == 2 else given


def _row(arguments: Object, column: str, identifier: str) -> Object:
    """Return the arguments for one of the ids of a bulk write. Each list that is as long as theirs is a column."""
    ids = [as_id(item) for item in as_list(arguments.get(column))]
    if identifier not in ids:
        return arguments
    # Where `new_item_ids` take the place of `item_ids`, no item is given another id.
    columns = (name for name, it in arguments.items() if len(as_list(it)) == len(ids))
    return arguments | {it: arguments[it][ids.index(identifier)] for it in columns if spelling(it) != spelling(column)}


def may_be_of_other_thing(
    changed: Iterable[Difference], written: frozenset[str], old: Observation, shown: EntityRecord
) -> bool:
    """Return whether the changed fields may belong to something else: a cart's `quantity` is not a product's."""
    is_other = bool(written) and not _names_field(written, aspect(old, shown), shown)
    return is_other and all(is_generic(it.field) or it.field in lexicon.AMOUNTS for it in changed)


def sets_nothing_new(given: Object, fields: Object) -> bool:
    """Return whether a view shows every field that a write is given. Call it where none of them differs."""
    return bool(given) and {*map(spelling, given)} <= {*map(spelling, fields)}


def aspect(seen: Observation, record: EntityRecord) -> frozenset[str]:
    """Return the part of an entity that a result shows: `payment` for `get_order_payment`, none for `get_order`."""
    return frozenset() if record.listed or record.owner else _after(seen.profile.nouns, record.kind)


def _after(named: tuple[str, ...], kind: frozenset[str]) -> frozenset[str]:
    """Return the nouns after the one for the entity, which a key such as `doc_id` may abbreviate."""
    found = (index + 1 for index, noun in enumerate(named) if noun.startswith(tuple(kind)))
    return frozenset(named[max(found, default=0) :])


def are_sibling_aspects(one: frozenset[str], other: frozenset[str]) -> bool:
    """Return whether two aspects are different things of one sort, as the shipping and the billing address are."""
    return bool(one & other and one - other and other - one)


def has_other_scope(write: Observation, old: Observation, shown: EntityRecord) -> bool:
    """Return whether a write is to another thing with the same id, such as number 5 of another project."""
    if old.writes or (shown.listed and key_strength(shown.key) == lexicon.STRONG and shown.id in write.scope.values()):
        return False
    return any(write.scope.get(name, value) != value and name not in shown.fields for name, value in old.scope.items())


def is_echoed(write: Observation, shown: EntityRecord) -> bool:
    """Return whether a write answers with all of a record, so that the fields themselves tell what changed."""
    echo = None if write.profile.effect is Effect.DELETE else write.sole_record
    return echo is not None and echo.id == shown.id and covers(echo.fields, shown.fields)


def effect_on(write: Observation, argument: str, old: Observation, shown: EntityRecord) -> Outdating | None:
    """Return what a write that names an entity in an argument does to one view of that entity."""
    profile, is_target = write.profile, _is_target(write, argument, old, shown)
    written, viewed = _aspect_written(write, argument, shown), aspect(old, shown)
    if are_sibling_aspects(written, viewed) or (profile.effect is Effect.CREATE and is_for_other_days(write, old)):
        return None
    is_confirmed = write.is_sure_to_change(old)
    # An entity that is not the target can still be given another's id, as a seat is given a `tier_id`.
    values = assigned(write, _row(write.arguments, argument, shown.id))
    given = {name: it for name, it in values.items() if name != argument and (is_target or key_strength(name))}
    if changed := about(shown.entity, differences(shown.fields, given, old.profile.ignored)):
        guessed = not is_confirmed or may_be_of_other_thing(changed, written, old, shown)
        return Outdating(old, write, Cause.WRITE, changed, shown.entity, guessed)
    if sets_nothing_new(given, shown.fields):
        return None
    has_status, creates = any(map(is_status, shown.fields)), profile.effect is Effect.CREATE
    if is_target and not creates and not written and (has_status or not viewed):
        # The write acts on the entity itself, though perhaps on a field that this view leaves out.
        is_known = effect_of(profile.verb) is not None or profile.effect_basis is ProfileBasis.SETTINGS
        is_plain = has_status or (is_known and not old.writes and not spends(write))
        is_certain = profile.effect is Effect.DELETE or (
            is_plain and not viewed and (not given or len(shown.fields) == 1) and not _keeps_status(write, shown)
        )
    elif is_target and not creates and _names_field(written | {profile.verb}, viewed, shown):
        is_certain = written == viewed or any(
            frozenset() < written <= nouns(name) for name in shown.fields if not key_strength(name)
        )
    elif profile.effect is not Effect.CHANGE and _names_list(written, write, viewed, shown):
        is_certain = is_target and bool(written) and (written == viewed or written in map(nouns, shown.fields))
    elif not viewed and _may_affect(write, old, shown, is_target=is_target):
        is_certain = False
    else:
        return None
    return Outdating(old, write, Cause.WRITE, entity=shown.entity, guessed=not (is_certain and is_confirmed))


def _keeps_status(write: Observation, shown: EntityRecord) -> bool:
    """Return whether a write answers with the status that an entity had before, so that it may have done nothing."""
    return any(is_status(name) and shown.fields.get(name) == value for name, value in write.fields.items())


def _is_target(write: Observation, argument: str, old: Observation, shown: EntityRecord) -> bool:
    profile = write.profile
    others = [it for name, it in write.scope.items() if name != argument and key_strength(name) > lexicon.WEAK]
    is_of_another = (
        others
        and shown.kind == {*profile.nouns}
        and {*others}.isdisjoint([*old.scope.values(), *map(as_id, shown.fields.values())])
    )
    if is_of_another and not shown.owner and profile.verb in ("change", "set", "switch", "remove"):
        return False  # `change_plan(line_id, plan_id)` and `remove_tag(post_id, tag_id)` leave the catalogue as it was.
    if spelling(argument) in map(spelling, profile.keys or list(write.arguments)[:1]) and "new" not in argument:
        return True
    is_named = kind_of(argument) == frozenset(profile.nouns[-1:]) and "new" not in argument
    return is_named and (shown.owner is None or shown.owner.id in write.scope.values())


def _aspect_written(write: Observation, argument: str, shown: EntityRecord) -> frozenset[str]:
    profile = write.profile
    is_own_id = key_strength(argument) and profile.effect is not Effect.CREATE
    kind = shown.kind | (kind_of(argument) or frozenset(profile.nouns[-1:] if is_own_id else ()))
    if profile.place and kind.isdisjoint(profile.place) and profile.effect is not Effect.CHANGE:
        return frozenset(profile.place)  # `remove_song_from_queue` deals with the queue.
    return _after(profile.nouns, kind)


def _names_field(words: frozenset[str], viewed: frozenset[str], shown: EntityRecord) -> bool:
    """Return whether a view is named after one of a write's words, or has a field that is."""
    fields = (nouns(name) for name, value in shown.fields.items() if isinstance(value, list) or not is_generic(name))
    return not stems(words - {"update"}).isdisjoint(stems(viewed.union(*fields)))


def _names_list(written: frozenset[str], write: Observation, viewed: frozenset[str], shown: EntityRecord) -> bool:
    """Return whether a view lists or counts the things of which a write makes or removes one."""
    profile = write.profile
    joined = (kind_of(name) for name, it in write.scope.items() if key_strength(name) and it not in str(shown.fields))
    things = written.intersection(profile.place + profile.nouns[-1:]).union({profile.verb} - {"create"}, *joined)
    plural = (name for name, it in shown.fields.items() if isinstance(it, list | dict) or not key_strength(name))
    heads = [word for name in plural for word in [it for it in terms(name) if it not in ("id", "count")][-1:]]
    return not stems(things).isdisjoint(stems([*viewed, *heads]))


def _may_affect(write: Observation, old: Observation, shown: EntityRecord, *, is_target: bool) -> bool:
    """Return whether a write to some other aspect of an entity may have changed the entity as well."""
    profile, is_party = write.profile, not shown.kind.isdisjoint(lexicon.PARTIES)
    if profile.effect is not Effect.CREATE:
        # `cancel_subscription` takes a customer's id, and is not about the customer.
        return is_target and not profile.place and (not is_party or not shown.kind.isdisjoint(profile.nouns))
    # To make a refund, a shipment or a cancellation for a thing moves it on to its next state.
    is_action = not stems(profile.nouns).isdisjoint(stems([*lexicon.PAYING, "cancel", "return", "ship"]))
    if is_action and not is_party and any(map(is_status, shown.fields)):
        return True
    says_so = any(f"added to {word} " in write.answer.message.lower() for word in shown.kind)
    return is_target and (says_so or (profile.verb in ("append", "write") and old.is_prose))


def spends(write: Observation) -> bool:
    """Return whether a write pays or takes something, and does not merely put it on a list or plan it."""
    profile = write.profile
    if (profile.place and profile.effect is Effect.CREATE) or profile.verb in ("schedule", "update", "set"):
        return False
    is_counted = any(nouns(name) & lexicon.AMOUNTS and is_number(value) for name, value in write.arguments.items())
    named = [profile.verb, *(profile.nouns if profile.effect is Effect.CREATE else ())]
    return is_counted or not stems(named).isdisjoint(stems(lexicon.PAYING | lexicon.USING))


def balance_change(write: Observation, old: Observation, shown: EntityRecord) -> Outdating | None:
    """Return the change to a balance or a stock of an entity that a write names, if the write uses it up."""
    reserves = [name for name, value in shown.fields.items() if is_reserve(name) and value not in (None, False)]
    if shown.owner or not reserves or not spends(write):
        return None
    # A confirmed payment of a given amount, from or to an id, changes its balance.
    is_paid = write.outcome is Outcome.DONE and write.profile.verb in lexicon.PAYING and "amount" in write.arguments
    is_certain = is_paid and "balance" in map(spelling, reserves)
    return Outdating(old, write, Cause.SIDE_EFFECT, entity=shown.entity, guessed=not is_certain)

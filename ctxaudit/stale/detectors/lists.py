"""Works out whether a write adds to a list that a result shows, takes from it, or changes a member without an id."""

import re

from ctxaudit.context.values import as_list, as_object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import Effect
from ctxaudit.stale.changes import Cause, Outdating
from ctxaudit.stale.detectors.filters import filters_of, is_by_id
from ctxaudit.stale.names import is_distinctive, key_strength, kind_of, spelling, stem, stems, terms
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome
from ctxaudit.stale.profiles import Toolbox
from ctxaudit.stale.prose import mentions, words_in


def effect_on_list(write: Observation, view: Observation, toolbox: Toolbox) -> Outdating | None:
    """Return what a write does to a list of the things that it deals with."""
    if not (_adds(write, view, toolbox) if _may_add(write) else _alters_member(write, view)):
        return None
    return Outdating(view, write, Cause.MEMBERSHIP, guessed=not _is_joined_by_ids(write, view))


def shows_list(view: Observation, things: frozenset[str]) -> bool:
    """Return whether a view shows a list of the things that a write deals with."""
    named = view.profile.nouns
    # The head noun says what is listed, as in `liked_songs`, and so does one before a participle: `messages_sent`.
    heads = named[-2:] if named and re.search("(?:ed|sent)$", named[-1]) else named[-1:]
    on_topic = not things.isdisjoint(stems(heads))
    lists = [name for name, value in view.fields.items() if isinstance(value, list)]
    if any(things & stems(terms(name)[-1:] + tuple(kind_of(name))) and not is_by_id(view) for name in lists):
        return True
    is_list = isinstance(view.value, list) or (lists and not is_by_id(view)) or view.profile.many or len(heads) > 1
    return on_topic and bool(is_list) and named[-1:] != ("setting",)


def member_fields(view: Observation) -> set[str]:
    return {*map(spelling, as_object(next(iter(as_list(view.value)), None)))}


def fits_members(write: Observation, view: Observation) -> bool:
    """Return whether a write makes a thing out of the very fields that the members of a list have."""
    given = {*map(spelling, write.arguments)}
    is_new = write.profile.effect is Effect.CREATE and write.profile.verb not in lexicon.USING
    return is_new and len(given) > 1 and len(given & member_fields(view)) > max(1, len(given) * 2 // 3)


def bare_members(view: Observation) -> set[str]:
    """Return the members of a list of names, or the ids in a list that is written as prose."""
    names = {member.lower() for member in as_list(view.value) if isinstance(member, str)}
    if view.is_prose and view.profile.many and not any(record.listed for record in view.records):
        names.update(word for word in words_in(view.text.lower()) if is_distinctive(word) or word.isdecimal())
        names.update(re.findall(r"(?m)^[-*] (\w+)$", view.text.lower()))
    return {name for name in names if len(name) > 2 or not name.isdecimal()}


def _may_add(write: Observation) -> bool:
    takes_id = any(key_strength(name) > lexicon.WEAK for name in write.arguments)
    verb = write.profile.verb
    return (
        write.profile.effect is Effect.CREATE or verb in lexicon.PAYING or (verb in ("set", "start") and not takes_id)
    )


def _adds(write: Observation, view: Observation, toolbox: Toolbox) -> bool:
    profile, listed = write.profile, view.profile.nouns
    if stem(profile.verb) in stems(listed) or profile.place:
        return True
    # Using an item does not outdate the catalogue: `reserve_hotel(hotel_id)` makes no hotel.
    if profile.verb in lexicon.USING and (profile.keys or not view.scope):
        return listed[-1:] != profile.nouns[-1:] or not any(mentions(view.text, it) for it in write.scope.values())
    if any(kind_of(name) == set(listed[-1:]) and mentions(view.text, it) for name, it in write.scope.items()):
        return False
    # `list_archived_notes` gains nothing from `add_note`, nor `list_payments` from `schedule_payment` where
    # another tool lists the scheduled ones.
    is_qualified = any(word not in profile.nouns and re.search("ed$|^un", word) for word in listed[:-1])
    return not is_qualified and not toolbox.offers([Effect.READ], profile.verb, *listed[-1:])


def _alters_member(write: Observation, view: Observation) -> bool:
    """Return whether a write changes or removes a member that has no id. `entities` follows those with one."""
    if any(record.listed for record in view.records):
        return not write.arguments
    if view.profile.verb == "select":
        return True
    members: list[object] = next((it for it in (view.value, *view.fields.values()) if isinstance(it, list)), [{}])
    leaves_list = write.profile.effect is Effect.DELETE or re.match("un|rename|move|leave|revoke", write.profile.verb)
    if not leaves_list and not any(isinstance(member, dict | list) for member in members):
        return False  # A list of names or ids stays the same when a member is edited.
    named = [value for value in write.scope.values() if value not in view.scope.values()]
    return not named or mentions(view.text.lower(), named[0].lower())


def _is_joined_by_ids(write: Observation, view: Observation) -> bool:
    """Return whether a write is for the owner whose list a view shows, or gives a new id like those of its members."""
    if write.outcome is not Outcome.DONE or view.profile.nouns[-1:] != write.profile.nouns[-1:]:
        return False
    filters, made = filters_of(view), write.sole_record
    if filters and _may_add(write) and all(key_strength(name) and name in write.scope for name in filters):
        return True
    is_alike = made and any(it.listed and it.key == made.key for it in view.records[:2])
    return bool(is_alike) and write.profile.verb == "create" and filters.keys() <= write.scope.keys()

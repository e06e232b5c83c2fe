"""Works out what each tool does: its effect, its entity and its keys, each with the basis for it."""

from collections.abc import Collection, Mapping, Sequence
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.context import ToolCall, ToolDefinition
from ctxaudit.context.values import Object, as_list, as_object, as_text, first
from ctxaudit.settings.tools import ToolSettings, settings_for
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.protocols import as_graphql, as_http, as_sql, derives_columns, script_of
from ctxaudit.stale.calls.tool_names import (
    PLAIN_VERBS,
    WRITES,
    Effect,
    Phrase,
    effect_of,
    own_words,
    phrase_of,
    shared_words,
    verb_in,
)
from ctxaudit.stale.names import is_paging, key_strength, kind_of, spelling, stem, stems, terms
from ctxaudit.stale.outcome import PREVIEW_SWITCHES, ResultContent, is_confirmation, is_preview, is_receipt, previews_by

_OPENING = 40
_VERB_ARGUMENTS = ("action", "operation", "op", "method", "command")
_CREDENTIALS = frozenset({"access_token", "auth_token", "api_key", "apiKey", "accessToken", "authorization"})
_DECLARED_EFFECTS = {"read": Effect.READ, "write": Effect.CHANGE, "none": Effect.NONE}


class ProfileBasis(StrEnum):
    """Where a part of a profile comes from, the strongest first."""

    SETTINGS = "settings"
    ANNOTATIONS = "annotations"
    ARGUMENTS = "arguments"
    SCHEMA = "schema"
    RESULTS = "results"
    NAME = "name"
    DEFAULT = "default"


class ToolProfile(Struct, frozen=True):
    """What a tool does. One that takes a verb, such as an SQL statement, has a profile for each."""

    effect: Effect
    effect_basis: ProfileBasis
    verb: str
    nouns: tuple[str, ...]
    """The words for its entity, with the head noun last."""
    entity_basis: ProfileBasis
    place: tuple[str, ...]
    many: bool
    keys: tuple[str, ...] = ()
    """The arguments that say which entity is meant."""
    keys_basis: ProfileBasis = ProfileBasis.DEFAULT
    ignored: frozenset[str] = frozenset()
    """The fields whose changes do not matter, as `spelling` gives their names."""

    @property
    def is_declared(self) -> bool:
        return self.effect_basis in (ProfileBasis.SETTINGS, ProfileBasis.ANNOTATIONS)

    @property
    def declared_keys(self) -> tuple[str, ...]:
        return self.keys if self.keys_basis is ProfileBasis.SETTINGS else ()


class Operation(Struct, frozen=True):
    """One call as a profile and plain arguments, whether it was written as SQL, HTTP, GraphQL or a named tool."""

    profile: ToolProfile
    arguments: Object
    script: str | None = None
    """The command line, if the tool is a shell."""
    is_derived: bool = False
    """Whether its result is worked out from several records, so that only the same call gives the same fields."""


class Toolbox:
    """The profiles of one request's tools."""

    def __init__(self, tools: Sequence[ToolDefinition], settings: Mapping[str, ToolSettings]) -> None:
        self._definitions = {tool.name or "": tool for tool in tools}
        self._settings = settings
        self._shared = shared_words(self._definitions)
        self._profiles: dict[str, ToolProfile] = {}
        self._sought: set[frozenset[str]] = set()
        """The words for which `offers` has searched the tools' names."""

    def replace_tools(self, tools: Sequence[ToolDefinition]) -> bool:
        """Replace the tools. Return False if the new ones could have changed an answer that was already given."""
        old, new = self._definitions, {tool.name or "": tool for tool in tools}
        self._definitions = new
        changed = {name for name in old.keys() | new.keys() if _content_of(old.get(name)) != _content_of(new.get(name))}
        is_sought = any(words <= stems(own_words(name)) for name in changed for words in self._sought)
        return changed.isdisjoint(self._profiles) and not is_sought and shared_words(new) == self._shared

    def profile(self, tool: str) -> ToolProfile:
        """Return what the settings, the definition and the results so far say about a tool."""
        if tool not in self._profiles:
            definition, settings = self._definitions.get(tool), settings_for(tool, self._settings)
            self._profiles[tool] = _initial_profile(phrase_of(tool, self._shared), definition, settings)
        return self._profiles[tool]

    def operation(self, call: ToolCall) -> Operation:
        tool = call.name or ""
        arguments = {key: value for key, value in as_object(call.arguments).items() if key not in _CREDENTIALS}
        profile = self.profile(tool)
        if profile.effect is Effect.NONE and profile.effect_basis is ProfileBasis.SETTINGS:
            return Operation(profile, arguments)
        if (script := script_of(own_words(tool), arguments)) is not None:
            effect = Effect.READ if script else Effect.NONE
            return Operation(_with_effect(profile, effect, ProfileBasis.ARGUMENTS), arguments, script or None)
        if "prompt" in arguments and profile.effect_basis is ProfileBasis.DEFAULT:
            return Operation(replace(profile, effect=Effect.NONE), arguments)  # Another model answers afresh each time.
        sql = as_sql(arguments)
        is_derived = bool(sql) and derives_columns(arguments)
        if self._asks_for_preview(tool, arguments):
            arguments["preview"] = True
        if request := sql or as_http(own_words(tool), arguments):
            verb, noun, arguments = request
            profile = replace(
                profile, nouns=terms(noun), entity_basis=ProfileBasis.ARGUMENTS, place=(), many=verb == "select"
            )
            profile = _with_keys(_with_verb(profile, verb), arguments, ProfileBasis.ARGUMENTS)
        elif graphql := as_graphql(arguments):
            mutates, field, arguments = graphql
            named = replace(_initial_profile(phrase_of(field), None, ToolSettings()), ignored=profile.ignored)
            profile = _with_effect(named, Effect.CHANGE if mutates else Effect.READ, ProfileBasis.ARGUMENTS)
        for key in _VERB_ARGUMENTS:
            if key in arguments and (verb := verb_in(terms(as_text(arguments[key])[:_OPENING]))):
                profile = _with_verb(profile, verb)
                del arguments[key]
        arguments = {**as_object(first(arguments, "filter", "where")), **_flattened(arguments, profile)}
        if not profile.declared_keys and not (profile.keys and profile.keys[0] in arguments):
            profile = _with_keys(profile, arguments, ProfileBasis.ARGUMENTS)
        if _may_end_with_noun(own_words(tool), profile):
            profile = _with_effect(profile, Effect.READ, ProfileBasis.DEFAULT)
        return Operation(profile, arguments, is_derived=is_derived)

    def _asks_for_preview(self, tool: str, arguments: Object) -> bool:
        """Return whether the schema says of a switch in the arguments that it makes the call a preview."""
        parameters = self._definitions[tool].properties if tool in self._definitions else {}
        switches = ((as_object(parameters.get(name)), it) for name, it in arguments.items() if isinstance(it, bool))
        return any(previews_by(as_text(schema.get("description")), value) for schema, value in switches)

    def learn(self, tool: str, operation: Operation, answer: ResultContent) -> Operation:
        """Return the operation with the effect that its result shows, where nothing stronger gave one before."""
        known = operation.profile
        if known.effect is Effect.CHANGE and not effect_of(known.verb) and is_receipt(answer, operation.arguments):
            return replace(operation, profile=replace(known, effect=Effect.CREATE))
        if known.effect_basis not in (ProfileBasis.NAME, ProfileBasis.DEFAULT) or known.effect is Effect.NONE:
            return operation
        if not (effect := _shown_effect(known, operation.arguments, answer)):
            return operation
        self._profiles[tool] = _with_effect(self.profile(tool), effect, ProfileBasis.RESULTS)
        profile = _with_effect(known, effect, ProfileBasis.RESULTS)
        return replace(operation, profile=_with_keys(profile, operation.arguments, ProfileBasis.ARGUMENTS))

    def offers(self, effects: Collection[Effect], *words: str) -> bool:
        """Return whether a defined tool with one of the effects has all these words in its name."""
        self._sought.add(sought := frozenset(stems(words)))
        named = (tool for tool in self._definitions if sought <= stems(own_words(tool)))
        return any(self.profile(tool).effect in effects for tool in named)


def _content_of(definition: ToolDefinition | None) -> object:
    return definition and (definition.text, definition.annotations)


def _may_end_with_noun(words: Sequence[str], profile: ToolProfile) -> bool:
    """Return whether a name's last word may be a noun: `plan_upgrade` takes a plan's id, `quote_upgrade` no quote's."""
    is_last = len(words) > 1 and words[-1] == profile.verb and profile.verb not in PLAIN_VERBS
    if not is_last or profile.effect is not Effect.CHANGE or profile.effect_basis is not ProfileBasis.NAME:
        return False
    return any(kind_of(key) and not any(word.startswith(tuple(kind_of(key))) for word in words) for key in profile.keys)


def _flattened(arguments: Object, profile: ToolProfile) -> Object:
    """Return the arguments with the fields of an `input`, or of an object named after the entity, in its place.

    The rows of a bulk write become columns: `[{"id": 1}, {"id": 2}]` gives `{"id": [1, 2]}`.
    """
    flat: Object = {}
    for name, value in arguments.items():
        is_whole = isinstance(value, dict) and terms(name) in (("input",), profile.nouns[-1:])
        flat |= value if is_whole else _columns(name, arguments, profile) or {name: value}
    return flat


def _columns(name: str, arguments: Object, profile: ToolProfile) -> Object:
    """Return an argument's rows as columns if they are what a write changes, and not the parts of one thing."""
    if profile.effect not in (Effect.CHANGE, Effect.DELETE):
        return {}
    rows = [as_object(row) for row in as_list(arguments[name])]
    ids = [key for row in rows[:1] for key in row if key_strength(key) == lexicon.STRONG]
    is_part = any(key_strength(other) > lexicon.WEAK for other in arguments)
    is_own = stem(spelling(name)) == stem(profile.verb) or any(kind_of(key) <= {*profile.nouns} for key in ids)
    if not ids or not is_own or (is_part and "id" not in ids):
        return {}
    return {column: [row.get(column) for row in rows] for column in rows[0]}


def _initial_profile(phrase: Phrase, definition: ToolDefinition | None, settings: ToolSettings) -> ToolProfile:
    effect = Effect.NONE if _is_stateless(phrase) else effect_of(phrase.verb)
    profile = ToolProfile(
        effect=effect or Effect.READ,
        effect_basis=ProfileBasis.NAME if effect else ProfileBasis.DEFAULT,
        verb=phrase.verb,
        nouns=phrase.nouns,
        entity_basis=ProfileBasis.NAME,
        place=phrase.place,
        many=phrase.many,
        ignored=frozenset(map(spelling, settings.ignore)),
    )
    if settings.effect:
        profile = _with_effect(profile, _DECLARED_EFFECTS[settings.effect], ProfileBasis.SETTINGS)
    elif definition and effect is not Effect.NONE and (defined := _defined_effect(definition)):
        profile = _with_effect(profile, *defined)
    if settings.entity:
        profile = replace(profile, nouns=terms(settings.entity), entity_basis=ProfileBasis.SETTINGS)
    if settings.keys:
        return replace(profile, keys=settings.keys, keys_basis=ProfileBasis.SETTINGS)
    return _with_keys(profile, definition.properties if definition else (), ProfileBasis.SCHEMA)


def _is_stateless(phrase: Phrase) -> bool:
    """Return whether a tool reads a clock or the next piece of a stream, or hands the conversation over."""
    if effect_of(phrase.verb) in WRITES:
        return "stdin" in phrase.nouns or (phrase.verb == "transfer" and bool({"human", "agent"} & {*phrase.place}))
    is_clock = bool(phrase.nouns) and lexicon.CLOCKS.issuperset(phrase.nouns)
    return is_clock or phrase.nouns[:1] == ("next",) or not lexicon.STREAMS.isdisjoint(phrase.nouns)


def _defined_effect(definition: ToolDefinition) -> tuple[Effect, ProfileBasis] | None:
    hints = definition.annotations or {}
    if hints.get("readOnlyHint") is True:
        return Effect.READ, ProfileBasis.ANNOTATIONS
    if hints.get("readOnlyHint") is False or hints.get("destructiveHint") is True:
        return Effect.CHANGE, ProfileBasis.ANNOTATIONS
    if not PREVIEW_SWITCHES.keys().isdisjoint(map(spelling, definition.properties)):
        return Effect.CHANGE, ProfileBasis.SCHEMA
    # A description starts with its verb, but `Returns`, `Use` and `Check` open those of reads and of writes alike.
    verb = next(iter(terms((definition.description or "")[:_OPENING])), "")
    effect = None if verb in ("return", "use", "check") else effect_of(verb)
    return (effect, ProfileBasis.SCHEMA) if effect and effect is not Effect.NONE else None


def _shown_effect(profile: ToolProfile, arguments: Object, answer: ResultContent) -> Effect | None:
    """Return the effect that a result shows. A read can answer `ok`, so it never turns a reading verb into a write."""
    if profile.verb in lexicon.READING:
        return Effect.READ if isinstance(answer.value, dict | list) else None
    if is_receipt(answer, arguments):
        return Effect.CREATE
    is_switched = arguments.get("confirm") is True or is_preview(answer, arguments)
    if (
        is_switched
        or (answer.text.lower() == "true" and len(arguments) > 1)
        or is_confirmation(answer, (profile.verb,) if profile.verb else profile.nouns[:1])
    ):
        return Effect.CHANGE
    is_listing = isinstance(answer.value, list) and profile.many and not arguments
    return Effect.READ if is_listing and profile.verb not in PLAIN_VERBS else None


def _with_effect(profile: ToolProfile, effect: Effect, basis: ProfileBasis) -> ToolProfile:
    """Return the profile with an effect. Its verb still tells which kind of write it is."""
    things = profile.nouns[len(profile.place) :]
    if effect in WRITES and profile.effect in WRITES:
        effect = profile.effect
    elif (
        effect in WRITES and not profile.verb and things and not any(things[0] in kind_of(key) for key in profile.keys)
    ):
        # The first word of a write's name is taken for its verb, unless an id argument is named after it.
        profile = replace(profile, verb=things[0], nouns=profile.place + things[1:])
    return replace(profile, effect=effect, effect_basis=basis)


def _with_verb(profile: ToolProfile, verb: str) -> ToolProfile:
    """Return the profile for a verb that a call gives. A tool that is declared to read never writes."""
    if profile.effect is Effect.READ and profile.is_declared:
        return profile
    return replace(profile, verb=verb, effect=effect_of(verb) or profile.effect, effect_basis=ProfileBasis.ARGUMENTS)


def _with_keys(profile: ToolProfile, names: Collection[str], basis: ProfileBasis) -> ToolProfile:
    if profile.declared_keys:
        return profile
    key = _key_among(names, profile)
    return replace(profile, keys=(key,) if key else (), keys_basis=basis if key else ProfileBasis.DEFAULT)


def _key_among(names: Collection[str], profile: ToolProfile) -> str | None:
    """Return the argument that names the entity: the id of the tool's own noun, or else the last id."""
    # `add_user_to_group` changes the group, and `assign_ticket_to_user` the ticket.
    things = profile.nouns[len(profile.place) :] or profile.nouns
    own = profile.nouns if profile.effect in (Effect.CREATE, Effect.DELETE) else things
    usable = [name for name in names if not is_paging(name) and "new" not in terms(name)]
    keys = [name for name in usable if key_strength(name) > lexicon.WEAK]
    # Where there is no id, a name will do, or an argument such as `table` that is called after the thing.
    called_after = lexicon.PARTIES.union(profile.nouns)
    keys = keys or [name for name in usable if key_strength(name) or spelling(name) in called_after]

    def rank(name: str) -> tuple[int, bool, int]:
        place = min((own.index(word) for word in kind_of(name) if word in own), default=len(own))
        return place if kind_of(name) else 0, bool(kind_of(name) & lexicon.PARTIES), -key_strength(name)

    best = min(keys, key=rank, default=None)
    return best if best is None or rank(best)[0] < len(own) else min(reversed(keys), key=rank)

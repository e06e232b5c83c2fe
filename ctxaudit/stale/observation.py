"""One tool result with its call, and what it says about which entity."""

from collections.abc import Iterator
from datetime import datetime
from functools import cached_property

from msgspec.structs import replace

from ctxaudit.context import Section, ToolResult
from ctxaudit.context.values import Object, as_list, as_object, as_text
from ctxaudit.facts.versions import Fact
from ctxaudit.stale.calls.paths import concerns_files
from ctxaudit.stale.calls.tool_names import WRITES, Effect
from ctxaudit.stale.compare import matters
from ctxaudit.stale.content import LONGEST_TEXT, parsed
from ctxaudit.stale.harness import unwrapped
from ctxaudit.stale.marker import is_marked, unmarked
from ctxaudit.stale.names import is_paging, is_reserve, key_strength, nouns, spelling, stems, summed
from ctxaudit.stale.outcome import (
    Outcome,
    ResultContent,
    failed_parts,
    is_confirmation,
    is_error,
    is_placeholder,
    without_verdicts,
    write_outcome,
)
from ctxaudit.stale.profiles import Operation, Toolbox, ToolProfile
from ctxaudit.stale.records import EntityRecord, as_id, leaves, records_in


class Observation:
    """A result as the detectors see it: what its call did, how that turned out, and the value in its text."""

    def __init__(
        self,
        result: ToolResult,
        position: int,
        time: datetime | None,
        operation: Operation,
        answer: ResultContent,
        outcome: Outcome,
        *,
        on_files: bool,
    ) -> None:
        self.result, self.position, self.time, self.operation = result, position, time, operation
        self.tool, self.profile, self.arguments = result.name or "", operation.profile, operation.arguments
        self.answer, self.outcome = answer, outcome
        self.text, self.value, self.is_prose = answer.text, answer.value, answer.is_prose
        self.on_files = on_files
        """Whether its text is a file's or a command's, in which no records are looked for."""
        self.marked = is_marked(result.text)
        self.failed = outcome is Outcome.FAILED
        self.took_effect = outcome in (Outcome.DONE, Outcome.UNCONFIRMED) and self.profile.effect is not Effect.NONE
        self.writes = self.took_effect and self.profile.effect in WRITES
        given = self.arguments.items()
        self.scope = {name: found for name, value in given if not is_paging(name) and (found := as_id(value))}
        """The arguments that select what is read or written, with their values as `as_id` gives them."""
        self.is_repeated = False
        """Whether its call was made again, so that the later result is compared in its place."""
        self.repeats: list[Observation] = []
        """The earlier results of the same call that said the same. What outdates this one outdates them."""
        self.limit_reached: str | None = None
        """A description of the limit that kept it from being compared in full, if one did."""
        if isinstance(self.value, str) and len(self.value) > LONGEST_TEXT and self.shows_state and not on_files:
            self.limit_reached = f"text that is not JSON is searched for records only up to {LONGEST_TEXT:,} characters"

    @property
    def shows_state(self) -> bool:
        """Whether the result holds data. Errors, previews and bare acknowledgements do not."""
        if not self.took_effect or not self.text:
            return False
        return not self.writes or isinstance(self.value, list) or bool(self.fields)

    @cached_property
    def fields(self) -> Object:
        """The fields of its value, without those in which a write reports on itself."""
        return without_verdicts(as_object(self.value)) if self.writes else as_object(self.value)

    @cached_property
    def refused_ids(self) -> set[str]:
        """The ids that a bulk write was given and could not write."""
        lists = [ids for ids in self.arguments.values() if isinstance(ids, list) and len(ids) > 1]
        if not (self.writes and lists):
            return set()
        asked = stems([self.profile.verb, *self.scope.values()])
        values = (it for _, value in leaves([*failed_parts(self.value, asked)]) for it in as_list(value) or [value])
        return {found for it in values if (found := as_id(it))} & {as_id(it) for ids in lists for it in ids}

    def is_sure_to_change(self, old: "Observation") -> bool:
        """Return whether a write is known to have been carried out on what an earlier result shows.

        An argument such as `commit=False`, which is no field of that result, may have kept the write from being saved.
        """
        off = {spelling(name) for name, value in self.arguments.items() if value is False}
        is_held_back = off and off.difference(spelling(path.rpartition(".")[2]) for path, _ in leaves(old.value))
        return self.outcome is Outcome.DONE and (not is_held_back or is_confirmation(self.answer, (self.profile.verb,)))

    @cached_property
    def records(self) -> list[EntityRecord]:
        """The entities that it shows, outermost first."""
        if not self.shows_state or self.on_files:
            return []
        if self.writes and self.is_prose and not any(map(key_strength, (*self.profile.keys, *self.fields))):
            return []  # It reports a setting.
        return [it for it in records_in(self.fields or self.value, self.operation) if it.id not in self.refused_ids]

    @property
    def sole_record(self) -> EntityRecord | None:
        """The entity that the result is about, or None if it shows a list or no entity."""
        return self.records[0] if self.records and not self.records[0].listed else None

    def is_running_total(self, field: str) -> bool:
        """Return whether a field of a write's result sums up all writes so far, as a balance or a cart's total does."""
        profile = self.profile
        if isinstance(self.fields.get(field), list):
            return bool(profile.place or nouns(field).intersection(profile.nouns))
        if (owner := summed(field)) is None:
            return is_reserve(field)
        if not owner:
            return bool(profile.place) or field.startswith("new")
        # The total of the order that a call has just made, or of one line, is not that of the next.
        made = profile.nouns[len(profile.place) :] if profile.effect is Effect.CREATE else ()
        return owner.isdisjoint(("line", "item", *made))

    def facts(self) -> Iterator[Fact]:
        """Yield each field of each entity. A value without an id is named after the tool's nouns and arguments."""
        records = self.records
        inner = frozenset(id(record.fields) for record in records)
        shown = [(record.entity, record.key, record.fields) for record in records]
        if self.shows_state and not self.on_files and not (self.sole_record or (records and self.writes)):
            topic = " ".join([*(self.profile.nouns or [self.tool]), *([] if self.writes else self.scope.values())])
            shown.append((topic, "", self.fields or self.value))
        for entity, key, fields in shown:
            for field, value in leaves(fields, skipped=inner):
                if (field != key or not key) and matters(field.rpartition(".")[2], self.profile.ignored):
                    yield Fact(entity, field or "value", as_text(value) if isinstance(value, list) else value)


def observe(result: ToolResult, position: int, time: datetime | None, toolbox: Toolbox) -> Observation | None:
    """Return the observation of a result, or None if its call is missing. The toolbox learns from the result."""
    if result.call is None:
        return None
    tool, operation = result.name or "", toolbox.operation(result.call)
    if result.section is Section.RETRIEVED and not _passages_are_state(operation.profile, toolbox):
        operation = replace(operation, profile=replace(operation.profile, effect=Effect.NONE))
    text, has_failed, is_running = unwrapped(unmarked(result.text), is_command=operation.script is not None)
    on_files = concerns_files(operation, tool, text)
    is_text = operation.profile.effect is Effect.NONE or (on_files and not text.startswith("{"))
    answer, outcome = ResultContent(text, text if is_text else parsed(text)), Outcome.DONE
    if is_running:
        outcome = Outcome.RUNNING
    elif is_placeholder(text):
        outcome = Outcome.WITHHELD
    elif result.is_error or has_failed or is_error(answer):
        outcome = Outcome.FAILED
    else:
        operation = operation if on_files else toolbox.learn(tool, operation, answer)
        if operation.profile.effect in WRITES:
            outcome = write_outcome(answer, operation.profile.verb, operation.arguments)
    return Observation(result, position, time, operation, answer, outcome, on_files=on_files)


def _passages_are_state(profile: ToolProfile, toolbox: Toolbox) -> bool:
    """Return whether a tool's passages can go stale: its effect is declared, or the agent can edit their source."""
    return profile.is_declared or (bool(profile.nouns) and toolbox.offers(WRITES, profile.nouns[-1]))

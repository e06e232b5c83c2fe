"""Tracks which of a conversation's tool results are outdated."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from itertools import chain

from msgspec.structs import replace

from ctxaudit.context import Block, JsonPath, Media, Message, Role, Text, ToolDefinition, ToolResult
from ctxaudit.settings.tools import ToolSettings
from ctxaudit.stale.changes import Cause, Outdating
from ctxaudit.stale.claims.statements import Disagreement, Statements
from ctxaudit.stale.claims.uses import Use, Uses
from ctxaudit.stale.detectors.entities import Entities
from ctxaudit.stale.detectors.files import Files
from ctxaudit.stale.detectors.readings import Readings
from ctxaudit.stale.detectors.rereads import Rereads, call_key
from ctxaudit.stale.detectors.screens import Screens
from ctxaudit.stale.detectors.topics import Topics
from ctxaudit.stale.loops import Loops
from ctxaudit.stale.observation import Observation, observe
from ctxaudit.stale.profiles import Toolbox


class Tracker:
    """Runs every detector on the messages of one request, which it is fed in order."""

    def __init__(self, tools: Sequence[ToolDefinition], settings: Mapping[str, ToolSettings]) -> None:
        self.observations: list[Observation] = []
        self.results_fed = 0
        self.not_compared: dict[tuple[str, str], list[ToolResult]] = {}
        """The results that were not compared in full, by their tool and a description of the limit."""
        self.uses: list[Use] = []
        self.disagreements: list[Disagreement] = []
        self.toolbox, self.loops = Toolbox(tools, settings), Loops()
        self._uses, self._statements = Uses(), Statements()
        self._files, self._rereads, self._entities = Files(), Rereads(), Entities()
        self._state_detectors = Screens(), self._entities, Readings(), Topics(self.toolbox)
        self._outdated: dict[Observation, Outdating] = {}
        self.revised: list[Observation] = []
        """A result is appended here whenever its change is added, removed or refined. Callers read only the new end."""
        self._newly_outdated: list[Outdating] = []
        self._answered: set[JsonPath] = set()
        """The calls that may have many results, and have had one."""
        self._instructions: list[Message] = []
        """The instructions since the last reply or result. They are read later, so that `rewind` can drop them."""
        self._is_in_prompt = True
        self._last_write = -1
        """The position of the latest write."""

    @property
    def changes(self) -> list[Outdating]:
        """The change that outdated each result."""
        return _with_repeats(self._outdated.values())

    @property
    def latest_changes(self) -> list[Outdating]:
        """The changes that the last result made."""
        return _with_repeats(self._newly_outdated)

    def changes_to(self, old: Observation) -> list[Outdating]:
        """Return the change to a result and those to its earlier copies, or an empty list if it is not outdated."""
        return _with_repeats([self._outdated[old]]) if old in self._outdated else []

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        """Replace the system prompt, or return False if the new one could have led to other findings."""
        was, now = ([block for message in prompt for block in message.blocks] for prompt in (old, new))
        return len(was) == len(now) and all(map(self._statements.replace, was, now))

    def rewind(self, tools: Sequence[ToolDefinition]) -> bool:
        """Forget the latest instructions and take new tools, or return False if those could give other findings."""
        self._instructions.clear()
        return self.toolbox.replace_tools(tools)

    def is_outdated(self, seen: Observation) -> bool:
        return seen.marked or seen in self._outdated or seen.is_repeated

    def feed(self, message: Message) -> None:
        if message.is_instruction:
            self._instructions.append(message)
        else:
            self._read_instructions()
            self._read(message)

    def _read_instructions(self) -> None:
        waiting, self._instructions = self._instructions, []
        for message in waiting:
            self._read(message)

    def _read(self, message: Message) -> None:
        self._is_in_prompt = self._is_in_prompt and message.role is Role.SYSTEM
        media = [block for block in message.blocks if isinstance(block, Media)]
        for block in message.blocks:
            if isinstance(block, ToolResult) and not self._is_progress(block):
                own = [item.content for item in media if item.path[: len(block.path)] == block.path]
                self.feed_result(block, message.index, message.timestamp, own)
            elif message.role is Role.ASSISTANT:
                self.uses += self.uses_in([block])
            if isinstance(block, Text):
                self._statements.add(block, is_prompt=self._is_in_prompt)
        if message.by_person:
            self.loops.start_again()
            self._uses = self._uses.without_quoted(message.text)

    def _is_progress(self, result: ToolResult) -> bool:
        """Return whether a result only adds to another of the same call, so that neither outdates the other."""
        if result.partial or not (result.call and result.call.many_results):
            return result.partial
        is_further = result.call.path in self._answered
        self._answered.add(result.call.path)
        return is_further

    def feed_result(
        self, result: ToolResult, position: int, time: datetime | None, media: Sequence[object] = ()
    ) -> Observation | None:
        """Take in one result with its `call`. Results of parallel calls share a `position`.

        Returns its observation, or None if its call is missing or it is nested too deeply to read.
        """
        self._read_instructions()
        self.results_fed += 1
        self._newly_outdated = []
        try:
            if seen := observe(result, position, time, self.toolbox):
                self._see(seen, media)
            limit = seen.limit_reached if seen else None
        except RecursionError:
            seen, limit = None, "it is nested too deeply"
        if limit:
            self.not_compared.setdefault((result.name or "", limit), []).append(result)
        return seen

    def uses_in(self, blocks: Iterable[Block]) -> list[Use]:
        """Return the uses of outdated values in what a model says next."""
        uses = self._uses
        for message in self._instructions:
            uses = uses.without_quoted(message.text) if message.by_person else uses
        found = uses.find(blocks, self.observations[-1] if self.observations else None)
        return [use for use in found if use.change.old in self._outdated]

    def _see(self, new: Observation, media: Sequence[object]) -> None:
        if not new.writes and not new.marked and new.records and not self._entities.knows(new.records[0].id):
            self.disagreements += self._statements.against(new, new.records[0])
        # A command can change the folder, and the same command in another folder is another call.
        changes: Iterable[Outdating] = list(self._files.see(new)) if new.on_files else []
        key = call_key(new), self._files.folder if new.on_files else None
        if not media:  # The text beside an image is only its caption.
            changes = chain(changes, self._rereads.see(new, key))
        if new.took_effect and not new.on_files and (new.writes or not new.marked):
            changes = chain(changes, *(detector.see(new) for detector in self._state_detectors))
        for change in changes:
            self._record(change)
        if new.repeats:
            # The call still gives the same answer, so whatever seemed to outdate it did not.
            self._outdated.pop(new.repeats[-1], None)
            self.revised.append(new.repeats[-1])
        has_written = new.writes or self._files.last_write is new
        if has_written:
            self._last_write = new.position
            self._statements.clear()
        self.loops.see(new, key, media, has_written=has_written)
        self.observations.append(new)

    def _record(self, change: Outdating) -> None:
        """Record a change. A result keeps its first one, to which later ones add proof, values or a replacement."""
        old = change.old
        if old.marked:
            return
        if change.cause is Cause.CONFLICT and self._last_write >= old.position:
            change.cause = Cause.REREAD
        self._uses.watch(change)
        self.revised.append(old)
        known = self._outdated.setdefault(old, change)
        if known is change:
            self._newly_outdated.append(change)
            return
        known.replacement = known.replacement or change.replacement
        is_proof = known.guessed and not change.guessed
        if is_proof and change.by.writes:
            known.by, known.cause, known.entity = change.by, change.cause, change.entity
        if is_proof or (not known.differences and known.guessed == change.guessed):
            known.differences, known.guessed = change.differences, change.guessed
            known.told_by = None if change.by is known.by or not change.differences else change.by


def _with_repeats(changes: Iterable[Outdating]) -> list[Outdating]:
    return [each for it in changes for each in (*(replace(it, old=earlier) for earlier in it.old.repeats), it)]

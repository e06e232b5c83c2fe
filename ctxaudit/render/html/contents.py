"""The text of a report's calls, in the form that `static/blocks.js` reads.

Each distinct text, block, path and finding is stored once. A call lists them by number, and mostly as stretches of the
lists of the call before it, so the store grows with new text and not with what is sent again.
"""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from functools import cache
from itertools import chain, count
from operator import attrgetter
from typing import Any, Generic, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.audit.align import speaker
from ctxaudit.audit.result import Label
from ctxaudit.context import Block, Call, Finding, Message, Section, Text, format_path
from ctxaudit.context.location import JsonPath
from ctxaudit.context.values import loads
from ctxaudit.count.tally import Placed
from ctxaudit.render.figures import SECTION_TITLES
from ctxaudit.render.findings import finding_view, grouped
from ctxaudit.render.html.deltas import Delta, delta, spliced
from ctxaudit.render.html.redact import REDACTED, Redactor
from ctxaudit.render.label import basis, describe, verdict
from ctxaudit.render.view import Cell, Line, printable, span

T = TypeVar("T", bound=Hashable)
Positions = Mapping[Block, int]

_PAIRED_RULES = {"stale-tool-result", "conflicting-tool-results"}
"""The rules whose findings are about an old and a new block, which a page shows side by side."""


class _Numbering(dict[T, int], Generic[T]):
    """Numbers each distinct value in the order in which it is first looked up."""

    def __missing__(self, value: T) -> int:
        self[value] = len(self)
        return self[value]


class StoredBlock(Struct, frozen=True):
    text: int
    kind: str
    name: str
    role: str
    added_by: str
    section: Section
    tokens: int
    framing: int
    """The tokens between the block before and this one."""


class StoredFinding(NamedTuple):
    finding: Finding
    """A copy without its blocks, so that they can be freed."""
    path: JsonPath
    at: tuple[int, ...]
    """The positions of its blocks in the call."""
    related: tuple[int, ...]


class StoredCall(Struct):
    source: str
    number: int
    model: str
    verdict: Sequence[Cell]
    basis: str
    tokens: int
    sections: dict[Section, int]
    window: int | None
    output: int
    """The requested output, if it shares the window."""
    compacts: bool
    """Whether `window` is the point at which a coding agent compacts."""
    heaviest_added: int | None
    """The number of the largest block in the messages that it added."""
    previous: int | None
    """The index of the call before it in its conversation, to which the lists below refer."""
    blocks: Delta
    paths: Delta
    findings: Delta
    entries: Delta
    """The findings as they are listed, with those on one file or entity as one."""


class _Latest(Struct):
    """The latest call of a conversation, with its lists in full."""

    index: int | None = None
    blocks: list[int] = []
    paths: list[int] = []
    findings: list[int] = []
    entries: list[int] = []
    had_drops: bool = False
    history_at: int = 0
    """The position in `blocks` from which the next call may repeat this one's."""


class Contents:
    """Collects the labels of a report. With `redact`, no text or name of theirs reaches the page."""

    def __init__(self, *, redact: bool = False) -> None:
        self.redactor = Redactor() if redact else None
        self.calls: list[StoredCall] = []
        self.indexes: dict[tuple[str, int], int] = {}
        """The index of each call, by its file and its number there."""
        self.questions: dict[int, str] = {}
        """What a person first wrote, by the index of the call that starts a conversation."""
        self.first_findings: dict[str, tuple[int, StoredFinding]] = {}
        """Each finding that still stands, by fingerprint, with the index of its first call."""
        self._texts, self._paths = _Numbering[str](), _Numbering[JsonPath]()
        self._blocks, self._findings = _Numbering[StoredBlock](), _Numbering[Hashable]()
        self._stored_findings: list[StoredFinding] = []

    def add(self, label: Label) -> None:
        shown = self.redactor.label(label) if self.redactor else label
        latest, index = label.step.state(_Latest), len(self.calls)
        # The unchanged history is not laid out again, so that a late call costs no more than an early one.
        unchanged = _already_stored(label, latest)
        placed = list(label.tokens.layout(label.call, unchanged))
        numbers, paths = self._add_blocks(label, placed), [self._paths[item.block.path] for item in placed]
        history_at = sum(item.message is None or item.message.index < unchanged.start for item in placed)
        length = len(_blocks_of(label.call.messages[unchanged.start : unchanged.stop]))
        kept = slice(latest.history_at, latest.history_at + length)
        latest.blocks, blocks_delta = spliced(latest.blocks, kept, numbers, history_at)
        latest.paths, paths_delta = spliced(latest.paths, kept, paths, history_at)
        findings, entries = self._add_findings(label)
        deltas = blocks_delta, paths_delta, delta(latest.findings, findings), delta(latest.entries, entries)
        figures = label.tokens.total, {name: size for name, size in label.sections.items() if size}, *_window(label)
        words = shown.source, label.call.number, label.call.model or "", verdict(shown), basis(shown)
        added = set(label.step.added)
        sizes = [(item.tokens, number) for item, number in zip(placed, numbers, strict=True) if item.message in added]
        heaviest = max(sizes)[1] if sizes else None
        self.calls.append(StoredCall(*words, *figures, heaviest, latest.index, *deltas))
        self.indexes[shown.source, label.call.number] = index
        if latest.index is None and not self.redactor:
            self.questions[index] = _question(label.call.messages)
        latest.index, latest.findings, latest.entries = index, findings, entries
        latest.history_at, latest.had_drops = history_at, bool(label.tokens.dropped)

    def _add_blocks(self, label: Label, placed: Sequence[Placed]) -> list[int]:
        numbers, end = [], label.sections[Section.NOT_LOGGED]
        for item in placed:
            block = item.block
            shown = self.redactor.placed(item).block if self.redactor else block
            names = block.kind, shown.name or "", speaker(item) or "", str(shown.provenance or "")
            text, section = self._texts[block.text or describe(block)], label.call.section_of(block)
            numbers.append(self._blocks[StoredBlock(text, *names, section, item.tokens, item.offset - end)])
            end = item.offset + item.tokens
        return numbers

    def _add_findings(self, label: Label) -> tuple[list[int], list[int]]:
        """Return the numbers of a call's findings, and of the entries into which a list of findings merges them."""
        positions = _block_positions(label.call) if label.findings else {}
        numbers = {finding: self._add_finding(finding, positions) for finding in label.findings}
        for fingerprint in label.withdrawn:
            self.first_findings.pop(fingerprint, None)
        for finding, number in numbers.items():
            self.first_findings.setdefault(finding.fingerprint, (len(self.calls), self._stored_findings[number]))
        entries = chain.from_iterable(grouped(label.findings))
        listed = [numbers[entry] if entry in numbers else self._add_finding(entry, positions) for entry in entries]
        return list(numbers.values()), listed

    def _add_finding(self, finding: Finding, positions: Positions) -> int:
        at = positions_of(finding.at, positions)
        related = tuple(first for place in finding.related for first in positions_of(place, positions)[:1])
        number = self._findings[finding.fingerprint, finding.full_message, finding.tokens, finding.path, at, related]
        if number == len(self._stored_findings):
            shown = self.redactor.finding(finding) if self.redactor else finding
            self._stored_findings.append(StoredFinding(replace(shown, at=None, related=()), finding.path, at, related))
        return number

    def texts(self) -> list[str]:
        """Return the texts. They are masked only now, as a later call may show that an earlier one holds a secret."""
        return [REDACTED if self.redactor else printable_lines(text) for text in self._texts]

    def to_dict(self) -> dict[str, Any]:
        """Return all but the texts, with secrets masked."""
        safe = cache(printable)
        return {
            "titles": SECTION_TITLES,
            "json": [number for text, number in self._texts.items() if not self.redactor and _is_json(text)],
            "paths": [printable(format_path(path)) for path in self._paths],
            "blocks": [
                replace(one, name=safe(one.name), role=safe(one.role), added_by=safe(one.added_by))
                for one in self._blocks
            ],
            "findings": list(map(_finding_dict, self._stored_findings)),
            "calls": [
                replace(call, source=safe(call.source), model=safe(call.model), basis=safe(call.basis))
                for call in self.calls
            ],
        }


def _already_stored(label: Label, latest: _Latest) -> range:
    """Return the indexes of the unchanged messages whose blocks also count as they did in the call before.

    The first message of the list is never among them, as its framing may depend on a separate system prompt.
    """
    call, previous, meter = label.call, label.step.previous, label.tokens.meter
    unchanged = label.step.unchanged_history(call)
    start, end = unchanged.start + 1, unchanged.stop
    if latest.index is None or not previous or previous.model != call.model or latest.had_drops or label.tokens.dropped:
        end = start
    elif meter.reasoning_from(previous) != meter.reasoning_from(call):
        end = min(end, meter.reasoning_from(previous), meter.reasoning_from(call))
    return range(start, max(start, end))


def _blocks_of(messages: Iterable[Message]) -> list[Block]:
    return list(chain.from_iterable(map(attrgetter("blocks"), messages)))


def _block_positions(call: Call) -> Positions:
    return dict(zip([*call.tools, *filter(None, [call.output_schema]), *_blocks_of(call.messages)], count()))


def positions_of(place: Block | Message | None, positions: Positions) -> tuple[int, ...]:
    """Return the positions of the blocks that a finding means by a block or a message."""
    blocks = place.blocks if isinstance(place, Message) else [place] if place else []
    return tuple(positions[block] for block in blocks if block in positions)


def printable_lines(text: str) -> str:
    return printable(text.replace("\r\n", "\n"), keep="\n\t")


def _window(label: Label) -> tuple[int | None, int, bool]:
    """Return a stored call's `window`, `output` and `compacts`, by the limit to which the verdict measures."""
    window, output = label.window, label.window.output_requested or 0
    if window.size and window.size - output == window.room:
        return window.size, output, False
    return window.full_at, 0, bool(window.compaction_point)


def _question(messages: Sequence[Message]) -> str:
    blocks = chain.from_iterable(message.blocks for message in messages if message.by_person)
    return next((block.text for block in blocks if isinstance(block, Text) and not block.provenance), "")


def _is_json(text: str) -> bool:
    try:
        return text.lstrip().startswith(("{", "[")) and bool(loads(text))
    except (ValueError, RecursionError):
        return False


def _finding_dict(stored: StoredFinding) -> dict[str, Any]:
    finding = stored.finding
    view = finding_view(finding, format_path(stored.path))
    return {
        "severity": finding.severity,
        "rule": printable(finding.rule),
        "lines": [list(map(span, element.spans)) for element in view if isinstance(element, Line)],
        "at": stored.at,
        "related": stored.related,
        "paired": finding.rule in _PAIRED_RULES,
    }

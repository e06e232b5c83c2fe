"""Groups repeated stretches of text by the block that first held them."""

from typing import Literal

from msgspec import Struct, field

from ctxaudit.context import Block, Finding, JsonPath, Section
from ctxaudit.count.tally import Meter
from ctxaudit.rules.evidence.repeats import sizes
from ctxaudit.rules.evidence.repeats.clauses import RepeatedText

RepeatKind = Literal["text", "passage", "value", "result", "tools"]


class Echo(Struct, eq=False):
    """All the later stretches that repeat text of one block."""

    source: Block
    kind: RepeatKind
    copies: list[tuple[Block, RepeatedText]] = field(default_factory=list)
    size: int = 0
    tokens: int = 0
    whole: bool = True
    finding: Finding | None = None

    @property
    def may_be_meant(self) -> bool:
        """Whether this is a single quotation of an earlier turn, which users make on purpose."""
        if self.kind != "text" or len(self.copies) > 1 or self.source.section is not Section.HISTORY:
            return False
        return self.source.text != self.copies[0][0].text

    @property
    def is_from_a_bug(self) -> bool:
        """Whether only a bug makes such a repeat, so that it is reported however small it is."""
        if self.kind in ("value", "tools") or (self.kind == "passage" and self.whole):
            return True
        # A harness may restate its rules in a later system message on purpose, but not within one, or in a user's turn.
        copy = self.copies[0][0]
        if copy.section is not Section.SYSTEM:
            return self._is_whole_prompt
        return self.whole and copy.path[:-1] == self.source.path[:-1]

    @property
    def _is_whole_prompt(self) -> bool:
        copy = self.copies[0][0]
        return self.source.section is Section.SYSTEM and self.source is not copy and self.source.text in copy.text

    @property
    def is_fault(self) -> bool:
        if self._is_whole_prompt:
            return True
        return self.kind != "text" or self.size >= (sizes.TURN if self.may_be_meant else sizes.PASSAGE)


class Echoes:
    def __init__(self, meter: Meter) -> None:
        self.faults: list[Echo] = []
        self.paths: set[JsonPath] = set()
        """The blocks that hold or are the source of some repeat, if only a short one."""
        self._meter = meter
        self._by_source: dict[tuple[Block, RepeatKind], Echo] = {}

    def has(self, source: Block, kind: RepeatKind) -> bool:
        return (source, kind) in self._by_source

    def add(self, block: Block, stretch: RepeatedText, kind: RepeatKind) -> None:
        echo = self._by_source.setdefault((stretch.source, kind), Echo(stretch.source, kind))
        self.paths.update((block.path, stretch.source.path))
        was_listed = bool(echo.copies) and echo.is_fault
        echo.copies.append((block, stretch))
        echo.size += stretch.size
        echo.tokens += self._meter.text(block.text[stretch.start : stretch.end])
        echo.whole &= stretch.whole
        echo.finding = None
        if echo.is_fault and not was_listed:
            self.faults.append(echo)

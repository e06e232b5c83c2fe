"""Checks each new message for every kind of repeat."""

from collections.abc import Sequence

from ctxaudit.context import Block, Message, Role, Section, Text, ToolResult
from ctxaudit.context.cache import cached
from ctxaudit.rules import Thread
from ctxaudit.rules.evidence.repeats import sizes
from ctxaudit.rules.evidence.repeats.clauses import ClauseIndex, RepeatedText
from ctxaudit.rules.evidence.repeats.echoes import Echoes, RepeatKind
from ctxaudit.rules.evidence.repeats.near_duplicates import (
    doubled_text,
    repeated_list_items,
    reworded_passages,
    written_twice,
)
from ctxaudit.rules.evidence.repeats.replays import Replays
from ctxaudit.rules.evidence.repeats.transcripts import Transcripts, names_speakers
from ctxaudit.stale.marker import is_image_note

_EDGE = 80
"""How far from an end of its turn a preamble may lie, in characters: room for a date or a name."""
# How much of a block has to repeat its own text. What people paste, such as a log, repeats more than a prompt does.
_SHARE_OF_PROMPT, _SHARE_OF_TURN = 0.1, 0.25
_CHARS_A_QUOTE = 12
"""A text with more quotation marks than one in so many characters is data."""
_FENCE_REACH = 100


class Repeats:
    """The repeats in a message list so far. Each may cache its `finding`, which is cleared when the repeat grows."""

    def __init__(self, thread: Thread) -> None:
        self._replays, self._echoes = Replays(thread.meter), Echoes(thread.meter)
        self.replays, self.echoes = self._replays.faults, self._echoes.faults
        self._transcripts = Transcripts(self._echoes)
        self._clauses = ClauseIndex()
        self._thread, self._tools = thread, thread.tools
        self._results: dict[str, Block] = {}
        self._result: Block | None = None
        """The latest tool result, until a turn has followed it."""
        self._retrieved: list[tuple[Block, int, int]] = []
        """The retrieved spans of the message being read."""

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        """Keep the scan if neither prompt has any part in a repeat."""
        alone = Repeats(self._thread)
        for message in new:
            alone.feed(message)
        alone._clauses.end_prompt()
        blocks = [block for message in (*old, *new) for block in message.blocks]
        if alone._echoes.paths or any(block.path in self._echoes.paths or names_speakers(block) for block in blocks):
            return False
        return self._clauses.replace_prompt(alone._clauses) and all(map(self._replays.replace, old, new))

    def feed(self, message: Message) -> None:
        if message.index == message.list_start > 0:
            self._clauses.end_prompt()
        if not self._replays.take(message):
            self._read_message(message)

    def _read_message(self, message: Message) -> None:
        previous, found = None, len(self.echoes)
        for block in message.blocks:
            if isinstance(block, Text) and previous and block.content == previous.content:
                # A turn was added twice, and the two were merged into one message.
                if sizes.of(previous) >= sizes.BACK_TO_BACK:
                    self._add_quotation(block, previous.text, previous, "text")
            elif isinstance(block, Text) and (copy := doubled_text(block)):
                self._echoes.add(block, copy, "text")
            elif message.role is Role.ASSISTANT:
                if isinstance(block, Text):
                    self._transcripts.add_reply(block)
            elif isinstance(block, ToolResult):
                self._read_result(block, message)
            elif isinstance(block, Text) or _is_search(block):
                self._read_text(block, message)
            previous = block
        if previous and message.role is Role.USER and isinstance(previous, Text):
            self._transcripts.question = previous.text
        if self._retrieved and len(self.echoes) == found:
            for block, stretch in _reworded(message, self._retrieved):
                self._echoes.add(block, stretch, "passage")
        self._retrieved.clear()

    def _read_result(self, result: ToolResult, message: Message) -> None:
        text = result.text
        if copy := written_twice(result):
            self._echoes.add(result, copy, "value")
        elif _is_search(result):
            self._read_text(result, message)
        elif len(text) >= sizes.PASSAGE:
            self._result = result
            first = self._results.setdefault(text, result)
            if first is not result and len(text) >= sizes.LONG_RESULT and not _is_rerun(result, first):
                self._echoes.add(result, RepeatedText(0, len(text), first, len(text), whole=True), "result")

    def _add_quotation(self, block: Block, text: str, source: Block, kind: RepeatKind) -> bool:
        """Record a repeat if a block holds all of a text that comes from `source`, and return whether it does."""
        if (start := block.text.find(text)) >= 0:
            self._echoes.add(block, RepeatedText(start, start + len(text), source, sizes.TURN, whole=True), kind)
        return start >= 0

    def _read_system_prompt(self, block: Block) -> None:
        """Record where a system prompt lists one item over and over, or describes the tools again."""
        if not (self._echoes.has(block, "text") or self._echoes.has(block, "passage")):
            for stretch in repeated_list_items(block):
                self._echoes.add(block, stretch, "text")
        for tool in self._tools:
            about = tool.description or ""
            if len(about) >= sizes.PASSAGE and not self._add_quotation(block, about, self._tools[0], "tools"):
                break

    def _read_text(self, block: Block, message: Message) -> None:
        if len(block.text) < sizes.TASK or is_image_note(block.text):
            return
        if isinstance(block, Text):
            self._transcripts.add_prompt(block)
        holds_passages = bool(block.passages) or block.section is Section.RETRIEVED or isinstance(block, ToolResult)
        if holds_passages:
            self._retrieved += [(block, *span) for span in block.passages or [(0, len(block.text))]]
        least_share = _SHARE_OF_PROMPT if message.role is Role.SYSTEM else _SHARE_OF_TURN
        within = sizes.PREAMBLE if holds_passages else max(sizes.PASSAGE, int(least_share * len(block.text)))
        for stretch in self._clauses.add(block, sizes.PREAMBLE, within):
            at_an_end = stretch.start <= _EDGE or stretch.end >= len(block.text) - _EDGE
            if _is_retrieved(block, stretch):
                if _is_passage(block, stretch) and not _is_rerun(block, stretch.source):
                    self._echoes.add(block, stretch, "passage")
            elif stretch.source is block:
                if stretch.whole and stretch.size >= sizes.PASSAGE and _is_passage(block, stretch):
                    self._echoes.add(block, stretch, "text")
            elif at_an_end or message.role is Role.SYSTEM or (stretch.whole and stretch.size >= sizes.LONG_PASSAGE):
                self._echoes.add(block, stretch, "text")
        if message.role is Role.SYSTEM:
            self._read_system_prompt(block)
        elif self._result:
            self._add_quotation(block, self._result.text, self._result, "result")
            self._result = None


@cached
def _reworded(_message: Message, retrieved: list[tuple[Block, int, int]]) -> list[tuple[Block, RepeatedText]]:
    return list(reworded_passages(retrieved))


def _is_search(block: Block) -> bool:
    return block.section is Section.RETRIEVED or (isinstance(block, ToolResult) and "earch" in (block.name or ""))


def _is_retrieved(block: Block, stretch: RepeatedText) -> bool:
    middle = (stretch.start + stretch.end) // 2
    return _is_search(block) or any(start <= middle < end for start, end in block.passages)


def _is_passage(block: Block, stretch: RepeatedText) -> bool:
    """Return False for records that share their fields, and for the examples and boilerplate of long documents."""
    text, (start, end, source, size, whole) = block.text, stretch
    if text.count('"', start, end) + text.count("'", start, end) > (end - start) / _CHARS_A_QUOTE:
        return False
    if source is not block:
        return size >= sizes.PASSAGE
    if "```" in text[max(0, start - _FENCE_REACH) : end + _FENCE_REACH]:
        return False
    if whole and (size >= sizes.LONG_PASSAGE or size >= len(text) / 5):
        return True
    return size >= max(sizes.PASSAGE, len(text) / 20)


def _is_rerun(block: Block, source: Block) -> bool:
    """Return whether both are results of the same call made twice, which `tool-loop` reports."""
    if block is source or not (isinstance(block, ToolResult) and isinstance(source, ToolResult)):
        return False
    return bool(block.call and source.call and (block.name, block.call.text) == (source.name, source.call.text))

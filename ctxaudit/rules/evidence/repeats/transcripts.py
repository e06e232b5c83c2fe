"""Finds a conversation that is written out in one block and also sent as turns."""

from ctxaudit.context import Block, Text
from ctxaudit.context.scanning import holds_any
from ctxaudit.rules.evidence.repeats import sizes
from ctxaudit.rules.evidence.repeats.clauses import RepeatedText
from ctxaudit.rules.evidence.repeats.echoes import Echoes

_SPEAKERS = ("ssistant: ", "\nAI: ", "助手：")
_OPENING_TURNS = 4


def names_speakers(block: Block) -> bool:
    return holds_any(block.text, _SPEAKERS)


class Transcripts:
    def __init__(self, echoes: Echoes) -> None:
        self.question = ""
        """The user's latest turn."""
        self._echoes = echoes
        self._asked: dict[Block, str] = {}
        """The question before each reply."""
        self._opening: list[Block] = []
        """The first replies, which are the first that a transcript would hold."""
        self._reply: Block | None = None
        self._transcript: Block | None = None

    def add_reply(self, block: Text) -> None:
        self._reply, self._asked[block] = block, self.question
        if len(self._opening) < _OPENING_TURNS:
            self._opening.append(block)
            if self._transcript:
                self._compare(self._opening, self._transcript)

    def add_prompt(self, block: Text) -> None:
        if names_speakers(block):
            self._transcript = block
            if self._reply:
                self._compare([*self._opening, self._reply], block)

    def _compare(self, replies: list[Block], block: Block) -> None:
        starts = {reply: at for reply in replies if (at := block.text.find(reply.text)) >= 0}
        # A prompt may dictate one short reply, such as a refusal, but not the question that led to it.
        if len(starts) == 1 and not any(
            sizes.of(one) >= sizes.TURN or self._asked[one] in block.text for one in starts
        ):
            return
        if sum(size for size in map(sizes.of, starts) if size >= sizes.BACK_TO_BACK) >= sizes.EXCHANGE:
            end = max(at + len(reply.text) for reply, at in starts.items())
            stretch = RepeatedText(min(starts.values()), end, next(iter(starts)), sizes.TURN, whole=True)
            self._echoes.add(block, stretch, "text")
            self._transcript = None

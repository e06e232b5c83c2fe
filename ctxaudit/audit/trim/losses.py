"""Finds the facts that a conversation loses when its earlier messages are dropped."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.context import Call, JsonPath, Message, Role, Text, ToolResult
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import as_text
from ctxaudit.context.wording import excerpt
from ctxaudit.settings import Settings
from ctxaudit.stale.observation import observe
from ctxaudit.stale.profiles import Toolbox

# In what a person says, only specific details can be recognised without a model: numbers, codes, addresses and names.
_DETAIL = r"[\w.+-]{1,64}@[\w.-]+\w|\b(?=[\w-]{0,40}\d)[\w-]{2,}|(?<=[a-z,] )[A-Z][a-z]{2,}"
_SENTENCE = r"(?:[^.!?。！？\n]|[.!?](?=\S))+"
_STANDING_WISH = r"(?i)\b(?:always|never|remember|allergic|I (?:prefer|live|can't|cannot))\b"
_WORD = r"[\w@.+-]*\w"
# A shorter tool result is an acknowledgement or an error.
_SHORTEST_RESULT = 200


class LostFact(NamedTuple):
    path: JsonPath
    fact: str
    by_person: bool


class FactLosses:
    """The facts of a conversation, each with the index of the last message that holds it."""

    def __init__(self, call: Call, settings: Settings) -> None:
        last_seen: dict[str, int] = {}
        for message in call.messages:
            # The system prompt is never dropped, so its words count as seen last.
            index = len(call.messages) if message.role is Role.SYSTEM else message.index
            text = message.text.lower()
            for word in {*re.findall(_WORD, text), *re.findall(r"\w+", text)}:
                last_seen[word] = max(index, last_seen.get(word, 0))
        stated = [found for message in call.messages if message.by_person for found in _stated(message, last_seen)]
        distinct = {loss.fact: (index, loss) for index, loss in stated}
        self._facts = [*distinct.values(), *_looked_up(call, settings)]

    def before(self, index: int) -> list[LostFact]:
        """Return the facts lost with the messages before `index`: first what people said, then what tools returned."""
        return [loss for last, loss in self._facts if last < index]


def _stated(message: Message, last_seen: dict[str, int]) -> Iterator[tuple[int, LostFact]]:
    """Yield each statement, after the index of the message whose loss first takes one of its details away."""
    for block in message.blocks:
        for sentence in re.findall(_SENTENCE, mask(block.text)) if isinstance(block, Text) else ():
            details = re.findall(_DETAIL, sentence)
            if details or re.search(_STANDING_WISH, sentence):
                last = min((last_seen.get(word.lower(), message.index) for word in details), default=message.index)
                yield last, LostFact(block.path, f'"{excerpt(sentence, 100)}"', by_person=True)


def _looked_up(call: Call, settings: Settings) -> Iterator[tuple[int, LostFact]]:
    """Yield the latest value of each field that a tool returned. A result without fields counts as one fact."""
    toolbox, latest = Toolbox(call.tools, settings.tools), dict[tuple[str, str], tuple[int, LostFact]]()
    for message in call.messages:
        for block in message.blocks:
            if not isinstance(block, ToolResult):
                continue
            observation = observe(block, message.index, message.timestamp, toolbox)
            facts = list(observation.facts()) if observation else []
            if not facts and len(block.text) >= _SHORTEST_RESULT:
                text = f'{block.call.name if block.call else "a tool"} returned "{excerpt(block.text, 60)}"'
                latest["", block.text] = message.index, LostFact(block.path, text, by_person=False)
            for fact in facts:
                text = f"{fact.entity}: {fact.field} = {excerpt(as_text(fact.value), 40)}"
                latest[fact.entity, fact.field] = message.index, LostFact(block.path, text, by_person=False)
    yield from latest.values()

"""The generations of OpenAI's models, and what each puts around a request's parts."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ctxaudit.count.target import Target
from ctxaudit.formats.providers import GATEWAYS

_NEWEST_SEEN = 5.6
_FIRST_TO_BATCH_IN_RESPONSES = 5.2
_FIRST_TO_KEEP_REASONING = 5.6

# The starting constants in tokens, which are those of GPT-4o through Chat.
CONSTANTS: Mapping[str, float] = {
    "request": 3,  # the start of the reply
    "message": 4,
    "answer": 0,  # the channel of an earlier answer
    "tools": 12,
    "tools_without_system": 4,
    "first_tool_described": 0,  # its comment may share a token with the preamble
    "choice_none": 0,
    "choice_required": 0,
    "choice_named": 6,
    "calls_one_at_a_time": 0,
    "schema": 2,
    "schema_without_system": 4,
    "schema_with_tools": -3,
    "exchange": 4,  # a call and its result, beyond being two messages
    "stored_call": 0,  # the channel of a call that the server remembers
    "batch": 12,
    "batched_result": 6,
    "cipher_overhead": 140,
    "cipher_rate": 0.16,  # for each character of encrypted reasoning
}
# How the other models differ. Starting near the truth keeps the fit from trading one constant against another.
_RESPONSES = {
    "tools": 10,
    "tools_without_system": 0,
    "schema_without_system": 0,
    "choice_named": 6,
    "exchange": 1,
    "batch": 2,
}
_REASONER = {"request": 2, "answer": 2, "exchange": 7, "schema": 0, "schema_without_system": 0}
_STARTS: dict[str, Mapping[str, float]] = {
    "4/responses": {**_RESPONSES, "request": 2},
    "4o/responses": {**_RESPONSES, "schema": 1, "stored_call": 3},
    "o/chat": {**_REASONER, "tools": 17, "tools_without_system": 0, "schema": 3, "exchange": 10},
    "o/responses": {**_RESPONSES, **_REASONER, "tools": 13},
    "5/chat": {
        **_REASONER,
        "tools": 96,
        "tools_without_system": 0,
        "first_tool_described": 1,
        "schema": 3,
        "exchange": 10,
    },
    "5/responses": {**_RESPONSES, **_REASONER, "tools": 15, "first_tool_described": 1, "stored_call": 3},
}


class OpenAIGeneration(NamedTuple):
    era: str
    """Models of one era share a vocabulary and a prompt format: `4`, `4o`, `o` or `5`."""
    name: str | None
    """The generation's name, or None if the model's name does not show it, as with an Azure deployment."""
    version: float
    chat: bool

    @property
    def surface(self) -> str:
        return f"{self.era}/{'chat' if self.chat else 'responses'}"

    @property
    def start(self) -> Mapping[str, float] | None:
        return _STARTS.get(self.surface)

    @property
    def vocabulary(self) -> str:
        return "cl100k_base" if self.era == "4" else "o200k_base"

    @property
    def measured(self) -> bool:
        return self.name is not None and self.version <= _NEWEST_SEEN

    @property
    def batches(self) -> bool:
        """Whether calls that are made together are shown as one."""
        return self.chat or self.version >= _FIRST_TO_BATCH_IN_RESPONSES

    @property
    def keeps_reasoning(self) -> bool:
        """Whether the reasoning of earlier turns stays in the prompt, unless the request says otherwise."""
        return self.version >= _FIRST_TO_KEEP_REASONING

    @property
    def reasons(self) -> bool:
        return self.era in ("o", "5")


def generation_of(target: Target) -> OpenAIGeneration:
    if found := re.search(r"gpt-?(\d)(?:[-.]?(\d)(?![\dk]))?(o?)", target.model):
        version = float(f"{found[1]}.{found[2] or 0}")
        era = "5" if version >= 5 else "4o" if found[3] or version > 4 else "4"
        generation = OpenAIGeneration(era, f"{min(version, _NEWEST_SEEN):g}{found[3]}", version, chat=True)
    elif found := re.search(r"\bo\d|codex|computer-use", target.model):
        generation = OpenAIGeneration("o", found[0], 0, chat=True)
    else:
        generation = OpenAIGeneration("4o", None, 0, chat=True)
    # Gateways reach the reasoning models through Responses.
    through_responses = target.api == "openai-responses" or (target.stated_host in GATEWAYS and generation.reasons)
    return generation._replace(chat=not through_responses)

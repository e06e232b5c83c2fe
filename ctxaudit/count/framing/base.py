"""The base class of framings. A framing counts the tokens that one family of models puts around a request's text."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from ctxaudit.context import Block, Call, Media, Message, Opaque, Role, ToolCall, ToolDefinition
from ctxaudit.count.fitted import EXACT, NEARLY_EXACT, Margin, constants_for, margin_for
from ctxaudit.count.guess import Guess
from ctxaudit.count.target import Target
from ctxaudit.count.text import CountText
from ctxaudit.formats.providers import GATEWAYS

FORCED = ("required", "named")
"""The tool choices that force the model to call a tool."""

_JOIN_CHARS = 32
_USUAL_WRAPPER, _LONGEST_WRAPPER = 25, 60
_MOST_FOR_BUILTIN_TOOL = 5000


def attached(tokens: int) -> Guess:
    """Return the size of an attached text file, with the wrapper that names it."""
    return Guess(tokens + _USUAL_WRAPPER, tokens, tokens + _LONGEST_WRAPPER)


def opening_system(call: Call) -> Message | None:
    """Return the system prompt, if the call starts with one."""
    return call.messages[0] if call.messages and call.messages[0].role is Role.SYSTEM else None


def speaker(message: Message) -> Role:
    """Return the role of a message in a prompt format with no tool role, where the user brings the results."""
    return Role.USER if message.role is Role.TOOL else message.role


class Framing:
    """Plain messages with a few tokens around each. A family of models overrides what it does differently."""

    defaults: ClassVar[Mapping[str, float]] = {"request": 3, "message": 4}
    """The constants that `scripts/fit_counts.py` fits, at their starting values. An int stays whole."""
    family: ClassVar[str] = "generic"

    def __init__(
        self,
        target: Target,
        counter: str,
        text: CountText,
        fit_groups: tuple[str, ...],
        *,
        min_error: float = 0.0,
        measured: bool = True,
        start: Mapping[str, float] | None = None,
    ) -> None:
        self.target = target
        self.counter = counter
        """The name of the vocabulary, for reports."""
        self.text = text
        self.fit_groups = fit_groups
        """The groups in fitted.json that give its constants, widest first. A narrower group overrides a wider one."""
        self.min_error = min_error
        """The smallest relative error to allow for. It is above zero when the vocabulary is not the model's own."""
        self.measured = measured
        """False if no billed call shows this model, which is then assumed to count like a related one."""
        self.start = {**self.defaults, **(start or {})}
        """The constants before fitting, which are the same for all framings that share a group."""
        self.constants = {**self.start, **constants_for(fit_groups)}

    def count_with(self, counter: str, text: CountText) -> None:
        """Use the tokenizer that the user chose. The margins widen, as they were measured with another."""
        if counter.removeprefix("tiktoken:") != self.counter:
            self.min_error, self.measured = 0.0, False
        self.counter, self.text = counter, text

    def fixed(self, name: str) -> int:
        """Return the fitted constant of this name, as a whole number of tokens."""
        return round(self.constants[name])

    def join_cost(self, left: str, glue: str, right: str) -> int:
        """Return what joining two texts adds to their separate counts. It may be negative, as tokens can merge."""
        left, right = left[-_JOIN_CHARS:], right[:_JOIN_CHARS]
        return self.text(left + glue + right) - self.text(left) - self.text(right)

    def block(self, block: Block) -> int | Guess:
        """Return the tokens of a block's own content. The result is cached for each block."""
        if isinstance(block, Media):
            from ctxaudit.count.media import media_size  # Most requests hold no files, so this is loaded late.

            return media_size(block, self.family, self.target)
        if isinstance(block, ToolDefinition) and block.builtin:
            return Guess(tokens := self.text(block.text), tokens, tokens + _MOST_FOR_BUILTIN_TOOL)
        if isinstance(block, Opaque):
            return Guess(0, 0, None) if block.held else Guess(tokens := self.text(block.text), 0, 2 * tokens)
        return self.text(block.text) + (self.text(block.name or "") if isinstance(block, ToolCall) else 0)

    def message(self, message: Message, previous: Message | None) -> int:
        """Return the tokens added around a message's blocks. The result is cached for each message."""
        return self.fixed("message") + (self.text(message.name) + 1 if message.name else 0)

    def message_at(self, messages: Sequence[Message], index: int) -> int:
        """Return what is added around `messages[index]`. A framing that has to look further back overrides this."""
        return self.message(messages[index], messages[index - 1] if index else None)

    def request(self, call: Call) -> int | Guess:
        """Return the tokens added once per request, such as the tools' preamble. It is not cached: keep it quick."""
        return self.fixed("request")

    def offers_tools(self, call: Call) -> bool:
        """Return whether the call's tools are put in the prompt."""
        return True

    def reasoning_from(self, call: Call) -> int:
        """Return the index of the first message whose replayed reasoning is counted."""
        turn = call.current_turn
        return turn.index if turn else 0

    def shape(self, call: Call, kinds: frozenset[str]) -> str:
        """Return the kind of call, given the kinds of block in its messages. Each kind has its own measured margin."""
        if "tool_call" in kinds or "tool_result" in kinds:
            return "calls"
        if call.tools:
            return "tools"
        return "schema" if call.output_schema else "plain"

    def margin(self, shape: str) -> Margin:
        """Return how far a count of that kind of call may be off, apart from the blocks that are guesses."""
        margin = margin_for(self.fit_groups, shape)
        if margin == EXACT and self._is_rewritten():
            margin = NEARLY_EXACT
        margin = margin if self.measured else margin.widened()
        return margin._replace(share=max(margin.share, self.min_error))

    def _is_rewritten(self) -> bool:
        """Return whether a gateway, or the maker's copy of OpenAI's API, converts the request on its way."""
        host, is_chat = self.target.stated_host, self.target.api == "openai-chat"
        return host in GATEWAYS or (is_chat and host is not None and self.family in ("claude", "gemini"))

"""OpenAI's hosted models, through Chat or Responses, direct or on Azure or behind a gateway."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ctxaudit.context import (
    Block,
    Call,
    Message,
    Opaque,
    OutputSchema,
    Reasoning,
    Role,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.cache import PrefixFold
from ctxaudit.context.values import decoded, dumps
from ctxaudit.count.fitted import billed_sources
from ctxaudit.count.framing.base import Framing, attached, opening_system
from ctxaudit.count.framing.openai_models import CONSTANTS, generation_of
from ctxaudit.count.framing.typescript import Declaration, response_format
from ctxaudit.count.guess import Guess
from ctxaudit.count.target import Target
from ctxaudit.count.text import vocabulary

# These variants share a generation's name, but may have their own prompt format or instructions.
_VARIANTS = (
    r"-(audio|realtime|search|deep-research|instruct|image|vision|0301|0314)\b|o1-(mini|preview)|gpt-5-chat|codex"
)
_UNKNOWN_ERROR = 0.15
_TOKENS_AROUND_GRAMMAR = 60
_TOKENS_A_DOUBT = 3
_CIPHER_DOUBT = 40
_MOST_STORED_REASONING = 4000


class _Earlier(NamedTuple):
    """The state of a conversation after one of its messages, as far as the framing depends on it."""

    calls: int = 0
    """The number of tool calls in the latest batch, if this message belongs to that batch or answers it."""
    latest_call: ToolCall | None = None
    answers: int = 0


_NOTHING_EARLIER = _Earlier()


class OpenAI(Framing):
    family = "openai"
    defaults = CONSTANTS

    def __init__(self, target: Target) -> None:
        generation = generation_of(target)
        surface, counter = f"openai/{generation.surface}", generation.vocabulary
        host = f"{surface}@{target.stated_host or 'openai'}"
        fit_groups = (surface, host, f"{host}/{generation.name or 'unknown'}")
        min_error = 0.0 if generation.name else _UNKNOWN_ERROR
        measured = generation.measured and billed_sources(host) > 0 and not re.search(_VARIANTS, target.model)
        super().__init__(
            target,
            counter,
            vocabulary(counter),
            fit_groups,
            min_error=min_error,
            measured=measured,
            start=generation.start,
        )
        self._chat, self._batches, self._reasons = generation.chat, generation.batches, generation.reasons
        self._keeps_reasoning = generation.keeps_reasoning
        self._earlier = PrefixFold(self._earlier_after, _NOTHING_EARLIER)

    def block(self, block: Block) -> int | Guess:
        if isinstance(block, Text):
            return attached(self.text(block.text)) if block.attached else self.text(block.text)
        if isinstance(block, ToolResult):
            return self.text("".join(block.parts))
        if isinstance(block, ToolCall):
            return self._call(block)
        if isinstance(block, ToolDefinition) and not block.builtin:
            return self._tool(block)
        if isinstance(block, OutputSchema):
            return self.text(response_format(block))
        if isinstance(block, Opaque) and block.name == "compaction":
            return self._encrypted(block.text)
        return self._reasoning(block) if isinstance(block, Reasoning) else super().block(block)

    def _tool(self, tool: ToolDefinition) -> int | Guess:
        declaration = Declaration(tool, echo_unions=self._chat)
        tokens, doubt = self.text(";\n\n" + declaration.text), declaration.doubts * _TOKENS_A_DOUBT
        if tool.deferred:
            return Guess(0, 0, tokens)
        if tool.parameters is None and '"format":' in tool.text:
            # A custom tool's grammar is spelled out in its comment.
            tokens, doubt = self.text(tool.text), _TOKENS_AROUND_GRAMMAR
        return Guess(tokens, max(0, tokens - doubt), tokens + doubt) if doubt else tokens

    def _recipient(self, name: str | None) -> int:
        return self.text(f"functions.{name or ''}")

    def _reasoning(self, block: Reasoning) -> int | Guess:
        """Estimate the thinking, which is sent encrypted or stored under its id. The model never sees the summary."""
        if block.signature:
            return self._encrypted(block.signature)
        return Guess(tokens := self.text(block.text), 0, tokens + _MOST_STORED_REASONING) if block.id else 0

    def _encrypted(self, cipher: str) -> Guess:
        tokens = max(0, round(len(cipher) * self.constants["cipher_rate"]) - self.fixed("cipher_overhead"))
        return Guess(tokens, tokens // 2, tokens * 3 // 2 + _CIPHER_DOUBT)

    def message_at(self, messages: Sequence[Message], index: int) -> int:
        message, before = messages[index], self._earlier(messages, index)
        if message.role is Role.TOOL:
            return sum(self._result(block, before.calls) for block in message.blocks if isinstance(block, ToolResult))
        calls = [block for block in message.blocks if isinstance(block, ToolCall)]
        texts = [block.text for block in message.blocks if isinstance(block, Text)]
        speaks = any(texts) or not (calls or any(isinstance(block, Reasoning) for block in message.blocks))
        tokens = self.fixed("answer") if speaks and message.role is Role.ASSISTANT else 0
        for left, right in pairwise(texts):
            tokens += self.join_cost(left, "", right)
        tokens += self.message(message, None) if speaks else 0
        if calls:
            batch = before if self._extends_batch(messages, index) else _NOTHING_EARLIER
            tokens += self._calls(calls, batch, stored=bool(message.id))
        return tokens

    def _extends_batch(self, messages: Sequence[Message], index: int) -> bool:
        """Return whether this item continues a batch of calls, which the Responses API sends one by one."""
        return not self._chat and index > 0 and messages[index - 1].role is Role.ASSISTANT

    def _earlier_after(self, before: _Earlier, message: Message, messages: Sequence[Message]) -> _Earlier:
        if message.role is Role.TOOL:
            return before
        calls = [block for block in message.blocks if isinstance(block, ToolCall)]
        answers = before.answers
        if message.role is Role.ASSISTANT:
            answers += any(block.text for block in message.blocks if isinstance(block, Text))
        if not calls:
            return _Earlier(0, None, answers)
        earlier = before.calls if self._extends_batch(messages, message.index) else 0
        return _Earlier(earlier + len(calls), calls[-1], answers)

    def _calls(self, calls: list[ToolCall], before: _Earlier, *, stored: bool) -> int:
        """Count the framing of calls. Several at once become one call of `multi_tool_use.parallel`."""
        marked = not self._chat and (stored or self._batches)
        alone = self.fixed("message") + self.fixed("exchange") + (self.fixed("stored_call") if marked else 0)
        if not self._batches or before.calls + len(calls) == 1:
            return alone * len(calls)
        if before.latest_call is None:
            return alone + self.fixed("batch") + self._batched(calls)
        if before.calls == 1:
            return self.fixed("batch") + self._batched([before.latest_call, *calls])
        return self._batched([before.latest_call, *calls]) - self._batched([before.latest_call])

    def _batched(self, calls: list[ToolCall]) -> int:
        """Return the tokens that writing calls as a batch adds to their separate sizes."""
        uses = [f'{{"recipient_name":"functions.{call.name}","parameters":{_arguments(call)}}}' for call in calls]
        return self.text(f'{{"tool_uses":[{",".join(uses)}]}}') - sum(map(self._call, calls))

    def _call(self, call: ToolCall) -> int:
        return self.text(_arguments(call)) + self._recipient(call.name)

    def _result(self, result: ToolResult, batch: int) -> int:
        if batch < 2 or not self._batches:
            author = self.text(result.name or "") if self._chat else self._recipient(result.name)
            return self.fixed("message") + author
        if not self._chat:
            return self.fixed("batched_result") + self._recipient(result.name)
        # Chat answers a batch with one Python list, so line breaks and quotes arrive as escapes.
        text = "".join(result.parts)
        return self.text(f" {decoded(text)!r},") - self.text(text)

    def request(self, call: Call) -> int:
        tokens, schema = self.fixed("request"), call.output_schema
        if not (call.tools or schema):
            return tokens
        system = opening_system(call)
        if self._chat and system and system.blocks:
            tokens += self.join_cost(system.blocks[-1].text, "\n\n", "#")
        if call.tools:
            tokens += self.fixed("tools") + (0 if system else self.fixed("tools_without_system"))
            tokens += self._tool_options(call)
        if schema:
            tokens += self.fixed("schema") + self._format_marks(call, schema)
            if call.tools or not system:
                tokens += self.fixed("schema_with_tools" if call.tools else "schema_without_system")
        return tokens

    def _tool_options(self, call: Call) -> int:
        options, first = call.options, call.tools[0]
        tokens = self.fixed("first_tool_described") if first.description else 0
        tokens += self.fixed("calls_one_at_a_time") if options.parallel_calls is False else 0
        choice, names = options.tool_choice, options.chosen_tools
        if choice == "required" and len(call.tools) == 1 and not self._chat:
            choice, names = "named", (first.name or "",)
        # A forced call starts the reply, except where reasoning comes first.
        if choice in (None, "auto") or self._reasons:
            return tokens
        return tokens + self.fixed(f"choice_{choice}") + (self._recipient(names[0]) if choice == "named" else 0)

    def _format_marks(self, call: Call, schema: OutputSchema) -> int:
        """Chat marks the reply, and each earlier answer, with the name of the format."""
        if not self._chat:
            return 0
        name = self.text(schema.name or "")
        answers = self._earlier(call.messages).answers
        return name + answers * (name + 2)

    def reasoning_from(self, call: Call) -> int:
        return 0 if self._keeps_reasoning else super().reasoning_from(call)

    def shape(self, call: Call, kinds: frozenset[str]) -> str:
        shape = super().shape(call, kinds)
        usual = call.options.tool_choice in (None, "auto") and call.options.parallel_calls is not False
        return shape if shape != "tools" or (usual and not call.output_schema) else "steered tools"


def _arguments(call: ToolCall) -> str:
    """Return a call's arguments as the model sees them: JSON without spaces."""
    return dumps(call.arguments) if isinstance(call.arguments, dict) else call.text

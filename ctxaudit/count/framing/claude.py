"""Claude, on any host: one transcript of alternating turns, with tools as sorted JSON and calls as XML."""

import json
from functools import cache
from importlib.util import find_spec
from itertools import pairwise
from typing import ClassVar

from ctxaudit.context import (
    Block,
    Call,
    Message,
    OutputSchema,
    Reasoning,
    Role,
    Section,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.message import text_size
from ctxaudit.count.fitted import Margin
from ctxaudit.count.framing.base import FORCED, Framing, opening_system, speaker
from ctxaudit.count.framing.claude_models import claude_model
from ctxaudit.count.framing.notation import unquoted
from ctxaudit.count.guess import Guess
from ctxaudit.count.target import Target
from ctxaudit.count.text import CountText, with_cache

_ESTIMATE_ERROR = 0.25
_DOCUMENT_TOKENS, _CITATION_TOKENS, _ERROR_TOKENS = 38, 545, 7
_RESULT_DOUBT = 10
# Tools that Anthropic defines. The first three are from its pricing page; it publishes no size for the rest.
# Those that are listed run on the client, so they fetch nothing that the request does not show.
_BUILTIN_TOKENS = {"bash": 245, "text_editor": 700, "computer": 1200, "memory": 1200}
_OTHER_BUILTIN = Guess(1200, 50, None)
# A signature is the thinking, encrypted, with a header of 175 to 250 bytes.
_SIGNATURE_HEADER, _LONGEST_SIGNATURE_HEADER = 215, 280
_BYTES_A_THOUGHT_TOKEN, _THOUGHT_DOUBT = 5, 20
# The preambles of these generations end with a passage on parallel calls, left out when those are off.
_PARALLEL_ADVICE = {"4.5": 208, "4.6": 208}
_ADVICE_DOUBT = 40
_NO_PARAMETERS = {"properties": {}, "type": "object"}
_LONG, _LONG_CHARS, _LONG_ERROR = ", long", 1500, 0.005


class Claude(Framing):
    family = "claude"
    defaults: ClassVar = {
        "request": 0,
        "turn": 0,
        "system": 0,
        "opening_reply": 12,
        "preamble": 0,
        "system_with_tools": 1,
        "named_tool": 2,
        "thinking": 29,
        "thinking_with_tools": 1,
        "adaptive": 0,
        "task_budget": 36,
        "schema": 81,
        "schema_with_tools": 1,
        "system_with_schema": 1,
        "call_tags": 0,
        "argument": 11,
        "parallel_calls": -2,
        "parallel_call": 25,
        "call_after_result": -1,
        "text_after_result": 5,
        "thought": 7,
    }

    def __init__(self, target: Target) -> None:
        self.model = claude_model(target.model)
        generation = self.model.generation
        self.style = style = generation.style
        group = f"claude/{generation.name}"
        fit_groups = ("claude", f"claude/{style.vocabulary}", group, f"{group}-{self.model.tier}")
        if find_spec("ctok"):
            counter, text, min_error = f"ctok {style.ctok_family}", _ctok(style.ctok_family), 0.0
        else:
            from ctxaudit.count.claude_estimate import estimator

            counter = "scaled mistral_v2 (ctok needs Python 3.12)"
            text, min_error = estimator(style.vocabulary), _ESTIMATE_ERROR
        super().__init__(target, counter, text, fit_groups, min_error=min_error, measured=self.model.measured)

    def block(self, block: Block) -> int | Guess:
        match block:
            case Text() if block.section is Section.SYSTEM and block.text:
                return self._line(block.text) - 1
            case Text(attached=True):
                tokens = self.text(block.text) + self.text(block.name or "")
                # To be cited, it is cut into numbered sentences.
                return Guess(tokens + _DOCUMENT_TOKENS, tokens, tokens + 2 * _DOCUMENT_TOKENS + block.citable * tokens)
            case ToolResult():
                return self._result(block)
            case ToolCall():
                return self._call(block)
            case ToolDefinition():
                return self._tool(block)
            case OutputSchema():
                return self.text(json.dumps(block.schema, indent=2))
            case Reasoning():
                return self._thought(block)
        return super().block(block)

    def _line(self, text: str) -> int:
        """Return the tokens of a text that follows a line break, and not the space that starts a message."""
        return self.text(f"x\n{text}") - self.text("x")

    def _tool(self, tool: ToolDefinition) -> int | Guess:
        if tool.builtin:
            tokens = _BUILTIN_TOKENS.get(tool.builtin.rpartition("_")[0])
            return Guess(tokens, tokens // 2, 2 * tokens) if tokens else _OTHER_BUILTIN
        shown = {"description": tool.description, "name": tool.name, "parameters": tool.parameters or _NO_PARAMETERS}
        written = json.dumps({key: value for key, value in shown.items() if value}, sort_keys=True)
        tokens = self._line(f"<function>{written}</function>")
        return Guess(0, 0, tokens) if tool.deferred else tokens

    def _call(self, call: ToolCall) -> int:
        """Count the name and values, with the punctuation that may share their tokens. Constants cover the rest."""
        nameless = {"": call.text} if call.text else {}
        arguments = call.arguments if isinstance(call.arguments, dict) else nameless
        written = "".join(f'x="{name}">{unquoted(value)}</' for name, value in arguments.items())
        return self.text(f'x="{call.name}">\n<{written}') + self.fixed("argument") * len(arguments)

    def _result(self, result: ToolResult) -> int | Guess:
        tokens = self.text(f">{result.text}</") + _ERROR_TOKENS * result.is_error
        if result.call and result.call.hosted:
            # What Anthropic's own tools return is partly encrypted, and is shown in another form.
            return Guess(tokens, tokens // 4, 2 * tokens)
        if result.is_error or len(result.parts) > 1 or result.section is Section.RETRIEVED:
            low = max(0, tokens - len(result.parts) - _ERROR_TOKENS)
            return Guess(tokens, low, tokens + _DOCUMENT_TOKENS * len(result.parts) + _RESULT_DOUBT)
        return tokens

    def _thought(self, thought: Reasoning) -> int | Guess:
        """Count the thinking. If the text is only a summary, estimate the whole from the signature's length."""
        tokens = self.text(thought.text) + self.fixed("thought")
        encrypted = len(thought.signature or "") * 3 // 4
        if thought.text and encrypted - len(thought.text.encode(errors="replace")) <= _LONGEST_SIGNATURE_HEADER:
            return tokens
        hidden = round(max(0, encrypted - _SIGNATURE_HEADER) * self.style.density / _BYTES_A_THOUGHT_TOKEN)
        hidden += self.fixed("thought")
        return Guess(hidden, hidden // 2, 2 * hidden + _THOUGHT_DOUBT)

    def message(self, message: Message, previous: Message | None) -> int:
        blocks, tokens = message.blocks, 0
        if previous and speaker(previous) is speaker(message):
            if previous.blocks and blocks:
                tokens += self._join(previous.blocks[-1], "" if message.role is Role.SYSTEM else "\n", blocks[0])
        elif previous and (previous.role is not Role.SYSTEM or previous.turn is not None):
            tokens += self.style.turn + self.fixed("turn")
        elif message.role is Role.ASSISTANT:
            tokens += self.fixed("opening_reply")
        if len(blocks) > 1:
            tokens += sum(self._join(left, "", right) for left, right in pairwise(blocks))
        if message.role is Role.ASSISTANT:
            return tokens + self._around_calls(blocks, previous)
        return tokens + _CITATION_TOKENS * any(isinstance(block, Text) and block.citable for block in blocks)

    def _around_calls(self, blocks: list[Block], previous: Message | None) -> int:
        """Return the tags around a turn's calls, and around the results that will answer them."""
        calls = [block for block in blocks if isinstance(block, ToolCall)]
        if not calls:
            return 0
        tokens = self.style.calls + self.fixed("call_tags")
        if blocks[0] is calls[0] and previous and _ends_in_result(previous):
            tokens += self.fixed("call_after_result")
        if len(calls) > 1:
            # Each result then has a wrapper of its own, which names the tool.
            tokens += self.fixed("parallel_calls")
            tokens += sum(self.fixed("parallel_call") + self.text(f"x>{call.name}</") for call in calls)
        return tokens

    def _join(self, left: Block, between: str, right: Block) -> int:
        """Return what joining two blocks of one turn adds to their own counts."""
        if not isinstance(right, Text):
            return 0
        if isinstance(left, ToolResult):
            return self.fixed("text_after_result")
        return self.join_cost(left.text, between, right.text) if isinstance(left, Text) else 0

    def request(self, call: Call) -> int | Guess:
        messages, fixed, tools = call.messages, self.fixed, bool(call.tools)
        tokens = fixed("request") + (self._preamble(call) if tools else self.style.frame)
        if opening_system(call):
            without_tools = "system_with_schema" if call.output_schema else "system"
            tokens += fixed("system_with_tools" if tools else without_tools)
        if call.output_schema:
            tokens += fixed("schema") + tools * fixed("schema_with_tools")
        if len(messages) > 1 and messages[-1].role is Role.ASSISTANT:
            # The reply carries on from a prefilled turn.
            tokens -= self.style.turn + fixed("turn")
        if thinking := self._thinking(call):
            tokens += fixed(thinking) + (fixed("thinking_with_tools") if tools and thinking == "thinking" else 0)
        if call.options.task_budget:
            tokens += fixed("task_budget")
        if tools and call.options.parallel_calls is False:
            less = tokens - _PARALLEL_ADVICE.get(self.model.generation.name, 0)
            return Guess(less, less - _ADVICE_DOUBT, tokens + _ADVICE_DOUBT)
        return tokens

    def _preamble(self, call: Call) -> int:
        choice = call.options.tool_choice
        forced = choice in FORCED
        tokens = self.model.preambles[forced] + self.fixed("preamble") + self.text("<functions>\n</functions>")
        if forced and call.messages and _ends_in_result(call.messages[-1]):
            tokens += self.fixed("call_after_result")
        if choice == "named":
            tokens += self.fixed("named_tool") + self.text(f'x="{call.options.chosen_tools[0]}') - self.text('x="')
        return tokens

    def _thinking(self, call: Call) -> str | None:
        """Return the name of the constant for the instruction that turns thinking on, or None if it is off."""
        mode = call.options.thinking
        if mode is None and call.api.startswith("openai"):
            effort = call.options.effort not in (None, "none")
            if effort or call.options.gateway_thinking or ":thinking" in self.target.model:
                mode = "enabled"
        if mode == "enabled":
            return "thinking"
        return "adaptive" if mode == "adaptive" and call.options.tool_choice not in FORCED else None

    def reasoning_from(self, call: Call) -> int:
        return 0 if self.model.tier in self.model.generation.keeps_thinking else super().reasoning_from(call)

    def shape(self, call: Call, kinds: frozenset[str]) -> str:
        if "reasoning" in kinds or self._thinking(call):
            return "thinking"
        if call.output_schema:
            return "schema"
        long = text_size(call.messages) > _LONG_CHARS
        return super().shape(call, kinds) + (_LONG if long else "")

    def margin(self, shape: str) -> Margin:
        """ctok is a reconstruction, and may miscount something in a long text, so such a count is never exact."""
        margin = super().margin(shape)
        return margin._replace(share=max(margin.share, _LONG_ERROR)) if shape.endswith(_LONG) else margin


def _ends_in_result(message: Message) -> bool:
    return bool(message.blocks) and message.blocks[-1].section is Section.TOOL_RESULTS


@cache
def _ctok(family: str) -> CountText:
    from ctxaudit.count.claude_text import ClaudeCounter

    return with_cache(ClaudeCounter(family).count)

"""A model whose prompt is made by a chat template, on any host. Also any model of which nothing is known."""

import re
from collections.abc import Mapping
from typing import ClassVar

from ctxaudit.context import (
    Block,
    Call,
    Message,
    OutputSchema,
    Reasoning,
    Role,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.values import as_object
from ctxaudit.count.fitted import Margin, billed_sources
from ctxaudit.count.framing.base import FORCED, Framing, attached, opening_system
from ctxaudit.count.framing.notation import braced, spaced, unquoted
from ctxaudit.count.framing.templates import UNKNOWN, template_for
from ctxaudit.count.framing.tool_styles import TOOL_STYLES
from ctxaudit.count.guess import Guess
from ctxaudit.count.target import Target
from ctxaudit.count.text import CountText, vocabulary
from ctxaudit.formats.providers import SELF_HOSTED

_MOST_CHANGE_OF_PREAMBLE = 80
# What hosts have been seen to add to a model's published template: to any request, and to one with tools.
_HOST_PREAMBLE, _HOST_TOOL_PREAMBLE = 200, 600
_BARE = {"request": 0, "message": 0}
_NO_MODEL = Margin(0, 0, 0.2)
_STAND_IN_ERROR = 0.08
_UNKNOWN_ERROR = 0.2
# The parts of a name that only tell builds of one model apart: region, date, size, quantisation and host.
_BUILD_MARKS = re.compile(r"^(us|eu|apac|global)\.|[:@].*|-(latest|instruct|it|preview|v1|\d{4,})\b")
# These hosts pass each model to a different provider, so one model's bills say nothing of another's.
_ROUTERS = ("openrouter", "huggingface")
_DEEPSEEK_ALIASES = ("deepseek-chat", "deepseek-reasoner")
_DROP_TOOLS_IF_CHOICE_IS_NONE = ("deepseek", "groq", "huggingface", "mistral", "openrouter")


class Templated(Framing):
    family = "open"
    # Each constant is the tokens for one occurrence of what it names. A rate multiplies the rendered text's tokens.
    # Where bills cannot tell two constants apart, the fit moves the earlier one, so `tools` and `call` come first.
    defaults: ClassVar[Mapping[str, float]] = {
        "tools": 0,
        "call": 8,
        "request": 3,
        "without_system": 0,
        "thinking": 0,
        "thinking_off": 0,
        "message": 4,
        "system": 0,
        "answer": 0,
        "tools_without_system": 0,
        "tool": 0,
        "tool_rate": 1.0,
        "forced": 0,
        "schema": 0,
        "schema_rate": 0.0,
        "json_mode": 0,
        "calls": 0,
        "argument": 0,
        "result": 0,
        "further_result": 0,
        "text_rate": 1.0,
    }

    def __init__(self, target: Target) -> None:
        if target.stated_host in (None, "deepseek") and target.model.rpartition("/")[2] in _DEEPSEEK_ALIASES:
            target = target._replace(model="deepseek-v4-flash")
        template = template_for(target.model, target.stated_host)
        host = target.stated_host or template.maker
        model = _BUILD_MARKS.sub("", target.model.rpartition("/")[2])
        on_host = () if host in _ROUTERS else (f"{template.name}@{host}",)
        fit_groups: tuple[str, ...] = (template.name, *on_host, f"{template.name}@{host}/{model}")
        # Unknown models have nothing in common, so one learns nothing from another.
        fit_groups = fit_groups[-1:] if template is UNKNOWN else fit_groups
        measured = template is UNKNOWN or billed_sources(fit_groups[-1]) > 0
        # With no model named, a prompt file or a list of tools is only its text.
        start = _BARE if target.api == "prompt" and not target.model else template.start
        counter = template.vocabulary
        min_error = _UNKNOWN_ERROR if template is UNKNOWN else _STAND_IN_ERROR if template.borrowed else 0.0
        super().__init__(
            target, counter, vocabulary(counter), fit_groups, min_error=min_error, measured=measured, start=start
        )
        self._template = template
        self._write_tool = TOOL_STYLES[template.tools]

    def count_with(self, counter: str, text: CountText) -> None:
        super().count_with(counter, text)
        self._template = self._template._replace(borrowed=False)

    def _scaled(self, text: str) -> int:
        return round(self.text(text) * self.constants["text_rate"]) if self._template.borrowed else self.text(text)

    def block(self, block: Block) -> int | Guess:
        if isinstance(block, ToolDefinition) and not block.builtin:
            return max(0, round(self.text(self._write_tool(block)) * self.constants["tool_rate"]) + self.fixed("tool"))
        if isinstance(block, OutputSchema):
            # Most servers use the schema only to constrain decoding, but some also put it in the prompt.
            written = self.text(spaced(block.schema))
            return Guess(tokens := max(0, round(written * self.constants["schema_rate"])), 0, max(tokens, written))
        if isinstance(block, ToolCall):
            return self._scaled(block.name or "") + self._arguments(block)
        if isinstance(block, Text) and block.text.lstrip().startswith("<think>"):
            return self._scaled(block.text.rpartition("</think>")[2].lstrip())
        if isinstance(block, Text) and block.attached:
            return attached(self._scaled(block.text))
        if isinstance(block, Reasoning):
            # Many hosts drop reasoning before the template sees it.
            return Guess(tokens := self._scaled(block.text), 0, tokens)
        return self._scaled(block.text) if isinstance(block, Text | ToolResult) else super().block(block)

    def _arguments(self, call: ToolCall) -> int:
        if not isinstance(call.arguments, dict):
            return self._scaled(call.text)
        if not self._template.tagged:
            return self._scaled((braced if self._template.tools == "braces" else spaced)(call.arguments))
        return sum(map(self._scaled, (*call.arguments, *map(unquoted, call.arguments.values()))))

    def message(self, message: Message, previous: Message | None) -> int:
        tokens = self.fixed("message")
        if message.role is Role.SYSTEM:
            return tokens + self.fixed("system")
        calls = [block for block in message.blocks if isinstance(block, ToolCall)]
        results = [block for block in message.blocks if isinstance(block, ToolResult)]
        if message.role is Role.ASSISTANT and previous and previous.role is Role.ASSISTANT:
            tokens = 0  # Responses splits one turn into several items.
        elif message.role is Role.ASSISTANT:
            tokens += self.fixed("answer") + (self.fixed("calls") if calls else 0)
        elif results and previous and previous.role is Role.TOOL:
            tokens += self.fixed("further_result")
        tokens += sum(self.fixed("call") + self.fixed("argument") * len(as_object(call.arguments)) for call in calls)
        if self._template.shows_ids:
            ids = [call.call_id for call in calls] + [result.call_id for result in results]
            tokens += sum(map(self.text, filter(None, ids)))
        if self._template.names_results:
            tokens += sum(self.text(result.name or "") for result in results)
        return tokens + len(results) * self.fixed("result")

    def request(self, call: Call) -> int:
        options = call.options
        no_system = not opening_system(call)
        tools = bool(call.tools) and self.offers_tools(call)
        thinking_off = options.thinking == "disabled" or options.effort == "none"
        present = {
            "request": True,
            "without_system": no_system,
            "thinking": not thinking_off,
            "thinking_off": thinking_off,
            "tools": tools,
            "tools_without_system": tools and no_system,
            "forced": tools and options.tool_choice in FORCED,
            "schema": call.output_schema,
            "json_mode": options.json_mode,
        }
        return sum([self.fixed(name) for name, holds in present.items() if holds])

    def reasoning_from(self, call: Call) -> int:
        return 0 if self._template.keeps_reasoning(call) else super().reasoning_from(call)

    def margin(self, shape: str) -> Margin:
        """Allow for an unpublished preamble too, which differs from model to model and from month to month."""
        if not self.target.model:
            return _NO_MODEL
        under, over, share = super().margin(shape)
        # Bills from a single source show the preamble of only one month and one set of options.
        is_well_measured = billed_sources(self.fit_groups[-1]) > 1
        least = min(self._template.hidden, _MOST_CHANGE_OF_PREAMBLE) if is_well_measured else self._template.hidden
        if self.target.stated_host not in (None, *SELF_HOSTED) and not billed_sources(self.fit_groups[-1]):
            over = max(over, _HOST_PREAMBLE if shape == "plain" else _HOST_TOOL_PREAMBLE)
        return Margin(max(under, least), max(over, least), share)

    def offers_tools(self, call: Call) -> bool:
        dropped = call.options.tool_choice == "none" and self.target.stated_host in _DROP_TOOLS_IF_CHOICE_IS_NONE
        return not dropped and self._template.shows_tools(call)

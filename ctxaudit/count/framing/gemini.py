"""Gemini. Google's own API counts the prompt as the model gets it; Vertex AI counts only the strings of the request."""

import re
from typing import ClassVar

from ctxaudit.context import Block, Call, Message, OutputSchema, ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.values import Object, as_object
from ctxaudit.count.framing.base import Framing
from ctxaudit.count.framing.gemini_signatures import thinking_in_all_turns, thinking_in_last_turn
from ctxaudit.count.framing.gemini_tools import Braces, Python, Strings
from ctxaudit.count.guess import Guess
from ctxaudit.count.target import Target
from ctxaudit.count.text import vocabulary
from ctxaudit.formats.providers import GATEWAYS

_LATEST = 3.6
_VERTEX_HOSTS = ("vertex", "vercel")
# OpenRouter sends a request to either of Google's services.
_MIXED_HOSTS = ("openrouter",)
_BILLED_HOSTS = (None, "google", *_VERTEX_HOSTS, *_MIXED_HOSTS)
_VARIANTS = r"live|audio|tts|computer-use|search|robotics"
# Too few billed calls show how these parts of a declaration are written.
_RARELY_SEEN = ('Of":', '_of":', '"default":', '"const":', '"type":[', 'Properties":{', '"min', '"max', "\\n")
_RARELY_SEEN_ERROR = 0.125
_SIGNATURE_ERROR = 0.2
_SIGNATURE_TOKENS = 12


class GeminiFraming(Framing):
    family = "gemini"
    defaults: ClassVar = {"call": 0, "thought": -4, "thought_rate": 0.275}

    def __init__(self, target: Target) -> None:
        named = re.search(r"gemini-(\d)(?:[-.](\d))?(?!\d)", target.model)
        self.version = float(f"{named[1]}.{named[2] or 0}") if named else _LATEST
        self._host_varies = target.stated_host in _MIXED_HOSTS and self.version >= 2.5
        on_vertex = target.stated_host in _VERTEX_HOSTS or (self._host_varies and self.version < 3.1)
        self._in_prompt = Python if self.version < 3 else Braces
        self.notation = Strings if on_vertex or self.version < 2.5 else self._in_prompt
        group = f"gemini/{self.notation.__name__.lower()}"
        fit_groups = ("gemini", group, f"{group}@{'gateway' if target.api.startswith('openai') else 'direct'}")
        # Gemma shares the vocabulary of the Gemini that it followed.
        counter = "gemma2" if self.version < 2.5 else "gemma3"
        measured = bool(named) and self.version <= _LATEST and target.stated_host in _BILLED_HOSTS
        measured = measured and not re.search(_VARIANTS, target.model) and target.api != "gemini-interactions"
        super().__init__(target, counter, vocabulary(counter), fit_groups, measured=measured)

    def block(self, block: Block) -> int | Guess:
        match block:
            case ToolDefinition(builtin=None):
                return self._declaration(block)
            case ToolCall():
                return self.notation(self.text).call(block.name or "", as_object(block.arguments)) + self.fixed("call")
            case ToolResult():
                return self.notation(self.text).response(block.name or "", self._response(block))
            case OutputSchema():
                return self._schema(block)
        return super().block(block)

    def _schema(self, block: OutputSchema) -> int:
        """An output schema is billed only in the `Strings` notation, and only as `responseSchema`."""
        if self.notation is not Strings or block.path[-1:] not in (("responseSchema",), ("response_schema",)):
            return 0
        return Strings(self.text).schema(block.schema, "propertyOrdering", "property_ordering")

    def _declaration(self, tool: ToolDefinition) -> int | Guess:
        strings = Strings(self.text)
        least = strings.declaration(tool) + (0 if tool.raw_schema else strings.schema(tool.parameters))
        if self.notation is Strings and not self._host_varies:
            return Guess(least, least, least + strings.schema(tool.parameters)) if tool.raw_schema else least
        most = self._in_prompt(self.text).declaration(tool)
        if self._host_varies:
            return Guess(least if self.notation is Strings else most, min(least, most), most)
        doubt = int(most * _RARELY_SEEN_ERROR) if any(mark in tool.text for mark in _RARELY_SEEN) else 0
        return Guess(most, most - doubt, most + doubt)

    def _response(self, result: ToolResult) -> Object:
        """Return a result as the object that Gemini requires, wrapping text as gateways and frameworks do."""
        if isinstance(result.value, dict):
            return result.value
        if self.target.stated_host in GATEWAYS:
            return {"name": result.name, "content": result.text}
        return {"content": result.text}

    def message(self, message: Message, previous: Message | None) -> int:
        """The role is billed as one token, if it is sent. An SDK adds it to content that is a bare string."""
        roleless = self.target.api == "gemini" and not message.written_role
        if self.notation is Strings or (roleless and any("parts" in block.path for block in message.blocks)):
            return 0
        return 1

    def request(self, call: Call) -> int | Guess:
        """Return the estimated tokens of the thinking that is encrypted in the signatures."""
        if self.notation is Strings:
            return 0
        thinking_in = thinking_in_all_turns if self.version >= 3.5 else thinking_in_last_turn
        whole, streamed, signatures = thinking_in(call.messages)
        encrypted = streamed + (whole if self.version >= 3 else 0)
        if not encrypted:
            return 0
        tokens = max(0, round(encrypted * self.constants["thought_rate"]) + signatures * self.fixed("thought"))
        error = round(tokens * _SIGNATURE_ERROR) + _SIGNATURE_TOKENS * signatures
        return Guess(tokens, max(0, tokens - error), tokens + error)

    def reasoning_from(self, call: Call) -> int:
        return 0

    def shape(self, call: Call, kinds: frozenset[str]) -> str:
        """From version 3, declarations and calls are written alike, so their errors are measured together."""
        shape = super().shape(call, kinds)
        return "calls" if shape == "tools" and self.notation is Braces else shape

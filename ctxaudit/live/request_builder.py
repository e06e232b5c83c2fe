"""Requests in the endpoint's dialect, ready to be edited and sent."""

from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec.structs import replace

from ctxaudit.context import (
    Block,
    Call,
    CtxauditError,
    Envelope,
    Location,
    Media,
    Message,
    Role,
    Text,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.edits import Edit, Remove
from ctxaudit.context.values import Object
from ctxaudit.count.tally import Count, count
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.base import Turn
from ctxaudit.formats.edit import edited
from ctxaudit.formats.edit_limits import bound_thinking
from ctxaudit.formats.read import IN_MEMORY
from ctxaudit.formats.record import LogRecord
from ctxaudit.live.endpoint import Endpoint
from ctxaudit.settings import Settings

# Tools that a provider defines but the caller runs. The provider would run any other of its own.
_RUN_BY_CALLER = ("bash", "text_editor", "computer", "memory", "local_shell", "apply_patch")


class RequestBuilder:
    """Builds, changes and counts requests for one endpoint."""

    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings
        self.notes: list[str] = []
        """Sentences for the report on how the sent request differs from the user's."""
        self._dialect = dialect(endpoint.api)
        self._builder = CallBuilder(settings)

    def read(self, body: Object) -> Call:
        envelope = Envelope(Location(IN_MEMORY), model=self._endpoint.model, provider=self._endpoint.provider)
        return self._builder.build(LogRecord(body, envelope, self._endpoint.api))

    def count(self, call: Call) -> Count:
        return count(call, self._settings)

    def edit(self, call: Call, edits: Iterable[Edit]) -> Call:
        return self.read(edited(call, edits))

    def build(self, turns: Sequence[Turn], tools: Sequence[ToolDefinition] = ()) -> Call:
        return self.read(self._dialect.write_body(turns, tools))

    def adopt(self, call: Call) -> Call:
        """Return a user's request as this endpoint takes it, with nothing in it that the provider would execute."""
        if call.options.held_context:
            raise CtxauditError("the server holds part of this request's context, so it cannot be changed and replayed")
        if not call.messages:
            raise CtxauditError("the request has no messages")
        body = self._dialect.replayable(call.body) if call.api == self._dialect.name else None
        if body is None:
            return self._rewritten(call)
        call = self.read(body)
        hosted = [tool for tool in call.tools if tool.builtin and not tool.builtin.startswith(_RUN_BY_CALLER)]
        if hosted:
            self.notes.append(f"Left out, as the provider would run them: {', '.join(t.name or '' for t in hosted)}.")
        # Each variant would lose a different share of this thinking, so all of them go without it.
        if thinking := bound_thinking(call):
            self.notes.append("Left out the request's thinking blocks, which this model refuses after an edit.")
        return self.edit(call, map(Remove, [*hosted, *thinking]))

    def _rewritten(self, call: Call) -> Call:
        turns: list[Turn] = []
        for role, messages in groupby(call.messages, key=lambda message: message.role):
            blocks = [_with_id(block) for message in messages for block in message.blocks if _carries_over(block)]
            speaker = Role.USER if role is Role.TOOL else role
            for is_result, run in groupby(blocks, key=lambda block: isinstance(block, ToolResult)):
                turns.append((Role.TOOL if is_result else speaker, list(run)))
        if call.api not in ("prompt", self._endpoint.api):
            media = " and attached files" if any(isinstance(block, Media) for block in call.blocks()) else ""
            self.notes.append(f"Rewritten from {call.api} to {self._endpoint.api}, without its options{media}.")
        return self.build(turns, [tool for tool in call.tools if not tool.builtin])

    def cached(self, call: Call) -> Call:
        """Return the call with a prompt-cache breakpoint if the API needs one, as many questions will follow it."""
        body = self._dialect.with_cache_breakpoint(call)
        return self.read(body) if body else call

    def without_calls(self, call: Call) -> Call:
        """Return the call with its tools still in the prompt, but with the model asked to answer in words."""
        return self.read(self._dialect.without_calls(call.body))


def starts_turn(message: Message) -> bool:
    """Whether a person wrote this message and it holds no tool results, which would tie it to the one before."""
    return message.by_person and not any(isinstance(block, ToolResult) for block in message.blocks)


def _carries_over(block: Block) -> bool:
    if isinstance(block, ToolResult):
        return not (block.call and block.call.hosted)
    return not block.hosted if isinstance(block, ToolCall) else isinstance(block, Text) and bool(block.text.strip())


def _with_id(block: Block) -> Block:
    """Return the block with a call id. Gemini and Ollama pair calls and results without ids, but others need them."""
    if not isinstance(block, ToolCall | ToolResult) or block.call_id:
        return block
    call = block.call if isinstance(block, ToolResult) and block.call else block
    return replace(block, call_id="call_" + "_".join(str(step) for step in call.path if isinstance(step, int)))

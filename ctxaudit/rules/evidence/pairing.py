"""Finds tool calls without a result, results without a call, and results that come late."""

from typing import NamedTuple

from ctxaudit.context import Block, Finding, JsonPath, Message, Opaque, Role, Section, Severity, ToolCall, ToolResult
from ctxaudit.formats.providers import SELF_HOSTED
from ctxaudit.rules import AuditedCall, Thread
from ctxaudit.rules.core.threads import IgnoresPrompt

_LOGGED_IN_PART = frozenset({Section.HISTORY, Section.TOOL_RESULTS})
STRICT_HOSTS = ("anthropic", "azure", "bedrock", "cohere", "deepseek", "google", "mistral", "openai", "vertex")
_TOLERANT_HOSTS = SELF_HOSTED | {"ollama-cloud"}


class Late(NamedTuple):
    """A result that is separated from its call by another message."""

    call: ToolCall
    result: ToolResult
    between: Message
    same_turn: bool
    """Whether only other assistant messages lie between. Some providers join those into one."""


class Pairing(IgnoresPrompt):
    """A scan for the calls and results that the reader could not pair, or that are out of place."""

    def __init__(self, thread: Thread) -> None:
        self._async_tools = {tool.name for tool in thread.tools if tool.is_async}
        self.waiting: dict[JsonPath, tuple[ToolCall, Message]] = {}
        self.orphans: list[tuple[ToolResult, bool]] = []
        """The results without a call, each with whether an earlier result has the same call id."""
        self.late: list[Late] = []
        self.moved_on: Message | None = None
        """The latest message that starts a new turn. Results of the calls before it are late."""
        self._spoke: Message | None = None
        self._previous_role: Role | None = None
        self._answered: set[str | None] = set()
        self._has_references = False
        self.findings: dict[tuple[Block, str, Severity | None], Finding] = {}
        """The rules cache their finding on a block here, by the block and its `consequence`."""

    def feed(self, message: Message) -> None:
        answers = False
        for block in message.blocks:
            if isinstance(block, ToolCall) and self._needs_result(block):
                self.waiting[block.path] = block, message
            elif isinstance(block, ToolResult) and message.role is not Role.ASSISTANT:
                answers = True
                if block.needs_call and not block.standalone:
                    self._answer(block)
            elif isinstance(block, Opaque):
                answers |= self._read_opaque(block)
        if not answers:
            if not (message.role is self._previous_role is Role.ASSISTANT):
                self.moved_on = message
            if not _is_bare_call(message):
                self._spoke = message
        self._previous_role = message.role

    def _needs_result(self, call: ToolCall) -> bool:
        return call.needs_result and not (call.hosted or call.name in self._async_tools)

    def _answer(self, result: ToolResult) -> None:
        answered = result.call or self._next_in_turn(result)
        if answered is None:
            if not self._has_references:
                self.orphans.append((result, result.call_id is not None and result.call_id in self._answered))
        elif entry := self.waiting.pop(answered.path, None):
            call, asked = entry
            self._answered.add(call.call_id)
            for between, same_turn in ((self.moved_on, False), (self._spoke, True)):
                if between and between.index > asked.index:
                    self.late.append(Late(call, result, between, same_turn))
                    break

    def _next_in_turn(self, result: ToolResult) -> ToolCall | None:
        """Return a waiting call of the latest turn, if the server goes by the number of results and not by ids."""
        if self.waiting and (result.call_id is None or result.by_position):
            call, asked = next(reversed(self.waiting.values()))
            if asked.index >= (self.moved_on.index if self.moved_on else 0):
                return call
        return None

    def _read_opaque(self, block: Opaque) -> bool:
        """Read an item whose meaning is not known in full, and return whether it may answer a call."""
        self._has_references |= block.held
        if not self.waiting or block.call_id is None:
            return False
        for path in [path for path, (call, _) in self.waiting.items() if call.call_id == block.call_id]:
            del self.waiting[path]
        return True


def _is_bare_call(message: Message) -> bool:
    """Return whether the message is only a tool call. The Responses API lists parallel calls as one item each."""
    return len(message.blocks) == 1 and message.blocks[0].path == message.path and message.blocks[0].kind == "tool_call"


def is_checkable(call: AuditedCall) -> bool:
    """Return False if the log may omit calls or results, and for Cohere v1, whose results include their call."""
    return call.request.api != "cohere-v1" and call.request.envelope.omitted.isdisjoint(_LOGGED_IN_PART)


def is_refused(call: AuditedCall) -> bool:
    """Return False if the server is known to accept broken pairs, or a framework may still repair the request."""
    return call.request.envelope.as_sent and call.window.host not in _TOLERANT_HOSTS and not call.count.reported


def consequence(call: AuditedCall) -> tuple[str, Severity | None]:
    """Return a sentence on what the provider will do, and the highest severity that the finding may have."""
    if is_refused(call) and call.window.host in STRICT_HOSTS:
        return "The provider refuses this request, and every later one that keeps this history.", None
    return "Most hosted providers refuse such a history.", None if is_refused(call) else Severity.WARNING

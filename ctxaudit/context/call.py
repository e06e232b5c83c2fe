"""One call to a model: its request, and what the log says around it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from msgspec import Struct

from ctxaudit.context.blocks import Block, Media, Opaque, OutputSchema, Section, Text, ToolDefinition, Unknown
from ctxaudit.context.location import Location
from ctxaudit.context.message import Message, Role
from ctxaudit.context.options import Options


class Usage(NamedTuple):
    """Tokens as the provider reported them. `input` includes cache reads and writes."""

    input: int | None = None
    output: int | None = None
    cache_read: int | None = None
    cache_write: int | None = None
    long_cache_write: int | None = None
    """The part of `cache_write` that has the longer of the provider's two lifetimes."""
    modes: tuple[str, ...] | None = None
    """How the call was served, where that changes its price: `batch`, `flex`, `priority`, `fast`, `us`."""
    side_passes: "tuple[tuple[str | None, Usage], ...] | None" = None
    """What is billed on top of these counts, such as a compaction, each with its model if that is another one."""
    miss_reason: str | None = None
    """The provider's own name for why the cache was missed, such as `tools_changed`."""


NO_USAGE = Usage()
_LENGTH_STOPS = {"length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded"}


class Reply(Struct, eq=False):
    """What the model answered."""

    blocks: list[Block] = []
    usage: Usage = NO_USAGE
    id: str | None = None
    model: str | None = None
    stop_reason: str | None = None

    @property
    def text(self) -> str:
        return "\n".join(block.text for block in self.blocks if isinstance(block, Text))

    @property
    def was_cut(self) -> bool:
        """Whether the reply stopped at the request's output limit or at the end of the window."""
        return (self.stop_reason or "").lower() in _LENGTH_STOPS


class Envelope(Struct, eq=False):
    """What a log says about a call, outside its body."""

    origin: Location
    """Where the log's record is. Its `path` leads from the record to the body."""
    id: str | None = None
    model: str | None = None
    provider: str | None = None
    url: str | None = None
    api_version: str | None = None
    """The date in the `anthropic-version` header, which decides what Anthropic's API accepts."""
    timestamp: datetime | None = None
    latency: float | None = None
    """In seconds."""
    conversation_id: str | None = None
    """The id of one agent's own message list."""
    trace_id: str | None = None
    """The id of the whole run, which a session shares with its sub-agents."""
    parent_id: str | None = None
    """The id of the call, or of the tool call, that started this call's agent."""
    missing_parent: str | None = None
    """The id of a span above this call that the log refers to and does not hold."""
    agent: str | None = None
    test: str | None = None
    """The id of the test that made the call, such as `tests/test_agent.py::test_refund`."""
    user: str | None = None
    window: int | None = None
    refusal: str | None = None
    """The provider's own words, if it refused the request as invalid."""
    metadata: Mapping[str, Any] | None = None
    request_metadata: Mapping[str, Any] | None = None
    """The labels that the request itself carries for the provider's dashboards."""
    omitted: frozenset[Section] = frozenset()
    """The sections that the log's format leaves out, wholly or partly, so that their absence means nothing."""
    as_sent: bool = True
    """False for a request rebuilt from a saved conversation or a framework's own messages."""
    compacted: bool = False
    """The log says that the history was summarised just before this call."""
    harness: str | None = None
    """The agent program that wrote the log, such as `claude-code` or `codex`."""
    harness_version: str | None = None
    project: str | None = None
    """The folder that the harness worked in."""
    compacts_at: int | None = None
    """The input at which the log shows the harness compacting this call's history of its own accord."""
    usage_is_rounded: bool = False
    """The log has the provider's counts only to two digits or so."""
    batch: bool = False
    """The request is part of a batch job."""
    template: bool = False
    """True for a prompt file, whose variables are yet to be filled."""
    unfilled: tuple[str, ...] = ()
    """The variables that a prompt file uses and that had no value when it was rendered."""
    has_samples: bool = False
    """Whether a prompt file was given sample values, so that a variable without one is likely a mistake."""
    old_reply: bool = False
    """The reply was recorded for an earlier version of the request, so it proves nothing about this one."""
    unknown: Sequence[Unknown] = ()
    """What the log holds for this call that its reader could not place in the request."""


class Call(Struct, eq=False):
    """A request and its reply, in the same form for every API. A separate system prompt is the first message."""

    api: str
    """The name of its dialect."""
    envelope: Envelope
    tools: tuple[ToolDefinition, ...]
    output_schema: OutputSchema | None
    messages: list[Message]
    options: Options
    reply: Reply | None = None
    number: int = 1
    """Its position in its file, counted from 1."""
    body: Any = None
    """The request as the user has it, in the provider's JSON. Only `formats` reads its fields."""
    extras: Sequence[Opaque] = ()
    """The body's other fields that have to be counted or reported, such as unknown ones. See `Message.extras`."""

    def __repr__(self) -> str:
        return f"<Call {self.number} of {self.envelope.origin}: {self.api}, {len(self.messages)} messages>"

    @property
    def model(self) -> str | None:
        return self.envelope.model

    @property
    def usage(self) -> Usage:
        return self.reply.usage if self.reply else NO_USAGE

    @property
    def is_message_list(self) -> bool:
        """Whether the input was a bare list of messages, which says nothing of tools or options."""
        return isinstance(self.body, list)

    @property
    def current_turn(self) -> Message | None:
        """The last message that a person wrote."""
        turn = self.messages[-1].turn if self.messages else None
        return None if turn is None else self.messages[turn]

    @property
    def added_tools(self) -> list[ToolDefinition]:
        """The tools that are defined in the course of the conversation, and so are blocks of its messages."""
        return [block for message in self.messages for block in message.blocks if isinstance(block, ToolDefinition)]

    @property
    def has_system(self) -> bool:
        return any(message.role is Role.SYSTEM and message.text.strip() for message in self.messages)

    def shows(self, section: Section) -> bool:
        """Return whether all of a section is in the call, and not left out by the log or held by the server."""
        return section not in self.envelope.omitted and not self.options.held_context

    def answer(self) -> list[Block]:
        """Return all that the model said and called since the current turn, including the reply."""
        since = self.messages[self.current_turn.index + 1 :] if self.current_turn else []
        earlier = [block for message in since if message.role is Role.ASSISTANT for block in message.blocks]
        return earlier + (self.reply.blocks if self.reply else [])

    def blocks(self) -> Iterator[Block]:
        """Yield the tools, the output schema, and then the content of each message."""
        yield from self.tools
        if self.output_schema:
            yield self.output_schema
        for message in self.messages:
            yield from message.blocks

    def section_of(self, block: Block) -> Section:
        if block.section is Section.HISTORY and isinstance(block, Text | Media):
            turn = self.current_turn
            if turn and block.path[: len(turn.path)] == turn.path:
                return Section.CURRENT_USER
        return block.section

"""The pieces of a request, whatever dialect it was written in.

Calls that share a prefix share its blocks, so treat a block as read-only once it is part of a call.
"""

from collections.abc import Hashable, Mapping
from enum import StrEnum
from typing import Any, ClassVar, Literal, NamedTuple

from msgspec import Struct, field

from ctxaudit.context.location import JsonPath, format_path
from ctxaudit.context.values import Object, as_object


class Section(StrEnum):
    """The rows of the label."""

    SYSTEM = "system"
    TOOLS = "tools"
    OUTPUT_SCHEMA = "output_schema"
    HISTORY = "history"
    TOOL_RESULTS = "tool_results"
    RETRIEVED = "retrieved"
    CURRENT_USER = "current_user"
    FRAMING = "framing"
    NOT_LOGGED = "not_logged"


class ResultCache(dict[Hashable, Any]):
    """The results that `context.cache` keeps on a block or a message. They are left out of a pickle."""

    __slots__ = ()

    def __reduce__(self) -> tuple[object, ...]:
        return ResultCache, ()


class HarnessAddition(NamedTuple):
    """What made an agent's harness add a text: a `memory file`, `skill`, `MCP server` or `hook`, for example."""

    kind: str
    name: str | None = None

    def __str__(self) -> str:
        return f"{self.kind} {self.name}" if self.name else self.kind


class Block(Struct, eq=False):
    """One piece of content, and where it lies in the body as the user has it."""

    kind: ClassVar[str]

    text: str
    path: JsonPath = ()
    section: Section = Section.HISTORY
    """This is never `CURRENT_USER`, which depends on the call. `Call.section_of` gives that."""
    name: str | None = None
    """The name of the tool, schema or document, or the type of an opaque block."""
    passages: tuple[tuple[int, int], ...] = ()
    """The start and end of each stretch of retrieved text inside a block of another section."""
    cache_breakpoint: bool = False
    provenance: HarnessAddition | None = None
    cache: ResultCache = field(default_factory=ResultCache)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {format_path(self.path)}: {self.name or f'{len(self.text)} characters'}>"

    @property
    def content(self) -> tuple[str | None, ...]:
        """The fields that make two blocks the same to a model, wherever they are in a request."""
        return self.kind, self.name, self.text


class Text(Block):
    kind = "text"

    attached: bool = False
    """It is sent as a file or document, which the provider puts in a wrapper of its own."""
    citable: bool = False


class Opaque(Block):
    """Content that the provider shows the model in a form of its own, such as its web search. `text` is its JSON."""

    kind = "opaque"

    held: bool = False
    """It only refers to content that the server holds, which may be of any size."""
    call_id: str | None = None
    """The id of a tool call that it names, and so may answer."""


class Unknown(Opaque):
    """An item, part, field or role that the reader does not know. `name` says which, and `text` is what it holds."""

    kind = "unknown"


class ToolDefinition(Block):
    """`text` is the JSON of what the model is shown: name, description and parameters."""

    kind = "tool_definition"

    section: Section = Section.TOOLS
    description: str | None = None
    parameters: Any = None
    strict: bool | None = None
    server: str | None = None
    """The MCP server or namespace that offers it."""
    builtin: str | None = None
    """The type of a tool that the provider defines, whose text the request does not show."""
    deferred: bool = False
    """It is left out of the prompt until a tool search loads it."""
    is_async: bool = False
    """The conversation may go on while a call of it is running."""
    annotations: Mapping[str, Any] | None = None
    raw_schema: bool = False
    """`parameters` was sent as plain JSON Schema, to a provider that also has a schema type of its own."""

    @property
    def properties(self) -> Object:
        """The schema of each parameter, by its name."""
        return as_object(as_object(self.parameters).get("properties"))


class OutputSchema(Block):
    kind = "output_schema"

    section: Section = Section.OUTPUT_SCHEMA
    description: str | None = None
    schema: Any = None
    strict: bool | None = None


class ToolCall(Block):
    """`text` is the arguments as they were written; `arguments` is their value, where they are JSON."""

    kind = "tool_call"

    call_id: str | None = None
    arguments: Any = None
    signature: str | None = None
    hosted: bool = False
    """The provider runs it, so the request need not hold a result."""
    needs_result: bool = True
    """False if the API lets the conversation go on without one: the call is asynchronous, or in a deprecated form."""
    many_results: bool = False
    """Any number of results may answer it."""

    @property
    def content(self) -> tuple[str | None, ...]:
        return self.kind, self.name, self.text, self.call_id


class ToolResult(Block):
    """`text` joins `parts` with line breaks. Media in a result follow it as blocks whose paths lie inside its own."""

    kind = "tool_result"

    section: Section = Section.TOOL_RESULTS
    call_id: str | None = None
    parts: tuple[str, ...] = ()
    value: Any = None
    """The result as a JSON value, where the dialect sends one in place of text."""
    is_error: bool = False
    standalone: bool = False
    """It names its tool and no call, as the API allows for output that the model did not ask for."""
    needs_call: bool = True
    """False under OpenAI's deprecated `function` role, for which the API checks no pairing."""
    by_position: bool = False
    """It may answer a call of the turn before whatever its name and id, as Gemini checks only the number of results."""
    partial: bool = False
    """The tool is still running, and later results may answer the same call."""
    call: ToolCall | None = None
    """The call that it answers, which gives the result its `name`."""

    @property
    def content(self) -> tuple[str | None, ...]:
        return self.kind, self.name, self.text, self.call_id


class Reasoning(Block):
    """Replayed thinking. With a `signature` (or encrypted content) the provider refuses any edit to it."""

    kind = "reasoning"

    signature: str | None = None
    id: str | None = None

    @property
    def content(self) -> tuple[str | None, ...]:
        return self.kind, self.text, self.signature


Modality = Literal["image", "audio", "video", "document"]


class Media(Block):
    """A file: inline as base64 `data`, or remote at `url` (which may be a provider's file id)."""

    kind = "media"

    modality: Modality = "document"
    mime_type: str | None = None
    data: str | None = None
    url: str | None = None
    detail: str | None = None

    @property
    def content(self) -> tuple[str | None, ...]:
        return self.modality, self.data, self.url, self.detail

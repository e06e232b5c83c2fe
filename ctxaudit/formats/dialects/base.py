"""The interface that every dialect implements."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar

from ctxaudit.context import Block, Call, JsonPath, Message, Options, OutputSchema, Reply, Role, ToolDefinition
from ctxaudit.context.values import Object, as_count, as_list, as_object, without
from ctxaudit.formats.dialects.definitions import read_tools
from ctxaudit.formats.dialects.parts import system_prompt, with_text
from ctxaudit.formats.dialects.shape import Shape

Turn = tuple[Role, Sequence[Block]]

# These keys change the form of the reply, belong to a cloud's wrapping of the API, or make the provider call servers.
_NOT_REPLAYED = (
    "stream",
    "stream_options",
    "n",
    "background",
    "anthropic_version",
    "anthropic_beta",
    "betas",
    "mcp_servers",
)
# Logs of an SDK's arguments hold these. They are meant for the client, and carry the keys of the original host.
_CLIENT_ARGUMENTS = ("api_key", "api_base", "base_url", "headers", "extra_headers", "extra_query")


class Dialect:
    """Reads one API's bodies into blocks, and writes blocks back. The readers accept any JSON and never raise."""

    list_key: ClassVar[str] = "messages"
    """The key of the body that holds the message list."""
    system_key: ClassVar[str | None] = None
    """The key that holds the system prompt, if that lies outside the message list."""
    shape: ClassVar[Shape | None] = None
    """The fields of a body that are known. None for a framework's messages, whose other fields no model is sent."""
    preamble_keys: ClassVar[tuple[str, ...]] = ("tools",)
    """Every key that `tools`, `output_schema` and `leading` read. They run once for calls that agree on these keys."""
    previous_path: ClassVar[JsonPath] = ()
    """Where a body names the earlier response that it continues, if the server can hold a conversation."""
    tool_option_keys: ClassVar[tuple[str, ...]] = ("tool_choice", "parallel_tool_calls")
    """The keys to remove along with the last tool, as a provider refuses them in a request without tools."""
    text_part: ClassVar[str] = "text"
    """The `type` of a part that holds the user's text."""
    sendable: ClassVar[bool] = True
    """Whether a server takes this form. False for a framework's or a tracer's own form of messages."""
    max_output_path: ClassVar[JsonPath] = ("max_tokens",)
    temperature_path: ClassVar[JsonPath] = ("temperature",)
    forbid_calls: ClassVar[Object] = {}
    """The fields that leave the tools in the prompt, but ask for an answer in words."""
    counted_keys: ClassVar[str] = ""
    """The keys that the API's counting endpoint accepts, with spaces between them. It refuses any other."""

    def __init__(self, name: str) -> None:
        self.name = name

    def preamble_items(self, items: list[Any]) -> int:
        """Return how many items at the start of the message list are read by `tools`, and so are not messages."""
        return 0

    def tools(self, body: Object) -> Iterable[ToolDefinition]:
        return read_tools(body.get("tools"), ("tools",))

    def output_schema(self, body: Object) -> OutputSchema | None:
        return None

    def leading(self, body: Object) -> Iterable[Message]:
        """Return the messages that come before the message list, such as a separate system prompt."""
        return system_prompt(body, self.system_key) if self.system_key else ()

    def message(self, item: Any, path: JsonPath) -> Message:
        """Read one item of the message list, which lies at `path` in the body."""
        raise NotImplementedError

    def trailing(self, body: Object) -> Iterable[Message]:
        """Return the messages that come after the message list or replace it, such as a plain `prompt`."""
        return ()

    def options(self, body: Object) -> Options:
        return Options()

    def reply(self, response: Object) -> Reply:
        raise NotImplementedError

    def reply_items(self, response: Object) -> list[Any]:
        """Return the items that a response adds to the message list, for an API whose server may hold that list."""
        raise NotImplementedError

    def write(self, role: Role, blocks: Sequence[Block]) -> list[Any]:
        """Return the items of the message list that hold these blocks."""
        raise NotImplementedError

    def with_result(self, item: Object, text: str) -> Object:
        """Return a copy of a tool result with other text."""
        return {**item, "content": with_text(item.get("content"), text)}

    def listed(self, body: Object) -> Object:
        """Return the body with its `trailing` messages moved into the message list, so that others can be added."""
        return body

    # Only the dialects that `live` sends need the methods below.

    def write_body(self, turns: Sequence[Turn], tools: Sequence[ToolDefinition]) -> Object:
        """Return a new request body that holds these turns and tools, and no options."""
        body: Object = {"tools": self.write_tools(tools)} if tools else {}
        system = "\n\n".join(block.text for role, blocks in turns if role is Role.SYSTEM for block in blocks)
        if fields := self.write_system(system):
            body |= fields if system else {}
            turns = [(role, blocks) for role, blocks in turns if role is not Role.SYSTEM]
        return {**body, self.list_key: [item for turn in turns for item in self.write(*turn)]}

    def write_tools(self, tools: Sequence[ToolDefinition]) -> list[Object]:
        raise NotImplementedError

    def write_system(self, text: str) -> Object | None:
        """Return the top-level fields that hold a system prompt, or None if the prompt goes in the message list."""
        return {self.system_key: text} if self.system_key else None

    def replayable(self, recorded: Any) -> Object | None:
        """Return a recorded body without the keys that must not be sent again, or None if it has to be written anew."""
        body = self.listed({self.list_key: recorded} if isinstance(recorded, list) else as_object(recorded))
        # `config` is an argument of Google's SDK, which no server takes.
        if not as_list(body.get(self.list_key)) or "config" in body:
            return None
        return without(body, *_NOT_REPLAYED, *_CLIENT_ARGUMENTS)

    def with_cache_breakpoint(self, call: Call) -> Object | None:
        """Return the body with its last message marked for the prompt cache, or None if it needs or allows no mark."""
        return None

    def ready_to_send(self, body: Object, model: str, max_output: int) -> Object:
        """Return the body with its model and output limit set, at temperature 0."""
        body = with_value({**without(body, "max_completion_tokens"), "model": model}, self.temperature_path, 0)
        return with_value(body, self.max_output_path, max_output)

    def without_calls(self, body: Object) -> Object:
        return {**body, **self.forbid_calls} if body.get("tools") else body

    def is_reply(self, response: Object) -> bool:
        """Return whether a response is a model's reply in this dialect. Gateways also send errors with status 200."""
        reply = self.reply(response)
        return not response.get("error") and bool(reply.blocks or reply.stop_reason or self.is_blocked(response))

    def is_blocked(self, response: Object) -> bool:
        """Return whether the response is a refusal that its stop reason does not show."""
        return False

    def count_request(self, body: Object, model: str) -> Object:
        """Return what to send to the API's counting endpoint."""
        return {**{key: body[key] for key in self.counted_keys.split() if key in body}, "model": model}

    def read_count(self, response: Object) -> int | None:
        return as_count(response.get("input_tokens"))


def with_value(body: Object, path: JsonPath, value: Any) -> Object:
    """Return a copy of the body with a value at a path of keys, or with nothing there if the value is None."""
    key, rest = str(path[0]), path[1:]
    new = {**body, key: with_value(as_object(body.get(key)), rest, value) if rest else value}
    return without(new, key) if new[key] is None else new

"""Hashes that tell whether two calls start in exactly the same way.

Comparing objects would not do, because calls share their messages only while the reader's cache lasts.
"""

from collections.abc import Sequence

from ctxaudit.context import Call, Message, ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.cache import PrefixFold, cached
from ctxaudit.context.message import prefix_key


def tools_key(tools: tuple[ToolDefinition, ...]) -> int:
    """Return a hash of what the model is shown of the tools."""
    return _tool_hashes(tools[0], tools)[0] if tools else 0


def sent_key(call: Call, index: int = -1) -> int:
    """Return a hash of the tools and of the messages up to and including the one at `index`."""
    return hash((tools_key(call.tools), prefix_key(call.messages, index)))


def exact_key(call: Call, length: int) -> int:
    """Return a hash of the tools and the first `length` messages, without a separate system prompt before a list.

    Unlike `sent_key`, it covers names, times and metadata. It leaves out only the cache breakpoints.
    """
    tools = call.tools
    return hash((_tool_hashes(tools[0], tools)[1] if tools else 0, _list_hashes(call.messages, length)))


def starts_alike(one: Sequence[Message], other: Sequence[Message], length: int) -> bool:
    """Return whether the first `length` messages are exactly alike, apart from a separate system prompt."""
    return _list_hashes(one, length) == _list_hashes(other, length)


def prompt_key(messages: Sequence[Message]) -> int:
    """Return a hash like `exact_key` of the messages before the list, such as a separate system prompt."""
    return _list_hashes(messages, messages[-1].list_start) if messages else 0


def shared_messages(old: Sequence[Message], new: Sequence[Message], start: int = 0) -> int:
    """Return the index of the first message from `start` on whose role or content differs."""
    end = min(len(old), len(new))
    return next((index for index in range(start, end) if old[index].key != new[index].key), end)


def common_length(old: Call, new: Call) -> int:
    """Return how many messages at the start of two calls are exactly alike."""
    length = common_list_length(old, new) if tools_key(old.tools) == tools_key(new.tools) else 0
    return 0 if length and prompt_key(old.messages) != prompt_key(new.messages) else length


def common_list_length(old: Call, new: Call) -> int:
    """Return the index at which the message lists of two calls first differ, whatever comes before them."""
    length = min(len(old.messages), len(new.messages))
    while length and not starts_alike(old.messages, new.messages, length):
        length -= 1
    return length


@cached
def _tool_hashes(_first: ToolDefinition, tools: tuple[ToolDefinition, ...]) -> tuple[int, int]:
    details = [(tool.path, tool.strict, tool.server, tool.builtin, tool.deferred, tool.annotations) for tool in tools]
    texts = hash(tuple([tool.text for tool in tools]))
    return texts, hash((texts, repr(details)))


def _add_message(key: int, message: Message, _messages: Sequence[Message]) -> int:
    metadata = repr(message.metadata) if message.metadata else None
    key = 0 if message.index == message.list_start else key
    key = hash((key, message.list_key, message.written_role, message.name, message.timestamp, metadata))
    for block in message.blocks:
        if type(block) is ToolResult:
            key = hash((key, block.is_error))
        elif type(block) is ToolCall:
            key = hash((key, block.signature))
    return key


_list_hashes = PrefixFold(_add_message, 0)

"""The content parts and usage objects that the readers write, in the spelling that the `Framework` dialect reads."""

from collections.abc import Iterator
from typing import Any

from ctxaudit.context.values import Object, as_count, as_list, strings_in

_TEXT_KEYS = ("text", "content", "message", "output")


def text(content: Any) -> list[Any]:
    """Return a string as a list of one text part, and a list of parts unchanged."""
    return [{"type": "text", "text": content}] if content and isinstance(content, str) else as_list(content)


def thinking(thought: Any, signature: Any = None) -> list[Object]:
    return [{"type": "thinking", "thinking": thought or "", "signature": signature}] if thought or signature else []


def hint(content: Any) -> list[Object]:
    """Return instructions that the harness added, and no person wrote."""
    return [{"type": "hint", "content": content}] if content else []


def observation(content: Any) -> list[Object]:
    """Return output that answers no particular tool call."""
    return [{"type": "observation", "content": content}] if content else []


def tool_call(call_id: Any, name: Any, arguments: Any, *, answered: bool = True) -> Object:
    """Return a tool call. With `answered` false, no rule expects a result for it."""
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments, "hosted": not answered}


def tool_result(call_id: Any, content: Any, *, failed: bool = False) -> Object:
    return {"type": "tool_result", "id": call_id, "content": content, "is_error": failed}


def media(mime_type: Any, *, data: Any = None, url: Any = None) -> Object:
    return {"type": "media", "mime_type": mime_type, "data": data, "url": url}


def usage(fresh: Any, output: Any, read: Any = None, written: Any = None) -> Object:
    """Return a usage object whose `fresh` input leaves out the cache. All zeros mean that the harness got none."""
    counts = {
        "input_tokens": as_count(fresh),
        "output_tokens": as_count(output),
        "cache_read_input_tokens": as_count(read),
        "cache_creation_input_tokens": as_count(written),
    }
    return {key: count for key, count in counts.items() if count is not None} if any(counts.values()) else {}


def usage_of_total(total: Any, output: Any, read: Any = None, written: Any = None) -> Object:
    """Return a usage object from a `total` input that includes the cache."""
    whole, cached = as_count(total), (as_count(read) or 0) + (as_count(written) or 0)
    return usage(whole and max(0, whole - cached), output, read, written)


def prose(value: Any) -> Iterator[str]:
    """Yield the text in a value. A single word counts only under a key for text, which leaves out ids and times."""
    for keys, string in strings_in(value):
        if string and (" " in string or not string.isascii() or (keys and keys[-1] in _TEXT_KEYS)):
            yield string

"""Reading a model's reply from a trace, which does not say what dialect the reply is in."""

from typing import Any

from ctxaudit.context import Reply, Text
from ctxaudit.context.values import Object, as_object, as_str, as_text, decoded, dig, first
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.detect import framework_of
from ctxaudit.formats.dialects.usage import read_usage
from ctxaudit.formats.streams import whole_response

# A reply is in the first of these dialects whose path holds a value.
_DIALECT_BY_PATH = (
    (("choices",), "openai-chat"),
    (("candidates",), "gemini"),
    (("usage", "total_input_tokens"), "gemini-interactions"),
    (("output", "message"), "bedrock-converse"),
    (("output", 0, "type"), "openai-responses"),
    (("message", "tool_plan"), "cohere"),
    (("usage", "tokens"), "cohere"),
    (("done",), "ollama"),
)


def read_reply(output: Any) -> Reply | None:
    value = decoded(output)
    if isinstance(value, list):
        value = whole_response(value) or _reply_in_list(value) or output
    if isinstance(value, dict) and (reply := _read_object(value)):
        return reply
    return Reply([Text(as_text(output))]) if output else None


def _reply_in_list(members: list[Any]) -> Object | None:
    """Return the reply in a list, which holds several choices (the first is taken) or the parts of one answer."""
    opening = as_object(dig(members, 0))
    if opening.get("type") in ("message", "reasoning", "function_call"):
        return {"output": members}
    if "role" in opening or framework_of(opening):
        return opening
    return {"role": "assistant", "content": members} if "type" in opening else None


def _read_object(value: Object) -> Reply | None:
    if "generations" in value:
        return _read_generations(value)
    name = next((name for path, name in _DIALECT_BY_PATH if dig(value, *path) is not None), None) or framework_of(value)
    if name:
        return dialect(name).reply(value)
    if dig(value, "content", "parts"):
        return dialect("gemini").reply({**value, "candidates": [value]})
    if not value.keys() & {"role", "tool_calls", "usage"}:
        return None
    reply = dialect("traced").reply(value)
    reply.id = as_str(value.get("id"))
    return reply


def _read_generations(result: Object) -> Reply:
    """Read LangChain's `LLMResult`."""
    generation = as_object(dig(result, "generations", 0, 0) or dig(result, "generations", 0))
    generation = as_object(generation.get("kwargs")) or generation
    reply = dialect("langchain").reply(as_object(generation.get("message")) or {"content": generation.get("text")})
    about = as_object(first(result, "llm_output", "llmOutput"))
    reply.id = reply.id or as_str(about.get("id"))
    if reply.usage.input is None:
        reply.usage = read_usage(first(about, "token_usage", "tokenUsage", "usage"))
    return reply

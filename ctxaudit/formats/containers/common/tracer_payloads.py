"""Making a record of a tracer's input and output, which are whatever the application handed to it."""

import re
from collections.abc import Iterator
from typing import Any

from ctxaudit.context import Envelope, Reply, Section, ToolCall, Usage
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_time, decoded, dig, first
from ctxaudit.formats.containers.common.printed_values import printed_value_at
from ctxaudit.formats.containers.common.turns import split_turn
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.detect import detect
from ctxaudit.formats.dialects.replies import read_reply
from ctxaudit.formats.record import LogRecord

_PARAMETERS = (
    "tools",
    "functions",
    "tool_choice",
    "parallel_tool_calls",
    "response_format",
    "system",
    "instructions",
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "reasoning_effort",
    "thinking",
    "previous_response_id",
    "truncation",
)
# A response of the Responses API repeats these from its request.
_ECHOED_FIELDS = ("instructions", "tools", "previous_response_id")
_SPEAKER = re.compile(r"(?:\A|\n)(System|Human|AI|Tool|Function): ")
_ROLE_PREFIX = re.compile(r"(?:\A|\n)(system|developer|user|assistant|tool): ")
_USUAL_ROLES = (None, "system", "developer", "user", "human", "assistant", "ai", "model", "tool", "function")


def traced_record(envelope: Envelope, given: Any, output: Any, parameters: Object, usage: Usage) -> LogRecord | None:
    """Return the record, or None if the input holds no messages. `parameters` and `usage` fill in what is missing."""
    body = request_body(given)
    if body is None:
        return None
    whole = "model" in body
    if dig(echo := decoded(output), "object") == "response":
        output = echo
        parameters = {**parameters, **{key: output[key] for key in _ECHOED_FIELDS if output.get(key)}}
        if not whole and detect(body.get("messages")) in ("openai-chat", "openai-responses"):
            body["input"] = body.pop("messages")
    name = _dialect(body, envelope.provider) if whole else _loose_dialect(body)
    if name is None:
        return None
    envelope.as_sent = whole and dialect(name).sendable
    if not envelope.as_sent:
        _complete(body, name, parameters)
        envelope.omitted = frozenset() if body.get("tools") or dig(body, "config", "tools") else DEFINITIONS
        if name == "openai-responses" and not body.get("instructions"):
            envelope.omitted |= {Section.SYSTEM}
    response = output if name == "openai-responses" and isinstance(output, dict) else None
    return LogRecord(body, envelope, name, response, reply_with(output, usage))


def reply_with(output: Any, usage: Usage) -> Reply:
    """Return the reply in a tracer's output. It has the provider's usage if the output does, and otherwise `usage`."""
    reply = read_reply(output) or Reply()
    if not reply.usage.input:
        reply.usage = usage
    return reply


def set_times(envelope: Envelope, start: Any, end: Any) -> None:
    envelope.timestamp, ended = as_time(start), as_time(end)
    if envelope.timestamp and ended:
        envelope.latency = (ended - envelope.timestamp).total_seconds()


def request_body(given: Any) -> Object | None:
    """Return a new object that has the messages under a key that some dialect reads."""
    value = decoded(given)
    if isinstance(value, str):
        # JSON that a length limit has cut short must not be taken for a prompt.
        return {"messages": _from_prompt(value)} if value and not value.startswith(('{"', '[{"')) else None
    if isinstance(value, list) or dig(value, "role"):
        value = {"messages": value if isinstance(value, list) else [value]}
    body = dict(as_object(value))
    if "kwargs" in body and "lc" not in body:
        body = {"messages": dig(body, "args", 0), **as_object(body["kwargs"])}
    if "messages" not in body and (prompt := as_str(dig(body, "prompts", 0) or body.get("prompt"))):
        body = {"system": body.get("system"), "messages": _from_prompt(prompt)}
    messages = decoded(body.get("messages"))
    if isinstance(messages, list):
        body["messages"] = messages[0] if isinstance(dig(messages, 0), list) else messages
    return body if body.get("messages") or body.get("input") or body.get("contents") else None


def _dialect(body: Object, provider: str | None) -> str | None:
    return "traced" if detect(body.get("messages")) == "traced" else detect(body, provider)


def _loose_dialect(body: Object) -> str | None:
    """Return the body's dialect. Tracers mix several providers' spellings, which only the `traced` dialect accepts."""
    if not isinstance(body.get("messages"), list):
        return "gemini" if body.get("contents") else "openai-responses" if body.get("input") else None
    name = detect(body["messages"])
    if name == "openai-responses":
        body["input"] = body.pop("messages")
    return name if name in ("openai-responses", "langchain") or "toolConfig" in body else "traced"


def _complete(body: Object, name: str, parameters: Object) -> None:
    """Add the parameters that a tracer logs apart from the messages, and undo its changes to those."""
    for key in _PARAMETERS:
        if not body.get(key) and parameters.get(key):
            body[key] = parameters[key] if key in ("system", "instructions") else decoded(parameters[key])
    if name == "openai-responses" or not isinstance(body.get("messages"), list):
        return
    # Langfuse's LangChain handler appends each tool definition as a message.
    if defined := [item["content"] for item in body["messages"] if _is_definition(item)]:
        body["tools"], body["messages"] = defined, [item for item in body["messages"] if not _is_definition(item)]
    body["messages"] = [piece for item in body["messages"] for piece in split_turn(item)]
    if any(dig(item, "role") not in _USUAL_ROLES for item in body["messages"]):
        body["messages"] = list(_with_tool_roles(body["messages"]))
    if tools := [tool for entry in as_list(body.get("tools")) for tool in _ungrouped(decoded(entry))]:
        body["tools"] = tools


def _with_tool_roles(items: list[Any]) -> Iterator[Any]:
    """Yield the messages. One whose role is the name of a tool that was just called becomes that call's result."""
    waiting: list[ToolCall] = []
    for item in items:
        role = dig(item, "role")
        if role in ("assistant", "ai"):
            waiting = [block for block in dialect("traced").message(item, ()).blocks if isinstance(block, ToolCall)]
        elif role not in _USUAL_ROLES and (call := next((call for call in waiting if call.name == role), None)):
            waiting = [other for other in waiting if other is not call]
            item = {**item, "role": "tool", "name": role, "tool_call_id": item.get("tool_call_id") or call.call_id}
        yield item


def _ungrouped(tool: Any) -> list[Any]:
    """Return the functions of a tool, as Gemini lists several within one."""
    return as_list(first(as_object(tool), "function_declarations", "functionDeclarations") or [tool])


def _is_definition(item: Any) -> bool:
    if dig(item, "role") != "tool" or "tool_call_id" in item:
        return False
    return bool(as_object(item.get("content")).keys() & {"function", "input_schema", "parameters"})


def _message(role: str, text: str) -> Object:
    if role == "tool":
        # The call that it answers is not in the text.
        return {"role": "user", "content": [{"type": "observation", "content": text}]}
    return {"role": role, "content": text}


def _from_prompt(prompt: str) -> list[Object]:
    """Return the messages that were written as `System: ...` or `user: ...` lines, or else one message of the user."""
    if _ROLE_PREFIX.match(prompt):
        _, *pieces = _ROLE_PREFIX.split(prompt)
        return [_message(role, text) for role, text in zip(pieces[::2], pieces[1::2], strict=True)]
    before, *pieces = _SPEAKER.split(prompt)
    if before or not pieces:
        return [{"role": "user", "content": prompt}]
    messages = []
    for speaker, text in zip(pieces[::2], pieces[1::2], strict=True):
        message: Object = {"type": speaker.lower(), "content": text}
        if speaker == "AI" and (start := text.find("[{'name': ")) >= 0 and (calls := printed_value_at(text, start)):
            message.update(content=text[:start], tool_calls=calls.value)
        messages.append(message)
    return messages

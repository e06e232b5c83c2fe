"""The items of the Responses API's `input` and `output`."""

from collections.abc import Callable
from typing import Any

from ctxaudit.context import Block, JsonPath, Message, Opaque, Reasoning, Role, ToolResult
from ctxaudit.context.values import Object, as_list, as_object, as_str, dig, first, without
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.definitions import read_definition, read_tools
from ctxaudit.formats.dialects.parts import (
    COMPACTION,
    attachment,
    opaque,
    read_content,
    read_opaque,
    tool_call,
    tool_result,
    unknown,
)
from ctxaudit.formats.dialects.shape import ANYTHING, UNTYPED, shape
from ctxaudit.formats.dialects.shared_shapes import MESSAGE, PART, TOOL

_CALLS = "function_call custom_tool_call computer_call local_shell_call shell_call apply_patch_call tool_search_call"
_TEXT_OUTPUTS = "function_call_output custom_tool_call_output computer_call_output"
_DATA_OUTPUTS = "local_shell_call_output shell_call_output apply_patch_call_output"
_VIDEO_CALLS = "video_metadata_call video_read_call"
_VIDEO_OUTPUTS = "video_metadata_call_output video_read_call_output"
# The server runs or writes these, and shows them to the model in a form of its own.
_OPAQUE = """
    clock_call clock_call_output code_interpreter_call current_time_reminder file_search_call mcp_approval_request
    mcp_approval_response mcp_call mcp_list_tools multi_agent_call multi_agent_call_output program program_output
    reasoning_deadline web_search_call compaction_trigger
"""
_ENTRY = shape("type reference", definition=TOOL)
_IDS = "call_id name namespace caller execution"

ITEM = shape("id status agent").by_type(
    {
        f"message {UNTYPED}": MESSAGE,
        "agent_message": shape("author recipient", content=PART),
        "reasoning": shape("encrypted_content", summary=PART, content=PART),
        _CALLS: f"{_IDS} async arguments input action actions operation environment pending_safety_checks",
        _TEXT_OUTPUTS: shape(f"{_IDS} acknowledged_safety_checks", output=PART),
        f"{_DATA_OUTPUTS} {_VIDEO_OUTPUTS}": f"{_IDS} output max_output_length",
        "additional_tools tool_search_output": shape(f"{_IDS} role", tools=TOOL),
        "configuration_update": shape("reasoning", shown="text", tools=shape("remove", add=_ENTRY, replace=_ENTRY)),
        "item_reference": "",
        f"{_OPAQUE} {_VIDEO_CALLS} {COMPACTION} image_generation_call": ANYTHING,
    },
    is_content=True,
)


def read_item(item: Any, path: JsonPath) -> Message:
    kind = "item_reference" if is_item_reference(item) else as_str(dig(item, "type")) or "message"
    if kind == "message":
        return dialect("openai-chat").message(item, path)
    if kind in _READERS:
        role, read = _READERS[kind]
        blocks = read({**item, "type": kind}, path)
    else:
        role, blocks = Role.ASSISTANT, [unknown(kind, item, path)]
    return Message(role, blocks, path, id=as_str(item.get("id")), compaction=blocks[0] if kind == COMPACTION else None)


def is_item_reference(item: Any) -> bool:
    """Return whether an item only names one that the server has stored. Its `type` may be left out."""
    if not isinstance(item, dict) or "id" not in item:
        return False
    return item.get("type") == "item_reference" or (item.get("type") is None and item.keys() <= {"id", "type"})


def output_of(item: Object) -> Any:
    output = item.get("output")
    return [output] if dig(output, "type") == "computer_screenshot" else output


def _reasoning(item: Object, path: JsonPath) -> list[Block]:
    text = "\n".join(block.text for block in read_content(item.get("content") or item.get("summary"), path))
    return [Reasoning(text, path, signature=as_str(item.get("encrypted_content")), id=as_str(item.get("id")))]


def _call(item: Object, path: JsonPath) -> list[Block]:
    kind = item["type"]
    arguments = first(item, "arguments", "input", "action", "actions", "operation")
    if kind in _VIDEO_CALLS.split():
        arguments = without(item, "type", "id", "call_id", "status")
    call = tool_call(item.get("name", kind.removesuffix("_call")), arguments, item.get("call_id"), path)
    in_container = dig(item, "environment", "type") == "container_reference"
    call.hosted = in_container or item.get("execution") == "server" or (kind == "tool_search_call" and not call.call_id)
    call.needs_result = item.get("async") is not True
    call.many_results = not call.needs_result or kind == "custom_tool_call"
    return [call]


def _output(item: Object, path: JsonPath) -> list[Block]:
    blocks = tool_result(output_of(item), first(item, "call_id", "id"), path, "output")
    if isinstance(result := blocks[0], ToolResult) and item.get("name") and not item.get("call_id"):
        result.name, result.call_id, result.standalone = as_str(item["name"]), None, True
    return blocks


def _found_tools(item: Object, path: JsonPath) -> list[Block]:
    """Read the result of a tool search. The tools that it found are no longer deferred."""
    tools = list(read_tools(item.get("tools"), (*path, "tools")))
    for tool in tools:
        tool.deferred = False
    if item.get("execution") == "server" or not item.get("call_id"):
        return [*tools]
    return [ToolResult("", path, call_id=as_str(item.get("call_id"))), *tools]


def _configuration(item: Object, path: JsonPath) -> list[Block]:
    """Read the tools that a change of configuration defines. Tools that it only names are in the prompt already."""
    return [
        tool
        for change in ("add", "replace")
        for index, entry in enumerate(as_list(dig(item, "tools", change)))
        if (definition := as_object(dig(entry, "definition")))
        for tool in read_definition(definition, (*path, "tools", change, index, "definition"))
    ]


def _agent_message(item: Object, path: JsonPath) -> list[Block]:
    return read_content(item.get("content"), (*path, "content"))


def _generated_image(item: Object, path: JsonPath) -> list[Block]:
    """Read the image as a file, since its base64 would count as a great deal of text."""
    image = attachment(path, data=item.get("result"), modality="image")
    return [opaque(item["type"], without(item, "result"), path), image]


def _reference(item: Object, path: JsonPath) -> list[Block]:
    return [Opaque(as_str(item.get("id")) or "", path, name=item["type"], held=True)]


_READERS: dict[str, tuple[Role, Callable[[Object, JsonPath], list[Block]]]] = {
    **dict.fromkeys(f"{_CALLS} {_VIDEO_CALLS}".split(), (Role.ASSISTANT, _call)),
    **dict.fromkeys(f"{_TEXT_OUTPUTS} {_DATA_OUTPUTS} {_VIDEO_OUTPUTS}".split(), (Role.TOOL, _output)),
    **dict.fromkeys(f"{_OPAQUE} {COMPACTION}".split(), (Role.ASSISTANT, read_opaque)),
    **dict.fromkeys(("additional_tools", "tool_search_output"), (Role.TOOL, _found_tools)),
    "configuration_update": (Role.TOOL, _configuration),
    "agent_message": (Role.USER, _agent_message),
    "reasoning": (Role.ASSISTANT, _reasoning),
    "image_generation_call": (Role.ASSISTANT, _generated_image),
    "item_reference": (Role.ASSISTANT, _reference),
}

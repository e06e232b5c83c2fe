"""Readers for content parts with a `type`. Dialects share them, as logs mix OpenAI's parts with Anthropic's."""

from base64 import b64decode
from collections.abc import Callable, Iterable
from typing import Any

from ctxaudit.context import (
    Block,
    JsonPath,
    Media,
    Message,
    Opaque,
    Reasoning,
    Role,
    Section,
    Text,
    ToolCall,
    ToolResult,
    Unknown,
)
from ctxaudit.context.blocks import Modality
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_text, decoded, dig, dumps, first
from ctxaudit.formats.dialects.definitions import read_tool, read_tools
from ctxaudit.formats.dialects.shared_shapes import HOSTED_RESULTS, OPAQUE_PARTS

_ROLES = {
    **dict.fromkeys(("user", "human"), Role.USER),
    **dict.fromkeys(("system", "developer"), Role.SYSTEM),
    **dict.fromkeys(("assistant", "model", "ai", "chatbot"), Role.ASSISTANT),
    **dict.fromkeys(("tool", "function", "ipython"), Role.TOOL),
}
COMPACTION = "compaction"
_MODALITIES: dict[str, Modality] = {"image": "image", "audio": "audio", "video": "video"}


def role_of(written: str | None) -> Role:
    return _ROLES.get((written or "").lower(), Role.USER)


def is_known_role(written: str) -> bool:
    return written.lower() in _ROLES


def read_content(content: Any, path: JsonPath) -> list[Block]:
    """Return the blocks of a `content` value: a string, a list of parts, one part, or null."""
    if isinstance(content, list):
        return [block for index, part in enumerate(content) for block in read_part(part, (*path, index))]
    return [] if content is None else read_part(content, path)


def system_prompt(body: Object, key: str, read: Callable[[Any, JsonPath], list[Block]] = read_content) -> list[Message]:
    """Return the system prompt that a dialect keeps apart from its messages, if the body has one."""
    return [Message(Role.SYSTEM, read(body[key], (key,)), (key,))] if body.get(key) else []


def read_part(part: Any, path: JsonPath) -> list[Block]:
    if not isinstance(part, dict):
        return [Text(as_text(part), path)]
    kind = as_str(part.get("type")) or ("text" if "text" in part else "object")
    reader = _READERS.get(kind)
    blocks: list[Block] = reader(part, path) if reader else [unknown(kind, part, path)]
    if blocks and (part.get("cache_control") or part.get("prompt_cache_breakpoint")):
        blocks[-1].cache_breakpoint = True
    return blocks


def unknown(kind: str, part: Any, path: JsonPath) -> Unknown:
    return Unknown(as_text(part), path, name=kind, call_id=as_str(dig(part, "call_id")))


def opaque(kind: str, part: Any, path: JsonPath) -> Opaque:
    return Opaque(as_text(part), path, name=kind, call_id=as_str(dig(part, "call_id")))


def tool_call(name: Any, arguments: Any, call_id: Any, path: JsonPath) -> ToolCall:
    return ToolCall(as_text(arguments), path, name=as_str(name), call_id=as_str(call_id), arguments=decoded(arguments))


def tool_result(
    content: Any, call_id: Any, path: JsonPath, key: str, name: Any = None, *, failed: bool = False
) -> list[Block]:
    """Return the blocks of a tool result. Its content, under `key`, is a string, a list of parts or any value."""
    if isinstance(content, list) and all(as_str(dig(part, "type")) in _RESULT_PARTS for part in content):
        return result_of(read_content(content, (*path, key)), call_id, path, name, failed=failed)
    text = as_text(content)
    value = None if isinstance(content, str) else content
    name, call_id = as_str(name), as_str(call_id)
    return [ToolResult(text, path, name=name, call_id=call_id, parts=(text,), value=value, is_error=failed)]


def result_of(
    inner: Iterable[Block], call_id: Any, path: JsonPath, name: Any = None, *, failed: bool = False
) -> list[Block]:
    """Return one tool result that holds the text of the `inner` blocks, followed by the files and unknown parts."""
    result = ToolResult("", path, name=as_str(name), call_id=as_str(call_id), is_error=failed)
    blocks: list[Block] = [result]
    parts = []
    for block in inner:
        if block.section is Section.RETRIEVED and isinstance(block, Text):
            result.section = Section.RETRIEVED
        if isinstance(block, Media | Unknown):
            block.section = Section.TOOL_RESULTS
            blocks.append(block)
        else:
            parts.append(block.text)
        result.cache_breakpoint |= block.cache_breakpoint
    result.parts, result.text = tuple(parts), "\n".join(parts)
    return blocks


def with_text(content: Any, text: str, part_type: str = "text") -> Any:
    """Return a tool result's content with its text replaced and its media kept."""
    media = [part for part in as_list(content) if any(isinstance(block, Media) for block in read_part(part, ()))]
    return [{"type": part_type, "text": text}, *media] if media else text


def document(text: str, path: JsonPath, name: Any) -> Text:
    return Text(text, path, Section.RETRIEVED, as_str(name), attached=True)


def attachment(
    path: JsonPath,
    *,
    data: Any = None,
    url: Any = None,
    mime_type: Any = None,
    modality: Modality = "document",
    name: Any = None,
    detail: Any = None,
) -> Block:
    """Return a file given as base64, a data URL or a reference. A plain-text file is read as the text that it holds."""
    data, url, mime_type = as_str(data), as_str(url), as_str(mime_type)
    if (location := data or url or "").startswith("data:"):
        header, _, data = location.partition(",")
        url, mime_type = None, header.removeprefix("data:").partition(";")[0]
    family = (mime_type or "").partition("/")[0]
    if family == "text" and data:
        try:
            return document(b64decode(data).decode(errors="replace"), path, name)
        except ValueError:
            return document(data, path, name)
    modality = _MODALITIES.get(family, modality)
    section = Section.RETRIEVED if modality == "document" else Section.HISTORY
    name, detail = as_str(name), as_str(detail)
    return Media("", path, section, name, modality=modality, mime_type=mime_type, data=data, url=url, detail=detail)


def _text(part: Object, path: JsonPath) -> list[Block]:
    return [Text(as_text(first(part, "text", "refusal", "content")), path)]


def _thinking(part: Object, path: JsonPath) -> list[Block]:
    thought = first(part, "thinking", "text", "reasoning", "summary")
    text = "".join(block.text for block in read_content(thought, path))
    signature = as_str(first(part, "signature", "data", "encrypted_content"))
    return [Reasoning(text, path, signature=signature, id=as_str(part.get("id")))]


def _file(modality: Modality) -> Callable[[Object, JsonPath], list[Block]]:
    """Return a reader for file parts, whose fields lie in the part itself, in its `source` or under its type's name."""

    def read(part: Object, path: JsonPath) -> list[Block]:
        inner = first(part, "source", part["type"], "image_url")
        fields = {**part, **inner} if isinstance(inner, dict) else {"url": inner, **part}
        name = first(fields, "filename", "title", "document_name")
        if fields.get("type") in ("text", "content"):
            return [_retrieved(part, first(fields, "data", "content"), path, name)]
        if isinstance(fields.get("data"), dict):
            return [document(dumps(fields["data"]), path, name)]
        mime_type = first(fields, "media_type", "mime_type", "mimeType")
        if mime_type is None and isinstance(fields.get("format"), str):
            mime_type = f"{modality}/{fields['format']}"
        file = attachment(
            path,
            data=first(fields, "data", "file_data", "base64"),
            url=first(fields, "url", "uri", "file_url", "file_id"),
            mime_type=mime_type,
            modality=modality,
            name=name,
            detail=first(fields, "detail", "resolution"),
        )
        return [file]

    return read


def _retrieved(part: Object, content: Any, path: JsonPath, name: Any) -> Text:
    block = document("\n".join(block.text for block in read_content(content, path)), path, name)
    block.citable = dig(part, "citations", "enabled") is True
    return block


def _search_result(part: Object, path: JsonPath) -> list[Block]:
    return [_retrieved(part, part.get("content"), path, part.get("title"))]


def _tool_use(part: Object, path: JsonPath) -> list[Block]:
    call = tool_call(part.get("name"), part.get("input"), part.get("id"), path)
    call.hosted = part["type"] != "tool_use"
    return [call]


def _tool_result(part: Object, path: JsonPath) -> list[Block]:
    failed = part.get("is_error") is True or part.get("status") == "failed"
    blocks = tool_result(part.get("content"), part.get("tool_use_id"), path, "content", failed=failed)
    if isinstance(result := blocks[0], ToolResult):
        result.partial = part.get("status") == "running"
    return blocks


def _compaction(part: Object, path: JsonPath) -> list[Block]:
    """Read a summary. One without content is a compaction that failed, which the server ignores."""
    return [Text(as_text(part["content"]), path, name=COMPACTION) if part.get("content") else _hidden(part, path)[0]]


def _hidden(part: Object, path: JsonPath) -> list[Block]:
    """Read a part that the server wants back, but does not show the model."""
    return [opaque(part["type"], None, path)]


def read_opaque(part: Object, path: JsonPath) -> list[Block]:
    return [opaque(part["type"], part, path)]


def _tool_addition(part: Object, path: JsonPath) -> list[Block]:
    definition = as_object(dig(part, "tool", "definition"))
    return [read_tool(definition, path)] if definition else read_opaque(part, path)


def _tool_listing(part: Object, path: JsonPath) -> list[Block]:
    return [*read_tools(part.get("tools"), (*path, "tools"), as_str(part.get("mcp_server_name")))]


def _resource(part: Object, path: JsonPath) -> list[Block]:
    resource = as_object(part.get("resource"))
    if "blob" in resource:
        return [attachment(path, data=resource["blob"], mime_type=resource.get("mimeType"))]
    return [Text(as_text(resource.get("text", resource)), path)]


_READERS: dict[str | None, Callable[[Object, JsonPath], list[Block]]] = {
    **dict.fromkeys(("text", "input_text", "output_text", "refusal", "summary_text", "reasoning_text"), _text),
    **dict.fromkeys(("thinking", "redacted_thinking", "reasoning"), _thinking),
    **dict.fromkeys(("reasoning.text", "reasoning.summary", "reasoning.encrypted"), _thinking),
    **dict.fromkeys(("image", "image_url", "input_image", "computer_screenshot"), _file("image")),
    **dict.fromkeys(("audio", "audio_url", "input_audio"), _file("audio")),
    **dict.fromkeys(("video", "video_url"), _file("video")),
    **dict.fromkeys(("document", "document_url", "file", "input_file"), _file("document")),
    **dict.fromkeys(("tool_use", "server_tool_use", "mcp_tool_use"), _tool_use),
    **dict.fromkeys(("tool_result", "mcp_tool_result", *HOSTED_RESULTS.split()), _tool_result),
    **dict.fromkeys(OPAQUE_PARTS.split(), read_opaque),
    COMPACTION: _compaction,
    "fallback": _hidden,
    "tool_addition": _tool_addition,
    "mcp_tool_listing": _tool_listing,
    "search_result": _search_result,
    "resource": _resource,
}
_RESULT_PARTS = _READERS.keys() - OPAQUE_PARTS.split()
"""A result is read part by part only if it has no other types, since it has to be kept whole to be written back."""

"""Ollama's own `/api/chat` and `/api/generate`."""

from collections.abc import Iterable
from typing import Any, ClassVar

from ctxaudit.context import Block, JsonPath, Message, Options, OutputSchema, Reply, Role, ToolCall, ToolResult
from ctxaudit.context.values import Object, as_bool, as_count, as_list, as_object, as_str, decoded, dig
from ctxaudit.formats.dialects.definitions import read_schema
from ctxaudit.formats.dialects.openai_chat import CHAT, OpenAIChat
from ctxaudit.formats.dialects.parts import attachment
from ctxaudit.formats.dialects.shared_shapes import MESSAGE
from ctxaudit.formats.dialects.usage import read_usage


class Ollama(OpenAIChat):
    shape = CHAT.plus("system format think shift raw images", messages=MESSAGE.plus("images"))
    system_key = "system"
    preamble_keys = ("tools", "format", "system")
    max_output_path = ("options", "num_predict")
    temperature_path = ("options", "temperature")
    forbid_calls: ClassVar[Object] = {}

    def output_schema(self, body: Object) -> OutputSchema | None:
        return read_schema(body["format"], ("format",)) if as_object(body.get("format")) else None

    def message(self, item: Any, path: JsonPath) -> Message:
        message = super().message(item, path)
        message.blocks += _images(item, path)
        return message

    def trailing(self, body: Object) -> Iterable[Message]:
        for message in super().trailing(body):
            message.blocks += _images(body, ())
            yield message

    def options(self, body: Object) -> Options:
        think = body.get("think")
        return Options(
            max_output=as_count(dig(body, "options", "num_predict")),
            num_ctx=as_count(dig(body, "options", "num_ctx")) or None,
            truncate=as_bool(body.get("truncate")),
            json_mode=body.get("format") == "json",
            thinking=None if think is None else "enabled" if think else "disabled",
            effort=as_str(think),
        )

    def reply(self, response: Object) -> Reply:
        answer = as_object(response.get("message")) or {"content": response.get("response")}
        blocks = self.message({**answer, "role": Role.ASSISTANT.value}, ()).blocks
        model, stop_reason = as_str(response.get("model")), as_str(response.get("done_reason"))
        return Reply(blocks, read_usage(response), None, model, stop_reason)

    def write_call(self, call: ToolCall) -> Object:
        return {"function": {"name": call.name, "arguments": decoded(call.text)}}

    def write_result(self, result: ToolResult) -> Object:
        return {"role": "tool", "tool_name": result.name, "content": result.text}

    def write_system(self, text: str) -> None:
        """Leave it in the message list, as only `/api/generate` takes `system`."""

    def ready_to_send(self, body: Object, model: str, max_output: int) -> Object:
        """Turn streaming off, as Ollama streams by default."""
        return super().ready_to_send({**body, "stream": False}, model, max_output)


def _images(item: Any, path: JsonPath) -> list[Block]:
    images = enumerate(as_list(dig(item, "images")))
    return [attachment((*path, "images", index), data=data, modality="image") for index, data in images]

"""List the request fields, types and models of the installed SDKs that ctxaudit neither reads nor knowingly ignores.

usage: python -m scripts.drift

Needs openai, anthropic, google-genai and botocore. Exits with 1 if it lists anything. For a field or a type, teach
the dialect and add it to its shape. For a model, refresh the snapshot or add a row to model_overrides.toml.

It does not look inside values that are read or ignored whole, such as a schema or safety settings, and it skips models
that make only music, speech or pictures.
"""

import re
import sys
from collections.abc import Iterator
from importlib import import_module
from typing import Any, Literal, NamedTuple, get_args, get_origin

import botocore.model
import botocore.session
from pydantic import BaseModel
from typing_extensions import get_type_hints, is_typeddict

from ctxaudit.count.models import look_up
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.shape import Shape

# Each SDK type, with the dialect and the provider that take it, and its place in the body.
_GAOS = "google.genai._gaos.types.interactions"
REQUESTS = (
    ("openai.types.chat.completion_create_params:CompletionCreateParamsStreaming", "openai-chat", "openai", None),
    ("openai.types.responses.response_create_params:ResponseCreateParamsStreaming", "openai-responses", "openai", None),
    ("openai.types.beta.response_create_params:ResponseCreateParamsStreaming", "openai-responses", "openai", None),
    ("anthropic.types.message_create_params:MessageCreateParamsStreaming", "anthropic-messages", "anthropic", None),
    (
        "anthropic.types.beta.message_create_params:MessageCreateParamsStreaming",
        "anthropic-messages",
        "anthropic",
        None,
    ),
    ("google.genai.types:Content", "gemini", "google", "contents"),
    ("google.genai.types:GenerateContentConfig", "gemini", "google", "config"),
    ("google.genai.types:GenerationConfig", "gemini", "google", "generation_config"),
    (f"{_GAOS}.createmodelinteraction:CreateModelInteractionParam", "gemini-interactions", "google", None),
    (f"{_GAOS}.createagentinteraction:CreateAgentInteractionParam", "gemini-interactions", "google", None),
    ("Converse", "bedrock-converse", "bedrock", None),
    ("ConverseStream", "bedrock-converse", "bedrock", None),
)
NOT_CHAT_MODELS = r"lyria|-tts|-transcribe|nano-banana"
"""These make music, speech or pictures, or write speech down, so they have no conversation to audit."""
NEVER_SENT = ("File",)
"""Google's SDK takes these objects in place of a part, and sends a part."""


class SdkObject(NamedTuple):
    name: str
    fields: dict[str, Any]
    """The SDK's type of each field."""


def objects_in(kind: Any) -> Iterator[SdkObject]:
    """Yield the kinds of JSON object that a value of an SDK's type may be, or may be a list of."""
    if isinstance(kind, botocore.model.StructureShape):
        yield SdkObject(kind.name, dict(kind.members))
    elif isinstance(kind, botocore.model.ListShape):
        yield from objects_in(kind.member)
    elif is_typeddict(kind):
        yield SdkObject(kind.__name__, get_type_hints(kind))
    elif isinstance(kind, type) and issubclass(kind, BaseModel):
        yield SdkObject(
            kind.__name__, {field.alias or name: field.annotation for name, field in kind.model_fields.items()}
        )
    else:
        for inner in _members(kind):
            yield from objects_in(inner)


def literals_in(kind: Any) -> list[str]:
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    return [value for inner in _members(kind) for value in literals_in(inner)]


def _members(kind: Any) -> tuple[Any, ...]:
    """Return the types inside an alias, a union or a list."""
    return (kind.__value__,) if hasattr(kind, "__value__") else get_args(kind)


def unknown_to(known: Shape, kind: Any, path: str) -> Iterator[str]:
    """Yield the fields and types that a value of an SDK's type may hold, and that the shape does not list."""
    for found in objects_in(kind):
        for type_name in _types_of(found, known) if found.name not in NEVER_SENT else ():
            place = f"{path}<{type_name}>" if type_name else path
            own = known.of_type(type_name)
            if own is None:
                yield place
            elif not own.takes_anything:
                for name, inner in found.fields.items():
                    if name not in own.fields:
                        yield f"{place}.{name}"
                    elif below := own.fields[name]:
                        yield from unknown_to(below, inner, f"{place}.{name}")


def _types_of(found: SdkObject, known: Shape) -> list[str | None]:
    """Return the values of `type` that an object may have. If the SDK takes any, that is the one that fits best."""
    if not known.types or "type" not in found.fields:
        return [None]
    return literals_in(found.fields["type"]) or [
        max(known.types, key=lambda name: len(known.types[name].fields.keys() & found.fields.keys()))
    ]


def sdk_type(name: str) -> Any:
    module, _, attribute = name.rpartition(":")
    if module:
        return getattr(import_module(module), attribute)
    return botocore.session.get_session().get_service_model("bedrock-runtime").operation_model(name).input_shape


def drift() -> Iterator[str]:
    for name, api, provider, key in REQUESTS:
        kind, body = sdk_type(name), dialect(api).shape
        known = body.fields[key] if key else body
        yield from (f"{api}: {place.lstrip('.')}" for place in unknown_to(known, kind, key or ""))
        for model in literals_in(next(objects_in(kind)).fields.get("model")):
            if not re.search(NOT_CHAT_MODELS, model) and look_up(model, provider, None) is None:
                yield f"{provider}: the model {model}"


def main() -> int:
    found = sorted(set(drift()))
    print("\n".join(found) or "The SDKs have no field, type or model that ctxaudit does not know.")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())

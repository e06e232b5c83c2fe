"""Building a call from each record."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ctxaudit.context import (
    Call,
    HarnessAddition,
    InputError,
    JsonPath,
    Message,
    Opaque,
    OutputSchema,
    Reply,
    Section,
    ToolDefinition,
)
from ctxaudit.context.secrets import note_secrets
from ctxaudit.context.values import Object, as_list, as_object, as_str, dig, dumps, first
from ctxaudit.formats.dialects import dialect as dialect_named
from ctxaudit.formats.dialects.base import Dialect
from ctxaudit.formats.dialects.billing import read_billing_options
from ctxaudit.formats.dialects.detect import detect, read_url
from ctxaudit.formats.extras import body_extras, item_extras, message_extras
from ctxaudit.formats.prefix import Prefix
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.refusals import stated_refusal, stated_window
from ctxaudit.settings import Settings

# Above this size, the prefix cache is cleared. Open conversations are then parsed again, once.
_MOST_CHARS = 24_000_000
_NODE_CHARS = 1200
_OPENING_COPIES = 3
"""An opening is held this many times: as parsed, as text, and in its blocks."""


class _Opening(NamedTuple):
    """The tools, output schema and system prompt, which come before the message list."""

    tools: tuple[ToolDefinition, ...]
    output_schema: OutputSchema | None
    messages: list[Message]
    extras: list[Opaque]
    first_item: int
    """The index in the message list of the first item that follows it."""
    root: Prefix
    """The root of the message lists that follow it."""


class CallBuilder:
    """Builds the calls of one input, which share the messages of their common prefixes."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._number = 0
        self._provenance: Mapping[str, HarnessAddition] | None = None
        self._forget()

    def _forget(self) -> None:
        self._openings: dict[int, _Opening] = {}
        self._roots: dict[int, Prefix] = {}
        self._root: Prefix | None = None
        self._items: list[Any] = []
        self._listed: list[Message] = []
        self._tip: Prefix | None = None
        self._chars = 0

    def build(self, record: LogRecord) -> Call:
        dialect, self._provenance = self._dialect(record), record.provenance
        bare = isinstance(record.body, list)
        body = {dialect.list_key: record.body} if bare else as_object(record.body)
        # The latest list is not counted, or one very long conversation would be parsed again on every call.
        latest = _NODE_CHARS * len(self._listed) + self._listed[-1].list_size if self._listed else 0
        if self._chars - latest > _MOST_CHARS:
            self._forget()
        items, path = as_list(body.get(dialect.list_key)), () if bare else (dialect.list_key,)
        opening = self._open(dialect, body, items, path)
        tip = self._follow(dialect, items, opening, path)
        messages, trailing = opening.messages + self._listed, list(dialect.trailing(body))
        self._append(trailing, tip, messages)
        rest = {key: value for key, value in body.items() if value is not items and key not in dialect.preamble_keys}
        extras = opening.extras + body_extras(dialect, rest, trailing)
        reply = record.reply or (dialect.reply(record.response) if isinstance(record.response, dict) else None)
        self._complete(record, body, reply)
        self._number += 1
        tools, schema, options = opening.tools, opening.output_schema, dialect.options(body)
        read_billing_options(options, body, items)
        return Call(
            dialect.name, record.envelope, tools, schema, messages, options, reply, self._number, record.body, extras
        )

    def _complete(self, record: LogRecord, body: Object, reply: Reply | None) -> None:
        """Fill in what the log left out of the envelope, from the body and the reply."""
        envelope = record.envelope
        named, served = as_str(first(body, "model", "modelId")), reply.model if reply else None
        # Azure is asked for a deployment, which may have any name.
        deployed = served if envelope.provider == "azure" else None
        envelope.model = self._settings.model or deployed or envelope.model or named or served
        if not envelope.user:
            envelope.user = as_str(first(body, "user", "safety_identifier") or dig(body, "metadata", "user_id"))
        if isinstance(metadata := body.get("metadata"), dict):
            envelope.request_metadata = metadata
        envelope.window = envelope.window or stated_window(record.response)
        # With --model, the question is what another model would do.
        envelope.refusal = None if self._settings.model else stated_refusal(record.response)

    def _dialect(self, record: LogRecord) -> Dialect:
        envelope, name = record.envelope, record.dialect
        if envelope.url:
            address = read_url(envelope.url)
            name = name or address.dialect
            envelope.provider = envelope.provider or address.provider
            envelope.model = envelope.model or as_str(dig(record.body, "model")) or address.model
        envelope.provider = self._settings.provider or _responder(record.response) or envelope.provider
        if not isinstance(record.body, dict | list) or not (name := name or detect(record.body, envelope.provider)):
            raise InputError(envelope.origin, "the request has no `messages`, `input` or `contents`")
        return dialect_named(name)

    def _open(self, dialect: Dialect, body: Object, items: list[Any], path: JsonPath) -> _Opening:
        first_message = dialect.preamble_items(items)
        fields = {key: body[key] for key in dialect.preamble_keys if key in body}
        first_item = first_message if dialect.system_key in fields else _after_system_messages(items, first_message)
        # Compared as text, as equal objects may order their keys differently, and that breaks a provider's cache.
        text = dumps([dialect.name, path, fields, items[:first_item]])
        if (opening := self._openings.get(hash(text))) is None:
            tools, messages = tuple(dialect.tools(body)), list[Message]()
            note_secrets(tools)
            leading = list(dialect.leading(body))
            extras = body_extras(dialect, fields, leading)
            extras += item_extras(dialect, items[:first_message], path, Section.TOOLS)
            leading += [self._read(dialect, items[index], (*path, index)) for index in range(first_message, first_item)]
            self._append(leading, Prefix(hash(dialect.name)), messages)
            # A new system prompt or tool list leaves the root as it is, so the history is not read again.
            key = hash((dialect.name, path, first_item, len(messages)))
            root = self._roots.setdefault(key, Prefix(key, list_start=len(messages)))
            opening = _Opening(tools, dialect.output_schema(body), messages, extras, first_item, root)
            self._openings[hash(text)] = opening
            self._chars += _OPENING_COPIES * len(text)
        return opening

    def _follow(self, dialect: Dialect, items: list[Any], opening: _Opening, path: JsonPath) -> Prefix:
        """Set `_listed` to the messages of `items`, and return the node of the last."""
        known, root = len(self._items), opening.root
        if self._tip and root is self._root and items[:known] == self._items:
            messages, prefix = self._listed, self._tip
        else:
            known, messages, prefix = opening.first_item, [], root
        self._tip = None
        for index in range(known, len(items)):
            item, child = items[index], prefix.latest
            if child is None or child.item != item:
                child = prefix.latest = self._child(prefix, dialect, item, (*path, index))
            prefix = child
            assert prefix.message
            messages.append(prefix.message)
        self._items, self._listed, self._root, self._tip = list(items), messages, root, prefix
        return prefix

    def _child(self, prefix: Prefix, dialect: Dialect, item: Any, path: JsonPath) -> Prefix:
        # Only a fork needs its branches hashed, so a conversation that just grows is never serialised.
        if prefix.latest:
            if not prefix.children:
                prefix.children[hash(dumps(prefix.latest.item))] = prefix.latest
            key = hash(dumps(item))
            if key in prefix.children:
                return prefix.children[key]
        message = self._read(dialect, item, path)
        child = prefix.extend(message, self._settings.retrieval, item)
        if prefix.latest:
            prefix.children[key] = child
        self._chars += _NODE_CHARS + message.list_size - (prefix.message.list_size if prefix.message else 0)
        return child

    def _read(self, dialect: Dialect, item: Any, path: JsonPath) -> Message:
        message = dialect.message(item, path)
        message.extras = message_extras(dialect, item, message) or ()
        if self._provenance:
            for block in message.blocks:
                block.provenance = self._provenance.get(block.text)
        return message

    def _append(self, new: Iterable[Message], prefix: Prefix, messages: list[Message]) -> None:
        for message in new:
            prefix = prefix.extend(message, self._settings.retrieval)
            messages.append(message)


def _after_system_messages(items: list[Any], index: int) -> int:
    """Return the index of the first item from `index` on that is not a system message."""
    while index < len(items) and as_object(items[index]).get("role") in ("system", "developer"):
        index += 1
    return index


def _responder(response: Any) -> str | None:
    """Return the name of the local server that wrote a response, if its fields show one."""
    fields = as_object(response)
    if fields.get("system_fingerprint") == "fp_ollama":
        return "ollama"
    return "llamacpp" if "timings" in fields else None

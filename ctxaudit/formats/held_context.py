"""The context that a server holds, rebuilt from the earlier calls of the log."""

import weakref
from functools import cached_property
from typing import IO, Any

from msgspec import Struct

from ctxaudit.context import CtxauditError
from ctxaudit.context.values import Object, as_list, as_object, as_str, dig, dumps, loads, without
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.dialects.base import Dialect, with_value
from ctxaudit.formats.dialects.detect import is_interaction, read_url
from ctxaudit.formats.record import LogRecord

_MOST_BYTES = 16_000_000
"""The size of the parsed items that are cached, and of the store before it moves to a temporary file."""


class _Exchange(Struct, eq=False):
    """The items that one call and its response added to a chain."""

    parent: "_Exchange | None"
    missing: str | None
    """The id of the response that the chain starts from, if the log does not have it."""
    offset: int
    size: int
    chain_size: int


class HeldContext:
    """Every response of one log, so that a later call can continue any of them."""

    def __init__(self) -> None:
        self._exchanges: dict[str | None, _Exchange] = {}
        self._parsed: dict[_Exchange, list[Any]] = {}
        self._parsed_bytes = 0
        self._replies: dict[str | None, tuple[int, int]] = {}
        """The offset and size in the store of the reply that holds each item, by the item's id."""

    def __len__(self) -> int:
        return len(self._exchanges)

    def rebuilt(self, record: LogRecord) -> Object | None:
        """Return the request with the items that it continues or refers to, or None if the log has none of them."""
        if not (api := _api_of(record)):
            return None
        body: Object = record.body
        parent, sent = self._parent(body, api), _sent(body, api)
        items = self._resolved(sent)
        if parent is None:
            return None if items is sent else {**body, api.list_key: items}
        whole = {**body, api.list_key: self._chain(parent) + items}
        return (
            with_value(whole, api.previous_path, parent.missing)
            if parent.missing
            else without(whole, str(api.previous_path[0]))
        )

    def add(self, record: LogRecord) -> None:
        """Keep what the server keeps of this call, whose body must be as it was sent."""
        body = record.body
        if not (api := _api_of(record)) or body.get("store") is False:
            return
        if not (key := server_conversation(body) or as_str(dig(record.response, "id"))):
            return
        parent, replied = self._parent(body, api), api.reply_items(as_object(record.response))
        items = self._resolved(_sent(body, api)) + replied
        missing = parent.missing if parent else as_str(dig(body, *api.previous_path))
        offset, size = self._written(items)
        exchange = _Exchange(parent, missing, offset, size, size + (parent.chain_size if parent else 0))
        self._exchanges[key] = exchange
        self._cache(exchange, self._chain(parent) + items)
        if api.name == "openai-responses" and (
            ids := list(filter(None, (as_str(dig(item, "id")) for item in replied)))
        ):
            self._replies |= dict.fromkeys(ids, self._written(replied))

    def _resolved(self, items: list[Any]) -> list[Any]:
        """Return the items with those of earlier replies in place of references, or else the same list."""
        if not self._replies:
            return items
        from ctxaudit.formats.dialects.responses_items import is_item_reference

        found = {
            index: next(stored for stored in self._read(*place) if as_str(dig(stored, "id")) == as_str(item["id"]))
            for index, item in enumerate(items)
            if is_item_reference(item) and (place := self._replies.get(as_str(item["id"])))
        }
        return [found.get(index, item) for index, item in enumerate(items)] if found else items

    def _written(self, items: list[Any]) -> tuple[int, int]:
        """Add items to the store, and return their offset and size."""
        try:
            offset, rest = self._store.seek(0, 2), (data := dumps(items).encode())
            # A write that runs out of space returns short, and only the next one gives the cause.
            while rest:
                rest = rest[self._store.write(rest) :]
            return offset, len(data)
        except OSError as error:
            raise CtxauditError(f"responses cannot be kept in a temporary file: {error}; set TMPDIR") from error

    def _read(self, offset: int, size: int) -> list[Any]:
        self._store.seek(offset)
        return as_list(loads(self._store.read(size).decode()))

    @cached_property
    def _store(self) -> IO[bytes]:
        from tempfile import SpooledTemporaryFile

        # A buffer would be written out a second time by a forked child, into the file that both share.
        store = SpooledTemporaryFile(_MOST_BYTES, buffering=0)  # noqa: SIM115
        weakref.finalize(self, store.close)
        return store

    def _parent(self, body: Object, api: Dialect) -> _Exchange | None:
        return self._exchanges.get(as_str(dig(body, *api.previous_path)) or server_conversation(body))

    def _chain(self, last: _Exchange | None) -> list[Any]:
        """Return all the items up to and including those of `last`."""
        stored = []
        while last and last not in self._parsed:
            stored.append(self._read(last.offset, last.size))
            last = last.parent
        return (self._parsed[last] if last else []) + [item for items in reversed(stored) for item in items]

    def _cache(self, exchange: _Exchange, chain: list[Any]) -> None:
        """Cache this exchange in place of its parent, as the next call will most likely continue this one."""
        if exchange.parent and self._parsed.pop(exchange.parent, None) is not None:
            self._parsed_bytes -= exchange.parent.chain_size
        while self._parsed and self._parsed_bytes > _MOST_BYTES:
            del self._parsed[oldest := next(iter(self._parsed))]
            self._parsed_bytes -= oldest.chain_size
        self._parsed[exchange] = chain
        self._parsed_bytes += exchange.chain_size


def server_conversation(body: Any) -> str | None:
    """Return the id of the conversation that the server keeps for this request."""
    return as_str(dig(body, "conversation", "id") or body.get("conversation")) if _is_responses(body) else None


def _is_responses(body: Any) -> bool:
    return isinstance(body, dict) and "input" in body


def _api_of(record: LogRecord) -> Dialect | None:
    """Return the dialect of a call whose server may keep it, or else None."""
    body, url = record.body, record.envelope.url
    if not _is_responses(body):
        return dialect("anthropic-messages") if dig(body, "thread", "type") else None
    routed = url and read_url(url).dialect == "gemini-interactions"
    is_gemini = routed or dig(record.response, "steps") or is_interaction(body)
    return dialect("gemini-interactions" if is_gemini else "openai-responses")


def _sent(body: Object, api: Dialect) -> list[Any]:
    return as_list(api.listed(body).get(api.list_key))

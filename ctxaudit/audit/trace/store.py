"""A row for each call of a trace, kept by conversation and out of memory."""

import heapq
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import itemgetter
from typing import overload

from msgspec.msgpack import decode, encode

from ctxaudit.audit.trace.result import CallRow, Conversation
from ctxaudit.flow.store import TemporaryDatabase

_BATCH = 1000
_SCHEMA = """
    PRAGMA cache_size = -20000;  -- In kB.
    CREATE TABLE conversations (id INTEGER PRIMARY KEY, key BLOB UNIQUE);
    CREATE TABLE calls (conversation, place, tokens, packed, PRIMARY KEY (conversation, place)) WITHOUT ROWID;
"""
_ADD_CONVERSATION = "INSERT OR IGNORE INTO conversations (key) VALUES (?)"
_ADD_CALL = "INSERT INTO calls SELECT id, ?, ?, ? FROM conversations WHERE key = ?"
_CALLS_FROM = """SELECT place, key, tokens, packed FROM calls JOIN conversations ON id = conversation
    WHERE conversation > ? ORDER BY conversation, place"""
_CALLS_IN_ORDER = "SELECT place, key, tokens, packed FROM calls JOIN conversations ON id = conversation ORDER BY place"


class ConversationStore(Sequence[Conversation]):
    """Conversations in the order of their first calls. SQLite moves what outgrows its cache to a temporary file."""

    def __init__(self) -> None:
        self._db = TemporaryDatabase(_SCHEMA, "the trace")
        self._conversations = 0
        self._latest = b""
        self._log = ""

    def add(self, row: CallRow, place: int) -> None:
        """Add a call of this store's own log, with its place among the calls of all that log's files."""
        self._log = self._log or row.source
        self._insert(place, encode((self._log, row.conversation, row.agent)), row.tokens, encode(row))

    def _insert(self, place: int, key: bytes, tokens: int, packed: bytes) -> None:
        if key != self._latest:
            self._conversations += self._db.write(_ADD_CONVERSATION, [(key,)])
            self._latest = key
        self._db.write(_ADD_CALL, [(place, tokens, packed, key)])

    def _stored(self, start: int = 0) -> Iterator[tuple[int, bytes, int, bytes]]:
        return self._db.read(_CALLS_FROM, start)

    def _from(self, start: int) -> Iterator[Conversation]:
        for _, stored in groupby(self._stored(start), itemgetter(1)):
            _, _, tokens, packed = zip(*stored, strict=True)
            first = decode(packed[0], type=CallRow)
            yield Conversation(first.source, first.conversation, first.agent, sum(tokens), list(packed))

    def __iter__(self) -> Iterator[Conversation]:
        return self._from(0)

    def __len__(self) -> int:
        return self._conversations

    @overload
    def __getitem__(self, index: int) -> Conversation: ...
    @overload
    def __getitem__(self, index: slice) -> list[Conversation]: ...
    def __getitem__(self, index: int | slice) -> Conversation | list[Conversation]:
        places = range(len(self))[index]
        return next(self._from(places)) if isinstance(places, int) else [self[place] for place in places]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle the rows compressed, so that a worker can hand back a million calls."""
        calls = self._stored()
        batches = iter(lambda: list(islice(calls, _BATCH)), [])
        return ConversationStore._unpickled, ([zlib.compress(encode(batch), 1) for batch in batches],)

    @classmethod
    def _unpickled(cls, batches: Iterable[bytes]) -> "ConversationStore":
        store = cls()
        for batch in batches:
            for call in decode(zlib.decompress(batch)):
                store._insert(*call)
        return store


def interleaved(stores: Sequence[ConversationStore]) -> ConversationStore:
    """Return the conversations of one log's shares, in the order that one store would have given them."""
    if len(stores) == 1:
        return stores[0]
    whole = ConversationStore()
    for call in heapq.merge(*(store._db.read(_CALLS_IN_ORDER) for store in stores)):
        whole._insert(*call)
    return whole


def joined(first: Sequence[Conversation], second: Sequence[Conversation]) -> Sequence[Conversation]:
    """Return the conversations of both sequences, which must not be used afterwards."""
    if not first:
        return second
    if not (isinstance(first, ConversationStore) and isinstance(second, ConversationStore)):
        return [*first, *second] if second else first
    for call in second._stored():
        first._insert(*call)
    return first

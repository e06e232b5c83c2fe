"""Evidence from the earlier calls of a log, which takes bounded memory and is dropped only by an `Expiry`.

What outgrows memory moves to a private temporary SQLite file, which is opened only then and is deleted with its owner.
"""

import weakref
from collections import OrderedDict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from ctxaudit.context import CtxauditError

if TYPE_CHECKING:
    import sqlite3

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")
S = TypeVar("S")

MEMORY = 12_000_000
"""About how many bytes each table or index holds in memory."""
_KEPT_SHARE = 0.95
_ENTRY_BYTES = 400
"""The size of a small entry, such as an id with a few numbers."""
_MARK: Any = ...
"""The key of a marker entry. All entries before it in a table have been idle since the last `forget_idle`."""


class Expiry:
    """Drops idle evidence, for a log that has no end.

    The time is cut into periods of `seconds`. An entry lasts until the end of the period after that of its last use.
    """

    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._period = 0
        self._stores: weakref.WeakSet[Table[Any, Any] | Index] = weakref.WeakSet()

    @contextmanager
    def covering(self) -> Iterator[None]:
        """Apply this expiry to every table and index that is made inside the block."""
        token = _expiring.set(self._stores)
        try:
            yield
        finally:
            _expiring.reset(token)

    def advance(self, now: float) -> int:
        """Drop what has expired at this time. Return the number of periods that have ended, up to two."""
        period = int(now // self._seconds)
        ended, self._period = min(2, period - self._period), period
        for store in list(self._stores) * ended if ended else ():
            store.forget_idle()
        return ended


_expiring: ContextVar["weakref.WeakSet[Table[Any, Any] | Index] | None"] = ContextVar("expiring", default=None)


def _register(store: "Table[Any, Any] | Index") -> None:
    if (stores := _expiring.get()) is not None:
        stores.add(store)


class States:
    """One instance of each class of state, made when it is first asked for."""

    def __init__(self, instances: Iterable[object] = ()) -> None:
        self._by_class: dict[type, Any] = {type(instance): instance for instance in instances}

    def __call__(self, kind: type[S]) -> S:
        state: S | None = self._by_class.get(kind)
        if state is None:
            state = self._by_class[kind] = kind()
        return state

    def __reduce__(self) -> tuple[object, ...]:
        """Leave out the states that are still empty, as most are."""
        return States, ([state for kind, state in self._by_class.items() if state != kind()],)


class Table(Generic[K, V]):
    """A mapping whose least recently used entries move to disk.

    A key is made of strings, numbers, None and tuples. A value can be pickled and is never None. You may change a
    value in place until you next use the same table; after that, get it again, because it may be a copy.
    """

    def __init__(self) -> None:
        self._recent: OrderedDict[K, tuple[V, int]] = OrderedDict()
        self._too_deep: dict[K, tuple[V, int]] = {}
        """Entries that are nested too deeply to pickle, and so have to stay in memory."""
        self._bytes = 0
        self._on_disk = 0
        self._disk = TemporaryDatabase("CREATE TABLE entries (key TEXT PRIMARY KEY, size, value)")
        self._is_marked = False
        _register(self)

    def __len__(self) -> int:
        return len(self._recent) + len(self._too_deep) + self._on_disk - self._is_marked

    def __contains__(self, key: K) -> bool:
        return self.get(key) is not None

    def get(self, key: K) -> V | None:
        if entry := self._recent.get(key):
            self._recent.move_to_end(key)
        elif entry := self._take_spilled(key):
            self._hold(key, entry)
        return entry[0] if entry else None

    def put(self, key: K, value: V, size: int = 0) -> None:
        """Set a value. For one that holds long texts, `size` says about how many bytes they take."""
        self.pop(key)
        self._hold(key, (value, _ENTRY_BYTES + size))

    def setdefault(self, key: K, default: V, size: int = 0) -> V:
        if (value := self.get(key)) is not None:
            return value
        self._hold(key, (default, _ENTRY_BYTES + size))
        return default

    def pop(self, key: K) -> V | None:
        if entry := self._recent.pop(key, None):
            self._bytes -= entry[1]
        else:
            entry = self._take_spilled(key)
        return entry[0] if entry else None

    def forget_idle(self) -> None:
        """Drop the entries that have not been used since this method was last called."""
        if self._is_marked and self._on_disk:
            # Rows are in the order of their last use. If the mark is still in memory, they are all older than it.
            query = "DELETE FROM entries WHERE rowid <= coalesce((SELECT rowid FROM entries WHERE key = ?), rowid)"
            self._on_disk -= self._disk.write(query, [(repr(_MARK),)])
        while _MARK in self._recent:
            self.pop(next(iter(self._recent)))
        self._is_marked = True
        self._hold(_MARK, (_MARK, 0))

    def _hold(self, key: K, entry: tuple[V, int]) -> None:
        self._bytes += entry[1]
        if self._bytes > MEMORY and self._recent:
            self._spill()
        self._recent[key] = entry

    def _spill(self) -> None:
        """Move the oldest entries to disk. A little more than is needed goes, so that writes come in batches."""
        import pickle

        rows = []
        while self._recent and self._bytes > MEMORY * _KEPT_SHARE:
            key, (value, size) = self._recent.popitem(last=False)
            self._bytes -= size
            try:
                rows.append((repr(key), size, pickle.dumps(value, pickle.HIGHEST_PROTOCOL)))
            except RecursionError:
                self._too_deep[key] = value, size
        self._on_disk += self._disk.write("INSERT INTO entries VALUES (?, ?, ?)", rows)

    def _take_spilled(self, key: K) -> tuple[V, int] | None:
        if key in self._too_deep or not self._on_disk:
            return self._too_deep.pop(key, None)
        for row, size, value in self._disk.read("SELECT rowid, size, value FROM entries WHERE key = ?", repr(key)):
            import pickle

            self._on_disk -= self._disk.write("DELETE FROM entries WHERE rowid = ?", [(row,)])
            return pickle.loads(value), size  # Only this process can have written the file.
        return None


class Index:
    """Numbers filed under hashes, in the order in which they were added. A hash may have any number of them."""

    def __init__(self) -> None:
        self._recent: dict[int, dict[int, int]] = {}
        """The members of each key, each with the period in which it was added."""
        self._period = 0
        self._size = 0
        self._has_spilled = False
        self._disk = TemporaryDatabase(
            "CREATE TABLE pairs (key, member, period);"
            "CREATE INDEX by_key ON pairs (key); CREATE INDEX by_member ON pairs (member)"
        )
        _register(self)

    def add(self, member: int, keys: Sequence[int]) -> None:
        """File a member, which is not in the index, under distinct keys."""
        if self._size * _ENTRY_BYTES > MEMORY:
            pairs = [(key, *old) for key, members in self._recent.items() for old in members.items()]
            self._disk.write("INSERT INTO pairs VALUES (?, ?, ?)", pairs)
            self._recent, self._size, self._has_spilled = {}, 0, True
        for key in keys:
            self._recent.setdefault(key, {})[member] = self._period
        self._size += len(keys)

    def remove(self, member: int, keys: Sequence[int]) -> None:
        """Take a member out. `keys` are those with which it was added."""
        if keys and member not in self._recent.get(keys[0], ()):
            self._disk.write("DELETE FROM pairs WHERE member = ?", [(member,)])
            return
        for key in keys:
            members = self._recent[key]
            del members[member]
            if not members:
                del self._recent[key]
        self._size -= len(keys)

    def forget_idle(self) -> None:
        """Drop the members that were added before this method was last called."""
        self._recent = {
            key: kept
            for key, members in self._recent.items()
            if (kept := {member: period for member, period in members.items() if period == self._period})
        }
        self._size = sum(map(len, self._recent.values()))
        if self._has_spilled:
            self._disk.write("DELETE FROM pairs WHERE period < ?", [(self._period,)])
        self._period += 1

    def latest(self, key: int, limit: int) -> list[int]:
        """Return up to `limit` members of a key, the newest first."""
        members = self._recent.get(key)
        found = list(islice(reversed(members), limit)) if members else []
        if self._has_spilled and len(found) < limit:
            query = "SELECT member FROM pairs WHERE key = ? ORDER BY rowid DESC LIMIT ?"
            found += [member for (member,) in self._disk.read(query, key, limit - len(found))]
        return found


class TemporaryDatabase:
    """A private SQLite database that is opened on first use. `contents` says what it holds, for an error message."""

    def __init__(self, schema: str, contents: str = "earlier calls") -> None:
        self._schema, self._contents = schema, contents

    @cached_property
    def _connection(self) -> "sqlite3.Connection":
        import sqlite3

        connection = sqlite3.connect("", check_same_thread=False)
        connection.executescript(f"PRAGMA journal_mode = OFF; {self._schema}")
        weakref.finalize(self, connection.close)
        return connection

    def read(self, query: str, *parameters: object) -> Iterator[Any]:
        return self._connection.execute(query, parameters)

    def write(self, statement: str, rows: Iterable[Sequence[object]]) -> int:
        """Run a statement once for each row, and return the number of rows that changed."""
        connection = self._connection
        try:
            return connection.executemany(statement, rows).rowcount
        except connection.OperationalError as error:
            raise CtxauditError(f"{self._contents} cannot be kept in a temporary file: {error}; set TMPDIR") from error

"""The SQLite file: its format, and transactions on it."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from ctxaudit.facts.ledger.errors import LedgerError

APPLICATION_ID = int.from_bytes(b"ctxL")
FORMAT = 1

_LOCK_SECONDS = 60
# The file keeps SQLite's rollback journal: under write-ahead logging even a reader would put files beside it.
_SCHEMA = (
    "CREATE TABLE policy (confirmations INTEGER NOT NULL, pending_after REAL NOT NULL)",
    "INSERT INTO policy VALUES (0, 600)",
    """CREATE TABLE entries (id INTEGER PRIMARY KEY, key TEXT NOT NULL, number INTEGER, owner TEXT,
       state TEXT NOT NULL, expires TEXT, json TEXT NOT NULL, UNIQUE (key, number))""",
    "CREATE INDEX entries_by_state ON entries (state, expires)",
    "CREATE INDEX entries_by_key ON entries (key, state)",
    "CREATE TABLE dependencies (basis INTEGER, entry INTEGER, PRIMARY KEY (basis, entry)) WITHOUT ROWID",
    "CREATE INDEX dependencies_by_entry ON dependencies (entry)",
    """CREATE TABLE events (id INTEGER PRIMARY KEY, entry INTEGER NOT NULL, time TEXT NOT NULL,
       action TEXT NOT NULL, state TEXT NOT NULL, agent TEXT, reason TEXT NOT NULL)""",
    "CREATE INDEX events_by_entry ON events (entry, time)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT}",
)


@contextmanager
def transaction(path: Path, *, create: bool = False) -> Iterator[sqlite3.Connection]:
    """Hold the write lock on a new connection, so that threads and forks can share a `Ledger`."""
    with _connected(path, "rwc" if create else "rw") as db:
        db.execute("BEGIN IMMEDIATE")
        if create and not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                db.execute(statement)
        _check_format(db, path)
        yield db
        db.execute("COMMIT")


@contextmanager
def copy_in_memory(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a copy of a file, which may be read-only. SQLite writes to it only to roll back a killed writer."""
    with _connected(path, "rw") as db, closing(sqlite3.connect(":memory:")) as copy:
        _check_format(db, path)
        db.backup(copy)
        yield copy


@contextmanager
def _connected(path: Path, mode: str) -> Iterator[sqlite3.Connection]:
    uri = f"{path.absolute().as_uri()}?mode={mode}"
    try:
        with closing(sqlite3.connect(uri, _LOCK_SECONDS, uri=True, isolation_level=None)) as db:
            yield db
    except sqlite3.Error as error:
        raise LedgerError(f"{path}: {error}") from error


def _check_format(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise LedgerError(f"{path}: not a ledger")
    if (found := db.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
        raise LedgerError(f"{path}: the ledger has format {found}, and this version of ctxaudit reads {FORMAT}")

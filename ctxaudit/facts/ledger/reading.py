"""Reading a ledger file without changing what it holds."""

from contextlib import suppress
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path

from ctxaudit.facts.ledger.entries import History
from ctxaudit.facts.ledger.errors import LedgerError
from ctxaudit.facts.ledger.file import APPLICATION_ID, copy_in_memory
from ctxaudit.facts.ledger.store import Store


def is_ledger(path: Path) -> bool:
    """Whether a file starts as a ledger does. A pipe is not looked at, as it can be read only once."""
    head = b""
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                head = file.read(72)
    return head.startswith(b"SQLite format 3\0") and head[68:] == APPLICATION_ID.to_bytes(4)


def read_ledger(path: str | PathLike[str], now: datetime | None = None) -> History:
    """Return all that a ledger holds as of its last event, or as of a later `now`, by which more may have expired."""
    with copy_in_memory(Path(path)) as db:
        try:
            return Store(db, now or datetime.fromtimestamp(0, UTC)).history()
        except (ValueError, TypeError, KeyError) as error:
            raise LedgerError(f"{path}: the ledger is damaged") from error

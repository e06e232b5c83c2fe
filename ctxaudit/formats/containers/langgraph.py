"""LangGraph's SQLite checkpoints: the newest state of each thread and subgraph."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import msgspec

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_list, as_str, as_text, dig, dumps, loads
from ctxaudit.formats.containers.common.saved_conversations import SavedConversation, calls_of
from ctxaudit.formats.containers.saved import histories
from ctxaudit.formats.dialects.detect import framework_of
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

# Checkpoint ids grow with time, so a subgraph is listed before its parent, which repeats its messages.
_NEWEST = """SELECT thread_id, checkpoint_ns, type, checkpoint, metadata, max(checkpoint_id) AS newest
    FROM checkpoints GROUP BY thread_id, checkpoint_ns ORDER BY newest"""
_WRITES = """SELECT type, value FROM writes WHERE thread_id = ? AND checkpoint_ns = ? AND channel = 'messages'
    ORDER BY checkpoint_id, task_id, idx"""
_TYPES = {"user": "human", "assistant": "ai"}


def read(source: InputFile) -> Iterator[LogRecord]:
    try:
        with TemporaryDirectory() as folder, closing(_connect(source, Path(folder))) as database:
            # Refuse views and triggers, as a query on one might never end.
            database.set_authorizer(lambda *access: sqlite3.SQLITE_DENY if access[-1] else sqlite3.SQLITE_OK)
            rows = database.execute(_NEWEST).fetchall()
            records = calls_of(history for row in rows for history in _thread(database, row, source))
    except sqlite3.Error as error:
        raise source.error(f"not a database of LangGraph checkpoints ({error})") from error
    yield from records


def _connect(source: InputFile, scratch: Path) -> sqlite3.Connection:
    """Open the database, or a copy if it has a write-ahead log, as reading that makes SQLite write beside it."""
    log = Path(f"{source.path}-wal")
    if source.path and not source.name.endswith(".gz") and not log.is_file():
        return sqlite3.connect(f"{source.path.resolve().as_uri()}?immutable=1", uri=True)
    with (scratch / "copy").open("wb") as copy:
        shutil.copyfileobj(source.stream, copy)
    if source.path and log.is_file():
        shutil.copyfile(log, scratch / "copy-wal")
    return sqlite3.connect(scratch / "copy")


def _thread(database: sqlite3.Connection, row: tuple[Any, ...], source: InputFile) -> list[SavedConversation]:
    thread, namespace, encoding, checkpoint, metadata, _ = row
    at = Location(source.name, path=("channel_values",))
    try:
        state = dig(_decode(encoding, checkpoint), "channel_values")
        found = list(histories(state, at, str(thread)))
        if not found:
            found = list(histories({"messages": _written(database, thread, namespace)}, at, str(thread)))
        agent = as_str(dig(_decode("json", metadata), "lc_agent_name"))
    except (ValueError, TypeError, msgspec.DecodeError):
        source.on_problem(source.error(f"the checkpoint of thread {thread!r} is damaged or encrypted"))
        return []
    for history in found:
        history.envelope.agent = agent
        if namespace:
            history.envelope.conversation_id = f"{history.envelope.conversation_id}/{namespace}"
    return found


def _written(database: sqlite3.Connection, thread: Any, namespace: Any) -> list[Object]:
    """Return the messages of a thread that stores only its writes. A later write replaces one of the same id."""
    messages: dict[str | int, Object] = {}
    for encoding, data in database.execute(_WRITES, (thread, namespace)):
        value = _decode(encoding, data)
        for message in as_list(value) or [value]:
            name = as_text(dig(message, "id")) or len(messages)
            if dig(message, "type") == "remove":
                messages.pop(name, None)
            elif framework_of(message):
                messages[name] = message
            elif role := as_str(dig(message, "role") or dig(message, 0)):
                # A caller may give a message as `{"role": ..., "content": ...}` or as a pair.
                content = dig(message, "content") or dig(message, 1)
                messages[name] = {"type": _TYPES.get(role, role), "content": content}
    return list(messages.values())


def _decode(encoding: Any, data: Any) -> Any:
    if encoding == "msgpack":
        return loads(dumps(msgspec.to_builtins(_unpack(data), str_keys=True)))
    return loads(data or "null")


def _unpack(data: Any) -> Any:
    return msgspec.msgpack.decode(data, ext_hook=_fields)


def _fields(code: int, data: memoryview) -> Any:
    """Return the fields of an object that is packed as `[module, class, fields, ...]`. Nothing is imported."""
    packed = _unpack(data)
    return dig(packed, 2) if isinstance(dig(packed, 0), str) else packed

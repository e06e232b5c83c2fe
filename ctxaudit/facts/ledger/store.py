"""A ledger at one moment: finding its entries, and moving them from state to state."""

import sqlite3
from datetime import UTC, datetime, timedelta

from msgspec import DecodeError, json
from msgspec.structs import replace

from ctxaudit.facts.ledger.entries import CURRENT, REFERENCE, Action, Entry, Event, History
from ctxaudit.facts.ledger.errors import LedgerError
from ctxaudit.facts.versions import State

_IS_CURRENT = "state IN ('active', 'needs-verification')"
_DEPENDANTS = """state = 'active' AND id IN (WITH RECURSIVE below(id) AS (
    SELECT entry FROM dependencies WHERE basis = ? AND entry IS NOT ?
    UNION SELECT entry FROM dependencies JOIN below ON basis = below.id) SELECT id FROM below)"""
_LINEAGE = """id IN (WITH RECURSIVE above(id) AS (
    SELECT ? UNION SELECT basis FROM dependencies JOIN above ON entry = above.id) SELECT id FROM above)"""
_STATE_AT = "SELECT state FROM events WHERE entry = ? AND time <= ? AND action != 'served' ORDER BY id DESC LIMIT 1"


def _stamp(time: datetime) -> str:
    """Format a time at a fixed width, so that times sort as text. A time without a zone is in UTC."""
    return time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC).isoformat(timespec="microseconds")


def set_policy(db: sqlite3.Connection, confirmations: int | None, pending_after: timedelta | None) -> None:
    if confirmations is not None:
        db.execute("UPDATE policy SET confirmations = ?", (confirmations,))
    if pending_after is not None:
        db.execute("UPDATE policy SET pending_after = ?", (pending_after.total_seconds(),))


class Store:
    """The ledger's tables within one transaction. It first expires overdue entries, so no daemon is needed."""

    def __init__(self, db: sqlite3.Connection, now: datetime) -> None:
        self._db = db
        confirmations, seconds = db.execute("SELECT confirmations, pending_after FROM policy").fetchone()
        self.confirmations: int = confirmations
        self._pending_after = timedelta(seconds=seconds)
        # Processes' clocks may differ, so the time is never earlier than that of the last event.
        (latest,) = db.execute("SELECT time FROM events ORDER BY id DESC LIMIT 1").fetchone() or ("",)
        moment = max(_stamp(now), latest)
        while due := self._select(f"{_IS_CURRENT} AND expires <= ?", moment, order="expires, id LIMIT 1"):
            self.now = datetime.fromisoformat(_stamp(due[0].valid_until or now))
            self.retire(due[0], State.INVALIDATED, "expired", None)
        self.now = datetime.fromisoformat(moment)

    def has_passed(self, time: datetime | None) -> bool:
        return time is not None and _stamp(time) <= _stamp(self.now)

    def find(self, ref: str, agent: str | None) -> Entry:
        """Return the entry for a reference, or a key's latest version. With no agent, private entries count too."""
        match = REFERENCE.fullmatch(ref)
        if match is None:
            found = self._select("key = ? AND number AND owner IS ?", ref, agent, order="number DESC LIMIT 1")
            if not found or found[0].state not in CURRENT:
                found = self._select("key = ? AND number AND owner IS NULL", ref, order="number DESC LIMIT 1") or found
        else:
            column = "number" if match["kind"] == "v" else "id"
            found = self._select(f"key = ? AND {column} = ?", match["key"], int(match["number"]))
        if not found or (agent is not None and found[0].owner not in (None, agent)):
            raise LedgerError(f"the ledger has no {'' if match else 'version of '}{ref}")
        return self.with_draft_status(found[0])

    def current(self, key: str, owner: str | None) -> Entry | None:
        return next(iter(self._select(f"key = ? AND {_IS_CURRENT} AND owner IS ?", key, owner)), None)

    def visible(self, agent: str, at: datetime | None = None) -> list[Entry]:
        """Return the versions that an agent may see: those current now, or those current `at` a time as they were."""
        if at is None:
            return self._select(f"{_IS_CURRENT} AND (owner IS NULL OR owner = ?)", agent)
        then = [
            replace(entry, state=State(row[0]))
            for entry in self._select("number AND (owner IS NULL OR owner = ?)", agent)
            if (row := self._db.execute(_STATE_AT, (entry.id, _stamp(at))).fetchone())
        ]
        return [entry for entry in then if entry.state in CURRENT]

    def drafts(self) -> list[Entry]:
        return [self.with_draft_status(draft) for draft in self._select("state = 'draft'")]

    def with_draft_status(self, entry: Entry) -> Entry:
        """Fill in a draft's `conflicts` and `pending`. They change over time, and so are never stored."""
        if entry.state is not State.DRAFT or entry.owner:
            return entry
        rivals = self._select(f"key = ? AND (state = 'draft' OR {_IS_CURRENT}) AND owner IS NULL", entry.key)
        conflicts = tuple(rival.ref for rival in rivals if _conflict(entry, rival))
        waited = self.now - (entry.source.time or self.now)
        return replace(entry, conflicts=conflicts, pending=waited >= self._pending_after)

    def history(self, of: Entry | None = None) -> History:
        """Return the history of one entry and all that it depends on, or of the whole ledger."""
        where, values = (_LINEAGE, [of.id]) if of else ("1", [])
        entries = {entry.id: self.with_draft_status(entry) for entry in self._select(where, *values)}
        rows = self._db.execute(
            "SELECT entry, time, action, state, agent, reason FROM events "
            f"WHERE entry IN (SELECT id FROM entries WHERE {where}) ORDER BY id",
            values,
        )
        events = [
            Event(datetime.fromisoformat(time), entries[entry].ref, action, State(state), agent, reason)
            for entry, time, action, state, agent, reason in rows
        ]
        published = {event.ref: place for place, event in enumerate(events) if event.action == "published"}
        in_order = sorted(entries.values(), key=lambda entry: published.get(entry.ref, len(events)))
        return History(tuple(in_order), tuple(events))

    def next_id(self) -> int:
        return int(self._db.execute("SELECT coalesce(max(id), 0) + 1 FROM entries").fetchone()[0])

    def activate(self, draft: Entry, agent: str | None) -> Entry:
        """Give a draft the next version number, in place of the current version."""
        old = self.current(draft.key, draft.owner)
        (latest,) = self._db.execute("SELECT max(number) FROM entries WHERE key = ?", (draft.key,)).fetchone()
        new = replace(draft, number=(latest or 0) + 1, state=State.ACTIVE, published=self.now)
        self.save(new, "published", agent)
        if old:
            self.retire(old, State.ARCHIVED, "replaced", agent, f"by {new.ref}", successor=new.id)
        return self.find(new.ref, None)

    def retire(
        self,
        entry: Entry,
        state: State,
        action: Action,
        agent: str | None,
        reason: str = "",
        successor: int | None = None,
    ) -> Entry:
        """Archive or invalidate an entry. All that depends on it, except its successor, then needs verification."""
        retired = self.save(replace(entry, state=state), action, agent, reason)
        for dependant in self._select(_DEPENDANTS, entry.id, successor):
            self.save(replace(dependant, state=State.NEEDS_VERIFICATION), "flagged", None, f"{entry.ref} {action}")
        return retired

    def save(self, entry: Entry, action: Action, agent: str | None, reason: str = "") -> Entry:
        stored = replace(entry, conflicts=(), pending=False)
        expires = entry.valid_until and _stamp(entry.valid_until)
        self._db.execute(
            "INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                entry.id,
                entry.key,
                entry.number or None,
                entry.owner,
                entry.state,
                expires,
                json.encode(stored).decode(),
            ),
        )
        self.record(entry, action, agent, reason)
        return self.with_draft_status(stored)

    def link(self, entry: Entry, bases: list[Entry]) -> None:
        self._db.executemany(
            "INSERT OR IGNORE INTO dependencies VALUES (?, ?)", [(basis.id, entry.id) for basis in bases]
        )

    def record(self, entry: Entry, action: Action, agent: str | None, reason: str = "") -> None:
        row = entry.id, _stamp(self.now), action, entry.state, agent, reason
        self._db.execute("INSERT INTO events VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)

    def _select(self, where: str, *values: str | int | None, order: str = "id") -> list[Entry]:
        rows = self._db.execute(f"SELECT json FROM entries WHERE {where} ORDER BY {order}", values)
        try:
            return [json.decode(text, type=Entry) for (text,) in rows]
        except DecodeError as error:
            raise LedgerError(f"the ledger has a damaged entry: {error}") from error


def _conflict(draft: Entry, rival: Entry) -> bool:
    """Whether another source gives another value. A draft that depends on its rival is an update, not a conflict."""
    same_source = (draft.source.agent, draft.source.tool) == (rival.source.agent, rival.source.tool)
    ours, theirs = draft.fact.value, rival.fact.value
    same_value = ours == theirs and isinstance(ours, bool) == isinstance(theirs, bool)
    return not (same_source or same_value or rival.ref in (*draft.depends_on, *draft.overrules))

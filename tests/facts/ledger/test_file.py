import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from ctxaudit.facts.ledger import Ledger, LedgerError, is_ledger, read_ledger
from tests.facts.ledger.support import put
from tests.helpers import ROOT

WRITER = """
import sys
from ctxaudit.facts.ledger import Ledger

ledger = Ledger(sys.argv[1])
for value in range(15):
    draft = ledger.write("count", f"{sys.argv[2]} {value}", agent="counter")
    print(ledger.publish(draft, source_ref="tick").number, draft.fact.value, flush=True)
"""
# Its last entry outgrows SQLite's cache, so half a transaction is in the file itself when it says "writing".
VICTIM = """
import sys, time
from ctxaudit.facts.ledger import Ledger
from ctxaudit.facts.ledger.store import Store

ledger = Ledger(sys.argv[1])
ledger.publish(ledger.write("kept", 1, agent="victim"), source_ref="tick")
Store.record = lambda *arguments: (print("writing", flush=True), time.sleep(60))
ledger.write("lost", "x" * 5_000_000, agent="victim")
"""


def start(script, *arguments):
    return subprocess.Popen([sys.executable, "-c", script, *arguments], cwd=ROOT, stdout=subprocess.PIPE, text=True)


def kill_in_mid_write(path):
    with start(VICTIM, path) as victim:
        said = victim.stdout.readline()
        victim.kill()
    assert said == "writing\n"


def files():
    return {file.name: file.read_bytes() for file in Path().iterdir()}


def test_writers_lose_nothing_when_one_is_killed(tmp_path):
    path = tmp_path / "team.ledger"
    writers = [start(WRITER, path, name) for name in ("ann", "bob", "cy")]
    kill_in_mid_write(path)
    acknowledged = [line for writer in writers for line in writer.communicate()[0].splitlines()]
    entries = Ledger(path).audit().entries
    counts = [entry for entry in entries if entry.key == "count"]
    assert sorted(f"{entry.number} {entry.fact.value}" for entry in counts) == sorted(acknowledged)
    assert [entry.number for entry in counts] == list(range(1, 46))
    assert [entry.state for entry in counts] == ["archived"] * 44 + ["active"]
    assert [entry.ref for entry in entries if entry.key != "count"] == ["kept@v1"]


def test_it_is_read_after_a_writer_was_killed(tmp_path):
    kill_in_mid_write(path := tmp_path / "team.ledger")
    assert [entry.ref for entry in read_ledger(path).entries] == ["kept@v1"]


def test_reading_writes_nothing_even_as_entries_expire(ledger, clock):
    put(ledger, "total", 2, depends_on=put(ledger, "price", 1, valid_until=clock.later(5)))
    put(ledger, "other", 3)
    assert read_ledger(ledger.path) == ledger.audit()
    assert [entry.ref for entry in ledger.audit("total").entries] == ["price@v1", "total@v1"]
    before = files()
    later = read_ledger(ledger.path, clock.later(6))
    assert [entry.state for entry in later.entries] == ["invalidated", "needs-verification", "active"]
    assert files() == before
    assert is_ledger(ledger.path)


@pytest.mark.parametrize("opener", [Ledger, read_ledger])
def test_other_files_are_refused_untouched(ledger, opener):
    for name, statement in (("other.db", "CREATE TABLE notes (text)"), ("team.ledger", "PRAGMA user_version = 2")):
        with closing(sqlite3.connect(name)) as db:
            db.execute(statement)
    Path("notes.txt").write_text("Not a database at all. " * 20)
    before = files()
    for name, cause in (("other.db", "not a ledger"), ("team.ledger", "format 2"), ("notes.txt", "not a database")):
        with pytest.raises(LedgerError, match=cause):
            opener(name)
    assert files() == before
    assert not is_ledger(Path("other.db"))


def test_damaged_ledger_is_an_error_of_one_line(ledger):
    put(ledger, "stock", 1)
    with closing(sqlite3.connect(ledger.path)) as db, db:
        db.execute("UPDATE events SET state = 'unheard of'")
    with pytest.raises(LedgerError, match="the ledger is damaged"):
        read_ledger(ledger.path)

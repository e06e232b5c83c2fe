import os
import time
from contextlib import suppress
from multiprocessing import active_children
from multiprocessing.connection import wait

import pytest

from ctxaudit import CtxauditError
from ctxaudit.cli.workers import jobs_for, workers
from ctxaudit.formats.files import expand

# The command starts its workers before any thread, but here other tests have run first.
pytestmark = pytest.mark.filterwarnings("ignore:.*is multi-threaded:DeprecationWarning")


def test_only_a_large_job_takes_the_cores_by_default(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _process: {0, 1, 2}, raising=False)
    small, large = tmp_path / "small.jsonl", tmp_path / "large.jsonl"
    small.write_bytes(b"{}")
    large.write_bytes(bytes(5_000_000))
    assert jobs_for(expand([str(small)]), None) == 1
    assert jobs_for(expand([str(small)]), 2) == 2
    assert jobs_for(expand([str(tmp_path)]), None) == 3
    assert jobs_for(expand([str(large)]), 1) == 1
    assert jobs_for(expand([str(large), "-"]), 2) == 1


def test_a_killed_worker_is_one_line():
    with pytest.raises(CtxauditError, match="a worker was killed"), workers(2) as pool:
        pool.submit(os._exit, 1).result()


def test_workers_end_with_the_command():
    with suppress(KeyboardInterrupt), workers(2) as pool:
        pool.map(time.sleep, [60] * 6)
        running = active_children()
        raise KeyboardInterrupt
    assert running
    assert all(wait([worker.sentinel], 20) for worker in running)

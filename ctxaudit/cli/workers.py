"""Worker processes that end with the command."""

import gc
import os
import signal
from collections.abc import Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor
from contextlib import contextmanager

from ctxaudit.audit.trace.shares import LARGE_BYTES, is_pipe, size_of
from ctxaudit.context import CtxauditError
from ctxaudit.formats.files import File

_MOST_BY_DEFAULT = 8
"""Each worker takes up to 200 MB, and a container may see many more cores than it is allowed to use."""


def jobs_for(files: Sequence[File], asked: int | None) -> int:
    """Return how many workers should trace the files: as many as were asked for, or one a core if they are large."""
    if any(map(is_pipe, files)):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return asked or (min(cores, _MOST_BY_DEFAULT) if size_of(files) >= LARGE_BYTES else 1)


@contextmanager
def workers(jobs: int) -> Iterator[Executor | None]:
    """Yield a process pool, or None if this process is to do the work.

    Ctrl-C or an error stops every worker without a traceback.
    """
    if jobs == 1:
        yield None
        return
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import active_children

    others = set(active_children())
    try:
        pool = ProcessPoolExecutor(jobs, initializer=_prepare, initargs=(gc.get_threshold(),))
    except (NotImplementedError, OSError):  # Some sandboxes have no semaphores.
        yield None
        return
    with pool:
        try:
            yield pool
        except BrokenExecutor as error:
            raise CtxauditError("a worker was killed, perhaps for want of memory; try fewer --jobs") from error
        except BaseException:
            # Cancel the waiting jobs first, or the pool reports them as broken when its workers end.
            pool.shutdown(wait=False, cancel_futures=True)
            for worker in set(active_children()) - others:
                worker.terminate()
            raise


def _prepare(collection_thresholds: tuple[int, int, int]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(*collection_thresholds)

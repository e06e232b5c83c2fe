"""Dividing logs among workers.

A large log is split into parts that hold whole conversations. Every worker reads all of that log and keeps the
evidence that spans conversations, but it counts, checks and adds up only its own parts. Small logs go in batches.
The parts and batches depend on the logs alone, so the same sums are made in the same order for any number of workers.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ctxaudit.formats.files import File, Log

_PARTS = 4
"""Reading takes about a third of the time, and every worker repeats it, so more parts would gain little."""
LARGE_BYTES = 4_000_000
"""Less than this is traced sooner in one process, as workers take time to start."""
_BATCH_BYTES = 1_000_000
_PACKED_SUFFIXES, _PACKING = (".gz", ".bz2", ".xz"), 5


class Share(NamedTuple):
    """What one worker does: some parts of one log, or all of several small logs."""

    logs: list[Log]
    parts: int
    own: range
    size: int
    """About how many bytes its parts hold."""


def size_of(files: Iterable[File]) -> int:
    """Return about how many bytes the files hold once unpacked. A pipe or a missing file counts as empty."""
    size = 0
    for file in files:
        with suppress(OSError):
            size += Path(file.path).stat().st_size * (_PACKING if file.path.endswith(_PACKED_SUFFIXES) else 1)
    return size


def is_pipe(file: File) -> bool:
    """Return whether a file can be read only once, and only by this process."""
    return file.path == "-" or Path(file.path).is_fifo()


def shares_of(logs: Sequence[Log], workers: int) -> list[list[Share]]:
    """Return the shares of each large log and each batch. A log is split only if workers would otherwise wait."""
    batches = list(_batches(logs))
    total, shares = sum(size for _, size in batches), []
    for batch, size in batches:
        parts = _PARTS if size >= LARGE_BYTES and len(batch) == 1 and not any(map(is_pipe, batch[0].files)) else 1
        due = max(1, round(workers * size / (total or 1)))
        count = max(count for count in range(1, parts + 1) if count <= due and not parts % count)
        shares.append([Share(batch, parts, range(first, parts, count), size // count) for first in range(count)])
    return shares


def _batches(logs: Iterable[Log]) -> Iterator[tuple[list[Log], int]]:
    """Yield runs of logs with their size. To hand a worker each small log by itself would cost more than it saves."""
    batch, held = list[Log](), 0
    for log in logs:
        size = size_of(log.files)
        if batch and held + size > _BATCH_BYTES:
            yield batch, held
            batch, held = [], 0
        batch.append(log)
        held += size
    if batch:
        yield batch, held

"""The records of a log, each with its place."""

import heapq
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ctxaudit.context import InputError, Location
from ctxaudit.context.values import Object, as_objects, dig
from ctxaudit.formats.containers.common.recognise import members
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

Entries = Iterable[tuple[Location, Object]]
"""JSON objects, each after its place in the file."""

# This many records are held back for sorting. A log is written as calls end, so it is nearly in order already.
_SORT_WINDOW = 32


def inside(at: Location, *path: str | int) -> Location:
    return at._replace(path=(*at.path, *path))


def entries_under(value: Any, at: Location, *path: str) -> list[tuple[Location, Object]]:
    """Return the members of the list at `path` in a value, each after its place. `at` is the place of the value."""
    return [(inside(at, *path, index), member) for index, member in enumerate(as_objects(dig(value, *path)))]


def entries(documents: Iterable[Document], source: InputFile) -> Iterator[tuple[Location, Object]]:
    for line, value in documents:
        for path, member in members(value):
            if isinstance(member, dict):
                yield Location(source.name, line, path), member
            else:
                source.on_problem(source.error("a record that is not a JSON object", line))


def sections(source: InputFile, heading: re.Pattern[str]) -> list[tuple[Location, re.Match[str], list[str]]]:
    """Split a text log at each line that starts with a heading. Return each heading's place, match and later lines."""
    found: list[tuple[Location, re.Match[str], list[str]]] = []
    for line in source.lines():
        if match := heading.match(line):
            found.append((Location(source.name, source.line), match, []))
        elif found:
            found[-1][2].append(line.removesuffix("\n"))
    return found


def converted(
    found: Iterable[tuple[Location, Any]], convert: Callable[[Any, Location], LogRecord | None], source: InputFile
) -> Iterator[LogRecord]:
    """Yield the records that `convert` makes. It returns None to skip an entry, or raises `InputError`."""
    for at, entry in found:
        try:
            record = convert(entry, at)
        except InputError as problem:
            source.on_problem(problem)
        else:
            if record:
                yield record


def by_time(records: Iterable[LogRecord]) -> list[LogRecord]:
    """Return the records in time order if all have a time, and otherwise in the order given."""
    listed = list(records)
    return sorted(listed, key=start_seconds) if all(record.envelope.timestamp for record in listed) else listed


def streamed_by_time(records: Iterable[LogRecord]) -> Iterator[LogRecord]:
    """Yield the records in time order, for a log too large to hold."""
    waiting: list[tuple[float, int, LogRecord]] = []
    time = 0.0
    for number, record in enumerate(records):
        time = start_seconds(record) or time
        heapq.heappush(waiting, (time, number, record))
        if len(waiting) > _SORT_WINDOW:
            yield heapq.heappop(waiting)[2]
    yield from (record for _, _, record in sorted(waiting))


def start_seconds(record: LogRecord) -> float:
    return record.envelope.timestamp.timestamp() if record.envelope.timestamp else 0.0

"""Reading the calls of an input."""

import heapq
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import repeat
from operator import itemgetter
from typing import Any

import orjson
from msgspec.structs import replace

from ctxaudit.context import Call, InputError, Location
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.containers import records
from ctxaudit.formats.documents import STARTS_AS_JSON
from ctxaudit.formats.files import File, Log
from ctxaudit.formats.held_context import HeldContext, server_conversation
from ctxaudit.formats.limits import TOO_DEEP
from ctxaudit.formats.placement import Placement
from ctxaudit.formats.problems import HopelessError, Problems
from ctxaudit.formats.project import Project, ReadFile, read_from_disk
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.repeats import RepeatedRecords
from ctxaudit.formats.source import InputFile, OnProblem, open_source
from ctxaudit.settings import Settings

Input = str | bytes | os.PathLike[str] | Mapping[str, Any] | Sequence[Any]
"""A path (`-` for standard input), the content of such a file, or any value that it could hold as JSON."""

IN_MEMORY = "<request>"


def refuse(problem: InputError) -> None:
    raise problem


def read_calls(
    given: Input,
    settings: Settings,
    *,
    as_prompt: bool = False,
    on_problem: OnProblem = refuse,
    data: bytes | None = None,
) -> Iterator[Call]:
    """Yield the calls of one input, as they are read. With `data`, that is the content and `given` only its name.

    An input without any call raises `InputError`, with its first problem as the cause.
    """
    if (name := path_of(given)) is None:
        name, data = IN_MEMORY, _serialised(given)
    reader = LogReader(settings, on_problem, as_prompt=as_prompt, contents=None if data is None else {name: data})
    yield from reader.calls(Log([File(name, named=True)]))


_Timed = tuple[float, Call | None]
"""A time and a call. An entry without a call only tells the merge that the file has no earlier call left."""


class LogReader:
    """Reads the files of one log. `contents` stands in for the files that it names.

    `read_included` reads the files that templates include.
    """

    def __init__(
        self,
        settings: Settings,
        on_problem: OnProblem = refuse,
        *,
        as_prompt: bool = False,
        contents: Mapping[str, bytes] | None = None,
        read_included: ReadFile = read_from_disk,
    ) -> None:
        self.settings, self.on_problem = settings, on_problem
        self.repeats = RepeatedRecords()
        self.companions: list[str] = []
        """The sub-agents' transcripts that the files read so far refer to."""
        self._as_prompt, self._contents = as_prompt, contents or {}
        self._project = Project(settings, read_included)
        self._builder, self._held = CallBuilder(settings), HeldContext()

    def calls(self, log: Log) -> Iterator[Call]:
        """Yield each call once, numbered within its file.

        A file that the user named raises `InputError` if it cannot be read. For any other, that is one more problem.
        """
        for _, call in heapq.merge(*map(self._file, log.files, log.starts or repeat(0)), key=itemgetter(0)):
            if call:
                yield call

    def _file(self, file: File, start: float) -> Iterator[_Timed]:
        # The merge looks one item ahead. Entries with no call stop it opening a file or building a call early.
        yield start, None
        problems = Problems(self.on_problem)
        try:
            with open_source(file.path, problems.add, self._contents.get(file.path)) as source:
                source.project = self._project
                try:
                    yield from self._records(source, problems, start)
                except HopelessError:
                    problems.gave_up = True
                except RecursionError as error:
                    raise source.error(TOO_DEEP, source.line or None) from error
                if problems.held:
                    raise problems.held[0]
                if not problems.found_call:
                    raise source.error("no request found" if source.head.strip() else "the file is empty")
                problems.sum_up()
        except InputError as problem:
            if file.named:
                raise
            self.on_problem(problem)

    def _records(self, source: InputFile, problems: Problems, time: float) -> Iterator[_Timed]:
        number, placement, ready = 0, Placement(source), list[Call]()
        for record in records(source, as_prompt=self._as_prompt):
            while source.companions:
                self.companions.append(str(source.companions.pop(0)))
            if time and record.envelope.timestamp:
                time = record.envelope.timestamp.timestamp()
                yield time, None
            try:
                call, earlier_file = self._build(record)
            except InputError as problem:
                problems.add(problem)
                continue
            problems.note_call()
            placement.add(record, call)
            # A call has the same number whichever other files are read with its own.
            call.number = number = number + (earlier_file != source.name)
            if earlier_file is None:
                ready.append(call)
            # While the file may yet be refused, its calls are held back, unless other files' calls wait on their times.
            if time or not placement.in_doubt:
                yield from ((time, one) for one in ready)
                ready.clear()
        placement.require_most()
        yield from ((time, one) for one in ready)

    def _build(self, record: LogRecord) -> tuple[Call, str | None]:
        """Return the record's call, and the file that had it already, if any."""
        envelope = record.envelope
        envelope.conversation_id = envelope.conversation_id or server_conversation(record.body)
        if rebuilt := self._held.rebuilt(record):
            envelope.as_sent = False
        call = self._builder.build(replace(record, body=rebuilt) if rebuilt else record)
        earlier_file = self.repeats.earlier_file(record, call)
        if earlier_file is None:
            self._held.add(record)
        return call, earlier_file


def path_of(given: Input) -> str | None:
    """Return the path that an input names, or None if it is content. Text that looks like JSON may name a file."""
    if isinstance(given, os.PathLike):
        return os.fspath(given)
    if not isinstance(given, str):
        return None
    if STARTS_AS_JSON.match(given) or "\n" in given or "\0" in given:
        return given if os.path.lexists(given) else None
    return given


def json_text(value: Any) -> str:
    """Return a value, which may hold SDK objects or be JSON text already, as JSON text."""
    if isinstance(value, dict | list):
        # orjson is much quicker, but refuses lone surrogates, huge numbers and keys that are not strings.
        with suppress(orjson.JSONEncodeError):
            return orjson.dumps(value, default=_plain).decode()
    return _serialised(value).decode(errors="replace")


def _serialised(value: Any) -> bytes:
    """Return a value as the content of a file. With a copy, neither we nor its owner see the other's edits."""
    if isinstance(value, str | bytes):
        return value.encode(errors="surrogatepass") if isinstance(value, str) else value
    if value is None or isinstance(value, int | float):
        raise InputError(Location(IN_MEMORY), f"expected a request or a path, not {value!r}")
    try:
        return json.dumps(value, default=_plain).encode()
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(Location(IN_MEMORY), f"not JSON data: {error}") from error


def _plain(value: Any) -> Any:
    """Convert to JSON data the message objects and raw bytes that SDKs accept inside a body."""
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, bytes):
        from base64 import b64encode

        return b64encode(value).decode()
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"it holds a {type(value).__name__}")

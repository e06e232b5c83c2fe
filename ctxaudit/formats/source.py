"""An input as text: a file or standard input, compressed or not."""

import io
import json
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import IO, Any, cast

from ctxaudit.context import InputError, Location
from ctxaudit.context.errors import reason_for
from ctxaudit.formats.limits import (
    GZIP_ALLOWANCE,
    GZIP_LINE_ALLOWANCE,
    MAX_GZIP_LINES_A_BYTE,
    MAX_GZIP_RATIO,
    MAX_RECORD_CHARS,
    TOO_LONG,
)
from ctxaudit.formats.project import Project
from ctxaudit.formats.rotation import suffix_of

OnProblem = Callable[[InputError], None]
"""Takes a fault in one record, after which the rest is still read."""

STDIN = "<stdin>"
_HEAD_BYTES = 2**16
_LARGEST_SAMPLE = 1000
# The standard library's module for each kind of compressed file, by its first bytes.
_COMPRESSIONS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\xfd7zXZ\0": "lzma"}
_ZSTD, _ZIP = b"\x28\xb5\x2f\xfd", b"PK\x03\x04"
_CUT_SHORT = "the compressed data is cut short or damaged, so only its start is read"
_NOT_TEXT = "not UTF-8 or UTF-16 text; save it as UTF-8"


def ignore(problem: InputError) -> None:
    """Drops the problems of a first look at a file, which the real reading will report."""


class InputFile:
    """An open input, and where to report its bad records."""

    def __init__(self, name: str, stream: io.BufferedReader, on_problem: OnProblem, path: Path | None = None) -> None:
        self.name, self.stream, self.on_problem = name, stream, on_problem
        self.path = path
        """Set for a regular file, which a container may open again or look beside."""
        self.line = 0
        """How many lines have been read."""
        self.companions: list[Path] = []
        """The transcripts of sub-agents, which a container adds before it yields their parent's first record."""
        self.project: Project | None = None
        """What a prompt file needs to be rendered. It is not set for a first look at a file."""
        self.sample: list[Any] | None = []
        """The first values that were read, for `Placement` to measure. It sets this to None when it needs no more."""

    @cached_property
    def magic(self) -> bytes:
        """The first bytes, which stay in the stream."""
        return self.stream.peek(_HEAD_BYTES)[:_HEAD_BYTES]

    @cached_property
    def head(self) -> str:
        """The start of the text, by which a container knows its files."""
        return self.magic.decode(json.detect_encoding(self.magic), errors="ignore")

    @property
    def bytes_read(self) -> int:
        return cast(_Counted, self.stream.raw).size

    def add_to_sample(self, value: Any) -> None:
        if self.sample is not None and len(self.sample) < _LARGEST_SAMPLE:
            self.sample.append(value)

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @property
    def is_inspect_archive(self) -> bool:
        return self.magic.startswith(_ZIP) and (self.suffix == ".eval" or b"_journal/start.json" in self.magic)

    @cached_property
    def _text(self) -> io.TextIOWrapper:
        text = io.TextIOWrapper(self.stream, json.detect_encoding(self.magic), errors="surrogateescape")
        # Long lines are read three times as fast as with the default of 8 kB.
        text._CHUNK_SIZE = _HEAD_BYTES  # type: ignore[attr-defined]
        return text

    def lines(self) -> Iterator[str]:
        while line := self._text.readline(MAX_RECORD_CHARS + 1):
            self.line += 1
            if _is_whole(self._bounded(line)):
                yield line
            else:
                # A writer that was stopped inside a character spoils only its own line.
                self.on_problem(self.error(_NOT_TEXT, self.line))

    def rest(self) -> str:
        """Return all the text that has not been read yet."""
        text = self._bounded(self._text.read(MAX_RECORD_CHARS + 1))
        if not _is_whole(text):
            raise self.error(_NOT_TEXT)
        return text

    def _bounded(self, text: str) -> str:
        if len(text) > MAX_RECORD_CHARS:
            raise self.error(TOO_LONG, self.line or None)
        return text

    def error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(Location(self.name, line), cause)


def _is_whole(text: str) -> bool:
    """Return whether every byte was decoded."""
    try:
        return text.isascii() or bool(text.encode())
    except UnicodeEncodeError:
        return False


class _Counted(io.RawIOBase):
    """Counts the bytes read from a stream, and fills each read however slow a pipe is. It never closes the stream."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.size = stream, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self.size += size
        return size


class _Unpacked(_Counted):
    """Decompresses a file. Data that is cut short or damaged gives all that comes before the fault, and a problem."""

    def __init__(self, compression: str, source: InputFile, packed: _Counted) -> None:
        module = import_module(compression)
        super().__init__(module.open(source.stream))
        self._faults = EOFError, OSError, getattr(module, "LZMAError", zlib.error)
        self._source, self._packed, self._at, self._lines = source, packed, Location(source.name), 0
        self._ended = False
        self._fault: InputError | None = None

    def readinto(self, buffer: Any) -> int:
        size = 0
        # One large read would lose all that it had unpacked before a fault.
        while size < len(buffer) and not self._ended:
            try:
                piece = self._stream.read1(len(buffer) - size)
            except self._faults:
                piece, self._fault = b"", InputError(self._at, _CUT_SHORT)
            buffer[size : size + len(piece)] = piece
            size, self._ended = size + len(piece), not piece
        if self._fault and not size:
            fault, self._fault = self._fault, None
            self._source.on_problem(fault)
        self.size += size
        self._lines += bytes(buffer[:size]).count(b"\n")
        if self.size > max(GZIP_ALLOWANCE, MAX_GZIP_RATIO * self._packed.size):
            raise InputError(self._at, f"unpacks to more than {MAX_GZIP_RATIO} times its size; unpack it yourself")
        if self._lines > max(GZIP_LINE_ALLOWANCE, MAX_GZIP_LINES_A_BYTE * self._packed.size):
            raise InputError(self._at, "unpacks to millions of lines that hold next to nothing; unpack it yourself")
        return size


@contextmanager
def open_source(name: str, on_problem: OnProblem, data: bytes | None = None) -> Iterator[InputFile]:
    """Open `data` under that name if it is given, or else the named file, which is standard input for `-`."""
    at = Location(STDIN if name == "-" else name)
    with _as_input_errors(at), _opened(name, data) as raw:
        path = Path(name) if data is None and name != "-" and Path(name).is_file() else None
        packed = _Counted(raw)
        source = InputFile(at.file, io.BufferedReader(packed, _HEAD_BYTES), on_problem, path)
        if source.magic.startswith((_ZSTD, _ZIP)) and not source.is_inspect_archive:
            raise source.error("a zstd or zip archive; unpack it first")
        if compression := next((name for magic, name in _COMPRESSIONS.items() if re.match(magic, source.magic)), None):
            unpacked = _Unpacked(compression, source, packed)
            source = InputFile(at.file, io.BufferedReader(unpacked, _HEAD_BYTES), on_problem, path)
        yield source


def drained(name: str) -> bytes:
    """Return all that a pipe holds, unpacked, for a reader that needs it twice."""
    problems: list[InputError] = []
    with open_source(name, problems.append) as source:
        data = source.stream.read(MAX_RECORD_CHARS + 1)
        if len(data) > MAX_RECORD_CHARS:
            raise source.error(f"a pipe of more than {MAX_RECORD_CHARS >> 20} MB; save it as a file")
        if problems:
            raise problems[0]
        return data


def _opened(name: str, data: bytes | None) -> AbstractContextManager[IO[bytes]]:
    if data is None and name != "-":
        return Path(name).open("rb")
    return nullcontext(sys.stdin.buffer) if data is None and sys.stdin else io.BytesIO(data or b"")


@contextmanager
def _as_input_errors(at: Location) -> Iterator[None]:
    try:
        yield
    except UnicodeError as error:
        raise InputError(at, _NOT_TEXT) from error
    except OSError as error:
        raise InputError(at, reason_for(error)) from error

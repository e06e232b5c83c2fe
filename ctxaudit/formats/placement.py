"""Refuses a file if the calls read from it hold little of its text, which means that it was misread."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Call, Unknown
from ctxaudit.context.values import as_object, decoded
from ctxaudit.context.wording import words
from ctxaudit.formats.containers.common.shapes import WHAT_TO_DO, apparent_kind
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

# Logs also hold text that no model was sent, such as what the user was shown, so the bar is low.
_LEAST_SHARE = 0.1
_ALLOWANCE = 1000
"""This many characters may always be left over."""
_SHORTEST_PASSAGE, _HEAVIEST_PASSAGE = 12, 2000
"""A passage counts as at most this long, so that one large text that was never sent cannot get a file refused."""
_CHARS_A_TOKEN = 4
_ENOUGH_CHARS, _ENOUGH_CALLS = 200_000, 64


class Placement:
    """Compares the distinct text of a file's calls with that of the file, until there is no doubt about the reader."""

    def __init__(self, source: InputFile) -> None:
        self._source = source
        self._texts: set[str] = set()
        self._chars = self._calls = 0
        self._is_request = False
        """Whether the latest call is a request as it is sent, so that only other records can be left over."""

    def add(self, record: LogRecord, call: Call) -> None:
        if self._source.sample is None:
            return
        envelope = record.envelope
        names_model = envelope.as_sent and bool(as_object(record.body).keys() & {"model", "modelId"})
        # A body with a URL or a model is surely a request, and its dialect accounts for all of it. The exception is a
        # file's first top-level value, as an agent's saved session may name a model too.
        is_whole = (envelope.as_sent and envelope.url) or (names_model and (envelope.origin.path or self._calls))
        self._is_request = names_model and not _is_stored(call)
        if not is_whole:
            blocks = [*call.blocks(), *(call.reply.blocks if call.reply else ())]
            new = {block.text for block in blocks if not isinstance(block, Unknown)} - self._texts
            self._texts |= new
            self._chars, self._calls = self._chars + sum(map(len, new)), self._calls + 1
            if call.envelope.omitted:
                # The provider's count then stands in for what the reader left out.
                self._chars = max(self._chars, _CHARS_A_TOKEN * (call.usage.input or 0))
        if is_whole or self._chars >= _ENOUGH_CHARS or self._calls >= _ENOUGH_CALLS:
            self._source.sample, self._texts = None, set()

    @property
    def in_doubt(self) -> bool:
        """Whether the calls so far are small beside the part of the file that has been read."""
        return self._source.sample is not None and self._is_small_beside(self._source.bytes_read)

    def _is_small_beside(self, chars: int) -> bool:
        return self._chars < _LEAST_SHARE * chars and chars - self._chars > _ALLOWANCE

    def require_most(self) -> None:
        """Raise `InputError` if the calls hold only a small part of the file's text. Call it at the end of the file."""
        sample = self._source.sample
        if sample and self._calls and self.in_doubt and not (self._is_request and len(sample) == 1):
            chars = sum(min(len(passage), _HEAVIEST_PASSAGE) for passage in set(_passages(sample)))
            if self._is_small_beside(chars):
                cause = f"under {_LEAST_SHARE:.0%} of its text was understood, so a count would be far too low"
                raise self._source.error(f"{cause}; it seems to be {apparent_kind(sample[0])}; {WHAT_TO_DO}")


def _is_stored(call: Call) -> bool:
    """Return whether a body has an id or a time of its own, as a saved session does and no request."""
    names = (words(str(extra.path[0])) for extra in call.extras if isinstance(extra, Unknown) and len(extra.path) == 1)
    return any(name in (["id"], ["session", "id"]) or name[-1:] in (["at"], ["time"]) for name in names)


def _passages(values: Iterable[Any]) -> Iterator[str]:
    """Yield the strings that are text in some language, and not ids, paths or encoded data."""
    waiting = list(values)
    while waiting:
        value = decoded(waiting.pop())
        if isinstance(value, dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, str) and len(value) >= _SHORTEST_PASSAGE and (" " in value or not value.isascii()):
            yield value

"""The snapshots of the pytest plugin."""

from collections.abc import Iterator

from ctxaudit.context import Envelope, Location
from ctxaudit.formats.containers.common.http import is_other_work
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.snapshots.placeholders import without_noise
from ctxaudit.formats.snapshots.text import read_snapshot
from ctxaudit.formats.source import InputFile
from ctxaudit.formats.streams import whole_response


def read(source: InputFile) -> Iterator[LogRecord]:
    saved = read_snapshot(source)
    for line, call in zip(saved.lines, saved.calls, strict=True):
        if not is_other_work(call.url):
            envelope = Envelope(Location(source.name, line), url=call.url, test=saved.test, old_reply=call.old_reply)
            envelope.api_version = call.api_version
            response = whole_response(call.response)
            # The usage of an old reply is that of another request.
            yield LogRecord(call.request, envelope, response=without_noise(response) if call.old_reply else response)

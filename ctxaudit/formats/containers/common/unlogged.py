"""The sections that a log may leave out, and the calls that it logged without their messages."""

from collections.abc import Iterable, Iterator

from ctxaudit.context import Envelope, InputError, Reply, Section
from ctxaudit.context.wording import plural
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

DEFINITIONS = frozenset({Section.TOOLS, Section.OUTPUT_SCHEMA})
PREAMBLE = DEFINITIONS | {Section.SYSTEM}
EARLIER_TURNS = frozenset({Section.HISTORY, Section.TOOL_RESULTS, Section.RETRIEVED})
EVERYTHING = PREAMBLE | EARLIER_TURNS | {Section.CURRENT_USER}


def without_content(envelope: Envelope, reply: Reply | None, switch: str) -> LogRecord:
    """Return the record of a call whose messages were not logged. `switch` tells the user how to get them logged."""
    envelope.omitted, envelope.as_sent = EVERYTHING, False
    return LogRecord({"messages": []}, envelope, "traced", reply=reply, switch=switch)


def reporting_missing_content(records: Iterable[LogRecord], source: InputFile) -> Iterator[LogRecord]:
    """Pass the records on, and then report one problem for each reason why some had no content."""
    lacking: dict[str, list[int | None]] = {}
    for record in records:
        if record.switch:
            lacking.setdefault(record.switch, []).append(record.envelope.origin.line)
        yield record
    for switch, lines in lacking.items():
        source.on_problem(no_content(source, len(lines), switch, lines[0]))


def no_content(source: InputFile, calls: int, switch: str, line: int | None) -> InputError:
    return source.error(f"no messages were logged for {plural(calls, 'call')}; {switch}", line)

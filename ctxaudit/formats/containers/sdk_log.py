"""What OpenAI's and Anthropic's Python SDKs write under `OPENAI_LOG=debug` and `ANTHROPIC_LOG=debug`."""

import re
from collections.abc import Iterator

from ctxaudit.context import Envelope, Location
from ctxaudit.context.values import as_object, as_time
from ctxaudit.formats.containers.common.http import is_other_work
from ctxaudit.formats.containers.common.printed_values import printed_value_at
from ctxaudit.formats.containers.common.unlogged import no_content
from ctxaudit.formats.dialects.detect import detect, public_url
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_OPTIONS = "Request options: "
_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?")
_SENT = re.compile(r"Sending HTTP Request: POST (\S+)")
_REQUEST_ID = re.compile(r"request_id: (req[\w-]+)")
_SWITCH = "this version of the SDK logs no bodies, so run the program under `ctxaudit record`"


def read(source: InputFile) -> Iterator[LogRecord]:
    record, attempts, without_body, found = None, set[str](), 0, False
    for line in source.lines():
        if (start := line.find(_OPTIONS + "{")) >= 0:
            if record:
                yield record
            record = _request(line, start, attempts, source)
            found = found or record is not None
        elif "Building HTTP request: method=POST retries_taken=0" in line:
            without_body += 1
        elif record:
            _add_details(record.envelope, line)
    if record:
        yield record
    if without_body and not found:
        raise no_content(source, without_body, _SWITCH, None)


def _request(line: str, start: int, attempts: set[str], source: InputFile) -> LogRecord | None:
    printed = printed_value_at(line, start + len(_OPTIONS))
    if printed is None:
        source.on_problem(source.error("the request is cut short", source.line))
        return None
    options = as_object(printed.value)
    # A retry logs the request again, under the same key.
    key = str(options.get("idempotency_key") or source.line)
    if key in attempts or not as_object(options.get("json_data")):
        return None
    attempts.add(key)
    time = _TIME.search(line, 0, start)
    at = Location(source.name, source.line, ("json_data",))
    envelope = Envelope(at, url=public_url(options.get("url")), timestamp=as_time(time and time[0]))
    body = {**options["json_data"], **as_object(options.get("extra_json"))}
    return LogRecord(body, envelope) if detect(body) and not is_other_work(envelope.url) else None


def _add_details(envelope: Envelope, line: str) -> None:
    if (sent := _SENT.search(line)) and "://" not in (envelope.url or ""):
        envelope.url = public_url(sent[1])
    elif named := _REQUEST_ID.search(line):
        envelope.id = envelope.id or named[1]

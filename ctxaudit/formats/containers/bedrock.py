"""Amazon Bedrock's model invocation logs, from S3 or CloudWatch."""

from collections.abc import Iterable, Iterator

from ctxaudit.context import Envelope, InputError, Location
from ctxaudit.context.values import Object, as_object, as_str, as_text, as_time, decoded, dig
from ctxaudit.formats.containers.common.entries import converted, entries, inside, streamed_by_time
from ctxaudit.formats.containers.common.tracer_payloads import reply_with
from ctxaudit.formats.containers.common.unlogged import without_content
from ctxaudit.formats.dialects.detect import detect
from ctxaudit.formats.dialects.usage import read_usage
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_COUNTS = ("input", "output", "cacheReadInput", "cacheWriteInput")
_NOT_CHAT = ("embed", "rerank", "image", "canvas", "stability")
_BODY_ELSEWHERE = "Bedrock keeps a body of over 100 KB in a file of its own, at `inputBodyS3Path`: audit that file"
_SWITCH = "turn on `textDataDeliveryEnabled`"


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    return streamed_by_time(converted(entries(documents, source), _record, source))


def _record(log: Object, at: Location) -> LogRecord | None:
    if "modelId" not in log:
        raise InputError(at, "not a record of a Bedrock invocation log")
    model = as_text(log["modelId"]).rpartition("/")[2]
    if any(kind in model for kind in _NOT_CHAT):
        return None
    sent, received = as_object(log.get("input")), as_object(log.get("output"))
    envelope = Envelope(
        inside(at, "input", "inputBodyJson"),
        id=as_str(log.get("requestId")),
        model=model,
        provider="bedrock",
        timestamp=as_time(log.get("timestamp")),
        metadata=as_object(log.get("requestMetadata")) or None,
    )
    usage = read_usage({f"{name}Tokens": {**sent, **received}.get(f"{name}TokenCount") for name in _COUNTS})
    body = decoded(sent.get("inputBodyJson"))
    record = LogRecord(body, envelope, reply=reply_with(received.get("outputBodyJson"), usage))
    if not body:
        return without_content(envelope, record.reply, _BODY_ELSEWHERE if sent.get("inputBodyS3Path") else _SWITCH)
    if as_text(log.get("operation")).startswith("Converse"):
        record.dialect = "bedrock-converse"
    elif not detect(body) and (prompt := dig(body, "prompt") or dig(body, "inputText")):
        record.body, record.dialect = {**body, "prompt": prompt}, "openai-chat"
    return record

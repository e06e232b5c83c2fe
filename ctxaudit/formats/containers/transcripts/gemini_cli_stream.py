"""What `gemini --output-format stream-json` prints. It has usage only for the whole run."""

from itertools import groupby

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_str, as_text, dig
from ctxaudit.formats.containers.common.entries import Entries
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import AgentHistory, Transcript, transcript_reader


@transcript_reader("gemini-cli", "the output of Gemini CLI")
def read(entries: Entries, transcript: Transcript) -> None:
    thread = transcript.thread()
    for by_model, run in groupby(entries, key=lambda entry: _by_model(entry[1])):
        if by_model:
            _respond(thread, list(run))
            continue
        for _, event in run:
            kind, time = event.get("type"), event.get("timestamp")
            if kind == "init":
                thread = transcript.thread(conversation_id=as_str(event.get("session_id")))
                thread.use_model(event.get("model"), "google")
            elif kind == "message":
                thread.say("user", parts.text(event.get("content")), time)
            elif kind == "tool_result":
                output = event.get("output") or dig(event, "error", "message")
                thread.say("user", [parts.tool_result(event.get("tool_id"), output, failed="error" in event)], time)
            elif kind not in ("error", "result"):
                thread.unknown(kind, event)


def _by_model(event: Object) -> bool:
    return event.get("role") == "assistant" or event.get("type") == "tool_use"


def _respond(thread: AgentHistory, run: list[tuple[Location, Object]]) -> None:
    content = parts.text("".join(as_text(event.get("content")) for _, event in run))
    uses = [event for _, event in run if event.get("type") == "tool_use"]
    content += [parts.tool_call(use.get("tool_id"), use.get("tool_name"), use.get("parameters")) for use in uses]
    at, opening = run[0]
    thread.respond(at, content, opening.get("timestamp"))

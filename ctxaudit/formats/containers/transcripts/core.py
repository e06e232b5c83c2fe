"""Rebuilds the request behind each response of a transcript, from the messages that came before it."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any

from msgspec import Struct, field
from msgspec.structs import replace

from ctxaudit.context import Envelope, HarnessAddition, Location, Section
from ctxaudit.context.values import Object, as_str, as_text, as_time, dig, first
from ctxaudit.formats.containers.common.entries import Entries, entries
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS, EARLIER_TURNS
from ctxaudit.formats.containers.transcripts.parts import prose, text
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.documents import Document
from ctxaudit.formats.providers import provider_id
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_Fill = Callable[[Entries, "Transcript"], None]
_Read = Callable[[Iterable[Document], InputFile], Iterator[LogRecord]]

_MOST_NAMED = 3
_CLEARED = "[Old tool result content cleared]"


class HistoryNode(Struct, eq=False):
    """A message, linked to the one before it. Without an `item`, it marks the start of a history or a gap in one."""

    before: "HistoryNode | None" = None
    item: Object | None = None
    whole: bool = True
    """The file has all that came before it."""
    compacted: bool = False
    """No response has followed the latest compaction."""

    def then(self, *items: Object) -> "HistoryNode":
        """Return the end of a history that adds these messages to this one."""
        node = self
        for item in items:
            node = HistoryNode(node, item, node.whole, node.compacted)
        return node

    def backwards(self) -> Iterator[Object]:
        node: HistoryNode | None = self
        while node:
            yield from filter(None, [node.item])
            node = node.before

    def since(self, stop: "HistoryNode | None" = None) -> tuple[list[Object], bool]:
        """Return the messages after `stop` and up to this one, and whether `stop` is among those before it at all."""
        items: list[Object] = []
        node: HistoryNode | None = self
        while node and node is not stop:
            items += [node.item] if node.item else []
            node = node.before
        return items[::-1], node is not None


class LoggedResponse(Struct, eq=False):
    """One model call. A reader may go on adding to its `body` and `envelope` until the whole file is read."""

    sent: HistoryNode
    """The last message of its request."""
    preamble: Object
    """The fields of its request other than the messages."""
    envelope: Envelope
    dialect: str
    body: Object

    def took(self, start: Any, end: Any) -> None:
        """Set when the request was sent and when its response ended, if the two times are known and in order."""
        start, end = as_time(start), as_time(end)
        if start and end and start <= end:
            self.envelope.timestamp, self.envelope.latency = start, (end - start).total_seconds()


class Transcript:
    """The responses in one file, and an account of how much of the file was understood."""

    def __init__(self, source: InputFile, harness: str, title: str, dialect: str = "transcript") -> None:
        self.source, self.harness, self._title, self._dialect = source, harness, title, dialect
        self.responses: list[LoggedResponse] = []
        self.provenance: dict[str, HarnessAddition] = {}
        """What put each text into the requests, for the texts whose source the file shows."""
        self.placed = 0
        self.unknown: Counter[str] = Counter()

    def thread(self, **known: Any) -> "AgentHistory":
        """Start one agent's message list. `known` are the fields of `Envelope` that all its calls share."""
        envelope = Envelope(Location(self.source.name), harness=self.harness, as_sent=False, **known)
        envelope.trace_id = envelope.trace_id or envelope.conversation_id
        return AgentHistory(self, envelope, self._dialect)

    def named(self, said: Any, kind: str, name: Any = None) -> Any:
        """Note what put a text into the requests, and return the text."""
        if isinstance(said, str):
            self.provenance[said] = HarnessAddition(kind, as_str(name))
        return said

    def unknown_part(self, kind: Any, value: Any) -> list[Object]:
        """Return a part that the label counts and names as unknown, or nothing if the value holds no text."""
        said = list(prose(value))
        return [{"type": f"{self.harness}:{as_str(kind) or 'untyped'}", "text": "\n".join(said)}] if said else []

    def records(self) -> Iterator[LogRecord]:
        """Yield a record for each response. A file with none, or with more unknown than known entries, is refused."""
        if self.unknown.total() > self.placed:
            kinds = ", ".join(f"`{kind[:40]}`" for kind, _ in self.unknown.most_common(_MOST_NAMED))
            raise self.source.error(
                f"it looks like {self._title}, but most of its entries are of unknown kinds ({kinds}); "
                "upgrade ctxaudit, or capture the requests with `ctxaudit record`"
            )
        if not self.responses:
            raise self.source.error(f"{self._title} with no response from the model")
        # Each agent's history is extended on its own, as the calls of sub-agents may alternate.
        latest: dict[str | None, tuple[HistoryNode | None, list[Object]]] = {}
        for response in self.responses:
            previous, history = latest.get(response.envelope.conversation_id, (None, []))
            added, continues = response.sent.since(previous)
            history = (history if continues else []) + added
            latest[response.envelope.conversation_id] = response.sent, history
            body = {**response.preamble, dialect(response.dialect).list_key: history}
            yield LogRecord(body, response.envelope, response.dialect, response.body, provenance=self.provenance)


class AgentHistory(Struct, eq=False):
    """One agent's message list, as it stands at the point that the reader has reached."""

    transcript: Transcript
    envelope: Envelope
    """What the next call's envelope starts from."""
    dialect: str
    tip: HistoryNode = field(default_factory=HistoryNode)
    preamble: Object = field(default_factory=dict)
    unlogged: frozenset[Section] = DEFINITIONS | {Section.SYSTEM}
    """The sections that the file does not hold in full."""

    def append(self, item: Object) -> None:
        self.transcript.placed += 1
        self.tip = self.tip.then(item)

    def say(self, role: str, parts: Any, time: Any = None, name: Any = None) -> None:
        """Add a message that is not a response, unless it is empty. `name` is its id in the file."""
        if parts:
            self.append(message(role, parts, time, name))

    def unknown(self, kind: Any, entry: Any) -> None:
        """Account for an entry of a kind that the reader does not know. Any text in it may have been sent."""
        if parts := self.transcript.unknown_part(kind, entry):
            self.transcript.unknown[as_str(kind) or "untyped"] += 1
            self.tip = self.tip.then({"role": "user", "content": parts})

    def begin(self, at: Location, body: Object, time: Any = None, call_id: Any = None) -> LoggedResponse:
        """Note a call that was sent the messages so far, and answered with `body`."""
        envelope = replace(self.envelope, origin=at, id=as_str(call_id), timestamp=as_time(time))
        envelope.omitted = self.unlogged if self.tip.whole else self.unlogged | EARLIER_TURNS
        envelope.compacted = self.tip.compacted
        response = LoggedResponse(self.tip, self.preamble, envelope, self.dialect, body)
        self.transcript.responses.append(response)
        self.tip = HistoryNode(self.tip, whole=self.tip.whole)
        return response

    def respond(
        self, at: Location, parts: list[Any], time: Any = None, call_id: Any = None, usage: Any = None
    ) -> LoggedResponse:
        """Note a call, and add its answer to the messages. Parts that are later added to `parts` show in both."""
        response = self.begin(at, {"content": parts, "usage": usage}, time, call_id)
        self.append(message("assistant", parts, time, call_id))
        return response

    def use_model(self, model: Any, provider: Any = None) -> None:
        """Set the model and provider of the calls that follow, as far as they are given."""
        self.envelope.model = as_str(model) or self.envelope.model
        if spelling := as_str(provider):
            self.envelope.provider = provider_id(spelling)

    def messages(self) -> list[Object]:
        return self.tip.since()[0]

    def clear_results(self, call_ids: Container[str]) -> None:
        """Replace the results of these calls with the note that harnesses leave in place of an old result."""

        def cleared(part: Any) -> Any:
            is_due = dig(part, "type") == "tool_result" and as_text(first(part, "tool_use_id", "id")) in call_ids
            return {**part, "content": _CLEARED} if is_due else part

        items = [{**item, "content": list(map(cleared, text(item["content"])))} for item in self.messages()]
        self.tip = HistoryNode(whole=self.tip.whole, compacted=True).then(*items)

    def restart(self, items: Iterable[Object] = (), *, compacted: bool = True) -> None:
        """Replace the messages so far. `compacted` says that the harness shortened them on purpose."""
        self.tip = HistoryNode(compacted=compacted).then(*items)


def transcript_reader(harness: str, title: str, dialect: str = "transcript") -> Callable[[_Fill], _Read]:
    """Return a decorator that makes a container's `read` from a function that adds entries to a `Transcript`."""

    def decorate(fill: _Fill) -> _Read:
        def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
            transcript = Transcript(source, harness, title, dialect)
            fill(entries(documents, source), transcript)
            return transcript.records()

        return read

    return decorate


def message(role: str, parts: Any, time: Any = None, name: Any = None) -> Object:
    return {"role": role, "content": parts, "id": name, "timestamp": time}

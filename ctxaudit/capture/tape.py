"""The model calls of one test: recorded as they are made, or answered from a snapshot."""

import gc
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from threading import RLock
from typing import NamedTuple

from msgspec import Struct

from ctxaudit.capture.hook import HttpCall, HttpReply
from ctxaudit.capture.keys import without_keys
from ctxaudit.capture.records import model_request
from ctxaudit.context import CtxauditError, Envelope, InputError, Location, Role
from ctxaudit.context.values import Object, as_object, decoded, dumps
from ctxaudit.formats.calls import CallBuilder
from ctxaudit.formats.containers.common.http import RETRIED, is_other_work
from ctxaudit.formats.dialects.detect import public_url, read_url
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.snapshots.placeholders import Placeholders, Surroundings, without_noise
from ctxaudit.formats.snapshots.responses import saved_response, sent_response
from ctxaudit.formats.snapshots.text import SavedCall
from ctxaudit.settings import Settings

# The system chooses such a port anew for each server that a test starts.
_EPHEMERAL_PORT = re.compile(r"(?<=//)(localhost|127\.0\.0\.1|\[::1\]):[3-6]\d{4}\b")
_NO_ANSWER = (401, 402, 403, *RETRIED)
"""A reply with one of these statuses is about the key or the server, and says nothing about the request."""


def taped_request(call: HttpCall) -> Object | None:
    """Return the body of a call to a model, or of one for embeddings or a count, which a test needs answered too."""
    url, body = public_url(call.url) or "", as_object(decoded(call.body.decode(errors="replace")))
    return body if is_other_work(url) and ("model" in body or read_url(url).model) else model_request(call)


class _SentCall(Struct):
    """A call of this run, with its real values."""

    sent: HttpCall
    call: SavedCall
    is_over: bool = False
    place: int | None = None
    """The index of the recorded call that answered it."""


class _MatchKey(NamedTuple):
    """The parts by which a request is matched with a recorded one, with placeholders for what varies."""

    api: str | None
    whole: str
    question: frozenset[str]
    instructions: frozenset[str]
    values: Placeholders


class Tape:
    """Holds a snapshot's calls and those of this run, and pairs them. It may be used from several threads."""

    def __init__(self, recorded: Sequence[SavedCall], folders: Mapping[str, str]) -> None:
        self._recorded, self._folders = recorded, folders
        self._recorded_text = dumps([[call.request, call.response] for call in recorded])
        self._unused = {index: self._match_key(call) for index, call in enumerate(recorded)}
        self._sent: list[_SentCall] = []
        self._lock = RLock()

    def __len__(self) -> int:
        return len(self._sent)

    def start(self, sent: HttpCall, request: Object) -> _SentCall:
        url = _EPHEMERAL_PORT.sub(r"\1", public_url(sent.url) or "")
        entry = _SentCall(sent, SavedCall(url, request, api_version=sent.api_version))
        self._sent.append(entry)
        return entry

    def finish(self, sent: HttpCall, reply: HttpReply | None) -> None:
        """Store the reply to a call, if that was started on this tape."""
        with self._lock:
            waiting = (entry for entry in self._sent if not entry.is_over and entry.sent[:3] == sent[:3])
            if entry := next(waiting, None):
                entry.sent, entry.is_over = sent, True
                if reply:
                    entry.call = entry.call._replace(response=saved_response(reply.body), status=reply.status)

    def answer(self, sent: HttpCall, request: Object) -> HttpReply:
        """Return the recorded reply for a call, or raise `CtxauditError` if there is none."""
        with self._lock:
            entry = self.start(sent, request)
            entry.is_over, now = True, self._match_key(entry.call, sent)
            fitting = [index for index, old in self._unused.items() if old.api == now.api]
            if not fitting:
                why = "the rest are of another API" if self._unused else f"the snapshot has {len(self._recorded)}"
                raise CtxauditError(f"model call {len(self)} has no recorded reply, as {why}")
            # Of equally close calls, `max` gives the first: so an agent's steps are answered in their order.
            entry.place = max(fitting, key=lambda index: _similarity(now, self._unused[index]))
            old, recorded = self._unused.pop(entry.place), self._recorded[entry.place]
            response = now.values.restore(recorded.response, old.values)
            is_error = recorded.status >= 400
            content = response and sent_response(response, *(("", {}) if is_error else (sent.url, request)))
            if not content:
                raise CtxauditError(f"model call {len(self)} has no recorded reply of the kind that it asks for")
            # Where no key is set, the address of the server is often not set either.
            is_same_model = _model(entry.call) == _model(recorded)
            url = recorded.url if is_same_model else entry.call.url
            is_old = (
                recorded.old_reply or now.whole != old.whole or recorded.api_version not in (None, sent.api_version)
            )
            entry.call = SavedCall(url, request, response, recorded.status, is_old, sent.api_version)
            return HttpReply(recorded.status, *content)

    def calls(self) -> list[SavedCall]:
        """Return the calls as a snapshot keeps them. If they only repeat the recorded ones, those are returned."""
        if not all(entry.is_over for entry in self._sent):
            gc.collect()  # This ends the streams that the test abandoned.
        with self._lock:
            kept = [entry for index, entry in enumerate(self._sent) if not _is_retried(entry, self._sent[index + 1 :])]
        kept.sort(key=lambda entry: len(self._recorded) if entry.place is None else entry.place)
        values = self._placeholders(entry.call for entry in kept)
        calls = [_with_placeholders(entry.call, values, entry.sent) for entry in kept]
        is_same = sorted(map(self._normalised, calls)) == sorted(map(self._normalised, self._recorded))
        return list(self._recorded) if is_same else calls

    def _placeholders(self, calls: Iterable[SavedCall]) -> Placeholders:
        values = Placeholders(Surroundings(datetime.now(UTC), self._folders, self._recorded_text))
        for call in calls:
            values.learn(call.request)
            values.learn(call.response, is_response=True)
        return values

    def _normalised(self, call: SavedCall) -> str:
        """Return a call as text that is the same in whichever order parallel calls were made."""
        values = self._placeholders([call])
        bodies = [without_noise(values.hide(body)) for body in (call.request, call.response)]
        return dumps([call.url, call.api_version, call.status, call.old_reply, *bodies])

    def _match_key(self, call: SavedCall, sent: HttpCall | None = None) -> _MatchKey:
        values = self._placeholders([call._replace(response=None)])
        request = _with_placeholders(call, values, sent).request
        # Whether the reply is streamed makes no difference to it.
        asked = {field: value for field, value in request.items() if not field.startswith("stream")}
        whole = dumps([_model(call), sorted(without_noise(asked).items())])
        api, question, instructions = call.url.rpartition("/")[2], whole, ""
        if not is_other_work(call.url):
            api, question, instructions = _api_question_and_instructions(call.url, request)
        return _MatchKey(api, whole, frozenset(question.split()), frozenset(instructions.split()), values)


def why_unanswered(calls: Sequence[SavedCall]) -> str | None:
    """Return why these calls are not worth keeping, or None if the model answered them all."""
    for number, call in enumerate(calls, 1):
        if call.status in _NO_ANSWER:
            return f"model call {number} failed with status {call.status}"
        if call.response is None:
            return f"model call {number} got no reply that a snapshot can hold"
    return None


def _api_question_and_instructions(url: str, request: Object) -> tuple[str, str, str]:
    """Return the dialect of a request, its question, and its system prompt with the names of its tools."""
    try:
        call = CallBuilder(Settings()).build(LogRecord(request, Envelope(Location(url), url=url)))
    except InputError:
        return "", dumps(request), ""
    prompts = [message.text for message in call.messages if message.role is Role.SYSTEM]
    instructions = " ".join([*prompts, *(tool.name or "" for tool in call.tools)])
    return call.api, call.current_turn.text if call.current_turn else "", instructions


def _model(call: SavedCall) -> object:
    return read_url(call.url).model or call.request.get("model")


def _similarity(now: _MatchKey, old: _MatchKey) -> tuple[bool, float]:
    pairs = (now.question, old.question), (now.instructions, old.instructions)
    return now.whole == old.whole, sum(len(one & other) / len(one | other) for one, other in pairs if one | other)


def _is_retried(entry: _SentCall, later: Sequence[_SentCall]) -> bool:
    return bool(why_unanswered([entry.call])) and any(other.sent.body == entry.sent.body for other in later)


def _with_placeholders(call: SavedCall, values: Placeholders, sent: HttpCall | None) -> SavedCall:
    """Return a call with placeholders, and without the keys that it was sent with."""
    # `without_keys` takes only objects, and the response may be a list of events.
    is_whole = isinstance(call.response, dict)
    record = values.hide({"request": call.request, "response": call.response if is_whole else {"": call.response}})
    record["url"] = call.url
    if sent:
        record = without_keys(record, sent.url, sent.credentials)
    response = record["response"] if is_whole else record["response"][""]
    return call._replace(url=record["url"], request=record["request"], response=response)

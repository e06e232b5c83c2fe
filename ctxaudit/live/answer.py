"""A request to send to a model, and the model's answer."""

import json
import re
from http import HTTPStatus
from typing import Literal, NamedTuple

from msgspec import Struct

from ctxaudit.context import Reasoning, Reply, Text, ToolCall, Usage
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import Object, decoded

Status = Literal["ok", "cut", "refused", "too-long", "failed"]

SHORT_ANSWER = 64
_REFUSALS = {"refusal", "content_filter", "safety", "recitation", "blocklist", "prohibited_content", "spii"}
_TOO_LONG = re.compile(
    r"context[ _](length|size|window|limit)|too long|too large for|too many tokens|max.model.len|reduce the length"
    r"|(input|prompt) (length|tokens?)( count)?( \(\d+\))? exceed|tokens? (limit )?exceeded|maximum (model|prompt) len",
    re.IGNORECASE,
)
_STATED_LIMIT = re.compile(
    r"(?:(?:context|model|prompt) (?:length|size|window)(?: is| of)?(?: only)?|tokens allowed|this model is|at most"
    r"|(?:tokens|\d) >|model with) \(?(\d[\d,]{1,11})"
)


class Ask(NamedTuple):
    """A request to send, with what is needed to price it and to interpret a refusal."""

    body: Object
    tokens: int
    """The size of the body by ctxaudit's own count."""
    shared: int = 0
    """The tokens of the prefix that it shares with the other requests of its group."""
    repeat: int = 0
    """A number that tells deliberate repeats apart, so that each is sent and saved."""
    room: int = SHORT_ANSWER
    """The most output tokens to allow."""
    needs_text: bool = True
    """False if the token count may be enough, in which case no extra room for thinking is paid for."""
    tests_size: bool = False
    """True if it differs only in size from a request that was answered, so that any refusal means "too long"."""
    keeps_temperature: bool = False
    """True to send the body's own temperature, or none, in place of 0."""


class Answer(Struct, frozen=True, omit_defaults=True):
    """The outcome of a call, with secrets masked so that it can be saved. Only an `ok` answer is scored."""

    status: Status
    text: str = ""
    """What the model said, or else the server's complaint."""
    calls: tuple[str, ...] = ()
    """The tool calls that it asked for, as `name(arguments)`. Nothing runs them."""
    usage: Usage = Usage()
    thought: bool = False

    @property
    def reply(self) -> Reply:
        """The text and the tool calls, as the blocks that they came from."""
        asked = (call.removesuffix(")").partition("(") for call in self.calls)
        calls = [ToolCall(text, name=name, arguments=decoded(text)) for name, _, text in asked]
        return Reply([Text(self.text), *calls], self.usage)

    @property
    def ran_out_thinking(self) -> bool:
        """Whether thinking used up the output limit. Most APIs hide it, so a cut reply with no text counts too."""
        return self.status == "cut" and (self.thought or not self.text)

    @property
    def stated_limit(self) -> int | None:
        """The size of the window, if the server refused the request and its message gives one."""
        found = _STATED_LIMIT.search(self.text) if self.status == "too-long" else None
        return int(found[1].replace(",", "")) if found else None


def answer_of(reply: Reply, blocked: bool) -> Answer:
    """Return the answer in a model's reply. `blocked` says that it is a refusal, whatever its stop reason."""
    thinking, closed, text = reply.text.rpartition("</think>")
    if not closed and text.lstrip().startswith("<think>"):
        thinking, text = text, ""
    asked = (block for block in reply.blocks if isinstance(block, ToolCall))
    calls = tuple(mask(f"{call.name}({json.dumps(call.arguments, sort_keys=True)})") for call in asked)
    status: Status = "ok"
    if blocked or (reply.stop_reason or "").lower() in _REFUSALS:
        status = "refused"
    elif reply.was_cut:
        status = "cut"
    elif not text.strip() and not calls:
        status = "failed"
    thought = bool(thinking) or any(isinstance(block, Reasoning) for block in reply.blocks)
    return Answer(status, mask(text.strip()).encode(errors="replace").decode(), calls, reply.usage, thought)


def is_too_long(status: int, complaint: str) -> bool:
    """Return whether an error says that the request exceeds the window, and not a rate limit on tokens."""
    return status != HTTPStatus.TOO_MANY_REQUESTS and bool(_TOO_LONG.search(complaint))

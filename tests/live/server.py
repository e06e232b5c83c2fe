"""A scripted model behind a real loopback server, which speaks each API. It uses none of the product's readers."""

import json
import re
import threading
from collections import deque
from functools import lru_cache
from random import Random
from typing import NamedTuple

from tests.loopback import Handler, LoopbackServer


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict

    @property
    def messages(self):
        """The text of the system prompt and of each message."""
        system = [self.body[key] for key in ("system", "instructions", "systemInstruction") if key in self.body]
        listed = self.body.get("messages") or self.body.get("input") or self.body.get("contents")
        return [" ".join(_strings(item)) for item in (*system, *listed)]


class Raw(NamedTuple):
    """A reply exactly as given. With no status, the connection is dropped."""

    status: int | None
    body: object = ""
    headers: tuple = ()


class Said(NamedTuple):
    text: str
    stop: str = "stop"
    call: dict | None = None


def _strings(value):
    if isinstance(value, dict):
        if "response" in value:
            return [json.dumps(value["response"])]
        skipped = ("role", "type", "id", "call_id", "tool_call_id", "tool_use_id", "cache_control")
        return [text for key, inner in value.items() if key not in skipped for text in _strings(inner)]
    return [text for inner in value for text in _strings(inner)] if isinstance(value, list) else [str(value or "")]


def tokens(text):
    return re.findall(r"\w+|[^\w\s]", text)


def size(messages):
    return sum(map(_size, messages))


@lru_cache(256)
def _size(message):
    return len(tokens(message)) + 3


def reader(chance=lambda depth: 1, seed=0):
    """A model that finds the last statement of what is asked, with a chance that depends on its depth."""

    def answer(messages):
        text, asked = " ".join(messages[:-1]), re.search(r"What is the (?:current )?(.+?)\?", messages[-1])
        found = asked and list(re.finditer(asked[1].replace(" ", "[ _]") + r'_*(?: is|":) ?"?(\d{4})', text))
        if not found:
            return "I do not know."
        is_short = len(text) < 300
        lucky = Random(f"{seed} {text} {asked[1]}").random() < chance(found[-1].start() / len(text))
        return found[-1][1] if is_short or lucky else "I do not know."

    return answer


def _reply(path, said, used, cached):
    text, stop, call = said
    if path.endswith("/messages"):
        usage = {"input_tokens": used - cached, "cache_read_input_tokens": cached, "output_tokens": 2}
        content = [{"type": "text", "text": text}]
        named = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m"}
        return {**named, "content": content, "stop_reason": "end_turn", "usage": usage}
    if path.endswith("/responses"):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = [{"id": "msg_1", "type": "message", "role": "assistant", "status": "completed", "content": content}]
        return {"id": "r", "status": "completed", "output": output, "usage": {"input_tokens": used, "output_tokens": 2}}
    if path.endswith(":generateContent"):
        candidate = {"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}
        return {"candidates": [candidate], "usageMetadata": {"promptTokenCount": used, "candidatesTokenCount": 2}}
    message = {
        "role": "assistant",
        "content": text,
        **({"tool_calls": [{"id": "c", "function": call}]} if call else {}),
    }
    if path.endswith("/api/chat"):
        return {"message": message, "done": True, "done_reason": stop, "prompt_eval_count": used, "eval_count": 2}
    usage = {"prompt_tokens": used, "completion_tokens": 2, "prompt_tokens_details": {"cached_tokens": cached}}
    return {"choices": [{"index": 0, "message": message, "finish_reason": stop}], "usage": usage if used else None}


class Server(LoopbackServer):
    def __init__(self):
        self.requests = []
        self.model = reader()
        self.cut = lambda messages: messages
        """What the model gets to see, or a `Raw` refusal."""
        self.intercept = lambda request: None
        self.script = deque()
        """Replies that go out before any other."""
        self.count = lambda sent, seen: size(seen)
        """The tokens that it reports."""
        self.at_once = self.most_at_once = 0
        self.closing = threading.Event()
        self._last, self._lock = [], threading.Lock()
        super().__init__(_Handler)

    def close(self):
        self.closing.set()
        super().close()

    def handle_error(self, *_):
        """A client that timed out has hung up."""

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            self.at_once += 1
            self.most_at_once = max(self.most_at_once, self.at_once)
        try:
            return (self.script.popleft() if self.script else self.intercept(request)) or self._answer(request)
        finally:
            with self._lock:
                self.at_once -= 1

    def _answer(self, request):
        seen = self.cut(request.messages)
        said = seen if isinstance(seen, Raw) else self.model(seen)
        if isinstance(said, Raw):
            return said
        # The cache holds the last prompt only, as a local server's does.
        pairs = list(zip(seen, self._last, strict=False))
        same = next((index for index, (new, old) in enumerate(pairs) if new != old), len(pairs))
        self._last = seen
        said = said if isinstance(said, Said) else Said(said)
        return Raw(200, _reply(request.path, said, self.count(request.messages, seen), size(seen[:same])))


class _Handler(Handler):
    def post(self, content):
        body = json.loads(content)
        reply = self.server.respond(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        if reply.status is None:
            self.close_connection = True
            return
        data = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.reply(reply.status, data, reply.headers)

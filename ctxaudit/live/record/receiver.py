"""Shows an observer the calls of child processes, which `startup/sitecustomize.py` sends from inside each."""

import os
import secrets
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from socketserver import StreamRequestHandler, ThreadingTCPServer
from threading import Thread
from typing import Literal

import msgspec

from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply
from ctxaudit.capture.log import append_record
from ctxaudit.capture.records import native_record
from ctxaudit.context import CtxauditError
from ctxaudit.context.values import dumps
from ctxaudit.live.addresses import LOOPBACK

_STARTUP_FOLDER = Path(__file__).with_name("startup")
_POLL_SECONDS = 0.02


class _Message(msgspec.Struct):
    password: str
    sent: float
    """In seconds since the epoch."""
    event: Literal["started", "before", "before_other", "after"]
    """Either that the process has started, or the name of the observer's method."""
    url: str = ""
    call: HttpCall | None = None
    reply: HttpReply | None = None


class Receiver(ThreadingTCPServer):
    """Listens on loopback. Each side proves itself with a random word that only the children's environment holds."""

    request_queue_size = 1024

    def __init__(self, observer: HttpObserver) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.greeting, self.password = secrets.token_hex(16), secrets.token_hex(16)
        self.saw_python = False
        self._observer = observer

    def variables(self, log: Path | None = None) -> dict[str, str]:
        """Return the environment variables that make a Python program, and any that it starts, send calls here.

        With a `log`, a program reports each call once it has ended, and writes it there if this server is gone.
        Without one, it also asks before each call, which the observer may answer or refuse.
        """
        # The program's environment may be another Python's, so the late writer is given this one's import path.
        code = f"import sys; sys.path[:] = {sys.path!r}; from {__name__} import write_late_call; write_late_call()"
        contact = {
            "address": self.server_address,
            "greeting": self.greeting,
            "password": self.password,
            "late_writer": log and [sys.executable, "-I", "-c", code, str(log.absolute())],
        }
        python_path = filter(None, [str(_STARTUP_FOLDER), os.environ.get("PYTHONPATH")])
        return {"CTXAUDIT_RECORDER": dumps(contact), "PYTHONPATH": os.pathsep.join(python_path)}

    def decide(self, message: _Message) -> HttpReply | str | None:
        """Pass a message to the observer. Return its reply to the call, its reason for refusing it, or None."""
        self.saw_python = True
        decision: object = None
        if message.event == "before_other":
            decision = self._observer.before_other(message.url)
        elif message.call and message.event == "before":
            decision = self._observer.before(message.call)
        elif message.call:
            self._observer.after(message.call, message.reply)
        return decision if isinstance(decision, HttpReply | None) else str(decision)


class _Handler(StreamRequestHandler):
    server: Receiver
    timeout = 30

    def handle(self) -> None:
        # A program can be killed at any point, and any other may connect to the port.
        with suppress(OSError, msgspec.DecodeError):
            self.wfile.write(self.server.greeting.encode())
            message = msgspec.json.decode(self.rfile.readline(), type=_Message)
            if secrets.compare_digest(message.password.encode(), self.server.password.encode()):
                self.wfile.write(msgspec.json.encode(self.server.decide(message)) + b"\n")


@contextmanager
def receiving(observer: HttpObserver) -> Iterator[Receiver]:
    """Serve from a background thread. The sending program waits until the observer returns."""
    with Receiver(observer) as receiver:
        Thread(target=receiver.serve_forever, args=(_POLL_SECONDS,), daemon=True).start()
        try:
            yield receiver
        finally:
            receiver.shutdown()


def write_late_call() -> None:
    """Append the call on standard input to the log named in the arguments, for a program whose recorder has ended."""
    message = msgspec.json.decode(sys.stdin.buffer.read(), type=_Message)
    if message.call and (record := native_record(message.call, message.reply, ended=message.sent)):
        try:
            append_record(Path(sys.argv[1]), record)
        except CtxauditError as error:
            sys.exit(f"ctxaudit: a call was passed on but not recorded: {error}")

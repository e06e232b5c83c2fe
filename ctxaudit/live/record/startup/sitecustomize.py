"""Python runs this as it starts, because `ctxaudit record` or the pytest plugin puts its folder first on PYTHONPATH.

It installs the hook, and sends each call to `live/record/receiver.py`. Like the hook, it uses only the standard
library and keeps to Python 3.9, because ctxaudit need not be installed where the program runs.
"""

from __future__ import annotations

import json
import os
import socket
import sys
import time
from binascii import a2b_base64, b2a_base64
from contextlib import suppress
from importlib import import_module
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any

_FOLDER = Path(__file__).parent
_TIMEOUT_SECONDS = 30


class Sender:
    """An observer for the hook, which passes each event to the receiver and waits for its decision."""

    def __init__(self, receiver: dict[str, Any], hook: Any) -> None:
        self._receiver, self._hook = receiver, hook
        self._late_writer = receiver["late_writer"]
        """The command that logs a call once the receiver is gone. Without one, the receiver has to allow each call."""

    def start(self) -> None:
        self._hook.install(self)
        if self._late_writer:
            self._send(self._message("started"))

    def before(self, call: object) -> object:
        if self._late_writer:
            return None
        answer = self._send(self._message("before", call=call))
        return self._decision(answer) if answer else RuntimeError("ctxaudit: the test run is over; it was not sent")

    def before_other(self, url: str) -> object:
        answer = self._send(self._message("before_other", url=url))
        return self._decision(answer) if answer else None

    def after(self, call: object, reply: object) -> None:
        message = self._message("after", call=call, reply=reply)
        if not self._send(message) and self._late_writer:
            import subprocess

            subprocess.run(self._late_writer, input=message, check=True)

    def _message(self, event: str, **fields: object) -> bytes:
        message = {"password": self._receiver["password"], "sent": time.time(), "event": event, **fields}
        return json.dumps(message, default=_as_json).encode() + b"\n"

    def _send(self, message: bytes) -> bytes:
        """Return the receiver's answer, or nothing if it is gone."""
        greeting = self._receiver["greeting"].encode()
        with suppress(Exception), socket.socket() as connection:
            connection.settimeout(_TIMEOUT_SECONDS)
            connection.connect(tuple(self._receiver["address"]))
            with connection.makefile("rb") as incoming:
                # Once the receiver has ended, another program may have its port.
                if incoming.read(len(greeting)) == greeting:
                    connection.sendall(message)
                    return incoming.readline()
        return b""

    def _decision(self, answer: bytes) -> object:
        """Return what `Receiver.decide` gave in the form that the hook takes: a reply, an exception or None."""
        decision = json.loads(answer)
        if isinstance(decision, list):
            status, body, content_type = decision
            return self._hook.HttpReply(status, a2b_base64(body), content_type)
        return decision and RuntimeError(decision)


def _as_json(value: Any) -> object:
    return b2a_base64(value, newline=False).decode() if isinstance(value, bytes) else list(value)


def _load_hook() -> Any:
    """Load `ctxaudit.capture.hook` under another name, which leaves the program free to import its own ctxaudit."""
    spec: Any = spec_from_file_location("_ctxaudit_hook", _FOLDER.parents[2] / "capture" / "hook" / "__init__.py")
    hook = sys.modules[spec.name] = module_from_spec(spec)
    spec.loader.exec_module(hook)
    return hook


def _run_hidden_sitecustomize() -> None:
    """Import the `sitecustomize` that Python would have found without this one, if there is one."""
    sys.path[:] = [entry for entry in sys.path if Path(entry) != _FOLDER]
    this = sys.modules.pop(__name__)
    try:
        import_module(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


try:
    if receiver := os.environ.get("CTXAUDIT_RECORDER"):
        Sender(json.loads(receiver), _load_hook()).start()
finally:
    _run_hidden_sitecustomize()

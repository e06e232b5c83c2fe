"""The record that a container yields for each call."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct

from ctxaudit.context import Envelope, HarnessAddition, Reply


class LogRecord(Struct):
    """A request body, with what its log says around it."""

    body: Any
    envelope: Envelope
    dialect: str | None = None
    """Detected from the URL and the body, unless the container knows."""
    response: Any = None
    """A response body in the same dialect."""
    reply: Reply | None = None
    """Given in place of `response`, where the log has a form of its own."""
    failed: bool = False
    """The server answered with an error on which clients try again."""
    switch: str | None = None
    """For a call that was logged without its content: the setting that makes the logger include it."""
    provenance: Mapping[str, HarnessAddition] | None = None
    """What added each text of the messages, for the texts whose source the log shows."""

"""The options that some servers refuse, and how to change a body so that they take it."""

from collections.abc import Callable
from typing import NamedTuple

from ctxaudit.context.values import Object, without
from ctxaudit.formats.dialects.base import Dialect, with_value


class Workaround(NamedTuple):
    complaint: str
    """A pattern for the server's error."""
    change: Callable[[Object, Dialect], Object]
    note: str = ""
    """What the report says of the change, if it may affect the answers."""


RENAME_OUTPUT_LIMIT = Workaround(
    "max_completion_tokens",
    lambda body, _: with_value(without(body, "max_tokens"), ("max_completion_tokens",), body.get("max_tokens")),
)
WORKAROUNDS = (
    RENAME_OUTPUT_LIMIT,
    Workaround(
        "temperature",
        lambda body, api: with_value(body, api.temperature_path, None),
        "The model refuses temperature 0, so it ran at its default.",
    ),
    Workaround(
        "not support (tool|function)|tools? (use |calling )?(is|are) not supported|tool.choice.* requires",
        lambda body, api: without(body, "tools", *api.tool_option_keys),
        "The server takes no tool definitions for this model, so they were left out.",
    ),
    Workaround("tool.choice", lambda body, _: without(body, "tool_choice"), "The server refuses this `tool_choice`."),
)

"""The options of a run: where its calls go, what they may cost, and where their answers are saved.

`check` takes these on every run, so this module must not import an HTTP client.
"""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ctxaudit.live.spending import SpendingLimit
from ctxaudit.settings.endpoints import Api

DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT = 4, 300


class EndpointChoice(NamedTuple):
    """The options with which the user chose an endpoint."""

    endpoint: str | None = None
    """The name of an endpoint in the settings."""
    base_url: str | None = None
    api: Api | None = None
    key_env: str | None = None
    concurrency: int | None = None
    timeout: float | None = None
    model: str | None = None


class RunOptions(NamedTuple):
    choice: EndpointChoice
    limit: SpendingLimit
    run: Path | None
    """The file that keeps the answers, if the user named one."""
    tell: Callable[[str], None] = lambda _: None
    """Shows the user a message about saved answers."""

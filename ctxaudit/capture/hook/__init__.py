"""One hook under the HTTP clients that the vendors' SDKs use.

`record` loads this package by its path into programs that have no ctxaudit, and may run on an older Python. So it
imports only the standard library, refers to its own modules relatively, and keeps to Python 3.9. That rules out a
patching library too, which would hide the program's own version of it.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

from . import aiohttp_sessions, httpx_clients, urllib3_pools
from .exchange import HttpCall, HttpObserver, HttpReply, add_observer
from .imports import when_imported

__all__ = ["HttpCall", "HttpObserver", "HttpReply", "install"]


def install(observer: HttpObserver, client: object = None) -> Callable[[], None]:
    """Show the process's calls to `observer`, and return a function that removes it.

    With `client`, which is an httpx or httpx2 client or an aiohttp session, it sees only that client's calls.
    """
    _patch_clients()
    return add_observer(observer, client)


@cache
def _patch_clients() -> None:
    """Patch each client once, and never undo it, because another library may have wrapped the patch since."""
    when_imported(
        {
            "httpx": httpx_clients.patch,
            "httpx2": httpx_clients.patch,
            "urllib3": urllib3_pools.patch,
            "aiohttp": aiohttp_sessions.patch,
        }
    )

"""Running a coroutine from synchronous code."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from anyio.from_thread import start_blocking_portal

T = TypeVar("T")


def wait_for(work: Coroutine[Any, Any, T]) -> T:
    """Return the coroutine's result. Unlike `asyncio.run`, this works inside a running loop, as in a notebook."""
    if not _is_in_loop():
        return asyncio.run(work)
    # The portal runs a loop on another thread, and cancels the work on Ctrl-C, so that no further call is paid for.
    with start_blocking_portal() as portal:
        result: T = portal.call(lambda: work)
    return result


def _is_in_loop() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True

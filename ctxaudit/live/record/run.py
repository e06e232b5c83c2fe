"""The two ways to record: around a program, and as a standing proxy."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from importlib.util import find_spec
from typing import NamedTuple

import httpx

from ctxaudit.capture.hook import HttpCall, HttpObserver, HttpReply
from ctxaudit.capture.records import prompts_a_model
from ctxaudit.context import CtxauditError
from ctxaudit.live.record.program import loopback_exemption, run_program, wait_until_stopped
from ctxaudit.live.record.receiver import receiving
from ctxaudit.live.record.recorder import Recorder
from ctxaudit.live.record.routes import Route


class ProgramRun(NamedTuple):
    exit_code: int
    saw_python: bool
    """Whether any Python process loaded the hook."""


class _UnproxiedCalls(HttpObserver):
    """Gives the recorder the calls of Python processes, except for those that the proxy records."""

    def __init__(self, recorder: Recorder, proxies: Sequence[httpx.URL]) -> None:
        self._recorder = recorder
        self._proxied = tuple(f"http://{address.host}:{address.port}/" for address in proxies)

    def before_other(self, url: str) -> None:
        if prompts_a_model(url) and not url.startswith(self._proxied):
            self._recorder.fail("its body is compressed or streamed; --route records such calls")

    def after(self, call: HttpCall, reply: HttpReply | None) -> None:
        if not call.url.startswith(self._proxied):
            self._recorder.add(call, reply)


def record_program(command: Sequence[str], routes: Sequence[Route], recorder: Recorder) -> ProgramRun:
    """Run a command, and record the calls of its Python processes and those that it sends by the routes."""
    with _proxy(routes, recorder) as addresses, receiving(_UnproxiedCalls(recorder, addresses)) as receiver:
        variables = receiver.variables(recorder.path) | (loopback_exemption() if routes else {})
        variables |= {str(route.variable): str(address) for route, address in zip(routes, addresses, strict=True)}
        exit_code = run_program(command, variables)
    return ProgramRun(exit_code, receiver.saw_python)


def record_upstream(route: Route, port: int, recorder: Recorder, on_ready: Callable[[httpx.URL], None]) -> None:
    """Forward to one upstream until a signal says to stop. `on_ready` is given the proxy's address."""
    with _proxy([route], recorder, port) as (address,):
        wait_until_stopped(lambda: on_ready(address))


def _proxy(routes: Sequence[Route], recorder: Recorder, port: int = 0) -> AbstractContextManager[list[httpx.URL]]:
    if not routes:
        return nullcontext([])
    if not find_spec("aiohttp"):
        raise CtxauditError("the proxy needs the `record` extra: pip install aiohttp 'httpx[brotli,zstd]'")
    from ctxaudit.live.record.proxy import serving

    return serving(routes, recorder.add, port)

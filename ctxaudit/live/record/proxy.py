"""A proxy on loopback that passes traffic through unchanged, for programs that cannot be recorded from inside."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable, Iterable, Iterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager, contextmanager
from functools import partial
from threading import Thread

import httpx
from aiohttp import web

from ctxaudit.capture.hook import HttpCall, HttpReply
from ctxaudit.capture.hook.httpx_clients import decompressed
from ctxaudit.context import CtxauditError
from ctxaudit.live.addresses import LOOPBACK, follows_environment, is_local, public
from ctxaudit.live.record.routes import Route

OnCall = Callable[[HttpCall, HttpReply | None, str | None], None]
"""Takes a call, its reply and the route's provider."""

# These describe one connection, and each side of the proxy has its own (RFC 9110, 7.6.1).
_HOP_BY_HOP = {b"connection", b"expect", b"host", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"}
_CONNECT_SECONDS = 30
_LAST_CALLS_SECONDS = 2


@contextmanager
def serving(routes: Sequence[Route], on_call: OnCall, port: int = 0) -> Iterator[list[httpx.URL]]:
    """Serve each route from a background thread, and yield their addresses.

    `on_call` is given each POST before the client sees its reply end.
    """
    with ExitStack() as stack:
        listeners = [stack.enter_context(_listen(port)) for _ in routes]
        loop, servers = stack.enter_context(_background_loop()), AsyncExitStack()
        stack.callback(lambda: asyncio.run_coroutine_threadsafe(servers.aclose(), loop).result())
        for route, listener in zip(routes, listeners, strict=True):
            start = servers.enter_async_context(_server(route, listener, on_call))
            asyncio.run_coroutine_threadsafe(start, loop).result()
        yield [route.local(listener.getsockname()[1]) for route, listener in zip(routes, listeners, strict=True)]


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((LOOPBACK, port))
    except OSError as error:
        raise CtxauditError(f"cannot listen on port {port}; --port picks another") from error


@contextmanager
def _background_loop() -> Iterator[asyncio.AbstractEventLoop]:
    loop = asyncio.new_event_loop()
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield loop
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()


@asynccontextmanager
async def _server(route: Route, listener: socket.socket, on_call: OnCall) -> AsyncIterator[None]:
    # The client follows no redirect, and leaves it to the application how long a reply may take.
    client = httpx.AsyncClient(
        timeout=httpx.Timeout(None, connect=_CONNECT_SECONDS),
        limits=httpx.Limits(max_connections=None),
        trust_env=follows_environment(route.upstream),
    )
    server = web.Server(
        partial(_forward, route, client, on_call), handler_cancellation=True, auto_decompress=False, access_log=None
    )
    runner = web.ServerRunner(server, shutdown_timeout=_LAST_CALLS_SECONDS)
    async with client:
        await runner.setup()
        await web.SockSite(runner, listener).start()
        try:
            yield
        finally:
            await runner.cleanup()


async def _forward(
    route: Route, client: httpx.AsyncClient, on_call: OnCall, request: web.BaseRequest
) -> web.StreamResponse:
    # A web page can have its own name resolve to loopback, and a client may take this for a general proxy.
    if not is_local(request.url.host) or not request.raw_path.startswith("/"):
        return _refusal(403, f"it forwards only to {public(route.upstream)}")
    if request.headers.get("expect", "").lower() == "100-continue":
        await request.writer.write(b"HTTP/1.1 100 Continue\r\n\r\n")
    outgoing = httpx.Request(
        request.method,
        route.target(request.rel_url.raw_path_qs.encode()),
        headers=_end_to_end(request.raw_headers),
        content=await request.content.read(),
        extensions={"timeout": client.timeout.as_dict()},
    )
    copy = _CallCopy(route, outgoing, on_call)
    try:
        return await _relay(await client.send(outgoing, stream=True), request, copy)
    except httpx.HTTPError as error:
        return _refusal(502, f"no reply from {public(route.upstream)} ({type(error).__name__})")
    finally:
        copy.hand_over()


class _CallCopy:
    """Collects a POST's reply as it passes, and hands both over once."""

    def __init__(self, route: Route, request: httpx.Request, on_call: OnCall) -> None:
        self.response: httpx.Response | None = None
        self._route, self._on_call, self._content = route, on_call, bytearray()
        self._call = HttpCall.of(str(request.url), _plain(request.headers, request.content), request.headers.raw)
        self._pending = request.method == "POST"

    def add(self, chunk: bytes) -> None:
        if self._pending and self.response:
            self._content += chunk
            # A client that knows the length has its whole reply with the last byte.
            if str(len(self._content)) == self.response.headers.get("content-length"):
                self.hand_over()

    def hand_over(self) -> None:
        if not self._pending:
            return
        self._pending, response = False, self.response
        reply = HttpReply(response.status_code, _plain(response.headers, bytes(self._content))) if response else None
        self._on_call(self._call, reply, self._route.provider)


def _plain(headers: httpx.Headers, content: bytes) -> bytes:
    return decompressed(httpx, headers.get("content-encoding", ""), content)


async def _relay(incoming: httpx.Response, request: web.BaseRequest, copy: _CallCopy) -> web.StreamResponse:
    copy.response = incoming
    headers = [(name.decode(), value.decode(errors="replace")) for name, value in _end_to_end(incoming.headers.raw)]
    response = web.StreamResponse(status=incoming.status_code, reason=incoming.reason_phrase, headers=headers)
    try:
        await response.prepare(request)
        async for chunk in incoming.aiter_raw():
            copy.add(chunk)
            await response.write(chunk)
    except (httpx.HTTPError, ConnectionError):
        # Dropping the connection shows the client that the stream broke. A clean end would pass for a shorter reply.
        if request.transport:
            request.transport.close()
    finally:
        await incoming.aclose()
    return response


def _end_to_end(headers: Iterable[tuple[bytes, bytes]]) -> list[tuple[bytes, bytes]]:
    return [(name, value) for name, value in headers if name.lower() not in _HOP_BY_HOP]


def _refusal(status: int, cause: str) -> web.Response:
    return web.json_response({"error": {"type": "proxy_error", "message": f"ctxaudit record: {cause}"}}, status=status)

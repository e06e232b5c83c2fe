"""The hook for httpx and its fork httpx2, which the OpenAI, Anthropic, Google and Ollama SDKs use."""

from __future__ import annotations

from collections.abc import AsyncIterator, Iterator
from functools import partial, wraps
from typing import Any

from .exchange import Exchange, Outgoing, begin, contained
from .headers import credentials_in


def patch(httpx: Any) -> None:
    send, send_async = httpx.Client.send, httpx.AsyncClient.send
    copying_stream = type("CopyingStream", (_CopyingStream, httpx.SyncByteStream, httpx.AsyncByteStream), {})

    @wraps(send)
    def observed_send(client: Any, request: Any, **options: Any) -> Any:
        if not (exchange := begin(client, partial(_describe, httpx, request))):
            return send(client, request, **options)
        request = _as_decided(httpx, request, exchange)
        with exchange.sending():
            response = _answer(httpx, request, exchange) or send(client, request, **options)
        return follow(response, exchange)

    @wraps(send_async)
    async def observed_send_async(client: Any, request: Any, **options: Any) -> Any:
        if not (exchange := begin(client, partial(_describe, httpx, request))):
            return await send_async(client, request, **options)
        request = _as_decided(httpx, request, exchange)
        with exchange.sending():
            response = _answer(httpx, request, exchange) or await send_async(client, request, **options)
        return follow(response, exchange)

    def follow(response: Any, exchange: Exchange) -> Any:
        with contained():
            # A client's `auth` adds its header only while sending.
            added = credentials_in(response.request.headers.multi_items())
            exchange.call = exchange.call._replace(credentials=exchange.call.credentials | added)
            exchange.receive(response, response.status_code, response.headers.get("content-type", ""))
            if response.is_closed:
                exchange.add(response.content)
                exchange.finish()
            else:
                exchange.decompress = partial(decompressed, httpx, response.headers.get("content-encoding", ""))
                response.stream = copying_stream(response.stream, exchange)
        return response

    httpx.Client.send, httpx.AsyncClient.send = observed_send, observed_send_async


def decompressed(httpx: Any, encoding: str, content: bytes) -> bytes:
    """Return the content with its Content-Encoding undone, or nothing if it is corrupt."""
    try:
        return bytes(httpx.Response(200, headers={"content-encoding": encoding}, content=content).content)
    except httpx.DecodingError:
        return b""


def _describe(httpx: Any, request: Any) -> Outgoing:
    try:
        body = request.content
    except httpx.RequestNotRead:
        body = None
    return Outgoing(request.method, str(request.url), body, request.headers.multi_items())


def _as_decided(httpx: Any, request: Any, exchange: Exchange) -> Any:
    """Return the request to send, which is the program's own unless an observer replaced its body."""
    if not exchange.replaced:
        return request
    headers = [(name, value) for name, value in request.headers.raw if name.lower() != b"content-length"]
    return httpx.Request(
        request.method, request.url, headers=headers, content=exchange.call.body, extensions=request.extensions
    )


def _answer(httpx: Any, request: Any, exchange: Exchange) -> Any:
    """Return the response that an observer gave, or None."""
    if not (reply := exchange.answer):
        return None
    from datetime import timedelta

    headers = {"content-type": reply.content_type}
    response = httpx.Response(reply.status, headers=headers, content=reply.body, request=request)
    response.elapsed = timedelta()
    return response


class _CopyingStream:
    """Passes a response's bytes on as they come. httpx closes a stream when it reaches the end."""

    def __init__(self, stream: Any, exchange: Exchange) -> None:
        self._stream, self._exchange = stream, exchange

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def __iter__(self) -> Iterator[bytes]:
        try:
            yield from map(self._exchange.add, self._stream)
        finally:
            self._exchange.finish()

    async def __aiter__(self) -> AsyncIterator[bytes]:
        try:
            async for chunk in self._stream:
                yield self._exchange.add(chunk)
        finally:
            self._exchange.finish()

    def close(self) -> None:
        self._exchange.finish()
        self._stream.close()

    async def aclose(self) -> None:
        self._exchange.finish()
        await self._stream.aclose()

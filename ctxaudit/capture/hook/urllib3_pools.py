"""The hook for urllib3, which lies under both requests and botocore."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial, wraps
from io import BytesIO
from typing import Any

from .exchange import Exchange, HttpReply, Outgoing, begin, contained

_DEFAULT_PORTS = {"http": 80, "https": 443}


def patch(urllib3: Any) -> None:
    urlopen = urllib3.HTTPConnectionPool.urlopen

    @wraps(urlopen)
    def observed_urlopen(
        pool: Any, method: str, url: str, body: Any = None, headers: Any = None, *args: Any, **options: Any
    ) -> Any:
        sent_headers = pool.headers if headers is None else headers
        if not (exchange := begin(pool, lambda: Outgoing(method, _whole_url(pool, url), body, sent_headers.items()))):
            return urlopen(pool, method, url, body, headers, *args, **options)
        if exchange.replaced:
            body = exchange.call.body
            headers = {name: value for name, value in sent_headers.items() if name.lower() != "content-length"}
        preloaded = options.get("preload_content", True)
        with exchange.sending():
            if exchange.answer:
                response = _response_of(urllib3, exchange.answer, preloaded)
            else:
                response = urlopen(pool, method, url, body, headers, *args, **options)
        with contained():
            exchange.receive(response, response.status, response.headers.get("content-type", ""))
            if preloaded:
                exchange.add(response.data)
                exchange.finish()
            else:
                _copy_reads(response, exchange)
        return response

    urllib3.HTTPConnectionPool.urlopen = observed_urlopen


def _whole_url(pool: Any, url: str) -> str:
    """Return the request's URL. A pool is given only the path, unless it connects to a proxy."""
    if not url.startswith("/"):
        return url
    host = f"[{pool.host}]" if ":" in pool.host else pool.host
    port = "" if pool.port in (None, _DEFAULT_PORTS.get(pool.scheme)) else f":{pool.port}"
    return f"{pool.scheme}://{host}{port}{url}"


def _response_of(urllib3: Any, reply: HttpReply, preloaded: bool) -> Any:
    headers = {"content-type": reply.content_type, "content-length": str(len(reply.body))}
    return urllib3.HTTPResponse(BytesIO(reply.body), headers, reply.status, preload_content=preloaded)


def _copy_reads(response: Any, exchange: Exchange) -> None:
    """Copy what the program reads. `stream` takes its data from `read` or `read_chunked`, so it adds none itself."""
    read, read_chunked, stream = response.read, response.read_chunked, response.stream

    def copying_read(amt: int | None = None, *args: Any, **options: Any) -> Any:
        data = read(amt, *args, **options)
        exchange.add(data or b"")
        if amt is None or (not data and response.closed):
            exchange.finish()
        return data

    def finishing(chunks: Any, *args: Any, **options: Any) -> Iterator[bytes]:
        try:
            yield from chunks(*args, **options)
        finally:
            exchange.finish()

    def copying_read_chunked(*args: Any, **options: Any) -> Iterator[bytes]:
        for chunk in read_chunked(*args, **options):
            yield exchange.add(chunk)

    response.read = copying_read
    response.read_chunked = partial(finishing, copying_read_chunked)
    response.stream = partial(finishing, stream)
    exchange.finish_on(response, "close")

"""Parsing the addresses of servers, and showing them without their keys."""

import httpx

from ctxaudit.context import CtxauditError

LOOPBACK = "127.0.0.1"
OLLAMA_PORT = 11434
_LOCAL_HOSTS = (LOOPBACK, "localhost", "::1", "0.0.0.0")
_PORTS = range(1, 2**16)


def parse_url(address: str, source: str) -> httpx.URL:
    """Return the address as a URL.

    `source` is the option or variable that gave it. An error names only that, because the address may hold a key.
    """
    is_bare = source == "OLLAMA_HOST" and "://" not in address
    try:
        url = httpx.URL(f"http://{address}" if is_bare else address)
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host or (url.port and url.port not in _PORTS):
        raise CtxauditError(f"{source} must look like http://HOST:PORT or https://HOST/v1")
    return url.copy_with(port=url.port or OLLAMA_PORT) if is_bare else url


def is_local(host: str | None) -> bool:
    return host in _LOCAL_HOSTS


def follows_environment(url: httpx.URL) -> bool:
    """Return whether the variables for proxies and certificates apply. A proxy cannot reach localhost."""
    return url.scheme == "https" or not is_local(url.host)


def public(url: httpx.URL) -> str:
    """Return the URL without the parts that can hold a key: user, password, query and fragment."""
    return str(url.copy_with(userinfo=b"", query=None, fragment=None))

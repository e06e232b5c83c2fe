"""Posting JSON, with time-outs and retries."""

import asyncio
import re
import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz

import httpx
import tenacity

from ctxaudit.context import CtxauditError
from ctxaudit.context.values import Object, dumps, loads
from ctxaudit.context.wording import excerpt
from ctxaudit.formats.refusals import error_code, error_message, stated_delay
from ctxaudit.live.addresses import follows_environment
from ctxaudit.live.answer import is_too_long
from ctxaudit.live.endpoint import Endpoint

ATTEMPTS = 5
BACKOFF = tenacity.wait_exponential_jitter(initial=0.5, max=20, jitter=0.5)
_LONGEST_WAIT = 300
_SHORTEST_SECRET = 8
_COMPLAINT_CHARS = 400
# A local server has no network faults to wait out, so it is retried quickly.
_LOCAL_WAIT = 0.2
_BAD_BODY = (400, 413, 422)
_WORTH_RETRYING = (408, 409, 425, 429)
# Anthropic reports an empty account as a bad request, and Groq a request over the rate limit as too large.
_ACCOUNT_LIMIT = re.compile("credit balance|usage limits|per min")
_HINTS = {
    401: "a vendor's key goes only to its own host; --key-env names one for another",
    404: "check --base-url, --model and --api",
}


class TransientError(Exception):
    """The same call may work later."""

    def __init__(self, cause: str, wait: float | None = None) -> None:
        super().__init__(cause)
        self.wait = wait


class RejectedError(Exception):
    """The server will not take this body."""

    def __init__(self, complaint: str, *, too_long: bool) -> None:
        super().__init__(complaint)
        self.too_long = too_long


def connect(endpoint: Endpoint) -> httpx.AsyncClient:
    """Return a client for the endpoint. It follows no redirect, which could carry the key to another host."""
    secure = endpoint.base_url.scheme == "https"
    # Plain HTTP skips loading the certificates, which takes longer than a local call.
    return httpx.AsyncClient(
        headers=endpoint.headers, timeout=None, verify=secure, trust_env=follows_environment(endpoint.base_url)
    )


def _wait(state: tenacity.RetryCallState) -> float:
    error = state.outcome.exception() if state.outcome else None
    return error.wait if isinstance(error, TransientError) and error.wait is not None else BACKOFF(state)


@tenacity.retry(
    retry=tenacity.retry_if_exception_type(TransientError),
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    wait=_wait,
    reraise=True,
)
async def post(
    client: httpx.AsyncClient, endpoint: Endpoint, route: str, body: Object, is_valid: Callable[[Object], bool]
) -> Object:
    """Return the reply's JSON with the key blanked. A reply that fails `is_valid` is requested again."""
    try:
        async with asyncio.timeout(endpoint.timeout):
            response = await client.post(endpoint.url(route), content=dumps(body).encode())
    except TimeoutError:
        raise TransientError(f"no reply within {endpoint.timeout:g} s (--timeout)") from None
    except httpx.InvalidURL:
        raise CtxauditError("the model's name cannot be part of an address") from None
    except httpx.HTTPError as error:
        kind = "cannot connect" if isinstance(error, httpx.ConnectError) else "the connection broke"
        cause = f"{kind}: {_without_key(str(error), endpoint) or type(error).__name__}"
        raise TransientError(cause, _LOCAL_WAIT if endpoint.is_local else None) from None
    text = _without_key(response.text, endpoint)
    try:
        value = loads(text)
    except (ValueError, RecursionError):
        value = None
    if response.is_success and isinstance(value, dict) and is_valid(value):
        return value
    complaint = excerpt(error_message(value) or text, _COMPLAINT_CHARS).encode(errors="replace").decode()
    raise _failure(response, complaint, error_code(value), endpoint)


def _without_key(text: str, endpoint: Endpoint) -> str:
    """Return the text with the key blanked. A short key such as `ollama` is no secret, and occurs in any text."""
    return text.replace(endpoint.key, "[key]") if endpoint.key and len(endpoint.key) >= _SHORTEST_SECRET else text


def _failure(response: httpx.Response, complaint: str, code: str | None, endpoint: Endpoint) -> Exception:
    status = response.status_code
    too_long = is_too_long(status, f"{complaint} {code}")
    if (status in _BAD_BODY or too_long) and not _ACCOUNT_LIMIT.search(complaint):
        return RejectedError(complaint, too_long=too_long)
    if response.is_success:
        return TransientError(f"a reply that is not {endpoint.api}: {excerpt(complaint, 80)}")
    cause, wait = f"HTTP {status}: {complaint or response.reason_phrase}", retry_after(response)
    if wait is not None and wait > _LONGEST_WAIT:
        return CtxauditError(f"{endpoint.address} asks for a wait of {wait:,.0f} s: {cause}")
    if response.is_server_error or status in _WORTH_RETRYING:
        return TransientError(cause, wait)
    return CtxauditError(f"{endpoint.address}: {cause}" + (f" ({_HINTS[status]})" if status in _HINTS else ""))


def retry_after(response: httpx.Response) -> float | None:
    """Return the seconds to wait, from the Retry-After header or from the error's body."""
    value = response.headers.get("retry-after", stated_delay(response.text))
    try:
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time() if date else float(value))
    except (ValueError, OverflowError):
        return None

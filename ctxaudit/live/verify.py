"""Asking a provider to count a request. It costs nothing, and no model runs."""

from collections.abc import Callable, Iterable, Iterator

from ctxaudit.audit.result import Label
from ctxaudit.context import Call, CtxauditError
from ctxaudit.formats.dialects import dialect
from ctxaudit.live.blocking import wait_for
from ctxaudit.live.endpoint import Endpoint, resolve
from ctxaudit.live.http import RejectedError, TransientError, connect, post
from ctxaudit.live.http_apis import HTTP_APIS
from ctxaudit.live.run_options import EndpointChoice
from ctxaudit.settings import Settings


def verified(
    labels: Iterable[Label], settings: Settings, base_url: str | None, name: str | None, warn: Callable[[str], None]
) -> Iterator[Label]:
    """Yield the labels, each with the provider's own count if its API has a counting endpoint."""
    counted = [api for api, http_api in HTTP_APIS.items() if http_api.count_route]
    uncounted: set[str] = set()
    for label in labels:
        call = label.call
        if call.api in counted:
            endpoint = resolve(EndpointChoice(name, base_url), settings, call)
            label.verified = wait_for(_provider_count(call, endpoint))
        elif call.api not in uncounted:
            uncounted.add(call.api)
            warn(f"not verified: {call.api} has no counting endpoint; Anthropic, Gemini and OpenAI Responses have")
        yield label


async def _provider_count(call: Call, endpoint: Endpoint) -> int:
    api, route = dialect(endpoint.api), endpoint.http_api.count_route
    body = api.replayable(call.body) if call.api == endpoint.api else None
    if body is None:
        raise CtxauditError(f"{endpoint.address} cannot count this request: it is not a body in {endpoint.api}")
    body = api.count_request(body, endpoint.model)
    try:
        async with connect(endpoint) as http:
            reply = await post(http, endpoint, route, body, lambda reply: api.read_count(reply) is not None)
    except (RejectedError, TransientError) as error:
        raise CtxauditError(f"{endpoint.address} did not count the request: {error}") from None
    return api.read_count(reply) or 0

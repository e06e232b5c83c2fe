"""Where each API takes its requests over HTTP, and with which headers. Its dialect writes the body."""

from collections.abc import Mapping
from typing import NamedTuple

from ctxaudit.settings.endpoints import Api

BEARER = ("authorization", "Bearer ")


class HttpApi(NamedTuple):
    prefix: str
    """The part of the path between a bare host and the route."""
    route: str
    count_route: str = ""
    """The route that counts a request's tokens, if there is one."""
    key_header: tuple[str, str] = BEARER
    """The name of the header that carries the key, and the text before the key."""
    headers: Mapping[str, str] = {}

    def path(self, base: str, route: str, model: str) -> str:
        """Return a route's URL path. The user's `base` path may be empty, end in a version, or be the whole route."""
        name = model.removeprefix("models/")
        base = base.rstrip("/").removesuffix(self.route.format(model=name))
        # Anthropic's SDK adds the version to whatever address it is given.
        if not base or (self.route == "/messages" and not base.endswith(self.prefix)):
            base += self.prefix
        return base + route.format(model=name)


HTTP_APIS: dict[Api, HttpApi] = {
    "openai-chat": HttpApi("/v1", "/chat/completions"),
    "openai-responses": HttpApi("/v1", "/responses", "/responses/input_tokens"),
    "anthropic-messages": HttpApi(
        "/v1", "/messages", "/messages/count_tokens", ("x-api-key", ""), {"anthropic-version": "2023-06-01"}
    ),
    "gemini": HttpApi(
        "/v1beta", "/models/{model}:generateContent", "/models/{model}:countTokens", ("x-goog-api-key", "")
    ),
    "ollama": HttpApi("/api", "/chat"),
}

"""Choosing the server to call and the key to send it.

An address comes from the command line, the environment or a named endpoint, never from the file under test.
"""

import os
from typing import NamedTuple

import httpx
from msgspec.structs import asdict

from ctxaudit.context import Call, CtxauditError
from ctxaudit.formats.betas import needed_betas
from ctxaudit.formats.dialects.detect import read_url
from ctxaudit.formats.features import Feature, features_of
from ctxaudit.formats.restrictions import restrictions_on
from ctxaudit.live.addresses import OLLAMA_PORT, is_local, parse_url
from ctxaudit.live.http_apis import BEARER, HTTP_APIS, HttpApi
from ctxaudit.live.run_options import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, EndpointChoice
from ctxaudit.live.vendors import BEARER_VARIABLE, OLLAMA, VENDORS, Vendor
from ctxaudit.settings import Settings
from ctxaudit.settings.endpoints import Api

_NO_ENDPOINT = (
    "no endpoint is set. For a local Ollama, add --base-url http://localhost:11434 --model NAME. For a vendor, set"
    " OPENAI_API_KEY, ANTHROPIC_API_KEY or GEMINI_API_KEY and name one of its models with --model."
    " --endpoint NAME takes both from [endpoints.NAME] in the settings"
)
_UNDER_V1: tuple[Api, ...] = ("openai-chat", "openai-responses", "anthropic-messages")


class Endpoint(NamedTuple):
    base_url: httpx.URL
    model: str
    api: Api
    provider: str | None
    key: str | None
    concurrency: int
    timeout: float
    key_header: tuple[str, str] = BEARER
    """The name of the header that carries the key, and the text before the key."""
    betas: tuple[str, ...] = ()
    """Anthropic's betas that the request under test needs."""

    def __repr__(self) -> str:
        """Leave out the key, and the parts of the URL that may hold one."""
        return f"Endpoint({self.to_dict()})"

    @property
    def http_api(self) -> HttpApi:
        return HTTP_APIS[self.api]

    @property
    def headers(self) -> dict[str, str]:
        name, scheme = self.key_header
        own = {name: self.key and scheme + self.key, "anthropic-beta": ",".join(self.betas)}
        given = {name: value for name, value in own.items() if value}
        return {"content-type": "application/json", **self.http_api.headers, **given}

    @property
    def address(self) -> str:
        """The scheme and host, for reports. The path and query are left out, because either may hold a key."""
        return f"{self.base_url.scheme}://{self.base_url.netloc.decode()}"

    @property
    def is_local(self) -> bool:
        return is_local(self.base_url.host)

    def url(self, route: str) -> httpx.URL:
        return self.base_url.copy_with(path=self.http_api.path(self.base_url.path, route, self.model))

    def to_dict(self) -> dict[str, str]:
        return {"url": self.address, "model": self.model, "api": self.api}


def resolve(choice: EndpointChoice, settings: Settings, call: Call | None = None, *, tools: bool = False) -> Endpoint:
    """Return the endpoint to call.

    `call` is the request under test, and the fallback for the model and API. Without one, `tools` says whether the
    requests that ctxaudit writes itself will have tools.
    """
    is_named = choice.endpoint is not None and not choice.base_url
    choice = _with_named_endpoint(choice, settings)
    model = choice.model or settings.model or (call and call.model)
    if choice.base_url:
        url = _parsed(choice.base_url)
        vendor = _vendor_at(url)
    else:
        url, vendor = _from_environment(model or "")
    if not model:
        raise CtxauditError("name the model to call with --model")
    if choice.key_env and is_named:
        raise CtxauditError(
            "--key-env needs --base-url, as a settings file may not choose where a key goes;"
            f" to trust this endpoint, set CTXAUDIT_KEYS={url.netloc.decode()}=VARIABLE"
        )
    provider = settings.provider or read_url(str(url)).provider
    features = features_of(call) if call else frozenset([Feature.TOOLS] if tools else [])
    api = choice.api or _api(url, vendor, call, _needs_responses(model, provider, features))
    is_ollama = api == "ollama" or vendor is OLLAMA
    variable = _key_variable(url, vendor, choice.key_env)
    key = _key(variable) if variable else None
    return Endpoint(
        base_url=url,
        model=model,
        api=api,
        provider=provider or ("ollama" if is_ollama else None),
        key=key,
        key_header=BEARER if variable == BEARER_VARIABLE else _key_header(api, provider, key),
        betas=needed_betas(call) if call and api == call.api == "anthropic-messages" else (),
        # A local server has one prefix cache, and concurrent calls would evict each other from it.
        concurrency=choice.concurrency or (1 if is_local(url.host) else DEFAULT_CONCURRENCY),
        timeout=choice.timeout or DEFAULT_TIMEOUT,
    )


def _with_named_endpoint(choice: EndpointChoice, settings: Settings) -> EndpointChoice:
    """Fill in the options that the user left out from the endpoint that they named, if any."""
    if (name := choice.endpoint) is None:
        return choice
    if name not in settings.endpoints:
        known = ", ".join(settings.endpoints) or "none"
        raise CtxauditError(f"the settings have no [endpoints.{name}]; they name {known}")
    named = asdict(settings.endpoints[name])
    return choice._replace(**{option: getattr(choice, option) or value for option, value in named.items()})


def _parsed(address: str, source: str = "the endpoint's address") -> httpx.URL:
    url = parse_url(address, source)
    if url.userinfo:
        raise CtxauditError(f"{source} holds a password; put it in a variable and name that with --key-env")
    return url


def _vendor_at(url: httpx.URL) -> Vendor | None:
    homes = ((httpx.URL(vendor.url), vendor) for vendor in VENDORS)
    return next((vendor for home, vendor in homes if (home.scheme, home.netloc) == (url.scheme, url.netloc)), None)


def _from_environment(model: str) -> tuple[httpx.URL, Vendor]:
    """Return the address and vendor: the model's maker if it is set up, or else the first whose address is set."""
    makers = [vendor for vendor in VENDORS if model.startswith(vendor.models)]
    for vendor in (*makers, *VENDORS):
        for variable in vendor.url_variables[:1]:
            if address := os.environ.get(variable):
                return _parsed(address, variable), vendor
        if vendor in makers and any(map(os.environ.get, vendor.key_variables)):
            return _parsed(vendor.url), vendor
    raise CtxauditError(_NO_ENDPOINT)


def _needs_responses(model: str, provider: str | None, features: frozenset[str]) -> bool:
    """Return whether a request has tools that the model takes only through OpenAI's Responses."""
    return Feature.TOOLS in features and Feature.TOOLS in restrictions_on("openai-chat", provider, model, features)


def _api(url: httpx.URL, vendor: Vendor | None, call: Call | None, needs_responses: bool) -> Api:
    path = url.path.rstrip("/")
    if (routed := read_url(str(url)).dialect) in HTTP_APIS:
        return routed
    # The address of an Azure deployment has only Chat under it.
    if needs_responses and "/deployments/" not in path:
        return "openai-responses"
    if path.endswith("/openai"):
        return "openai-chat"
    if vendor is None and url.port == OLLAMA_PORT:
        vendor = OLLAMA
    apis = vendor.apis if vendor else tuple(HTTP_APIS)
    if path.endswith("/v1"):
        apis = tuple(api for api in apis if api in _UNDER_V1) or apis
    return next((api for api in apis if call and api == call.api), apis[0])


def _key_variable(url: httpx.URL, vendor: Vendor | None, variable: str | None) -> str | None:
    """Return the variable that holds the key. A vendor's usual variable is used only for that vendor's address."""
    pairs = (pair.strip().partition("=") for pair in os.environ.get("CTXAUDIT_KEYS", "").split(","))
    trusted = {host: name for host, _, name in pairs if url.scheme == "https" or is_local(url.host)}
    variable = variable or trusted.get(url.netloc.decode())
    if variable and not os.environ.get(variable):
        # The error does not quote the name, because a common mistake is to give the key in its place.
        raise CtxauditError("the variable named for the key is not set; give its name, not its value")
    return variable or next(filter(os.environ.get, vendor.key_variables if vendor else ()), None)


def _key(variable: str) -> str | None:
    key = os.environ[variable].strip()
    if not (key.isascii() and key.isprintable()):
        raise CtxauditError("the key holds characters that a header cannot carry")
    return key or None


def _key_header(api: Api, provider: str | None, key: str | None) -> tuple[str, str]:
    # Azure takes an API key in a header of its own, and a Microsoft Entra token, which is a JWT, as OpenAI does.
    is_azure_key = provider == "azure" and api.startswith("openai") and not (key or "").startswith("eyJ")
    return ("api-key", "") if is_azure_key else HTTP_APIS[api].key_header

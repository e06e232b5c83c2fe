"""Resolves a call's model and host, and what is known of both, once for the whole audit."""

from functools import lru_cache
from typing import NamedTuple

from ctxaudit.context import Call
from ctxaudit.count.models import ModelFacts, look_up
from ctxaudit.count.servers import Server, usual_server
from ctxaudit.formats.model_names import read_name, split_provider
from ctxaudit.formats.providers import provider_id
from ctxaudit.settings import Settings
from ctxaudit.settings.models import ModelSettings, Overhead

_HOSTS_OF_DIALECTS = {"bedrock-converse": "bedrock", "cohere": "cohere", "cohere-v1": "cohere", "ollama": "ollama"}


class Target(NamedTuple):
    """All that decides how a request is turned into tokens."""

    model: str
    """The model's name in lower case, or an empty string if the request names none."""
    stated_host: str | None
    """The host that the log, the dialect or the model's spelling shows, if any."""
    api: str
    detail: str | None = None
    """The resolution of each image that does not set its own."""


class ResolvedTarget(NamedTuple):
    """A target, with what the shipped data and the settings say about it."""

    target: Target
    tokenizer: str | None
    """The tokenizer that the user chose, if any."""
    model: ModelFacts | None
    """The model's limits and prices, or None for an unknown model."""
    limits_configured: bool
    """The settings give this model's window or input limit."""
    likely_host: str | None
    """The stated host, or else the model's maker if the call seems to go straight to it. Overflow depends on it."""
    server: Server
    """What the host does on overflow, unless a request asks for something else."""
    overhead: Overhead | None
    """What the settings add to the count of this model on this host."""


def resolve_call(call: Call, settings: Settings) -> ResolvedTarget:
    name, envelope = call.model or "", call.envelope
    own, detail = settings.models.get(name), call.options.media_detail
    return _resolve(name, envelope.provider, own, settings.tokenizer, call.api, envelope.url or "", detail)


def resolve_model(name: str, provider: str | None, settings: Settings) -> ResolvedTarget:
    return _resolve(name, provider, settings.models.get(name), settings.tokenizer)


@lru_cache(maxsize=1024)
def _resolve(
    name: str,
    provider: str | None,
    own: ModelSettings | None,
    tokenizer: str | None,
    api: str = "",
    url: str = "",
    detail: str | None = None,
) -> ResolvedTarget:
    model = look_up(name, provider, own) if name else None
    host = _host(name, provider, api, url, maker=model.provider if model else None)
    overheads = {one.host and provider_id(one.host): one for one in own.overhead} if own else {}
    return ResolvedTarget(
        Target(split_provider(name.lower())[1], _host(name, provider, api, url, maker=None), api, detail),
        tokenizer or (own.tokenizer if own else None),
        model,
        bool(own and (own.window or own.input_limit)),
        host,
        usual_server(host, api, name, own),
        overheads.get(host),
    )


def _host(name: str, provider: str | None, api: str, url: str, maker: str | None) -> str | None:
    """Return the host that the log names, or else the one that the dialect, the model or its maker suggests."""
    from_name = read_name(name).provider if name else None
    host = provider_id(provider) if provider else None
    if api == "ollama":
        host = "ollama"
    elif host == "openai" and maker != "openai":
        # Tracers name the client library, and OpenAI's library talks to any server.
        host = from_name or host
    # A name such as `anthropic/claude-...`, or a URL that is not the maker's, means that the call went to a gateway.
    direct = not url and "/" not in name.removeprefix("models/")
    host = host or _HOSTS_OF_DIALECTS.get(api) or from_name or (maker if direct else None)
    in_cloud = name.endswith(("-cloud", ":cloud")) or "//ollama.com" in url
    return "ollama-cloud" if host == "ollama" and in_cloud else host

"""The many spellings of one model's name.

Only decorations that are known to leave the model the same are taken off. Nothing is matched by prefix, as
`gpt-4`, `gpt-4-turbo` and `gpt-4.1` have windows of 8 thousand to a million tokens.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.formats.providers import PROVIDERS, RESELLERS, SELF_HOSTED, provider_id

_ROUTER_TAGS = {"batch", "exacto", "extended", "floor", "free", "nitro", "online", "thinking"}
_UNPRICED_TAGS = {"batch", "extended", "free"}
_OLLAMA_TAGS = ("latest", "instruct", "text", "v0")
_DATED = r"(?:-(?:preview|exp))?-(?:20\d{6}|20\d\d-\d\d-\d\d|00\d)$|-(?:preview|exp)-\d\d-(?:20)?\d\d$"
_FLOATING = r"(?<!-\d{4})-(?:latest|preview|exp|0)$"


class ModelName(NamedTuple):
    keys: tuple[str, ...]
    """The keys to look up in the model snapshot, the most exact first."""
    provider: str | None
    """The provider that spells the name this way."""
    list_price: bool
    """False for a variant that is billed otherwise, such as a fine-tuned or a free one."""


@lru_cache(maxsize=1024)
def read_name(model: str) -> ModelName:
    provider, name = split_provider(model.strip().lower().removesuffix("[1m]"))
    route, _, name = name.rpartition("/")
    provider = provider or _routed_to(route)
    if tuned := name.startswith("ft:") or ".ft-" in name:
        name = name.removeprefix("ft:").partition(":")[0].partition(".ft-")[0]
    if "@" in name:
        name, provider = name.removesuffix("@default").replace("@", "-"), provider or "vertex"
        name = re.sub(r"-v\d(?=-20\d{6}$)", "", name)
    if "." in name and (on_bedrock := _bedrock_name(name)):
        name, provider = on_bedrock, provider or "bedrock"
    name, _, tag = name.partition(":")
    if tag and tag not in _ROUTER_TAGS and tag not in RESELLERS:
        # An Ollama tag is a size, then a variant and a quantisation: `8b-instruct-q4_K_M`.
        size = re.match(r"[\d.x]+[bm]\b", tag)
        name += f"-{size[0]}" if size else ""
        provider = provider or ("ollama" if size or not route else None)
    return ModelName(_keys(_key(name)), provider, not tuned and tag not in _UNPRICED_TAGS)


def split_provider(model: str) -> tuple[str | None, str]:
    """Return the provider and the model in `openai:gpt-5.5`, as pydantic-ai and LangChain spell it, or else None."""
    prefix, _, name = model.partition(":")
    provider = provider_id(prefix.removeprefix("gateway/"))
    # In Ollama's `mistral:7b`, a model has its maker's name and a tag follows.
    is_model = name and not name.startswith(_OLLAMA_TAGS) and not name[0].isdigit()
    return (provider, name) if is_model and provider in PROVIDERS and "." not in prefix else (None, model)


@lru_cache(maxsize=256)
def claude_version(model: str | None) -> tuple[int, int] | None:
    """Return (4, 5) for any spelling of Claude Haiku 4.5, and None for a name that gives no version of Claude."""
    found = re.search(r"claude-+(?:[a-z]+-)?v?(\d)(?:-(\d))?(?!\d)", read_name(model).keys[-1]) if model else None
    return (int(found[1]), int(found[2] or 0)) if found else None


def _routed_to(route: str) -> str | None:
    """Return the host in a gateway's `groq/meta-llama/...`, or in a Bedrock ARN or a Vertex resource name."""
    if route.startswith(("arn:", "projects/", "publishers/")):
        return "bedrock" if route.startswith("arn:") else "vertex"
    first = provider_id(route.partition("/")[0])
    return first if first in RESELLERS or first in SELF_HOSTED else None


def _bedrock_name(name: str) -> str | None:
    """Return the model in `us.anthropic.claude-haiku-4-5-20251001-v1:0`."""
    found = re.fullmatch(r"(?:[a-z-]+\.)?([a-z]+|ai21)\.([a-z][^:]*?)(?:(?:-v\d|-\d(?=:))?(?::\w+)*)", name)
    if not found or found[2] == "gguf":
        return None
    maker, model = found.groups()
    if model == "claude":
        return name[name.index("claude-") :].replace("-v", "-").replace(":", ".")
    return f"{maker}-{model}" if maker == "deepseek" else model


def _key(name: str) -> str:
    """Return the name in one spelling, so that `Llama3.1_8B` and `llama-3-1-8b` give the same key."""
    key = re.sub(r"[._ ]|(?<=[a-z]{3})(?=\d)", "-", name)
    return key.replace("gpt-35-", "gpt-3-5-").replace("meta-llama-", "llama-")


def _keys(key: str) -> tuple[str, ...]:
    # A date of four digits stays: `mistral-large-2402` and `gpt-4-0125-preview` are models of their own.
    undated = re.sub(_DATED, "", key)
    return tuple(dict.fromkeys([key, undated, re.sub(_FLOATING, "", undated)]))

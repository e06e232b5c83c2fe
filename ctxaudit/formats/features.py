"""The features of a request that some models refuse. `restrictions.py` says which models."""

from enum import StrEnum
from typing import Any

from ctxaudit.context import Block, Call, Message, Role
from ctxaudit.context.values import Object, as_list, as_object, as_str, dig, first


class Feature(StrEnum):
    """Each value is the phrase by which a finding names the feature."""

    TEMPERATURE = "a temperature other than 1"
    TOP_P = "top_p"
    LOW_TOP_P = "a top_p below 0.95"
    TOP_K = "top_k"
    TEMPERATURE_AND_TOP_P = "temperature and top_p in one request"
    REMOVED_SAMPLING = "temperature, top_p and top_k from API version 2026-10-21"
    PENALTY = "a presence or frequency penalty"
    LOGITS = "logprobs or logit_bias"
    STOP = "stop sequences"
    MAX_TOKENS = "max_tokens"
    NO_MAX_TOKENS = "a request without max_tokens"
    EFFORT = "a reasoning effort"
    BUDGET = "a thinking budget"
    ZERO_BUDGET = "a thinking budget of 0"
    ADAPTIVE = "adaptive thinking"
    BETWEEN_TOOLS = "thinking of the type between_tools"
    NO_THINKING = "disabled thinking"
    TOOLS = "function tools"
    FORCED_TOOL = "a forced tool choice"
    JSON_SCHEMA = "a JSON schema as the response format"
    SAVED_PROMPT = "a saved prompt"
    CACHE_OPTIONS = "prompt_cache_options"
    LONG_CACHE = "a cache lifetime of 12h"
    MEMORY_CACHE = "in_memory cache retention"
    # The rest lie in the tools or the history, where the requirements look for them.
    PREFILL = "a prefill"
    CACHE_MARK = "prompt_cache_breakpoint"
    LARGE_STRICT_SCHEMAS = "large strict schemas"
    STRIPPED_REASONING = "a tool call without its reasoning"
    EDITED_PREFIX = "thinking after an edit"


_THINKING_TYPES = {
    "adaptive": Feature.ADAPTIVE,
    "between_tools": Feature.BETWEEN_TOOLS,
    "disabled": Feature.NO_THINKING,
}
_OPTION_GROUPS = ("generationConfig", "generation_config", "inferenceConfig", "additionalModelRequestFields")


def efforts(levels: str) -> tuple[str, ...]:
    """Return the features that stand for levels of reasoning effort, given their names with spaces between."""
    return tuple(f"the effort {level}" for level in levels.split())


def features_of(call: Call) -> frozenset[str]:
    """Return the features of a request's options. A value that equals the default is no feature."""
    body, options = as_object(call.body), call.options
    for group in _OPTION_GROUPS:
        if group in body:
            body = {**body, **as_object(body[group])}
    effort = (options.effort or "").lower()
    found = {
        Feature.MAX_TOKENS: body.get("max_tokens") is not None,
        Feature.NO_MAX_TOKENS: body.get("max_tokens") is None and _is_sent_whole(call, body),
        Feature.EFFORT: effort and effort != "none",
        Feature.BUDGET: options.thinking == "enabled" or options.thinking_budget,
        Feature.ZERO_BUDGET: options.thinking_budget == 0,
        Feature.TOOLS: any(not tool.builtin for tool in call.tools),
        Feature.FORCED_TOOL: options.tool_choice in ("required", "named"),
        Feature.JSON_SCHEMA: call.output_schema,
        Feature.SAVED_PROMPT: isinstance(body.get("prompt"), dict),
        Feature.CACHE_OPTIONS: body.get("prompt_cache_options"),
        Feature.LONG_CACHE: dig(body, "prompt_cache_options", "ttl") == "12h",
        Feature.MEMORY_CACHE: body.get("prompt_cache_retention") == "in_memory",
        Feature.REMOVED_SAMPLING: has_strict_version(call)
        and any(body.get(name) is not None for name in ("temperature", "top_p", "top_k")),
        **_sampling(body),
    }
    if thinking := _THINKING_TYPES.get(options.thinking or ""):
        found[thinking] = True
    return frozenset([*(feature for feature, is_used in found.items() if is_used), *efforts(effort)])


def _sampling(body: Object) -> dict[Feature, Any]:
    temperature, top_p = _number(body.get("temperature")), _number(first(body, "top_p", "topP"))
    return {
        Feature.TEMPERATURE: temperature not in (None, 1),
        # Claude's default is 0.99, and OpenAI's is 1.
        Feature.TOP_P: top_p is not None and top_p < 0.99,
        Feature.LOW_TOP_P: top_p is not None and top_p < 0.95,
        Feature.TOP_K: body.get("top_k") is not None,
        Feature.TEMPERATURE_AND_TOP_P: temperature is not None and top_p is not None,
        Feature.PENALTY: any(
            map(body.get, ("presence_penalty", "frequency_penalty", "presencePenalty", "frequencyPenalty"))
        ),
        Feature.LOGITS: any(map(body.get, ("logprobs", "top_logprobs", "logit_bias"))),
        Feature.STOP: body.get("stop"),
    }


def _number(value: Any) -> float | None:
    return value if isinstance(value, int | float) else None


def _is_sent_whole(call: Call, body: Object) -> bool:
    """Return whether a body is surely a whole request to generate, and not a draft or a request to count."""
    url = call.envelope.url
    return "token" not in url.rpartition("/")[2] if url else "anthropic_version" in body or is_batched(call)


def has_strict_version(call: Call) -> bool:
    """Return whether the request asks for Anthropic's API of 2026-10-21 or later, which refuses more."""
    return (call.envelope.api_version or "") >= "2026-10-21"


def is_refused_by_strict_version(call: Call, message: Message, block: Block) -> bool:
    """Return whether a block is a document in a reply, or a user's text with citations."""
    kind, citations = (dig(call.body, *block.path, key) for key in ("type", "citations"))
    return kind == "document" if message.role is Role.ASSISTANT else kind == "text" and bool(citations)


def is_batched(call: Call) -> bool:
    """Return whether the call is an entry of one of Anthropic's message batches."""
    return call.envelope.origin.path[-1:] == ("params",)


def survives_edits(call: Call) -> bool:
    """Return whether the server drops thinking that an edit has invalidated, or may have made the edit itself."""
    body = as_object(call.body)
    thinking = body.get("thinking") or dig(body, "additionalModelRequestFields", "thinking")
    if dig(thinking, "block_binding", "prefix_mismatch_behavior") == "drop_block":
        return True
    return any(dig(part, "type") == "compaction" for part in as_list(dig(body, "messages", 0, "content")))


def has_reasoning_field(call: Call, message: Message) -> bool:
    """Return whether a chat message has `reasoning_content`, even an empty one."""
    return dig(call.body, *message.path, "reasoning_content") is not None


def has_openai_mark(call: Call, block: Block) -> bool:
    return bool(dig(call.body, *block.path, "prompt_cache_breakpoint"))


def mark_lifetime(call: Call, block: Block) -> str | None:
    """Return the `ttl` of a block's own cache mark, which is `5m` unless it says otherwise."""
    mark = dig(call.body, *block.path, "cache_control")
    return (as_str(dig(mark, "ttl")) or "5m") if mark else None

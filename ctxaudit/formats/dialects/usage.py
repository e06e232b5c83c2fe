"""Reading the token counts that a provider reports, in any provider's spelling."""

from typing import Any

from ctxaudit.context import Block, Reply, Usage
from ctxaudit.context.values import Object, as_count, as_list, as_object, as_str, dig, first
from ctxaudit.formats.dialects.billing import read_modes

_INPUT = (
    "prompt_tokens",  # OpenAI Chat
    "input_tokens",  # OpenAI Responses, Anthropic, Cohere, LangChain
    "inputTokens",  # Bedrock
    "promptTokens",  # LangChain.js
    "promptTokenCount",  # Gemini
    "prompt_token_count",
    "prompt_eval_count",  # Ollama
    "request_tokens",  # early pydantic-ai
)
_OUTPUT = (
    "completion_tokens",
    "output_tokens",
    "outputTokens",
    "completionTokens",
    "candidatesTokenCount",
    "candidates_token_count",
    "eval_count",
    "response_tokens",
)
_THOUGHTS = ("thoughtsTokenCount", "thoughts_token_count")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "input_token_details")

# Anthropic and Bedrock leave these out of their input. A gateway that copies them beside `prompt_tokens` may not.
_READ_OUTSIDE_INPUT = ("cache_read_input_tokens", "cacheReadInputTokens")
_WRITTEN_OUTSIDE_INPUT = ("cache_creation_input_tokens", "cacheWriteInputTokens")
_READ = (
    *_READ_OUTSIDE_INPUT,
    "cached_tokens",  # OpenAI, Cohere
    "cache_read",  # LangChain
    "cache_read_tokens",  # pydantic-ai
    "cached_input_tokens",  # Codex
    "cache_input_tokens",  # AgentScope
    "cachedContentTokenCount",  # Gemini
    "cached_content_token_count",
    "prompt_cache_hit_tokens",  # DeepSeek
)
_WRITTEN = (*_WRITTEN_OUTSIDE_INPUT, "cache_write_tokens", "cache_write_input_tokens", "cache_creation")
_WRITES_BY_LIFETIME = ("cache_creation", "cache_write_tokens_details", "cache_creation_token_details")
_LONG_WRITTEN = ("ephemeral_1h_input_tokens", "ttl_12h_tokens")
_SIDE_PASSES = ("compaction", "advisor_message")
"""The kinds of entry in Anthropic's `iterations` that the other counts leave out."""


def reply_of(response: Object, blocks: list[Block], stop_reason: Any) -> Reply:
    """Return the reply in a response that has `usage`, `id` and `model` at its top level."""
    usage = read_usage(response.get("usage"), response)
    return Reply(blocks, usage, as_str(response.get("id")), as_str(response.get("model")), as_str(stop_reason))


def read_usage(value: Any, response: Object | None = None) -> Usage:
    """Return the usage, with cached tokens included in the input and reasoning included in the output.

    Some providers give the service tier and the reason for a cache miss beside it, in the `response`.
    """
    usage, response = as_object(value), response or {}
    detailed = {**usage, **as_object(first(usage, *_DETAILS))}
    long_written = as_count(first(as_object(first(detailed, *_WRITES_BY_LIFETIME)) or detailed, *_LONG_WRITTEN))
    side_passes = [
        (as_str(entry.get("model")), read_usage(entry))
        for entry in as_list(usage.get("iterations"))
        if dig(entry, "type") in _SIDE_PASSES
    ]
    reason = dig(response, "diagnostics", "cache_miss_reason", "type") or dig(
        response, "prompt_cache_diagnostics", "reason"
    )
    modes = read_modes(response) if (own := read_modes(usage)) is None else own
    return Usage(*_counts(usage, detailed), long_written, modes, tuple(side_passes) or None, as_str(reason))


def _counts(usage: Object, detailed: Object) -> tuple[int | None, int | None, int | None, int | None]:
    """Return the input, the output, the cache reads and the cache writes."""
    prompt, output = as_count(first(usage, *_INPUT)), as_count(first(usage, *_OUTPUT))
    read, written = as_count(first(detailed, *_READ)), as_count(first(detailed, *_WRITTEN))
    if thoughts := as_count(first(usage, *_THOUGHTS)):
        output = (output or 0) + thoughts
    if prompt is None:
        return None, output, read, written
    if "prompt_tokens" not in usage:
        prompt += sum(as_count(first(usage, *keys)) or 0 for keys in (_READ_OUTSIDE_INPUT, _WRITTEN_OUTSIDE_INPUT))
    elif output is not None and (rest := (as_count(usage.get("total_tokens")) or 0) - prompt - output) > 0:
        # Some tokens appear only in the total: the cache on some gateways, and reasoning on xAI and on Gemini's OpenAI-
        # style route.
        if rest in (written, (read or 0) + (written or 0)):
            prompt += rest
        else:
            output += rest
    return prompt, output, read, written

"""The parameters of a request that bear on its context."""

from typing import Literal, NamedTuple

from msgspec import Struct

ToolChoice = Literal["auto", "none", "required", "named"]


class ToolClearing(NamedTuple):
    """A request's instruction to the server to clear old tool results. The defaults are Anthropic's."""

    above_tokens: int | None = 100_000
    above_calls: int | None = None
    """Clearing starts above this many tool calls if that is given, and otherwise above `above_tokens`."""
    keep: int = 3
    """The number of latest calls that keep their results."""
    least_tokens: int = 0
    """Nothing is cleared unless this much can be."""
    excluded: tuple[str, ...] = ()
    """The tools whose results are never cleared."""
    inputs: bool | tuple[str, ...] = False
    """Whether the calls' arguments are cleared too, or the tools for which they are."""


class Options(Struct):
    """A request's options, in the same form for every dialect. None means that the request does not say."""

    max_output: int | None = None
    tool_choice: ToolChoice | None = None
    chosen_tools: tuple[str, ...] = ()
    """The tool that is named, or those to which the choice is limited."""
    parallel_calls: bool | None = None
    json_mode: bool = False
    """The request demands a JSON reply, but gives no schema."""
    thinking: str | None = None
    """`enabled`, `adaptive` or `disabled`."""
    thinking_budget: int | None = None
    gateway_thinking: bool = False
    """A gateway's own switch asks for thinking, as OpenRouter's `reasoning.enabled` does."""
    effort: str | None = None
    task_budget: bool = False
    """The request gives Claude a token budget for the whole task, which adds an instruction to the prompt."""
    long_context_beta: bool = False
    """The request opts in to Anthropic's window of a million tokens."""
    media_detail: str | None = None
    """The resolution of each image that does not set its own."""
    num_ctx: int | None = None
    """The window that the request asks Ollama for."""
    truncate: bool | None = None
    """Whether the request asks the server to cut an input that is too long, or forbids it."""
    keep_last: int | None = None
    """How many tokens to keep from the end of the input: vLLM's `truncate_prompt_tokens`."""
    keep_end: bool = False
    """With `truncate`: the server cuts the start of the input, as vLLM does for `truncate_prompt_tokens: -1`."""
    held_context: str | None = None
    """The id of context that the server holds: a previous response, a conversation, a cache, a stored prompt."""
    transient_prompt: bool = False
    """The separate system prompt is for this request alone, and never becomes part of what the server holds."""
    instructions_last: bool = False
    """The server puts the separate system prompt after the messages, where it is never cached."""
    auto_compaction: bool = False
    """The server is asked to summarise the conversation when it grows long."""
    tool_clearing: ToolClearing | None = None
    reasoning_turns: int | Literal["all"] | None = None
    """How many earlier turns keep their replayed reasoning, where the request overrides the model's default."""
    prefill: bool = False
    """A last assistant message is allowed, as the request marks it as the reply's start or asks for a summary."""
    stored: bool | None = None
    """Whether the server is asked to store the response, as with OpenAI's `store`."""
    modes: tuple[str, ...] = ()
    """How the request asks to be served, where that changes its price. See `Usage.modes`."""
    cache_lifetime: int | None = None
    """The seconds for which the request asks to have its history cached."""
    breakpoints_only: bool = False
    """The request turns off OpenAI's automatic caching, so that only its own breakpoints count."""
    auto_cache: bool = False
    """The request asks Anthropic to put a cache breakpoint after its last block."""

"""What each model refuses, as one table. Each row has its source, and the day on which that was read.

A pattern is matched against the start of a model's key, in which `gpt-5.5` is `gpt-5-5`. Patterns also match later
versions, so that a new model is taken to be like the last.
"""

import re
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.formats.features import Feature, efforts
from ctxaudit.formats.model_names import read_name


class Service(NamedTuple):
    """A provider's own API. Gateways and local servers rewrite or tolerate what they are sent."""

    dialects: tuple[str, ...]
    hosts: tuple[str, ...]


class Citation(NamedTuple):
    title: str
    read: date


class Restriction(NamedTuple):
    service: Service
    models: str
    refuses: tuple[str, ...]
    """The features that the models refuse, each by itself."""
    fix: str
    source: Citation
    when: tuple[str, ...] = ()
    """If any features are given, the row holds only for a request that has one of them."""
    unless: tuple[str, ...] = ()
    certain: bool = True
    """False if the refusal depends on the account, or the source does not show it for all of these models."""
    since: date | None = None


_CLAUDE = Service(("anthropic-messages", "bedrock-converse"), ("anthropic", "bedrock", "vertex"))
_MESSAGES = _CLAUDE._replace(dialects=("anthropic-messages",))
_CLAUDE_API = _MESSAGES._replace(hosts=("anthropic",))
_OPENAI = Service(("openai-chat", "openai-responses"), ("openai", "azure"))
_CHAT = _OPENAI._replace(dialects=("openai-chat",))
_RESPONSES = _OPENAI._replace(dialects=("openai-responses",))
_GEMINI = Service(("gemini", "gemini-interactions"), ("google", "vertex"))
_GEMINI_API = _GEMINI._replace(hosts=("google",))
_DEEPSEEK = Service(("openai-chat",), ("deepseek",))
_MOONSHOT = Service(("openai-chat",), ("moonshot",))
_XAI = Service(("openai-chat", "openai-responses"), ("xai",))

_READ = date(2027, 1, 2)
_PROFILES = Citation("pydantic-ai 2.85, which checks its model profiles against the live APIs", _READ)
_ANTHROPIC_SDK = Citation("The request types of anthropic 2.25", _READ)
_OPENAI_SDK = Citation("The request types of openai 3.77", _READ)
_LITELLM = Citation("The model table of litellm 1.115", _READ)
_RECORDED = Citation("A recorded refusal", _READ)
_REPORTED = Citation("Refusals that several users quote in public repositories", _READ)
_PREFIX_CHECKS = Citation("platform.claude.com/docs/en/build-with-claude/preserved-thinking/prefix-checks", _READ)

_CLAUDE_4_5_AND_4_6 = r"claude-[a-z]+-4-[56]\b"
_CLAUDE_BEFORE_4_5 = r"claude-(3|(opus|sonnet)-4(-1)?$)"
_CLAUDE_BEFORE_4_6 = rf"{_CLAUDE_BEFORE_4_5}|claude-[a-z]+-4-5\b"
_CLAUDE_FROM_4_6 = r"claude-[a-z]+-(4-[6-9]|[5-9])\b"
_CLAUDE_FROM_4_7 = r"claude-[a-z]+-(4-[7-9]|[5-9])\b"
_CLAUDE_FROM_5_1 = r"claude-[a-z]+-(5-[1-9]|[6-9])\b"
_CLAUDE_BEFORE_5_6 = r"claude-(3|[a-z]+-(4|5(-[1-5])?$))"
_CLAUDE_ALWAYS_THINKS = r"claude-(fable|mythos|opus-5-[5-9]|sonnet-5-[6-9]|(opus|sonnet)-[6-9])"
_CLAUDE_ALWAYS_BINDS = r"claude-((fable|mythos)-5-[2-9]|[a-z]+-(5-[6-9]|[6-9]))\b"

_O_SERIES = r"o[134]\b"
_GPT_5 = r"gpt-5(-mini|-nano)?$"
_GPT_FROM_5 = r"gpt-[5-9]\b(?!-chat|-search)"
_GPT_5_1_TO_5_4 = r"gpt-5-[1-4]\b(?!-pro|-chat)"
_GPT_PRO, _GPT_CHAT = r"gpt-5(-\d)?-pro", r"gpt-5-[1-3]-chat"
_GPT_BEFORE_5_6 = rf"gpt-[34]|{_O_SERIES}|gpt-5(?!-[6-9]\b)"
_GPT_FROM_5_6 = r"gpt-(5-[6-9]|[6-9])\b"
_GPT_6_ALWAYS_REASONS = r"gpt-6(-astra|-[1-9]-(sol|astra))"
_REASONS_BY_DEFAULT = (
    rf"{_O_SERIES}|{_GPT_5}|{_GPT_PRO}|{_GPT_CHAT}|gpt-5(-1)?-codex|gpt-5-5\b(?!-chat)|{_GPT_FROM_5_6}"
)
_RESPONSES_ONLY = rf"{_GPT_PRO}|gpt-5(-\d)?-codex|o\d(-mini)?-(pro|deep-research)"

_GEMINI_FROM_3_6 = r"gemini-(3-[6-9]|[4-9]|3-5-flash-lite|helium)\b"
_GEMINI_NEVER_MINIMAL = r"gemini-(3(-1)?-pro$|3-[78]-flash|4-(argon|carbon|hydrogen|neon))"
_DEEPSEEK_THINKS = r"deepseek-(reasoner|flash|v4)"

_SAMPLING = (Feature.TEMPERATURE, Feature.TOP_P, Feature.PENALTY, Feature.LOGITS)
_NONE = efforts("none")
_OMIT, _OTHER_EFFORT = "leave it out", "choose another effort"
_LET_CHOOSE, _LOWER_EFFORT = "let the model choose, and ask for the tool in the prompt", "lower the effort instead"
_USE_RESPONSES, _APPEND_ONLY = "use the Responses API", "only append to the history, or drop the thinking after an edit"
_REPLAY = "replay it as it came"

RESTRICTIONS = (
    # Claude
    Restriction(_MESSAGES, "", (Feature.NO_MAX_TOKENS,), "set max_tokens", _ANTHROPIC_SDK),
    Restriction(_CLAUDE_API, "", (Feature.REMOVED_SAMPLING,), "leave them out", _ANTHROPIC_SDK),
    Restriction(_CLAUDE, _CLAUDE_FROM_4_7, (Feature.TEMPERATURE, Feature.TOP_P, Feature.TOP_K), _OMIT, _PROFILES),
    Restriction(_CLAUDE, _CLAUDE_4_5_AND_4_6, (Feature.TEMPERATURE_AND_TOP_P,), "send only one of them", _PROFILES),
    Restriction(
        _CLAUDE,
        "claude",
        (Feature.TEMPERATURE, Feature.LOW_TOP_P, Feature.TOP_K),
        _OMIT,
        _PROFILES,
        (Feature.BUDGET, Feature.ADAPTIVE),
    ),
    Restriction(_CLAUDE, _CLAUDE_FROM_4_7, (Feature.BUDGET,), "use adaptive thinking with an effort", _PROFILES),
    Restriction(_CLAUDE, _CLAUDE_BEFORE_4_6, (Feature.ADAPTIVE,), "give thinking a budget", _PROFILES),
    Restriction(_CLAUDE, _CLAUDE_ALWAYS_THINKS, (Feature.NO_THINKING, Feature.BETWEEN_TOOLS), _LOWER_EFFORT, _PROFILES),
    Restriction(_CLAUDE, "claude-sonnet-5-5", (Feature.NO_THINKING,), "use the type between_tools", _PROFILES),
    Restriction(
        _CLAUDE,
        "claude-(opus-5$|(sonnet|haiku)-5-5)",
        efforts("xhigh max"),
        _OTHER_EFFORT,
        _PROFILES,
        when=(Feature.NO_THINKING, Feature.BETWEEN_TOOLS),
    ),
    Restriction(_CLAUDE, _CLAUDE_4_5_AND_4_6, efforts("xhigh"), _OTHER_EFFORT, _PROFILES),
    Restriction(_CLAUDE, "claude-opus-4-5", efforts("max"), _OTHER_EFFORT, _PROFILES),
    Restriction(
        _CLAUDE, f"{_CLAUDE_BEFORE_4_5}|claude-(sonnet|haiku)-4-5", (Feature.EFFORT,), _OMIT, _PROFILES, certain=False
    ),
    Restriction(_CLAUDE, f"(?!claude-haiku){_CLAUDE_FROM_5_1}", (Feature.FORCED_TOOL,), _LET_CHOOSE, _PROFILES),
    Restriction(_CLAUDE, "claude", (Feature.FORCED_TOOL,), _LET_CHOOSE, _PROFILES, when=(Feature.BUDGET,)),
    Restriction(_CLAUDE, _CLAUDE_FROM_4_6, (Feature.PREFILL,), "end on a user turn", _RECORDED),
    Restriction(_CLAUDE, _CLAUDE_BEFORE_5_6, (Feature.LARGE_STRICT_SCHEMAS,), "mark fewer tools as strict", _RECORDED),
    Restriction(_CLAUDE, _CLAUDE_ALWAYS_BINDS, (Feature.EDITED_PREFIX,), _APPEND_ONLY, _PROFILES),
    # These refuse it only on accounts that were opened from 2026-08-31 on.
    Restriction(_CLAUDE, _CLAUDE_FROM_5_1, (Feature.EDITED_PREFIX,), _APPEND_ONLY, _PREFIX_CHECKS, certain=False),
    # OpenAI
    Restriction(_OPENAI, _REASONS_BY_DEFAULT, _SAMPLING, _OMIT, _PROFILES, unless=_NONE),
    Restriction(_OPENAI, _GPT_5_1_TO_5_4, _SAMPLING, _OMIT, _PROFILES, when=(Feature.EFFORT,)),
    Restriction(_CHAT, f"{_O_SERIES}|{_GPT_FROM_5}", (Feature.MAX_TOKENS,), "use max_completion_tokens", _OPENAI_SDK),
    Restriction(_CHAT, "gpt-6-(luna|3-astra)", (Feature.STOP,), _OMIT, _OPENAI_SDK),
    Restriction(_CHAT, _GPT_FROM_5_6, (Feature.TOOLS,), _USE_RESPONSES, _PROFILES, unless=_NONE),
    Restriction(_CHAT, r"gpt-5-[45]\b", (Feature.TOOLS,), _USE_RESPONSES, _PROFILES, when=(Feature.EFFORT,)),
    Restriction(_CHAT, _RESPONSES_ONLY, (Feature.TOOLS,), _USE_RESPONSES, _LITELLM, certain=False),
    Restriction(_CHAT, "", efforts("max"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, _O_SERIES, efforts("none minimal xhigh max"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, _GPT_5, efforts("none xhigh max"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, _GPT_PRO, efforts("none minimal low max"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, "gpt-5-pro", efforts("medium xhigh"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, _GPT_CHAT, efforts("none low high xhigh max"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, r"gpt-5-[1-6]\b", efforts("minimal"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, _GPT_6_ALWAYS_REASONS, efforts("none minimal"), _OTHER_EFFORT, _PROFILES),
    Restriction(_OPENAI, "gpt-5-search", (Feature.EFFORT, Feature.TEMPERATURE), _OMIT, _PROFILES),
    Restriction(_OPENAI, "gpt-[34]", (Feature.EFFORT,), _OMIT, _PROFILES, certain=False),
    Restriction(_CHAT, "", (Feature.LONG_CACHE,), _USE_RESPONSES, _PROFILES),
    Restriction(
        _OPENAI, _GPT_BEFORE_5_6, (Feature.CACHE_OPTIONS, Feature.CACHE_MARK), _OMIT, _OPENAI_SDK, certain=False
    ),
    Restriction(_OPENAI, rf"gpt-5-5\b|{_GPT_FROM_5_6}", (Feature.MEMORY_CACHE,), _OMIT, _OPENAI_SDK, certain=False),
    Restriction(
        _RESPONSES,
        "",
        (Feature.SAVED_PROMPT,),
        "send the prompt's text in the request",
        _OPENAI_SDK,
        since=date(2026, 11, 30),
    ),
    # Gemini
    Restriction(
        _GEMINI, "", (Feature.BUDGET, Feature.ZERO_BUDGET), "send only one of them", _REPORTED, when=(Feature.EFFORT,)
    ),
    Restriction(_GEMINI, _GEMINI_FROM_3_6, (Feature.PENALTY,), _OMIT, _PROFILES),
    Restriction(_GEMINI_API, "gemini-(2-5|3)", (Feature.PENALTY,), _OMIT, _PROFILES, certain=False),
    Restriction(_GEMINI, _GEMINI_NEVER_MINIMAL, efforts("minimal"), _OTHER_EFFORT, _PROFILES),
    Restriction(_GEMINI, "gemini-3", efforts("xhigh"), _OTHER_EFFORT, _PROFILES),
    Restriction(_GEMINI, "gemini-2", (Feature.EFFORT,), "give thinking a budget", _PROFILES, certain=False),
    Restriction(_GEMINI, "gemini-2-5-pro", (Feature.ZERO_BUDGET,), "give it at least 128", _PROFILES),
    Restriction(_GEMINI_API, "gemini-3-1-pro", (Feature.ZERO_BUDGET,), _LOWER_EFFORT, _PROFILES),
    Restriction(
        _GEMINI_API, "gemma-4", (Feature.BUDGET, *efforts("low medium xhigh")), "choose minimal or high", _PROFILES
    ),
    Restriction(_GEMINI, "gemini-3", (Feature.STRIPPED_REASONING,), _REPLAY, _PROFILES),
    Restriction(_GEMINI, "gemini-([4-9]|helium)", (Feature.STRIPPED_REASONING,), _REPLAY, _PROFILES, certain=False),
    # Others
    Restriction(
        _DEEPSEEK,
        _DEEPSEEK_THINKS,
        (Feature.FORCED_TOOL,),
        "let the model choose, or turn thinking off",
        _RECORDED,
        unless=(Feature.NO_THINKING, *_NONE),
    ),
    Restriction(
        _DEEPSEEK,
        _DEEPSEEK_THINKS,
        (Feature.STRIPPED_REASONING,),
        _REPLAY,
        _PROFILES,
        unless=(Feature.NO_THINKING, *_NONE),
    ),
    Restriction(_DEEPSEEK, "", (Feature.JSON_SCHEMA,), "use json_object, or the Responses API", _PROFILES),
    Restriction(_MOONSHOT, "kimi-k(2-[5-7]|3)", _NONE, _OTHER_EFFORT, _PROFILES),
    Restriction(_XAI, r"grok-4-[5-7]\b", _NONE, _OTHER_EFFORT, _PROFILES),
    Restriction(_XAI, "grok-4(?!-20.*non-reasoning)", (Feature.STOP,), _OMIT, _PROFILES),
)


@lru_cache(maxsize=1024)
def restrictions_on(dialect: str, host: str | None, model: str, features: frozenset[str]) -> dict[str, Restriction]:
    """Return the row by which each feature is refused, in a request that has the given ones. The first row wins."""
    found: dict[str, Restriction] = {}
    key = read_name(model).keys[-1]
    for row in RESTRICTIONS:
        is_for_model = dialect in row.service.dialects and host in row.service.hosts and re.match(row.models, key)
        if is_for_model and features.isdisjoint(row.unless) and not (row.when and features.isdisjoint(row.when)):
            found |= {feature: row for feature in row.refuses if feature not in found}
    return found

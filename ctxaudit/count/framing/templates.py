"""The chat templates of open models, and of the makers who put a preamble of their own before each request."""

import re
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from ctxaudit.context import Call, Role
from ctxaudit.count.framing import template_tokens as tokens


def _always(call: Call) -> bool:
    return True


def _with_question(call: Call) -> bool:
    return bool(call.messages) and call.messages[-1].role is Role.USER


class Template(NamedTuple):
    name: str
    pattern: str
    """A regular expression that is searched for in the model's name."""
    vocabulary: str
    start: Mapping[str, float]
    """The template's tokens around each part of a request, before fitting."""
    tools: str = "spaced"
    """How it writes a tool: a key of `TOOL_STYLES`."""
    borrowed: bool = False
    """The model's own vocabulary is not shipped, and this one stands in."""
    tagged: bool = False
    """Each argument of a call has tags of its own, in place of JSON."""
    shows_ids: bool = False
    """A call and its result both show the call's id."""
    names_results: bool = False
    """A result names its tool."""
    maker: str = "any"
    """The host to assume where none is named."""
    hidden: int = 0
    """By how many tokens a preamble that the maker adds has been seen to vary."""
    keeps_reasoning: Callable[[Call], bool] = lambda call: False
    """Whether the reasoning of earlier turns stays in the prompt."""
    shows_tools: Callable[[Call], bool] = _always


_O200K = "o200k_base"
# A version's parts are joined by a dot, a dash, an underscore or a `p`. A number before a `b` is a size.
_DOT, _NO_SIZE = r"[-._p]", r"(?![\d.p]*b)"

# A model gets the first template whose pattern matches its name.
TEMPLATES = (
    Template("gpt-oss", r"gpt.?oss|harmony", _O200K, tokens.HARMONY, "typescript", names_results=True),
    Template("sonar-r1", r"sonar-(reasoning|deep)|r1-1776", "deepseek_v3", tokens.TEXT_ALONE, maker="perplexity"),
    Template("sonar", r"\bsonar\b", "llama3", tokens.TEXT_ALONE, maker="perplexity"),
    Template("r1-distill-llama", r"deepseek.*llama|deepseek-r1:70b", "llama3", tokens.DEEPSEEK),
    Template("r1-distill-qwen", r"deepseek.*qwen|deepseek-r1:(?!671|free|nitro)", "qwen3", tokens.DEEPSEEK),
    Template(
        "deepseek-v4",
        r"deepseek.?(v[4-9]|flash|pro\b)",
        "deepseek_v3",
        tokens.DEEPSEEK_4,
        "bare",
        tagged=True,
        maker="deepseek",
        hidden=80,
        keeps_reasoning=lambda call: bool(call.tools),
    ),
    Template("deepseek-v3.2", rf"deepseek.?v3{_DOT}2", "deepseek_v3", tokens.DEEPSEEK_3_2, "bare", tagged=True),
    Template("deepseek", r"deepseek|-ds-r1", "deepseek_v3", tokens.DEEPSEEK, "bare"),
    Template("qwen-coder", r"qwen.?3.*coder", "qwen3", tokens.QWEN_CODER, "xml", tagged=True),
    Template("qwen3.5", rf"qwen.?(3{_DOT}?[5-9]|[4-9]){_NO_SIZE}", "qwen3", tokens.QWEN3_5, borrowed=True, tagged=True),
    Template("qwen3", rf"qwen.?3{_NO_SIZE}|qwen3{_DOT}\d|qwq|qwen-(plus|turbo|flash)", "qwen3", tokens.QWEN3),
    Template(
        "qwen2-vl", rf"qwen.*vl|qwen.?(1|2(?!{_DOT}?5))|qwen-max", "qwen3", {**tokens.QWEN2, "without_system": 11}
    ),
    Template("qwen2", r"qwen", "qwen3", tokens.QWEN2),
    Template("hermes", r"hermes.?[34]|dolphin.?3", "llama3", tokens.QWEN3),
    Template("llama2", r"llama.?v?2\b|code.?llama|tinyllama|vicuna|llava(?!.*llama)", "llama2", tokens.LLAMA2),
    Template("llama4", rf"llama.?[4-9]{_NO_SIZE}", _O200K, tokens.LLAMA, borrowed=True),
    Template("llama3.2", rf"llama.?v?3{_DOT}2{_NO_SIZE}", "llama3", tokens.LLAMA_DATED, "indented"),
    Template("llama3.1", rf"llama.?v?3{_DOT}[13]{_NO_SIZE}", "llama3", tokens.LLAMA_DATED, "indented"),
    Template("llama3", r"(?<!o)llama(?![-._]?(cpp|server|file))", "llama3", tokens.LLAMA),
    Template("nemotron2", r"nemotron-nano.*v2", "mistral_v3", tokens.NEMOTRON2, "bare"),
    Template("nemotron", r"nemotron", "mistral_v3", tokens.NEMOTRON, "xml", tagged=True),
    Template(
        "mistral-7b",
        r"mistral.?7b|mixtral|mistral(:|$)|mistral_v[12]|mistral-\w+-240[27]",
        "mistral_v2",
        tokens.MISTRAL_7B,
        shows_ids=True,
    ),
    Template("mistral-large-2", r"pixtral-large|mistral-large-2411", "mistral_v2", tokens.MISTRAL_V7, shows_ids=True),
    Template(
        "mistral-nemo", r"mistral-(nemo|tiny)|pixtral|stral.*-24\d\d", "mistral_v3", tokens.MISTRAL_V3, shows_ids=True
    ),
    Template(
        "mistral-small-3", r"stral.*-250[1-6]|mistral-(small.?3|saba)", "mistral_v3", tokens.MISTRAL_V7, shows_ids=True
    ),
    Template("mistral", r"stral|xtral", "mistral_v3", tokens.MISTRAL, maker="mistral", keeps_reasoning=_always),
    Template("glm4.5", rf"glm.?4(?!{_DOT}[7-9]{_NO_SIZE})", "glm4", tokens.GLM4_5, tagged=True),
    Template("glm", r"glm", "glm4", tokens.GLM, tagged=True),
    Template(
        "kimi-k3",
        r"kimi.?k[3-9]",
        "kimi_k2",
        tokens.KIMI3,
        "compact",
        tagged=True,
        names_results=True,
        keeps_reasoning=_always,
    ),
    Template("kimi-k2.5", rf"kimi.?k2{_DOT}[5-9]", "kimi_k2", tokens.KIMI2_5, "typescript", names_results=True),
    Template("kimi", r"kimi|moonshot", "kimi_k2", tokens.KIMI, names_results=True),
    Template(
        "minimax-m3", r"minimax.?m[3-9]", _O200K, tokens.MINIMAX3, borrowed=True, tagged=True, keeps_reasoning=_always
    ),
    Template("minimax", r"minimax", _O200K, tokens.MINIMAX, "bare", borrowed=True, tagged=True),
    Template("gemma2", rf"gemma.?2{_NO_SIZE}|codegemma|gemma[-:][27]b", "gemma2", tokens.GEMMA),
    Template("gemma4", rf"gemma.?[4-9]{_NO_SIZE}", "gemma3", tokens.GEMMA4, "braces", names_results=True),
    Template("gemma", r"gemma", "gemma3", tokens.GEMMA),
    Template("phi3", r"\bphi.?3", "llama2", tokens.PHI, "bare"),
    Template("phi4-mini", r"\bphi.?4.?(mini|multi)", _O200K, tokens.PHI, "bare"),
    Template("phi4", r"\bphi.?4", "phi4", {}),
    Template("granite3", r"granite.?3", "mistral_v3", tokens.GRANITE3, "indented", borrowed=True),
    Template("granite", r"granite", "cl100k_base", tokens.GRANITE),
    Template("olmo", r"olmo", "olmo2", tokens.CHATML),
    Template(
        "command-r", r"\bcommand-r(?!7)", _O200K, tokens.COMMAND_R, "bare", borrowed=True, maker="cohere", hidden=900
    ),
    Template("command", r"\bcommand|cohere", _O200K, tokens.COMMAND, "bare", borrowed=True, maker="cohere", hidden=900),
    Template(
        "grok-fast", r"grok-(4.*|code-)fast", _O200K, tokens.GROK_FAST, "bare", borrowed=True, maker="xai", hidden=300
    ),
    Template("grok", r"grok", _O200K, tokens.GROK, "bare", borrowed=True, maker="xai", hidden=300),
    Template("nova", r"\bnova\b", _O200K, tokens.NOVA, "bare", borrowed=True, maker="bedrock", hidden=520),
)
UNKNOWN = Template("generic", "", _O200K, {"tools": 20, "schema_rate": 1.0}, borrowed=True)

# Ollama's template for Llama puts the tools in the last message, if that is the user's.
_AS_OLLAMA = {"tools": "ollama", "shows_tools": _with_question}
_CHANGED_BY_HOST: dict[tuple[str, str | None], dict[str, Any]] = {
    ("llama3.1", "ollama"): {**_AS_OLLAMA, "start": tokens.OLLAMA_LLAMA},
    ("llama3.2", "ollama"): {**_AS_OLLAMA, "start": tokens.OLLAMA_LLAMA3_2},
    ("gemma", "ollama"): {"start": {**tokens.GEMMA, "system": 0}},
    ("llama3.1", "groq"): {"tools": "compact"},
}


def template_for(model: str, host: str | None = None) -> Template:
    template = next((template for template in TEMPLATES if re.search(template.pattern, model)), UNKNOWN)
    if changes := _CHANGED_BY_HOST.get((template.name, host)):
        return template._replace(**changes)
    if host == "ollama" and template.tools in ("spaced", "indented") and not template.tagged:
        return template._replace(tools="ollama", shows_ids=False)
    return template

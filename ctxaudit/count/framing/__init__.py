"""How each provider turns a request into tokens. One file a family, loaded when a call needs it."""

import re
from importlib import import_module

from ctxaudit.count.framing.base import Framing
from ctxaudit.count.target import Target
from ctxaudit.count.text import named_counter

# The class in each family's module.
_CLASSES = {"claude": "Claude", "gemini": "GeminiFraming", "openai": "OpenAI", "templated": "Templated"}
# A pattern for the names of each family's models. All other models are `templated`.
_FAMILIES = {
    "claude": r"claude",
    "gemini": r"gemini",
    "openai": r"(?<![a-z])(chat)?gpt-?[3-9](?!all)|(^|[/.:])(o[1-9]\b|codex|computer-use|gpt-(audio|realtime|chat))",
}
# The family to assume from the provider or the API, when the model's name is missing or says nothing.
_MAKERS = {
    "anthropic-messages": "claude",
    "anthropic": "claude",
    "gemini": "gemini",
    "gemini-interactions": "gemini",
    "openai-responses": "openai",
    "openai": "openai",
    "azure": "openai",
}


def framing_for(target: Target, tokenizer: str | None = None) -> Framing:
    """Return a new framing, which counts with the model's own vocabulary unless `tokenizer` names another."""
    if tokenizer and tokenizer.startswith("hf:"):
        from ctxaudit.count.framing.hugging_face import HuggingFace

        return HuggingFace(target, tokenizer)
    family = _family(target.model)
    if tokenizer and not family and (family := _family(tokenizer)):
        target = target._replace(model=tokenizer)
    family = family or _MAKERS.get(target.stated_host or "") or _MAKERS.get(target.api, "templated")
    framing: Framing = getattr(import_module(f"{__name__}.{family}"), _CLASSES[family])(target)
    if tokenizer:
        framing.count_with(tokenizer, named_counter(tokenizer))
    return framing


def _family(model: str) -> str | None:
    for family, pattern in _FAMILIES.items():
        if re.search(pattern, model):
            return family
    from ctxaudit.count.framing.templates import UNKNOWN, template_for

    return None if template_for(model) is UNKNOWN else "templated"

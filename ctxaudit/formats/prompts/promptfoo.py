"""The configuration of promptfoo, which sends each prompt to each provider for each test."""

import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from ctxaudit.context import InputError
from ctxaudit.context.values import Object, as_list, as_object, as_text, decoded, dig, first
from ctxaudit.formats.prompts.prompt_file import PromptFile
from ctxaudit.formats.record import LogRecord

_FILE = "file://"
_READABLE = (".txt", ".md", ".j2", ".json", ".yaml", ".yml")
_MOST_CALLS = 10_000
# These settings change the requests in ways that only promptfoo can work out, so a file with one is refused.
_UNSUPPORTED = {"scenarios", "redteam", "extensions", "providerPromptMap", "nunjucksFilters"}
_TEST_FILTERS = {"provider", "providers", "prompts"}
_TEST_OPTIONS = {"prefix", "suffix", "transformVars", "storeOutputAs"}


def read(file: PromptFile, config: Object) -> Iterator[LogRecord]:
    if used := config.keys() & _UNSUPPORTED:
        raise _refusal(file, f"`{min(used)}`")
    prompts = [text for prompt in _listed(config["prompts"]) for text in _prompts(prompt, file)]
    providers = _members(first(config, "providers", "targets"), file)
    default = as_object(_loaded(config.get("defaultTest"), file))
    tests = [_variables(default, file) | _variables(test, file) for test in _members(config.get("tests") or {}, file)]
    if len(tests) * len(prompts) * len(providers) > _MOST_CALLS:
        raise _refusal(file, f"more than {_MOST_CALLS:,} combinations")
    for variables, provider, prompt in product(tests, providers, prompts):
        file.variables = variables
        options = as_object(dig(provider, "config"))
        body = {key: _loaded(options.get(key), file) for key in ("tools", "response_format", "max_tokens")}
        yield file.record(body | {"model": _model(provider, file), "messages": _messages(prompt, file)})


def _refusal(file: PromptFile, feature: str) -> InputError:
    advice = "log its requests with `ctxaudit record --route VENDOR -- promptfoo eval`"
    return file.source.error(f"a configuration of promptfoo with {feature}, which only promptfoo can run; {advice}")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _loaded(value: Any, file: PromptFile) -> Any:
    if not (isinstance(value, str) and value.startswith(_FILE)):
        return value
    if "*" in value or not value.endswith(_READABLE):
        raise _refusal(file, f"`{value}`")
    return file.included_value(value.removeprefix(_FILE))


def _members(value: Any, file: PromptFile) -> list[Any]:
    return [member for entry in _listed(value) for member in _listed(_loaded(entry, file))]


def _prompts(given: Any, file: PromptFile) -> list[Any]:
    """Return the texts or message lists of one entry. A text file may hold several, between lines of `---`."""
    entry = first(as_object(given), "raw", "id") or given
    if not isinstance(entry, str) or entry.startswith("exec:"):
        raise _refusal(file, "a prompt that is neither text nor a file")
    is_path = re.fullmatch(r"[\w./*-]+\.\w{1,5}(:\w+)?", entry)
    prompt = _loaded(_FILE + entry if is_path else entry, file)
    return re.split(r"(?m)^---$", prompt) if entry.endswith(".txt") else [prompt]


def _variables(test: Any, file: PromptFile) -> Object:
    if not isinstance(test, dict) or "path" in test:
        raise _refusal(file, "tests from a table or a program")
    if used := (test.keys() & _TEST_FILTERS) | (as_object(test.get("options")).keys() & _TEST_OPTIONS):
        raise _refusal(file, f"`{min(used)}` in a test")
    variables = {name: _loaded(value, file) for name, value in as_object(_loaded(test.get("vars"), file)).items()}
    if any(isinstance(dig(value, 0), str) for value in variables.values()):
        raise _refusal(file, "a list of values for one variable")
    return variables


def _model(provider: Any, file: PromptFile) -> str:
    """Return the model in an id such as `openai:chat:gpt-4o`."""
    vendor, _, rest = as_text(dig(provider, "id") or provider).partition(":")
    if not rest or vendor in ("http", "https", "ws", "wss", "file", "exec", "python", "webhook") or vendor[:1] == "{":
        raise _refusal(file, "a provider that is not a model")
    return re.sub(r"^(?:chat|messages|responses|completion|converse):", "", rest)


def _messages(prompt: Any, file: PromptFile) -> list[Object]:
    messages = as_list(decoded(prompt))
    if not dig(messages, 0, "role"):
        text = file.render(as_text(prompt), "jinja").strip()
        return as_list(decoded(text)) if dig(decoded(text), 0, "role") else [{"role": "user", "content": text}]
    return [
        message | {"content": file.render(text, "jinja")}
        if isinstance(text := dig(message, "content"), str)
        else message
        for message in messages
    ]

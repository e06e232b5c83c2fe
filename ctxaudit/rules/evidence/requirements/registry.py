"""The registry of each API's requirements, and the scan that checks a call against those that apply to it."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import Literal, TypeVar

from msgspec import Struct

from ctxaudit.context import Block, Finding, Message, Severity
from ctxaudit.formats.model_names import claude_version
from ctxaudit.rules import AuditedCall, Thread

Api = Literal[
    "claude", "converse", "openai-chat", "openai-responses", "gemini", "mistral", "perplexity", "cohere", "deepseek"
]
Subject = Literal["message", "tools", "request"]
Check = TypeVar("Check", bound=Callable[..., Finding | None])

# Only a provider's own API is held to its rules: gateways and local servers rewrite or tolerate what they are sent.
_APIS: dict[tuple[str, str | None], Api] = {
    ("anthropic-messages", "anthropic"): "claude",
    ("anthropic-messages", "bedrock"): "claude",
    ("anthropic-messages", "vertex"): "claude",
    ("bedrock-converse", "bedrock"): "converse",
    ("cohere", "cohere"): "cohere",
    ("gemini", "google"): "gemini",
    ("gemini", "vertex"): "gemini",
    ("openai-chat", "azure"): "openai-chat",
    ("openai-chat", "deepseek"): "deepseek",
    ("openai-chat", "mistral"): "mistral",
    ("openai-chat", "openai"): "openai-chat",
    ("openai-chat", "perplexity"): "perplexity",
    ("openai-responses", "azure"): "openai-responses",
    ("openai-responses", "openai"): "openai-responses",
}
_CHECKS: dict[tuple[Api, Subject], list[Callable[..., Finding | None]]] = {}


def requirement(subject: Subject, *apis: Api) -> Callable[[Check], Check]:
    """Register a check of each new message, of the tools, or of each request. Its docstring gives its source."""

    def register(check: Check) -> Check:
        for api in apis:
            _CHECKS.setdefault((api, subject), []).append(check)
        return check

    return register


def fault(at: Block | Message | None, what: str, fix: str, at_most: Severity | None = None) -> Finding:
    content = "" if at is None else at.text[:200]
    return Finding(at=at, message=what, fix=fix, identity=f"{what}\0{content}", at_most=at_most)


class RequirementScope(Struct, frozen=True):
    """The API and model whose requirements apply. Calling it starts a scan, so equal scopes share one."""

    api: Api
    claude: tuple[int, int] | None
    """Claude's version, or None for any other model."""

    def __call__(self, thread: Thread) -> "RequirementScan":
        return RequirementScan(self, thread)


class RequirementScan:
    """Collects the faults of the tools and of each message, and what later checks need to know of them."""

    def __init__(self, scope: RequirementScope, thread: Thread) -> None:
        self.scope, self._thread = scope, thread
        self.previous: Message | None = None
        self.ids: set[str] = set()
        self.first_call: Block | None = None
        self.opening_call: Block | None = None
        """A tool call in the very first message."""
        self.unsigned_call: Block | None = None
        """The first tool call of the current turn that should have a signature and has none."""
        self.stored_reasoning: Message | None = None
        """The first reasoning item that is replayed by its id alone."""
        self.unchecked: list[Message] = []
        """The messages whose JSON has not yet passed a check that needs the call's body."""
        self.reply_without_reasoning: Message | None = None
        """The first reply of the current turn, if it does not open with reasoning."""
        self.faults = [found for check in _CHECKS.get((scope.api, "tools"), ()) if (found := check(thread.tools))]
        self._checks = _CHECKS.get((scope.api, "message"), ())

    def blames(self, message: Message) -> bool:
        """Whether the latest fault is in this message, so that its consequences need no finding of their own."""
        return bool(self.faults) and self.faults[-1].at is message

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        return not (self._has_fault(old) or self._has_fault(new))

    def _has_fault(self, prompt: Sequence[Message]) -> bool:
        alone = RequirementScan(self.scope, Thread((), self._thread.meter, self._thread.settings))
        for message in prompt:
            alone.feed(message)
        return bool(alone.faults)

    def feed(self, message: Message) -> None:
        for check in self._checks:
            if found := check(message, self):
                self.faults.append(found)
                break
        self.previous = message


def faults(call: AuditedCall) -> Iterator[Finding]:
    if scope := _scope(call.request.api, host_of(call), call.request.model):
        scan = call.scan(scope)
        yield from scan.faults
        for check in _CHECKS.get((scope.api, "request"), ()):
            if found := check(call, scan):
                yield found


def host_of(call: AuditedCall) -> str | None:
    # A Gemini body names no model, and hardly anyone else speaks its dialect.
    return call.window.host or ("google" if call.request.api == "gemini" else None)


@lru_cache(maxsize=256)
def _scope(dialect: str, host: str | None, model: str | None) -> RequirementScope | None:
    api = _APIS.get((dialect, host))
    return RequirementScope(api, claude_version(model)) if api else None

"""The list of rules. Every module at the top of `rules` is loaded, so a rule needs only its own file."""

import re
from collections.abc import Callable, Iterable
from functools import cache, wraps
from importlib import import_module
from pathlib import Path
from typing import NamedTuple, TypeVar

from ctxaudit.context import Block, CtxauditError, Finding, Severity
from ctxaudit.rules.core.audited import AuditedCall
from ctxaudit.rules.core.plugins import installed_plugins, load_plugin
from ctxaudit.rules.core.threads import Thread

Check = Callable[[AuditedCall], Iterable[Finding]]
B = TypeVar("B", bound=Block)
BlockCheck = Callable[[B, Thread], Iterable[Finding]]


class Rule(NamedTuple):
    id: str
    severity: Severity
    doc: str
    """Markdown: one sentence on when it fires, then why it matters, and a before and after."""
    check: Callable[..., Iterable[Finding]]
    kinds: tuple[type[Block], ...] = ()
    """The kinds of block that a `BlockCheck` looks at. A `Check` has none."""
    refusal: bool = False
    """It predicts that the provider will refuse the request, which is certain only if all of that was understood."""
    log_wide: bool = False
    """It compares conversations, so it sees every call even where workers split a log. It cannot read `call.cache`."""

    @property
    def is_plugin(self) -> bool:
        return not self.check.__module__.startswith("ctxaudit.")


_RULES: dict[str, Rule] = {}


def rule(
    rule_id: str, severity: Severity, *, refusal: bool = False, log_wide: bool = False
) -> Callable[[Check], Check]:
    """Register a check that runs for every call. Its docstring is the rule's documentation."""

    def register(check: Check) -> Check:
        _register(Rule(rule_id, severity, check.__doc__ or "", check, refusal=refusal, log_wide=log_wide))
        return check

    return register


def block_rule(rule_id: str, severity: Severity, *kinds: type[B]) -> Callable[[BlockCheck[B]], BlockCheck[B]]:
    """Register a check that runs once for each block of these kinds, however many calls repeat the block."""

    def register(check: BlockCheck[B]) -> BlockCheck[B]:
        _register(Rule(rule_id, severity, check.__doc__ or "", check, kinds))
        return check

    return register


def _register(new: Rule) -> None:
    if new.is_plugin:
        _load_own_rules()
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", new.id):
            raise CtxauditError(f"`{new.id}` is not a rule's id such as `tool-withdrawn`")
        new = new._replace(severity=Severity(new.severity), doc=new.doc or new.id, check=_guarded(new.id, new.check))
    if new.id in _RULES:
        raise CtxauditError(f"there is a rule `{new.id}` already")
    _RULES[new.id] = new


def _guarded(rule_id: str, check: Callable[..., Iterable[Finding]]) -> Callable[..., Iterable[Finding]]:
    """Wrap a plugin's check, so that a fault in it is exit 2 and is never taken for a finding."""

    @wraps(check)
    def run(*arguments: object) -> list[Finding]:
        try:
            findings = list(check(*arguments) or ())
        except Exception as error:
            raise CtxauditError(f"the plugin's rule `{rule_id}` failed: {type(error).__name__}: {error}") from error
        if not all(isinstance(finding, Finding) for finding in findings):
            raise CtxauditError(f"the plugin's rule `{rule_id}` gave something that is not a `Finding`")
        return findings

    return run


@cache
def _load_own_rules() -> None:
    for file in Path(__file__).parents[1].glob("[a-z]*.py"):
        import_module(f"ctxaudit.rules.{file.stem}")


def all_rules(plugins: Iterable[str] = ()) -> dict[str, Rule]:
    """Return ctxaudit's own rules, those of installed packages and of `plugins`, and any that the program defined."""
    _load_own_rules()
    for plugin in (*installed_plugins(), *plugins):
        load_plugin(plugin)
    return dict(sorted(_RULES.items()))

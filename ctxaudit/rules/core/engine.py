"""Runs the rules on the calls of one log."""

from collections.abc import Collection
from functools import cache
from operator import attrgetter

from msgspec.structs import replace

from ctxaudit.context import Block, CtxauditError, Finding, Message, Severity
from ctxaudit.context.cache import cached
from ctxaudit.count.tally import unknown_names
from ctxaudit.flow.store import Table
from ctxaudit.rules.core.audited import AuditedCall
from ctxaudit.rules.core.collected import Collected
from ctxaudit.rules.core.registry import Check, Rule, all_rules
from ctxaudit.rules.core.threads import Thread
from ctxaudit.rules.evidence.harness_tools import is_own_tool
from ctxaudit.settings import Settings

_ABOUT_SENDING = ("cross-user-leak", "invalid-request", "private-leak", "secret-in-context")
"""These rules concern what is sent, so they also apply to content that the server drops before the model reads it."""
_ABOUT_TOOL_DESIGN = ("cut-tool-result", "verbose-definition")
"""Only a tool's author can act on these rules, so they pass over the tools that come with a coding agent."""
_FIXES_IN_A_HARNESS = {
    "cut-tool-result": "have the agent ask for less at a time, or raise its limit on tool output",
    "duplicate-content": "compact the session, and keep standing instructions in one place",
    "encoded-blob": "have the agent write such data to a file, and compact the session",
    "low-headroom": "compact the session at a good stopping point, or start a new one",
    "old-images": "compact the session once the images have served",
    "secret-in-context": "replace the secret, and deny the agent access to where it is kept",
    "stale-tool-result": "if the agent relies on the old result, have it look again; compacting clears it",
    "stale-value-used": "have the agent look again, and check what it did with the old value",
    "tool-loop": "interrupt the agent, and tell it what to try instead",
    "unused-tool": "turn off the MCP servers that you do not use",
}
"""What the user of a coding agent can do, where a rule's own fix is an edit to the request."""


class Engine:
    """Runs the active rules. Give it the calls of one log, in order."""

    def __init__(self, settings: Settings) -> None:
        rules = active_rules(settings)
        self._call_rules = [(rule.check, rule) for rule in rules if not (rule.kinds or rule.log_wide)]
        self._log_rules = [(rule.check, rule) for rule in rules if rule.log_wide]
        self._refusals = {rule.id for rule in rules if rule.refusal}
        self._block_rules = cache(lambda kind: [rule for rule in rules if issubclass(kind, rule.kinds)])
        self.first_calls: Table[str, int] = Table()
        # Findings quote token counts, so each framing has a cache of its own.
        self._block_check = cache(lambda _framing: cached(self._check_block))

    def log_findings(self, call: AuditedCall) -> list[Finding]:
        """Return what the log-wide rules find. They have to see every call, even one that is not labelled."""
        return _checked(self._log_rules, call)

    def findings(self, call: AuditedCall) -> list[Finding]:
        """Return the findings on a call, with its `log_findings`, the most serious first."""
        findings = list(call.scan(self._scan_blocks).found)
        findings += sorted(_checked(self._call_rules, call) + call.log_findings, key=attrgetter("rule"))
        if dropped := call.count.dropped:
            findings = [found for found in findings if found.rule in _ABOUT_SENDING or not _rests_on(found, dropped)]
        if call.request.envelope.harness:
            findings = [one for one in findings if not (one.rule in _ABOUT_TOOL_DESIGN and is_own_tool(one.blocks[0]))]
            for finding in findings:
                finding.fix = _FIXES_IN_A_HARNESS.get(finding.rule, finding.fix)
        for finding in findings:
            if not finding.first_call:
                finding.first_call = self.first_calls.setdefault(finding.fingerprint, call.request.number)
        if unknown := call.count.unknown:
            findings = [_as_uncertain(found, unknown) if found.rule in self._refusals else found for found in findings]
        findings.sort(key=attrgetter("severity.rank"))
        return self._with_cause(findings) if call.request.envelope.refusal else findings

    def _with_cause(self, findings: list[Finding]) -> list[Finding]:
        """Merge a logged refusal into the error that predicted it, so that one cause is one finding."""
        logged = next((found for found in findings if found.rule == "refused-call"), None)
        errors = (found for found in findings if found.rule in self._refusals and found.severity is Severity.ERROR)
        if not (logged and (cause := next(errors, None))):
            return findings
        confirmed = replace(cause, evidence=f"{cause.evidence} {logged.evidence}".lstrip())
        return [confirmed if found is cause else found for found in findings if found is not logged]

    def _scan_blocks(self, thread: Thread) -> Collected[Finding]:
        check = self._block_check(thread.meter.framing)
        in_tools = [found for tool in thread.tools for found in check(tool, thread)]
        return Collected(lambda message: [it for block in message.blocks for it in check(block, thread)], in_tools)

    def _check_block(self, block: Block, thread: Thread) -> list[Finding]:
        return [_tagged(rule, found) for rule in self._block_rules(type(block)) for found in rule.check(block, thread)]


def _checked(rules: list[tuple[Check, Rule]], call: AuditedCall) -> list[Finding]:
    return [found if found.rule else _tagged(rule, found) for check, rule in rules for found in check(call)]


def _tagged(rule: Rule, finding: Finding) -> Finding:
    """Set the rule's id and level on a finding, and return it."""
    finding.rule = rule.id
    finding.severity = max(rule.severity, finding.at_most or rule.severity, key=attrgetter("rank"))
    return finding


def _rests_on(finding: Finding, dropped: Collection[Block]) -> bool:
    """Return whether the server drops all the blocks at the finding's own place or at a related one."""
    places = (at.blocks if isinstance(at, Message) else [at] for at in (finding.at, *finding.related) if at)
    return any(blocks and all(block in dropped for block in blocks) for blocks in places)


def _as_uncertain(refusal: Finding, unknown: Collection[str]) -> Finding:
    """Return a refusal as a warning that names what was not understood. It is a copy, as calls share findings."""
    if refusal.severity is not Severity.ERROR:
        return refusal
    doubt = f"This is not certain, as ctxaudit does not know {unknown_names(unknown)}."
    return replace(refusal, severity=Severity.WARNING, message=f"{refusal.message} {doubt}")


def active_rules(settings: Settings) -> list[Rule]:
    """Return the rules that the settings leave on, at the levels that they give."""
    rules = all_rules(settings.plugins)
    if unknown := sorted(settings.rules.keys() - rules.keys()):
        raise CtxauditError(f"{settings.file or 'settings'}: unknown rule `{unknown[0]}`; `ctxaudit rules` lists them")
    for name, level in settings.rules.items():
        if level == "ignore":
            del rules[name]
        else:
            rules[name] = rules[name]._replace(severity=Severity(level))
    return list(rules.values())

"""Checks a request against the table of what each model refuses, and against the model's shutdown date."""

from collections.abc import Iterator

from ctxaudit.context import Block, Finding, Message, Role, Severity, ToolCall
from ctxaudit.formats.features import Feature, features_of, has_reasoning_field
from ctxaudit.formats.model_names import split_provider
from ctxaudit.formats.restrictions import Restriction, restrictions_on
from ctxaudit.rules import AuditedCall
from ctxaudit.rules.evidence.requirements.registry import RequirementScan, fault, host_of, requirement


def restricted(call: AuditedCall, feature: Feature, at: Block | Message | None, what: str) -> Finding | None:
    """Return the finding for a feature that was found in the tools or the history, if the model refuses it."""
    row = _restrictions(call, features_of(call.request)).get(feature)
    return fault(at, what, row.fix, _level(call, row)) if row else None


def refused_options(call: AuditedCall) -> Iterator[Finding]:
    # A name such as `openai:gpt-5.5` goes to a framework, which drops or renames the options that the model refuses.
    if split_provider(call.request.model or "")[0]:
        return
    features, now = features_of(call.request), call.now
    for feature, row in _restrictions(call, features).items():
        if feature in features and not (row.since and now and now.date() < row.since):
            condition = next((f" together with {other}" for other in row.when if other in features), "")
            level = _level(call, row)
            what = f"This model {'may refuse' if level else 'refuses'} {feature}{condition}"
            yield fault(None, what + (" while it reasons." if row.unless else "."), row.fix, level)


def _restrictions(call: AuditedCall, features: frozenset[str]) -> dict[str, Restriction]:
    return restrictions_on(call.request.api, host_of(call), call.request.model or "", features)


def _level(call: AuditedCall, row: Restriction) -> Severity | None:
    """Return a warning for a model that is newer than the table, or that is only the name of an Azure deployment."""
    is_known = not row.models or (call.model and call.model.provider and call.window.host != "azure")
    return None if row.certain and is_known else Severity.WARNING


def past_shutdown(call: AuditedCall) -> Iterator[Finding]:
    model, now = call.model, call.now
    if model and model.shutdown and now and now.date() >= model.shutdown and call.window.host == model.provider:
        what = f"The model is past its shutdown date of {model.shutdown}."
        yield fault(None, what, "move to a current model", Severity.WARNING)


@requirement("message", "deepseek")
def note_turn_calls(message: Message, scan: RequirementScan) -> None:
    """Record the messages of the current turn that call tools, for `reasoning_is_replayed` to check."""
    if message.role is Role.USER:
        scan.unchecked.clear()
    elif any(isinstance(block, ToolCall) for block in message.blocks):
        scan.unchecked.append(message)


@requirement("request", "deepseek")
def reasoning_is_replayed(call: AuditedCall, scan: RequirementScan) -> Finding | None:
    """DeepSeek's guide to thinking mode. It takes an empty field, and tool calls of earlier turns without one."""
    scan.unchecked = [message for message in scan.unchecked if not has_reasoning_field(call.request, message)]
    what = "This tool call of the current turn has lost its reasoning_content."
    return restricted(call, Feature.STRIPPED_REASONING, scan.unchecked[0], what) if scan.unchecked else None

from collections.abc import Iterator

from ctxaudit.context import Finding, Message, Role, Severity, format_path
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.pairing import STRICT_HOSTS, Late, Pairing, consequence, is_checkable, is_refused


@rule("unanswered-tool-call", Severity.ERROR, refusal=True)
def unanswered_tool_call(call: AuditedCall) -> Iterator[Finding]:
    """A tool call has no result, or another message comes between them where the provider allows none.

    An interrupted tool, an exception or a trimmer causes this. The rule is quiet for a saved conversation that ends on
    a pending call, and for tools that the provider runs. It is a warning where the server tolerates it.

    Before:

        assistant  call_7  get_order(id=12)
        user       Never mind, cancel it.

    After:

        assistant  call_7  get_order(id=12)
        tool       call_7  Interrupted by the user.
        user       Never mind, cancel it.
    """
    pairing = call.scan(Pairing)
    if not (pairing.waiting or pairing.late) or not is_checkable(call):
        return
    outcome, level = consequence(call)
    for tool_call, asked in pairing.waiting.values():
        if _may_be_pending(call, asked, pairing.moved_on):
            continue
        if (key := (tool_call, outcome, level)) not in pairing.findings:
            pairing.findings[key] = Finding(
                at=tool_call,
                message=f"The call of {tool_call.name or 'a tool'} has no result. {outcome}",
                fix="add a result, even one that says the tool failed or was interrupted, or drop the call",
                at_most=level,
            )
        yield pairing.findings[key]
    for late in pairing.late:
        if is_refused(call) and not _is_allowed(call, late):
            yield Finding(
                at=late.call,
                related=[late.between, late.result],
                message=f"{format_path(late.between.path)} comes between the call of {late.call.name or 'a tool'} "
                f"and its result at {format_path(late.result.path)}. {outcome}",
                fix="put every result straight after the turn that holds its call",
            )


def _may_be_pending(call: AuditedCall, asked: Message, moved_on: Message | None) -> bool:
    """Return whether the tool may not have run yet, as in a conversation that was saved rather than sent."""
    request = call.request
    if moved_on and moved_on.index > asked.index:
        return False
    partly_answered = request.model and request.messages[-1].role is not Role.ASSISTANT
    return not (request.envelope.as_sent and (request.envelope.url or request.options.max_output or partly_answered))


def _is_allowed(call: AuditedCall, late: Late) -> bool:
    if call.window.host not in (*STRICT_HOSTS, None):
        return True
    if call.request.api == "openai-responses":
        # OpenAI pairs items by id wherever they lie; DeepSeek rewrites them as chat messages first.
        return call.window.host != "deepseek"
    return late.same_turn and call.request.api != "openai-chat"

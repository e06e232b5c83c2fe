from collections.abc import Iterator

from ctxaudit.context import Finding, Severity
from ctxaudit.context.wording import excerpt
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.pairing import Pairing, consequence, is_checkable


@rule("orphan-tool-result", Severity.ERROR, refusal=True)
def orphan_tool_result(call: AuditedCall) -> Iterator[Finding]:
    """A tool result answers no call of the request, or a call that already has its result.

    A trimmer or a summary that cuts between a call and its result causes this, and the conversation then fails on every
    turn. The rule is quiet where context held by the server may hold the call, or the log leaves calls out. It is a
    warning where the server tolerates it.

    Before:

        user       Summary: the order was looked up.
        tool       call_7  {"status": "shipped"}

    After:

        assistant  call_7  get_order(id=12)
        tool       call_7  {"status": "shipped"}
    """
    pairing = call.scan(Pairing)
    if not (pairing.orphans and is_checkable(call)):
        return
    outcome, level = consequence(call)
    for result, repeated in pairing.orphans:
        held = call.request.options.held_context and not repeated
        if held or not (result.call_id or call.request.envelope.as_sent):
            continue
        if (key := (result, outcome, level)) not in pairing.findings:
            fault = "This call already has a result." if repeated else "No earlier tool call asks for this result."
            pairing.findings[key] = Finding(
                at=result,
                message=f"{fault} {outcome}",
                evidence=f"It answers {excerpt(result.call_id)}." if result.call_id else "",
                fix="keep one result for each call" if repeated else "keep or drop a call and its result together",
                tokens=call.count.meter.tokens(result),
                at_most=level,
            )
        yield pairing.findings[key]

from collections.abc import Iterator

from ctxaudit.context import Finding, Section, Severity
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.harness_tools import is_own_tool

# A section is too large from a share of the request, if it also takes so many tokens or that share of the window.
_CROWDING = (
    (Section.TOOLS, 0.5, 10_000, 0.25),
    (Section.TOOLS, 0.98, 2_000, 0.25),
    (Section.HISTORY, 0.8, 50_000, 0.5),
)
_WORDING = {
    Section.TOOLS: ("Tool definitions take", "offer only the tools that this step needs, or load them on demand"),
    Section.HISTORY: ("History takes", "summarise or drop the oldest turns, and restate key instructions near the end"),
}
_ADDED_TOOLS = "The tools of MCP servers take"
_SMALL_REQUEST = 1500
_LEAST_SYSTEM_SHARE = 0.05


@rule("lopsided-context", Severity.NOTE)
def lopsided_context(call: AuditedCall) -> Iterator[Finding]:
    """One section is large, and crowds out the rest: tools take half of the request, or history 80%.

    What is small gets little attention, and what is large is paid for on every call. Most requests are uneven at no
    cost, so tools count from 10,000 tokens or a quarter of the window (from 2,000 tokens if they are 98% of the
    request), and history from 50,000 tokens or half of the window. The rule stays quiet where the shares are not known:
    on a tool list or a prompt file, where a log omits a section, and where the server holds part of the context. In a
    coding agent's transcript, only the tools of MCP servers count, as its user cannot change the others.

    Before:

        Tools (46)     31,000   91%
        Current user       40   <1%

    After:

        Tools (5)       2,400   44%
        Current user       40    1%
    """
    request, total, sections = call.request, call.count.total, call.count.sections
    if total < _SMALL_REQUEST or not request.messages or request.options.held_context:
        return
    if request.envelope.omitted or request.envelope.template:
        return
    content, window = total - sections[Section.FRAMING], call.window.limit
    for section, share, least_tokens, window_share in _CROWDING:
        tokens = sections[section]
        if section is Section.TOOLS and request.envelope.harness:
            tokens = sum(call.count.meter.tokens(tool) for tool in request.tools if not is_own_tool(tool))
        if tokens >= share * content and (tokens >= least_tokens or (window and tokens >= window_share * window)):
            subject, fix = _WORDING[section]
            subject = _ADDED_TOOLS if tokens < sections[section] else subject
            message = f"{subject} {tokens:,} of {total:,} tokens ({tokens / total:.0%})."
            if 0 < (system := sections[Section.SYSTEM]) < _LEAST_SYSTEM_SHARE * total:
                message += f" The system prompt is only {system / total:.1%}."
            yield Finding(message=message, fix=fix, identity=section)
            return

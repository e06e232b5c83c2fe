from collections.abc import Iterator

from ctxaudit.context import Finding, Reply, Severity
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.headroom import doubt, shorten, the_input, the_limit

# A reply ends a few tokens short of a limit where the server counts an end marker or we count an estimate.
_NEARLY = 0.97


@rule("output-cut", Severity.WARNING)
def output_cut(call: AuditedCall) -> Iterator[Finding]:
    """Less room is left than the output requested, or the recorded reply stopped at a length limit.

    A cut reply is half a sentence, or JSON that does not parse, under HTTP 200. Reasoning counts as output. The rule is
    quiet for a reply limited to one token, as a classifier's or a cache warmer's is.

    Before:

        window 8,000   input 6,500   max_tokens 4,096   room for 1,500

    After:

        window 8,000   input 3,500   max_tokens 4,096
    """
    window, reply = call.window, call.request.reply
    if reply and reply.was_cut and window.output_requested not in (0, 1):
        yield _stopped(call, reply)
    elif window.outcome == "output-cut":
        assert window.headroom is not None
        risk = "" if window.server.output_overflow or reply else " Some servers refuse such a request."
        yield Finding(
            message=f"{the_input(call)} leaves room for {window.output_possible:,} of the {window.output_requested:,} "
            f"requested for output, in {the_limit(window)}.{risk}{doubt(window)}",
            fix=f"ask for less output, or {shorten(window)}",
            tokens=-window.headroom,
        )


def _stopped(call: AuditedCall, reply: Reply) -> Finding:
    window, written, asked = call.window, reply.usage.output, call.window.output_requested
    is_full = window.size and window.used + (written or 0) >= window.size * _NEARLY
    met_window = is_full or "window" in (reply.stop_reason or "")
    # Where the log does not give the length of the reply, the request's own limit is the likeliest cause.
    if asked and (not met_window if written is None else written >= asked * _NEARLY):
        cause, limit = "request", f"the request's own limit of {asked:,}"
        fix = "raise the limit on output, or ask for less"
    elif met_window:
        cause, limit, fix = "window", "the end of the window", "shorten the input to leave room for the reply"
    else:
        limit = "a limit of the server's" if window.size else "the end of the window or a limit of the server's"
        cause, fix = "server", "shorten the input, or set a higher limit on output"
    after = "" if written is None else f" after {written:,} tokens"
    return Finding(message=f"The reply stopped{after} at {limit}.", fix=fix, identity=cause)

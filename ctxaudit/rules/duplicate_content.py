from collections.abc import Iterator

from ctxaudit.context import Finding, Message, Role, Severity, format_path
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.repeats.echoes import Echo
from ctxaudit.rules.evidence.repeats.replays import Replay
from ctxaudit.rules.evidence.repeats.scan import Repeats

_MOST_RELATED = 10
_LEAST_SHARE, _LEAST_TOKENS = 0.1, 2000
"""A repeat that may have come about by chance or on purpose counts from this share of the request, or this size."""
_WORDING = {
    "text": ("Text", "say it once: keep standing instructions in the system prompt, not in the turns"),
    "passage": ("Retrieved text", "drop passages that the request already holds"),
    "result": ("The result", "keep one copy, and refer to it"),
    "tools": ("The description", "describe tools in their definitions alone, not in the system prompt too"),
    "value": ("The value", "pass on a tool's text or its structured content, not both"),
}


@rule("duplicate-content", Severity.WARNING)
def duplicate_content(call: AuditedCall) -> Iterator[Finding]:
    """History, a retrieved passage, or a preamble in each user turn is repeated, exactly or nearly.

    Every copy is paid for on every later call, and the model takes it for something said twice. The usual causes are a
    transcript appended to itself, a turn that is both stored and added, overlapping search results, an MCP result
    passed on both as text and as `structuredContent`, and instructions or passages saved into the history with each
    question. A short reply such as "yes" may come any number of times, and a repeated tool call is left to `tool-loop`.
    People and harnesses also repeat themselves on purpose, and records resemble each other, so such repeats count only
    from a tenth of the request or 2,000 tokens.

    Before:

        history += result.all_messages()

    After:

        history += result.new_messages()
    """
    repeats = call.scan(Repeats)
    worth_cutting = min(_LEAST_TOKENS, _LEAST_SHARE * call.count.total)
    alike: dict[tuple[int, int], list[Replay]] = {}
    for replay in repeats.replays:
        alike.setdefault((replay.source, len(replay.copies)), []).append(replay)
    for replays in alike.values():
        latest = replays[-1]
        latest.finding = latest.finding or _of_messages(replays, call.request.messages)
        if not _is_reminder(latest) or (latest.finding.tokens or 0) >= worth_cutting:
            yield latest.finding
    for echo in repeats.echoes:
        if echo.is_from_a_bug or echo.tokens >= worth_cutting:
            echo.finding = echo.finding or _of_text(echo)
            yield echo.finding


def _is_reminder(replay: Replay) -> bool:
    """Return whether this is one message that a harness puts among the user's turns, and has put there before."""
    first, *others = replay.copies
    return not (others or replay.back_to_back) and first.role is Role.USER and not first.by_person


def _of_messages(replays: list[Replay], messages: list[Message]) -> Finding:
    replay, *others = replays
    first, last, source = replay.copies[0], replay.copies[-1], messages[replay.source]
    source_end = source if replay.back_to_back else messages[replay.source + len(replay.copies) - 1]
    again = f", and it comes {plural(len(others), 'more time')}" if others else ""
    return Finding(
        at=first,
        related=[source, *(other.copies[0] for other in others[:_MOST_RELATED])],
        message=f"{_range(first, last)} repeats {_range(source, source_end)} word for word{again}.",
        evidence=f'It starts "{excerpt(first.text)}".' if first.text else "",
        fix="add each message to the history once",
        tokens=sum(replay.tokens for replay in replays),
        identity=f"{first.text}\0{len(replay.copies)}",
    )


def _range(first: Message, last: Message) -> str:
    place = format_path(first.path)
    if first is last:
        return place
    return f"{place[:-1]}..{last.path[-1]}]" if place.endswith("]") else f"{place} to {format_path(last.path)}"


def _of_text(echo: Echo) -> Finding:
    block, stretch = echo.copies[0]
    text = block.text[stretch.start : stretch.end]
    origin = "earlier in this block" if echo.source is block else f"of {format_path(echo.source.path)}"
    others = dict.fromkeys([echo.source, *(copy for copy, _ in echo.copies[:_MOST_RELATED])])
    subject, fix = _WORDING[echo.kind]
    return Finding(
        at=block,
        offset=stretch.start,
        related=[other for other in others if other is not block],
        message=f"{subject} {origin} is repeated"
        f"{'' if echo.whole else ', with small changes,'} in {plural(len(echo.copies), 'place')}.",
        evidence=f'It starts "{excerpt(text)}".',
        fix=fix,
        tokens=echo.tokens,
        identity=text,
    )

from collections.abc import Iterator

from ctxaudit.context import Block, Finding, Message, Role, Section, Severity, Text
from ctxaudit.context.wording import excerpt
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.core.collected import collected
from ctxaudit.rules.evidence.text.dates import StatedDate, stated_dates
from ctxaudit.rules.evidence.text.prose import is_authored


@rule("wrong-date", Severity.WARNING)
def wrong_date(call: AuditedCall) -> Iterator[Finding]:
    """The date that the prompt gives as today's is more than a day from the time of the call.

    The model has no other clock, so it gets "tomorrow" and "last week" wrong. The usual cause is a prompt that is
    rendered once, when the program or the session starts. The rule reads system and user text, in English and Chinese,
    and judges the last message that states the date. The time is `--now`, the call's timestamp or its response's; with
    none of them, the rule stays quiet.

    Before:

        PROMPT = f"Today is {date.today()}."

    After:

        def prompt(): return f"Today is {date.today()}."
    """
    envelope = call.request.envelope
    if (now := call.now) is None or envelope.template or Section.HISTORY in envelope.omitted:
        return
    for statements in call.scan(_statements).found[-1:]:
        block, stated = min(statements, key=lambda statement: statement[1].days_from(now.date()))
        if (days := stated.days_from(now.date())) > 1:
            yield Finding(
                at=block,
                offset=stated.offset,
                message=f"The prompt's date for today is {days:,} days from the time of the call.",
                evidence=f'It says "{excerpt(stated.text)}", and the call was made on {now.date()}.',
                fix="work out the date for each request; in the latest turn, it does not break the prompt cache",
                identity="today",
            )


@collected
def _statements(message: Message) -> Iterator[list[tuple[Block, StatedDate]]]:
    """Yield the message's statements of the date as one list, if it has any. One that is right is enough."""
    if message.role in (Role.SYSTEM, Role.USER):
        found: list[tuple[Block, StatedDate]] = [
            (block, stated)
            for block in message.blocks
            if isinstance(block, Text)
            for stated in stated_dates(block.text, in_prompt=not message.by_person)
            if is_authored(block, stated.offset)
        ]
        if found:
            yield found

from collections.abc import Iterator

from msgspec import Struct

from ctxaudit.context import Finding, Message, Role, Severity
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.store import Table
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.agents import HeldFindings, content, run_of, unchanged_length, with_reply

_UNINDEXED = 64
"""This many private texts of a run are looked for in every message. Later ones are indexed by a word."""
_OPENING = 160


class _Private(Struct):
    text: str
    owners: set[str]
    call: int


class _Privates:
    """The texts that were declared private, by run."""

    def __init__(self) -> None:
        self._by_key: Table[int, _Private] = Table()
        self._by_word: Table[tuple[str | None, str], list[int]] = Table()

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def add(self, run: str | None, new: _Private) -> _Private:
        """Record a private text, and return the entry from the first time that it was declared."""
        key = hash((run, new.text))
        if key not in self._by_key:
            # Only a plain word between two spaces is sure to be a word of every quotation, even one in JSON.
            words = [word for word in new.text[:_OPENING].split(" ")[1:-1] if word.isascii() and word.isalnum()]
            word = min(words, key=lambda word: len(self._filed(run, word)), default="") if self._is_indexed(run) else ""
            self._by_word.setdefault((run, word), []).append(key)
        return self._by_key.setdefault(key, new, len(new.text))

    def candidates(self, run: str | None, text: str) -> list[_Private]:
        """Return the private texts of a run that `text` may quote."""
        words = dict.fromkeys(["", *text.split(" ")]) if self._is_indexed(run) else [""]
        return [private for word in words for key in self._filed(run, word) if (private := self._by_key.get(key))]

    def _filed(self, run: str | None, word: str) -> list[int]:
        return self._by_word.get((run, word)) or []

    def _is_indexed(self, run: str | None) -> bool:
        return len(self._filed(run, "")) >= _UNINDEXED


class _Leaks(HeldFindings):
    """The leaked messages that a conversation still holds."""


@rule("private-leak", Severity.WARNING, log_wide=True)
def private_leak(call: AuditedCall) -> Iterator[Finding]:
    """Context that is declared private to one agent reaches another.

    Working notes and guesses pass for findings once another agent reads them. The owner is the declared `owner`, the
    agent of the `source_ref`, the message's author, or else the first agent that held it. The text is followed even
    where its metadata was lost on the way. The rule needs the scope `private`, and calls that name their agent.

    Before:

        writer.reply(planner.memory)     # with its private notes

    After:

        writer.reply([m for m in planner.memory
                      if m.metadata["scope"] != "private"])
    """
    agent = call.request.envelope.agent
    if agent is None:
        return
    privates, start = call.log_state(_Privates), unchanged_length(call)
    for message, fields in with_reply(call):
        is_new = message is None or message.index >= start
        if fields.scope == "private" and is_new and (text := content(message, call)):
            owner = fields.owner or (message.name if message and message.role is Role.ASSISTANT else None)
            private = privates.add(run_of(call), _Private(text, {owner or agent}, call.request.number))
            # Two agents may each be given the same private instructions.
            if owner or message is None or message.role is Role.SYSTEM:
                private.owners.add(owner or agent)
    if privates:
        leaks = call.state(_Leaks)
        leaks.keep_before(start)
        for message in call.request.messages[start:]:
            for finding in _leaks(message, privates, agent, call):
                leaks.add(message, finding)
        yield from leaks.findings()


def _leaks(message: Message, privates: _Privates, agent: str, call: AuditedCall) -> Iterator[Finding]:
    from ctxaudit.lineage.reappearing import reappears

    said = content(message, call)
    for private in privates.candidates(run_of(call), said):
        if agent not in private.owners and reappears(private.text, said):
            owner = excerpt(min(private.owners))
            yield Finding(
                at=message,
                message=f"{excerpt(agent)} is sent context private to {owner}, first seen in call {private.call}.",
                evidence=f'It says "{excerpt(private.text)}".',
                fix="leave private messages out of what is handed over, or declare this one as shared",
                tokens=call.count.meter.tokens(message),
                identity=f"{agent}\0{private.text}",
            )

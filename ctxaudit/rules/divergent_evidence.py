from collections.abc import Iterator
from typing import TYPE_CHECKING

from ctxaudit.context import Block, Finding, Role, Severity, Text
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.store import Table
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.changes import contrast

if TYPE_CHECKING:
    from ctxaudit.lineage.divergence import Divergence

_MOST_HANDOVERS = 16
_MOST_NAMED = 3


class _OpenFindings(Table[int, int]):
    """In how many runs each finding stands."""

    def add(self, identity: str, runs: int) -> int:
        key = hash(identity)
        self.put(key, standing := (self.get(key) or 0) + runs)
        return standing


@rule("divergent-evidence", Severity.WARNING, log_wide=True)
def divergent_evidence(call: AuditedCall) -> Iterator[Finding]:
    """Two agents of one run act on different versions of a fact.

    Each is right by its own evidence, so their conclusions clash and no single request shows why. It fires when two
    agents read different values with no write or user turn between, and when an agent goes on with a value, read or
    handed to it, that another knows to have changed. It stays quiet for an agent that is told, by a hand-over, a user
    or a read of its own, and for files and command output. `check` and `trace` drop it once every agent with the old
    value has been told. `ctxaudit facts` shows who held what.

    Before:

        quality: get_ticket("T-7") -> {"priority": "low"}
        summary: get_ticket("T-7") -> {"priority": "urgent"}

    After:

        quality: given ticket T-7.priority@v2 = "urgent"
        summary: given ticket T-7.priority@v2 = "urgent"
    """
    envelope = call.request.envelope
    if not (envelope.agent or envelope.parent_id or envelope.trace_id):
        return
    from ctxaudit.lineage.team import Team

    agent = call.log_state(Team).follow(call.request, call.step)
    if agent is None or not agent.run.is_team or (turn := agent.latest) is None:
        return
    agent.handovers = [*agent.handovers, *agent.received][-_MOST_HANDOVERS:]
    if len(agent.run.readings) < 2:
        return
    from ctxaudit.lineage.divergence import divergences, note_unsettled, settled_by, tracker_of

    tracker, unsettled = tracker_of(agent.run, call.settings.tools), call.log_state(_OpenFindings)
    for found in divergences(turn, tracker):
        if found.behind is agent:
            held = _in_request((found.handover and found.handover.block) or found.old.result, call)
            if held is None:
                continue
            if _was_told(found, held, call):
                found.new.readers[agent] = turn.tick
                continue
        else:
            held = _in_request(found.new.result, call)
        if note_unsettled(found, tracker):
            unsettled.add(found.identity, 1)
        yield _finding(found, held, call)
    for identity in settled_by(turn, tracker):
        if unsettled.add(identity, -1) == 0:
            yield Finding.withdrawal(identity)


def _in_request(wanted: Block, call: AuditedCall) -> Block | None:
    blocks = (block for message in reversed(call.request.messages) for block in message.blocks)
    return next((block for block in blocks if block.text == wanted.text), None)


def _was_told(found: "Divergence", held: Block, call: AuditedCall) -> bool:
    """Return whether the old value came with the new one, or the new one came later in words."""
    from ctxaudit.lineage.divergence import quotes

    for message in reversed(call.request.messages):
        texts = [block.text for block in message.blocks if isinstance(block, Text)]
        is_given = message.role is not Role.ASSISTANT
        if is_given and any(quotes(text, difference.new) for text in texts for difference in found.differences):
            return True
        if held in message.blocks:
            break
    return False


def _finding(found: "Divergence", held: Block | None, call: AuditedCall) -> Finding:
    old, new, differences = found.old, found.new, found.differences
    behind, ahead = excerpt(found.behind.title), excerpt(found.ahead.title)
    fields = ", ".join(dict.fromkeys(excerpt(difference.field) for difference in differences[:_MOST_NAMED]))
    relayed = f", by way of {excerpt(found.handover.turn.agent.title)}" if found.handover else ""
    return Finding(
        at=held,
        message=(
            f"{behind} and {ahead} act on different versions of {fields}: {behind} on {excerpt(found.change.old.tool)} "
            f"in call {old.call}{relayed}, and {ahead} on {excerpt(found.change.by.tool)} in call {new.call}."
        ),
        evidence=contrast(differences[0], "is {} in the one and {} in the other") + ".",
        fix="read it once and give every agent that version, or tell the others when it changes",
        tokens=call.count.meter.tokens(old.result),
        identity=found.identity,
    )

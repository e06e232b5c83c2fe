import re
from collections.abc import Iterator

from ctxaudit.context import Finding, Message, Severity
from ctxaudit.context.values import as_str, dig
from ctxaudit.context.wording import excerpt
from ctxaudit.flow.metadata import Declared
from ctxaudit.flow.store import Table
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.agents import content, run_of, subject, with_reply

# Such as `stock@v2` or `stock@draft1`.
_REFERENCE = r".+@(?:v|draft)\d+"
_ANY_VERSION = "\0"
"""A key that marks each run in which some version is declared."""
_FAULTS = {"draft": "is only a draft", "invalidated": "was invalidated", None: "is nowhere in this run"}


class _VersionStates(Table[tuple[str | None, str], str]):
    """The state last declared for each version, by run."""

    def note(self, run: str | None, message: Message | None, fields: Declared) -> None:
        if version := fields.version:
            is_reference = re.fullmatch(_REFERENCE, version)
            if is_reference:
                self.put((run, _ANY_VERSION), "active")
            # An old copy of a message, still in some history, does not make its version active again.
            is_current = self.get((run, version)) in (None, "draft") or fields.state == "invalidated"
            if (fields.state or is_reference) and is_current:
                self.put((run, version), fields.state or "active")
        if message and message.id:
            self.setdefault((run, message.id), fields.state or "active")


@rule("dead-reference", Severity.WARNING, log_wide=True)
def dead_reference(call: AuditedCall) -> Iterator[Finding]:
    """A message depends on a version that is a draft, was invalidated, or is absent from the run.

    A conclusion is no better than what it rests on. The rule reads `depends_on` and the `input_version` of a
    `source_ref`, against the `version` and `state` that messages and records of the run declare. An archived version
    may still be cited. None counts as absent in a run that declares no version, as its versions are kept elsewhere.

    Before:

        {"version": "stock@v1", "state": "invalidated"}
        {"depends_on": ["stock@v1"]}

    After:

        {"version": "stock@v2", "state": "active"}
        {"depends_on": ["stock@v2"]}
    """
    if not (found := with_reply(call)):
        return
    states, run = call.log_state(_VersionStates), run_of(call)
    for message, fields in found:
        states.note(run, message, fields)
    for message, fields in found:
        for ref in _cited(fields):
            state = states.get((run, ref)) or ("draft" if "@draft" in ref else None)
            is_absent = not state and (run, _ANY_VERSION) in states and re.fullmatch(_REFERENCE, ref)
            if state in ("draft", "invalidated") or (is_absent and not _is_quoted(ref, call)):
                yield Finding(
                    at=message,
                    message=f"{subject(message)} depends on a version that {_FAULTS[state]}.",
                    evidence=f"It cites {excerpt(ref)}.",
                    fix="work it out again from the active version, and cite that",
                    identity=f"{ref}\0{content(message, call)}",
                )


def _cited(fields: Declared) -> list[str]:
    """Return the versions that a message depends on, or none if it is itself out of use."""
    if fields.state in ("invalidated", "archived"):
        return []
    source = as_str(fields.source_ref) or as_str(dig(fields.source_ref, "input_version"))
    return list(dict.fromkeys([*fields.depends_on, *([source] if source else [])]))


def _is_quoted(ref: str, call: AuditedCall) -> bool:
    """Return whether the request gives the version's value, as a ledger does: `stock@v2 = 12`."""
    return any(f"{ref} = " in block.text for message in call.request.messages for block in message.blocks)

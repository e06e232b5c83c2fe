"""Reads the accepted findings of a version 1 baseline, whose fingerprints were hashed with ids and clocks in them."""

from collections.abc import Mapping

from msgspec.structs import replace

from ctxaudit.audit.check.snapshot import FileSnapshot, KnownFinding
from ctxaudit.context import Finding
from ctxaudit.context.fingerprint import short_hash


def migrated_findings(
    past: FileSnapshot, present: FileSnapshot, found: Mapping[str, Finding]
) -> dict[str, KnownFinding]:
    """Return the baseline's entry for each finding in `found` that it accepted, under that finding's key."""
    old = {key: _version_1_fingerprint(finding) for key, finding in found.items()}
    # In unchanged requests, a rule's finding is the accepted one even if the rule now places or words it differently.
    unclaimed = [known for key, known in past.findings.items() if key not in old.values()]
    spare = unclaimed if _content(past) == _content(present) else []
    has_grown = sum(call.total for call in present.calls) > sum(call.total for call in past.calls)
    accepted = {}
    for key, finding in found.items():
        known = past.findings.get(old[key])
        if known is None and (known := next((entry for entry in spare if entry.rule == finding.rule), None)):
            spare.remove(known)
        # Ollama's cut was estimated to be smaller then, so the request's size tells whether it got worse.
        if known and not has_grown and known.rule == "silent-truncation":
            known = replace(known, tokens=finding.tokens or 0)
        if known:
            # Every secret was a warning then, so a higher level does not mean that it got worse.
            accepted[key] = replace(known, severity=finding.severity) if known.rule == "secret-in-context" else known
    return accepted


def _version_1_fingerprint(finding: Finding) -> str:
    parts = [*([] if finding.identity is None else [finding.identity]), *finding.ids]
    content = [part or "" for block in finding.blocks for part in block.content]
    return short_hash(finding.rule, "\0".join(parts or content))


def _content(file: FileSnapshot) -> list[object]:
    """Return what a snapshot shows of the requests' text. Only the total stands for the history of a later call."""
    return [
        (call.key, [block.digest for block in call.prefix], [block.digest for block in call.rest] or call.total)
        for call in file.calls
    ]

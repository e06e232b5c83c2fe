"""Findings as lines of a view."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from operator import attrgetter
from typing import TypeVar

from msgspec.structs import replace

from ctxaudit.context import Finding, Severity, format_path
from ctxaudit.context.wording import listed, path_excerpt, plural
from ctxaudit.render.view import GAP, Element, Style, StyledText, dim, line, note

T = TypeVar("T")

SEVERITY_STYLES: dict[Severity, Style] = {Severity.ERROR: "bad", Severity.WARNING: "warn", Severity.NOTE: "accent"}
_SHOWN_PER_RULE = 3
_PLACES = 3


def by_subject(items: Iterable[T], subject: Callable[[T], tuple[object, ...]]) -> list[list[T]]:
    """Group the items by key, in order. An item whose key starts with an empty subject is a group of its own."""
    entries: dict[object, list[T]] = {}
    for number, item in enumerate(items):
        key = subject(item)
        entries.setdefault(key if key[0] else number, []).append(item)
    return list(entries.values())


def with_others(evidence: str, subject: str, paths: Sequence[str]) -> str:
    """Return an entry's evidence, followed by the places of the other findings on its subject, if there are any."""
    if not paths:
        return evidence
    name = path_excerpt(subject)
    opening = "See" if name in evidence else f"On {name}, see"
    return f"{evidence} {opening} also {listed(paths, _PLACES)} ({len(paths) + 1:,} findings in all).".lstrip()


def merged(findings: Sequence[Finding]) -> Finding:
    """Return the findings on one file or entity as one: the first, with the places and the tokens of all."""
    first, *others = findings
    if not others:
        return first
    return replace(
        first,
        related=[*first.related, *(other.at for other in others if other.at)],
        evidence=with_others(first.evidence, first.subject, [format_path(other.path) for other in others]),
        tokens=sum(finding.tokens or 0 for finding in findings),
    )


def _weight(finding: Finding) -> tuple[int, int]:
    return finding.severity.rank, -(finding.tokens or 0)


def grouped(findings: Iterable[Finding]) -> list[list[Finding]]:
    """Return a report's entries grouped by rule, the most serious rule first, and within a rule the costliest first."""
    groups: dict[tuple[Severity, str], list[Finding]] = {}
    entries = by_subject(sorted(findings, key=_weight), attrgetter("subject", "rule"))
    for finding in sorted(map(merged, entries), key=_weight):
        groups.setdefault((finding.severity, finding.rule), []).append(finding)
    return list(groups.values())


def findings_view(findings: Iterable[Finding], *, every: bool = False) -> Iterator[Element]:
    for group in grouped(findings):
        shown = group if every else group[:_SHOWN_PER_RULE]
        for finding in shown:
            yield GAP
            yield from finding_view(finding)
        if rest := group[len(shown) :]:
            worth = _token_count(sum(finding.tokens or 0 for finding in rest))
            yield note(f"and {len(rest):,} more of this rule{worth}; --all shows them", indent=2)


def finding_view(finding: Finding, place: str | None = None, *, quote: bool = True) -> Iterator[Element]:
    place = format_path(finding.path) if place is None else place
    message = finding.full_message if quote else finding.message
    return finding_lines(finding.severity, finding.rule, place, message, finding.fix, _token_count(finding.tokens))


def finding_lines(severity: Severity, rule: str, place: str, message: str, fix: str, worth: str) -> Iterator[Element]:
    yield line(StyledText(f"{severity}[{rule}]", SEVERITY_STYLES[severity]), " ", place)
    yield line(message, indent=2)
    yield line(dim("fix: "), fix, dim(worth), indent=2)


def _token_count(tokens: int | None) -> str:
    return f" ({plural(tokens, 'token')})" if tokens else ""


def tally(findings: Iterable[Finding]) -> str:
    """Return a count such as `1 error, 2 notes`, or an empty string if there are no findings."""
    counts = Counter(finding.severity for finding in findings)
    return ", ".join(plural(counts[severity], severity) for severity in Severity if counts[severity])

"""The page of a diff: both requests drawn to one scale, with changes that open on a click."""

from collections.abc import Iterator
from itertools import chain

from markupsafe import Markup, escape

from ctxaudit.audit.align import Change
from ctxaudit.audit.diff import Diff
from ctxaudit.context import Finding
from ctxaudit.formats.edit import said
from ctxaudit.render.diff import CHANGE_STYLES, cache_sentence, diff_view, largest, sections_table
from ctxaudit.render.findings import finding_view, grouped, tally
from ctxaudit.render.html.contents import positions_of, printable_lines
from ctxaudit.render.html.page import page
from ctxaudit.render.html.redact import Redactor
from ctxaudit.render.html.words import word_diff
from ctxaudit.render.label import describe

_MOST_LISTED = 1000
_LONGEST_WORD = 30
_SHOWN_UNCHANGED, _SHOWN_CHANGED = 300, 10_000
"""The characters at each end of a long piece that are not folded away."""


def diff_page(diff: Diff, *, every: bool = False, redact: bool = False) -> Iterator[str]:
    diff = Redactor().diff(diff) if redact else diff
    changed = {number: diff.blocks[number] for number in largest(diff.blocks, None if every else _MOST_LISTED)}
    positions = {change.latest.block: number for number, change in changed.items()}
    findings = [(finding, positions_of(finding.at, positions)) for finding in chain(*grouped(diff.new_findings))]
    by_change: dict[int, list[Finding]] = {}
    for finding in diff.new_findings:
        for number in positions_of(finding.at, positions):
            by_change.setdefault(number, []).append(finding)
    return page(
        "diff.html",
        diff_view(diff),
        redact=redact,
        diff=diff,
        block_sections=[(diff.new if one.new else diff.old).call.section_of(one.latest.block) for one in diff.blocks],
        changed=changed,
        scale=max(diff.old.tokens.total, diff.new.tokens.total, 1),
        styles=CHANGE_STYLES,
        describe=describe,
        edits=_edits,
        findings=findings,
        by_change=by_change,
        finding_view=finding_view,
        tally=tally(diff.new_findings),
        sections=sections_table(diff),
        cache=cache_sentence(diff),
    )


def _edits(change: Change) -> Iterator[tuple[str, list[Markup], int]]:
    """Yield each piece of a block's text with its tag. A long one comes in three parts, with the length of the middle.

    The text is masked before it is cut, because half a key would not be recognised.
    """
    texts = (printable_lines(said(item.block)) if item else "" for item in (change.old, change.new))
    for tag, text in word_diff(*texts):
        shown = _SHOWN_UNCHANGED if tag == "span" else _SHOWN_CHANGED
        start, end = _word_start(text, shown), _word_start(text, len(text) - shown)
        parts = [text[:start], text[start:end], text[end:]] if len(text) > 3 * shown else [text]
        yield tag, list(map(escape, parts)), end - start


def _word_start(text: str, index: int) -> int:
    """Return where the next word starts, or the index itself if no word starts soon after it."""
    return max(index, text.find(" ", index, index + _LONGEST_WORD) + 1)

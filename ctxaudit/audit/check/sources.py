"""Moves a finding from a generated log to the line of source that holds its text."""

import os
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ctxaudit.audit.check.folders import skipped_by_name
from ctxaudit.audit.check.git import WorkingTree
from ctxaudit.audit.check.result import CheckedFile, LocatedFinding, Report
from ctxaudit.audit.check.selection import shortest
from ctxaudit.audit.check.sentences import Hunk, split_sentences
from ctxaudit.context import Block, CtxauditError, Finding, Location, Section, Text
from ctxaudit.context.wording import words
from ctxaudit.rules.evidence.text.prose import sentence_at
from ctxaudit.settings import Settings

_MOST_CLUES = 4
_MOST_SEARCHES = 20
"""How often one run searches the whole repository."""
_LARGEST_SOURCE = 1_000_000
_SHARE_IF_CHANGED, _SHARE_IF_UNCHANGED = 0.5, 0.7
"""The share of a clue's phrases that a file has to hold. Variables and line breaks hide the others."""
_PHRASE_WORDS, _MOST_PHRASES = 3, 8
_WRAPPED_LINES = 4
"""The most lines of source over which a sentence is looked for."""
_RECORDING = r"(?:^|/)(?:__contexts__|__snapshots__|cassettes)/|\.(?:jsonl|ndjson|har|log)$"


def clues_for(finding: Finding, at: Block | None, hunks: Sequence[Hunk]) -> list[str]:
    """Return the texts by which to look for a finding's source, the likeliest first."""
    is_authored = isinstance(at, Text) and at.section is not Section.RETRIEVED
    own = at.text[slice(*sentence_at(at.text, finding.offset))] if at and is_authored else ""
    in_place = [sentence.text for sentence in split_sentences(own)]
    if finding.offset:
        return in_place
    named = {word for word in words(finding.message) if len(word) > 3}

    def relevance(hunk: Hunk) -> tuple[int, int]:
        # A finding about size names no text, so there the longest addition is the cause.
        shared = 0 if finding.tokens else len(named.intersection(words(" ".join([*hunk.removed, *hunk.added]))))
        return shared, sum(map(len, hunk.added))

    ranked = sorted(hunks, key=relevance, reverse=True)
    clues = [text for hunk in ranked for text in (*hunk.added[:2], *hunk.neighbours)]
    return [*clues, *in_place][:_MOST_CLUES]


class _Match(NamedTuple):
    """A line on which a clue starts. The greatest match is the best."""

    share: float
    is_not_test: bool
    on_line: int
    file: str
    line: int


def move_to_sources(report: Report, settings: Settings) -> None:
    """Set the place of each finding whose text a tracked file has. Outside a repository, nothing moves."""
    if any(located.clues for located in report.findings):
        not_sources = {file.name for file in report.files if file.holds_requests}
        not_sources.update([shortest(settings.file)] if settings.file else [])
        with suppress(CtxauditError):
            finder = _Finder(WorkingTree(report.commit), not_sources)
            for file in report.files:
                file.findings = [finder.moved(located, file) for located in file.findings]


class _Finder:
    """Looks in the checked prompt itself, then in the files that changed, and only then in all tracked files."""

    def __init__(self, tree: WorkingTree, not_sources: Collection[str]) -> None:
        self._tree, self._not_sources = tree, not_sources
        self._text, self._elsewhere = cache(self._read), dict[str, _Match | None]()
        self._changed = [file for file in sorted(tree.changed) if self._text(file)]

    def _read(self, file: str) -> str:
        """Return the text of a file, or nothing if it cannot be the source of a prompt."""
        path = Path(file)
        is_other = re.search(_RECORDING, path.as_posix()) or shortest(file) in self._not_sources
        with suppress(OSError):
            if not is_other and skipped_by_name(path.name) in (None, "source code") and path.is_file():
                return path.read_text("utf-8", "replace") if path.stat().st_size <= _LARGEST_SOURCE else ""
        return ""

    def moved(self, located: LocatedFinding, file: CheckedFile) -> LocatedFinding:
        for clue in located.clues:
            if match := self._best(clue, [located.at.file], _SHARE_IF_CHANGED):
                # A finding about size already points at what grew.
                return located if located.finding.tokens else located._replace(at=located.at._replace(line=match.line))
            if match := self._best(clue, self._changed, _SHARE_IF_CHANGED):
                return _at_source(located, match)
        # A tracked request with no reply may have been written by hand. Its source has to have changed too.
        is_untracked = os.path.relpath(file.name) not in self._tree.tracked
        if located.clues and (file.is_recorded or (file.holds_requests and is_untracked)):
            return _at_source(located, self._in_any_file(located.clues[0]))
        return located

    def _in_any_file(self, clue: str) -> _Match | None:
        phrases = _phrases(clue)
        if clue not in self._elsewhere and len(phrases) > 1 and len(self._elsewhere) < _MOST_SEARCHES:
            self._elsewhere[clue] = self._best(clue, self._tree.files_with(phrases), _SHARE_IF_UNCHANGED)
        return self._elsewhere.get(clue)

    def _best(self, clue: str, files: Iterable[str], least_share: float) -> _Match | None:
        phrases = _phrases(clue)
        matches = (match for file in files for match in _matches(phrases, file, self._text(file)))
        return max((match for match in matches if match.share >= least_share), default=None)


def _at_source(located: LocatedFinding, match: _Match | None) -> LocatedFinding:
    if match is None:
        return located
    return located._replace(at=Location(shortest(match.file), match.line), seen_at=located.at, clues=())


def _matches(phrases: list[str], file: str, text: str) -> Iterator[_Match]:
    """Yield each line that holds a phrase, with the share of all the phrases that it and the next lines hold."""
    present = [phrase for phrase in phrases if phrase in text]
    lines = text.split("\n") if present else []
    for index, line in enumerate(lines):
        if on_line := sum(phrase in line for phrase in present):
            nearby = "\n".join(lines[index : index + _WRAPPED_LINES])
            share = sum(phrase in nearby for phrase in present) / len(phrases)
            yield _Match(share, "test" not in Path(file).name, on_line, file, index + 1)


def _phrases(clue: str) -> list[str]:
    """Return a few short phrases, spread evenly over the text."""
    said = clue.replace("\0", " ").rstrip(".!?").split()
    runs = [" ".join(said[start : start + _PHRASE_WORDS]) for start in range(max(1, len(said) - _PHRASE_WORDS + 1))]
    return [run for run in runs[:: -(-len(runs) // _MOST_PHRASES)] if len(run) > _PHRASE_WORDS]

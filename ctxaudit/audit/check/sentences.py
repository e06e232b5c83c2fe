"""Splits a prompt into sentences, and compares two versions of it."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from ctxaudit.audit.subsequence import common_subsequence
from ctxaudit.context.fingerprint import short_hash
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import plural

# The full stop in a list item's number does not end a sentence, and neither does a wrapped line.
_SENTENCE_END = r"(?m)(?<=[.!?])(?<!^\d\.)(?<!^\d\d\.)\s+|(?<=[。！？])|\n(?![ \t]*(?:[a-z]|(?!\d\d?[.)] )\d))"


class Sentence(NamedTuple):
    digest: str
    text: str = ""
    """Empty for a sentence of a baseline, which keeps no text."""


class Hunk(NamedTuple):
    """Sentences that took the place of others."""

    block: str
    """`tool.NAME`, or a section."""
    removed: Sequence[str]
    added: Sequence[str]
    neighbours: Sequence[str] = ()
    """Text that is still near the change, by which its place in the source can be found."""


def split_sentences(text: str) -> list[Sentence]:
    """Return the sentences, each on one line. Secrets are masked first, so that no hash is of a secret."""
    lines = (" ".join(piece.split()) for piece in re.split(_SENTENCE_END, mask(text)))
    return [Sentence(short_hash(line)[:8], line) for line in lines if line]


def compare_sentences(block: str, old: Sequence[Sentence], new: Sequence[Sentence]) -> tuple[str, list[Hunk]]:
    """Return a count such as `1 sentence changed, 2 removed`, and the hunks. Both are empty if only spacing differs."""
    before, now = ([sentence.digest for sentence in side] for side in (old, new))
    kept = [(-1, -1), *common_subsequence(before, now), (len(old), len(new))]
    gone, come = Counter(before) - Counter(now), Counter(now) - Counter(before)
    counts, hunks = dict.fromkeys(("changed", "added", "removed", "moved"), 0), []
    for (old_last, last), (old_end, end) in pairwise(kept):
        old_start, start = old_last + 1, last + 1
        removed, added = _take(old[old_start:old_end], gone), _take(new[start:end], come)
        changed = min(len(removed), len(added))
        counts["changed"] += changed
        counts["added"] += len(added) - changed
        counts["removed"] += len(removed) - changed
        counts["moved"] += end - start - len(added)
        if removed or added:
            near = [*new[max(0, start - 1) : start], *new[end : end + 1]]
            hunks.append(Hunk(block, _texts(removed), _texts(added), _texts(near)))
    parts = [(count, verb) for verb, count in counts.items() if count]
    words = [
        f"{count:,} {verb}" if i else f"{plural(count, 'sentence')} {verb}" for i, (count, verb) in enumerate(parts)
    ]
    return ", ".join(words), hunks


def _take(sentences: Sequence[Sentence], spare: Counter[str]) -> list[Sentence]:
    """Return the sentences that have a count left in `spare`, and subtract them from it."""
    taken = []
    for sentence in sentences:
        if spare[sentence.digest] > 0:
            spare[sentence.digest] -= 1
            taken.append(sentence)
    return taken


def _texts(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences if sentence.text]

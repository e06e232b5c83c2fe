"""Pairs the blocks of two requests, which may be in different dialects."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from ctxaudit.audit.subsequence import IndexPair, common_subsequence, longest_in_order
from ctxaudit.context import Media, OutputSchema, Role, Text, ToolCall, ToolDefinition, ToolResult
from ctxaudit.context.scanning import shared_ends
from ctxaudit.context.values import decoded
from ctxaudit.count.tally import Placed
from ctxaudit.formats.edit import said

Kind = Literal["same", "added", "removed", "moved", "edited", "cut"]

_ADDED: tuple[None, Kind] = None, "added"
_LEAST_SIMILARITY = 0.5
_MOST_CANDIDATES = 40
_LEAST_SHARED = 20
"""How many characters two texts must share for one to count as a cut of the other."""
_LONGEST_MARKER = 120
_MARKER = r"\.\.\.|…|truncat|omitted|\bcut\b|\bmore\b"


class Change(NamedTuple):
    """What happened to one block. An added block has no `old`, and a removed one no `new`."""

    kind: Kind
    old: Placed | None
    new: Placed | None

    @property
    def latest(self) -> Placed:
        item = self.new or self.old
        assert item
        return item

    @property
    def tokens(self) -> int:
        return (self.new.tokens if self.new else 0) - (self.old.tokens if self.old else 0)


def speaker(item: Placed) -> Role | None:
    """Return the role of a text or file. Other blocks have none, as dialects give tool results different roles."""
    return item.message.role if item.message and isinstance(item.block, Text | Media) else None


def meaning(item: Placed) -> Hashable:
    """Return a key that is equal for blocks that say the same, whatever their dialect, ids and order of JSON keys."""
    block = item.block
    if isinstance(block, Media):
        return block.content
    text = said(block)
    if isinstance(block, ToolDefinition | OutputSchema | ToolCall | ToolResult):
        text = json.dumps(decoded(text), sort_keys=True)
    return block.kind, speaker(item), None if isinstance(block, ToolResult) else block.name, text


def align(old: Sequence[Placed], new: Sequence[Placed]) -> list[Change]:
    """Return a change for every block, in the order of the new request. A removed block keeps its old place."""
    old_keys, new_keys = list(map(meaning, old)), list(map(meaning, new))
    equal = _equal_blocks(old_keys, new_keys)
    in_order = set(longest_in_order(equal))
    pairs: dict[int, tuple[int, Kind]] = {
        index: (before, "same" if (before, index) in in_order else "moved") for before, index in equal
    }

    def left() -> tuple[list[int], list[int]]:
        return _unpaired(len(old), len(new), [(before, index) for index, (before, _) in pairs.items()])

    def edited(found: Iterable[IndexPair]) -> None:
        for before, index in found:
            kind: Kind = "cut" if _is_cut(said(old[before].block), said(new[index].block)) else "edited"
            pairs[index] = before, "moved" if old_keys[before] == new_keys[index] else kind

    edited(_by_key(*left(), list(map(_name_key, old)), list(map(_name_key, new))))
    old_left, new_left = left()
    # A repeat that went from one place and came in another is no edit, however similar the two are.
    repeats = {old_keys[index] for index in old_left} & {new_keys[index] for index in new_left}
    old_left = [index for index in old_left if old_keys[index] not in repeats]
    edited(_by_similarity(old_left, [index for index in new_left if new_keys[index] not in repeats], old, new))
    edited(_by_key(*left(), list(map(_single_key, old)), list(map(_single_key, new))))
    return list(_in_order(old, new, pairs, deque(left()[0])))


def _equal_blocks(old: list[Hashable], new: list[Hashable]) -> list[IndexPair]:
    """Pair equal blocks by a patience diff, in which the blocks that occur once anchor the rest.

    A block that repeats, such as "Done.", is paired out of order only within a run that is the same on both sides.
    """
    old_counts, new_counts = Counter(old), Counter(new)
    unique = [index for index, key in enumerate(new) if old_counts[key] == new_counts[key] == 1]
    anchors = longest_in_order(_by_key(range(len(old)), unique, old, new))
    pairs = list(anchors)
    for (old_start, new_start), (old_end, new_end) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        # History is cut from its start, so before an anchor the last copies are the ones that stayed.
        step = 1 if old_end == len(old) else -1
        before, now = range(old_start + 1, old_end)[::step], range(new_start + 1, new_end)[::step]
        common = common_subsequence([old[index] for index in before], [new[index] for index in now])
        pairs += [(before[one], now[other]) for one, other in common]
    old_runs, new_runs = map(_runs, _unpaired(len(old), len(new), pairs))
    keyed = [[tuple(keys[index] for index in run) for run in runs] for keys, runs in ((old, old_runs), (new, new_runs))]
    for one, other in _by_key(range(len(old_runs)), range(len(new_runs)), *keyed):
        pairs += zip(old_runs[one], new_runs[other], strict=True)
    old_left, new_left = _unpaired(len(old), len(new), pairs)
    return pairs + list(_by_key(old_left, sorted({*new_left} & {*unique}), old, new))


def _runs(indexes: list[int]) -> list[list[int]]:
    """Split rising indexes into runs of consecutive ones."""
    runs = groupby(enumerate(indexes), key=lambda entry: entry[1] - entry[0])
    return [[index for _, index in run] for _, run in runs]


def _unpaired(old: int, new: int, pairs: list[IndexPair]) -> tuple[list[int], list[int]]:
    old_taken, new_taken = {before for before, _ in pairs}, {index for _, index in pairs}
    return sorted(set(range(old)) - old_taken), sorted(set(range(new)) - new_taken)


def _by_key(
    old: Iterable[int], new: Iterable[int], old_keys: Sequence[Hashable], new_keys: Sequence[Hashable]
) -> Iterator[IndexPair]:
    """Pair the blocks that have equal keys, in order. A block whose key is None stays unpaired."""
    waiting: defaultdict[Hashable, deque[int]] = defaultdict(deque)
    for index in old:
        waiting[old_keys[index]].append(index)
    for index in new:
        if (key := new_keys[index]) is not None and waiting[key]:
            yield waiting[key].popleft(), index


def _name_key(item: Placed) -> Hashable:
    """Return the name and call id by which a tool, call or result is recognised after an edit."""
    block = item.block
    if isinstance(block, ToolCall | ToolResult):
        return (block.kind, block.name, block.call_id) if block.call_id else None
    return (block.kind, block.name) if isinstance(block, ToolDefinition) else None


def _single_key(item: Placed) -> Hashable:
    """Return a key for a system prompt or an output schema, which are paired even if rewritten from scratch."""
    return item.block.kind if speaker(item) is Role.SYSTEM or isinstance(item.block, OutputSchema) else None


class _Wording:
    def __init__(self, item: Placed) -> None:
        self.kind_and_name, self.speaker = (item.block.kind, item.block.name), speaker(item)
        self.text = said(item.block)

    @cached_property
    def words(self) -> set[str]:
        """Its words. Chinese and Japanese have no spaces, so each of their characters counts as one."""
        return set(re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", " ".join(set(self.text.split()))))


def _by_similarity(
    old_left: list[int], new_left: list[int], old: Sequence[Placed], new: Sequence[Placed]
) -> Iterator[IndexPair]:
    """Pair blocks with similar wording. To bound the time, only old blocks near the last match are tried."""
    queue = [(index, _Wording(old[index])) for index in old_left]
    place = 0
    for index in new_left:
        mine, first = _Wording(new[index]), max(0, place - _MOST_CANDIDATES)
        scores = [_similarity(other, mine) for _, other in queue[first : place + _MOST_CANDIDATES]]
        if (best := max(scores, default=0)) >= _LEAST_SIMILARITY:
            place = first + scores.index(best)
            yield queue.pop(place)[0], index


def _similarity(old: _Wording, new: _Wording) -> float:
    """Return the share of words that two blocks have in common. A cut or extended text always scores enough."""
    if old.kind_and_name != new.kind_and_name or not (old.words and new.words):
        return 0
    shared = 2 * len(old.words & new.words) / (len(old.words) + len(new.words))
    if shared < _LEAST_SIMILARITY and old.speaker is new.speaker and _overlap(old.text, new.text):
        return _LEAST_SIMILARITY
    return shared


def _overlap(old: str, new: str) -> bool:
    """Return whether one text is the other, cut or extended."""
    return min(len(old), len(new)) >= _LEAST_SHARED and (old in new or new in old or _is_cut(old, new))


def _is_cut(old: str, new: str) -> bool:
    """Return whether the text lost its start or end, or had a stretch replaced by a marker such as `...`."""
    if len(new) >= len(old):
        return False
    if old.startswith(new) or old.endswith(new):
        return True
    half = _LEAST_SHARED // 2
    if old[:half] != new[:half] and old[-half:] != new[-half:]:
        return False
    head, tail = shared_ends(old, new)
    # The dots of a marker may adjoin a full stop of the text, so look two characters further on each side.
    between = new[max(0, head - 2) : len(new) - max(0, tail - 2)]
    is_marker = len(between) <= _LONGEST_MARKER and re.search(_MARKER, between, re.IGNORECASE)
    return head + tail >= _LEAST_SHARED and bool(is_marker)


def _in_order(
    old: Sequence[Placed], new: Sequence[Placed], pairs: dict[int, tuple[int, Kind]], removed: deque[int]
) -> Iterator[Change]:
    reached = 0
    for index, item in enumerate(new):
        before, kind = pairs.get(index, _ADDED)
        if before is not None and kind != "moved":
            reached = before + 1
        # A removed block is listed just before the added block that replaces it.
        while removed and removed[0] < reached + (before is None):
            reached = max(reached, removed[0] + 1)
            yield Change("removed", old[removed.popleft()], None)
        yield Change(kind, None if before is None else old[before], item)
    yield from (Change("removed", old[index], None) for index in removed)

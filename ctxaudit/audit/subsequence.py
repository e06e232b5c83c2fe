"""Finds what two lists have in the same order.

`difflib` is not used: it takes quadratic time when most items differ, and takes items that repeat for moved ones.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

IndexPair = tuple[int, int]
"""The index of an item in the old list, and in the new."""

_MOST_PAIRS = 200_000


def common_subsequence(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[IndexPair]:
    """Return the most equal items that are in the same order in both lists. Of equal choices, the first is taken."""
    shortest = min(len(old), len(new))
    head = next((index for index in range(shortest) if old[index] != new[index]), shortest)
    tail = next((index for index in range(shortest - head) if old[-1 - index] != new[-1 - index]), shortest - head)
    middle = longest_in_order(_equal_pairs(old[head : len(old) - tail], new[head : len(new) - tail]))
    return [
        *((index, index) for index in range(head)),
        *((head + before, head + now) for before, now in middle),
        *((len(old) - back, len(new) - back) for back in range(tail, 0, -1)),
    ]


def _equal_pairs(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[IndexPair]:
    """Yield the pairs of equal items. If there are too many, a copy is paired only with those of a similar number."""
    places: defaultdict[Hashable, list[int]] = defaultdict(list)
    for index, item in enumerate(old):
        places[item].append(index)
    reach, seen = max(1, _MOST_PAIRS // max(1, len(new))), Counter[Hashable]()
    for index, item in enumerate(new):
        yield from ((before, index) for before in places[item][max(0, seen[item] - reach) : seen[item] + reach + 1])
        seen[item] += 1


def longest_in_order(pairs: Iterable[IndexPair]) -> list[IndexPair]:
    """Return the longest chain of pairs in which both indexes rise. This is patience sorting."""
    ends: list[IndexPair] = []  # For each length, the last pair of the chain that ends earliest in the old list.
    parents: dict[IndexPair, IndexPair | None] = {}
    for pair in sorted(pairs, key=lambda pair: (pair[1], -pair[0])):
        length = bisect_left(ends, pair[:1])
        if length == len(ends) or pair[0] < ends[length][0]:
            parents[pair] = ends[length - 1] if length else None
            ends[length : length + 1] = [pair]
    chain = ends[-1:]
    while chain and (parent := parents[chain[-1]]):
        chain.append(parent)
    return chain[::-1]

from itertools import combinations, pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit.audit.subsequence import common_subsequence

letters = st.text("abc", max_size=8)


@settings(derandomize=True)
@given(letters, letters)
def test_no_longer_one_exists(old, new):
    pairs = common_subsequence(old, new)
    assert all(old[before] == new[now] for before, now in pairs)
    assert all(one[0] < other[0] and one[1] < other[1] for one, other in pairwise(pairs))
    assert set(combinations(old, len(pairs) + 1)).isdisjoint(combinations(new, len(pairs) + 1))

from functools import cache

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from splintr import Tokenizer

from ctxaudit.count.vocabulary_index import ALLOWANCE, PATTERNS, open_index, vocabulary_entries
from tests.count.test_text import PIECES


@cache
def loaded(name):
    tokenizer = Tokenizer.from_pretrained(name)
    return lambda text: len(tokenizer.encode_ordinary(text)), vocabulary_entries(name)


@pytest.mark.parametrize("name", PATTERNS)
@settings(max_examples=200)
@given(data=st.data())
def test_counts_equal_the_whole_vocabularys(name, data):
    whole, entries = loaded(name)
    entry = st.integers(0, len(entries) - 1).map(lambda rank: entries[rank].decode(errors="ignore"))
    run = st.builds(str.__mul__, st.sampled_from(PIECES), st.integers(1, 300))
    text = "".join(data.draw(st.lists(entry | run | st.sampled_from(PIECES) | st.text(), max_size=30)))
    assert open_index(name, whole).count(text) == whole(text)


@pytest.mark.parametrize("name", PATTERNS)
@given(st.lists(st.text(st.characters(codec="ascii")) | st.characters(categories=["P", "S"])).map("".join))
def test_counts_of_ascii_with_any_symbols_equal_the_whole_vocabularys(name, text):
    whole = loaded(name)[0]
    assert open_index(name, whole).count(text) == whole(text)


@pytest.mark.parametrize(
    "text", ["a " * ALLOWANCE, "zq" * 5000, "a\U000e0000s"], ids=["long", "long word", "unassigned"]
)
def test_the_whole_vocabulary_gets_what_the_index_is_slow_or_unsure_on(text):
    handed_over = []
    index = open_index("o200k_base", lambda text: handed_over.append(text) or 7)
    assert index.count("Unremarkable wordiness, 中文.") == loaded("o200k_base")[0]("Unremarkable wordiness, 中文.")
    assert (index.count(text), handed_over) == (7, [text])


@pytest.mark.parametrize(("name", "size"), [("o200k_base", 199_998), ("cl100k_base", 100_256), ("llama3", 128_000)])
def test_every_entry_can_be_found(name, size):
    assert len(set(loaded(name)[1])) == size


def test_there_is_no_index_of_other_vocabularies_or_without_a_cache(monkeypatch):
    assert open_index("gemma3", len) is None
    monkeypatch.setenv("XDG_CACHE_HOME", __file__)
    assert open_index("o200k_base", len) is None

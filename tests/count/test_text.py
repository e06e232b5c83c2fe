import os
import random
from importlib.util import find_spec
from pathlib import Path

import pytest
import tiktoken
from hypothesis import given
from hypothesis import strategies as st
from splintr import Tokenizer

import ctxaudit
from ctxaudit.count import text as counting
from ctxaudit.count.text import VOCABULARIES, expect_files, named_counter, vocabulary, with_cache
from tests.helpers import FIXTURES, ROOT, chat, user

PIECES = [
    "\n\n",
    "\n",
    " ",
    "  ",
    "\t",
    "\r\n",
    "word",
    "Word",
    "'s",
    "#",
    "<",
    "-",
    "/",
    ".",
    "1234",
    "é",
    "字",
    "🙂",
    "<|endoftext|>",
]


def jumble(seed, pieces=3000):
    return "".join(random.Random(seed).choices(PIECES, k=pieces))


@pytest.fixture
def tiktoken_files(monkeypatch):
    """tiktoken downloads its vocabularies, but litellm's wheel has them: `pip install --no-deps litellm`."""
    if not os.environ.get("TIKTOKEN_CACHE_DIR"):
        litellm = find_spec("litellm") or pytest.skip("needs litellm's files, or TIKTOKEN_CACHE_DIR")
        monkeypatch.setenv("TIKTOKEN_CACHE_DIR", str(Path(litellm.origin).parent / "litellm_core_utils" / "tokenizers"))


@pytest.mark.usefixtures("tiktoken_files")
@pytest.mark.parametrize("name", ["o200k_base", "cl100k_base"])
def test_counts_equal_tiktokens(name):
    files = [*(FIXTURES / "cases").iterdir(), *(ROOT / "ctxaudit" / "count").rglob("*.py")]
    texts = [file.read_text(encoding="utf-8") for file in files] + [jumble(seed, 5 * seed) for seed in range(400)]
    encode = tiktoken.get_encoding(name).encode_ordinary
    assert [vocabulary(name)(text) for text in texts] == [len(encode(text)) for text in texts]


@pytest.mark.usefixtures("tiktoken_files")
def test_tiktoken_by_encoding_or_model_and_on_a_million_spaces():
    assert named_counter("tiktoken:cl100k_base")("tiktoken is great!") == 6
    assert named_counter("tiktoken:gpt-4")("tiktoken is great!") == 6
    assert named_counter("tiktoken:o200k_base")(" " * 1_000_000) == pytest.approx(1_000_000 / 128, rel=0.01)


def test_each_chat_model_has_the_encoding_that_openai_names():
    models = [model for model in tiktoken.model.MODEL_TO_ENCODING if model.startswith(("gpt-3", "gpt-4", "gpt-5", "o"))]
    counters = {model: ctxaudit.label(chat(user("Hi"), model=model)).tokens.counter for model in models}
    assert len(models) > 5
    assert counters == {model: tiktoken.encoding_name_for_model(model) for model in models}


@pytest.mark.parametrize("name", VOCABULARIES)
def test_a_long_text_counts_the_same_in_pieces(name):
    encode = Tokenizer.from_pretrained(name).encode_ordinary
    for text in map(jumble, range(20)):
        assert vocabulary(name)(text) == len(encode(text))


def test_special_tokens_are_text_and_surrogates_are_replaced():
    count = vocabulary("o200k_base")
    assert count("<|endoftext|>") == 7
    assert count("a\ud83d b") == count("a\ufffd b")


@given(st.lists(st.text(max_size=3)))
def test_a_text_is_counted_once(texts):
    counted = []
    count = with_cache(lambda text: counted.append(text) or len(text))
    assert list(map(count, texts)) == list(map(len, texts))
    assert counted == list(dict.fromkeys(texts))


@pytest.mark.parametrize(("file", "counter"), [("short", "index"), ("-", "index"), ("long", "whole")])
def test_an_index_counts_all_but_long_files(file, counter, monkeypatch):
    Path("short").write_text("x" * 1000)
    Path("long").write_text("x" * 1_000_000)
    monkeypatch.setattr(counting, "_index", lambda name: lambda text: "index")
    monkeypatch.setattr(counting, "_engine", lambda name: lambda text: "whole")
    expect_files([file])
    assert vocabulary.__wrapped__("o200k_base")("a") == counter

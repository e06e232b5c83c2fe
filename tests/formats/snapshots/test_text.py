from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import ctxaudit
from ctxaudit.context import InputError
from ctxaudit.context.values import dumps
from ctxaudit.formats.read import refuse
from ctxaudit.formats.snapshots.text import SavedCall, SavedTest, read_snapshot, snapshot_text
from ctxaudit.formats.source import open_source

URL = "https://api.openai.com/v1/chat/completions"
MARKERS = [
    "- after: 1",
    "---",
    "...",
    "calls:",
    "|-",
    "#",
    "\n",
    " ",
    "\t",
    "\r",
    "\\",
    '"',
    "'",
    "\x85",
    "\u2028",
    "no",
]
TEXTS = st.lists(st.sampled_from([*MARKERS, "1e3", "null", "2027-01-01", "*a", "é😀", "=", "<<"]) | st.text()).map(
    "".join
)
VALUES = st.recursive(
    TEXTS | st.none() | st.booleans() | st.integers(-9, 9) | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS.filter("<<".__ne__), inner, max_size=3),
    max_leaves=6,
)
BODIES = st.dictionaries(st.sampled_from("abc"), VALUES | st.lists(st.sampled_from([1, True, "x"])))


def read(text):
    with open_source("test.yaml", refuse, text.encode()) as source:
        return read_snapshot(source)


def chat(*texts):
    return SavedCall(URL, {"model": "gpt-4o", "messages": [{"role": "user", "content": text} for text in texts]})


@given(st.lists(st.builds(SavedCall, st.just(URL), BODIES, BODIES, st.integers(100, 599)), min_size=1, max_size=4))
def test_any_calls_are_read_back_as_they_were(calls):
    def exact(found):
        return [dumps([sorted(call.request.items()), *call[2:]]) for call in found]

    assert exact(read(snapshot_text(SavedTest("t", calls))).calls) == exact(calls)


def test_each_call_shows_only_what_it_adds_to_its_own_conversation():
    calls = [chat("First"), chat("Other"), chat("First", "Second"), chat("Other", "Third")]
    text = snapshot_text(SavedTest("t", calls))
    assert [text.count(word) for word in ("First", "Other", "Second", "Third", "gpt-4o", URL)] == [1] * 6


@pytest.mark.parametrize("prompt", ["one\n  two\nthree", "one \n\ttwo\n three"])
def test_each_line_of_a_prompt_is_a_line_of_the_file(prompt):
    before, after = (snapshot_text(SavedTest("t", [chat(prompt.replace("two", word))])) for word in ("two", "2"))
    (changed,) = set(after.splitlines()) - set(before.splitlines())
    assert changed.strip() in ("2", r"\t2\n" + "\\")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("snapshot: 1", "snapshot: 2", "version 2, which needs a newer ctxaudit"),
        ("calls:", "cals:", "not a whole snapshot"),
        ("after: 1", "after: 2", "a damaged call"),
        ("messages: 1", "messages: 5", "a damaged call"),
        ("keeps:", "kept:", "a damaged call"),
    ],
)
def test_a_damaged_or_newer_snapshot_is_refused(old, new, cause):
    with pytest.raises(InputError, match=cause):
        read(snapshot_text(SavedTest("t", [chat("a"), chat("a", "b")])).replace(old, new))


def test_a_snapshot_is_read_as_a_log_and_an_old_reply_loses_its_usage():
    response = {"choices": [{"message": {"content": "Hi"}}], "usage": {"prompt_tokens": 9}}
    first = chat("curl https://example.com")._replace(response=response)
    text = snapshot_text(SavedTest("test_a.py::test_a", [first, first._replace(old_reply=True)]))
    Path("a.yaml").write_text(f"# Licence\n---\n{text}")
    calls = [label.call for label in ctxaudit.labels("a.yaml")]
    assert [(call.envelope.test, call.envelope.old_reply, call.usage.input) for call in calls] == [
        ("test_a.py::test_a", False, 9),
        ("test_a.py::test_a", True, None),
    ]
    assert [call.envelope.origin.line for call in calls] == [6, 18]


def test_an_old_reply_of_ollama_does_not_make_a_longer_prompt_look_truncated():
    response = {"message": {"role": "assistant", "content": "Hi"}, "done": True, "prompt_eval_count": 9}
    call = SavedCall("http://localhost:11434/api/chat", chat("word " * 900).request, response, old_reply=True)
    (label,) = ctxaudit.labels("a.yaml", data=snapshot_text(SavedTest("t", [call])).encode())
    assert label.call.usage.input is None

import pytest

import ctxaudit
from tests.formats.containers.transcripts.support import text_log
from tests.formats.logs import said

LINES = [
    "# aider chat started at 2027-01-02 06:00:00",
    "",
    "> Aider v0.86.0  ",
    "> Main model: gpt-4o with diff edit format  ",
    "",
    "#### /add a.py  ",
    "> Added a.py to the chat  ",
    "",
    "#### /ask What is it  ",
    "#### for?  ",
    "",
    "#### Purpose",
    "> It adds.",
    "",
    "> Tokens: 2.3k sent, 1.1k cache hit, 45 received. Cost: $0.01 message, $0.01 session.  ",
    "",
    "#### Thanks  ",
    "",
    "Any time",
    "",
    "#### /clear  ",
    "",
    "#### Hi  ",
    "",
    "Hello",
]


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_replys_own_headings_and_quotes_stay_in_it(ending):
    first, second, third = text_log(".aider.chat.history.md", ending.join(LINES))
    assert said(second) == ["user: What is it\nfor?", "assistant: #### Purpose\n> It adds.", "user: Thanks"]
    assert (first.model, first.usage[:3], first.envelope.harness_version) == ("gpt-4o", (2300, 45, 1100), "0.86.0")
    assert said(third) == ["user: Hi"]


def test_rounded_usage_is_an_estimate():
    text_log("chat.md", "\n".join(LINES))
    count = next(iter(ctxaudit.labels("chat.md"))).tokens
    assert (count.basis, count.low, count.total, count.high) == ("estimate", 2185, 2300, 2415)


def test_a_commands_name_inside_a_message_stays_in_it():
    (call,) = text_log("chat.md", "\n".join([LINES[0], "", "#### Move src/code to lib  ", "", "Done"]))
    assert said(call) == ["user: Move src/code to lib"]

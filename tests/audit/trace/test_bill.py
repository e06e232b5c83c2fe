import pytest

from ctxaudit import diff, trace
from tests.flow.cache.provider import Agent
from tests.helpers import chat, run, saved_log, system, user
from tests.rules.support import A1, MANUAL, Q1, Q2


def test_the_parts_add_up_to_the_cost_and_the_headline_agrees_with_itself():
    found = trace(Agent(ttl="1h", marks=("system",)).run(4).log())
    assert found.bill.cost.total == pytest.approx(found.cost)
    assert [name for name, amount in found.summary()["bill"].items() if amount] == [
        *("input", "long_cache_write", "cache_read", "output")
    ]
    assert found.cache_read <= found.resent < found.tokens


def test_calls_without_usage_or_price_are_named():
    saved_log("log.jsonl", chat(system(MANUAL), Q1), chat(user("Hi"), model="own"))
    report = " ".join(run("trace", "log.jsonl").stdout.split())
    assert "no usage for 1 call" in report
    assert "1 call of unknown price left out" in report


def test_added_and_lost_count_an_edited_prompt_as_diff_does():
    old, new = chat(system(f"{MANUAL} Be very, very kind."), Q1), chat(system(MANUAL), Q1, A1, Q2)
    saved_log("log.jsonl", old, new)
    row, compared = list(trace("log.jsonl").rows())[1], diff(old, new)
    assert row.lost == -sum(change.tokens for change in compared.changes if change.tokens < 0)
    assert row.added - row.lost == compared.to_dict()["tokens"]


CLAUDE = {"model": "claude-sonnet-4-6", "max_tokens": 9, "messages": [user("News?")]}
RESPONSES = {"model": "gpt-4o", "input": "News?", "tools": [{"type": "web_search"}]}
GEMINI = {"model": "gemini-2.5-flash", "contents": [{"role": "user", "parts": [{"text": "News?"}]}]}


def claude_reply(kind, name):
    return {"type": "message", "role": "assistant", "content": [{"type": kind, "id": "t1", "name": name, "input": {}}]}


@pytest.mark.parametrize(
    ("body", "response", "has_fee"),
    [
        (CLAUDE, claude_reply("server_tool_use", "web_search"), True),
        (CLAUDE, claude_reply("server_tool_use", "tool_search_tool_regex"), False),
        (CLAUDE, claude_reply("tool_use", "web_search"), False),
        (RESPONSES, {"object": "response", "output": [{"type": "web_search_call", "id": "ws_1"}]}, True),
        (RESPONSES, {"object": "response", "output": []}, False),
        (GEMINI | {"tools": [{"googleSearch": {}}]}, None, True),
        (GEMINI, None, False),
        (chat(user("News?"), model="gpt-4o-search-preview"), None, True),
    ],
)
def test_the_bill_says_when_it_leaves_out_the_fees_of_hosted_tools(body, response, has_fee):
    saved_log("log.jsonl", {"request": body, "response": response})
    assert trace("log.jsonl").summary()["bill"]["hosted_tool_calls"] == has_fee
    assert ("1 call with a tool such as web search" in " ".join(run("trace", "log.jsonl").stdout.split())) == has_fee


def test_a_model_without_a_cache_is_not_said_to_have_read_from_one():
    turns = system(MANUAL), Q1, A1, Q2
    saved_log("log.jsonl", *(chat(*turns[:end], model="gpt-4-0613") for end in (2, 4)))
    found = trace("log.jsonl")
    assert (found.bill.cost.cache_read, found.bill.cost.input) == (0, pytest.approx(found.tokens * 30e-6))

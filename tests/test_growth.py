"""Ten times the calls may cost about ten times as much. Work is counted in lines of ctxaudit that are run."""

import json
import random
import sys
from pathlib import Path
from unittest.mock import patch

import pytest

import ctxaudit
from benchmarks.growth import COMMANDS, chained_responses, claude_code_transcript, write_lines
from benchmarks.rewrites import clock, other_tools, reminder, rewritten_run
from ctxaudit.stale.tracker import Tracker
from tests.formats.logs import read
from tests.helpers import run
from tests.rules.support import tool

PACKAGE = str(Path(ctxaudit.__file__).parent)


def lines_run(command, log):
    count = 0

    def count_lines(frame, event, argument):
        nonlocal count
        count += 1
        return count_lines if frame.f_code.co_filename.startswith(PACKAGE) else None

    outer = sys.gettrace()
    sys.settrace(count_lines)
    try:
        result = run(*command.format(log=log).split())
    finally:
        sys.settrace(outer)
    assert result.exit_code in (0, 1), result.stderr
    return count


@pytest.mark.slow
@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize("make", [chained_responses, claude_code_transcript])
def test_a_late_call_costs_no_more_than_an_early_one(make, command):
    # The first run loads modules and counts each text, so that the others start alike.
    # All sizes are above 30, where the HTML report starts to abridge its table of calls.
    _, few, more, most = (lines_run(command, write_lines(Path("log.jsonl"), make(calls))) for calls in (95, 35, 65, 95))
    assert most - more < 1.1 * (more - few)


def test_a_conversation_larger_than_the_cache_is_still_parsed_once(monkeypatch):
    monkeypatch.setattr("ctxaudit.formats.calls._MOST_CHARS", 5000)
    calls = read(write_lines(Path("log.jsonl"), claude_code_transcript(30)))
    assert calls[0].messages[0] is calls[-1].messages[0]


@pytest.mark.parametrize("rewrite", [clock, reminder, other_tools])
def test_each_result_is_compared_once_though_the_request_changes_around_it(rewrite):
    with patch.object(Tracker, "feed_result", autospec=True, side_effect=Tracker.feed_result) as feed_result:
        ctxaudit.trace(write_lines(Path("log.jsonl"), rewritten_run(rewrite, 20)))
    assert feed_result.call_count == 20


RULE = "Every refund above two hundred euros needs the written approval of the duty manager before it is paid out. "
PROMPTS = [
    "You help with orders.",
    "Answer only in JSON. Use {{tone}}.",
    "Order A-100 is cancelled.",
    "Use the key sk-proj-Zq8Lm3Np7Rt2Vw6Xy1Bc5Df9Yk4Hj8Gf2Ds6Aq0P.",
    RULE * 4,
    "Stock is counted on Fridays, and parcels leave the northern depot at noon. " + RULE + "Be brief. " * 900,
    None,
]
TURNS = ["Where is my order?", "Format the answer as a Markdown table.", RULE * 2, *PROMPTS[:-1]]


def restless_log(seed):
    """One conversation whose separate system prompt keeps changing, between texts that rules have a word on."""
    pick, items, prompt = random.Random(seed), [], PROMPTS[0]
    for n in range(12):
        prompt = pick.choice([prompt, prompt, pick.choice(PROMPTS)])
        order = json.dumps({"order_id": "A-100", "status": pick.choice(["open", "shipped"])})
        items = [*items, {"role": "user", "content": pick.choice(TURNS)}]
        if pick.random() < 0.4:
            items.append({"type": "function_call", "call_id": f"c{n}", "name": "get_order", "arguments": "{}"})
            items.append({"type": "function_call_output", "call_id": f"c{n}", "output": order})
        instructions = prompt and f"The time is 09:{n:02}:07. {prompt}"
        yield {
            "model": pick.choice(["gpt-4.1"] * 5 + ["claude-sonnet-4-6"]),
            "instructions": instructions,
            "input": items,
        }
        items = [*items, {"role": "assistant", "content": f"Answer number {n}."}]


REMINDERS = [None, "Go on.", "The status of A-100 is open.", "Order A-100 is shipped, so go on.", *PROMPTS[:-1]]
TOOLS = [
    tool("get_order"),
    tool("get_order", description="Cancel an order."),
    *map(tool, ("search_docs", "update_doc", "list_open_orders", "get_weather")),
]


def restless_agent(seed):
    """One agent whose system message, tools and closing reminder keep changing."""
    pick, history, tools = random.Random(seed), [{"role": "user", "content": "Where is my order?"}], TOOLS[:1]
    for n in range(12):
        tools = pick.choice([tools, [*tools[:1], pick.choice(TOOLS[2:])], [pick.choice(TOOLS)]])
        reminder = [{"role": pick.choice(["user", "system"]), "content": it} for it in [pick.choice(REMINDERS)] if it]
        system = {"role": "system", "content": f"The time is 09:{n:02}:07. {pick.choice(PROMPTS[:3])}"}
        reply = {"role": "assistant", "content": "The status of A-100 is open."}
        request = {"model": "gpt-4.1", "tools": tools, "messages": [system, *history, *reminder]}
        yield {"conversation_id": "one", "request": request, "response": {"choices": [{"message": reply}]}}
        name = pick.choice(["get_order", "get_order", "search_docs"])
        call = {"id": f"c{n}", "type": "function", "function": {"name": name, "arguments": '{"order_id": "A-100"}'}}
        order = json.dumps({"order_id": "A-100", "status": pick.choice(["open", "shipped"])})
        history = [*history, *pick.choice([[], reminder]), {"role": "assistant", "tool_calls": [call]}]
        history.append({"role": "tool", "tool_call_id": f"c{n}", "content": order})


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("make", [restless_log, restless_agent])
def test_keeping_the_history_across_changes_around_it_changes_no_result(monkeypatch, make, seed):
    log = write_lines(Path("log.jsonl"), make(seed))
    kept = [label.to_dict() for label in ctxaudit.labels(log)]
    monkeypatch.setattr("ctxaudit.formats.calls._MOST_CHARS", -1)
    monkeypatch.setattr("ctxaudit.rules.core.threads.Threads._take", lambda *arguments: None)
    assert kept == [label.to_dict() for label in ctxaudit.labels(log)]

import csv
import io
import json
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import pytest

import ctxaudit
from tests.flow.test_conversations import PROMPT, turns
from tests.helpers import FIXTURES, chat, exchange, run, user
from tests.rules.support import TOOLS, agent_run

LOGS = str(FIXTURES / "cases/*.jsonl")


def log(records, name="log.jsonl"):
    Path(name).write_text("".join(json.dumps(record) + "\n" for record in records))
    return name


def test_the_breakdowns_add_up():
    trace = ctxaudit.trace(LOGS)
    total = sum(row.tokens for row in trace.rows())
    assert (trace.calls, len(trace.conversations), trace.tokens) == (13, 6, total)
    assert sum(spend.tokens for spend in trace.spend["section"].values()) == total


def test_added_less_lost_is_the_growth():
    (conversation,) = ctxaudit.trace(FIXTURES / "cases/system-dropped.jsonl").conversations
    rows = conversation.rows()
    assert [row.lost > 0 for row in rows] == [False, False, True]
    assert sum(row.added - row.lost for row in rows) == rows[-1].tokens


def test_text_sent_again_is_what_the_call_before_held():
    bodies = [chat(PROMPT, turns("oil", count)) for count in (1, 2)]
    first, second = ctxaudit.trace(log(bodies)).rows()
    assert (first.resent, second.resent) == (0, first.tokens - first.to_dict()["framing"])


def test_cost_follows_reported_usage_and_the_cache():
    usage = {
        "prompt_tokens": 1_000_000,
        "completion_tokens": 100_000,
        "prompt_tokens_details": {"cached_tokens": 400_000},
    }
    trace = ctxaudit.trace(log([{"request": chat(user("Hi"), model="gpt-4o"), "response": {"usage": usage}}]))
    assert trace.cost == pytest.approx(0.6 * 2.5 + 0.4 * 1.25 + 0.1 * 10)


def test_an_unknown_price_is_not_a_zero():
    result = json.loads(run("trace", log([chat(user("Hi"), model="home-made")]), "--format", "json").stdout)
    assert (result["cost"], result["unpriced_calls"]) == (None, 1)


def test_a_tool_that_is_called_in_the_end_is_not_unused():
    bodies = agent_run(21)
    late = [exchange(tool["function"]["name"], {}, "done") for tool in TOOLS]
    bodies.append(chat(bodies[-1]["messages"], *late, tools=TOOLS))
    assert "unused-tool" in {finding.rule for finding in ctxaudit.trace(log(bodies[:-1])).ranked_findings()}
    assert "unused-tool" not in {finding.rule for finding in ctxaudit.trace(log(bodies)).ranked_findings()}


def test_workers_give_the_same_trace():
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        spread = ctxaudit.trace(LOGS, executor=pool)
    alone = ctxaudit.trace(LOGS)
    assert (spread.summary(), list(spread.rows())) == (alone.summary(), list(alone.rows()))


@pytest.mark.slow
def test_a_dask_cluster_gives_the_same_trace(monkeypatch):
    from distributed import Client

    for limit in ("LARGE_BYTES", "_BATCH_BYTES"):
        monkeypatch.setattr(f"ctxaudit.audit.trace.shares.{limit}", 0)
    with Client(n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as client:
        spread = ctxaudit.trace(LOGS, executor=client.get_executor(), workers=100)
    assert spread.summary() == ctxaudit.trace(LOGS).summary()


def test_csv_cells_stay_text():
    result = run("trace", log([{"request": chat(user("Hi")), "agent": "=1+1", "id": "a\nb"}]), "--format", "csv")
    (row,) = csv.DictReader(io.StringIO(result.stdout))
    assert (row["agent"], row["id"], row["current_user"]) == ("'=1+1", "a\\nb", "1")


def test_a_bad_line_is_named_and_the_rest_is_traced():
    good = json.dumps(chat(user("Hi")))
    Path("log.jsonl").write_text(f"{good}\n{good[:30]}\n{good}\n")
    result = run("trace", "log.jsonl", "--format", "jsonl")
    assert (result.exit_code, len(result.stdout.splitlines())) == (0, 2)
    assert result.stderr == "ctxaudit: log.jsonl:2: the JSON is cut short\n"


def test_a_tool_that_is_added_in_mid_conversation_has_its_tokens_on_each_later_call():
    tool = {"type": "tool_definition", "definition": {"name": "refund", "input_schema": {"type": "object"}}}
    added = {"role": "system", "content": [{"type": "tool_addition", "tool": tool}]}
    messages = [*turns("oil", 2), added, *turns("gas", 3)[1:]]
    bodies = [{"model": "claude-opus-5", "system": "Help.", "messages": messages[:end]} for end in (1, 4, 6)]
    size = ctxaudit.label(bodies[-1]).tools()["refund"]
    trace = ctxaudit.trace(log(bodies))
    assert len(trace.conversations) == 1
    assert trace.spend["tool"]["refund"].tokens == 2 * size > 0

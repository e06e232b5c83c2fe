import pickle

import pytest

from ctxaudit import trace
from ctxaudit.audit.trace.advice.savings import Saving, Savings
from ctxaudit.audit.trace.advice.wording import Proposal
from ctxaudit.flow import store
from tests.flow.cache.provider import Agent
from tests.helpers import run


def test_the_five_largest_savings_are_given_and_none_that_is_negligible():
    savings = Savings({Proposal("cap-results", "author", f"t{size}"): Saving(size, 1) for size in range(-1, 8)})
    assert [advice.saving for advice in savings.advice(100)] == [7, 6, 5, 4, 3]
    assert [advice.saving for advice in savings.advice(1100)] == [7, 6]


def test_what_a_setting_costs_in_one_log_counts_against_what_it_saves_in_another():
    paused, busy = Agent().run(6, pauses={3: 900, 5: 900}).log("a.jsonl"), Agent().run(12, 3000).log("b.jsonl")
    assert [advice.kind for advice in trace(paused).advice] == ["longer-lifetime"]
    assert trace(paused, busy).advice == []


def test_a_tool_that_another_log_calls_is_not_unused():
    idle = Agent(tools=("look", "fax", "telex")).run(20, 10).log("a.jsonl")
    faxing = Agent(tools=("look", "fax")).step(tool="fax").log("b.jsonl")
    (alone,), (together,) = trace(idle).advice, trace(idle, faxing).advice
    assert together.change == "Leave out `telex`."
    assert together.saving == pytest.approx(alone.saving / 2, rel=0.01)


def test_rows_that_moved_to_disk_or_to_another_process_give_the_same_advice(monkeypatch):
    log = Agent().run(70, 50, {30: 900, 60: 900, 68: 900}).log()
    expected = trace(log).advice
    monkeypatch.setattr(store, "MEMORY", 1)
    assert expected
    assert pickle.loads(pickle.dumps(trace(log))).advice == expected


def test_the_report_opens_with_the_advice():
    log = Agent().run(6, pauses={3: 900, 5: 900}).log()
    (advice,) = trace(log).summary()["advice"]
    assert advice.keys() == {"kind", "problem", "change", "assumes", "saving", "calls", "source", "call"}
    opening = "\n".join(run("trace", log).stdout.splitlines()[:12])
    assert "What to change" in opening
    assert advice["change"] in opening

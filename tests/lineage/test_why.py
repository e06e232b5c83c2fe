import json

import pytest

from ctxaudit import Ledger, trace
from ctxaudit.audit.why import why
from tests.helpers import assistant, chat, exchange, findings, run, system, user
from tests.lineage.runs import TEAM, TICKETS, log, reader, record, session_with_subagent, ticket


def steps(result):
    return [f"{step.agent} {step.kind}" for step in result.chain]


@pytest.mark.parametrize("name", ["agentscope.json", "langgraph.jsonl"])
@pytest.mark.parametrize("claim", ["general queue", "route T-1042 to general"])
def test_from_the_wrong_routing_to_the_old_result(name, claim):
    result = why(TICKETS / name, claim)
    assert steps(result) == ["quality tool_result", "quality answer", "routing received", "routing answer"]
    assert (result.verdict, result.sourced) == ("outdated", False)
    assert (result.chain[0].text, result.chain[0].version) == ("priority: low", "ticket T-1042.priority@v1")
    assert (result.superseded_by.agent, result.superseded_by.text) == ("summary", "priority: urgent")
    assert result.chain[2].edge.recorded is (name == "agentscope.json")


@pytest.mark.parametrize("name", ["v2-team.otlp.jsonl", "v2-team-states.json"])
def test_through_a_delegation(name):
    result = why(TEAM / name, "12 in stock")
    assert steps(result) == [
        "inventory_agent tool_result",
        "inventory_agent answer",
        "coordinator received",
        "coordinator answer",
    ]
    assert [step.call for step in result.chain] == [3, 3, 4, 6]
    assert (result.verdict, result.superseded_by.call, result.also_reached) == ("sourced", 9, ("writer",))
    assert why(TEAM / name, "can ship").chain[0].tool == "lookup_stock"
    assert steps(why(TEAM / name, "12 in stock", agent="writer"))[-2:] == ["coordinator tool_call", "writer received"]


@pytest.mark.parametrize("name", ["v1-session.json", "v1-pipeline.otlp.jsonl"])
def test_along_a_pipeline_in_other_words(name):
    result = why(TEAM / name, "12 in stock")
    assert list(dict.fromkeys(step.agent for step in result.chain)) == ["inventory_agent", "planner", "writer"]
    assert result.chain[0].tool == "lookup_stock"


def test_into_a_sub_agents_transcript():
    result = why(session_with_subagent(), "port 8443")
    assert steps(result) == ["a1 tool_result", "a1 answer", "main received", "main answer"]
    assert (result.chain[0].source, result.chain[2].edge.recorded) == ("s1/subagents/agent-a1.jsonl", True)


def test_between_calls_that_name_no_agent():
    said = "T-7 has priority low."
    first, second = reader("a", "low"), record("b", user(f"Given that: {said} Decide."), says="Its priority is low.")
    bare = [{"request": entry["request"], "response": entry["response"]} for entry in (first, second)]
    assert [step.kind for step in why(log(*bare), "priority low").chain] == [
        "tool_result",
        "answer",
        "received",
        "answer",
    ]


def stock(count):
    return exchange("lookup_stock", {"sku": "A-100"}, {"sku": "A-100", "in_stock": count, "price": 15})


@pytest.mark.parametrize(
    ("history", "verdict", "origin"),
    [
        ([stock(15)], "sourced", "tool_result"),
        ([stock(15), stock(0)], "outdated", "tool_result"),
        ([stock(12)], "no-source", "answer"),
        ([user("We have 15 in stock.")], "sourced", "user"),
        ([stock(15), assistant("15 in stock."), user("So, 15 in stock?")], "sourced", "tool_result"),
    ],
)
def test_verdicts_in_one_request(history, verdict, origin):
    result = why(log(chat(user("How many?"), *history, assistant("There are 15 in stock."))), "15 in stock")
    assert (result.verdict, result.chain[0].kind, result.chain[-1].kind) == (verdict, origin, "answer")


@pytest.mark.parametrize(
    ("answer", "claim", "verdict"),
    [
        ("A-100 has 12 in stock and a lifetime warranty.", "lifetime warranty", "no-source"),
        ("A-100 has 12 in stock. A-100 is discontinued.", "A-100 is discontinued", "no-source"),
        ("Restock A-100, as only 12 are in stock.", "restock", "concluded"),
        ("A-100 can ship.", "can ship", "concluded"),
        ("A-100 is running low.", "running low", "concluded"),
        ("库存还有12件。", "库存12件", "sourced"),
        ("Done.", "库存12件", "sourced"),
        ("库存还有13件。", "库存13件", "no-source"),
    ],
)
def test_what_is_added_from_nowhere_is_no_conclusion(answer, claim, verdict):
    assert why(log(chat(user("Can we ship A-100?"), stock(12), assistant(answer))), claim).verdict == verdict


@pytest.mark.parametrize(("says", "middle"), [("It has 12 in stock.", ["a answer"]), (None, [])])
def test_through_a_reworded_prompt(says, middle):
    path = log(record("a", user("Count."), stock(12), says=says), record("b", user("Stock found: 12. Write.")))
    assert steps(why(path, "12 in stock", agent="b")) == ["a tool_result", *middle, "b received"]


def test_of_two_hand_overs_the_outdated_one_is_shown():
    both = reader("a", "low"), reader("b", "urgent")
    notes = user("T-7 has priority low. T-7 has priority urgent.")
    result = why(log(*both, record("c", notes, says="Standard queue.")), "standard queue")
    assert (result.verdict, result.chain[0].agent) == ("outdated", "a")
    added = why(log(*both, record("c", notes, says="Its priority is low. Shipping is free.")), "shipping is free")
    assert (added.verdict, added.outdated, added.chain[0].agent) == ("no-source", True, "a")


def test_a_request_sent_to_two_agents_comes_from_the_user():
    asked = user("My budget is 500.")
    path = log(record("a", asked, says="A budget of 500."), record("b", asked, says="Budget: 500."))
    assert steps(why(path, "budget 500")) == ["b user", "b answer"]


def test_through_a_delegation_in_a_log_without_replies():
    task = "Count what there is of A-100."
    answered = exchange("ask", {"task": task}, "12 in stock.")
    path = log(record("a", user("Go.")), record("b", user(task), stock(12)), record("a", user("Go."), answered))
    assert steps(why(path, "12 in stock")) == ["b tool_result", "b answer", "a received"]
    assert [(node.name, node.depth) for node in trace(path).agents] == [("a", 0), ("b", 1)]


def test_a_claim_that_is_repeated_hundreds_of_times_keeps_its_source():
    repeats = [turn for _ in range(300) for turn in (assistant("15 in stock."), user("So, 15 in stock."))]
    result = why(log(chat(user("How many?"), stock(15), *repeats, assistant("Yes, 15 in stock."))), "15 in stock")
    assert (result.verdict, result.chain[0].kind) == ("sourced", "tool_result")


def test_a_change_to_another_field_does_not_outdate_the_claim():
    path = log(chat(user("How much?"), stock(12), stock(0), assistant("The price is 15.")))
    assert why(path, "price 15").verdict == "sourced"


def test_a_list_of_choices_is_not_the_reason_for_one():
    path = log(chat(system("Pick billing or general."), user("Go."), ticket("low"), assistant("general")))
    result = why(path, "general")
    assert (result.verdict, result.chain[0].kind) == ("concluded", "tool_result")


def test_a_later_read_of_an_older_version_is_the_outdated_one():
    fresh = record("a", user("Go."), ticket("urgent", version=2), says="Its priority is urgent.")
    cached = record("b", user("Go."), ticket("low", version=1), says="Its priority is low.")
    path = log(fresh, cached)
    assert [why(path, claim).verdict for claim in ("priority urgent", "priority low")] == ["sourced", "outdated"]


def test_the_command():
    found = json.loads(run("why", TEAM / "v2-team.otlp.jsonl", "12 in stock", "--format", "json").output)
    assert (found["schema"], found["chain"][0]["tool"], found["chain"][0]["edge"]) == (1, "lookup_stock", None)
    absent = run("why", TEAM / "v2-team.otlp.jsonl", "99 in stock")
    assert (absent.exit_code, "no source in the log" in absent.output) == (0, True)
    assert [run("why", *arguments).exit_code for arguments in (("absent.jsonl", "x"), (log(), "x"), (log(), "?"))] == [
        2
    ] * 3


@pytest.mark.parametrize("form", ["text", "json", "mermaid"])
def test_no_secret_or_markup_gets_out(form):
    key = "sk-proj-" + "aB3dE5gH7jK9mN1pQ3sT5vX7zA9cE1gI"
    path = log(chat(user(f'Use "{key}"] --> x <script>\x1b[2J for billing'), assistant("For billing.")))
    output = run("why", path, "for billing", "--format", form).output
    assert "[API key]" in output.replace("#91;", "[").replace("#93;", "]")
    assert key[:14] not in output
    assert "\x1b" not in output
    assert form != "mermaid" or ("<script" not in output and "--> x" not in output)


def test_in_a_ledger():
    ledger = Ledger("team.ledger")
    ledger.publish(ledger.write("stock", 12, agent="warehouse"), source_ref="call_1")
    ledger.publish(ledger.write("order 7.plan", "ship today", agent="sales"), source_ref="stock@v1")
    assert why("team.ledger", "12 in stock").verdict == "sourced"
    ledger.publish(ledger.write("stock", 0, agent="warehouse"), source_ref="call_2")
    result = why("team.ledger", "ship today")
    assert [step.version for step in result.chain] == ["stock@v1", "order 7.plan@v1"]
    assert (result.verdict, result.superseded_by.version) == ("outdated", "stock@v2")
    assert why("team.ledger", "stock@v2").verdict == "sourced"
    assert why("team.ledger", "7 in stock").verdict == "not-found"


def test_through_a_history_that_agents_share():
    asked, plan, found = user("How many?"), "I will have the count checked.", "There are 15 in stock."
    counted = stock(15)
    path = log(
        record("lead", asked, says=plan),
        record("counter", asked, assistant(plan), counted, says=found),
        record("lead", asked, assistant(plan), assistant(found), says="We have 15 in stock."),
    )
    assert steps(why(path, "15 in stock")) == ["counter tool_result", "counter answer", "lead received", "lead answer"]


def test_a_run_in_chinese():
    def read(priority):
        return exchange("get_ticket", {"ticket_id": "T-7"}, {"ticket_id": "T-7", "priority": priority})

    verdict = "工单T-7信息完整，优先级为普通。"
    path = log(
        record("质检", user("请检查工单T-7"), read("普通"), says=verdict),
        record("摘要", user("请总结工单T-7"), read("紧急"), says="客户要求加急处理。"),
        record("路由", user(f"质检结论：{verdict}"), says="分配到常规队列。"),
    )
    result = why(path, "常规队列")
    assert steps(result) == ["质检 tool_result", "质检 answer", "路由 received", "路由 answer"]
    assert (result.verdict, result.superseded_by.text) == ("outdated", "priority: 紧急")
    assert [finding["call"] for finding in findings(path, "divergent-evidence")] == [2, 3]


@pytest.mark.parametrize("claim", ["general", "routed ticket T-7 to general"])
def test_a_decision_that_shares_no_word_with_its_hand_over(claim):
    verdict = '{"ok": true, "priority": "low"}'
    routing, _ = exchange("route_ticket", {"ticket_id": "T-7", "queue": "general"}, "")
    path = log(reader("a", "low", says=verdict), reader("b", "urgent"), record("c", user(verdict), says=routing))
    result = why(path, claim)
    assert (result.verdict, steps(result)) == ("outdated", ["a tool_result", "a answer", "c received", "c tool_call"])

import json
from copy import deepcopy
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ctxaudit import label, trim
from ctxaudit.audit.trim.trim import Trimmer
from ctxaudit.context import CtxauditError, Envelope, Location, ToolCall, ToolResult
from ctxaudit.formats.record import LogRecord
from ctxaudit.settings import Settings
from ctxaudit.stale.marker import is_marked
from tests.audit.dialects import WRITERS
from tests.audit.trim.support import CHAT, PASSAGE, actions, in_every_dialect, listing, order, results
from tests.helpers import FIXTURES, assistant, chat, exchange, findings, run, saved, system, user

SAFETY = FIXTURES / "safety"


@pytest.mark.parametrize(
    ("name", "text", "times"),
    [
        ("playwright", "41 euros", 1),
        ("bench", "0.61", 1),
        ("list", "1 Elm St", 1),
        ("before-after", "8081", 1),
        ("repeat", "Add one more large", 3),
        ("regex", "u4e00", 1),
    ],
)
def test_plain_trim_keeps_what_only_looks_replaceable(name, text, times):
    result = trim(SAFETY / f"trim-{name}.json")
    assert json.dumps(result.body).count(text) == times
    assert not any(action.lost for action in result.actions)


@in_every_dialect
def test_a_stale_result_is_marked_and_dropped_only_on_request(api):
    def old_result(later, **options):
        turns = [("user", "Order 17?"), order(status="packed", address="12 Mill Lane"), ("assistant", "One moment.")]
        result = trim(WRITERS[api]("Be brief.", [*turns, ("user", "And now?"), order(**later)]), **options)
        assert findings(result.body, "stale-tool-result") == []
        assert not trim(result.body, **options).actions
        old, new = results(result.after)
        assert is_marked(old)
        assert json.loads(new)["status"] == "shipped"
        return old, [value for action in result.actions for value in action.lost]

    whole = {"status": "shipped", "address": "12 Mill Lane"}
    text, lost = old_result(whole)
    assert ("packed" in text, lost) == (True, [])
    text, lost = old_result(whole, drop_outdated=True)
    assert ("packed" in text, lost) == (False, ['status = "packed"'])
    assert "12 Mill Lane" in old_result({"status": "shipped"}, drop_outdated=True)[0]


@pytest.mark.parametrize(("options", "action"), [({"colour": "red"}, "superseded"), ({"size": 9}, "marked")])
def test_an_outdated_result_stays_if_it_alone_has_a_nested_field(options, action):
    def read(status, options):
        record = {"order_id": "A-1", "status": status, "items": [{"name": "Bag", "options": options}]}
        return exchange("get_order", {"order_id": "A-1"}, record)

    body = chat(user("Where is A-1?"), *read("open", {"colour": "black"}), *read("sent", options), user("Thanks"))
    assert [done.kind for done in trim(body, drop_outdated=True).actions] == [action]


def test_a_doubled_message_goes_and_all_else_stays():
    options = {"seed": 7, "metadata": {"a": [1.5, None]}}
    body = chat(system("Be brief."), user(PASSAGE), user(PASSAGE), assistant("Yes."), user("Why?"), **options)
    given = deepcopy(body)
    assert trim(body).body == chat(system("Be brief."), user(PASSAGE), assistant("Yes."), user("Why?"), **options)
    assert body == given


def test_a_request_that_an_edit_made_invalid_is_not_written(monkeypatch):
    monkeypatch.setattr("ctxaudit.audit.trim.cut.required_json_mention", lambda _: None)
    body = chat(user("Use JSON."), assistant("{}"), user("Next?"), response_format={"type": "json_object"})
    with pytest.raises(CtxauditError, match="no message says JSON"):
        trim(body, to=1)
    result = run("trim", saved(body), "--to", "1")
    assert (result.exit_code, result.stdout) == (2, "")


def test_a_fault_that_was_there_before_does_not_stop_trimming():
    body = chat(user("Hello"), assistant("Hi"), user("Next?"), response_format={"type": "json_object"})
    assert trim(body, to=1).body["messages"] == [user("Next?")]


class TestBoundThinking:
    @pytest.fixture
    def body(self):
        turns = [("user", "Order 17?"), order(status="packed"), ("assistant", listing("note")), ("user", "And now?")]
        body = WRITERS["anthropic-messages"]("Be brief.", [*turns, order(status="sent", city="杭州")])
        for index in (1, 5):
            body["messages"][index]["content"].insert(
                0, {"type": "thinking", "thinking": f"{index}", "signature": "c2ln"}
            )
        return {**body, "model": "claude-opus-5-6"}

    def test_by_default_only_what_follows_all_thinking_is_cleaned(self, body):
        result = trim(body)
        assert result.body["messages"][:6] == body["messages"][:6]
        assert (actions(result), result.withheld) == ([("unescaped", "messages[6].content[0]")], 1)
        assert "1 block left uncleaned" in run("trim", saved(body)).stderr

    def test_an_edit_takes_the_later_thinking_with_it_and_says_so(self, body):
        result = trim(body, drop_outdated=True)
        assert [(action.kind, action.lost) for action in result.actions] == [
            ("superseded", ['status = "packed"']),
            ("dropped", ["the model's thinking"]),
            ("unescaped", []),
        ]
        assert result.body["messages"][1] == body["messages"][1]
        assert result.body["messages"][5]["content"] == body["messages"][5]["content"][1:]

    def test_a_cut_leaves_no_thinking_after_it(self, body):
        result = trim(body, to=label(body).tokens.total - 200)
        assert result.fits
        assert result.body["messages"][-2]["content"] == body["messages"][5]["content"][1:]


@in_every_dialect
def test_a_result_is_unescaped_and_keeps_its_value(api):
    result = trim(WRITERS[api]("Be brief.", [("user", "Order 17?"), order(city="杭州")]))
    [text] = results(result.after)
    assert "杭州" in text
    assert json.loads(text) == {"order_id": "17", "city": "杭州"}
    assert result.saved > 0


def test_an_escape_in_source_code_stays():
    body = chat(user("Read it"), exchange("read_file", {"path": "a.py"}, 'ACUTE = "\\u00e9"'))
    assert trim(body).body == body


def test_a_cut_never_takes_both_copies_of_a_passage():
    turns = [
        [user(f"<context>\n{PASSAGE}\n</context>\n{question}"), assistant(answer)]
        for question, answer in (("When do I replace it?", listing("first")), ("How do I oil it?", "From inside."))
    ]
    body = chat(*turns, user("Thanks."))
    assert json.dumps(trim(body).body).count(PASSAGE) == 1
    assert trim(body, to=150).body == chat(turns[1], user("Thanks."))


@pytest.mark.parametrize("between", [[], [user("Think again.")], [system("Be brief.")]])
@pytest.mark.parametrize("budget", [None, 1])
def test_a_question_that_is_asked_again_stays_the_current_turn(between, budget):
    body = chat(system("Be brief."), user(PASSAGE), between, user(PASSAGE), user(PASSAGE))
    assert trim(body, to=budget).after.call.current_turn.text == PASSAGE


texts = st.sampled_from(["Yes.", "Why is that?", PASSAGE, f"<context>\n{PASSAGE}\n</context>\nAnd then?"])
records = st.fixed_dictionaries(
    {"status": st.sampled_from(["packed", "shipped"])}, optional={"city": st.just("杭州"), "notes": st.just(PASSAGE)}
)
calls = st.tuples(
    st.just("run"), st.just({}), st.builds(listing, st.sampled_from("ab"), st.integers(1, 40))
) | st.builds(lambda record: order(**record)[1][0], records)
steps = st.lists(st.tuples(st.just("calls"), st.lists(calls, min_size=1, max_size=2)), max_size=2)
turns = st.builds(lambda asked, made, answer: [("user", asked), *made, ("assistant", answer)], texts, steps, texts)


@in_every_dialect
@settings(max_examples=20)
@given(history=st.lists(turns, max_size=4), task=steps, share=st.none() | st.floats(0.05, 1.1))
def test_what_always_holds(api, history, task, share):
    body = WRITERS[api]("Be brief.", [*(item for turn in history for item in turn), ("user", "What now?"), *task])
    before = label(body)
    budget = share and max(1, int(before.tokens.total * share))
    result = trim(body, to=budget)
    after = label(result.body)
    least = label(WRITERS[api]("Be brief.", [("user", "What now?")])).tokens.total
    assert result.fits == (budget is None or budget >= least)
    assert after.tokens.total <= max(budget or after.tokens.total, least)
    assert (after.call.api, after.call.messages[0].text, after.call.current_turn.text) == (
        api,
        "Be brief.",
        "What now?",
    )
    errors = [{item.rule for item in found.findings if item.severity == "error"} for found in (before, after)]
    assert errors[1] <= errors[0]
    blocks = list(after.call.blocks())
    answered = [block.call for block in blocks if isinstance(block, ToolResult)]
    assert answered == [block for block in blocks if isinstance(block, ToolCall)]
    assert trim(result.body, to=budget).body == result.body


class TestCommand:
    def test_the_request_and_the_report_go_apart(self):
        piped = run("trim", CHAT, "--to", "400")
        assert label(json.loads(piped.stdout)).tokens.total <= 400
        assert "TRIMMED" in piped.stderr
        saved = run("trim", CHAT, "--to", "400", "-o", "new.json", "--format", "json")
        assert Path("new.json").read_text() == piped.stdout
        assert json.loads(saved.stdout)["after"]["tokens"]["total"] == label("new.json").tokens.total

    def test_the_report_lists_the_values_lost(self):
        assert "No value was lost." in run("trim", SAFETY / "trim-bench.json").stderr
        assert "accuracy = 0.61" in run("trim", SAFETY / "trim-bench.json", "--drop-outdated").stderr

    def test_to_the_window(self):
        turns = [turn(f"Message number {number}.") for number in range(60) for turn in (assistant, user)]
        file = saved(chat(*turns[1:], max_tokens=200))
        assert label(file).tokens.basis == "exact"
        assert run("trim", file, "--to", "window", "--window", "600").stdout == run("trim", file, "--to", "400").stdout

    @pytest.mark.parametrize("model", ["gpt-4o", "unknown-model"])
    def test_the_top_of_an_estimate_fits_the_window(self, model):
        file = saved({**json.loads(CHAT.read_text()), "model": model, "max_tokens": 200})
        result = run("trim", file, "--to", "window", "--window", "800")
        assert result.exit_code == 0
        assert 500 < label(json.loads(result.stdout)).tokens.high <= 600

    def test_a_budget_that_cannot_be_met(self):
        result = run("trim", CHAT, "--to", "5")
        assert result.exit_code == 1
        assert "The budget cannot be met" in result.stderr

    def test_the_input_is_never_overwritten(self):
        Path("a.json").write_text(CHAT.read_text())
        Path("link.json").symlink_to("a.json")
        assert run("trim", "a.json", "-o", "link.json").exit_code == 2
        assert Path("a.json").read_text() == CHAT.read_text()


@in_every_dialect
@pytest.mark.parametrize("budget", [None, 500])
def test_a_trimmer_that_saw_earlier_turns_gives_the_same_result(api, budget):
    turns = [("user", f"{PASSAGE}\n\n{PASSAGE}"), order(status="packed"), ("calls", [("logs", {}, listing("log"))])]
    turns += [order(status="shipped"), ("user", "Go on."), ("user", "Go on."), ("user", "Go on."), order(status="lost")]
    trimmer = Trimmer(Settings())
    for length in range(1, len(turns) + 1):
        body = WRITERS[api]("Be brief.", turns[:length])
        # A breakpoint that moves makes a message differ from the copy that was read on the turn before.
        if api == "anthropic-messages" and isinstance(content := body["messages"][-1]["content"], list):
            content[-1]["cache_control"] = {"type": "ephemeral"}
        result = trimmer.trim(trimmer.read(LogRecord(body, Envelope(Location("turn")))), budget)
        expected = trim(body, to=budget)
        assert (result.body, result.to_dict()["actions"]) == (expected.body, expected.to_dict()["actions"])
    assert result.actions

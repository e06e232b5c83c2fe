import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ctxaudit import diff
from tests.audit.dialects import WRITERS
from tests.helpers import assistant, chat, exchange, run, saved, system, user

RULES = "You advise gardeners. Keep to two sentences. Name plants in Latin as well. Never recommend a pesticide."
TURNS = [
    ("user", "Where is order 1?"),
    ("calls", [("get_order", {"id": "1", "full": True}, '{"status": "shipped"}')]),
    ("assistant", "It has shipped."),
    ("user", "Thanks."),
]


def changes(old, new):
    return [
        (change["kind"], change["old"] and change["old"]["path"], change["new"] and change["new"]["path"])
        for change in diff(old, new).to_dict()["changes"]
    ]


@pytest.mark.parametrize("api", WRITERS)
def test_a_dialect_is_no_change(api):
    assert changes(WRITERS["openai-chat"](RULES, TURNS), WRITERS[api](RULES, TURNS)) == []


@pytest.mark.parametrize("api", WRITERS)
def test_a_middleware_that_drops_the_system_prompt(api):
    Path("built.json").write_text(json.dumps(WRITERS["openai-chat"](RULES, TURNS)["messages"]))
    Path("sent.json").write_text(json.dumps(WRITERS[api]("", TURNS)))
    result = run("diff", "built.json", "sent.json")
    assert result.exit_code == 0
    assert result.stdout.split("\n")[1].startswith(" SYSTEM PROMPT DROPPED")
    found = diff("built.json", "sent.json")
    assert {section for section, change in found.sections.items() if change} >= {"system", "tools"}
    assert found.sections["current_user"] == 0


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        (RULES.replace("two", "three"), "edited"),
        (RULES.replace("Keep to two sentences. ", ""), "edited"),
        ("Something else altogether.", "edited"),
        (RULES[:30], "cut"),
        (RULES[60:], "cut"),
        (RULES[:30] + "... [truncated]", "cut"),
        (RULES[:20] + " [...] " + RULES[-20:], "cut"),
    ],
)
def test_edits_and_cuts(text, kind):
    found = changes(chat(system(RULES), user("Hi")), chat(system(text), user("Hi")))
    assert found == [(kind, "messages[0].content", "messages[0].content")]


def test_added_removed_and_moved():
    one, two, three, four = user("Roses?"), assistant("Prune in March."), user("Tulips?"), assistant("Plant them deep.")
    assert changes(chat(system(RULES), one, two, three, four), chat(three, four, system(RULES), user("Ferns?"))) == [
        ("removed", "messages[1].content", None),
        ("removed", "messages[2].content", None),
        ("moved", "messages[0].content", "messages[2].content"),
        ("added", None, "messages[3].content"),
    ]


def test_a_result_is_known_by_its_call():
    call, result = exchange("weather", {}, "Rain.")
    assert changes(chat(call, result), chat(call, {**result, "content": "Sun."})) == [
        ("edited", "messages[1]", "messages[1]")
    ]


def test_repeated_turns_are_not_taken_for_moved():
    turns = [message for number in range(150) for message in (user(f"Step {number}"), assistant("Done."))]
    assert {kind for kind, _, _ in changes(chat(*turns), chat(*turns[20:]))} == {"removed"}


def kinds(old, new):
    return Counter(kind for kind, _, _ in changes(chat(*old), chat(*new)))


def test_a_window_that_slides_over_repeated_turns_moves_none():
    turns = [message for number in range(60) for message in (user(f"w{number}"), assistant("Done."))]
    assert kinds(turns[:80], turns[70:]) == {"removed": 70, "added": 40}


def test_one_change_among_repeats_is_one_change():
    turns = [user("Go on."), assistant("Done.")] * 150
    assert kinds(turns, [*turns[:101], *turns[102:]]) == {"removed": 1}
    assert kinds([system(RULES), *turns], [*turns, system(RULES)]) == {"moved": 1}


def test_a_repeat_moves_with_its_turn():
    one, two, three = ([user(word), assistant("Done.")] for word in ("Roses?", "Tulips?", "Ferns?"))
    assert kinds([*one, *two, *three], [*two, *three, *one]) == {"moved": 2}


def test_the_cache_breaks_inside_the_first_text_that_differs():
    old = chat(system(RULES), user("Hi"))
    assert diff(old, chat(system(RULES), user("Hi"), assistant("Hello"))).cache_break is None
    assert diff(old, {**old, "model": "gpt-4.1"}).cache_break.kept == 0
    found = diff(old, chat(system(RULES.replace(" Keep", "\nKeep")), user("Hi")))
    assert found.cache_break.at.block.path == ("messages", 0, "content")
    assert found.cache_break.kept == found.old.blocks()[0].offset + found.old.tokens.meter.text("You advise gardeners.")
    assert found.cache_break.kept + found.cache_break.lost == found.old.tokens.total


def test_two_calls_of_one_log_and_no_key_in_the_report():
    keys = [f"sk-{'a1' * 15}{end}" for end in ("first9", "second9")]
    Path("log.jsonl").write_text("\n".join(json.dumps(chat(system(f"{RULES} Use {key}"), user("Hi"))) for key in keys))
    text = run("diff", "log.jsonl", "log.jsonl", "--old-call", "1", "--new-call", "2").stdout
    assert "1 edited" in text
    assert "a1a1" not in text


messages = st.lists(st.builds(user, st.sampled_from(["a", "b", "c d", RULES, RULES[:40]])), min_size=1, max_size=8)


@given(messages, messages)
def test_every_block_is_accounted_for_once(old, new):
    found = diff(chat(*old), chat(*new))
    assert [change.new for change in found.blocks if change.new] == found.new.blocks()
    assert sorted(change.old.offset for change in found.blocks if change.old) == [b.offset for b in found.old.blocks()]
    assert (found.changes == []) == (old == new)


def forced(name):
    return {"type": "function", "function": {"name": name}}


@pytest.mark.parametrize(
    ("old", "new", "parameters"),
    [
        ({"tool_choice": forced("a")}, {"tool_choice": forced("b")}, {"chosen_tools": (["a"], ["b"])}),
        ({}, {"tool_choice": "required"}, {"tool_choice": (None, "required")}),
        ({"tool_choice": "odd"}, {"tool_choice": "odder"}, {"tool_choice": ("odd", "odder")}),
        ({"temperature": 0}, {"temperature": 1}, {"temperature": (0, 1)}),
        ({"stop": "END"}, {"stop": ["END", "\n"]}, {"stop": (["END"], ["END", "\n"])}),
        ({}, {"parallel_tool_calls": False}, {"parallel_tool_calls": (None, False)}),
        ({}, {"response_format": {"type": "json_object"}}, {"response_format": (None, {"type": "json_object"})}),
        ({"max_tokens": 5, "stop": "a"}, {"max_completion_tokens": 5, "stop": ["a"], "tools": []}, {}),
    ],
)
def test_every_option_is_compared(old, new, parameters):
    found = diff(chat(user("Hi"), **old), chat(user("Hi"), **new))
    assert (found.parameters, found.same) == (parameters, not parameters)


@pytest.mark.parametrize(
    ("api", "fields"),
    [
        ("anthropic-messages", {"temperature": 0.5, "stop_sequences": ["END"]}),
        ("gemini", {"generationConfig": {"temperature": 0.5, "stopSequences": ["END"], "maxOutputTokens": 500}}),
        ("bedrock-converse", {"inferenceConfig": {"temperature": 0.5, "stopSequences": ["END"], "maxTokens": 500}}),
        ("ollama", {"options": {"temperature": 0.5, "stop": ["END"], "num_predict": 500}}),
        ("openai-responses", {"temperature": 0.5, "stop": "END", "max_output_tokens": 500}),
        ("cohere-v1", {"temperature": 0.5, "stop_sequences": ["END"], "max_tokens": 500}),
    ],
)
def test_an_option_is_the_same_in_any_dialect(api, fields):
    old = WRITERS["openai-chat"](RULES, TURNS) | {"stop": "END", "max_tokens": 500}
    found = diff(old, WRITERS[api](RULES, TURNS) | fields)
    assert (found.parameters.keys() - {"model"}, found.unknown_fields) == (set(), {})


def claude(mark=None, **tool):
    prompt = [{"type": "text", "text": RULES, **({"cache_control": mark} if mark else {})}]
    tools = [{"name": "find", "input_schema": {"type": "object"}, **tool}]
    return chat(user("Hi"), model="claude-sonnet-4-5", max_tokens=9, system=prompt, tools=tools)


def test_cache_marks_and_what_else_a_block_carries():
    mark = {"type": "ephemeral"}
    assert diff(claude(mark), claude()).parameters == {"system[0].cache_mark": (True, None)}
    assert diff(claude(mark), claude(mark | {"ttl": "1h"})).parameters == {"cache_lifetimes": (None, ["1h"])}
    assert diff(claude(), claude(strict=True)).parameters == {"tools[0].strict": (None, True)}
    assert diff(claude(max_uses=1), claude(max_uses=2)).unknown_fields == {"tools[].max_uses": "changed"}
    search = (claude(type="web_search_20250305", max_uses=uses) for uses in (1, 2))
    assert diff(*search).parameters == {"tools[0].max_uses": (1, 2)}
    assert diff(chat(user("Hi")), chat(user("Hi") | {"name": "Ann"})).parameters == {"messages[0].name": (None, "Ann")}


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html"])
def test_unknown_fields_are_named_and_their_values_are_not_shown(form):
    old = chat(user("Hi"), temperature=0, routing="eu", gone=1, extra_headers={"X-Pass": "opensesame"})
    new = chat(user("Hi"), temperature=0, routing="eu", knob=2, extra_headers={"X-Pass": "opensalami"})
    expected = {"routing": "same", "gone": "removed", "knob": "added"}
    assert diff(old, new).parameters == {"extra_headers": ("[a value]", "[a new value]")}
    assert (diff(old, new).unknown_fields, diff(old, new).same, diff(old, old).same) == (expected, False, True)
    shown = run("diff", saved(old, "old.json"), saved(new, "new.json"), "--format", form).stdout.replace("\\", "")
    assert all(name in shown for name in expected)
    assert "opensa" not in shown


def test_zero_is_shown_as_a_value():
    shown = run("diff", saved(chat(user("Hi")), "old.json"), saved(chat(user("Hi"), temperature=0))).stdout
    assert " CHANGED " in shown
    assert "temperature: not set → 0" in shown


def test_a_redacted_page_shows_no_text_of_an_option():
    new = saved(chat(user("Hi"), stop="Fernhill", fernhill_mode=1, temperature=0.25))
    page = run("diff", saved(chat(user("Hi")), "old.json"), new, "--format", "html", "--redact").stdout
    assert ("fernhill" in page.lower(), "0.25" in page) == (False, True)


def test_a_role_and_a_signature():
    developer = chat(system(RULES) | {"role": "developer"})
    assert diff(chat(system(RULES)), developer).parameters == {"messages[0].role": (None, "developer")}
    thinking = ([{"type": "thinking", "thinking": "Hm.", "signature": signature}] for signature in ("abc", "abd"))
    old, new = (chat(user("Hi"), assistant(blocks), model="claude-sonnet-4-5") for blocks in thinking)
    assert list(diff(old, new).parameters) == ["messages[1].content[0].signature_hash"]


def found(source="a.example", title="A"):
    return {"type": "search_result", "source": source, "title": title, "content": [{"type": "text", "text": "Roses."}]}


def result(part, call_id="t1"):
    return {"type": "tool_result", "tool_use_id": call_id, "content": [part]}


def file(**fields):
    return {"type": "file", "file": {"file_id": "f1", **fields}}


@pytest.mark.parametrize(
    ("old", "new", "field"),
    [
        (file(filename="a.pdf"), file(filename="b.pdf"), "name"),
        (file(format="pdf"), file(format="docx"), "media_type"),
        (found(), found(source="b.example"), "source"),
        (result(found()), result(found(title="B")), "content[0].title"),
        (result(found()), result(found(), "t2"), "lacks_call"),
    ],
)
def test_a_change_beside_the_text_of_a_block_is_named(old, new, field):
    call = assistant([{"type": "tool_use", "id": "t1", "name": "find", "input": {}}])
    compared = diff(*(chat(user("Hi"), call, user([part]), model="claude-sonnet-4-5") for part in (old, new)))
    unknown = [name for name, change in compared.unknown_fields.items() if change != "same"]
    assert [*compared.parameters, *unknown] == [f"messages[2].content[0].{field}"]


def marked(*texts, **fields):
    prompt = [{"type": "text", "text": text, "cache_control": {"type": "ephemeral"}} for text in texts]
    return chat(user("Hi"), model="claude-sonnet-4-5", max_tokens=9, system=prompt, **fields)


def test_claude_reads_only_up_to_the_last_breakpoint_before_a_change():
    rules, notes = " rule" * 2000, " note" * 1000
    found = diff(marked(rules, notes + " A"), marked(rules, notes + " B"))
    first, second = found.old.blocks()[:2]
    broken = found.cache_break
    assert broken.kept > broken.read == first.offset + first.tokens
    assert broken.cached - broken.read == pytest.approx(second.tokens, abs=10)
    assert broken.cost == pytest.approx((broken.cached - broken.read) * (3.75 - 0.3) / 1e6)


def test_a_request_too_short_to_be_cached_loses_nothing():
    broken = diff(marked("Be kind."), marked("Be curt.")).cache_break
    assert (broken.cached, broken.read, broken.cost) == (0, 0, 0)


def test_a_setting_breaks_the_cache_of_the_messages():
    old, new = (marked(" rule" * 2000, output_config={"effort": effort}) for effort in ("low", "high"))
    broken = diff(old, new).cache_break
    assert (broken.setting, broken.at.block.path[:2]) == ("effort", ("messages", 0))
    assert broken.read == pytest.approx(broken.cached, abs=10)


def test_instructions_that_follow_the_input_break_nothing():
    old, new = ({"model": "gpt-6.2-sol", "instructions": text, "input": " rule" * 2000} for text in ("A", "B"))
    assert diff(old, new).cache_break is None


def test_the_report_leads_with_what_changed_in_words():
    tools = [{"type": "function", "function": {"name": "order_seeds"}}]
    old = chat(system(RULES), user("Aphids?"))
    new = chat(system(RULES.removesuffix(" Never recommend a pesticide.")), user("Aphids?"), tools=tools)
    clauses = ["system prompt: 1 sentence removed", "1 tool added (`order_seeds`)"]
    assert diff(old, new).to_dict()["summary"] == clauses
    assert run("diff", saved(old, "old.json"), saved(new, "new.json")).stdout.splitlines()[2].strip() == "; ".join(
        clauses
    )
    assert diff(old, old).summary == []

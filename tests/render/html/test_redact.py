import json
import re

import pytest

from tests.helpers import FIXTURES, assistant, chat, exchange, run, system, user
from tests.render.html.conftest import data_of

CANARY = "canary"


def request(stock):
    """The canary is in every text, name, id and field."""
    schema = {"type": "object", "properties": {"canary_sku": {"type": "string", "description": "canary " * 400}}}
    tool = {"name": "mcp__canary_shop__get_canary", "description": "Finds a canary.", "parameters": schema}
    parts = [
        {"type": "text", "text": f"Has {{{{canary_name}}}} got {stock} canary cages?"},
        {"type": "image_url", "image_url": {"url": "https://example.com/canary.png"}},
        {"type": "file", "file": {"filename": "canary.pdf", "file_id": "canary-file"}},
        {"type": "canary_block", "canary": "canary"},
    ]
    return chat(
        system("You sell canary cages."),
        {**user(parts), "name": "canary_person", "id": "canary-message"},
        exchange(tool["name"], {"canary_sku": "canary-1"}, {"canary_sku": "canary-1", "canary_stock": 12}),
        exchange(tool["name"], {"canary_sku": "canary-1"}, {"canary_sku": "canary-1", "canary_stock": stock}),
        {"role": "tool", "tool_call_id": "canary-call", "content": "An orphan canary."},
        assistant("The canary cage is here."),
        user("Thanks, canary."),
        tools=[{"type": "function", "function": tool}],
        tool_choice={"type": "function", "function": {"name": "canary_missing"}},
        response_format={"type": "json_schema", "json_schema": {"name": "canary_answer", "schema": schema}},
    )


@pytest.fixture
def log(tmp_path):
    names = ("id", "conversation_id", "trace_id", "parent_id", "agent", "user")
    body = request(0)
    records = [
        {"request": sent, **{name: f"canary-{name}-{number}" for name in names}}
        for number, sent in enumerate([body, body, request(3)])
    ]
    (tmp_path / "canary").mkdir()
    (tmp_path / "canary/canary.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return "canary/canary.jsonl"


def figures(page):
    """Where every mark lies, and the figures from which the scripts draw theirs."""
    drawn = r'"(?:tokens|framing|window|previous)":\d+|"(?:blocks|paths|findings|entries|at)":\[[\d,\[\]]*\]'
    return re.findall(rf' (?:x|y|width|height)="[\d.]+%"|{drawn}', page)


@pytest.mark.parametrize(
    "arguments",
    [
        ("label",),
        ("label", "--all", "--window", 300),
        ("label", chat(user("canary"))),
        ("diff", request(5)),
        ("diff", chat(user("canary"))),
        ("trace", "--all"),
        ("trace", chat(user("canary"))),
        ("why", "canary_stock 12"),
        ("why", "The canary cage is here"),
        ("why", "a canary that nobody saw"),
    ],
    ids=lambda arguments: arguments[0],
)
def test_no_canary_is_left_and_every_figure_is(html, log, arguments):
    command, *rest = arguments
    plain, redacted = html(command, log, *rest), html(command, log, *rest, "--redact")
    assert CANARY in plain
    assert re.findall(f".{{0,60}}{CANARY}", redacted.lower()) == []
    assert figures(redacted) == figures(plain)
    assert re.findall(r"\w+\[[a-z-]+\]", redacted) == re.findall(r"\w+\[[a-z-]+\]", plain)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (
            ("trace", "formats/agentscope/v2-team.otlp.jsonl"),
            "coordinator inventory writer A-100 7781 TeamAssign b6563",
        ),
        (("why", "tickets/langgraph.jsonl", "priority low"), "priority urgent T-1042 get_ticket quality routing langg"),
        (("why", "tickets/tickets.ledger", "priority"), "priority ticket T-1042"),
    ],
)
def test_agents_and_their_hand_overs(html, arguments, words):
    command, file, *rest = arguments
    plain, redacted = html(command, FIXTURES / file, *rest), html(command, FIXTURES / file, *rest, "--redact")
    assert [word for word in words.split() if word not in plain or word in redacted] == []
    assert redacted.count('class="arc') == plain.count('class="arc')


def test_what_is_left_still_tells_the_story(html):
    page = html("label", FIXTURES / "support-agent.json", "--redact")
    data = data_of(page)
    assert [span[0] for span in data["findings"][0]["lines"][0]] == ["warning[stale-tool-result]", " ", "messages[3]"]
    assert "drop the old result" in page
    assert [one["name"] for one in data["blocks"] if one["kind"] == "tool_result"] == ["tool 1", "tool 2", "tool 1"]
    assert set(data["texts"]) == {"[redacted]"}


def test_advice_keeps_its_savings_and_names_no_tool(html):
    tools = [{"type": "function", "function": {"name": f"canary_{use}", "description": "word " * 900}} for use in "ab"]
    turns = [user("Go"), exchange("canary_a", {}, "line " * 9000)]
    log = [chat(*turns, *[assistant("Yes"), user("More")] * length, tools=tools) for length in range(25)]
    plain, redacted = html("trace", log), html("trace", log, "--redact")
    assert ("Leave out `canary_b`" in plain, "Long canary_a results" in plain, CANARY in redacted) == (
        True,
        True,
        False,
    )
    savings = r'class="advice opens"><b class="good">([^<]+)'
    assert re.findall(savings, redacted) == re.findall(savings, plain)


def test_a_diff_keeps_the_place_where_the_cache_breaks(html):
    old, new = (chat(system("word " * 100 + end), user("Hi")) for end in ("old", "new"))
    plain, redacted = (
        re.search("the prefix breaks.*", html("diff", old, new, *flag))[0] for flag in ([], ["--redact"])
    )
    assert redacted == plain


def test_a_blind_test(html, server, tmp_path):
    (tmp_path / "canary.json").write_text(json.dumps(chat(*[user("A canary sings. " * 40), assistant("canary")] * 4)))
    server.model = lambda messages: "canary-7" if "canary-7" in " ".join(messages) else "No canary."
    fact = "--fact", "The canary is canary-7.", "--question", "Which canary?", "--expect", "canary-7"
    arguments = "blindtest", "canary.json", "--base-url", server.url, "--model", "m", "--trials", 2, *fact
    assert CANARY in html(*arguments)
    redacted = html(*arguments, "--redact")
    assert (CANARY in redacted, server.url in redacted, redacted.count("<circle")) == (False, False, 5)


@pytest.mark.parametrize("command", ["label a", "diff a b", "trace a", "why a b", "blindtest"])
@pytest.mark.parametrize("form", [[], ["--format", "json"]])
def test_other_formats_refuse_it(command, form):
    result = run(*command.split(), "--redact", *form)
    assert (result.exit_code, result.stdout) == (2, "")
    assert "--redact goes with --format html" in result.stderr

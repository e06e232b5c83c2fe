import pytest

from tests.helpers import assistant, chat, findings, system, user
from tests.rules.dialects import (
    ANSWER,
    ASKS,
    B_ANSWER,
    B_HI,
    B_USE,
    CALL,
    CALLS,
    HI,
    ITEM,
    OK,
    OUTPUT,
    RESPONDS,
    THOUGHT,
    TOOL,
    USE,
    claude,
    converse,
    found,
    function,
    gemini,
    responses,
    text,
)
from tests.rules.support import A1, Q1, Q2, WORK, levels


def calling(**changes):
    call = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": "{}"}, **changes}
    return chat(Q1, {**A1, "tool_calls": [call]}, {"role": "tool", "tool_call_id": call["id"], "content": "4"})


def thinking(*opening):
    use = {"type": "tool_use", "id": "t1", "name": "find", "input": {}}
    answer = user([{"type": "tool_result", "tool_use_id": "t1", "content": "4"}])
    return claude(Q1, assistant([*opening, use]), answer, thinking={"type": "enabled", "budget_tokens": 1024})


@pytest.mark.parametrize(
    ("given", "level"),
    [
        (chat(Q1, {**A1, "tool_calls": []}, Q2), "error"),
        (calling(function={"name": "find", "arguments": {}}), "error"),
        (calling(id="c" * 46), "warning"),
        ({**calling(), "model": "mistral-small-latest"}, None),
        (chat(Q1, WORK, Q2, model="mistral-small-latest"), None),
        (thinking(), "warning"),
        (thinking({"type": "thinking", "thinking": "Hm.", "signature": "abc"}), None),
    ],
)
def test_invalid_request_beside_what_only_looks_like_it(given, level):
    assert levels(given, "invalid-request") == ([level] if level else [])


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (claude(user(" ")), "messages[0]"),
        (claude(HI, assistant([]), HI), "messages[1]"),
        (claude(HI, assistant([text(""), USE]), user([ANSWER])), "messages[1].content[0]"),
        (claude(HI, assistant([USE]), user([text("Here."), ANSWER])), "messages[2].content[1]"),
        (claude(HI, *[assistant([USE]), user([ANSWER])] * 2), "messages[3].content[0]"),
        (claude(HI, assistant([{**USE, "input": "{"}]), user([ANSWER])), "messages[1].content[0]"),
        (claude(HI, assistant([{"type": "thinking", "thinking": "Hm."}, text("Yes.")]), HI), "messages[1].content[0]"),
        (claude(HI, system("Now in French."), HI), "messages[1]"),
        (claude(HI, system("Now in French."), HI, model="claude-opus-4-8"), "messages[1]"),
        (claude(HI, OK, model="claude-sonnet-4-6"), "messages[1]"),
        (claude(HI, assistant("It is ")), "messages[1]"),
        (claude(), ""),
        (claude(HI, max_tokens=100_000), ""),
        (claude(HI, thinking={"type": "enabled", "budget_tokens": 2000}), ""),
        (
            claude(HI, tools=[TOOL], tool_choice={"type": "any"}, thinking={"type": "enabled", "budget_tokens": 1024}),
            "",
        ),
        (claude(HI, tools=[TOOL], tool_choice={"type": "tool", "name": "other"}), ""),
        (claude(user([text(str(n), cache_control={"type": "ephemeral"}) for n in range(5)])), ""),
        (claude(HI, tools=[TOOL, TOOL]), "tools[1]"),
        (claude(HI, tools=[{**TOOL, "input_schema": {}}]), "tools[0]"),
        (chat(HI, assistant(None), HI), "messages[1]"),
        (chat({"role": "human", "content": "Hi."}), "messages[0]"),
        (chat({**HI, "name": "Ada L"}), "messages[0]"),
        (chat(system("Be brief."), user([HI])), "messages[1].content[0]"),
        (chat(HI, CALL, {"role": "tool", "content": "Sunny."}), "messages[2]"),
        (chat(HI, max_tokens=20_000), ""),
        (chat(HI, response_format={"type": "json_object"}), ""),
        (chat(HI, tools=[function("docs.search")]), "tools[0]"),
        (chat(HI, tools=[function(f"t{n}") for n in range(129)]), "tools[128]"),
        (chat(HI, tools=[function(strict=True, parameters={"properties": {"city": {}}})]), "tools[0]"),
        (responses(HI, THOUGHT, HI), "input[1]"),
        (responses(HI, THOUGHT, OK, HI), "input[1]"),
        (responses(HI, THOUGHT, ITEM, OUTPUT, store=False), "input[1]"),
        (responses(HI, {**OK, "id": "msg_1"}, HI, {**OK, "id": "msg_1"}, HI), "input[3]"),
        (responses(HI, max_output_tokens=15), ""),
        (gemini({**ASKS, "role": "human"}), "contents[0]"),
        (gemini(ASKS, {"role": "model", "parts": []}, ASKS), "contents[1]"),
        (gemini(CALLS, RESPONDS), "contents[0].parts[0]"),
        (gemini(ASKS, CALLS, RESPONDS, model="gemini-3-flash-preview"), "contents[1].parts[0]"),
        (converse(assistant([{"text": "Hello."}]), B_HI), "messages[0]"),
        (converse(user([{"text": ""}])), "messages[0]"),
        (converse(B_HI, B_USE, B_ANSWER, toolConfig=None), "messages[1].content[0]"),
        (chat(HI, OK, model="mistral-small-latest", max_tokens=9), "messages[1]"),
        (chat(HI, HI, model="sonar"), "messages[1]"),
    ],
)
def test_what_providers_refuse(body, path):
    assert found(body) == [("invalid-request", path)]


def test_mistral_takes_no_system_message_after_a_reply():
    body = chat(HI, OK, system("Now in French."), HI, model="mistral-small-latest")
    assert found(body)[0] == ("invalid-request", "messages[2]")


DOCUMENT = {"type": "document", "source": {"type": "text", "media_type": "text/plain", "data": "Refunds take a day."}}
CITING = {"type": "text", "text": "A day.", "citations": [{"type": "char_location", "cited_text": "a day"}]}


@pytest.mark.parametrize(
    ("version", "asked", "answered", "paths"),
    [
        ("2026-10-21", DOCUMENT, CITING, []),
        ("2026-10-21", {**CITING, "citations": []}, CITING, []),
        ("2026-10-21", CITING, CITING, ["messages[0].content[0]"]),
        ("2026-10-21", DOCUMENT, DOCUMENT, ["messages[1].content[0]"]),
        ("2023-06-01", CITING, DOCUMENT, []),
    ],
)
def test_the_newer_api_takes_documents_only_from_users_and_citations_only_in_replies(version, asked, answered, paths):
    request = claude(user([asked]), assistant([answered]), user("Thanks."))
    record = {"api_version": version, "request": request}
    assert [one["path"] for one in findings(record, "invalid-request")] == paths

"""Bodies against the vendors' own SDK types, and replies against recorded exchanges."""

import json
from collections.abc import Iterator
from functools import cache
from importlib import import_module

import pytest
from pydantic import TypeAdapter

from ctxaudit import Settings
from ctxaudit.live.answer import Answer, is_too_long
from ctxaudit.live.run_options import EndpointChoice, RunOptions
from ctxaudit.live.session import Ask, Session
from ctxaudit.live.spending import SpendingLimit
from tests.helpers import FIXTURES, run, saved
from tests.live.server import Raw

TYPES = {
    "/v1/chat/completions": "openai.types.chat.completion_create_params.CompletionCreateParamsNonStreaming",
    "/v1/responses": "openai.types.responses.response_create_params.ResponseCreateParamsNonStreaming",
    "/v1/responses/input_tokens": "openai.types.responses.input_token_count_params.InputTokenCountParams",
    "/v1/messages": "anthropic.types.message_create_params.MessageCreateParamsNonStreaming",
    "/v1/messages/count_tokens": "anthropic.types.message_count_tokens_params.MessageCountTokensParams",
    "/api/chat": "ollama._types.ChatRequest",
}
GEMINI = {
    "contents": [
        {"role": "user", "parts": [{"text": "How many pumps are left? I need them for the new well."}]},
        {"role": "model", "parts": [{"functionCall": {"name": "stock", "args": {}}}]},
        {"role": "user", "parts": [{"functionResponse": {"name": "stock", "response": {"left": 3}}}]},
    ],
    "systemInstruction": {"parts": [{"text": "Be brief."}]},
    "tools": [{"functionDeclarations": [{"name": "stock"}]}],
    "generation_config": {"max_output_tokens": 100},
}


@cache
def adapter(name):
    module, _, attribute = name.rpartition(".")
    return TypeAdapter(getattr(import_module(module), attribute))


def plain(value):
    """The SDKs' lists are validated only as they are read."""
    if hasattr(value, "model_dump"):
        return value.model_dump(exclude_unset=True)
    if isinstance(value, dict):
        return {key: plain(inner) for key, inner in value.items()}
    return [plain(inner) for inner in value] if isinstance(value, list | Iterator) else value


def check_gemini(body):
    """Its types refuse unknown fields."""
    types = import_module("google.genai.types")
    kinds = {"contents": list[types.Content], "systemInstruction": types.Content, "tools": list[types.Tool]}
    kinds |= {"toolConfig": types.ToolConfig, "generationConfig": types.GenerationConfig}
    for key, value in body.items():
        TypeAdapter(kinds[key]).validate_python(value)


def check(request):
    if request.path == "/v1beta/models/m:generateContent":
        return check_gemini(request.body)
    body = dict(request.body)
    if request.path == "/v1/messages":
        # Older models take a temperature, which the SDK no longer lists.
        assert (body.pop("temperature"), request.headers["anthropic-version"]) == (0, "2023-06-01")
    # A field that a type does not know is dropped, and so shows as a difference.
    assert plain(adapter(TYPES[request.path]).validate_python(body)) == body
    return None


@pytest.mark.parametrize("api", ["openai-chat", "openai-responses", "anthropic-messages", "gemini", "ollama"])
def test_each_api_gets_bodies_that_its_sdk_accepts(server, report, api):
    for source in ([], [FIXTURES / "support-agent.json"], [saved(GEMINI)]):
        result = report("blindtest", *source, "--api", api, "--task", "distractor", "--trials", 1)
        assert (result["overall"]["correct"], result["unscored"]) == (5, {})
    report("ablate", FIXTURES / "support-agent.json", "--api", api, "--runs", 2)
    for request in server.requests:
        check(request)


def test_anthropic_is_told_to_cache_the_shared_context(server, report):
    report("blindtest", "--api", "anthropic-messages", "--trials", 1)
    *_, shared, question = server.requests[-1].body["messages"]
    assert ("cache_control" in shared["content"][-1], "cache_control" in question["content"][-1]) == (True, False)


@pytest.mark.parametrize(
    ("name", "api", "status", "figure"),
    [
        ("llamacpp_chat_ok", "openai-chat", "cut", 37),
        ("llamacpp_messages_ok", "anthropic-messages", "cut", 37),
        ("llamacpp_responses_ok", "openai-responses", "ok", 37),
        ("ollama_v1_small", "openai-chat", "ok", 16),
        ("ollama_chat_options_num_ctx", "ollama", "cut", 204),
        ("llamacpp_chat_overflow", "openai-chat", "too-long", 512),
        ("llamacpp_messages_overflow", "anthropic-messages", "too-long", 512),
        ("llamacpp_responses_overflow", "openai-responses", "too-long", 512),
        ("ollama_chat_truncate_false", "ollama", "too-long", None),
        ("transformers_overflow", "openai-chat", "too-long", 2048),
    ],
)
def test_recorded_replies(server, tmp_path, name, api, status, figure):
    recorded = json.loads((FIXTURES / "endpoints" / f"{name}.json").read_text())
    server.script.append(Raw(recorded["response"]["status"], recorded["response"]["body"]))
    options = RunOptions(EndpointChoice(base_url=server.url, api=api), SpendingLimit(), tmp_path / "run")
    answer = Session(options, Settings(model="m"), None).ask_one(Ask(recorded["request"]["body"], 1))
    assert (answer.status, answer.stated_limit or answer.usage.input) == (status, figure)
    assert recorded["request"]["url"].endswith(server.requests[0].path)


@pytest.mark.parametrize(
    ("complaint", "limit"),
    [
        ("prompt is too long: 250000 tokens > 200000 maximum", 200_000),
        ("The input token count (2000000) exceeds the maximum number of tokens allowed (1048576).", 1_048_576),
        ("This model's maximum context length is 8,192 tokens. However, you requested 9000 tokens.", 8192),
        ("prompt too long; exceeded max context length by 500 tokens", None),
        ("Your input exceeds the context window of this model.", None),
    ],
)
def test_vendors_refusals(complaint, limit):
    assert (is_too_long(400, complaint), Answer("too-long", complaint).stated_limit) == (True, limit)


@pytest.mark.parametrize(
    ("body", "path", "reply"),
    [
        (
            {"model": "m", "system": "Be brief.", "max_tokens": 9, "messages": [{"role": "user", "content": "Hi"}]},
            "/v1/messages/count_tokens",
            {"input_tokens": 37},
        ),
        ({"model": "m", "input": "Hi", "max_output_tokens": 99}, "/v1/responses/input_tokens", {"input_tokens": 37}),
        (GEMINI, "/v1beta/models/m:countTokens", {"totalTokens": 37}),
    ],
)
def test_verify_shows_both_figures(server, call, report, body, path, reply):
    server.intercept = lambda _: Raw(200, reply)
    tokens = report("label", saved(body), "--verify")["calls"][0]["tokens"]
    assert (tokens["verified"], server.requests[0].path) == (37, path)
    assert f"counts 37 tokens, against {tokens['total']} here" in call("label", "request.json", "--verify").stdout
    if wrapped := server.requests[0].body.get("generateContentRequest"):
        assert wrapped.pop("model") == "models/m"
        check_gemini(wrapped)
    else:
        check(server.requests[0])


def test_verify_says_when_there_is_nothing_to_ask():
    result = run("label", FIXTURES / "support-agent.json", "--verify")
    assert (result.exit_code, "openai-chat has no counting endpoint" in result.stderr) == (0, True)

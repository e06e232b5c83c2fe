import json

import pytest

from ctxaudit.capture.hook.headers import credentials_in
from ctxaudit.capture.keys import without_keys
from tests.helpers import chat, user

URL = "https://host.invalid/v1/chat/completions"
KEY = "plain-words-as-a-key"
RANDOM = "Zm9vYmFy7Qx2LmN0cDk4"


def stored(request, response=None, headers=(), url=URL):
    return without_keys({"request": request, "response": response or {}}, url, credentials_in(headers))


def mcp(**fields):
    return {"tools": [{"type": "mcp", "server_label": "shop", **fields}]}


def data_source(**parameters):
    return {"data_sources": [{"type": "azure_search", "parameters": {"index_name": "shop", **parameters}}]}


@pytest.mark.parametrize(
    ("fields", "key"),
    [
        ({"api_key": KEY}, KEY),
        ({"api_key": "short"}, "short"),
        ({"metadata": {"properties": {"default": {"api_key": KEY}}}}, KEY),
        ({"aws_secret_access_key": KEY}, KEY),
        ({"extra_headers": {"Authorization": f"Bearer {KEY}"}}, KEY),
        ({"extra_headers": {"X-Shop": RANDOM}}, RANDOM),
        ({"extra_body": {"fallbacks": [{"apiKey": KEY}]}}, KEY),
        ({"api_base": f"https://me:{KEY}@host.invalid"}, KEY),
        ({"mcp_servers": [{"authorization_token": KEY}]}, KEY),
        ({"input": [{"type": "additional_tools", **mcp(authorization=KEY)}]}, KEY),
        (mcp(server_url=f"https://mcp.invalid/sse?api_key={KEY}&team=7"), KEY),
        (mcp(server_url=f"https://mcp.invalid/sse?config={RANDOM}"), RANDOM),
        (mcp(server_url=f"https://mcp.invalid/s/{RANDOM}/mcp"), RANDOM),
        (mcp(server_url=f"https://{KEY}@mcp.invalid"), KEY),
        (mcp(headers=[{"name": "X-Api-Key", "value": KEY}]), KEY),
        (data_source(authentication={"type": "api_key", "key": KEY}), KEY),
        (data_source(authentication={"connection_string": f"Host=db;Pwd={KEY}"}), KEY),
        (data_source(embedding_dependency={"authentication": {"encoded_api_key": KEY}}), KEY),
        ({"tools": [{"retrieval": {"authConfig": {"apiKeyConfig": {"apiKeyString": KEY}}}}]}, KEY),
    ],
)
def test_a_key_in_the_body_is_blanked_there_and_in_the_reply_that_repeats_it(fields, key):
    text = json.dumps(stored(chat(user("Hi."), **fields), fields))
    assert (key in text, text.count("[key]")) == (False, 2)


def test_a_server_stays_recognisable():
    request = stored(mcp(server_url=f"https://mcp.invalid/s/{RANDOM}/mcp?team=7&token=abc"))["request"]
    assert request == mcp(server_url="https://mcp.invalid/s/[key]/mcp?team=7&token=[key]")


def test_a_key_from_a_header_or_the_query_is_blanked_wherever_it_is_quoted():
    record = stored(chat(user(f"Use {KEY}.")), {"error": f"bad {RANDOM}"}, [("api-key", KEY)], f"{URL}?key={RANDOM}")
    assert record == {"request": chat(user("Use [key].")), "response": {"error": "bad [key]"}}


@pytest.mark.parametrize("header", ["X-Auth-User", "X-Auth-Email", "X-Design-Name", "Idempotency-Key", "X-Keyboard"])
def test_a_harmless_header_leaves_the_prompt_whole(header):
    request = chat(user("I am ada.lovelace@example.com"), extra_headers={header: "ada.lovelace@example.com"})
    assert stored(request, headers=[(header, "ada.lovelace@example.com")])["request"] == request


def test_a_value_that_only_looks_like_a_key_stays_in_the_prompt():
    request = stored(chat(user(f"I am user {RANDOM}."), extra_headers={"X-Auth-User": RANDOM}))["request"]
    assert request["messages"] == [user(f"I am user {RANDOM}.")]


def test_an_error_that_quotes_a_servers_address_loses_its_key():
    address = f"https://mcp.invalid/s/{RANDOM}"
    record = stored(mcp(server_url=address), {"error": f"cannot reach {address} now"})
    assert record["response"] == {"error": "cannot reach https://mcp.invalid/s/[key] now"}


def test_what_the_model_reads_and_ordinary_settings_stay_whole():
    schema = {"properties": {"password": {"type": "string", "default": "none"}}, "required": ["password"]}
    request = chat(
        {"role": "assistant", "content": [{"type": "tool_use", "input": {"password": KEY}}]},
        user(f"https://shop.invalid/orders/{RANDOM}"),
        tools=[{"name": "log_in", "input_schema": schema}, {"type": "file_search", "filters": {"key": "region"}}],
        prompt_cache_key="tenant-seven-support",
        previous_response_id=f"resp_{RANDOM}",
    )
    assert stored(request, headers=[("Authorization", "Bearer user")])["request"] == request

"""Which address and key are chosen. Nothing here is sent anywhere but to the test's own server."""

import pytest

import ctxaudit
from ctxaudit import CtxauditError, InputError, Settings, load_settings
from ctxaudit.live.endpoint import resolve
from ctxaudit.live.http import connect
from ctxaudit.live.run_options import EndpointChoice
from ctxaudit.settings.endpoints import EndpointSettings
from tests.helpers import chat, run, saved, user
from tests.live.server import Raw, Server

KEY = "made-up-key-0123456789"
SHORT = ("--trials", 1, "--length", 300)


def chosen(model="gpt-4o", call=None, **choice):
    endpoint = resolve(EndpointChoice(**choice), Settings(model=model), call)
    return str(endpoint.url(endpoint.http_api.route)), endpoint.key


def named(url, **choice):
    return resolve(EndpointChoice("team", **choice), Settings(endpoints={"team": EndpointSettings(url, "gpt-4o")}))


@pytest.mark.parametrize(
    ("variable", "model", "url", "header", "value"),
    [
        ("OPENAI_API_KEY", "gpt-4o", "https://api.openai.com/v1/chat/completions", "authorization", f"Bearer {KEY}"),
        ("ANTHROPIC_API_KEY", "claude-haiku-4-5", "https://api.anthropic.com/v1/messages", "x-api-key", KEY),
        (
            "GEMINI_API_KEY",
            "gemini-2.5-flash",
            "https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:generateContent",
            "x-goog-api-key",
            KEY,
        ),
    ],
)
def test_a_vendors_variable_sets_up_its_models(monkeypatch, variable, model, url, header, value):
    monkeypatch.setenv(variable, KEY)
    endpoint = resolve(EndpointChoice(), Settings(model=model))
    assert chosen(model) == (url, KEY)
    assert connect(endpoint).headers[header] == value
    assert KEY not in repr(endpoint)


@pytest.mark.parametrize(
    ("base", "url"),
    [
        ("http://localhost:11434", "http://localhost:11434/api/chat"),
        ("http://localhost:11434/v1/", "http://localhost:11434/v1/chat/completions"),
        ("http://localhost:8080", "http://localhost:8080/v1/chat/completions"),
        ("http://localhost:8080/v1/responses", "http://localhost:8080/v1/responses"),
        ("http://localhost:8080/v1/messages", "http://localhost:8080/v1/messages"),
        (
            "https://a.test/openai/deployments/d?api-version=1",
            "https://a.test/openai/deployments/d/chat/completions?api-version=1",
        ),
    ],
)
def test_the_address_tells_the_api(base, url):
    assert chosen(base_url=base) == (url, None)


def test_ollama_host_serves_any_other_model(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "0.0.0.0")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert chosen("llama3.2") == ("http://0.0.0.0:11434/api/chat", None)


@pytest.mark.parametrize(
    "url",
    [
        "https://elsewhere.test/v1",
        "https://api.openai.com.elsewhere.test/v1",
        "https://elsewhere.test/api.openai.com/v1",
        "https://api.openai.com:8443/v1",
        "http://api.openai.com/v1",
        "https://api.anthropic.com",
    ],
)
def test_a_key_stays_with_its_own_host(monkeypatch, url):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert chosen(base_url=url)[1] is None
    assert named(url).key is None


def test_the_user_can_name_a_key_for_another_host(monkeypatch):
    monkeypatch.setenv("GATEWAY", KEY)
    assert chosen(base_url="https://gateway.test", key_env="GATEWAY")[1] == KEY
    monkeypatch.setenv("CTXAUDIT_KEYS", "other.test=NOTHING, gateway.test=GATEWAY")
    assert named("https://gateway.test/v1").key == KEY
    assert named("http://gateway.test/v1").key is None
    assert named("https://elsewhere.test/v1").key is None


def test_settings_cannot_direct_a_key(monkeypatch):
    monkeypatch.setenv("GATEWAY", KEY)
    with pytest.raises(CtxauditError, match=r"CTXAUDIT_KEYS=elsewhere\.test=VARIABLE"):
        named("https://elsewhere.test", key_env="GATEWAY")
    with pytest.raises(InputError, match="unknown setting `key_env`"):
        load_settings(saved('[endpoints.a]\nbase_url = "https://a.test"\nkey_env = "GATEWAY"', "ctxaudit.toml"))


def test_the_address_in_a_log_is_never_called():
    logged = ctxaudit.label({"request": chat(user("Hi")), "url": "https://elsewhere.test/v1/chat/completions"}).call
    with pytest.raises(CtxauditError, match="no endpoint is set"):
        chosen(call=logged)


def test_with_no_endpoint_it_says_how_to_set_one():
    result = run("probe")
    assert result.exit_code == 2
    assert result.stderr.index("Ollama") < result.stderr.index("OPENAI_API_KEY")


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://a.test", "http://", "http://a:b", f"https://u:{KEY}@a.test"])
def test_a_bad_address_is_refused_and_not_repeated(url):
    with pytest.raises(CtxauditError, match="address") as raised:
        chosen(base_url=url)
    assert KEY not in str(raised.value)


def test_a_named_endpoint_gets_no_vendors_key(monkeypatch, server):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    saved(f'[endpoints.local]\nbase_url = "{server.url}"\nmodel = "gpt-4o"', "ctxaudit.toml")
    assert run("blindtest", "--endpoint", "local", *SHORT).exit_code == 0
    assert server.requests[0].body["model"] == "gpt-4o"
    assert KEY not in str(server.requests)


def test_a_key_that_the_server_echoes_is_neither_shown_nor_saved(monkeypatch, server, call, tmp_path):
    monkeypatch.setenv("GATEWAY", KEY)
    server.model = lambda _: f"Your key is {KEY}" if len(server.requests) < 3 else Raw(401, {"error": f"bad {KEY}"})
    result = call("blindtest", "--key-env", "GATEWAY", "--run", "run.jsonl", *SHORT)
    assert server.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert (result.exit_code, "HTTP 401: bad [key]" in result.stderr) == (2, True)
    assert "Your key is [key]" in (tmp_path / "run.jsonl").read_text()
    assert KEY not in result.output


def test_a_redirect_is_not_followed(server, call):
    other = Server()
    server.script.append(Raw(307, "", (("location", f"{other.url}/v1/chat/completions"),)))
    result = call("probe")
    other.close()
    assert (result.exit_code, other.requests) == (2, [])


def test_an_endpoints_model_outranks_the_settings_but_not_the_option(server):
    saved(f'model = "general"\n[endpoints.local]\nbase_url = "{server.url}"\nmodel = "own"', "ctxaudit.toml")
    for arguments, model in (((), "own"), (("--model", "typed"), "typed")):
        assert run("probe", "--endpoint", "local", "--up-to", 300, *arguments).exit_code == 0
        assert server.requests[-1].body["model"] == model


def test_anthropics_auth_token_is_a_bearer_token(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", KEY)
    headers = resolve(EndpointChoice(), Settings(model="claude-haiku-4-5")).headers
    assert (headers["authorization"], "x-api-key" in headers) == (f"Bearer {KEY}", False)
    assert chosen("claude-haiku-4-5", base_url="https://llm.example.com")[1] is None


@pytest.mark.parametrize(("key", "header"), [(KEY, "api-key"), ("eyJhbGci.e30.c2ln", "authorization")])
def test_azure_has_its_own_header_for_keys(monkeypatch, key, header):
    monkeypatch.setenv("MINE", key)
    choice = EndpointChoice(base_url="https://shop.openai.azure.com/openai/v1", key_env="MINE")
    headers = resolve(choice, Settings(model="gpt-4o")).headers
    assert [name for name, value in headers.items() if value.endswith(key)] == [header]


@pytest.mark.parametrize(
    ("command", "model", "options", "path"),
    [
        ("blindtest", "gpt-6-astra", ("--provider", "openai", *SHORT), "/v1/responses"),
        ("blindtest", "gpt-6-astra", ("--provider", "openai", "--api", "openai-chat", *SHORT), "/v1/chat/completions"),
        ("blindtest", "gpt-6-astra", SHORT, "/v1/chat/completions"),
        ("blindtest", "gpt-5.5", ("--provider", "openai", *SHORT), "/v1/chat/completions"),
        ("probe", "gpt-6-astra", ("--provider", "openai", "--up-to", 1000), "/v1/chat/completions"),
    ],
)
def test_responses_is_used_where_only_it_takes_tools(server, command, model, options, path):
    run(command, "--base-url", server.url, "--model", model, *options)
    assert {request.path for request in server.requests} == {path}


def test_a_replayed_request_has_the_betas_that_it_needs(server, call):
    editing = {"edits": [{"type": "clear_tool_uses_20250919"}]}
    body = {"max_tokens": 9, "system": "Help.", "messages": [user("Hi")], "context_management": editing}
    server.intercept = lambda _: Raw(200, {"input_tokens": 5, "content": [], "stop_reason": "end_turn"})
    for command in (["label", "--verify"], ["ablate"]):
        call(*command, saved({**body, "betas": ["own-2027-01-01", "two\r\nlines"]}))
    assert {request.path for request in server.requests} == {"/v1/messages/count_tokens", "/v1/messages"}
    for request in server.requests:
        assert request.headers["anthropic-beta"] == "own-2027-01-01,context-management-2025-06-27"
        assert (request.body["context_management"], "betas" in request.body) == (editing, False)

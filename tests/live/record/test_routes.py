from pathlib import Path

import pytest

from ctxaudit import CtxauditError
from ctxaudit.live.record.routes import named_routes

GATEWAY = "https://gateway.invalid/v1"


@pytest.mark.parametrize(
    ("choices", "environment", "expected"),
    [
        ([], {"OPENAI_BASE_URL": GATEWAY}, {}),
        (["openai"], {}, {"OPENAI_BASE_URL": "https://api.openai.com/v1"}),
        (["openai"], {"OPENAI_API_BASE": GATEWAY}, {"OPENAI_API_BASE": GATEWAY}),
        ([f"gemini={GATEWAY}"], {}, {"GOOGLE_GEMINI_BASE_URL": GATEWAY}),
        (["ollama"], {}, {"OLLAMA_HOST": "http://127.0.0.1:11434"}),
        (["ollama"], {"OLLAMA_HOST": "box"}, {"OLLAMA_HOST": "http://box:11434"}),
        (["AZURE_OPENAI_ENDPOINT"], {"AZURE_OPENAI_ENDPOINT": GATEWAY}, {"AZURE_OPENAI_ENDPOINT": GATEWAY}),
        ([f"LLM_URL={GATEWAY}"], {}, {"LLM_URL": GATEWAY}),
    ],
)
def test_each_variable_leads_where_the_user_said(choices, environment, expected):
    assert {route.variable: str(route.upstream) for route in named_routes(choices, environment)} == expected


@pytest.mark.parametrize("line", [f"OPENAI_BASE_URL={GATEWAY}", f'export OPENAI_API_BASE = "{GATEWAY}"'])
def test_a_vendor_is_not_assumed_where_a_dotenv_file_names_another_address(line, monkeypatch):
    Path(".env.local").write_text(f"OPENAI_API_KEY=of-the-gateway\n{line}\n")
    Path("app").mkdir()
    monkeypatch.chdir("app")
    with pytest.raises(CtxauditError, match=r"\.env\.local gives openai an address; .* --route openai=URL"):
        named_routes(["openai"], {})
    assert [route.upstream for route in named_routes([f"openai={GATEWAY}"], {})] == [GATEWAY]
    assert [route.upstream for route in named_routes(["openai"], {"OPENAI_BASE_URL": GATEWAY})] == [GATEWAY]


def test_a_dotenv_file_that_sets_no_address_changes_nothing():
    Path(".env").write_text(f"# OPENAI_BASE_URL={GATEWAY}\nOPENAI_API_BASE=\nANTHROPIC_BASE_URL={GATEWAY}\n")
    Path(".env.example").write_text(f"OPENAI_BASE_URL={GATEWAY}\n")
    assert [route.upstream for route in named_routes(["openai"], {})] == ["https://api.openai.com/v1"]

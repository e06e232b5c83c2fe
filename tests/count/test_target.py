import pytest

from ctxaudit.count.target import resolve_call, resolve_model
from ctxaudit.formats.read import read_calls
from ctxaudit.settings import Settings
from ctxaudit.settings.models import ModelSettings
from tests.helpers import user


def resolved(model, url=None):
    [call] = read_calls({"model": model, "messages": [user("Hi")]}, Settings())
    call.envelope.url = url
    return resolve_call(call, Settings())


@pytest.mark.parametrize(
    ("model", "url", "host"),
    [
        ("gpt-4o", None, "openai"),
        ("gpt-4o", "http://127.0.0.1:4000/v1/chat/completions", None),
        ("openai/gpt-4o", None, None),
        ("groq/llama-3.1-8b-instant", None, "groq"),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", None, "bedrock"),
        ("llama3.1:8b", None, "ollama"),
        ("gpt-oss:120b-cloud", None, "ollama-cloud"),
    ],
)
def test_the_host_comes_from_the_models_spelling_or_its_maker(model, url, host):
    assert resolved(model, url).likely_host == host


def test_calls_to_one_target_share_one_resolution():
    assert resolved("gpt-4o") is resolved("gpt-4o")
    assert resolved("gpt-4o").model.window == 128_000


def test_the_settings_override_limits_tokenizer_and_overflow():
    own = ModelSettings(window=1000, tokenizer="llama3", overflow="cut-start")
    target = resolve_model("gpt-4o", None, Settings(models={"gpt-4o": own}))
    assert (target.model.window, target.tokenizer, target.server.overflow) == (1000, "llama3", "cut-start")
    assert target.limits_configured

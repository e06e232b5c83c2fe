import os
import socket
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

from ctxaudit.capture.tape import Tape
from tests.pytest_plugin.conftest import edit, snapshots

pytestmark = pytest.mark.slow

ROOT = Path(__file__).parents[2]
APP = """
import os
import httpx
import pytest

PROMPT = "Answer in English."

def post(path, **body):
    # Making a context for TLS would take most of a test's time.
    return httpx.post(os.environ["OPENAI_BASE_URL"] + path, json=body, verify=False).json()

def ask(question):
    messages = [{"role": "system", "content": PROMPT}, {"role": "user", "content": question}]
    reply = post("/chat/completions", model="gpt-4o", messages=messages)
    return reply["choices"][0]["message"]["content"] if "choices" in reply else "Sorry."
"""
ONE_TEST = """
def test_one():
    assert ask("Hello") == "You said: Hello"
"""


def write(tests):
    Path("test_app.py").write_text(APP + dedent(tests))


@pytest.fixture
def recorded(model, run_pytest):
    def record(tests=ONE_TEST):
        write(tests)
        ran = run_pytest("record")
        assert ran.code == 0, ran.text
        model.seen.clear()
        return snapshots()

    return record


def test_ids_clocks_and_folders_change_no_snapshot_and_come_back_in_a_reply(model, run_pytest, recorded):
    first = recorded("""
        import datetime, time, uuid

        def test_one(tmp_path):
            question = f"At {datetime.datetime.now()} ({time.time()}), save {uuid.uuid4()} in {tmp_path}."
            assert ask(question) == f"You said: {question}"
        """)
    assert "At [now] (1000000000), save 00000000-0000-4000-8000-000000000001 in [tmp]/" in first["test_one.yaml"]
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (0, [])
    assert "No snapshot changed." in ran
    Path("__contexts__/test_app/test_one.yaml").unlink()
    assert run_pytest("record").code == 0
    assert snapshots() == first


def test_a_secret_that_a_change_puts_in_the_prompt_fails_and_is_never_written(run_pytest, recorded):
    recorded()
    key = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    edit("test_app.py", "in English.", f"in English. Use {key}.")
    ran = run_pytest("check")
    assert ran.code == 1
    assert "error[secret-in-context]" in ran
    assert key not in ran.text + run_pytest("record").text
    assert "Use [masked GitHub token 1]." in snapshots()["test_one.yaml"]
    assert run_pytest("check").code == 0


@pytest.mark.parametrize(
    ("test", "cause"),
    [
        (ONE_TEST + '    ask("More")', "model call 2 has no recorded reply, as the snapshot has 1; it was not sent"),
        (ONE_TEST + '    try: ask("More")\n    except BaseException: pass', "model call 2 has no recorded reply"),
        (ONE_TEST + 'def test_new(): ask("Hello")', "there is no snapshot to answer from"),
        (ONE_TEST + 'ask("On import")', "outside any test or fixture"),
        ('def test_one(): post("/messages", model="m", max_tokens=1, messages=[])', "the rest are of another API"),
        (ONE_TEST + '@pytest.mark.xfail\ndef test_new(): ask("Hello")', "there is no snapshot to answer from"),
        ("def test_one(): pass", "no model is called any more"),
    ],
    ids=["extra", "swallowed", "new test", "on import", "other API", "xfail", "none"],
)
def test_calls_that_do_not_fit_the_snapshot_fail_and_are_not_sent(model, run_pytest, recorded, test, cause):
    before = recorded()
    write(test)
    for mode in ("check", "update"):
        ran = run_pytest(mode)
        assert ran.code != 0
        assert cause in ran
        assert (model.seen, snapshots()) == ([], before)


def test_a_fault_in_the_plugin_sends_nothing(model, run_pytest, recorded, monkeypatch):
    recorded()
    monkeypatch.setattr(Tape, "answer", lambda *_: 1 / 0)
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (1, [])
    assert "ctxaudit failed on a model call (ZeroDivisionError); it was not sent" in ran


def test_a_damaged_snapshot_fails_its_test_until_it_is_recorded_again(model, run_pytest, recorded):
    before = recorded()
    edit("__contexts__/test_app/test_one.yaml", "  request:", "<<<<<<< HEAD\n  request:")
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (1, [])
    assert "not valid YAML" in ran
    assert (run_pytest("record").code, snapshots()) == (0, before)


@pytest.mark.parametrize("ending", ["assert False", "pytest.skip()", "pytest.exit('stop')"])
def test_a_test_that_does_not_pass_keeps_its_snapshot(run_pytest, recorded, ending):
    before = recorded()
    write(f'def test_one(): ask("Other"); {ending}')
    run_pytest("record")
    assert snapshots() == before


def test_a_test_that_fails_as_expected_has_a_snapshot(run_pytest, recorded):
    assert list(recorded('@pytest.mark.xfail\ndef test_one(): assert not ask("Hello")')) == ["test_one.yaml"]
    assert run_pytest("check").code == 0


def test_a_refused_key_keeps_the_snapshot_though_the_app_copes(model, run_pytest, recorded):
    before = recorded('def test_one(): ask("Hello")')
    model.statuses = [401]
    ran = run_pytest("record")
    assert (ran.code, snapshots()) == (1, before)
    assert "model call 1 failed with status 401, so no snapshot is written" in ran


def test_a_retry_is_one_call_and_a_refusal_is_kept(model, run_pytest, recorded):
    model.statuses = [429, 200, 400]
    text = recorded("""
        def test_one():
            while ask("Hello") == "Sorry.": pass
            assert ask("Too long") == "Sorry."
        """)["test_one.yaml"]
    assert (text.count("request:"), text.count("status:")) == (2, 1)
    assert (run_pytest("check").code, model.seen) == (0, [])


def test_update_accepts_a_change_without_a_call_and_marks_the_reply_until_it_is_recorded(model, run_pytest, recorded):
    recorded()
    edit("test_app.py", "Answer in English.", "")
    assert run_pytest("check").code == 1
    assert (run_pytest("update").code, model.seen) == (0, [])
    assert "old_reply: true" in snapshots()["test_one.yaml"]
    ran = run_pytest("check")
    assert ran.code == 0
    assert "proves nothing" in ran
    assert "proves nothing" not in run_pytest("record")
    assert "old_reply" not in snapshots()["test_one.yaml"]


def test_parallel_calls_get_their_own_replies_in_any_order_and_after_a_rewording(model, run_pytest, recorded):
    before = recorded("""
        from concurrent.futures import ThreadPoolExecutor

        def test_one():
            cities = ["Oslo", "Lima", "Rome"]
            with ThreadPoolExecutor(3) as pool:
                answers = list(pool.map(lambda city: ask(f"Describe {city}"), cities))
            assert [answer.split()[-1] for answer in answers] == cities
        """)
    edit("test_app.py", '"Oslo", "Lima", "Rome"', '"Rome", "Oslo", "Lima"')
    assert (run_pytest("record").code, snapshots()) == (0, before)
    model.seen.clear()
    edit("test_app.py", "Describe", "Tell me about")
    assert (run_pytest("check").code, model.seen) == (0, [])


FIXTURES = """
@pytest.fixture(scope="session", params=["en", "de"])
def language(request):
    return request.param

@pytest.fixture(scope="module")
def greeting(language):
    yield ask(f"Greet in {language}")
    ask("Goodbye")

@pytest.fixture
def own():
    yield ask("Before")
    ask("After")

@pytest.mark.parametrize("word", ["a/b", "A/B"])
def test_word(greeting, language, own, word):
    assert (greeting, own, ask(word)) == tuple(f"You said: {text}" for text in (f"Greet in {language}", "Before", word))
"""


def test_each_parameter_and_shared_fixture_has_a_snapshot_so_any_test_runs_alone(model, run_pytest, recorded):
    files = recorded(FIXTURES)
    assert sorted((name[:9], text.count("request:")) for name, text in files.items()) == [
        *[("fixture.g", 2)] * 2,
        *[("test_word", 3)] * 4,
    ]
    assert len({name.lower() for name in files}) == 6
    ran = run_pytest("check", "test_app.py::test_word[de-A/B]")
    assert (ran.code, model.seen) == (0, [])
    assert "No snapshot changed." in ran
    assert "delete" not in ran


def test_xdist_gives_one_report(model, recorded):
    recorded(FIXTURES + ONE_TEST)
    write(FIXTURES)
    edit("test_app.py", "in English", "in plain English")
    command = [sys.executable, "-m", "pytest", "-p", "ctxaudit.pytest_plugin", "-p", "xdist", "-n2", "--ctxaudit=check"]
    ran = subprocess.run(command, env=os.environ | {"PYTHONPATH": str(ROOT)}, capture_output=True, text=True)
    assert (ran.returncode, model.seen) == (0, [])
    assert ran.stdout.count("system prompt: 1 sentence changed") == 1
    assert "6 snapshots out of date" in ran.stdout
    assert "delete them:\n   __contexts__/test_app/test_one.yaml\n" in ran.stdout


def test_only_the_snapshots_of_tests_that_are_gone_are_called_stale(run_pytest, recorded):
    Path("test_gone.py").write_text(APP + ONE_TEST)
    recorded(ONE_TEST + 'def test_two(): ask("Two")\ndef test_old(): ask("Old")')
    Path("test_gone.py").unlink()
    edit("test_app.py", 'def test_old(): ask("Old")', "")
    listed = run_pytest("check", "-k", "two").text.partition("delete them:")[2].split()[:3]
    assert listed == ["__contexts__/test_app/test_old.yaml", "__contexts__/test_gone/test_one.yaml", "1"]


def test_embeddings_are_answered_and_not_judged(model, run_pytest, recorded):
    recorded(
        ONE_TEST + '    assert post("/embeddings", model="e", input="Hi")["data"][0]["embedding"] == [0.25, -1e-5]'
    )
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (0, [])
    assert "PASSED no new finding" in ran
    assert "Not judged" not in ran


def test_a_marked_test_is_left_alone(model, run_pytest, recorded):
    assert recorded("@pytest.mark.no_ctxaudit" + ONE_TEST) == {}
    assert (run_pytest("check").code, len(model.seen)) == (0, 1)


def test_an_expectation_that_applies_to_no_snapshot_is_exit_2(run_pytest, recorded):
    recorded(ONE_TEST + "def test_other(): pass")
    Path("ctxaudit.toml").write_text('[[expect]]\nname = "echo"\ntests = "test_one"\nreply_contains = "Hello"')
    assert run_pytest("check", "-k", "other").code == 0
    edit("ctxaudit.toml", "test_one", "test_typo")
    ran = run_pytest("check")
    assert ran.code == 2
    assert "the expectation `echo` applies to no call" in ran


def test_bad_settings_are_a_usage_error(run_pytest):
    Path("ctxaudit.toml").write_text("modle = 1")
    ran = run_pytest("check")
    assert ran.code == pytest.ExitCode.USAGE_ERROR
    assert "unknown setting `modle`" in ran


def test_nothing_more_is_imported_until_the_option_is_given():
    code = "import sys, ctxaudit.pytest_plugin; print(*sorted(name for name in sys.modules if 'ctxaudit' in name))"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed.split() == ["ctxaudit", "ctxaudit.pytest_plugin"]


SDKS = """
import asyncio
import anthropic, ollama
from google import genai
from langchain_openai import ChatOpenAI

URL, ASKED = os.environ["UPSTREAM"], [{"role": "user", "content": "Weather?"}]
CLAUDE = anthropic.Anthropic(base_url=URL)

def test_anthropic():
    with CLAUDE.messages.stream(model="claude-haiku-4-5", max_tokens=9, messages=ASKED) as stream:
        assert "".join(stream.text_stream) == "Sunny."

def test_langchain():
    async def pieces():
        return [chunk.text async for chunk in ChatOpenAI(model="gpt-4o", base_url=URL).astream("Weather?")]
    assert "".join(asyncio.run(pieces())) == "Sunny."

def test_gemini():
    with genai.Client(vertexai=False, http_options={"base_url": URL}) as client:
        assert client.models.generate_content(model="gemini-2.5-flash", contents="Weather?").text == "Sunny."

def test_ollama():
    assert "".join(one.message.content for one in ollama.Client(URL).chat("qwen3", ASKED, stream=True)) == "Sunny."
"""


def test_the_vendors_sdks_are_answered_without_a_key(run_pytest, recorded, upstream, monkeypatch):
    monkeypatch.setenv("UPSTREAM", upstream.url)
    with monkeypatch.context() as keys:
        keys.setenv("ANTHROPIC_API_KEY", "a-key")
        keys.setenv("GOOGLE_API_KEY", "a-key")
        assert [text.count("Sunny.") for text in recorded(SDKS).values()] == [1] * 4
    upstream.seen.clear()
    ran = run_pytest("check")
    assert (ran.code, upstream.seen) == (0, [])
    assert "No snapshot changed." in ran
    assert "ANTHROPIC_API_KEY" not in os.environ


def test_the_key_of_a_call_is_nowhere_in_its_snapshot(recorded):
    text = recorded("""
        def test_one():
            key = os.environ["OPENAI_API_KEY"]
            post(f"/{key}/chat/completions?api_key={key}", model="m", messages=[{"role": "user", "content": key}])
        """)["test_one.yaml"]
    assert "own-server" not in text
    assert "url: http://127.0.0.1/v1/[key]/chat/completions" in text


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("audio/transcriptions", 'files={"file": b"sound"}'),
        ("images/generations", 'json={"prompt": "a cat"}'),
        ("messages/batches", 'json={"requests": [{"params": {"model": "m", "messages": []}}]}'),
        ("chat/completions", 'content=iter([b"{}"])'),
    ],
)
def test_a_model_call_that_no_snapshot_can_hold_is_not_sent(model, run_pytest, path, content):
    write(f"def test_one():\n    import httpx\n    httpx.post('{model.url}/v1/{path}', {content})\n")
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (1, [])
    assert "in a batch; it was not sent; stub it, or mark the test `no_ctxaudit`" in ran


def test_a_new_api_version_that_refuses_an_option_fails_though_the_body_is_the_same(run_pytest, recorded, upstream):
    recorded(f"""
        def test_one():
            messages = [dict(role="user", content="Hi")]
            body = dict(model="claude-sonnet-4-6", max_tokens=9, temperature=0, messages=messages)
            httpx.post("{upstream.url}/v1/messages", json=body, headers={{"Anthropic-Version": "2023-06-01"}})
        """)
    edit("__contexts__/test_app/test_one.yaml", "http://127.0.0.1", "https://api.anthropic.com")
    assert run_pytest("check").code == 0
    edit("test_app.py", "2023-06-01", "2026-10-21")
    ran = run_pytest("check")
    assert ran.code == 1
    assert "error[invalid-request] This model refuses temperature, top_p and top_k from API version" in ran


def test_the_calls_of_a_python_child_are_recorded_answered_and_refused_like_the_tests_own(model, run_pytest, recorded):
    Path("child.py").write_text(APP.replace("import pytest", "") + 'print(ask("Hello"))')
    first = recorded("""
        import subprocess, sys

        def test_one():
            done = subprocess.run([sys.executable, "child.py"], capture_output=True, text=True)
            assert done.stdout == "You said: Hello\\n"
        """)
    assert "content: Hello" in first["test_one.yaml"]
    assert run_pytest("check").code == 0
    edit("child.py", 'print(ask("Hello"))', 'print(ask("Hello")); ask("More")')
    ran = run_pytest("check")
    assert (ran.code, model.seen) == (1, [])
    assert "model call 2 has no recorded reply" in ran
    assert "CTXAUDIT_RECORDER" not in os.environ


def test_a_run_that_sees_no_call_says_which_calls_it_cannot_see(run_pytest):
    write("def test_one(): pass")
    assert "No test was seen to call a model. Calls over gRPC or WebSocket" in run_pytest("check")


def test_other_traffic_to_a_provider_is_listed_as_not_judged(run_pytest, recorded, monkeypatch):
    recorded()
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_: [])
    look_up = 'import socket; socket.getaddrinfo("{}", 443)'.format
    write(f"""{ONE_TEST}
def test_socket(): {look_up("api.openai.com")}
def test_shop(): {look_up("shop.invalid")}
@pytest.mark.no_ctxaudit
def test_marked(): {look_up("api.anthropic.com")}
""")
    ran = run_pytest("check")
    assert ran.code == 0
    assert "1 not judged" in ran
    assert "test_app.py::test_socket: it connected to api.openai.com" in ran


def test_what_a_shared_fixture_patches_lasts_for_all_its_tests(run_pytest):
    write("""
        import socket

        @pytest.fixture(scope="session", autouse=True)
        def patched():
            with pytest.MonkeyPatch.context() as patch:
                patch.setenv("PYTHONPATH", "own")
                patch.setattr(socket, "getaddrinfo", None)
                yield

        @pytest.mark.parametrize("turn", [1, 2])
        def test_one(turn):
            assert (os.environ["PYTHONPATH"], socket.getaddrinfo) == ("own", None)
        """)
    assert run_pytest("check").code == 0

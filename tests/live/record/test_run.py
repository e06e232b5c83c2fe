import json
import re
import signal
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import pytest
import urllib3

import ctxaudit
from tests.helpers import ROOT, chat, run, user

pytestmark = pytest.mark.slow

LOG = Path("calls.jsonl")
RECORD = [sys.executable, "-m", "ctxaudit", "record"]
ASK = chat(user("Weather?"))


@pytest.fixture
def app(upstream, monkeypatch):
    """A module in the test's folder whose `ask` calls the loopback server."""
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    Path("app.py").write_text(
        "import urllib3\n"
        f"def ask(_=None): urllib3.request('POST', '{upstream.url}/v1/chat/completions', json={ASK})\n"
        "if __name__ == '__main__': ask()\n"
    )


def python(code):
    return ["--", sys.executable, "-c", code]


def requests_logged():
    return [json.loads(line)["request"] for line in LOG.read_text().splitlines()]


def test_an_agent_with_its_addresses_in_code(start_upstream, capfd):
    first, second = start_upstream(), start_upstream()
    result = run("record", "--", sys.executable, Path(__file__).with_name("agent.py"), f"{first.url}/v1", second.url)
    assert (result.exit_code, capfd.readouterr().out) == (0, "Sunny.\nSunny.\n")
    keys = [[re.findall(r"key-for-(\w+)", str(headers)) for _, headers, _ in one.seen] for one in (first, second)]
    assert keys == [[["openai"], ["openai"]], [["anthropic"]]]
    labels = list(ctxaudit.labels(LOG))
    assert [len(label.call.messages) for label in labels] == [1, 3, 1]
    assert labels[0].step.conversation == labels[1].step.conversation
    assert re.findall(r"call (\d)  (\S+)", result.stderr) == [("1", "gpt-4o"), ("2", "gpt-4o"), ("3", "claude-opus-5")]
    assert "key-for" not in LOG.read_text() + result.stderr


def test_no_address_is_set_and_no_client_is_imported(capfd):
    code = "import json, os, sys; print(json.dumps([dict(os.environ), list(sys.modules), sys.path]))"
    before, modules_before, path_before = json.loads(subprocess.check_output(python(code)[1:]))
    run("record", *python(code))
    environment, modules, path = json.loads(capfd.readouterr().out)
    changed = {name for name, _ in environment.items() - before.items()}
    added = {name.partition(".")[0] for name in {*modules} - {*modules_before}} - sys.stdlib_module_names
    assert changed == {"PYTHONPATH", "CTXAUDIT_RECORDER"}
    assert (added - {"sitecustomize"}, path) == ({"_ctxaudit_hook"}, path_before)


@pytest.mark.usefixtures("app")
@pytest.mark.parametrize(
    "command",
    [
        ["--", sys.executable, "-m", "app"],
        ["--", "./script"],
        ["--", "sh", "-c", f"'{sys.executable}' app.py"],
        python("import app, multiprocessing as m; m.get_context('fork').Pool(1).map(app.ask, [1])"),
        python("import app, multiprocessing as m; m.get_context('spawn').Pool(1).map(app.ask, [1])"),
    ],
    ids=["module", "script", "shell", "fork", "spawn"],
)
def test_each_way_to_start_python(command):
    Path("script").write_text(f"#!{sys.executable}\nimport app; app.ask()")
    Path("script").chmod(0o700)
    assert (run("record", *command).exit_code, requests_logged()) == (0, [ASK])


@pytest.mark.usefixtures("app")
def test_another_environment_without_ctxaudit_keeps_its_own_sitecustomize(capfd):
    venv.create("other")
    Path("own").mkdir()
    Path("own/urllib3").symlink_to(Path(urllib3.__file__).parent)
    Path("own/sitecustomize.py").write_text("MARK = 'mine'")
    code = "import app, importlib.util as u, sitecustomize as s; app.ask(); print(s.MARK, u.find_spec('ctxaudit'))"
    run("record", "--", "other/bin/python", "-c", code, env={"PYTHONPATH": "own"})
    assert (capfd.readouterr().out, requests_logged()) == ("mine None\n", [ASK])


@pytest.mark.usefixtures("app")
@pytest.mark.parametrize("name", ["SIGHUP", "SIGKILL"])
def test_a_signal_to_the_whole_group_loses_no_answered_call(name):
    code = f"import app, os\nfor _ in range(40): app.ask()\nos.killpg(0, {getattr(signal, name):d})"
    subprocess.run([*RECORD, *python(code)], start_new_session=True, capture_output=True, check=False)
    assert requests_logged() == [ASK] * 40


@pytest.mark.usefixtures("app")
def test_a_program_that_outlives_the_recorder_is_still_recorded():
    code = "import app, os; app.ask(); os.kill(os.getppid(), 9); app.ask()"
    # The output pipe stays open until the program itself has ended.
    subprocess.run([*RECORD, *python(code)], capture_output=True, check=False)
    assert requests_logged() == [ASK] * 2


@pytest.mark.usefixtures("app")
def test_a_log_that_cannot_be_written_fails_the_run_with_the_cause():
    result = run("record", *python(f"import app, os; os.remove('{LOG}'); os.mkdir('{LOG}'); app.ask()"))
    assert result.exit_code == 2
    assert result.stderr.endswith("1 call could not be recorded: calls.jsonl: Is a directory\n")


@pytest.mark.parametrize("flags", [[], ["-I"]], ids=["hooked", "not-hooked"])
def test_a_routed_call_is_recorded_once(upstream, flags):
    code = (
        f"import os, urllib3; urllib3.request('POST', os.environ['OPENAI_BASE_URL'] + '/chat/completions', json={ASK})"
    )
    run("record", "--route", f"openai={upstream.url}/v1", "--", sys.executable, *flags, "-c", code)
    assert json.loads(LOG.read_text())["url"] == f"{upstream.url}/v1/chat/completions"


@pytest.mark.usefixtures("app")
def test_a_standing_proxy_stops_cleanly(upstream):
    command = [*RECORD, "--upstream", f"{upstream.url}/v1", "-o", "own.jsonl"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as proxy:
        try:
            url = re.search(r"http\S+", proxy.stderr.readline())[0]
            httpx.post(f"{url}/chat/completions", json=ASK)
        finally:
            proxy.terminate()
        assert "1 call added to own.jsonl" in proxy.stderr.read()
    assert proxy.returncode == 0


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        (python("raise SystemExit(7)"), "Python ran, but called no model"),
        (["--", "sh", "-c", "exit 7"], "no Python process loaded the hook"),
        (["--route", "LLM_URL=http://host.invalid", "--", "sh", "-c", "exit 7"], "nothing was posted to LLM_URL"),
    ],
)
def test_a_run_without_calls_says_why_and_has_the_programs_exit_code(command, reason):
    result = run("record", *command)
    assert (result.exit_code, reason in result.stderr) == (7, True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "give --upstream"),
        (["--upstream", "localhost:1"], "--upstream must look like http://"),
        (["--upstream", "http://me:hunter2@localhost"], "no credentials"),
        (["--upstream", "http://localhost", "--", "true"], "for a standing proxy"),
        (["--route", "opneai", "--", "true"], "--route takes one of"),
        (["--route", "http://me:hunter2@localhost", "--", "true"], "--route takes one of"),
        (["--", "no-such-program"], "cannot run no-such-program"),
        (["-o", "notes.txt", "--", "true"], "not a JSON Lines log"),
        (["-o", "absent/calls.jsonl", "--", "true"], "No such file"),
    ],
)
def test_usage_errors(arguments, cause):
    Path("notes.txt").write_text("Notes\n")
    result = run("record", *arguments)
    assert (result.exit_code, cause in result.stderr, "hunter2" in result.stderr) == (2, True, False)


def test_only_the_proxy_needs_the_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "aiohttp", None)
    assert run("record", "--", "true").exit_code == 0
    assert "pip install aiohttp" in run("record", "--route", "LLM_URL=http://host.invalid", "--", "true").stderr


@pytest.mark.parametrize(("path", "code"), [("chat/completions", 2), ("audio/transcriptions", 0), ("files", 0)])
def test_a_chat_call_whose_body_cannot_be_copied_fails_the_run(upstream, path, code):
    post = f"urllib3.request('POST', '{upstream.url}/v1/{path}', body=iter([b'{json.dumps(ASK)}']), retries=False)"
    result = run("record", *python(f"import contextlib, urllib3\nwith contextlib.suppress(Exception): {post}"))
    assert (result.exit_code, "its body is compressed or streamed" in result.stderr) == (code, bool(code))

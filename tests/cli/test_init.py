"""The command line as a whole: what it loads, its streams, and how it ends."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from ctxaudit.cli import COMMANDS
from tests.helpers import FIXTURES, ROOT, chat, run, user

REQUEST = FIXTURES / "stale-stock.json"
DATABASE = FIXTURES / "formats" / "langgraph-sqlite" / "checkpoints.sqlite"


def python(*arguments, **options):
    return subprocess.Popen([sys.executable, *map(str, arguments)], cwd=ROOT, stdout=subprocess.PIPE, **options)


def run_in_one_process(*runs):
    """Return the output of each run, which is its arguments and variables, and the modules that are loaded after it."""
    code = f"""import os, sys
from ctxaudit.cli import main
for sys.argv[1:], variables in {runs!r}:
    os.environ.update(variables)
    try: main()
    except SystemExit: print(end="\\0"); print(*sys.modules, end="\\0", flush=True)"""
    with python("-c", code, text=True) as process:
        pieces = process.stdout.read().split("\0")
    return [(output, set(modules.split())) for output, modules in zip(pieces[:-1:2], pieces[1::2], strict=True)]


@pytest.mark.skipif(sys.platform != "linux", reason="needs bash and /dev/full")
@pytest.mark.parametrize(
    ("arguments", "code", "complaint"),
    [
        ('label "$R" >/dev/full', 2, "cannot write the output: no space left on device"),
        ("label missing.json 2>/dev/full", 2, ""),
        ('label "$R" >&-', 0, ""),
        ("label - <&-", 2, "<stdin>: the file is empty"),
        ('diff - - <"$R"', 2, "<stdin>: the file is empty"),
        ('label <(cat "$D")', 0, ""),
    ],
)
def test_odd_streams_end_in_one_line_at_most(arguments, code, complaint):
    environment = os.environ | {"R": str(REQUEST), "D": str(DATABASE), "PYTHONPATH": str(ROOT)}
    command = f"{shlex.quote(sys.executable)} -m ctxaudit {arguments}"
    done = subprocess.run(["bash", "-c", command], env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (code, complaint and f"ctxaudit: {complaint}\n")


def test_a_closed_pipe_ends_quietly():
    log = Path("log.jsonl").resolve()
    log.write_text((json.dumps(chat(user("Hi"))) + "\n") * 2000)
    with python("-m", "ctxaudit", "label", log, "--format", "jsonl", stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("name", COMMANDS)
def test_the_overview_repeats_each_commands_question(name):
    assert run(name, "--help").stdout.splitlines()[2].strip() == COMMANDS[name]


def test_completion_offers_commands_and_the_manuals_requests_for_a_script_work():
    shells = ("bash", "zsh", "fish")
    requests = [{"_CTXAUDIT_COMPLETE": f"{shell}_source"} for shell in shells]
    requests.append({"_CTXAUDIT_COMPLETE": "complete_bash", "COMP_WORDS": "ctxaudit la", "COMP_CWORD": "1"})
    *scripts, offered = (output for output, _ in run_in_one_process(*(([], request) for request in requests)))
    assert all(f"_CTXAUDIT_COMPLETE=complete_{shell}" in script for shell, script in zip(shells, scripts, strict=True))
    assert offered == "label\n"


@pytest.mark.parametrize(("command", "forms"), [("label", "json markdown"), ("check", "json"), ("trace", "csv")])
def test_only_the_command_that_runs_is_loaded_with_no_tokenizer_for_help_and_rich_only_for_text(command, forms):
    reports = [([command, str(REQUEST), "--format", form], {}) for form in forms.split()]
    (usage, for_help), *_, (report, modules) = run_in_one_process(([command, "--help"], {}), *reports)
    assert ("--window" in usage, "gpt-4o" in report) == (True, True)
    assert [name for name in COMMANDS if f"ctxaudit.cli.{name}" in modules] == [command]
    assert not modules & {"rich", "click", "pydantic"}
    assert command != "label" or not for_help & {"splintr", "tiktoken", "ctok", "httpx"}


def test_a_crash_prints_no_local_variables():
    code = """import ctxaudit.cli.rules
def crash(plugins):
    key = "hunter" + "2"
    raise RuntimeError("crashed")
ctxaudit.cli.rules.all_rules = crash
ctxaudit.cli.main()"""
    with python("-c", code, "rules", stderr=subprocess.STDOUT, text=True) as process:
        output = process.stdout.read()
    assert output.startswith("Traceback")
    assert output.endswith("RuntimeError: crashed\n")
    assert "hunter2" not in output

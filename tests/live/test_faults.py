"""Servers that fail, runs that stop, and the spending limit."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from email.utils import formatdate

import httpx
import pytest

from ctxaudit import CtxauditError
from ctxaudit.context import Usage
from ctxaudit.count.models import ModelFacts
from ctxaudit.live import http
from ctxaudit.live.spending import Bill, SpendingLimit, billed
from tests.helpers import ROOT, run, saved
from tests.live.server import Raw, Said, reader

SMALL = ("blindtest", "--trials", 5, "--length", 400)
# Twelve controls alone, one to check for truncation, and five contexts of five facts, one absent and two repeats.
CALLS = 12 + 1 + 5 * 8
FAULTS = [
    Raw(429, {"error": {"message": "Too many tokens this minute"}}, (("retry-after", "0"),)),
    Raw(500, "oops"),
    Raw(529, {"error": {"message": "Overloaded"}}),
    Raw(200, '{"choices": [{"mess'),
    Raw(200, {"choices": 7}),
    Raw(200, []),
    Raw(200, {"error": {"message": "upstream went away"}}),
    Raw(None),
]


def test_passing_faults_cost_no_trial(server, report):
    server.intercept = lambda _: FAULTS[len(server.requests) // 3 % len(FAULTS)] if len(server.requests) % 3 else None
    result = report(*SMALL)
    assert (result["overall"]["correct"], result["unscored"], result["usage"]["calls"]) == (25, {}, CALLS)


def test_a_call_that_hangs_is_sent_again(server, report, monkeypatch):
    timers, real_timer = [], asyncio.timeout

    def timer(seconds):
        timers.append((seconds, asyncio.get_running_loop(), real_timer(seconds)))
        return timers[-1][2]

    def hang_until_the_time_is_up():
        _, loop, running = timers[-1]
        loop.call_soon_threadsafe(running.reschedule, 0)
        server.closing.wait()

    monkeypatch.setattr(asyncio, "timeout", timer)
    server.intercept = lambda _: hang_until_the_time_is_up() if len(server.requests) == 20 else None
    assert report(*SMALL, "--timeout", 77)["overall"]["correct"] == 25
    assert {seconds for seconds, _, _ in timers} == {77}
    assert server.requests[19].body == server.requests[20].body


def test_retry_after_is_honoured(server, report, monkeypatch):
    waits, sleep = [], http.asyncio.sleep
    monkeypatch.setattr(http.asyncio, "sleep", lambda seconds: sleep(waits.append(seconds) or 0))
    server.script.append(Raw(429, "", (("retry-after", "17"),)))
    report(*SMALL)
    assert [wait for wait in waits if wait] == [17]
    dated = httpx.Response(429, headers={"retry-after": formatdate(time.time() + 60, usegmt=True)})
    assert 50 < http.retry_after(dated) <= 60
    assert http.retry_after(httpx.Response(429, headers={"retry-after": "soon"})) is None
    assert http.retry_after(httpx.Response(429, json={"error": {"details": [{"retryDelay": "34s"}]}})) == 34


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Raw(500), "failed"),
        (Raw(400, {"error": "no"}), "failed"),
        (Said(""), "failed"),
        (Said("It is 1", "length"), "cut"),
        (Said("", "content_filter"), "refused"),
        (Said("", "tool_calls", {"name": "read_records", "arguments": "{}"}), "tool-call"),
    ],
)
def test_a_call_without_an_answer_is_never_wrong(server, report, reply, status):
    """It happens to each question about a number, in the long contexts."""
    right = reader()
    server.model = lambda seen: (
        reply if len(seen) > 4 and "number?" in seen[-1] and seen[-1] < "What is the g" else right(seen)
    )
    result = report(*SMALL)
    assert list(result["unscored"]) == [status]
    assert result["overall"]["correct"] == result["overall"]["trials"] == 25 - result["unscored"][status]


def test_a_run_that_an_outage_stops_resumes_and_pays_once(server, call, report, tmp_path):
    server.intercept = lambda _: Raw(503) if len(server.requests) > 30 else None
    stopped = call(*SMALL)
    assert (stopped.exit_code, "30 answers saved" in stopped.stderr) == (2, True)
    server.intercept, server.requests = lambda _: None, []
    result = report(*SMALL)
    assert (result["usage"]["resumed"], len(server.requests), result["overall"]["correct"]) == (30, CALLS - 30, 25)
    assert not list(tmp_path.glob("cache/**/*.jsonl"))


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_ctrl_c_loses_no_finished_trial(server, report, monkeypatch):
    reached = threading.Event()
    server.intercept = lambda _: (reached.set(), server.closing.wait(), None)[2] if len(server.requests) == 26 else None
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    arguments = [sys.executable, "-m", "ctxaudit", *map(str, SMALL), "--base-url", server.url, "--model", "m"]
    # A shell ignores the signal in what it runs in the background, and children inherit that.
    with subprocess.Popen(
        arguments, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as process:
        reached.wait(60)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read() == "ctxaudit: 25 answers saved; the same command carries on from there\n"
    assert process.returncode == 130
    assert report(*SMALL)["usage"]["calls"] == CALLS - 25


def test_a_named_run_is_kept_and_survives_a_torn_line(server, report, tmp_path):
    first = report(*SMALL, "--run", "run.jsonl")
    path = tmp_path / "run.jsonl"
    path.write_bytes(path.read_bytes()[:-20])
    assert report(*SMALL, "--run", "run.jsonl")["usage"]["calls"] == 1
    again = report(*SMALL, "--run", "run.jsonl")
    assert (again["usage"]["calls"], again["positions"]) == (0, first["positions"])
    assert json.loads(path.read_text().splitlines()[0]) == {"ctxaudit_run": 1}


def test_another_file_is_not_taken_for_a_run(call, tmp_path):
    result = call(*SMALL, "--run", saved("my notes"))
    assert (result.exit_code, (tmp_path / "request.json").read_text()) == (2, "my notes")


def test_a_server_that_is_down_is_one_line(server, call):
    server.close()
    result = call(*SMALL)
    assert (result.exit_code, len(result.stderr.splitlines()), "cannot connect" in result.stderr) == (2, 1, True)


def test_concurrency_is_bounded(server, report):
    server.intercept = lambda _: time.sleep(0.005)
    assert report(*SMALL, "--concurrency", 3)["overall"]["correct"] == 25
    assert 1 < server.most_at_once <= 3


def test_what_the_model_refuses_is_given_up_once(server, report):
    complaints = {
        "temperature": "Unsupported value: 'temperature' does not support 0 with this model.",
        "max_tokens": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.",
        "tools": "m does not support tools",
    }
    server.intercept = lambda sent: next(
        (Raw(400, {"error": complaints[k]}) for k in complaints if k in sent.body), None
    )
    result = report(*SMALL)
    assert (result["overall"]["correct"], len(server.requests), len(result["notes"])) == (25, CALLS + 3, 2)
    assert server.requests[-1].body["max_completion_tokens"] == 64


def test_geminis_tool_options_are_given_up_with_its_tools(server, report):
    refusal = Raw(400, {"error": "m does not support tools"})
    server.intercept = lambda sent: refusal if sent.body.keys() & {"tools", "toolConfig"} else None
    assert report(*SMALL, "--api", "gemini")["overall"]["correct"] == 25


@pytest.mark.parametrize(("most", "calls"), [(99_000, CALLS + 1), (4096, 2 * CALLS)])
def test_a_model_that_thinks_is_given_room(server, report, most, calls):
    right = reader()
    server.intercept = lambda sent: Raw(400, "Invalid max_tokens") if sent.body["max_tokens"] > most else None
    server.model = lambda seen: (
        f"<think>Not 9999.</think>{right(seen)}"
        if server.requests[-1].body["max_tokens"] > 1000
        else Said("<think>Let me", "length")
    )
    assert report(*SMALL)["overall"]["correct"] == 25
    assert len(server.requests) == calls


@pytest.mark.parametrize("command", [SMALL, ("probe",)])
def test_a_dry_run_sends_nothing(server, report, command):
    assert report(*command, "--dry-run")["calls"] == (CALLS if command is SMALL else 12)
    assert server.requests == []


def test_above_the_limit_it_stops_unless_told_to_go_on(server):
    saved("[models.m]\ninput_price = 100.0", "ctxaudit.toml")
    arguments = (*SMALL, "--base-url", server.url, "--model", "m")
    stopped = run(*arguments)
    assert (stopped.exit_code, "--yes" in stopped.stderr, server.requests) == (2, True, [])
    assert run(*arguments, "--yes").exit_code == run(*arguments, "--max-cost", 5).exit_code == 0


@pytest.mark.parametrize(
    ("model", "settings"),
    [
        ("gpt-4o", '[models."gpt-4o"]\ninput_price = 0.0\noutput_price = 0.0'),
        ("gpt-4o", 'provider = "ollama"'),
        ("m", "[models.m]\ninput_price = 0.0"),
    ],
)
def test_settings_cannot_lift_the_limit(server, call, model, settings):
    saved(settings, "ctxaudit.toml")
    result = call(*SMALL, "--model", model, "--max-cost", 0.005)
    assert (result.exit_code, "--max-cost" in result.stderr, server.requests) == (2, True, [])


def test_a_run_stops_when_thinking_takes_it_over_the_limit(server, call):
    saved("[models.m]\ninput_price = 1.0\noutput_price = 100.0", "ctxaudit.toml")
    choices = [{"message": {"content": "3000"}, "finish_reason": "stop"}]
    server.intercept = lambda _: Raw(
        200, {"choices": choices, "usage": {"prompt_tokens": 9, "completion_tokens": 4000}}
    )
    assert (call(*SMALL).exit_code, len(server.requests)) == (2, 3)


def test_the_guard_asks_once_and_limits_tokens_of_unknown_price():
    asked = []
    limit = SpendingLimit(confirm=lambda question: not asked.append(question))
    model = ModelFacts("m", input_price=2.5, cache_read_price=0.1)
    for _ in range(2):
        limit.check(Bill(), billed(Usage(1_000_000, cache_read=900_000), model), model)
    assert asked == ["This run may cost $2.50; the limit is $1.00 (--max-cost). Go on?"]
    with pytest.raises(CtxauditError, match="no list price"):
        SpendingLimit().check(Bill(), billed(Usage(3_000_000), None), None)


def test_many_short_calls_are_not_priced_as_one_long_one(report):
    estimate = report("blindtest", "--model", "claude-sonnet-4-5", "--length", 2000, "--dry-run")
    assert estimate["input_tokens"] > 200_000
    expected = (estimate["input_tokens"] * 3 + estimate["output_tokens"] * 15) / 1e6
    assert estimate["price_without_cache"] == pytest.approx(expected)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_at_a_terminal_it_asks_shows_progress_and_keeps_the_result_apart(server, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.setenv("TERM", "xterm")
    user_side, program_side = os.openpty()
    options = ["--base-url", server.url, "--model", "gpt-4o", "--max-cost", "0", "--format", "json"]
    arguments = [sys.executable, "-m", "ctxaudit", *map(str, SMALL), *options]
    with subprocess.Popen(arguments, stdin=program_side, stderr=program_side, stdout=subprocess.PIPE) as process:
        os.close(program_side)
        os.write(user_side, b"y\n")
        shown = b""
        with suppress(OSError):  # Linux reports the end of a terminal's output as an error.
            while chunk := os.read(user_side, 4096):
                shown += chunk
        assert json.load(process.stdout)["overall"]["correct"] == 25
    os.close(user_side)
    assert (b"Go on?" in shown, f"{CALLS}/{CALLS}".encode() in shown) == (True, True)

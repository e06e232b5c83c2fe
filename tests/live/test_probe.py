import re
from collections import deque

import pytest

import ctxaudit
from tests.helpers import chat, saved, user
from tests.live.server import Raw, size, tokens

WINDOW = 4096


def names(seen):
    return " ".join(re.findall(r"called (\w+)", " ".join(seen))) or "None."


def last(seen, many):
    return [" ".join(tokens(" ".join(seen))[-(many - 3) :])]


def middle_out(seen):
    words = tokens(" ".join(seen))
    return [" ".join(words[:2000] + words[-(WINDOW - 2003) :])]


def oldest(seen, keep=WINDOW, system=1):
    kept, rest, total = seen[:system], deque(seen[system:]), size(seen)
    while total > WINDOW and len(rest) > 1:
        total -= size([rest.popleft()])
    return [*kept, *rest] if total <= WINDOW else last([*kept, *rest], keep)


@pytest.fixture
def probe(server, report):
    def probe(overflow, *arguments):
        server.model, server.cut = names, lambda seen: overflow(seen) if size(seen) > WINDOW else seen
        return report("probe", *arguments)

    return probe


@pytest.mark.parametrize(
    ("overflow", "shapes", "setting"),
    [
        (oldest, [("head", False), ("oldest-messages", True)], "drop-oldest"),
        (lambda seen: oldest(seen, keep=WINDOW // 2), [("head", False), ("oldest-messages", True)], "drop-oldest"),
        (lambda seen: last(seen, WINDOW), [("head", False), ("oldest-messages", False)], "cut-start"),
        (middle_out, [("middle", True), ("middle", True)], "cut-middle"),
    ],
)
def test_a_server_that_cuts(probe, overflow, shapes, setting):
    result = probe(overflow)
    assert (result["window"], result["behaviour"]) == (WINDOW, "truncates")
    assert [(shape["drops"], shape["system_survives"]) for shape in result["shapes"]] == shapes
    assert result["settings"] == f'[models."m"]\nwindow = 4096\noverflow = "{setting}"'
    assert result["usage"]["calls"] < 30


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 4096 tokens.",
        "This model's maximum prompt length is 4096 but the request contains 5000 tokens.",
        "input length and `max_tokens` exceed context limit: 5000 + 32 > 4096",
        "The decoder prompt (length 5000) is longer than the maximum model length of 4096.",
    ],
)
def test_a_refusal_that_names_the_window_ends_the_search(probe, complaint):
    result = probe(lambda _: Raw(400, {"error": {"message": complaint}}))
    assert (result["window"], result["behaviour"], result["basis"]) == (WINDOW, "refuses", "stated")
    assert result["usage"]["calls"] == 6


@pytest.mark.parametrize("refusal", [Raw(400, {"error": "Input is too long."}), Raw(400, "No."), Raw(413, "")])
def test_a_bare_refusal_is_bisected(probe, refusal):
    result = probe(lambda _: refusal)
    assert result["low"] <= result["window"] == WINDOW <= result["high"] < result["low"] * 1.04


def test_a_documented_window_takes_two_calls_to_confirm(probe):
    result = probe(lambda _: Raw(400, {"error": "prompt is too long"}), "--window", WINDOW)
    assert (result["window"], result["usage"]["calls"]) == (WINDOW, 7)


def test_no_limit(probe):
    result = probe(lambda seen: seen, "--up-to", 9000)
    assert (result["window"], result["behaviour"], result["settings"]) == (None, "none-found", None)
    assert result["low"] >= 9000


@pytest.mark.parametrize("count", [lambda sent, _: size(sent), lambda *_: 0, lambda *_: 7])
@pytest.mark.parametrize(
    ("overflow", "setting"),
    [(oldest, "drop-oldest"), (lambda seen: last(seen, WINDOW), "cut-start"), (middle_out, "cut-middle")],
)
def test_where_the_counts_hide_a_cut_the_names_show_it(server, probe, count, overflow, setting):
    server.count = count
    result = probe(overflow, "--up-to", 10_000)
    assert (result["window"], result["basis"]) == (pytest.approx(WINDOW, rel=0.05), "words")
    assert (result["behaviour"], result["settings"].split()[-1]) == ("truncates", f'"{setting}"')


def overlooks_the_middle(seen):
    text = " ".join(seen)
    return names(seen if len(text) < 2000 else [text[: len(text) // 5], text[-len(text) // 5 :]])


@pytest.mark.parametrize(
    "model", [overlooks_the_middle, lambda seen: names(seen) if size(seen) < 400 or size(seen) % 3 else "None."]
)
def test_a_forgetful_model_is_no_cut(server, report, model):
    server.model = model
    assert report("probe", "--up-to", 9000)["behaviour"] == "none-found"


def test_a_refusal_needs_neither_counts_nor_names(server, report, call):
    server.model, server.count = lambda _: "Pardon?", lambda *_: 0
    assert call("probe", "--up-to", 3000).exit_code == 2
    server.cut = lambda seen: Raw(400, {"error": "too long"}) if size(seen) > WINDOW else seen
    assert report("probe")["window"] == pytest.approx(WINDOW, rel=0.05)


@pytest.mark.parametrize(
    "refusal",
    [Raw(400, {"error": "Your credit balance is too low"}), Raw(413, "Over the tokens per minute"), Raw(500, "")],
)
def test_an_accounts_limit_or_a_crash_is_no_window(server, call, refusal):
    server.cut = lambda seen: refusal if size(seen) > WINDOW else seen
    assert call("probe").exit_code == 2


def test_a_model_that_repeats_no_name_leaves_the_loss_unknown(server, report):
    server.model, server.cut = lambda _: "Pardon?", lambda seen: last(seen, 512) if size(seen) > 512 else seen
    result = report("probe")
    assert (result["window"], result["shapes"][0]["system_survives"]) == (512, None)


def test_the_settings_lines_make_label_use_the_result(probe):
    saved(probe(oldest)["settings"], "ctxaudit.toml")
    window = ctxaudit.label(chat(user("word " * 9000), model="m")).window
    assert (window.size, window.outcome) == (WINDOW, "truncated")


def test_the_spending_limit_stops_the_climb(server, call):
    saved("[models.m]\ninput_price = 100.0", "ctxaudit.toml")
    assert call("probe").exit_code == 2
    assert sum(size(request.messages) for request in server.requests) * 100 / 1e6 < 1


def test_the_report_says_what_is_lost_and_what_to_set(server, call):
    server.model, server.cut = names, oldest
    report = " ".join(call("probe").stdout.split())
    assert "TRUNCATES beyond a window of 4,096 tokens" in report
    assert "One long message: drops the head, and the system prompt is lost." in report
    assert "Many short ones: drops the oldest messages, and the system prompt survives." in report
    assert '[models."m"] window = 4096 overflow = "drop-oldest"' in report

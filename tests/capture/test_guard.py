import asyncio
import copy
import gc
import json
import logging
import os
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import openai
import pytest

import ctxaudit
from ctxaudit import CtxauditError, Guard, RequestRefusedError
from ctxaudit.audit.auditor import Auditor
from tests.capture.hook import test_sdks as sdks
from tests.helpers import FIXTURES, assistant, chat, exchange, saved, system, user

PROMPT = system("You are the support desk of a shop. Never refund more than 100.")
ORPHAN = {"role": "tool", "tool_call_id": "a", "content": "4"}
SECRET = "sk-ant-api03-" + "Zq7xW2mK9vB4nR8t" * 5
SDKS = pytest.mark.parametrize(
    "ask", [sdks.ask_openai, sdks.ask_anthropic, sdks.ask_google, sdks.ask_ollama, sdks.ask_langchain]
)
IS_ASYNC = pytest.mark.parametrize("is_async", [False, True], ids=["sync", "async"])


@pytest.fixture
def labels():
    return []


@pytest.fixture
def installed(labels):
    guards = []

    def install(**options):
        guards.append(Guard(on_label=labels.append, **options).install())
        return guards[-1]

    yield install
    for guard in guards:
        guard.uninstall()


@pytest.fixture
def client(upstream):
    with openai.OpenAI(base_url=f"{upstream.url}/v1", api_key=sdks.KEY) as client:
        yield client


def rules(label):
    return [finding.rule for finding in label.findings]


def logged(caplog):
    return [record.getMessage() for record in caplog.records if record.name == "ctxaudit"]


def expecting(clause):
    return ctxaudit.load_settings(Path(saved(f'[[expect]]\nname = "policy"\n{clause}', "ctxaudit.toml")))


def conversation(name, turns=4):
    """Requests whose last has lost its system prompt."""
    messages = []
    for number in range(turns):
        messages += [user(f"Where is order {number} of {name}?")]
        yield chat([PROMPT] * (number < turns - 1), messages)
        messages += [assistant(f"Order {number} of {name} has left.")]


@pytest.mark.parametrize("log", sorted(FIXTURES.glob("cases/*.jsonl")), ids=lambda path: path.stem)
def test_it_finds_what_is_found_in_a_log_of_the_same_calls(log, labels):
    guard, records = Guard(log="seen.jsonl"), map(json.loads, log.read_text().splitlines())
    seen = [guard.see(record.get("request", record), record.get("response")) for record in records]

    def results(labels):
        return [(label.tokens.total, label.step.conversation, label.to_dict()["findings"]) for label in labels]

    assert results(seen) == results(ctxaudit.labels("seen.jsonl"))


def test_each_cause_is_logged_once_without_content(caplog):
    guard = Guard()
    for name in ("Ann", "Bob"):
        assert [rules(guard.see(body)) for body in conversation(name)] == [[], [], [], ["system-dropped"]]
        guard.see(chat(user(f"My key is {SECRET}")))
    assert [(record.levelno, record.rule) for record in caplog.records] == [
        (logging.ERROR, "system-dropped"),
        (logging.WARNING, "secret-in-context"),
    ]
    assert SECRET[-16:] not in caplog.text
    assert "support desk" not in caplog.text


def test_one_fault_in_many_conversations_is_one_cause(caplog):
    guard = Guard()
    labels = [guard.see(chat(user(f"My key is {SECRET[:-1]}{number}"))) for number in range(3)]
    assert (len({label.findings[0].fingerprint for label in labels}), len(logged(caplog))) == (3, 1)


def test_a_name_cannot_forge_a_log_line_or_carry_a_secret(caplog):
    tool = {"type": "function", "function": {"name": f"drop\nERROR\x1b[2J {SECRET}"}}
    Guard(settings=expecting('never_offers = ["drop*"]')).see(chat(user("Hi"), tools=[tool]))
    assert any("drop ERROR" in line for line in logged(caplog))
    assert all(line.isprintable() and SECRET[-16:] not in line for line in logged(caplog))


@pytest.mark.parametrize("length", [1, 3000])
def test_messages_that_change_in_place_are_read_afresh_and_left_alone(length):
    guard, part = Guard(), {"type": "text", "text": "Where is order 7?"}
    body = chat(dict(PROMPT), user([part]), assistant("It has left. " * length), user("When?"))
    edits = [
        lambda: None,
        lambda: part.update(text="Where are order 7 and the three other orders that I made?"),
        lambda: body["messages"][0].update(content="Be brief."),
        lambda: body["messages"].pop(0),
    ]
    first = guard.see(body)
    for number, edit in enumerate(edits):
        edit()
        body["messages"] += [assistant(f"On day {number}."), user(f"And parcel {number}?")]
        before, label = copy.deepcopy(body), guard.see(body)
        assert (label.tokens.total, label.step.conversation) == (ctxaudit.label(body).tokens.total, "c1")
        assert body == before
    assert "system-dropped" in rules(label)
    assert first.call.body["messages"][1]["content"][0]["text"] == "Where is order 7?"


def test_sdk_objects_are_read_as_they_are_sent(client, installed, labels):
    tools = [{"type": "function", "function": {"name": "weather", "parameters": {"type": "object"}}}]
    body = chat(user("Weather?"), tools=tools, temperature=openai.NOT_GIVEN, seed=openai.omit)
    response = client.chat.completions.create(**body)
    assert Guard().see(body, response).tokens.reported == 9
    body["messages"] += [response.choices[0].message, {"role": "tool", "tool_call_id": "call_1", "content": "Sun"}]
    installed()
    client.chat.completions.create(**body)
    seen = Guard().see(body)
    assert (seen.tokens.total, rules(seen)) == (labels[0].tokens.total, [])


def test_an_iterator_of_messages_is_not_used_up(caplog):
    messages = iter([user("Hi")])
    assert Guard().see({"model": "gpt-4o", "messages": messages}) is None
    assert list(messages) == [user("Hi")]
    assert "it holds a list_iterator" in caplog.text


@pytest.mark.parametrize("body", [None, 7, "request.json", b"\xff", {}, {"text": "Hi"}, object()])
def test_what_is_no_request_is_logged_once(caplog, body):
    guard = Guard(refuse=True)
    assert [guard.see(body), guard.see(body)] == [None, None]
    assert len(logged(caplog)) == 1
    assert rules(guard.see(chat(user("Hi \ud800"), seed=2**70))) != ["not-understood"]


@pytest.mark.parametrize("options", [{"trim": 0}, {"trim": "fit"}, {"idle_seconds": 0}, {"log": "no/such/log.jsonl"}])
def test_wrong_options_raise_at_once(options):
    with pytest.raises(CtxauditError):
        Guard(**options)


def test_a_mistyped_option_is_named():
    with pytest.raises(TypeError, match="no option `refuses`"):
        Guard(refuses=True)


@SDKS
@IS_ASYNC
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])
def test_install_judges_replies(upstream, installed, labels, ask, is_async, stream):
    installed(settings=expecting('reply_lacks = ["Sunny"]'), refuse=True)
    assert asyncio.run(ask(upstream.url, is_async, stream)) == "Sunny."
    assert [(label.call.reply.text, rules(label)) for label in labels] == [("Sunny.", ["expectation-failed"])]


@SDKS
@IS_ASYNC
@pytest.mark.parametrize("stream", [False, True], ids=["whole", "stream"])
def test_a_refusal_is_raised_once_and_nothing_is_sent(upstream, installed, labels, ask, is_async, stream):
    installed(settings=expecting('system_contains = ["Never refund"]'), refuse=True, log="calls.jsonl")
    with pytest.raises(Exception, match=r"ctxaudit refused to send this request\. expectation-failed.*Never refund"):
        asyncio.run(ask(upstream.url, is_async, stream))
    assert (upstream.seen, len(labels), Path("calls.jsonl").read_text()) == ([], 1, "")


def test_a_refusal_rests_on_earlier_calls_and_ends_with_its_cause(upstream, client, installed, labels):
    installed(refuse=True)
    *good, bad = conversation("Ann")
    for body in good:
        client.chat.completions.create(**body)
    for _ in range(2):
        with pytest.raises(openai.BadRequestError, match="system-dropped") as refusal:
            client.chat.completions.create(**bad)
    client.chat.completions.create(**chat(PROMPT, bad["messages"]))
    assert (refusal.value.code, len(upstream.seen), labels[-1].tokens.reported) == ("ctxaudit_refused", 4, 9)


def test_see_refuses_only_what_is_unsent():
    guard, body = Guard(refuse=True), chat(user("Hi"), ORPHAN)
    with pytest.raises(RequestRefusedError, match=r"orphan-tool-result at messages\[1\]") as refusal:
        guard.see(body)
    assert rules(refusal.value.label) == rules(guard.see(body, {"choices": []})) == ["orphan-tool-result"]


def test_wrap_covers_one_client_once_and_does_not_keep_it(upstream, client, labels):
    guard, body = Guard(on_label=labels.append), chat(user("Weather?"))
    wrapped = guard.wrap(guard.wrap(openai.OpenAI(base_url=f"{upstream.url}/v1", api_key="key")))
    client.chat.completions.create(**body)
    assert labels == []
    wrapped.chat.completions.create(**body)
    guard.install().install()
    wrapped.chat.completions.create(**body)
    sender, wrapped = weakref.ref(wrapped._client), None
    gc.collect()
    assert sender() is None
    guard.uninstall()
    client.chat.completions.create(**body)
    assert len(labels) == 2


def test_wrap_takes_other_sdks_and_says_when_it_cannot(upstream, labels):
    import anthropic
    import ollama

    guard, ask = Guard(on_label=labels.append), [user("Weather?")]
    claude = guard.wrap(anthropic.AsyncAnthropic(base_url=upstream.url, api_key="key"))
    asyncio.run(claude.messages.create(model="claude-opus-5", max_tokens=9, messages=ask))
    guard.wrap(ollama.Client(host=upstream.url)).chat("llama3", ask)
    assert [label.call.api for label in labels] == ["anthropic-messages", "ollama"]
    with pytest.raises(CtxauditError, match=r"guard\.install"):
        guard.wrap(object())


def repetitive():
    result = {"orders": [{"id": number, "state": "已经发货"} for number in range(60)]}
    return chat(PROMPT, user("Orders?"), exchange("list_orders", {}, result))


@pytest.mark.parametrize("trim", [True, 300])
def test_the_trimmed_request_is_sent_and_labelled(upstream, client, installed, labels, trim):
    installed(trim=trim, refuse=True)
    before = copy.deepcopy(body := repetitive())
    client.chat.completions.create(**body)
    expected = ctxaudit.trim(body, to=None if trim is True else trim)
    assert (json.loads(upstream.seen[0][2]), body) == (expected.body, before)
    assert labels[0].tokens.total == expected.after.tokens.total < expected.before.tokens.total


def test_a_request_within_the_budget_is_left_alone(upstream, client, installed):
    installed(trim=50_000)
    client.chat.completions.create(**(body := repetitive()))
    assert json.loads(upstream.seen[0][2]) == body


def test_a_signed_request_is_audited_but_not_trimmed(upstream, installed, labels):
    import botocore.session

    keys = {"aws_access_key_id": "id", "aws_secret_access_key": sdks.KEY}
    client = botocore.session.Session().create_client("bedrock-runtime", "us-east-1", endpoint_url=upstream.url, **keys)
    turns = [{"role": ("user", "assistant")[n % 2], "content": [{"text": f"Turn {n}. " * 40}]} for n in range(9)]
    installed(trim=400)
    client.converse(modelId="amazon.nova-pro-v1:0", messages=turns)
    assert (json.loads(upstream.seen[0][2])["messages"], labels[0].tokens.total > 400) == (turns, True)


def test_the_log_is_private_and_holds_no_key(client, installed, caplog):
    installed(log="calls.jsonl")
    client.chat.completions.create(**chat(user("Weather?")))
    with pytest.raises(openai.AuthenticationError) as error:
        client.chat.completions.create(**chat(user("Weather?"), model="locked"))
    assert [label.tokens.reported for label in ctxaudit.labels("calls.jsonl")] == [9, None]
    assert sdks.KEY in error.value.body
    assert sdks.KEY not in Path("calls.jsonl").read_text() + caplog.text
    assert Path("calls.jsonl").stat().st_mode & 0o777 == 0o600


def test_faults_never_reach_the_app(client, installed, monkeypatch, caplog):
    def fail(*_):
        raise ValueError("the request's own text")

    Path("logs").mkdir()
    installed(refuse=True, trim=True, log="logs/calls.jsonl")
    Path("logs").rename("gone")
    assert Guard(on_label=fail).see(chat(user("Hi"))).tokens.total == 8
    monkeypatch.setattr(Auditor, "audit", fail)
    for _ in range(2):
        assert client.chat.completions.create(**chat(user("Weather?"))).choices[0].message.content == "Sunny."
    tasks = ["run on_label", "trim a request", "audit a call", "write its log"]
    assert [line.split(":")[0] for line in logged(caplog)] == [f"ctxaudit could not {task}" for task in tasks]
    assert "own text" not in caplog.text


def test_a_stream_that_ends_in_the_middle_of_an_audit_waits_its_turn(client, installed, labels, monkeypatch):
    guard, audit = installed(), Auditor.audit
    stream = client.chat.completions.create(**chat(user("Weather?")), stream=True)
    monkeypatch.setattr(Auditor, "audit", lambda *arguments: (stream.close(), audit(*arguments))[1])
    guard.see(chat(user("Hi")))
    assert [(label.call.number, label.call.messages[0].text) for label in labels] == [(1, "Hi"), (2, "Weather?")]


def test_threads_keep_their_conversations_apart():
    guard, interval = Guard(), sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            runs = list(pool.map(lambda name: [guard.see(body) for body in conversation(name)], range(40)))
    finally:
        sys.setswitchinterval(interval)
    assert [list(map(rules, run)) for run in runs] == [[[], [], [], ["system-dropped"]]] * 40
    assert sorted(label.call.number for run in runs for label in run) == list(range(1, 161))


def test_tasks_keep_their_conversations_apart(upstream, installed, labels):
    async def talk(client, name):
        for body in conversation(name):
            await client.chat.completions.create(**body)

    async def talk_at_once():
        async with openai.AsyncOpenAI(base_url=f"{upstream.url}/v1", api_key="key") as client:
            await asyncio.gather(*(talk(client, name) for name in range(4)))

    installed()
    asyncio.run(talk_at_once())
    dropped = [label.step.conversation for label in labels if "system-dropped" in rules(label)]
    assert (len(labels), sorted(dropped)) == (16, ["c1", "c2", "c3", "c4"])


FORKING = """
import os, signal, sys, threading, ctxaudit
from ctxaudit.flow import store
from ctxaudit.formats import held_context

store.MEMORY, held_context._MOST_BYTES, guard = 0, 1, ctxaudit.Guard(log="calls.jsonl")

def see(name, turn):
    previous = f"{name}-{turn - 1}" if turn else None
    body = {"model": "gpt-4.1", "input": f"Question {turn} of {name}. " * 2000, "previous_response_id": previous}
    return guard.see(body, {"id": f"{name}-{turn}", "output": [{"role": "assistant", "content": "Yes."}]})

def hold_the_lock():
    with guard._monitor._exclusive():
        held.set(), forked.wait()

for name in range(40):
    see(name, 0)
held, forked = threading.Event(), threading.Event()
threading.Thread(target=hold_the_lock).start()
held.wait()
if not (child := os.fork()):
    signal.alarm(60)
    sys.exit([see("child", turn).call.number for turn in range(3)] != [1, 2, 3])
forked.set()
print(os.waitpid(child, 0)[1], [see(name, 1).step.previous.number for name in range(40)] == list(range(1, 41)))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_starts_afresh_and_leaves_its_parents_evidence_whole():
    done = subprocess.run([sys.executable, "-c", FORKING], capture_output=True, text=True, check=True)
    assert (done.stdout, "could not" in done.stderr) == ("0 True\n", False)
    assert len([json.loads(line) for line in Path("calls.jsonl").read_text().splitlines()]) == 83


def test_a_call_whose_body_cannot_be_read_is_logged_once(upstream, installed, caplog):
    installed(refuse=True)
    for path in ("files", "chat/completions", "chat/completions"):
        with suppress(httpx.HTTPError):
            httpx.post(f"{upstream.url}/v1/{path}", content=iter([json.dumps(chat(user("Hi"))).encode()]), verify=False)
    assert logged(caplog) == ["ctxaudit could not audit a call: its body is compressed or streamed"]

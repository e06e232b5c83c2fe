"""Time every offline command on awkward inputs, at a tenth of their size and at full size.

usage: python -m benchmarks.everywhere [INPUT...]

Each cell is the CPU time of the whole process at full size. In brackets is how many times longer the same job takes
through the Python API than it does on the tenth, which should be about ten at most.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.inputs import Writer, agent_run, message, request
from benchmarks.timing import CTXAUDIT, measure, print_table, seconds_of

CLAIM = "amount 154.7"
"""The inputs with invoices hold this at both sizes, so `why` does the same work on both."""
BUDGET = 100_000


def chat(messages, **fields):
    return {"model": "gpt-4.1", "messages": [*messages, message("user", "And what is left to do?")], **fields}


def turns(text, count, tokens):
    return [message("assistant" if n % 2 else "user", text(tokens)) for n in range(count)]


def huge_result(scale):
    call, result = Writer(1).step(1)
    return [chat([message("user", "List them."), call, {**result, "content": Writer(1).records(350_000 * scale)}])]


def claude_log(scale):
    """As Claude's clients send it, with a cache breakpoint that moves to the last block."""

    def convert(turn):
        if turn["role"] == "tool":
            return message(
                "user", [{"type": "tool_result", "tool_use_id": turn["tool_call_id"], "content": turn["content"]}]
            )
        calls = [
            {
                "type": "tool_use",
                "id": call["id"],
                "name": call["function"]["name"],
                "input": json.loads(call["function"]["arguments"]),
            }
            for call in turn.get("tool_calls", [])
        ]
        return message(turn["role"], [{"type": "text", "text": turn["content"]}, *calls])

    for seed in range(scale):
        for body in agent_run(100_000, 50, seed):
            system, *history = map(convert, body["messages"])
            history[-1]["content"][-1]["cache_control"] = {"type": "ephemeral"}
            yield {"model": "claude-sonnet-4-6", "max_tokens": 1024, "system": system["content"], "messages": history}


def spans(scale):
    for seed in range(10 * scale):
        for step, body in enumerate(agent_run(20_000, 20, seed)):
            values = {
                "openinference.span.kind": "LLM",
                "input.value": json.dumps(body),
                "llm.model_name": body["model"],
            }
            start = (1_790_000_000 + 100 * seed + 2 * step) * 10**9
            span = {
                "traceId": f"{seed + 1:032x}",
                "spanId": f"{1000 * seed + step + 1:016x}",
                "name": "ChatCompletion",
                "startTimeUnixNano": str(start),
                "endTimeUnixNano": str(start + 10**9),
                "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
            }
            yield {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


INPUTS = {
    "a million tokens": lambda scale: [request(100_000 * scale, calls=50 * scale)],
    "5,000 messages": lambda scale: [chat(turns(Writer(1).prose, 500 * scale, 30))],
    "500 tools": lambda scale: [chat([], tools=Writer(1).tools(50 * scale))],
    "Chinese, 500k tokens": lambda scale: [chat(turns(Writer(1).chinese, 100 * scale, 450))],
    "one 10 MB result": huge_result,
    "a Claude log, 100 MB": claude_log,
    "OTel spans, 100 MB": spans,
}
# For each command, its arguments after the file, and the same job in Python.
JOBS = {
    "label": ([], "ctxaudit.label(file)"),
    "show": ([], "ctxaudit.label(file).blocks()"),
    "check": (["--fail-on", "never"], "ctxaudit.check(file)"),
    "diff": (["{file}"], "ctxaudit.diff(file, file)"),
    "trim": (["--to", str(BUDGET)], "ctxaudit.trim(file, to={budget})"),
    "trace": ([], "ctxaudit.trace(file)"),
    "why": ([CLAIM], f"ctxaudit.why(file, {CLAIM!r})"),
    "facts": ([], "ctxaudit.fact_versions(file)"),
}


def row(name, folder):
    tenth, whole = Path(folder, "tenth.jsonl"), Path(folder, "whole.jsonl")
    for file, scale in ((tenth, 1), (whole, 10)):
        with file.open("w", encoding="utf-8") as out:
            out.writelines(json.dumps(record, ensure_ascii=False) + "\n" for record in INPUTS[name](scale))
    yield name
    for command, (arguments, code) in JOBS.items():
        cost = measure([*CTXAUDIT, command, whole, *(argument.format(file=whole) for argument in arguments)])
        growth = seconds_of(code.format(budget=BUDGET), whole) / seconds_of(code.format(budget=BUDGET // 10), tenth)
        yield f"{cost.seconds:.2f} ({growth:.0f}×)"


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        print_table(["Input", *JOBS], (list(row(name, scratch)) for name in sys.argv[1:] or INPUTS))

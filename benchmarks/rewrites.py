"""Time `ctxaudit trace` on an agent run whose requests do not simply grow.

usage: python -m benchmarks.rewrites [CALLS]
"""

import random
import sys
import tempfile
from pathlib import Path

from benchmarks.growth import write_lines
from benchmarks.inputs import Writer, agent_run, message
from benchmarks.timing import CTXAUDIT, measure, print_table

_MORE_TOOLS = Writer(5).tools(60)[6:]


def clock(number, messages, tools):
    now = f" It is 12:{number // 60 % 60:02}:{number % 60:02}."
    return [message("system", messages[0]["content"] + now), *messages[1:]], tools


def reminder(number, messages, tools):
    return [*messages, message("user", f"This is step {number}. Go on.")], tools


def other_tools(number, messages, tools):
    return messages, tools + random.Random(number).sample(_MORE_TOOLS, 5)


def cleared_results(number, messages, tools):
    old = [{**one, "content": "[cleared]"} if one["role"] == "tool" else one for one in messages[:-10]]
    return old + messages[-10:], tools


def sliding_window(number, messages, tools):
    return messages[:2] + messages[2:][-100:], tools


REWRITES = {
    "Nothing": lambda number, messages, tools: (messages, tools),
    "A clock in the system message": clock,
    "A closing reminder, which is not kept": reminder,
    "Five of the tools": other_tools,
    "All but the last five results are cleared": cleared_results,
    "Only the last 100 messages are kept": sliding_window,
}


def rewritten_run(rewrite, calls):
    for number, body in enumerate(agent_run(300 * calls, calls)):
        messages, tools = rewrite(number, body["messages"], body["tools"])
        yield {"conversation_id": "one", "request": {**body, "messages": messages, "tools": tools}}


def rows(calls):
    with tempfile.TemporaryDirectory() as folder:
        for name, rewrite in REWRITES.items():
            log = write_lines(Path(folder, "log.jsonl"), rewritten_run(rewrite, calls))
            yield name, f"{measure([*CTXAUDIT, 'trace', log, '--jobs', '1']).seconds:.1f}"


if __name__ == "__main__":
    print_table(["What changes on each call", "CPU s"], rows(int(sys.argv[1]) if sys.argv[1:] else 200))

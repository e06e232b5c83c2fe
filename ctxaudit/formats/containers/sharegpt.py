"""ShareGPT data sets, also with the tool calls and preference pairs that LLaMA-Factory adds."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context import Envelope, Location, format_path
from ctxaudit.context.values import Object, as_list, as_object, as_str, as_text, decoded, dig, first
from ctxaudit.formats.containers.common.entries import entries, inside
from ctxaudit.formats.containers.common.recognise import sharegpt_key
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_ASSISTANTS = ("gpt", "chatgpt", "bard", "bing", "bot", "model", "assistant")
_TOOL_CALLS = ("function_call", "function-call", "tool_call")
_TOOL_RESULTS = ("observation", "function", "function_response", "function-response", "tool", "tool_response")


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    for at, row in entries(documents, source):
        if key := sharegpt_key(row):
            yield from _calls(row, row[key], inside(at, key))
        elif row.get("conversations") != []:
            source.on_problem(source.error("a record that holds no conversation", at.line))


def _calls(row: Object, turns: list[Any], at: Location) -> Iterator[LogRecord]:
    """Yield a call for each answer. A conversation without any is one request."""
    chosen = [row["chosen"]] if isinstance(row.get("chosen"), dict) else []
    messages = list(_messages([*turns, *chosen]))
    preamble = {"system": first(row, "system", "system_prompt"), "tools": decoded(row.get("tools"))}
    preamble = {key: value for key, value in preamble.items() if value}
    # An export may start with an answer whose question was not kept.
    answers = [index for index, message in enumerate(messages) if index and message["role"] == "assistant"]
    for end in answers or [len(messages)]:
        # Data sets reuse their ids, so a conversation is known by its place.
        name = f"{at.file}:{at.line} {format_path(at.path)}"
        envelope = Envelope(at, model=as_str(row.get("model")), conversation_id=name, as_sent=False)
        reply = dialect("traced").reply(messages[end]) if answers else None
        yield LogRecord({**preamble, "messages": messages[:end]}, envelope, "traced", reply=reply)


def _messages(turns: list[Any]) -> Iterator[Object]:
    waiting: list[Object] = []
    for index, turn in enumerate(map(as_object, turns)):
        speaker, text = as_text(first(turn, "from", "role")).lower(), first(turn, "value", "content", "text")
        if speaker in _TOOL_CALLS and (calls := _tool_calls(text, index)):
            waiting = list(calls)
            yield {"role": "assistant", "content": calls}
        elif speaker in _TOOL_RESULTS:
            yield from _results(text, waiting)
            waiting = []
        else:
            role = "assistant" if speaker in _ASSISTANTS + _TOOL_CALLS else "system" if speaker == "system" else "user"
            # A turn in OpenAI's form keeps its other fields, such as `tool_calls`.
            yield {**(turn if "role" in turn else {}), "role": role, "content": text}


def _tool_calls(text: Any, turn: int) -> list[Object]:
    """Return the calls in a turn, which holds the JSON of one or of a list. They are stored without ids."""
    calls = as_list(given := decoded(text)) or [given]
    if not all(dig(call, "name") for call in calls):
        return []
    return [{**call, "type": "tool_call", "id": f"call_{turn}_{index}"} for index, call in enumerate(calls)]


def _results(text: Any, calls: list[Object]) -> Iterator[Object]:
    if not calls:
        yield {"role": "user", "content": [{"type": "observation", "content": as_text(text)}]}
    # One turn answers all the calls before it. Unless it has a member for each, the first gets the whole text.
    members = as_list(decoded(text))
    results = members if len(members) == len(calls) > 1 else [text]
    for index, call in enumerate(calls):
        yield {"role": "tool", "tool_call_id": call["id"], "content": as_text(dig(results, index))}

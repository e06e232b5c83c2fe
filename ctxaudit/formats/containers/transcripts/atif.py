"""The Agent Trajectory Interchange Format, in which one step holds a response and the results that it led to."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import Object, as_list, as_object, as_objects, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import by_time, entries, entries_under
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.containers.transcripts.core import Transcript
from ctxaudit.formats.documents import Document
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

_IDS = ("trajectory_id", "session_id")
# Some file systems raise an error when asked about a longer name.
_LONGEST_NAME = 200


def read(documents: Iterable[Document], source: InputFile) -> Iterator[LogRecord]:
    for at, trajectory in entries(documents, source):
        source.companions += _companions(trajectory, source.path.parent) if source.path else ()
        transcript = Transcript(source, "atif", "an ATIF trajectory", "atif")
        _add(transcript, trajectory, at, as_str(trajectory.get("session_id")), None)
        yield from by_time(transcript.records() if transcript.responses else ())


def _companions(trajectory: Object, folder: Path) -> Iterator[Path]:
    """Yield the files that a trajectory refers to. A reference that leads out of its folder is not followed."""
    names = [dig(reference, "trajectory_path") for _, reference in _references(trajectory)]
    for name in map(as_text, [*names, dig(trajectory, "continued_trajectory_ref")]):
        file = folder / name.replace("\0", "")[:_LONGEST_NAME]
        if file.is_file() and file.resolve().is_relative_to(folder.resolve()):
            yield file


def _add(transcript: Transcript, trajectory: Object, at: Location, run: str | None, parent_id: str | None) -> None:
    agent, name = as_object(trajectory.get("agent")), as_str(first(trajectory, *_IDS))
    thread = transcript.thread(conversation_id=name, trace_id=run, parent_id=parent_id, agent=as_str(agent.get("name")))
    thread.envelope.harness, thread.envelope.harness_version = thread.envelope.agent, as_str(agent.get("version"))
    thread.preamble = {"tools": as_list(agent.get("tool_definitions"))}
    embedded = _embedded(trajectory, at)
    for index, (place, step) in enumerate(entries_under(trajectory, at, "steps")):
        if dig(step, "extra", "context_management", "boundary") == "replace":
            thread.restart(item for item in thread.messages()[:1] if item["role"] == "system")
        observation = _observation(step)
        answered = [part.get("id") for part in observation["content"]]
        message = _message(step, answered, is_first=thread.tip.before is None)
        if message["role"] == "system" and message["content"]:
            thread.unlogged = DEFINITIONS
        if message["role"] == "assistant" and not step.get("is_copied_context") and step.get("llm_call_count") != 0:
            thread.envelope.model = as_str(step.get("model_name") or agent.get("model_name"))
            body, call_id = {**message, "usage": step.get("metrics")}, f"{name}/{step.get('step_id', index)}"
            thread.begin(place, body, step.get("timestamp"), call_id)
        for call in map(as_text, answered):
            for inner_at, inner in embedded.pop(call, ()):
                _add(transcript, inner, inner_at, run, call)
        for item in (message, observation):
            thread.say(item["role"], item["content"], item["timestamp"])
    for starter, started in embedded.items():
        for inner_at, inner in started:
            _add(transcript, inner, inner_at, run, starter)


def _embedded(trajectory: Object, at: Location) -> dict[str | None, list[tuple[Location, Object]]]:
    """Return the trajectories of the sub-agents inside a trajectory, by the tool call that started each."""
    starters = {as_text(first(ref, *_IDS)): call for call, ref in _references(trajectory)}
    found: dict[str | None, list[tuple[Location, Object]]] = {}
    for place, inner in entries_under(trajectory, at, "subagent_trajectories"):
        found.setdefault(starters.get(as_text(first(inner, *_IDS))), []).append((place, inner))
    return found


def _message(step: Object, answered: list[Any], *, is_first: bool) -> Object:
    content, source = step.get("message"), step.get("source")
    parts = list(content) if isinstance(content, list) else [content] if content else []
    if source == "agent":
        # Some agents list as calls the commands that they found in the text, which get no result.
        calls = [
            {**call, "type": "tool_call", "hosted": call.get("tool_call_id") not in answered}
            for call in as_objects(step.get("tool_calls"))
        ]
        role, parts = "assistant", parts + calls
    elif source == "system" and not is_first:
        role, parts = "user", [{"type": "hint", "content": part} for part in parts]
    else:
        role = "system" if source == "system" else "user"
    return {"role": role, "content": parts, "timestamp": step.get("timestamp")}


def _observation(step: Object) -> Object:
    """Return a step's results as one message. Those without an id answer its calls in order, if there are as many."""
    results = as_objects(dig(step, "observation", "results"))
    calls = [dig(call, "tool_call_id") for call in as_list(step.get("tool_calls"))]
    parts = []
    for index, result in enumerate(results):
        if call := result.get("source_call_id") or (calls[index] if len(calls) == len(results) else None):
            parts.append({"type": "tool_result", "id": call, "content": result.get("content")})
        elif result.get("content"):
            parts.append({"type": "observation", "content": result["content"]})
    return {"role": "user", "content": parts, "timestamp": step.get("timestamp")}


def _references(trajectory: Any) -> Iterator[tuple[str | None, Object]]:
    for step in as_list(dig(trajectory, "steps")):
        for result in as_list(dig(step, "observation", "results")):
            for reference in as_list(dig(result, "subagent_trajectory_ref")):
                yield as_str(result.get("source_call_id")), as_object(reference)

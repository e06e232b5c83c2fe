"""OpenHands' events: those of its SDK, which have a `kind`, and the earlier actions and observations."""

import re
from typing import Any

from ctxaudit.context import Location
from ctxaudit.context.values import (
    Object,
    as_count,
    as_list,
    as_object,
    as_objects,
    as_str,
    as_text,
    decoded,
    dig,
    first,
)
from ctxaudit.formats.containers.common.entries import Entries, inside
from ctxaudit.formats.containers.common.unlogged import DEFINITIONS
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import (
    AgentHistory,
    LoggedResponse,
    Transcript,
    message,
    transcript_reader,
)

_NOT_SENT = re.compile(
    r"ConversationStateUpdateEvent|ConversationErrorEvent|CondensationRequest|PauseEvent|InterruptEvent|TokenEvent"
    r"|LLMCompletionLogEvent|StreamingDeltaEvent|HookExecutionEvent|SecurityAnalysisEvent"
    r"|null|recall|change_agent_state|agent_state_changed|condensation_request"
)
_SDK_RESULTS = ("ObservationEvent", "UserRejectObservation", "AgentErrorEvent")


class _Conversation:
    """Adds events to a history. Each message has the id of its first event, as a condensation removes by id."""

    def __init__(self, thread: AgentHistory) -> None:
        self.thread = thread
        self.responses: dict[str, LoggedResponse] = {}
        self._call_ids: dict[str, Any] = {}
        """The id of the tool call that each action stands for."""

    def add(self, at: Location, event: Object) -> None:
        if "kind" in event:
            self._sdk_event(at, event, as_text(event["kind"]))
        elif isinstance(event.get("observation"), str):
            self._observation(event, event["observation"])
        else:
            self._action(at, event, as_text(event.get("action")), as_object(event.get("args")))

    def _sdk_event(self, at: Location, event: Object, kind: str) -> None:
        if kind == "SystemPromptEvent":
            self._system([event.get("system_prompt"), event.get("dynamic_context")], event.get("tools"))
        elif kind == "MessageEvent" and event.get("source") == "agent":
            self._respond(at, event, event.get("llm_response_id"), _content(dig(event, "llm_message", "content")))
        elif kind == "MessageEvent":
            self._say(event, _content(dig(event, "llm_message", "content")) + self._skills(event))
        elif kind == "ActionEvent":
            call = as_object(dig(event, "tool_call", "function") or event.get("tool_call"))
            content = as_list(event.get("thinking_blocks")) + _content(event.get("thought"))
            arguments = call.get("arguments") or event.get("action")
            content.append(self._call(event, event.get("tool_call_id"), event.get("tool_name"), arguments))
            self._respond(at, event, event.get("llm_response_id"), content)
        elif kind in _SDK_RESULTS:
            seen = as_object(event.get("observation"))
            output = _content(first(seen, "content", "output")) or first(event, "rejection_reason", "error") or seen
            failed = kind != "ObservationEvent" or seen.get("is_error") is True
            call_id = event.get("tool_call_id") or self._call_ids.get(as_text(event.get("action_id")))
            self._say(event, [parts.tool_result(call_id, output, failed=failed), *self._skills(event)])
        elif kind == "Condensation":
            self._condense(event)
        elif not _NOT_SENT.fullmatch(kind):
            self.thread.unknown(kind, event)
        elif kind == "ConversationStateUpdateEvent":
            self.add_usage(dig(event, "value", "stats") or event.get("value"))

    def _action(self, at: Location, event: Object, kind: str, given: Object) -> None:
        response = as_object(dig(event, "tool_call_metadata", "model_response"))
        if kind == "system":
            self._system(parts.text(given.get("content")), given.get("tools"))
            self.thread.envelope.harness_version = as_str(given.get("openhands_version"))
        elif kind == "condensation":
            self._condense(given)
        elif _NOT_SENT.fullmatch(kind):
            return
        elif not kind:
            self.thread.unknown(None, event)
        elif event.get("source") == "user":
            images = [parts.media("image", url=url) for url in as_list(given.get("image_urls"))]
            self._say(event, parts.text(first(given, "content", "command") or event.get("message")) + images)
        elif answer := as_object(dig(response, "choices", 0, "message")):
            self._call_ids[as_text(event.get("id"))] = dig(event, "tool_call_metadata", "tool_call_id")
            if as_text(response.get("id")) not in self.responses:
                requested = as_objects(answer.get("tool_calls"))
                calls = [{**call, "type": "tool_call", "hosted": kind == "finish"} for call in requested]
                self.thread.use_model(response.get("model"))
                self._respond(
                    at, event, response.get("id"), parts.text(answer.get("content")) + calls, response.get("usage")
                )
        elif kind in ("message", "finish"):
            self._respond(at, event, None, parts.text(first(given, "content", "final_thought") or event.get("message")))
        else:
            arguments = {key: value for key, value in given.items() if value and key != "thought"}
            self._respond(
                at, event, None, [*parts.text(given.get("thought")), self._call(event, None, kind, arguments)]
            )

    def _observation(self, event: Object, kind: str) -> None:
        call_id = dig(event, "tool_call_metadata", "tool_call_id") or self._call_ids.get(as_text(event.get("cause")))
        if kind == "recall":
            named, extras = self.thread.transcript.named, as_object(event.get("extras"))
            texts = [named(extras.get("repo_instructions"), "memory file", "repository")]
            skills = as_objects(extras.get("microagent_knowledge"))
            texts += [named(skill.get("content"), "skill", skill.get("name")) for skill in skills]
            self._say(event, parts.hint(list(filter(None, texts))))
        elif call_id:
            self._say(event, [parts.tool_result(call_id, event.get("content"), failed=kind == "error")])
        elif not _NOT_SENT.fullmatch(kind):
            self._say(event, parts.observation(event.get("content")))

    def _system(self, prompt: list[Any], tools: Any) -> None:
        # The SDK logs a tool's description, but of its parameters only the name of a class.
        tools = [{**tool, "name": first(tool, "name", "title")} for tool in as_objects(tools)]
        self.thread.preamble, self.thread.unlogged = {"system": _content(prompt), "tools": tools}, DEFINITIONS

    def _skills(self, event: Object) -> list[Object]:
        added = _content(event.get("extended_content"))
        names = ", ".join(map(as_text, as_list(event.get("activated_skills"))))
        for part in added if names else ():
            self.thread.transcript.named(dig(part, "text"), "skill", names)
        return parts.hint(added)

    def _say(self, event: Object, content: list[Any]) -> None:
        self.thread.say("user", content, event.get("timestamp"), as_str(event.get("id")))

    def _call(self, event: Object, call_id: Any, name: Any, arguments: Any) -> Object:
        self._call_ids[as_text(event.get("id"))] = call_id = call_id or f"call_{event.get('id')}"
        return parts.tool_call(call_id, name, arguments)

    def _respond(self, at: Location, event: Object, response_id: Any, content: list[Any], usage: Any = None) -> None:
        """Add a response. Each of its parallel calls is an event of its own."""
        if (name := as_text(response_id)) in self.responses:
            self.responses[name].body["content"] += content
            return
        response = self.thread.begin(at, {"content": content, "usage": usage}, event.get("timestamp"), response_id)
        self.thread.append(message("assistant", content, event.get("timestamp"), as_str(event.get("id"))))
        if name:
            self.responses[name] = response

    def _condense(self, event: Object) -> None:
        listed = set(map(as_text, as_list(event.get("forgotten_event_ids"))))
        start, end = (as_count(event.get(f"forgotten_events_{edge}_id")) for edge in ("start", "end"))

        def is_kept(item: Object) -> bool:
            number = as_count(item.get("id"))
            in_range = start is not None and end is not None and number is not None and start <= number <= end
            return not (in_range or item.get("id") in listed or item.get("id") == "summary")

        history = self.thread.messages()
        gap = next((index for index, item in enumerate(history) if not is_kept(item)), len(history))
        summary = [message("user", parts.text(event["summary"]), name="summary")] if event.get("summary") else []
        self.thread.restart([*history[:gap], *summary, *filter(is_kept, history[gap:])])

    def add_usage(self, stats: Any) -> None:
        """Give each response its usage and model from the conversation's statistics."""
        for metrics in as_object(dig(stats, "usage_to_metrics")).values():
            for usage in as_list(dig(metrics, "token_usages")):
                if response := self.responses.get(as_text(dig(usage, "response_id"))):
                    response.body["usage"], response.envelope.model = usage, as_str(usage.get("model"))


@transcript_reader("openhands", "an OpenHands conversation")
def read(entries: Entries, transcript: Transcript) -> None:
    loose = _Conversation(transcript.thread(conversation_id=transcript.source.name))
    events = 0
    for at, entry in entries:
        if "history" in entry or "agent" in entry:
            _add_run(transcript, at, entry)
        else:
            loose.add(at, entry)
            events += 1
    if events == 1:
        raise transcript.source.error(
            "one event of an OpenHands conversation; give its `base_state.json`, or all its events"
        )


def _add_run(transcript: Transcript, at: Location, run: Object) -> None:
    """Add an evaluation's row, which has its events as `history`, or a saved state, which has them in a folder."""
    name = as_str(first(run, "id", "instance_id")) or str(at)
    conversation = _Conversation(
        transcript.thread(conversation_id=name, project=as_str(dig(run, "workspace", "working_dir")))
    )
    conversation.thread.use_model(dig(run, "agent", "llm", "model") or dig(run, "metadata", "llm_config", "model"))
    for index, events in enumerate(as_list(run.get("history"))):
        # The first evaluations paired each action with its observation.
        for event in events if isinstance(events, list) else [events]:
            conversation.add(inside(at, "history", index), as_object(event))
    path = transcript.source.path
    for file in sorted((path.parent / "events").glob("event-*.json")) if path and "agent" in run else ():
        if event := as_object(decoded(file.read_text("utf-8-sig", "replace"))):
            conversation.add(at, event)
        else:
            transcript.source.on_problem(transcript.source.error(f"events/{file.name} is not a JSON object"))
    conversation.add_usage(run.get("stats") or {"usage_to_metrics": {"agent": run.get("metrics")}})


def _content(content: Any) -> list[Any]:
    """Return the SDK's text and images as parts."""
    found: list[Any] = []
    for part in filter(None, parts.text(content)):
        urls = as_list(dig(part, "image_urls"))
        found += [parts.media("image", url=url) for url in urls] or parts.text(dig(part, "text"))
    return found

"""The event logs of GitHub Copilot's command line and SDK. Sub-agents write to the same log as their parent."""

import re
from typing import Any

from ctxaudit.context import Location, Section
from ctxaudit.context.values import Object, as_count, as_object, as_objects, as_str, as_text, dig, first
from ctxaudit.formats.containers.common.entries import Entries
from ctxaudit.formats.containers.transcripts import parts
from ctxaudit.formats.containers.transcripts.core import (
    AgentHistory,
    HistoryNode,
    LoggedResponse,
    Transcript,
    message,
    transcript_reader,
)

# These events report on the session, or repeat what another event holds in full.
_NOT_SENT = re.compile(
    r"(?:session|assistant|tool|hook|subagent|permission|model|mcp|mcp_app|ide|ui|command|commands|workflow|sampling"
    r"|elicitation|user_input|external_tool|exit_plan_mode|auto_mode_\w+|pending_messages|capabilities)\.|abort$"
)

_CONTENT_NOT_SENT = ("assistant.reasoning", "assistant.fusion_phase_completed", "elicitation.completed")


class _Session:
    def __init__(self, transcript: Transcript, start: Object) -> None:
        self._main = transcript.thread(
            conversation_id=as_str(start.get("sessionId")),
            model=as_str(start.get("selectedModel")),
            harness_version=as_str(start.get("copilotVersion")),
            project=as_str(dig(start, "context", "cwd")),
        )
        self._subagents: dict[str, AgentHistory] = {}
        self._before: dict[str, HistoryNode] = {}
        self._latest: dict[AgentHistory, LoggedResponse] = {}
        self._early_usage: dict[AgentHistory, Object] = {}

    def add(self, at: Location, event: Object) -> None:
        kind, data, time = as_text(event.get("type")), as_object(event.get("data")), event.get("timestamp")
        self._before[as_text(event.get("id"))] = self._main.tip
        if kind == "subagent.started":
            self._start_subagent(event, data)
            return
        agent = as_str(data.get("parentToolCallId") or event.get("agentId"))
        thread = self._subagent(agent) if agent else self._main
        if kind == "user.message":
            thread.say("user", _user_parts(data), time)
        elif kind == "assistant.message":
            self._respond(at, thread, data, time)
        elif kind == "assistant.usage":
            self._usage(thread, data)
        elif kind == "tool.execution_complete":
            self._result(thread, data, time)
        elif kind == "system.message":
            thread.preamble, thread.unlogged = {"system": data.get("content")}, thread.unlogged - {Section.SYSTEM}
        elif kind == "skill.invoked":
            skill = thread.transcript.named(data.get("content"), "skill", data.get("name"))
            thread.say("user", parts.hint(skill), time)
        elif kind in ("system.notification", "instruction.update", "session.mode_notice_delivered"):
            thread.say("user", parts.hint(data.get("content")), time)
        elif not _NOT_SENT.match(kind) or (data.get("content") and kind not in _CONTENT_NOT_SENT):
            thread.unknown(kind, data or event)
        elif kind.startswith("session."):
            self._change(thread, kind.removeprefix("session."), data)

    def _subagent(self, name: str) -> AgentHistory:
        if name not in self._subagents:
            main = self._main.envelope
            self._subagents[name] = self._main.transcript.thread(
                conversation_id=f"{main.conversation_id}/{name}",
                trace_id=main.trace_id,
                parent_id=name,
                model=main.model,
                harness_version=main.harness_version,
                project=main.project,
            )
        return self._subagents[name]

    def _start_subagent(self, event: Object, data: Object) -> None:
        thread = self._subagent(as_text(data.get("toolCallId")))
        thread.envelope.agent = as_str(data.get("agentName"))
        self._subagents[as_text(event.get("agentId"))] = thread

    def _respond(self, at: Location, thread: AgentHistory, data: Object, time: Any) -> None:
        content = parts.thinking(data.get("reasoningText")) + parts.text(data.get("content"))
        for call in as_objects(data.get("toolRequests")):
            content.append(parts.tool_call(call.get("toolCallId"), call.get("name"), call.get("arguments")))
        usage = parts.usage(None, data.get("outputTokens"))
        # One response may be split into several messages.
        if as_count(data.get("chunkIndex")) and thread in self._latest:
            body = self._latest[thread].body
            body["content"] += content
            body["usage"] = {**usage, **body["usage"]}
            return
        thread.use_model(data.get("model"))
        # Some versions do not log the task that a sub-agent was given.
        thread.tip.whole &= thread.tip.before is not None or thread is self._main
        usage = self._early_usage.pop(thread, usage)
        self._latest[thread] = thread.respond(at, content, time, data.get("messageId"), usage)
        self._latest[thread].body["call"] = data.get("apiCallId")

    def _usage(self, thread: AgentHistory, data: Object) -> None:
        counts = map(data.get, ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens"))
        usage, latest = parts.usage_of_total(*counts), self._latest.get(thread)
        if latest and data.get("apiCallId") and latest.body["call"] == data["apiCallId"]:
            latest.body["usage"] = usage
        else:
            self._early_usage[thread] = usage
            thread.use_model(data.get("model"))

    def _result(self, thread: AgentHistory, data: Object, time: Any) -> None:
        output = dig(data, "result", "content") or dig(data, "error", "message") or ""
        result = parts.tool_result(data.get("toolCallId"), output, failed=data.get("success") is False)
        thread.say("user", parts.observation(output) if data.get("isUserRequested") else [result], time)
        # Early versions name the model only here.
        if (latest := self._latest.get(thread)) and not latest.envelope.model:
            thread.use_model(data.get("model"))
            latest.envelope.model = thread.envelope.model

    def _change(self, thread: AgentHistory, kind: str, data: Object) -> None:
        if kind in ("model_change", "resume", "auto_mode_resolved"):
            thread.use_model(first(data, "newModel", "selectedModel", "chosenModel"))
        elif kind == "compaction_complete" and data.get("success"):
            thread.restart([message("user", parts.text(data.get("summaryContent")))])
            # The log does not say which of the earlier messages were kept beside the summary.
            thread.tip.whole = False
        elif kind == "truncation" and (removed := as_count(data.get("messagesRemovedDuringTruncation"))):
            thread.restart(thread.messages()[removed:])
            thread.tip.whole = False
        elif kind == "context_cleared":
            thread.restart()
        elif kind == "snapshot_rewind":
            thread.tip = self._before.get(as_text(data.get("upToEventId")), thread.tip)


@transcript_reader("copilot-cli", "a Copilot CLI session")
def read(entries: Entries, transcript: Transcript) -> None:
    session = _Session(transcript, {})
    for at, event in entries:
        if event.get("type") == "session.start":
            session = _Session(transcript, as_object(event.get("data")))
        else:
            session.add(at, event)


def _user_parts(data: Object) -> list[Any]:
    files = [file for file in as_objects(data.get("attachments")) if file.get("type") == "blob"]
    content = parts.text(data.get("transformedContent") or data.get("content"))
    return content + [parts.media(file.get("mimeType"), data=file.get("data")) for file in files]

"""Finding the agents whose conversations used to start with a system prompt, and now start without one.

No single call shows this, and the calls before and after may lie in different files. So each log notes how its
conversations start, and the notes of all logs are judged together.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from math import exp, lgamma
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from ctxaudit.audit.trace.causes import FindingCause, RankedFinding
from ctxaudit.audit.trace.prompts import system_prompt
from ctxaudit.context import Role, Severity
from ctxaudit.context.fingerprint import short_hash
from ctxaudit.context.wording import excerpt, plural
from ctxaudit.rules import AuditedCall

RULE = "system-dropped"
_FEWEST_STARTS = 3
_LEAST_RISE = 10
"""Starts without a prompt have to become this many times as common."""
_NEARLY_ALL = 0.9
_UNLIKELY, _BEYOND_DOUBT = 0.05, 0.001
"""The p-values below which a loss is a warning, and an error."""
_OPENING = 80


class _AgentKey(NamedTuple):
    """What identifies an agent: its name if it has one, and its tools or else its model."""

    name: str | None
    tools: str
    model: str | None
    untimed_log: str | None
    """Calls with no time have an order only within their own log."""


class _Start(Struct, gc=False):
    """The first call of a conversation."""

    time: datetime | None
    order: int
    """Its place among the starts of its log."""
    source: str
    call: int
    prompt_tokens: int
    calls: int = 0
    """The calls of the period that the conversation has made without a prompt."""
    opening: str = ""
    """How its first message begins, if it has no prompt."""


class _WithoutPrompt(Struct):
    """Where the start of a conversation is noted, for as long as that conversation has had no prompt."""

    place: tuple[_AgentKey, int] | None = None


class ConversationStarts(Struct):
    by_agent: dict[_AgentKey, list[_Start]] = {}
    openings: dict[_AgentKey, str] = {}
    """How each agent's first prompt begins."""
    count: int = 0

    def note(self, audited: AuditedCall, log: str, *, is_counted: bool) -> None:
        """Take in a call. Those outside the period count as evidence of what the agent used to send."""
        call, envelope, lacking = audited.request, audited.request.envelope, audited.step.state(_WithoutPrompt)
        if audited.step.previous and not lacking.place:
            return
        if (prompt := system_prompt(call)) is None or envelope.template:
            lacking.place = None
            return
        has_prompt = bool(prompt) or any(one.role is Role.SYSTEM and one.text.strip() for one in call.messages[1:])
        if not audited.step.previous:
            agent = _agent_key(audited, log)
            start = _Start(envelope.timestamp, self.count, call.envelope.origin.file, call.number, 0)
            if has_prompt:
                start.prompt_tokens = max(1, sum(map(audited.count.meter.tokens, prompt)))
            if prompt:
                self.openings.setdefault(agent, prompt[0].text.strip()[:_OPENING])
            elif call.messages:
                start.opening = call.messages[0].text.strip()[:_OPENING]
            starts = self.by_agent.setdefault(agent, [])
            lacking.place = agent, len(starts)
            starts.append(start)
            self.count += 1
        if has_prompt:
            lacking.place = None
        elif lacking.place and is_counted:
            agent, index = lacking.place
            self.by_agent[agent][index].calls += 1

    def add(self, other: "ConversationStarts") -> None:
        self.openings = other.openings | self.openings
        for agent, starts in other.by_agent.items():
            self.by_agent.setdefault(agent, []).extend(starts)

    def add_earlier(self, earlier: "ConversationStarts") -> None:
        """Take the starts of an earlier period as evidence. They count towards no finding."""
        own = {(start.source, start.call) for starts in self.by_agent.values() for start in starts}
        untimed_logs = dict.fromkeys(agent.untimed_log for agent in self.by_agent if agent.untimed_log)
        for agent, starts in earlier.by_agent.items():
            evidence = [replace(start, order=-1, calls=0) for start in starts if (start.source, start.call) not in own]
            for log in untimed_logs if agent.untimed_log else [None]:
                same = agent._replace(untimed_log=log)
                self.by_agent.setdefault(same, []).extend(evidence)
                self.openings[same] = earlier.openings.get(agent) or self.openings.get(same, "")

    def causes(self) -> Iterator[FindingCause]:
        """Yield a cause for each agent that lost its prompt. A prompt that moved into a user's turn is not lost."""
        kinds: dict[_AgentKey, list[_AgentKey]] = {}
        for agent in self.by_agent:
            kinds.setdefault(agent._replace(tools="", model=None) if agent.name else agent, []).append(agent)
        for agents in kinds.values():
            # Side calls under the same name may never have had a prompt. So where some calls still have one, each
            # kind of call is judged by itself.
            if len(agents) > 1 and (cause := self._loss(agents, must_be_complete=True)):
                yield cause
            else:
                yield from filter(None, (self._loss([agent]) for agent in agents))

    def _loss(self, agents: Sequence[_AgentKey], *, must_be_complete: bool = False) -> FindingCause | None:
        openings = tuple(filter(None, map(self.openings.get, agents)))
        starts = [start for agent in agents for start in self.by_agent[agent] if not start.opening.startswith(openings)]
        starts.sort(key=lambda start: (start.time.timestamp(), 0) if start.time else (0, start.order))
        # A prompt that came back does not make the loss less certain.
        while starts and starts[-1].prompt_tokens:
            starts.pop()
        if not (loss := _likeliest_loss(starts)):
            return None
        chance, place = loss
        lost = sum(not start.prompt_tokens for start in starts[place:])
        is_complete = lost >= _NEARLY_ALL * (len(starts) - place)
        is_certain = bool(agents[0].name or agents[0].tools) and chance <= _BEYOND_DOUBT and lost >= _FEWEST_STARTS
        if chance > _UNLIKELY or not (is_complete or (is_certain and not must_be_complete)):
            return None
        return _cause(
            agents[0].name, starts[:place], starts[place:], Severity.ERROR if is_certain else Severity.WARNING
        )


def _agent_key(audited: AuditedCall, log: str) -> _AgentKey:
    call, envelope = audited.request, audited.request.envelope
    name, untimed_log = envelope.agent or envelope.harness, None if envelope.timestamp else log
    tools = short_hash(*sorted(tool.name or "" for tool in call.tools)) if call.tools else ""
    return _AgentKey(name, tools, None if tools else call.model, untimed_log)


def _likeliest_loss(starts: Sequence[_Start]) -> tuple[float, int] | None:
    """Return the p-value and the index of the start at which the prompt most clearly disappears, if there is one."""
    bare = [place for place, start in enumerate(starts) if not start.prompt_tokens]
    splits = []
    for bare_before, before in enumerate(bare):
        lost, after = len(bare) - bare_before, len(starts) - before
        if before >= _FEWEST_STARTS and lost / after >= _LEAST_RISE * bare_before / before:
            ways = _log_choices(before, bare_before) + _log_choices(after, lost)
            splits.append((ways - _log_choices(len(starts), len(bare)), before))
    if not splits:
        return None
    log_chance, place = min(splits)
    return exp(log_chance), place


def _log_choices(count: int, chosen: int) -> float:
    return lgamma(count + 1) - lgamma(chosen + 1) - lgamma(count - chosen + 1)


def _cause(name: str | None, before: list[_Start], after: list[_Start], severity: Severity) -> FindingCause | None:
    """Return the loss as a cause, or None if none of its calls lies in the period."""
    if not (counted := [start for start in after if start.calls]):
        return None
    had, calls = [start for start in before if start.prompt_tokens], sum(start.calls for start in counted)
    whose = f"`{excerpt(name)}`" if name else "An agent"
    title, tokens = f"{whose} now starts without its system prompt", calls * had[-1].prompt_tokens
    message = f"{title}, which {plural(len(had), 'earlier conversation')} had."
    fix = "look at the release of that time, and send the prompt with every call"
    example = RankedFinding(RULE, severity, counted[0].source, counted[0].call, "", message, "", fix, "", calls, tokens)
    return FindingCause(RULE, severity, title, example, counted[0].time, False, len(counted), calls, tokens)

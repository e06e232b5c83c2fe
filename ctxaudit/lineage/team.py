"""Grouping the calls of a log into agents and runs, one call at a time."""

from collections import deque
from collections.abc import Hashable
from datetime import timedelta
from functools import partial

from msgspec import Struct

from ctxaudit.context import Block, Call, Envelope, Message, Role, ToolCall, ToolResult
from ctxaudit.flow.step import Step
from ctxaudit.lineage.run_store import RunStore
from ctxaudit.lineage.runs import Agent, Handover, Reading, TeamRun, Turn

_SEARCHED_TURNS = 64
"""Hand-overs are looked for in this many recent turns of the run, and as many of the whole log."""
_LARGEST_CLOCK = 500
_OVERHEAD_BYTES = 600
_TASK_CHARS = 1000
_LONGEST_PAUSE = timedelta(minutes=2)


class Team:
    """Follows the calls of one log and of its sub-agents' transcripts, in order.

    With `thorough`, every run stays in memory with all its replies, and every conversation counts as an agent.
    """

    def __init__(self, *, thorough: bool = False) -> None:
        self.runs = RunStore()
        self._thorough = thorough
        self._tick = 0
        self._recent: deque[Turn] = deque(maxlen=_SEARCHED_TURNS)
        self._first_names: set[str] = set()
        """Up to two agents' names. With fewer, the log is not yet known to have several agents."""
        self._last: Envelope | None = None

    def follow(self, call: Call, step: Step, transcript: str | None = None) -> Agent | None:
        """Return the call's agent, or None if the call has no agent, trace or parent id.

        Do not keep the agent beyond this call: its run may move to disk, and come back as a copy.
        `transcript` is the file of a sub-agent, whose conversations are named apart from the log's.
        """
        envelope = call.envelope
        if not (envelope.agent or envelope.trace_id or envelope.parent_id or self._thorough):
            return None
        self._tick += 1
        self.runs.advance(self._tick, idle_before=0 if self._thorough else self._tick - _SEARCHED_TURNS)
        agent = self._agent(call, step, transcript)
        agent.received = ()
        if agent.run.is_team or len(self._first_names) > 1 or envelope.parent_id or self._thorough:
            self._note_handovers(agent, call, step)
        if agent.latest is None and not agent.received and self._continues_last_run(envelope):
            self.runs.join(self._recent[-1].agent.run, agent.run)
        self._note_readings(agent, call, step)
        self._note_turn(agent, call)
        self._last = envelope
        step.state(_Followed).latest = call.number, self, agent
        return agent

    def _agent(self, call: Call, step: Step, transcript: str | None) -> Agent:
        envelope = call.envelope
        own = transcript, step.conversation, envelope.agent
        key = envelope.trace_id or ((envelope.conversation_id, envelope.user) if envelope.conversation_id else own)
        run = self.runs.get(key) or self.runs.add(TeamRun(self._tick, envelope.trace_id, envelope.user, {key}))
        if own in run.agents:
            return run.agents[own]
        identity = _identity(call, transcript) if envelope.agent or envelope.trace_id else own
        if run.agents and identity != next(iter(run.agents.values())).identity:
            self.runs.join(run, run)
            run.is_closed = len(run.keys) == 1
        agent = run.agents[own] = Agent(
            envelope.agent, step.conversation, envelope.origin.file, identity, run, self._tick, envelope.as_sent
        )
        if not call.reply and call.current_turn:
            agent.task = call.current_turn.text[:_TASK_CHARS]
        if envelope.agent and len(self._first_names) < 2:
            self._first_names.add(envelope.agent)
        run.size += _OVERHEAD_BYTES + len(agent.task)
        return agent

    def _continues_last_run(self, now: Envelope) -> bool:
        """Whether a new agent without ids joins the last run. It does, unless its name repeats or time has passed."""
        last = self._last
        if last is None or any(not it.agent or it.trace_id or it.conversation_id for it in (last, now)):
            return False
        paused = last.timestamp and now.timestamp and abs(now.timestamp - last.timestamp) > _LONGEST_PAUSE
        names = (agent.name for agent in self._recent[-1].agent.run.agents.values())
        return not paused and last.user == now.user and now.agent not in names

    def _note_handovers(self, agent: Agent, call: Call, step: Step) -> None:
        from ctxaudit.lineage import handovers

        received: list[Handover] = []
        parent_id, turn_by_id = call.envelope.parent_id, partial(self.runs.turn, agent.run)
        if parent_id and parent_id != agent.parent_id:
            agent.parent_id = parent_id
            if (parent := turn_by_id(parent_id)) and parent.agent is not agent:
                received.append(_mark_delegated(handovers.started_by(parent_id, parent, agent, step.added)))
        turns = self._possible_senders(agent)
        for message in step.added if turns or agent.delegated else ():
            if not is_own_reply(message, agent, step):
                for found in handovers.handed_over(message, agent, turns, turn_by_id):
                    if not (received and found.said and found.said is received[0].said):
                        received.append(_mark_delegated(found))
        if not received and (agent.latest is None or any(message.by_person for message in step.added)):
            received += map(_mark_delegated, handovers.addressed(agent, turns, step.added))
        for handover in received:
            self._pass_on(handover)
        agent.received = received

    def _possible_senders(self, agent: Agent) -> list[Turn]:
        """Return the recent turns that may have reached an agent: its own run's first, and the latest first."""
        run = agent.run
        turns = [turn for turn in reversed(run.turns) if turn.agent.identity != agent.identity]
        if not run.is_closed and (agent.name or self._thorough):
            for turn in reversed(self._recent):
                other = turn.agent.run
                apart = other is run or other.is_closed or (run.user and other.user and run.user != other.user)
                if not apart and turn.agent.identity != agent.identity and (turn.agent.name or not agent.name):
                    turns.append(turn)
        return turns

    def _pass_on(self, handover: Handover) -> None:
        """Pass all that the sender had heard on to the receiver, and make their runs one."""
        agent, turn = handover.to, handover.turn
        heard = agent.heard | turn.heard | {turn.agent: turn.tick}
        heard.update([(other, tick) for other, tick in agent.heard.items() if tick > heard[other]])
        agent.heard = heard if len(heard) <= _LARGEST_CLOCK else dict(list(heard.items())[-_LARGEST_CLOCK // 2 :])
        self.runs.join(turn.agent.run, agent.run)
        agent.run.size += _size(handover.block) if handover.block else 0

    def _note_readings(self, agent: Agent, call: Call, step: Step) -> None:
        run, tick, handed = agent.run, self._tick, [handover.block for handover in agent.received]
        if step.previous and not handed and any(message.by_person for message in step.added):
            run.asked_at = tick
        for message in step.added:
            for block in message.blocks:
                if type(block) is ToolResult and block.call and block not in handed:
                    key: Hashable = (block.content, block.call.text)
                    known = run.readings.get(key)
                    if known and not (step.only_grew and agent in known.readers):
                        known.readers.setdefault(agent, tick)
                        continue
                    time = message.timestamp or call.envelope.timestamp
                    reading = Reading(block, call.tools, call.number, tick, time, run.asked_at, {agent: tick})
                    run.readings[reading if known else key] = reading
                    run.size += _size(block)

    def _note_turn(self, agent: Agent, call: Call) -> None:
        reply, run = call.reply, agent.run
        turn = agent.latest = Turn(agent, call.number, self._tick, agent.heard, reply.blocks if reply else ())
        tool_call_ids = [block.call_id for block in turn.said if type(block) is ToolCall]
        for turn_id in filter(None, [call.envelope.id, reply.id if reply else None, *tool_call_ids]):
            self.runs.index_turn(turn_id, turn)
        self._recent.append(turn)
        run.turns.append(turn)
        run.size += _OVERHEAD_BYTES + sum(map(_size, turn.said))
        while len(run.turns) > _SEARCHED_TURNS:
            past = run.turns.pop(0)
            if not self._thorough:
                past.said = ()
                past.heard = past.heard if past is past.agent.latest else {}


class _Followed(Struct):
    """The number, team and agent of a conversation's latest call. It is not needed later, so it is not pickled."""

    latest: tuple[int, Team, Agent] | None = None

    def __reduce__(self) -> tuple[object, ...]:
        return _Followed, ()


def followed(call: Call, step: Step) -> tuple[Team, Agent] | None:
    """Return the team that has already followed this call, if one has, and the call's agent."""
    latest = step.state(_Followed).latest
    return latest[1:] if latest and latest[0] == call.number else None


def is_own_reply(message: Message, agent: Agent, step: Step) -> bool:
    """Whether a new message is only the agent's last reply, now that it is history."""
    if message.role is not Role.ASSISTANT or step.previous is None or message.name not in (None, agent.name):
        return False
    if message is next(earlier for earlier in step.added if earlier.role is not Role.SYSTEM):
        return True
    # Some dialects make a message of each block of a reply.
    said = {_reply_key(block) for block in step.previous.reply.blocks} if step.previous.reply else set()
    return all(_reply_key(block) in said for block in message.blocks)


def _reply_key(block: Block) -> str:
    """Return a block's text, or a tool call's id, because its arguments may be formatted anew in the history."""
    return (block.call_id if isinstance(block, ToolCall) else None) or block.text


def _identity(call: Call, transcript: str | None) -> Hashable:
    """Return the key that an agent's conversations share. Its system prompt stands in for a missing name."""
    prompt = next((message.key for message in call.messages[:1] if message.role is Role.SYSTEM), None)
    return call.envelope.agent or prompt, transcript, call.envelope.parent_id


def _mark_delegated(handover: Handover) -> Handover:
    if handover.kind == "delegation" and isinstance(handover.said, ToolCall):
        handover.turn.agent.delegated[handover.said.call_id] = handover
    return handover


def _size(block: Block) -> int:
    return _OVERHEAD_BYTES + len(block.text)

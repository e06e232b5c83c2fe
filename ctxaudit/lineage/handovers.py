"""Finding the hand-overs in what a call was newly given: by ids where the log has them, and else by content."""

from collections.abc import Callable, Iterator, Sequence
from itertools import chain

from ctxaudit.context import Block, Message, Role, Section, Text, ToolCall, ToolResult
from ctxaudit.lineage.reappearing import addresses, is_distinctive, passages, reappears
from ctxaudit.lineage.runs import Agent, Handover, HandoverKind, Turn

# An argument of a finished tool call counts as a message only at this length. A shorter one may be a query or a title.
_SHORTEST_MESSAGE = 40


def started_by(parent_id: str, turn: Turn, agent: Agent, given: Sequence[Message]) -> Handover:
    """Return the delegation that a parent id records. The id names a tool call, or the model call that made it."""
    calls = [block for block in turn.said if isinstance(block, ToolCall)]
    inputs = [block for message in given for block in message.blocks if isinstance(block, Text)]
    candidates = [call for call in calls if call.call_id == parent_id] or calls or turn.said
    quoted = ((said, block) for said in candidates for block in reversed(inputs) if _quotes(block, said))
    said, block = next(quoted, (candidates[-1] if candidates else None, _task(given)))
    return Handover("delegation" if calls or not said else "message", turn, said, agent, block, True, "its parent id")


def handed_over(
    message: Message, agent: Agent, turns: Sequence[Turn], turn_by_id: Callable[[str | None], Turn | None]
) -> Iterator[Handover]:
    """Yield the hand-overs that a new message holds. `turns` are those of other agents, the latest first."""
    author = turn_by_id(message.id)
    texts = [block for block in message.blocks if isinstance(block, Text)]
    if author and author in turns and texts:
        answer = next((block for block in reversed(author.said) if isinstance(block, Text)), None)
        yield Handover("message", author, answer, agent, texts[-1], True, "the same message id")
        return
    for block in message.blocks:
        if isinstance(block, ToolResult) and (task := agent.delegated.pop(block.call_id, None)):
            yield _returned(task.to.latest or task.turn, block, agent, task.recorded)
        elif isinstance(block, ToolResult) and (last := _unlogged_delegate(block, agent, turns)):
            yield _returned(last, block, agent, turn_by_id(last.agent.parent_id) is not None)
        elif isinstance(block, ToolCall):
            if not (author := turn_by_id(block.call_id)) or author not in turns:
                continue
            for said in author.said:
                if isinstance(said, ToolCall) and (said.call_id, said.name) == (block.call_id, block.name):
                    yield Handover("message", author, said, agent, block, True, "the same tool call id")
        elif isinstance(block, Text | ToolResult):
            yield from _reappearing(block, agent, turns)


def addressed(agent: Agent, turns: Sequence[Turn], given: Sequence[Message]) -> Iterator[Handover]:
    """Yield the delegation by a waiting tool call that names the agent. This finds a task that was reworded."""
    for turn in turns:
        for said in turn.said:
            if isinstance(said, ToolCall) and _is_waiting(said, turn) and addresses(said, agent.name):
                yield Handover("delegation", turn, said, agent, _task(given), False, "the tool call names the agent")
                return


def _task(given: Sequence[Message]) -> Block | None:
    turns = (message for message in reversed(given) if message.role is Role.USER)
    return next((block for turn in turns for block in turn.blocks if block.section is Section.HISTORY), None)


def _unlogged_delegate(result: ToolResult, agent: Agent, turns: Sequence[Turn]) -> Turn | None:
    """Return the last turn of the agent that produced a tool result, in a log without replies.

    Such a log shows a tool call only once it is answered, so this looks for an agent that was given its task.
    """
    asked = agent.latest
    if asked is None or asked.said or result.call is None:
        return None
    since = [turn for turn in turns if turn.tick > asked.tick and turn.agent.task]
    tasks = passages(result.call)
    quoted = (turn for turn in since if any(reappears(task, turn.agent.task) for task in tasks))
    return next(chain(quoted, (turn for turn in since if addresses(result.call, turn.agent.name))), None)


def _returned(last: Turn, result: ToolResult, to: Agent, recorded: bool) -> Handover:
    said = next((block for block in reversed(last.said) if _quotes(result, block)), None)
    return Handover("return", last, said, to, result, recorded, "the result of the call that started it")


def _quotes(block: Block, said: Block) -> bool:
    return any(reappears(text, block.text) for text in passages(said))


def _is_waiting(call: ToolCall, turn: Turn) -> bool:
    return turn.agent.latest is turn and call.call_id not in turn.agent.delegated


def _reappearing(block: Block, agent: Agent, turns: Sequence[Turn]) -> Iterator[Handover]:
    """Yield a hand-over for each passage that a block quotes. If several turns said it, the latest is the source."""
    taken: set[str] = set()
    for turn in turns:
        for said in turn.said:
            for text in passages(said):
                if text in taken or not reappears(text, block.text):
                    continue
                if kind := _kind(text, said, turn, block, agent):
                    taken.add(text)
                    evidence = "its arguments reappear" if isinstance(said, ToolCall) else "its text reappears"
                    yield Handover(kind, turn, said, agent, block, False, evidence)
                    break


def _kind(text: str, said: Block, turn: Turn, block: Block, agent: Agent) -> HandoverKind | None:
    """Return the kind of hand-over that a quoted passage shows, or None if the match may be chance."""
    if not isinstance(said, ToolCall):
        near = turn.agent.run is agent.run and turn.agent.latest is turn and not isinstance(block, ToolResult)
        return "message" if near or is_distinctive(text) else None
    if isinstance(block, Text) and _is_waiting(said, turn):
        return "delegation"
    return "message" if len(text) >= _SHORTEST_MESSAGE or addresses(said, agent.name) else None

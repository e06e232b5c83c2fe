"""Finding the distinct calls, in time order, in a tracer's tree of spans, runs or observations."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import takewhile

from msgspec import Struct

from ctxaudit.context import Reply, ToolCall, Usage
from ctxaudit.context.values import as_list
from ctxaudit.formats.containers.common.entries import by_time, start_seconds
from ctxaudit.formats.dialects import dialect
from ctxaudit.formats.record import LogRecord

_DEEPEST = 200
# A call is compared with at most this many that overlap it in time.
_MOST_AT_ONCE = 256
# Tracers that round their times may miss each other by this many seconds.
_TIME_TOLERANCE = 0.002


class Node(Struct, eq=False):
    """A span, run or observation. It has a `record` if it is a call to a model."""

    id: str
    parent: str | None = None
    trace: str | None = None
    writer: str | None = None
    """The instrumentation that recorded it."""
    session: str | None = None
    user: str | None = None
    agent: str | None = None
    tool: str | None = None
    """The name of the tool that it ran."""
    tool_call_id: str | None = None
    record: LogRecord | None = None


class _Call:
    def __init__(self, node: Node, record: LogRecord, nodes: dict[str, Node]) -> None:
        self.node, self.record = node, record
        self.path = [node]
        """The node and its ancestors, nearest first."""
        while (parent := nodes.get(self.path[-1].parent or "")) and len(self.path) < _DEEPEST:
            self.path.append(parent)
        self.agent_path = list(takewhile(lambda node: node.tool is None, self.path))
        """The part of `path` that lies below the tool that started this agent."""
        self.writers = {node.writer}
        self.start = start_seconds(record)
        self.end = self.start + (record.envelope.latency or 0)

    @property
    def tool(self) -> Node | None:
        return self.path[len(self.agent_path)] if len(self.agent_path) < len(self.path) else None


def calls_in(tree: Iterable[Node]) -> Iterator[LogRecord]:
    nodes = {node.id: node for node in tree}
    calls = {id(node.record): _Call(node, node.record, nodes) for node in nodes.values() if node.record}
    ordered = [calls[id(record)] for record in by_time(call.record for call in calls.values())]
    _set_names(ordered)
    distinct = _distinct(_without_wrappers(ordered))
    _set_parents(distinct)
    return (call.record for call in distinct)


def _set_names(calls: list[_Call]) -> None:
    """Set each call's agent, user, run and conversation from the nearest node that names one."""
    agents: defaultdict[str | None, set[str]] = defaultdict(set)
    for call in calls:
        envelope = call.record.envelope
        sessions = [node.session for node in call.path if node.session]
        envelope.agent = next((node.agent for node in call.agent_path if node.agent), None)
        envelope.user = next((node.user for node in call.path if node.user), None)
        envelope.trace_id = sessions[-1] if sessions else call.node.trace
        envelope.conversation_id = sessions[0] if sessions else None
        envelope.missing_parent = call.path[-1].parent if len(call.path) < _DEEPEST else None
        inherited = [node.session for node in call.path[len(call.agent_path) :]]
        if call.tool and envelope.conversation_id in (None, *inherited):
            # An agent that a tool starts has its own messages, though it inherits the session.
            envelope.conversation_id = f"{envelope.trace_id}/{call.tool.id}" if envelope.agent else None
        if envelope.agent:
            agents[envelope.conversation_id].add(envelope.agent)
    for envelope in (call.record.envelope for call in calls):
        if envelope.conversation_id and envelope.agent and len(agents[envelope.conversation_id]) > 1:
            envelope.conversation_id += f"/{envelope.agent}"


def _without_wrappers(calls: list[_Call]) -> list[_Call]:
    """Return the calls without those that enclose several others. Such a span is an agent's loop, not a call."""
    around = {node for call in calls for node in call.agent_path[1:]}
    within = Counter(node for call in calls if call.node not in around for node in call.agent_path[1:])
    return [call for call in calls if within[call.node] < 2]


def _distinct(calls: list[_Call]) -> list[_Call]:
    """Return the calls, with those that several instrumentations recorded merged into one."""
    kept: list[_Call] = []
    running: list[_Call] = []
    for call in calls:
        running = [other for other in running[-_MOST_AT_ONCE:] if other.end + _TIME_TOLERANCE >= call.start]
        if duplicate := next((other for other in running if _same(other, call)), None):
            duplicate.writers |= call.writers
            duplicate.record = _merged(duplicate.record, call.record)
        else:
            kept.append(call)
            running.append(call)
    return kept


def _same(one: _Call, other: _Call) -> bool:
    """Return whether two records that overlap in time are one call. Ids alone would not do: servers reuse them."""
    if one.node in other.agent_path or other.node in one.agent_path:
        return True
    first, second = one.record.reply or Reply(), other.record.reply or Reply()
    if first.id and second.id:
        return first.id == second.id
    if one.writers & other.writers:
        return False
    if first.usage.input and second.usage.input:
        return (first.usage.input, first.usage.output) == (second.usage.input, second.usage.output)
    text = _last_message(one.record)
    return text is not None and text == _last_message(other.record)


def _last_message(record: LogRecord) -> str | None:
    reader = dialect(record.dialect or "traced")
    items = as_list(record.body.get(reader.list_key))
    return reader.message(items[-1], ()).text if items else None


def _merged(one: LogRecord, other: LogRecord) -> LogRecord:
    """Return the record with the fuller request, completed with what the other knows about the call."""
    best, rest = sorted((one, other), key=lambda record: (len(record.envelope.omitted), not record.envelope.as_sent))
    for name in ("model", "provider", "url", "agent", "user", "parent_id", "metadata"):
        setattr(best.envelope, name, getattr(best.envelope, name) or getattr(rest.envelope, name))
    if rest.envelope.conversation_id and not best.envelope.conversation_id:
        best.envelope.conversation_id, best.envelope.trace_id = rest.envelope.conversation_id, rest.envelope.trace_id
    if best.reply and rest.reply:
        best.reply.blocks, best.reply.id = best.reply.blocks or rest.reply.blocks, best.reply.id or rest.reply.id
        counts = zip(best.reply.usage, rest.reply.usage, strict=True)
        best.reply.usage = Usage._make(spare if own is None else own for own, spare in counts)
    return best


def _set_parents(calls: list[_Call]) -> None:
    """Set each sub-agent's parent. A tool run without a call id belongs to the latest call that asked for it."""
    requested_by: dict[tuple[str | None, str | None], str | None] = {}
    parents: dict[Node, str | None] = {}
    for call in calls:
        if tool := call.tool:
            cause = tool.tool_call_id or requested_by.get((tool.trace, tool.tool))
            call.record.envelope.parent_id = parents.setdefault(tool, cause)
        asked = [block for block in (call.record.reply or Reply()).blocks if isinstance(block, ToolCall)]
        counts = Counter(block.name for block in asked)
        for block in asked:
            exact = block.call_id if counts[block.name] == 1 else None
            requested_by[call.node.trace, block.name] = exact or call.record.envelope.id

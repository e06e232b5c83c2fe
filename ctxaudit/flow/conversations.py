"""Grouping the calls of a log into conversations: by ids where they exist, and otherwise by shared content.

A call that continues another holds that call's last message, followed by more. So each conversation is filed under
its *tips*, which are hashes of how its latest call ends, and a new call is searched backwards for one. Shared prompts
and examples are never a tip, so they never join unrelated calls.
"""

import zlib
from collections.abc import Hashable, Iterator
from itertools import chain
from typing import Any

from msgspec import Struct
from msgspec.structs import astuple, replace

from ctxaudit.context import Call, Message, Role, ToolDefinition
from ctxaudit.context.cache import cached
from ctxaudit.context.message import content_key, weight
from ctxaudit.flow.prefixes import sent_key
from ctxaudit.flow.step import Step, step_from
from ctxaudit.flow.store import Index, States, Table

_CALL_BYTES = 4000
"""The memory that a call takes beside its messages."""
_MAX_CANDIDATES = 8
"""How many conversations with the same tip are compared with a call, the latest first."""
_DISTINCTIVE = 20
"""A message of this many characters is unlikely to be in two conversations by chance."""


class _Conversation(Struct, eq=False):
    number: int
    name: str
    latest: Call
    state: States
    tips: tuple[int, ...] = ()

    def __reduce__(self) -> tuple[object, ...]:
        """Many conversations share one long list of tools, so it is packed only once."""
        tools = self.latest.tools
        bare = replace(self, latest=replace(self.latest, tools=()))
        return _unpickled, (astuple(bare), _packed(tools[0], tools) if tools else None)


@cached
def _packed(_first: ToolDefinition, tools: tuple[ToolDefinition, ...]) -> bytes:
    import pickle

    return zlib.compress(pickle.dumps(tools), level=1)


def _unpickled(fields: tuple[Any, ...], tools: bytes | None) -> _Conversation:
    import pickle

    conversation = _Conversation(*fields)
    conversation.latest.tools = pickle.loads(zlib.decompress(tools)) if tools else ()
    return conversation


class Conversations:
    """The conversations of one log. Give it the calls in order."""

    def __init__(self) -> None:
        self._all: Table[int, _Conversation] = Table()
        self._by_tip = Index()
        self._started = self._unnamed = 0

    def follow(self, call: Call) -> Step:
        """Add a call to its conversation, and return what it changes there."""
        envelope = call.envelope
        # Calls for different ids, agents or users never belong together.
        owner = envelope.conversation_id, envelope.agent, envelope.user
        conversation = self._continued(call, owner)
        if conversation is None or (envelope.conversation_id and _is_side_call(call, conversation.latest)):
            self._unnamed += not envelope.conversation_id
            name = envelope.conversation_id or f"c{self._unnamed}"
            conversation, previous = _Conversation(self._started, name, call, States()), None
            self._started += 1
        else:
            previous = conversation.latest
        self._by_tip.remove(conversation.number, conversation.tips)
        conversation.latest = replace(call, body=None)
        conversation.tips = tuple({hash((owner, key)) for key in _tip_keys(call)})
        self._by_tip.add(conversation.number, conversation.tips)
        self._all.put(conversation.number, conversation, _CALL_BYTES + weight(call.messages))
        return step_from(previous, call, conversation.name, conversation.state)

    def _continued(self, call: Call, owner: Hashable) -> _Conversation | None:
        """Return the conversation that a call continues: found by a tip, a turn in progress or its id."""
        if conversation := next(self._by_content(call, owner), None):
            return conversation
        messages = call.messages
        # Many applications keep only the question and the answer of a finished turn.
        if len(messages) >= 3 and messages[-3].by_person and messages[-1].by_person:
            working = self._filed(owner, ("working on", sent_key(call, -3)))
            if len(working) == 1:
                return self._all.get(working[0])
        same_id = self._filed(owner, None) if call.envelope.conversation_id else ()
        return self._all.get(same_id[0]) if same_id else None

    def _by_content(self, call: Call, owner: Hashable) -> Iterator[_Conversation]:
        """Yield the conversations that a call may continue, the best match first.

        A message such as "Done." ends many conversations at once. Those are tried last, after the messages back
        to the previous answer have had the chance to single one out.
        """
        messages, ambiguous = call.messages, list[Iterator[_Conversation]]()
        for message in reversed(messages):
            if message.role is Role.SYSTEM:
                continue
            # The same request again is a retry, unless it is an opening that anyone might have sent.
            if message is not messages[-1] or _has_answer(call):
                yield from self._matching(self._filed(owner, sent_key(call, message.index)), call, message)
            if message is messages[-1]:
                continue
            if message.role is Role.ASSISTANT:
                before = sent_key(call, message.index - 1) if message.index else None
                yield from self._matching(self._filed(owner, ("reply", before, message.key)), call, message)
            is_last_chance = bool(ambiguous) and message.role is Role.ASSISTANT
            numbers = self._filed(owner, message.key)
            if len(numbers) == 1:
                yield from self._matching(numbers, call, message)
            elif numbers:
                ambiguous.append(self._matching(numbers, call, message))
            if is_last_chance:
                yield from chain(*reversed(ambiguous))
                ambiguous.clear()
        yield from chain(*reversed(ambiguous))

    def _filed(self, owner: Hashable, key: Hashable) -> list[int]:
        return self._by_tip.latest(hash((owner, key)), _MAX_CANDIDATES)

    def _matching(self, numbers: list[int], call: Call, tip: Message) -> Iterator[_Conversation]:
        for number in numbers:
            if (conversation := self._all.get(number)) and _continues(call, tip, conversation.latest):
                yield conversation


def _tip_keys(call: Call) -> Iterator[Hashable]:
    """Yield each way in which a later call may show that it continues this one."""
    if call.envelope.conversation_id:
        yield None
    has_last = False
    for message in reversed(call.messages):
        if not has_last and message.role is not Role.SYSTEM:
            has_last = True
            yield from (sent_key(call, message.index), message.key)
        # Some applications rewrite a turn once it is history, but they leave the answer before it.
        if message.role is Role.ASSISTANT:
            yield message.key
            break
    if (turn := call.current_turn) and turn is not call.messages[-1]:
        yield "working on", sent_key(call, turn.index)
    if reply := reply_key(call):
        yield from (reply, ("reply", sent_key(call) if call.messages else None, reply))


def reply_key(call: Call) -> int | None:
    """Return the key that the reply will have once it is a message of the history."""
    return content_key(Role.ASSISTANT, call.reply.blocks) if call.reply and call.reply.blocks else None


def _continues(call: Call, tip: Message, previous: Call) -> bool:
    """Return whether a call that holds a tip of `previous` comes from the same conversation."""
    if previous.messages and sent_key(call, tip.index) == sent_key(previous):
        return True
    later = call.messages[tip.index + 1 :]
    if not later:
        return False
    # The whole earlier list ends at the tip or just before it, though the tools or the system prompt may have changed.
    ends = {tip.list_key, call.messages[max(0, tip.index - 1)].list_key}
    if previous.messages and previous.messages[-1].list_key in ends:
        return True
    before, now = _turn_keys(previous), _turn_keys(call)
    if tip.key not in before:  # The tip is the recorded reply.
        return True
    if tip.role is Role.ASSISTANT and not any(message.role is Role.ASSISTANT for message in later):
        return False
    # One message in common is enough where all before it was cut off, or gave way to a summary.
    opening = _turns(call)[: 2 if len(tip.text) >= _DISTINCTIVE else 1]
    return len(before & now) >= min(2, len(before)) or tip in opening


def _has_answer(call: Call) -> bool:
    return any(message.role is Role.ASSISTANT for message in call.messages)


def _turns(call: Call) -> list[Message]:
    return [message for message in call.messages if message.role is not Role.SYSTEM]


def _turn_keys(call: Call) -> set[int]:
    return {message.key for message in _turns(call)}


def _is_side_call(call: Call, previous: Call) -> bool:
    """Return whether this is a separate request under the same id, such as one for a title or a check."""
    is_alike = call.model == previous.model and len(call.tools) == len(previous.tools)
    return not (call.envelope.compacted or is_alike) and _turn_keys(call).isdisjoint(_turn_keys(previous))

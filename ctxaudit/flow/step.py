"""What changed from one call of a conversation to the next."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec import Struct

from ctxaudit.context import Call, Message, Reasoning, Role, ToolCall, ToolResult
from ctxaudit.context.message import list_start_of
from ctxaudit.flow.prefixes import shared_messages
from ctxaudit.flow.store import States

_SUMMARY = (
    r"(?i)summar|recap|compacted|condensed|(earlier|previous|prior) conversation|conversation so far|摘要|总结|概要"
)
# A heading with nothing under it, or with the summariser's failure.
_NO_SUMMARY = (
    r"(?i)[^\n:：]{0,80}(?:summary|摘要)[^\n:：]{0,60}[:：]\W*(?:none|null|undefined|error generating summary.*)?\W*"
)
# A short opening that ends as a heading does: `Summary:`, `[Summary]` or `<summary>`.
_HEADING = r"[^.。:：\n\]>]{0,80}[:：\n\]>]"
_ASKING = r"\byou|summari[sz]e\b|你|请"
_EDGE = 80


class Step(Struct, eq=False):
    """A call's place in its conversation."""

    conversation: str
    state: States
    """`state(SomeClass)` is the instance that the calls of this conversation share. It has to pickle."""
    previous: Call | None
    """The call before this one, without its body."""
    shared: int
    """How many messages at the start are as they were in the previous call."""
    added: Sequence[Message]
    removed: Sequence[Message] = ()
    """Messages of the previous call that are gone or changed."""
    compacted: bool = False
    """Whether a summary took the place of earlier messages."""
    list_grew: bool = False
    """The message list starts with all of the previous one, though a separate system prompt may have changed."""

    @property
    def only_grew(self) -> bool:
        return self.previous is not None and self.shared == len(self.previous.messages)

    def unchanged_history(self, call: Call) -> range:
        """Return the indexes of the call's listed messages that have the same content and section as before."""
        start = list_start_of(call.messages)
        if not (self.previous and self.list_grew):
            return range(start, start)
        last = self.previous.messages[-1]
        # A new turn moves the one before it into the history.
        return range(start, len(self.previous.messages) if last.turn == call.messages[-1].turn else last.turn or 0)

    def lost_turns(self) -> list[Message]:
        """Return the removed messages of which no edited form is left. Dropped reasoning is no loss."""
        blocks = [block for message in self.added for block in message.blocks]
        call_ids = {block.call_id for block in blocks if isinstance(block, ToolCall | ToolResult)} - {None}
        edges = {edge for block in blocks for edge in _edges(block.text)}

        def survives(message: Message) -> bool:
            said = [block for block in message.blocks if not isinstance(block, Reasoning)]
            return not said or any(
                block.call_id in call_ids if isinstance(block, ToolCall | ToolResult) else edges & _edges(block.text)
                for block in said
            )

        return [message for message in self.removed if message.role is not Role.SYSTEM and not survives(message)]


def _edges(text: str) -> set[str]:
    """Return the start and the end of a text. An edit, such as a cut, usually leaves one of them."""
    lines = text.strip().splitlines()
    return {lines[0][:_EDGE], lines[-1][-_EDGE:]} if lines else set()


def step_from(previous: Call | None, call: Call, conversation: str, state: States) -> Step:
    old, new = previous.messages if previous else [], call.messages
    if not old or (len(old) <= len(new) and old[-1].list_key == new[len(old) - 1].list_key):
        # The list only grew, so all that can have changed is a separate system prompt.
        start = list_start_of(old)
        changed = [index for index in range(start) if old[index].key != new[index].key]
        added, removed = [new[index] for index in changed] + new[len(old) :], [old[index] for index in changed]
        compacted = call.envelope.compacted or (bool(removed) and _summarises(added, removed, new))
        shared = min(changed, default=len(old))
        return Step(conversation, state, previous, shared, added, removed, compacted, list_grew=bool(old))
    shared = shared_messages(old, new)
    added, removed = _without(new[shared:], old[shared:]), _without(old[shared:], new[shared:])
    compacted = call.envelope.compacted or _summarises(added, removed, new)
    return Step(conversation, state, previous, shared, added, removed, compacted)


def _without(messages: Iterable[Message], others: Iterable[Message]) -> list[Message]:
    """Return `messages`, less one for each equal message among `others`."""
    spare, left = Counter(message.key for message in others), []
    for message in messages:
        spare[message.key] -= 1
        if spare[message.key] < 0:
            left.append(message)
    return left


def _summarises(added: list[Message], removed: list[Message], messages: list[Message]) -> bool:
    """Return whether the first messages have gained a summary. Lines that the old prompt had do not count."""
    if all(message.role is Role.SYSTEM for message in removed):
        return False
    if any(message.compaction for message in added):
        return True
    head = next((message.index for message in messages if message.role is not Role.SYSTEM), 0) + 1
    known = {line for message in removed if message.role is Role.SYSTEM for line in message.text.splitlines()}
    openings = [message.text for message in added if message.index <= head]
    lines = [line for text in openings for line in text.splitlines()]
    new = "\n".join(line[:200] for line in lines if line not in known)
    return bool(re.search(_SUMMARY, new)) and not any(re.fullmatch(_NO_SUMMARY, text[:300]) for text in openings)


def is_summary(message: Message) -> bool:
    """Return whether the server or a message's heading calls it a summary. A request for a summary is not one."""
    if message.compaction:
        return True
    heading = re.match(_HEADING, message.text)
    return bool(heading and re.search(_SUMMARY, heading[0]) and not re.search(_ASKING, heading[0].lower()))

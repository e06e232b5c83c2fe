"""Finds thinking that is replayed after a change to the tools, system prompt or messages to which it is bound."""

from collections.abc import Iterable

from msgspec import Struct

from ctxaudit.context import Block, Finding, Media, Message, Reasoning, Role
from ctxaudit.formats.edit_limits import binds_thinking
from ctxaudit.formats.features import Feature, survives_edits
from ctxaudit.rules import AuditedCall, Thread
from ctxaudit.rules.evidence.requirements.models import restricted


class _PrefixScan:
    """Hashes what comes before each thinking block. Earlier thinking may be dropped, and a file's URL may change."""

    def __init__(self, thread: Thread) -> None:
        self.prefix = hash(frozenset(tool.text for tool in thread.tools if not tool.deferred))
        self.thinking: list[tuple[Reasoning, int, int]] = []
        """Each signed block, with the index of its message and the hash of its prefix."""

    def feed(self, message: Message) -> None:
        self.thinking += [(block, message.index, self.prefix) for block in _signed(message.blocks)]
        for block in message.blocks:
            if not isinstance(block, Reasoning | Media):
                self.prefix = hash((self.prefix, block.content))


class _Bindings(Struct):
    prefixes: dict[int, int] = {}
    """The prefix to which each block is bound, by the hash of its signature."""
    earlier: dict[int, int] = {}
    """The hash of the signature before each block's. Only the first blocks of a history may be left out."""
    latest: int | None = None
    """The hash of the whole of the latest request."""


def edited_prefix(call: AuditedCall, accepted: bool) -> Finding | None:
    """Return the first block whose prefix differs from that in an earlier call. An accepted call is only recorded."""
    request = call.request
    if not (binds_thinking(request) and request.messages) or request.options.held_context:
        return None
    scan, known, previous = call.scan(_PrefixScan), call.state(_Bindings), call.step.previous
    # Where the log lacks the reply to the call before, the first message that was added is that reply.
    reply_index = len(previous.messages) if previous and call.step.list_grew else None
    broken, before = None, None
    for block, index, prefix in scan.thinking:
        key = hash(block.signature)
        bound = known.prefixes.get(key, known.latest if index == reply_index else prefix)
        follows_gap = before is not None and known.earlier.setdefault(key, before) != before
        if (follows_gap or bound not in (prefix, None)) and not accepted:
            broken = block
            break
        known.prefixes[key], before = prefix, key
    # A reply that goes on from the assistant's turn may be merged into it, so its prefix is not known.
    known.latest = None if request.messages[-1].role is Role.ASSISTANT else scan.prefix
    if request.reply and known.latest:
        known.prefixes |= {hash(block.signature): known.latest for block in _signed(request.reply.blocks)}
    if not broken or survives_edits(request):
        return None
    what = "The tools, system prompt or messages before this thinking block have changed since the model wrote it."
    return restricted(call, Feature.EDITED_PREFIX, broken, what)


def _signed(blocks: Iterable[Block]) -> list[Reasoning]:
    return [block for block in blocks if isinstance(block, Reasoning) and block.signature]

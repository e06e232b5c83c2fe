"""Proposes the edits that clean a request. Only those that `lossless` accepts are made by default."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from ctxaudit.audit.result import Label
from ctxaudit.audit.trim.plan import REPEAT_NOTE, TrimStep, is_editable
from ctxaudit.context import Block, Call, Text, ToolResult
from ctxaudit.context.cache import cached
from ctxaudit.context.scanning import around
from ctxaudit.context.values import decoded
from ctxaudit.formats.edit import said
from ctxaudit.rules import Thread
from ctxaudit.rules.evidence.changes import tracked
from ctxaudit.rules.evidence.repeats.removal import RepeatedSpan, exact_repeats
from ctxaudit.rules.evidence.text.escapes import count_escapes, unescaped_json
from ctxaudit.stale.changes import Cause
from ctxaudit.stale.marker import mark_outdated

Proposal = tuple[Block, TrimStep]


def proposals(label: Label, thread: Thread) -> list[Proposal]:
    """Return the possible steps, the preferred ones first. A rule that the settings ignore proposes none."""
    by_rule = {
        "duplicate-content": _duplicates(thread),
        "stale-tool-result": _stale(thread),
        "escaped-text": _escaped(label),
    }
    levels = thread.settings.rules
    wanted = _on_own_blocks(label.call, chain(*(by_rule[rule] for rule in by_rule if levels.get(rule) != "ignore")))
    # A block that the server drops needs no edit and cannot serve as the copy that stays. A summary is signed.
    dropped, summaries = label.tokens.dropped, {message.compaction for message in label.call.messages}
    return [
        (block, step)
        for block, step in wanted
        if block not in dropped and block not in summaries and not any(span.source in dropped for span in step.removed)
    ]


def _on_own_blocks(call: Call, found: Iterable[Proposal]) -> Iterator[Proposal]:
    """Yield the proposals with the call's own blocks, as a scan may hold an earlier call's copies of them."""
    blocks = {(block.kind, block.path): block for block in call.blocks()}

    def own(block: Block) -> Block:
        return blocks[block.kind, block.path]

    for block, step in found:
        removed = tuple(span._replace(source=own(span.source)) for span in step.removed)
        yield own(block), step._replace(because=step.because and own(step.because), removed=removed)


def _stale(thread: Thread) -> Iterator[Proposal]:
    tracker = tracked(thread)
    for change in tracker.changes if tracker else ():
        old, new = change.old.result, change.replacement
        # When two tools disagree, neither is known to be right. Nor is a guess from names enough for an edit.
        if change.cause is Cause.CONFLICT or change.guessed or not is_editable(old):
            continue
        if new and _has_all_fields(new.result, old):
            # The call stays, with a note for its result, so that the model still knows what it did.
            yield old, TrimStep("superseded", mark_outdated("", new.tool), new.result, _whole(old, new.result))
        yield old, TrimStep("marked", mark_outdated(said(old), change.by.tool), change.by.result)


def _whole(block: Block, source: Block) -> tuple[RepeatedSpan]:
    return (RepeatedSpan(0, len(said(block)), source),)


def _has_all_fields(new: ToolResult, old: ToolResult) -> bool:
    """Return whether the new result has each field of the old one, nested ones too. It may wrap them in an object."""
    kept = set(_fields(decoded(said(new))))
    return set(_fields(decoded(said(old)))) <= kept | {(None, name) for _, name in kept}


def _fields(value: Any, parent: str | None = None) -> Iterator[tuple[str | None, str]]:
    """Yield the name of each field's parent, and its own name."""
    if isinstance(value, list):
        for member in value:
            yield from _fields(member, parent)
    elif isinstance(value, dict):
        for name, inner in value.items():
            yield parent, name
            yield from _fields(inner, name)


def _duplicates(thread: Thread) -> Iterator[Proposal]:
    repeats = exact_repeats(thread)
    first_copies = {message.key: message for message in reversed(thread.messages)}
    for message in repeats.messages:
        for block, source in zip(message.blocks, first_copies[message.key].blocks, strict=True):
            yield block, TrimStep("deduplicated", None, source, _whole(block, source))
    for block, spans in repeats.spans.items():
        yield block, TrimStep("deduplicated", _without(block, spans), spans[0].source, tuple(spans))


def _without(block: Block, spans: list[RepeatedSpan]) -> str | None:
    """Return the text around the spans, or None if there is none. Indentation is kept."""
    first, *rest = (block.text[start:end] for start, end in around((span[:2] for span in spans), len(block.text)))
    if isinstance(block, ToolResult):
        return REPEAT_NOTE.join([first, *rest])
    return "".join([first, *(re.sub(r"\A *\n*", "", piece) for piece in rest)]).rstrip() or None


def _escaped(label: Label) -> Iterator[Proposal]:
    """Propose to unescape every tool result, and each other text that `escaped-text` reports."""
    reported = {finding.path for finding in label.findings if finding.rule == "escaped-text"}
    for block in label.call.blocks():
        is_wanted = isinstance(block, ToolResult) or (isinstance(block, Text) and block.path in reported)
        if is_wanted and (new := _unescaped(block)):
            yield block, TrimStep("unescaped", new)


@cached
def _unescaped(block: Block) -> str | None:
    """Return the block's text without needless escapes, or None if it has none."""
    text = said(block)
    return new if count_escapes(text) and (new := unescaped_json(text)) != text else None

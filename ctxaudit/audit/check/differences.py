"""Says in words how a request differs from its base."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from ctxaudit.audit.check.compare import CallPair
from ctxaudit.audit.check.sentences import Hunk, Sentence, compare_sentences, split_sentences
from ctxaudit.audit.check.snapshot import HASHED, Snapshot, block_name, shared_prefix
from ctxaudit.context import Block, Call, Section
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import plural

_TOOL = "tool."
_CONVERSATION = {Section.HISTORY: "history", Section.TOOL_RESULTS: "tool results", Section.RETRIEVED: "retrieved text"}


class WordedChange(NamedTuple):
    words: str
    """A clause such as `system prompt: 2 sentences removed`. It holds only counts and names."""
    hunks: Sequence[Hunk] = ()

    def to_dict(self, quote: bool) -> dict[str, Any]:
        hunks = [{"block": hunk.block, "removed": hunk.removed, "added": hunk.added} for hunk in self.hunks]
        return {"summary": mask(self.words)} | ({"quotes": hunks} if quote else {})


def option_differences(now: Snapshot, before: Snapshot) -> Iterator[WordedChange]:
    """Yield what changed in the model and in options such as the temperature."""
    if before.model != now.model:
        yield WordedChange(f"the model was {before.model}, and is now {now.model}")
    old, new = before.options or {}, now.options or {}
    for name in old | new if old != new else ():
        was, value = old.get(name, "not set"), new.get(name, "not set")
        if was == value:
            continue
        if was.startswith(HASHED) or value.startswith(HASHED):
            yield WordedChange(f"`{name}` {'added' if name not in old else 'changed' if name in new else 'removed'}")
        else:
            yield WordedChange(f"`{name}` was {was}, and is now {value}")


def prompt_differences(pair: CallPair, saved: Mapping[str, str]) -> Iterator[WordedChange]:
    """Yield what changed in the system prompt, the tools, the output schema and the question.

    `saved` holds the hashes of the base's sentences, if the base is a baseline.
    """
    now, before = pair.now, pair.before
    if before is None:
        return
    if _digests(before, Section.SYSTEM) != _digests(now, Section.SYSTEM):
        yield _system_difference(pair, before, saved)
    yield from _tool_differences(pair, before)
    old, new = (_digests(side, Section.OUTPUT_SCHEMA) for side in (before, now))
    if old != new:
        yield WordedChange(f"output schema {'changed' if old and new else 'added' if new else 'removed'}")
    if pair.base and before.key != now.key:
        counts, hunks = compare_sentences(Section.CURRENT_USER, _question(pair.base), _question(pair.label.call))
        if counts:
            yield WordedChange(f"user's turn: {counts}", hunks)


def conversation_differences(pair: CallPair) -> Iterator[WordedChange]:
    """Yield a clause for each other section that changed in size. This is reported if no prompt changed."""
    if before := pair.before:
        titles = _CONVERSATION | {Section.CURRENT_USER: "user's turn"}
        for section, title in titles.items():
            if change := pair.now.sections.get(section, 0) - before.sections.get(section, 0):
                yield WordedChange(f"{'more' if change > 0 else 'less'} text in the {title}")


def _digests(snapshot: Snapshot, name: str) -> list[str]:
    return [block.digest for block in snapshot.prefix if block.name == name]


def _system_difference(pair: CallPair, before: Snapshot, saved: Mapping[str, str]) -> WordedChange:
    new, digests = _system_sentences(pair.label.call), _digests(before, Section.SYSTEM)
    if pair.base:
        old = _system_sentences(pair.base)
    elif all(digest in saved for digest in digests):
        old = [Sentence(one) for digest in digests for one in saved[digest].split()]
    else:
        return WordedChange(f"system prompt {'changed' if new else 'removed'}")
    counts, hunks = compare_sentences(Section.SYSTEM, old, new)
    if bool(old) != bool(new):
        return WordedChange(f"system prompt {'added' if new else 'removed'}", hunks)
    return WordedChange(f"system prompt: {counts or 'only spacing or a secret changed'}", hunks)


def _system_sentences(call: Call) -> list[Sentence]:
    blocks = (block for block in shared_prefix(call) if block.section is Section.SYSTEM)
    return [sentence for block in blocks for sentence in split_sentences(block.text)]


def _question(call: Call) -> list[Sentence]:
    return split_sentences(call.current_turn.text if call.current_turn else "")


def _tool_differences(pair: CallPair, before: Snapshot) -> Iterator[WordedChange]:
    old, new = ({b.name: b.digest for b in side.prefix if b.name.startswith(_TOOL)} for side in (before, pair.now))
    groups = {
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
        "changed": [name for name in new if old.get(name, new[name]) != new[name]],
    }
    for verb, names in groups.items():
        if names:
            listed = ", ".join(f"`{name.removeprefix(_TOOL)}`" for name in names)
            hunks = [hunk for name in names for hunk in _tool_hunks(name, pair)]
            yield WordedChange(f"{plural(len(names), 'tool')} {verb} ({listed})", hunks)
    if [name for name in old if name in new] != [name for name in new if name in old]:
        yield WordedChange("tools reordered")


def _tool_hunks(name: str, pair: CallPair) -> list[Hunk]:
    """Return the changed sentences of a tool's description, or else its whole definitions."""
    old, new = (
        next((tool for tool in call.tools if block_name(call, tool) == name), None) if call else None
        for call in (pair.base, pair.label.call)
    )
    before, now = (split_sentences((tool and tool.description) or "") for tool in (old, new))
    hunks = compare_sentences(name, before, now)[1] or [Hunk(name, _definition(old), _definition(new))]
    own_words = [*(sentence.text for sentence in now[:1]), name.removeprefix(_TOOL)] if new else []
    return [hunk._replace(neighbours=[*hunk.neighbours, *own_words]) for hunk in hunks]


def _definition(tool: Block | None) -> list[str]:
    return [mask(tool.text)] if tool else []

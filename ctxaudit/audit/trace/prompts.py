"""The versions of each agent's system prompt and tools."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from msgspec import Struct
from msgspec.structs import asdict, replace

from ctxaudit.context import Block, Call, Message, Role, Section, ToolDefinition
from ctxaudit.context.cache import cached
from ctxaudit.context.fingerprint import fingerprint_of, short_hash, without_run_details
from ctxaudit.context.scanning import around
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import excerpt, listed
from ctxaudit.flow.prefixes import tools_key
from ctxaudit.flow.step import is_summary
from ctxaudit.flow.store import Table
from ctxaudit.rules import AuditedCall

PromptPart = Literal["system", "tools"]
_SENTENCE_END = r"(?<=[.!?])\s+|(?<=[。！？])"
# Capitalised words in mid-sentence, the lone value of a label, an address, an absolute path, and a long number.
_PERSONAL = (
    r"(?<=[a-z,:] )[A-ZÀ-Þ][\w'-]*(?: [A-ZÀ-Þ][\w'-]*)*|(?<=: )[^\W\d]\S*$"
    r"|(?<!\S)[\w.+-]+@[\w.-]+|(?<!\S)[/~]\S+|\d{4,}"
)
_FIXED_SHARE = 0.02
"""A sentence that was sent less often than this, or only once, is taken to be a template's variable part."""
_MOST_VARIANTS = 1000
"""Beyond this many, a sentence is kept only once it has come twice, so that memory does not grow with the log."""
_SHORTEST_USER = 3
"""A shorter id, such as `1`, may be in a prompt by chance."""
_NAMED_TOOLS = 3


class PromptVersion(Struct, gc=False):
    """One form of an agent's system prompt or tools, with the calls that sent it."""

    agent: str | None
    part: PromptPart
    first_seen: datetime | None
    last_seen: datetime | None
    source: str
    first_call: int
    tokens: int
    calls: int = 0
    share: float = 0.0
    """Its share of the agent's calls that show this part."""
    id: str | None = None
    """A hash that is the same for this version in another log, or None where the part is absent."""
    change: str = ""
    """How it differs from the version that appeared before it."""

    def add(self, other: "PromptVersion") -> None:
        if other.first_seen and (not self.first_seen or other.first_seen < self.first_seen):
            self.first_seen, self.source, self.first_call = other.first_seen, other.source, other.first_call
            self.tokens = other.tokens
        self.last_seen = max(filter(None, (self.last_seen, other.last_seen)), default=None)
        self.calls += other.calls

    def to_dict(self) -> dict[str, Any]:
        times = {name: time.isoformat() for name in ("first_seen", "last_seen") if (time := getattr(self, name))}
        return {**asdict(self), **times}


class _VariantKey(NamedTuple):
    agent: str | None
    part: PromptPart
    pieces: tuple[str, ...]
    """A hash of each sentence, or of each tool."""


class _Variant(Struct):
    """The calls whose prompts are the same but for clocks, ids and names."""

    version: PromptVersion
    uses: int = 0
    """How often a conversation started with it or changed to it."""


class PromptHistory(Struct):
    """The variants that some logs sent. Those of several logs add up to those of the whole."""

    variants: dict[_VariantKey, _Variant] = {}
    texts: dict[str, str] = {}
    """The start of each sentence and the name of each tool, by its hash."""

    def add(self, other: "PromptHistory") -> None:
        for piece, text in other.texts.items():
            self.texts.setdefault(piece, text)
        for key, variant in other.variants.items():
            if (known := self.variants.setdefault(key, variant)) is not variant:
                known.version.add(variant.version)
                known.uses += variant.uses

    def versions(self) -> list[PromptVersion]:
        """Return the versions of each agent's system prompt and of its tools, in the order in which they appeared."""
        series: dict[tuple[str, PromptPart], dict[tuple[str, ...], _Variant]] = {}
        for key, variant in self.variants.items():
            series.setdefault((key.agent or "", key.part), {})[key.pieces] = variant
        return [version for key in sorted(series) for version in self._versions(series[key], key[1])]

    def _versions(self, variants: dict[tuple[str, ...], _Variant], part: PromptPart) -> Iterator[PromptVersion]:
        uses = Counter[str]()
        for pieces, variant in variants.items():
            uses.update(dict.fromkeys(pieces, variant.uses))
        fewest = max(2, _FIXED_SHARE * sum(variant.uses for variant in variants.values())) if part == "system" else 0
        versions: dict[tuple[str, ...], PromptVersion] = {}
        for pieces, variant in variants.items():
            fixed = tuple(piece for piece in pieces if uses[piece] >= fewest) or pieces
            if fixed in versions:
                versions[fixed].add(variant.version)
            else:
                versions[fixed] = replace(variant.version, id=short_hash(*fixed) if fixed else None)
        if not any(versions):
            return
        calls, before = sum(version.calls for version in versions.values()), tuple[str, ...]()
        for pieces, version in sorted(versions.items(), key=lambda entry: _start(entry[1])):
            version.share, version.change = version.calls / calls, self._change(before, pieces, part)
            before = pieces or before
            yield version

    def _change(self, old: tuple[str, ...], new: tuple[str, ...], part: PromptPart) -> str:
        if not new:
            return "removed" if old else "none is sent"
        came, went = self._texts(new, without=old), self._texts(old, without=new)
        if part == "tools":
            marked = [f"~{name}" if name in went else f"+{name}" for name in came] if old else came
            return listed(marked + [f"-{name}" for name in went if name not in came], _NAMED_TOOLS) or "reordered"
        if came:
            return f'{"+ " if old else ""}"{came[0]}"'
        return f'- "{went[0]}"' if went else "reordered"

    def _texts(self, pieces: Iterable[str], without: Iterable[str]) -> list[str]:
        left_out = set(without)
        return [self.texts[piece] for piece in pieces if piece not in left_out]


def _start(version: PromptVersion) -> float:
    return version.first_seen.timestamp() if version.first_seen else float("inf")


class _Current(Struct):
    """The variant of each part that a conversation's latest call sent, with a hash of that part's exact content."""

    by_part: dict[PromptPart, tuple[int, _VariantKey]] = {}


class PromptFollower:
    """Builds the `PromptHistory` of one log."""

    def __init__(self) -> None:
        self.history = PromptHistory()
        self._seen_once: Table[str, bool] = Table()

    def add(self, audited: AuditedCall) -> None:
        call, current = audited.request, audited.step.state(_Current).by_part
        omitted, time = call.envelope.omitted, call.envelope.timestamp
        contents: dict[PromptPart, int] = {}
        if (prompt := system_prompt(call)) is not None:
            contents["system"] = call.messages[0].key if prompt else 0
        if Section.TOOLS not in omitted:
            contents["tools"] = tools_key(call.tools)
        for part, content in contents.items():
            if part not in current or current[part][0] != content:
                key = self._variant(audited, part, prompt or [])
                self.history.variants[key].uses += part not in current or current[part][1] != key
                current[part] = content, key
            version = self.history.variants[current[part][1]].version
            version.calls += 1
            if time and not (version.first_seen and version.first_seen <= time):
                version.first_seen, version.source, version.first_call = time, call.envelope.origin.file, call.number
            if time and not (version.last_seen and time <= version.last_seen):
                version.last_seen = time

    def _variant(self, audited: AuditedCall, part: PromptPart, prompt: list[Block]) -> _VariantKey:
        """Return the key of what a call sends as one part, after making sure that the history has that variant."""
        call, history = audited.request, self.history
        if part == "tools":
            texts = dict(map(_tool_piece, call.tools))
        else:
            texts = {piece: text for block in prompt for piece, text in _sentences(block, call.envelope.user)}
            if len(history.variants) >= _MOST_VARIANTS:
                texts = {piece: text for piece, text in texts.items() if self._has_recurred(piece)} or texts
        agent = call.envelope.agent or call.envelope.harness
        key = _VariantKey(agent and mask(agent), part, tuple(texts))
        if key not in history.variants:
            tokens = audited.count.sections[Section.TOOLS if part == "tools" else Section.SYSTEM] if texts else 0
            version = PromptVersion(key.agent, part, None, None, call.envelope.origin.file, call.number, tokens)
            history.variants[key] = _Variant(version)
            history.texts.update({piece: text for piece, text in texts.items() if piece not in history.texts})
        return key

    def _has_recurred(self, piece: str) -> bool:
        if piece in self.history.texts or self._seen_once.pop(piece):
            return True
        self._seen_once.put(piece, True)
        return False


def system_prompt(call: Call) -> list[Block] | None:
    """Return the blocks of a call's system prompt, or None if it may have one that the log does not show."""
    first = call.messages[0] if call.messages else None
    if first and first.role is Role.SYSTEM and (blocks := _instructions(first)):
        return blocks
    return None if Section.SYSTEM in call.envelope.omitted or call.options.held_context else []


@cached
def _instructions(message: Message) -> list[Block]:
    return [] if is_summary(message) else [block for block in message.blocks if block.text.strip()]


def _sentences(block: Block, user: str | None) -> Iterator[tuple[str, str]]:
    """Yield the hash and the start of each sentence, leaving out retrieved passages."""
    text = "".join(block.text[start:end] for start, end in around(block.passages, len(block.text)))
    if user and len(user) >= _SHORTEST_USER and user in text:
        text = re.sub(rf"\b{re.escape(user)}\b", "#", text)
    for line in text.splitlines():
        yield from _line_pieces(line)


@lru_cache(maxsize=4096)
def _line_pieces(line: str) -> list[tuple[str, str]]:
    sentences = filter(None, re.split(_SENTENCE_END, mask(line.strip())))
    return [(short_hash(re.sub(_PERSONAL, "#", without_run_details(one))), excerpt(one)) for one in sentences]


@cached
def _tool_piece(tool: ToolDefinition) -> tuple[str, str]:
    return fingerprint_of(tool.name or "", tool.text), excerpt(tool.name or "unnamed")

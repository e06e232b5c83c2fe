"""What changed between two requests."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, Unpack

from msgspec import Struct

from ctxaudit.audit.align import Change, align, meaning, speaker
from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.check.compare import CallPair
from ctxaudit.audit.check.differences import prompt_differences
from ctxaudit.audit.check.snapshot import snapshot
from ctxaudit.audit.label import Overrides, label, resolved
from ctxaudit.audit.result import SCHEMA, Label, finding_dict
from ctxaudit.context import Block, Call, Finding, Message, Role, Section, Text, format_path
from ctxaudit.context.finding import keyed
from ctxaudit.context.scanning import shared_ends
from ctxaudit.context.secrets import mask, mask_field
from ctxaudit.count.tally import Placed
from ctxaudit.flow.cache.prefix import changed_settings, entry_within, uncached_instructions
from ctxaudit.formats.parameters import Parameters, item_parameters, request_parameters, unknown_fields
from ctxaudit.formats.read import Input
from ctxaudit.settings import Settings

FieldChange = Literal["same", "added", "removed", "changed"]


class CacheBreak(NamedTuple):
    """The first point at which the new request stops repeating the old one."""

    at: Placed
    """The block in the new request, or in the old one if the new request ends first."""
    kept: int
    """The tokens before that point."""
    lost: int
    """The tokens of the old request from there on."""
    setting: str | None = None
    """The option whose change causes the break, or None if a change of text does."""
    cached: int = 0
    """The tokens that the old request leaves in its provider's cache, by the minimum and the breakpoints."""
    read: int = 0
    """The part of `cached` that the new request can still read."""
    cost: float | None = None
    """The most that this costs, in US dollars for each call that would otherwise have found the cache warm."""

    def to_dict(self) -> dict[str, Any]:
        figures = self._asdict()
        return {"path": format_path(figures.pop("at").block.path), **figures}


class Diff(Struct, eq=False):
    """Two requests, aligned by block."""

    old: Label
    new: Label
    blocks: list[Change]
    """Every block of both requests in order, including those that stayed the same."""
    parameters: dict[str, tuple[Any, Any]]
    """The old and new value of each option that differs, with secrets masked. None means that it is not set."""
    unknown_fields: dict[str, FieldChange]
    """What happened to each field that is not understood. Its value is not kept, as it may be a credential."""
    cache_break: CacheBreak | None
    """None if the new request only adds to the end of the old one."""

    @property
    def changes(self) -> list[Change]:
        return [change for change in self.blocks if change.kind != "same"]

    @property
    def same(self) -> bool:
        return not (self.changes or self.parameters or set(self.unknown_fields.values()) - {"same"})

    @property
    def summary(self) -> list[str]:
        """What changed in the system prompt, the tools, the output schema and the question, in `check`'s words."""
        pair = CallPair(self.new, snapshot(self.new), snapshot(self.old), self.old.call)
        return [mask(difference.words) for difference in prompt_differences(pair, {})] if self.changes else []

    @property
    def sections(self) -> dict[Section, int]:
        """The change in tokens of each section."""
        return {section: self.new.sections[section] - self.old.sections[section] for section in Section}

    @property
    def system_dropped(self) -> bool:
        return self.old.call.has_system and not self.new.call.has_system and self.new.call.shows(Section.SYSTEM)

    @property
    def new_findings(self) -> list[Finding]:
        known = keyed(self.old.findings)
        return [finding for key, finding in keyed(self.new.findings).items() if key not in known]

    def to_dict(self) -> dict[str, Any]:
        """Return the JSON result."""
        broken = self.cache_break
        return {
            "schema": SCHEMA,
            "old": self.old.to_dict(),
            "new": self.new.to_dict(),
            "tokens": self.new.tokens.total - self.old.tokens.total,
            "sections": {section.value: change for section, change in self.sections.items()},
            "same": self.same,
            "summary": self.summary,
            "system_dropped": self.system_dropped,
            "parameters": {name: {"old": old, "new": new} for name, (old, new) in self.parameters.items()},
            "unknown_fields": self.unknown_fields,
            "changes": [
                {
                    "kind": change.kind,
                    "old": _side(change.old, self.old),
                    "new": _side(change.new, self.new),
                    "tokens": change.tokens,
                }
                for change in self.changes
            ],
            "cache_break": broken.to_dict() if broken else None,
            "new_findings": list(map(finding_dict, self.new_findings)),
        }


def _visible(label: Label) -> list[Placed]:
    """Return the blocks without empty texts, which some dialects write beside a tool call and others do not."""
    return [item for item in label.blocks() if item.block.text or not isinstance(item.block, Text)]


def _side(item: Placed | None, label: Label) -> dict[str, Any] | None:
    if item is None:
        return None
    block, section = item.block, label.call.section_of(item.block).value
    return {"path": format_path(block.path), "section": section, "block": block.kind, "tokens": item.tokens}


def _cache_break(old: Label, new: Label, *, same_model: bool) -> CacheBreak | None:
    """Return where the requests stop matching, with the cached tokens that are lost there and their cost."""
    use, policy = old.cache, old.cache.policy
    found = _first_difference(old, new, same_model=same_model)
    turn = next((item for item in _visible(new) if item.message and item.message.role is not Role.SYSTEM), None)
    settings = changed_settings(old.call, new.call, policy)
    if settings and turn and (found is None or found.kept > turn.offset):
        found = CacheBreak(turn, turn.offset, max(0, old.tokens.total - turn.offset), settings[0])
    if found is None:
        return None
    cached = policy.written(use.cacheable, 0)
    read = policy.read(cached if found.kept >= cached else entry_within(old.call, old.tokens, policy, found.kept))
    rates = new.cache.rates
    cost = None if rates is None else new.cache.miss_cost(rates, max(0, min(cached, new.cache.cacheable) - read))
    return found._replace(cached=cached, read=read, cost=cost)


def _in_cache_order(label: Label) -> list[Placed]:
    """Return the blocks that a cache may hold, without instructions that the provider puts after the messages."""
    if not (moved := uncached_instructions(label.call, label.tokens)):
        return _visible(label)
    items = [item for item in _visible(label) if item.message is not label.call.messages[0]]
    return [item._replace(offset=item.offset - moved) if item.message else item for item in items]


def _first_difference(old: Label, new: Label, *, same_model: bool) -> CacheBreak | None:
    total = old.tokens.total
    # Ids and the order of keys matter to a cache, but two dialects are bound to differ in them.
    form = meaning if old.call.api != new.call.api else lambda item: item.block.content
    for index, (before, after) in enumerate(zip_longest(_in_cache_order(old), _in_cache_order(new))):
        if before is None:
            break
        if not same_model:
            return CacheBreak(after or before, 0, total)
        alike = after and (before.block.kind, speaker(before)) == (after.block.kind, speaker(after))
        if alike and form(before) == form(after):
            continue
        text = before.block.text
        shared = shared_ends(text, after.block.text)[0] if alike and isinstance(before.block, Text) else 0
        # A changed block never counts as kept whole, or a breakpoint at its end would seem to hold.
        within = max(0, min(old.tokens.meter.text(text[:shared]), before.tokens - 1))
        kept = before.offset + within if index or shared else 0
        return CacheBreak(after or before, kept, total - kept)
    return None


def _parameter_pairs(old: Call, new: Call, blocks: list[Change]) -> Iterator[tuple[str, Parameters, Parameters]]:
    """Yield the parameters of both requests, then of each message and block that both have, with a prefix for names."""
    old_unknown, new_unknown = unknown_fields(old), unknown_fields(new)
    if (before := request_parameters(old, old_unknown)) and (after := request_parameters(new, new_unknown)):
        yield "", before, after
    paired: dict[Block | Message, Block | Message] = {}
    for _, was, now in blocks:
        if was and now:
            paired[now.block] = was.block
            if was.message and now.message:
                paired.setdefault(now.message, was.message)
    for item, old_item in paired.items():
        before, after = item_parameters(old_item, old, old_unknown), item_parameters(item, new, new_unknown)
        yield f"{format_path(item.path)}.", before, after


def _unknown_changes(old: Call, new: Call) -> dict[str, FieldChange]:
    """Return how each unknown field changed, under the name that `label` gives it."""
    before, after = defaultdict[str, list[Any]](list), defaultdict[str, list[Any]](list)
    for values, call in ((before, old), (after, new)):
        for name, value in unknown_fields(call).values():
            values[name].append(value)
    return {mask(name): _field_change(before.get(name), after.get(name)) for name in before | after}


def _hidden(value: Any, note: str) -> Any:
    """Return a note in place of a value that may hold a credential."""
    return value if value is None or isinstance(value, int | float) else note


def _field_change(old: Any, new: Any) -> FieldChange:
    return "same" if old == new else "added" if old is None else "removed" if new is None else "changed"


def diff(old: Input, new: Input, *, as_prompt: bool = False, **overrides: Unpack[Overrides]) -> Diff:
    """Compare two bodies or files. If a file is a log, its fullest call is compared."""
    settings = resolved(overrides)
    before, after = (label(given, as_prompt=as_prompt, settings=settings) for given in (old, new))
    return compare(before, after, settings)


def compare(old: Label, new: Label, settings: Settings) -> Diff:
    old, new = _counted_like(old, new, settings), _counted_like(new, old, settings)
    blocks = align(_visible(old), _visible(new))
    parameters: dict[str, tuple[Any, Any]] = {}
    for prefix, before, after in _parameter_pairs(old.call, new.call, blocks):
        for name in before.known | after.known:
            if (was := before.known.get(name)) != (now := after.known.get(name)):
                parameters[prefix + name] = mask_field(name, was), mask_field(name, now)
        for name in before.private | after.private:
            if (was := before.private.get(name)) != (now := after.private.get(name)):
                was, now = _hidden(was, "[a value]"), _hidden(now, "[a new value]")
                parameters[mask(prefix + name)] = mask_field(name, was), mask_field(name, now)
    unknown = _unknown_changes(old.call, new.call)
    return Diff(old, new, blocks, parameters, unknown, _cache_break(old, new, same_model="model" not in parameters))


def _counted_like(mine: Label, other: Label, settings: Settings) -> Label:
    """Return a request that names no model, such as a bare message list, counted for the other request's model."""
    if mine.call.model or not other.call.model:
        return mine
    envelope = mine.call.envelope
    envelope.model, envelope.provider = other.call.model, other.call.envelope.provider
    return Auditor(settings).audit(mine.call)

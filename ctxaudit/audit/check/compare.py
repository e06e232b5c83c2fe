"""Compares a call with its base."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ctxaudit.audit.check.snapshot import KnownFinding, Snapshot, block_digest, snapshot
from ctxaudit.audit.result import Label
from ctxaudit.context import Block, Call, Finding, Section, Severity, Usage
from ctxaudit.context.fingerprint import content_without_ids
from ctxaudit.formats.parameters import request_parameters
from ctxaudit.rules import all_rules
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import DEFAULT_GROWTH, percentage

# The findings of these rules keep their fingerprint as the overrun grows, so their tokens are compared too.
_OVERRUNS = {"over-budget", "window-overflow", "silent-truncation"}
_USUAL_PRICE = 2.5e-6
"""The price of a token in dollars that is assumed for a model whose own price is unknown."""
_SHARE_OF_HEADROOM = 0.1


class CacheLoss(NamedTuple):
    at: str
    """The first block that differs: `tool.NAME`, or a section."""
    lost: int
    of: int
    """The tokens of the base's tools, output schema and system prompt."""


class CallPair(NamedTuple):
    label: Label
    now: Snapshot
    before: Snapshot | None
    base: Call | None = None
    """The base's own call, which a baseline does not keep."""

    @property
    def is_changed(self) -> bool:
        """Whether the request is new, or differs from its base in more than ids."""
        call, base = self.label.call, self.base
        if base is None:
            return self.now != self.before
        has_other_options = base.body is not None and request_parameters(base, ()) != request_parameters(call, ())
        return has_other_options or base.model != call.model or _content(base) != _content(call)

    @property
    def has_old_reply(self) -> bool:
        """Whether the reply predates the request: it is marked so, or the request changed and the response did not."""
        call, base = self.label.call, self.base
        if call.envelope.old_reply:
            return True
        recording = base and _recording(base)
        return bool(recording) and recording == _recording(call) and self.is_changed


def _content(call: Call) -> list[object]:
    return list(map(content_without_ids, call.blocks()))


def _recording(call: Call) -> tuple[object, ...] | None:
    """Return the reply's id, time, usage and content, or None if the log has nothing that makes a reply unique."""
    reply, time = call.reply, call.envelope.timestamp
    # A test's snapshot numbers the replies alike in every recording, and marks the old ones itself.
    if reply is None or not (time or (reply.id and not call.envelope.test)):
        return None
    return reply.id, time, reply.usage, [block.content for block in reply.blocks]


class CallMatcher:
    """Pairs calls with those of the base by their question, and the rest in order if each side has as many left."""

    def __init__(self, base: list[Snapshot], calls: Sequence[Call]) -> None:
        """`calls` are those of which `base` holds the snapshots. A baseline has none."""
        self._base, self._calls = base, calls
        self._free: defaultdict[str, deque[int]] = defaultdict(deque)
        for index, before in enumerate(base):
            self._free[before.key].append(index)
        self._waiting: list[CallPair] = []
        self._unmatched = 0

    def add(self, label: Label) -> CallPair | None:
        """Return the call's pair, or None if that has to wait for `rest`."""
        now = snapshot(label)
        if self._free.get(now.key):
            return self._with_base(CallPair(label, now, None), self._free[now.key].popleft())
        self._unmatched += 1
        # Once more calls are left over than the base has, pairing in order is impossible, so no more need to wait.
        if self._unmatched > len(self._base):
            return CallPair(label, now, None)
        self._waiting.append(CallPair(label, now, None))
        return None

    def rest(self) -> list[CallPair]:
        """Return the pairs of the calls whose question the base does not have."""
        gone = sorted(index for free in self._free.values() for index in free)
        if len(gone) == self._unmatched:
            return list(map(self._with_base, self._waiting, gone))
        return list(self._with_likely_base(gone)) if gone else self._waiting

    def _with_likely_base(self, gone: list[int]) -> Iterator[CallPair]:
        """Pair each call that has a new system prompt or new tools with the largest similar call that is gone."""
        base = self._base
        prefixes = {old.prefix_key for old in base}
        largest = {kind: max(gone, key=lambda i: (base[i].has_system == kind, base[i].total)) for kind in (False, True)}
        for pair in self._waiting:
            yield pair if pair.now.prefix_key in prefixes else self._with_base(pair, largest[pair.now.has_system])

    def _with_base(self, pair: CallPair, index: int) -> CallPair:
        if self._base[index].options is None:
            self._base[index].options = pair.now.options  # What the baseline did not keep cannot count as changed.
        return pair._replace(before=self._base[index], base=self._calls[index] if self._calls else None)


def regressions(label: Label, now: Snapshot, before: Snapshot, settings: Settings) -> Iterator[Finding]:
    """Yield the findings on one call that need a base."""
    for finding in filter(None, (_dropped(label, now, before), _grown(label, now, before, settings))):
        yield from at_configured_level(finding, label, settings)


def at_configured_level(finding: Finding, label: Label, settings: Settings) -> Iterator[Finding]:
    """Yield a finding that the gate itself made, at the level that the settings give its rule, unless ignored."""
    if (level := settings.rules.get(finding.rule, all_rules()[finding.rule].severity)) != "ignore":
        finding.severity = max(Severity(level), finding.at_most or Severity.ERROR, key=lambda level: level.rank)
        finding.first_call = label.call.number
        yield finding


def _dropped(label: Label, now: Snapshot, before: Snapshot) -> Finding | None:
    call = label.call
    if now.has_system or not before.has_system or not call.shows(Section.SYSTEM):
        return None
    prompt = {old.digest for old in before.prefix if old.name == Section.SYSTEM}
    if prompt and prompt <= {block_digest(label, block).digest for block in call.blocks()}:
        return None  # It moved into a user turn, as some models need.
    return Finding(
        rule="system-dropped",
        at=call.messages[0] if call.messages and not call.envelope.template else None,
        message="The base has a system prompt, and this request has none.",
        fix="put the system prompt back, or find what removes it before the request is sent",
        tokens=before.sections.get(Section.SYSTEM),
        identity="",
    )


def _grown(label: Label, now: Snapshot, before: Snapshot, settings: Settings) -> Finding | None:
    check, growth = settings.check, now.total - before.total
    allowed = DEFAULT_GROWTH if check.max_growth is None else percentage(check.max_growth)
    if growth <= max(check.min_growth, before.total * allowed / 100):
        return None
    harm = (
        _cost_of_growth(label, growth, check.max_growth_cost)
        if check.max_growth is None
        else f"{allowed:g}% is allowed"
    )
    if harm is None:
        return None
    changes = section_changes(now, before)
    section = max(changes, key=changes.__getitem__)
    message = (
        f"The input grew by {growth / max(1, before.total):,.1%}, from {before.total:,} to {now.total:,} tokens, and "
        f"{harm}. The section `{section}` gained {changes[section]:,}."
    )
    if now.counter != before.counter:
        message += f" It is now counted by {now.counter}, not {before.counter}."
    return Finding(
        rule="token-regression",
        at=most_grown(label, before, section),
        message=message,
        fix="shorten what was added, or set a higher --max-growth if it is worth its price",
        tokens=growth,
        identity="",
    )


def _cost_of_growth(label: Label, growth: int, most_dollars: float) -> str | None:
    """Return a clause on what the growth costs in money or headroom, or None if that is too little to matter."""
    total, left = label.tokens.total, label.window.headroom
    if left is not None and growth > _SHARE_OF_HEADROOM * (left + growth):
        return f"that cuts the headroom from {left + growth:,} to {left:,}"
    now, before = (label.model.cost(Usage(size)) if label.model else None for size in (total, total - growth))
    if now is None or before is None:
        is_dear = 1000 * growth * _USUAL_PRICE > most_dollars
        return "the model's price is unknown, but at a usual price that is costly" if is_dear else None
    dollars = 1000 * (now - before)
    return f"that adds ${dollars:,.2f} to 1,000 uncached calls" if dollars > most_dollars else None


def section_changes(now: Snapshot, before: Snapshot) -> dict[Section, int]:
    return {section: now.sections.get(section, 0) - before.sections.get(section, 0) for section in Section}


def most_grown(label: Label, before: Snapshot, section: str | None = None) -> Block | None:
    """Return the changed block that added the most tokens, preferring one in `section`.

    Only a tool can be matched with its old size, so any other changed block counts in full.
    """
    digests = {old.digest for old in (*before.prefix, *before.rest)}
    tools = {old.name: old.tokens for old in before.prefix if old.name.startswith("tool.")}
    parts = {block: block_digest(label, block) for block in label.call.blocks()}
    added = {block: new.tokens - tools.get(new.name, 0) for block, new in parts.items() if new.digest not in digests}
    within = [block for block in added if label.call.section_of(block) == section]
    return max(within or added, key=added.__getitem__, default=None)


def is_new(finding: Finding, known: KnownFinding | None) -> bool:
    if known is None or finding.severity.rank < known.severity.rank:
        return True
    return finding.rule in _OVERRUNS and (finding.tokens or 0) > known.tokens


def cache_loss(now: Snapshot, before: Snapshot) -> CacheLoss | None:
    """Return how much of the base's prefix can no longer be read from a cache: all from the first changed block on."""
    tokens = [block.tokens for block in before.prefix]
    if tokens and now.model != before.model:
        return CacheLoss("the model", sum(tokens), sum(tokens))
    for index, old in enumerate(before.prefix):
        new = now.prefix[index] if index < len(now.prefix) else None
        if new is None or new.digest != old.digest:
            is_added = new is not None and all(new.name != other.name for other in before.prefix)
            return CacheLoss(new.name if new and is_added else old.name, sum(tokens[index:]), sum(tokens))
    return None

"""The lineage in a ledger, where every version and link is recorded."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from ctxaudit.context.values import as_text, dumps
from ctxaudit.context.wording import excerpt
from ctxaudit.facts.ledger import Entry, History
from ctxaudit.facts.versions import FactHistory, FactVersion, Receipt
from ctxaudit.lineage.claims import Claim, Strength
from ctxaudit.lineage.provenance import ChainStep, Edge, Explanation

_RECEIVED_VIA = {"written": "wrote", "served": "served"}


class EntryMention(NamedTuple):
    entry: Entry
    order: int
    agent: str | None
    sources: list["EntryMention"]


class LedgerLineage:
    not_found = "The claim has no source in the ledger: no entry says it."

    def __init__(self, ledger: History, path: str) -> None:
        self._ledger, self._path = ledger, path
        self._by_key: defaultdict[str, list[Entry]] = defaultdict(list)
        self._mentions: dict[str, EntryMention] = {}
        for order, entry in enumerate(ledger.entries):
            self._by_key[entry.key].append(entry)
            sources = [self._mentions[ref] for ref in entry.depends_on if ref in self._mentions]
            self._mentions[entry.ref] = EntryMention(entry, order, entry.source.agent, sources)

    def histories(self) -> Iterator[FactHistory]:
        receipts: defaultdict[str, list[Receipt]] = defaultdict(list)
        ends: dict[str, datetime] = {}
        for order, event in enumerate(self._ledger.events):
            if event.agent and (via := _RECEIVED_VIA.get(event.action)):
                receipts[event.ref].append(Receipt(order, event.agent, via, None, event.time))
            if event.state.is_outdated:
                ends.setdefault(event.ref, event.time)
        for entries in self._by_key.values():
            history = FactHistory(self._version(entry, ends.get(entry.ref)) for entry in entries)
            history.assign_holders([receipts[entry.ref] for entry in entries])
            yield history

    def last_mention(self, claim: str, agent: str | None, _call: int | None, /) -> EntryMention | None:
        best = _best_match([it for it in self._ledger.entries if agent in (None, it.source.agent)], claim)
        return self._mentions[best.ref] if best else None

    def explain(self, chain: Sequence[EntryMention]) -> Explanation:
        entries = [mention.entry for mention in chain]
        origin, newer = entries[0], None
        basis = f", on {excerpt(origin.source_ref.input_version)}" if origin.source_ref else ""
        summary = f"It comes from {excerpt(origin.ref)}, written by {excerpt(origin.source.agent or '')}{basis}."
        if outdated := next((it for it in entries if it.state.is_outdated), None):
            summary += f" That is outdated: {excerpt(outdated.ref)} is {outdated.state}."
            newer = next((self._step(it) for it in self._by_key[outdated.key] if it.number > outdated.number > 0), None)
        served = sorted(event.agent for event in self._ledger.servings if event.ref == entries[-1].ref and event.agent)
        return Explanation("sourced", summary, list(map(self._step, entries)), outdated is not None, newer, served)

    def _version(self, entry: Entry, until: datetime | None) -> FactVersion:
        return FactVersion(
            entity=entry.fact.entity,
            field=entry.fact.field,
            value=entry.fact.value,
            version=entry.number,
            state=entry.state,
            agent=entry.source.agent,
            tool=entry.source.tool,
            source=self._path,
            time=entry.published or entry.source.time,
            until=until,
        )

    def _step(self, entry: Entry) -> ChainStep:
        return ChainStep(
            kind="entry",
            agent=entry.source.agent or "",
            text=f"{entry.fact.field or entry.key}: {as_text(entry.fact.value)}",
            tool=entry.source.tool,
            source=self._path,
            time=entry.published or entry.source.time,
            version=entry.ref,
            state=entry.state,
            edge=Edge("depends-on", True, ", ".join(entry.depends_on)) if entry.depends_on else None,
        )


def _best_match(entries: list[Entry], text: str) -> Entry | None:
    """Return the entry that a text names, or else states. Of equal matches, the latest published one wins."""
    claim = Claim(text)

    def strength(entry: Entry) -> int:
        if text.strip() in (entry.ref, entry.key):
            return Strength.VERBATIM
        match = claim.find(dumps({entry.fact.field or entry.key: entry.fact.value}), entry.fact.entity)
        return min(match.strength, Strength.TERMS) if match else 0

    best = max(reversed(entries), key=lambda entry: (strength(entry), entry.number > 0), default=None)
    return best if best and strength(best) >= Strength.TERMS else None

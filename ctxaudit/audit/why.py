"""The `why` job: where a claim came from."""

import os
from typing import Any, Unpack

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from ctxaudit.audit.label import Overrides, resolved
from ctxaudit.audit.result import SCHEMA
from ctxaudit.context import CtxauditError
from ctxaudit.context.masked_json import MaskingEncoder
from ctxaudit.context.secrets import mask
from ctxaudit.context.wording import excerpt
from ctxaudit.formats.read import refuse
from ctxaudit.formats.source import OnProblem
from ctxaudit.lineage.provenance import ChainStep, Verdict, walk_back
from ctxaudit.lineage.read import read_lineage

_QUOTE_WIDTH = 240


class Why(Struct, frozen=True):
    """Where a claim came from, and whether its origin still held. Every text is masked."""

    source: str
    claim: str
    verdict: Verdict
    summary: str
    """The verdict in a sentence or two."""
    chain: tuple[ChainStep, ...] = ()
    """The steps from the origin to the claim."""
    sourced: bool = False
    """The origin states the claim."""
    outdated: bool = False
    """The origin had been superseded by the time of the last step."""
    superseded_by: ChainStep | None = None
    """What outdated the origin, then or later."""
    also_reached: tuple[str, ...] = ()
    """Agents outside the chain that were given the claim, or made it."""

    def to_dict(self) -> dict[str, Any]:
        return MaskingEncoder().masked({"schema": SCHEMA, **to_builtins(self)})


def why(
    log: str | os.PathLike[str],
    claim: str,
    *,
    agent: str | None = None,
    call: int | None = None,
    on_problem: OnProblem = refuse,
    **overrides: Unpack[Overrides],
) -> Why:
    """Trace a claim in a log or a ledger back from where it was last made, by that `agent` or in that `call`."""
    if not any(map(str.isalnum, claim)):
        raise CtxauditError("the claim needs a word or a number")
    source = os.fspath(log)
    lineage = read_lineage(source, resolved(overrides), on_problem)
    if (end := lineage.last_mention(claim, agent, call)) is None:
        within = "" if agent is None and call is None else "in that part of it "
        return Why(source, mask(claim), "not-found", lineage.not_found.format(within=within))
    chain = walk_back(end)
    found, in_chain = lineage.explain(chain), {mention.agent for mention in chain}
    return Why(
        source,
        mask(claim),
        verdict="outdated" if found.outdated and found.verdict != "no-source" else found.verdict,
        summary=found.summary,
        chain=tuple(map(_masked, found.steps)),
        sourced=found.verdict == "sourced",
        outdated=found.outdated,
        superseded_by=found.superseded_by and _masked(found.superseded_by),
        also_reached=tuple(excerpt(holder) for holder in dict.fromkeys(found.holders) if holder not in in_chain),
    )


def _masked(step: ChainStep) -> ChainStep:
    return replace(
        step,
        agent=excerpt(step.agent),
        text=excerpt(step.text, _QUOTE_WIDTH),
        tool=step.tool and excerpt(step.tool),
        version=step.version and mask(step.version),
        edge=step.edge and replace(step.edge, evidence=mask(step.edge.evidence)),
    )

"""How much of each token budget in the settings a call uses."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.context import Block, Call, Section
from ctxaudit.count.tally import Count
from ctxaudit.count.window import Window
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import Limit

Limits = dict[str, Limit | None]


class Spending(NamedTuple):
    budget: str
    """The budget's name in the settings, or `tool.NAME`."""
    limit: Limit
    allowed: int | None
    """The limit in tokens, or None if it is a share of an unknown window."""
    used: int | None
    """The tokens spent, or None for the headroom in an unknown window."""
    tool: Block | None = None

    @property
    def excess(self) -> int:
        if self.allowed is None or self.used is None:
            return 0
        return max(0, self.allowed - self.used if self.budget == "headroom" else self.used - self.allowed)


def limits_of(file: str, settings: Settings) -> Limits:
    return settings.check.limits_for(os.path.relpath(file, settings.folder))


def spending(call: Call, count: Count, window: Window, limits: Limits, scopes: dict[str, int]) -> Iterator[Spending]:
    wholes = {"window": window.size or window.limit, "input": count.total}

    def allowed(limit: Limit) -> int | None:
        if not limit.of:
            return int(limit.value)
        whole = wholes[limit.of]
        return None if whole is None else int(limit.value * whole / 100)

    used: dict[str, int | None] = {section.value: tokens for section, tokens in count.sections.items()}
    used |= scopes
    used |= {"total": count.total, "output": window.output_requested or 0, "headroom": window.headroom}
    for name, limit in limits.items():
        if limit and name in used:
            yield Spending(name, limit, allowed(limit), used[name])
    for tool in call.tools:
        if limit := limits.get(name := f"tool.{tool.name}", limits.get("each_tool")):
            yield Spending(name, limit, allowed(limit), count.meter.tokens(tool), tool)


def heaviest(call: Call, count: Count, section: str | None = None) -> Block | None:
    """Return the largest block of a section, or else of the request."""
    within = [
        block
        for block in call.blocks()
        if call.section_of(block) == section or (section == Section.RETRIEVED and block.passages)
    ]
    return max(within or call.blocks(), key=count.meter.tokens, default=None)

"""`[check]`: what the gate reads and what it allows."""

import os
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

import msgspec
from msgspec import Meta, field

from ctxaudit.settings.table import NonEmpty, Positive, SettingsTable

Amount = Annotated[int, Meta(ge=0)] | str
"""Tokens, a share of the window (`15%`), a share of the input (`15% of input`), or `none`."""
FailOn = Literal["error", "warning", "note", "never"]

DEFAULT_GROWTH = 10
"""The growth, in percent, that is allowed unless `max_growth` is set."""
_SHARE = r"(\d+(?:\.\d+)?) ?%(?: of (window|input))?"
_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class Limit(NamedTuple):
    value: float
    of: str | None = None
    """`window` or `input` if the value is a percentage of that, and None if it is a number of tokens."""


@cache
def limit_of(amount: Amount) -> Limit | None:
    """Parse a budget. `none` gives None, and anything that is not a budget raises `ValueError`."""
    if isinstance(amount, int):
        return Limit(amount)
    if (share := re.fullmatch(_SHARE, amount)) and float(share[1]) <= 100:
        return Limit(float(share[1]), share[2] or "window")
    if amount != "none":
        raise ValueError(f"`{amount}` is not a budget such as 1200, `15%`, `15% of input` or `none`")
    return None


class Budgets(SettingsTable, frozen=True):
    """`[check.budgets]`: each is a maximum, except `headroom`, which is a minimum."""

    total: Amount | None = None
    system: Amount | None = None
    tools: Amount | None = None
    output_schema: Amount | None = None
    history: Amount | None = None
    tool_results: Amount | None = None
    retrieved: Amount | None = None
    current_user: Amount | None = None
    environment: Amount | None = None
    shared: Amount | None = None
    private: Amount | None = None
    output: Amount | None = None
    headroom: Amount | None = None
    each_tool: Amount | None = None
    tool: dict[str, Amount] = field(default_factory=dict)
    """The budgets of single tools by name. They take the place of `each_tool`."""

    def __post_init__(self) -> None:
        dict(self.limits())  # This raises for an amount that is not a budget.

    def limits(self) -> Iterator[tuple[str, Limit | None]]:
        """Yield the budgets that are set, under the names that `--budget` takes."""
        amounts = msgspec.structs.asdict(self)
        amounts |= {f"tool.{name}": amount for name, amount in amounts.pop("tool").items()}
        return ((name, limit_of(amount)) for name, amount in amounts.items() if amount is not None)


class Override(SettingsTable, frozen=True):
    """`[[check.overrides]]`: other budgets for some paths. A later one wins."""

    paths: tuple[NonEmpty, ...]
    budgets: Budgets


class Composition(SettingsTable, frozen=True):
    """`[[check.compose]]`: a request put together from files. It is named by the path of its prompt."""

    prompt: NonEmpty
    tools: NonEmpty | None = None
    conversation: NonEmpty | None = None
    model: str | None = None
    max_output: Positive | None = None


class CheckSettings(SettingsTable, frozen=True):
    paths: tuple[NonEmpty, ...] = ()
    exclude: tuple[NonEmpty, ...] = ()
    default_model: str | None = None
    """The model for the files that name none, such as prompt files."""
    fail_on: FailOn = "error"
    max_growth: str | float | None = None
    """If this is not set, growth above `DEFAULT_GROWTH` is a regression only if it matters in money or headroom."""
    max_growth_cost: Annotated[float, Meta(ge=0)] = 1.0
    """The US dollars for 1,000 uncached calls above which growth matters."""
    min_growth: Annotated[int, Meta(ge=0)] = 30
    """Growth of up to this many tokens is never a regression."""
    budgets: Budgets = field(default_factory=Budgets)
    overrides: tuple[Override, ...] = ()
    compose: tuple[Composition, ...] = ()

    def __post_init__(self) -> None:
        if self.max_growth is not None:
            percentage(self.max_growth)

    def limits_for(self, path: str) -> dict[str, Limit | None]:
        """Return the budgets of a file, which is given by its path from the settings' folder."""
        tables = [self.budgets, *(override.budgets for override in self.overrides if matches(path, override.paths))]
        return {name: limit for table in tables for name, limit in table.limits()}


def percentage(given: str | float) -> float:
    """Parse `10%` or `10` as 10. A number such as `0.1` is refused, as it could mean 10% or 0.1%."""
    number = str(given).removesuffix("%")
    if not number.replace(".", "", 1).isdecimal() or (number == str(given) and 0 < float(number) < 1):
        raise ValueError(f"`{given}` is not a growth such as `10%`")
    return float(number)


def budgets_of(amounts: Iterable[tuple[str, Amount]]) -> Budgets:
    """Build budgets from pairs such as `("tools", "1,000")` and `("tool.search", "5%")`."""
    table: dict[str, Any] = {"tool": {}}
    for name, given in amounts:
        digits = re.sub("[,_]", "", str(given))
        amount = int(digits) if digits.isdecimal() else given
        if name.startswith("tool."):
            table["tool"][name.removeprefix("tool.")] = amount
        elif name in Budgets.__struct_fields__ and name != "tool":
            table[name] = amount
        else:
            raise ValueError(f"there is no budget `{name}`; there are {', '.join(Budgets.__struct_fields__)}.NAME")
    return msgspec.convert(table, Budgets)


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Return whether any glob matches the path or a folder above it. Only `**` crosses folders."""
    return any(_glob(pattern).fullmatch(_slashed(path)) for pattern in patterns)


@cache
def _glob(pattern: str) -> re.Pattern[str]:
    pieces = re.split(r"(\*\*/?|[*?])", "**" if _slashed(pattern) == "." else _slashed(pattern))
    return re.compile("".join(_WILDCARDS.get(piece) or re.escape(piece) for piece in pieces) + "(?:/.*)?", re.DOTALL)


def _slashed(path: str) -> str:
    return os.path.normpath(path).replace(os.sep, "/")

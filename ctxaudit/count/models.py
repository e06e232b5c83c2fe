"""What is known about a model: its limits and prices."""

from collections.abc import Iterator
from datetime import date
from functools import cache, lru_cache
from math import prod
from pathlib import Path
from typing import Any, NamedTuple

from ctxaudit.context import Usage
from ctxaudit.count.prices import Cost
from ctxaudit.formats.model_names import read_name
from ctxaudit.formats.providers import RESELLERS, SELF_HOSTED, provider_id
from ctxaudit.settings import Settings
from ctxaudit.settings.models import ModelSettings

SNAPSHOT = Path(__file__).parent / "data" / "models.tsv"
"""The model snapshot: a row for each model and provider, the maker's first. A look-up parses only its own rows."""

LIMITS = ("window", "input_limit", "output_limit", "cache_minimum", "beta_window")
PRICES = ("input_price", "output_price", "cache_read_price", "cache_write_price")
FACTORS = ("long_write_factor", "batch_factor", "flex_factor", "priority_factor", "fast_factor", "us_factor")


class Tier(NamedTuple):
    """The prices of a whole call whose input is longer than `above`."""

    above: int
    input_price: float | None = None
    output_price: float | None = None
    cache_read_price: float | None = None
    cache_write_price: float | None = None


class ModelFacts(NamedTuple):
    """A model's limits in tokens, and its prices in US dollars for a million tokens. None means unknown."""

    name: str
    window: int | None = None
    """The tokens that input and output share. Also None if each has only a limit of its own."""
    input_limit: int | None = None
    output_limit: int | None = None
    input_price: float | None = None
    output_price: float | None = None
    cache_read_price: float | None = None
    cache_write_price: float | None = None
    cache_minimum: int | None = None
    """The shortest prefix that the provider caches, in tokens."""
    beta_window: int | None = None
    """The window of a request that opted in to Anthropic's long-context beta."""
    tiers: tuple[Tier, ...] = ()
    provider: str | None = None
    """The provider whose figures these are, or None for those that most hosts of an open model give."""
    likely: bool = False
    """The window is only likely, because it comes from other hosts of this model."""
    shutdown: date | None = None
    """The day from which the model's maker no longer serves it."""
    long_write_factor: float | None = None
    """The price of a cache write with the longer lifetime, as a multiple of the input price."""
    # Each of these multiplies all the prices of a call that is served in that mode.
    batch_factor: float | None = None
    flex_factor: float | None = None
    priority_factor: float | None = None
    fast_factor: float | None = None
    us_factor: float | None = None

    def rates(self, input_tokens: int, modes: tuple[str, ...] = ()) -> Cost | None:
        """Return the prices of one token in a call of this length and these modes, or None if they are unknown."""
        for tier in reversed(self.tiers):
            if input_tokens > tier.above:
                return _rates(self, tier, modes)
        return _rates(self, self, modes)

    def charge(self, usage: Usage) -> Cost | None:
        """Return the cost of a call, or None if the price of its model or of one of its modes is unknown."""
        rates = self.rates(usage.input or 0, usage.modes or ())
        if rates is None:
            return None
        cost = rates.times(usage)
        for name, side in usage.side_passes or ():
            model = _shipped(name, self.provider) if name else self
            if (more := model and model.charge(side if name else side._replace(modes=usage.modes))) is None:
                return None
            cost = cost.plus(more)
        return cost

    def cost(self, usage: Usage) -> float | None:
        """Return the total of `charge`, in US dollars."""
        charge = self.charge(usage)
        return None if charge is None else charge.total


@lru_cache(maxsize=1024)
def _rates(model: ModelFacts, prices: ModelFacts | Tier, modes: tuple[str, ...]) -> Cost | None:
    factors = [getattr(model, f"{mode}_factor", None) for mode in modes]
    if (plain := prices.input_price) is None or None in factors:
        return None
    write = prices.cache_write_price or plain
    long_write = plain * model.long_write_factor if model.long_write_factor else write
    read = plain if prices.cache_read_price is None else prices.cache_read_price
    scale = prod(filter(None, factors))
    return Cost._make(price * scale / 1e6 for price in (plain, write, long_write, read, prices.output_price or 0))


def model_facts(model: str | None, provider: str | None, settings: Settings) -> ModelFacts | None:
    """Return the model's facts, or None if neither the snapshot nor the settings know it."""
    return look_up(model, provider, settings.models.get(model)) if model else None


def look_up(model: str, provider: str | None, own: ModelSettings | None) -> ModelFacts | None:
    """Return the shipped facts of a model, overridden by its entry in the settings."""
    return _overridden(model, provider, own) if own else _shipped(model, provider)


def find_models(part: str, provider: str | None, settings: Settings) -> list[ModelFacts]:
    """Return the models with `part` in their names: the settings' own, then a provider's or else the makers'."""
    wanted, host = read_name(part).keys[0], provider and provider_id(provider)
    found = {name: _overridden(name, provider, own) for name, own in settings.models.items() if part in name}
    for row in _snapshot().splitlines():
        if not row.startswith("#") and wanted in row.partition("\t")[0]:
            facts = _parsed(row)
            # Models that their makers do not sell show up only in a search, as they would swamp the full list.
            unhosted = facts.provider not in RESELLERS and bool(part or facts.provider)
            if (facts.provider == host) if host else unhosted:
                found.setdefault(facts.name, facts)
    return list(found.values())


@lru_cache(maxsize=1024)
def _overridden(model: str, provider: str | None, own: ModelSettings) -> ModelFacts:
    changes = {key: value for key in (*LIMITS, *PRICES) if (value := getattr(own, key, None)) is not None}
    # Drop the shipped figures that would contradict the user's own.
    if own.window:
        changes = {"input_limit": None, "beta_window": None, "likely": False, **changes}
    if own.input_price is not None:
        changes = {"tiers": (), "cache_read_price": None, "cache_write_price": None, **changes}
    return (_shipped(model, provider) or ModelFacts(model))._replace(**changes)


@lru_cache(maxsize=1024)
def _shipped(model: str, provider: str | None) -> ModelFacts | None:
    name = read_name(model)
    host = provider_id(provider) if provider else name.provider
    rows = [row for key in name.keys for row in _rows(key)]
    if not rows:
        return None
    facts = next((row for row in rows if host and row.provider == host), rows[0])
    if host in SELF_HOSTED or not name.list_price:
        unpriced: dict[str, Any] = dict.fromkeys(PRICES)
        return facts._replace(tiers=(), **unpriced)
    return facts


@cache
def _snapshot() -> str:
    return SNAPSHOT.read_text(encoding="utf-8")


def _rows(key: str) -> Iterator[ModelFacts]:
    text, wanted = _snapshot(), f"\n{key}\t"
    start = text.find(wanted) if key.isprintable() and not key.startswith("#") else -1
    while start >= 0 and text.startswith(wanted, start):
        end = text.index("\n", start + 1)
        yield _parsed(text[start + 1 : end])
        start = end


def _parsed(row: str) -> ModelFacts:
    _, provider, name, doubt, shutdown, limits, prices, factors, *tiers = row.split("\t")
    numbers = _numbers(limits, int) + _numbers(f"{prices},{factors}", float)
    figures: dict[str, Any] = dict(zip(LIMITS + PRICES + FACTORS, numbers, strict=True))
    steps = [Tier(int(above), *rest) for above, *rest in (_numbers(tier, float) for tier in tiers)]
    day = date.fromisoformat(shutdown) if shutdown else None
    return ModelFacts(name, tiers=tuple(steps), provider=provider or None, likely=bool(doubt), shutdown=day, **figures)


def _numbers(cell: str, kind: type) -> list[Any]:
    return [kind(number) if number else None for number in cell.split(",")]

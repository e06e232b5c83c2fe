"""What the prompt cache did for one call."""

from math import inf

from msgspec import Struct

from ctxaudit.context import Section
from ctxaudit.count.prices import Cost
from ctxaudit.flow.cache.needless import Break, Cause
from ctxaudit.flow.cache.policy import CachePolicy
from ctxaudit.flow.cache.prefix import PrefixChange


class CacheUse(Struct, gc=False):
    """A call's use of the cache. Each size is a number of tokens from the start of its input."""

    policy: CachePolicy
    size: int
    cacheable: int
    """The size that it asks to have cached: all that lies before its last breakpoint, where the provider needs one."""
    lifetime: int
    """The lifetime in seconds of the entries that it writes."""
    rates: Cost | None
    """The prices of one token in this call, if they are known."""
    opening: int = 0
    """The size of its tools and system prompt."""
    repeated: int = 0
    """The prefix that the previous call sent too. A first call is compared with another conversation's."""
    readable: int = 0
    """The part of `repeated` for which that call left an entry."""
    pause: float = inf
    """The seconds since that call. It is 0 if the log has no times, and infinite if no cache could link the two."""
    shared: int = 0
    """The size of the cache entry for its tools and system prompt, which other conversations keep alive too."""
    shared_pause: float = inf
    """The seconds since any call used that entry."""
    read: int = 0
    written: int = 0
    reported: bool = False
    """`read` and `written` come from the provider. Otherwise they are predicted."""
    lacks_breakpoint: bool = False
    """The request or the usage shows that a later breakpoint would have more of the input cached."""
    unstable: tuple[Cause, Section] | None = None
    """The needless change that ends `repeated`, if there is one. It is noted even where nothing was cached."""

    @property
    def is_long(self) -> bool:
        return self.lifetime == self.policy.long_lifetime

    @property
    def is_cold(self) -> bool:
        """Whether its history had expired, so that an edit to it would cost nothing."""
        return self.lifetime < self.pause < inf and self.read <= self.opening

    def predicted_read(self, lifetime: int) -> int:
        """Return the tokens that the call reads, if entries last for so many seconds."""
        own = self.readable if self.pause <= lifetime else 0
        return self.policy.read(max(own, self.shared if self.shared_pause <= lifetime else 0))

    def write_rate(self, rates: Cost) -> float:
        return rates.long_cache_write if self.is_long else rates.cache_write

    def cost(self, rates: Cost) -> float:
        """Return the cost of the input in US dollars, at these prices of one token."""
        fresh = self.size - self.read - self.written
        return fresh * rates.input + self.written * self.write_rate(rates) + self.read * rates.cache_read

    def miss_cost(self, rates: Cost, tokens: int) -> float:
        """Return how much more some tokens cost for being missed than for being read."""
        return tokens * ((self.write_rate(rates) if self.written else rates.input) - rates.cache_read)


class CacheMiss(Struct):
    """Text that an earlier call had left in the cache, and that a call paid for again."""

    tokens: int
    expired_after: int | None
    """The lifetime in seconds, if the pause before the call was longer."""
    change: PrefixChange | None
    needless: Break | None
    """The change, if it is of a kind that could have been avoided."""
    shrank_by: int = 0
    """The tokens by which the reported input is shorter than the call before's, though the log shows no change."""

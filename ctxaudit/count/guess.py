"""An estimate of a number of tokens."""

from typing import NamedTuple


class Guess(NamedTuple):
    """The likely size of something that cannot be counted, and its bounds. `high` is None if it has no upper bound."""

    tokens: int
    low: int
    high: int | None


def tokens_of(size: int | Guess) -> int:
    return size if isinstance(size, int) else size.tokens

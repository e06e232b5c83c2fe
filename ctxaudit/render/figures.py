"""Numbers as reports show them."""

from collections.abc import Callable, Iterable
from functools import partial

from ctxaudit.context import Section

Price = Callable[[float | None], str]

SECTION_TITLES = {section: section.replace("_", " ").capitalize() for section in Section}
_SMALL_PRICE, _LARGE_PRICE = 0.1, 100
_EIGHTHS = ("", *"▏▎▍▌▋▊▉")


def number(value: int | None) -> str:
    return "unknown" if value is None else f"{value:,}"


def signed(value: int) -> str:
    return f"{value:+,}" if value else "0"


def share(part: float, whole: float) -> str:
    """Return a percentage. One that is only close to 0% or 100% reads `<1%` or `>99%`."""
    if not whole or not part:
        return "0%"
    ratio = part / whole
    if 0 < ratio < 0.01:
        return "<1%"
    return ">99%" if 0.99 < ratio < 1 else f"{ratio:.0%}"


def dollars(amount: float | None, places: int | None = None) -> str:
    """Return a price. One too small for its decimal places reads `<$0.01`, not `$0.00`."""
    if amount is None:
        return "unknown"
    size, places = abs(amount), places or _places([amount])
    least = 10**-places
    text = f"<${least:.{places}f}" if 0 < size < least else f"${size:,.{places}f}"
    return f"-{text}" if amount < 0 else text


def price_column(amounts: Iterable[float | None]) -> Price:
    """Return a function that writes any of these amounts with the same decimal places, so that they line up."""
    return partial(dollars, places=_places(amounts))


def _places(amounts: Iterable[float | None]) -> int:
    sizes = [abs(amount) for amount in amounts if amount]
    return 4 if sizes and min(sizes) < _SMALL_PRICE and max(sizes) < _LARGE_PRICE else 2


def bar(part: float, whole: float, width: int = 20) -> str:
    if part <= 0 or whole <= 0:
        return ""
    full, eighths = divmod(max(1, round(min(1, part / whole) * width * 8)), 8)
    return "█" * full + _EIGHTHS[eighths]

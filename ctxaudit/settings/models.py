"""`[models."NAME"]`: facts about a model that replace the shipped ones."""

from typing import Annotated, Literal

from msgspec import Meta

from ctxaudit.settings.table import Positive, SettingsTable

Price = Annotated[float, Meta(ge=0)]
Overflow = Literal["refuse", "drop-oldest", "drop-start", "cut-start", "cut-middle"]
"""What a server does with an input that is too long.

`drop-oldest` drops whole messages but keeps the system prompt, and cuts the start of what is still too long;
`drop-start` drops whole messages, system messages included; `cut-start` keeps only the last tokens.
"""
OutputOverflow = Literal["refuse", "cut"]
"""What a server does when the input fits, but not together with the output requested."""

MOST_EACH_TOKEN = 0.9


class Overhead(SettingsTable, frozen=True):
    """The tokens that a host bills beyond ctxaudit's count, as `ctxaudit models --learn` prints them."""

    host: str | None = None
    """The provider that this is for. Without one, it is for calls whose host is not known."""
    request: int = 0
    tools: int = 0
    schema: int = 0
    thinking: int = 0
    no_system: int = 0
    each_call: int = 0
    each_tool: int = 0
    each_message: int = 0
    each_token: Annotated[float, Meta(ge=-MOST_EACH_TOKEN, le=MOST_EACH_TOKEN)] = 0


class ModelSettings(SettingsTable, frozen=True):
    """Prices are in US dollars for a million tokens."""

    window: Positive | None = None
    input_limit: Positive | None = None
    output_limit: Positive | None = None
    input_price: Price | None = None
    output_price: Price | None = None
    cache_read_price: Price | None = None
    cache_write_price: Price | None = None
    cache_minimum: Positive | None = None
    overflow: Overflow | None = None
    output_overflow: OutputOverflow | None = None
    tokenizer: str | None = None
    overhead: tuple[Overhead, ...] = ()
    """If several are for one host, the last is used."""

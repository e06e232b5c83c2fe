"""`[tools.NAME]`: what a tool does, for a tool whose name and results do not show it."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Literal

from ctxaudit.settings.table import NonEmpty, Positive, SettingsTable


class ToolSettings(SettingsTable, frozen=True):
    effect: Literal["read", "write", "none"] | None = None
    """`none` is for a tool that neither shows nor changes any state."""
    entity: NonEmpty | None = None
    """What the tool reads or writes, such as `order` or `order address`."""
    keys: tuple[NonEmpty, ...] = ()
    """The arguments or fields that together say which entity is meant."""
    ignore: tuple[NonEmpty, ...] = ()
    """Fields whose changes do not matter."""
    max_age: Positive | None = None
    """The seconds for which a result may be relied on."""


_DEFAULTS = ToolSettings()


def settings_for(tool: str, tables: Mapping[str, ToolSettings]) -> ToolSettings:
    """Return the table that has the tool's name, or else the first whose name is a glob that matches it."""
    return tables.get(tool) or next((table for glob, table in tables.items() if fnmatchcase(tool, glob)), _DEFAULTS)

"""The top level of the settings."""

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec import field

from ctxaudit.settings.endpoints import EndpointSettings
from ctxaudit.settings.expect import Expectation
from ctxaudit.settings.gate import CheckSettings
from ctxaudit.settings.metadata import MetadataSettings
from ctxaudit.settings.models import ModelSettings
from ctxaudit.settings.positions import DepthRanges, PositionProfile
from ctxaudit.settings.table import NonEmpty, Positive, SettingsTable
from ctxaudit.settings.templates import TemplateSamples
from ctxaudit.settings.tools import ToolSettings


class RetrievalSettings(SettingsTable, frozen=True):
    """`[retrieval]`: more ways to recognise retrieved text."""

    markers: tuple[tuple[NonEmpty, NonEmpty], ...] = ()
    """Pairs of texts that open and close a passage."""
    tools: tuple[str, ...] = ()
    """Names or globs of the tools whose results are retrieved text."""


class Settings(SettingsTable, frozen=True):
    """All settings. The first five override what the input says, and have command-line options of the same names."""

    model: str | None = None
    provider: str | None = None
    window: Positive | None = None
    tokenizer: str | None = None
    now: datetime | None = None

    rules: dict[str, Literal["error", "warning", "note", "ignore"]] = field(default_factory=dict)
    retrieval: RetrievalSettings = RetrievalSettings()
    metadata: MetadataSettings = MetadataSettings()
    models: dict[str, ModelSettings] = field(default_factory=dict)
    positions: dict[str, PositionProfile] = field(default_factory=dict)
    tools: dict[str, ToolSettings] = field(default_factory=dict)
    templates: tuple[TemplateSamples, ...] = ()
    check: CheckSettings = CheckSettings()
    expect: tuple[Expectation, ...] = ()
    endpoints: dict[str, EndpointSettings] = field(default_factory=dict)

    plugins: tuple[str, ...] = ()
    """Python files or modules with more rules. Only the command line or a program can set them, and never a file."""
    file: Path | None = None
    """The file that the settings were read from."""

    def weak_depths(self, model: str | None, tokens: int) -> DepthRanges | None:
        """Return the depths at which a model was measured to be weak in a context of this size, or None if unknown."""
        profile = self.positions.get(model or "")
        return profile.weak_at(tokens) if profile else None

    def __post_init__(self) -> None:
        names = [expectation.name for expectation in self.expect]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two expectations are named `{repeated[0]}`")

    @property
    def folder(self) -> Path:
        """The folder to which paths in the settings are relative."""
        return self.file.parent if self.file else Path()

    @property
    def expectations(self) -> tuple[Expectation, ...]:
        """The expectations in force, which are none if their rule is ignored."""
        return () if self.rules.get("expectation-failed") == "ignore" else self.expect

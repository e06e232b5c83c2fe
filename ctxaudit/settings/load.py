"""Finds and reads the settings file."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from ctxaudit.context import CtxauditError, InputError, Location
from ctxaudit.context.errors import reason_for
from ctxaudit.settings.root import Settings

_PLAIN_WORDS = {
    "Object contains unknown field": "unknown setting",
    "Object missing required field": "missing setting",
    "Invalid enum value": "there is no choice",
    "Expected": "expected",
    " | null`": "`",
    "`int`": "a whole number",
    "`str`": "text",
    "`bool`": "true or false",
    "`array`": "a list",
    "`object`": "a table",
    " - at `$.": " in `",
    "[...]`": "`",
}
_HINTS = {
    "choice .* in `rules`": "a rule is `error`, `warning`, `note` or `ignore`",
    "choice .*fail_on`": "it is `error`, `warning`, `note` or `never`",
    # In TOML, a line belongs to the last table above it.
    "unknown setting `(model|provider|window|tokenizer|now)` in": "move it above the first [table]",
}


def load_settings(file: str | Path | None = None) -> Settings:
    """Return the settings in `file`, or else the nearest from the working folder up to the repository's root."""
    if file is not None:
        return _read(Path(file)) or Settings(file=Path(file))
    for folder in (Path.cwd(), *Path.cwd().parents):
        for candidate in (folder / "ctxaudit.toml", folder / "pyproject.toml"):
            if candidate.is_file() and (settings := _read(candidate)):
                return settings
        if (folder / ".git").exists():
            break
    return Settings()


def settings_in(data: bytes, file: Path) -> Settings | None:
    """Parse `data` as the content of `file`. Return None for a `pyproject.toml` without `[tool.ctxaudit]`."""
    try:
        text = data.decode(json.detect_encoding(data))
        is_pyproject = file.name == "pyproject.toml"
        table = msgspec.toml.decode(text) if not is_pyproject or "ctxaudit" in text else {}
    except UnicodeDecodeError as error:
        raise InputError(Location(str(file)), "not UTF-8 text; save it as UTF-8") from error
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise InputError(Location(str(file)), f"not valid TOML: {error}") from error
    if isinstance(tools := table.get("tool"), dict) and "ctxaudit" in tools:
        table = tools["ctxaudit"]
    elif is_pyproject:
        return None
    if isinstance(table, dict) and "plugins" in table:
        raise InputError(Location(str(file)), "settings cannot load code; give --plugin, or install the rules")
    try:
        return msgspec.structs.replace(msgspec.convert(table, Settings), file=file)
    except msgspec.ValidationError as error:
        raise InputError(Location(str(file)), in_plain_words(error)) from error


def overridden(settings: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return the settings with some top-level values replaced. They are validated like those of a file."""
    if not changes:
        return settings
    try:
        checked = msgspec.convert(changes, Settings)
    except msgspec.ValidationError as error:
        raise CtxauditError(in_plain_words(error)) from error
    return msgspec.structs.replace(settings, **{key: getattr(checked, key) for key in changes})


def in_plain_words(error: Exception) -> str:
    """Reword a validation error of msgspec for someone who is editing a settings file."""
    text = str(error)
    for term, plain in _PLAIN_WORDS.items():
        text = text.replace(term, plain)
    return text + next((f"; {hint}" for pattern, hint in _HINTS.items() if re.search(pattern, text)), "")


def _read(file: Path) -> Settings | None:
    try:
        return settings_in(file.read_bytes(), file)
    except OSError as error:
        raise InputError(Location(str(file)), reason_for(error)) from error

"""The baseline file: a snapshot of each file, for requests that are not in git."""

import re
from pathlib import Path

import msgspec

from ctxaudit.audit.check.snapshot import FileSnapshot
from ctxaudit.context import InputError, Location
from ctxaudit.context.errors import reason_for
from ctxaudit.context.values import dumps
from ctxaudit.formats.atomic import write_atomically

VERSION = 3
"""Version 2 lacks sentences and actions. Version 1 also has other fingerprints, which `migration.py` reads."""
_HEAD_BYTES = 200
_LIST_OF_THREE = r'\[\n +(".*,)\n +(.*,)\n +(.*)\n +\]'


class _Versioned(msgspec.Struct):
    ctxaudit_baseline: int


class Baseline(_Versioned):
    files: dict[str, FileSnapshot]
    """The snapshot of each file, by its path from the baseline's folder."""


def refresh_advice(path: Path) -> str:
    return f"refresh it with `ctxaudit check --save-baseline {path}`"


def load_baseline(path: Path) -> Baseline:
    at = Location(str(path))
    try:
        data = path.read_bytes()
        if (version := msgspec.json.decode(data, type=_Versioned).ctxaudit_baseline) not in range(1, VERSION + 1):
            raise InputError(at, f"a baseline of version {version}, not {VERSION}; {refresh_advice(path)}")
        return msgspec.json.decode(data, type=Baseline)
    except OSError as error:
        raise InputError(at, f"{reason_for(error)}; --save-baseline writes one") from error
    except (ValueError, RecursionError) as error:
        raise InputError(at, f"not a baseline ({error}); {refresh_advice(path)}") from error


def save_baseline(path: Path, files: dict[str, FileSnapshot]) -> None:
    """Write the baseline with one line for each block and finding, so that a change to a prompt is a short diff."""
    if path.is_file() and (head := path.read_bytes()[:_HEAD_BYTES]).strip() and b'"ctxaudit_baseline"' not in head:
        raise InputError(Location(str(path)), "this is not a baseline, so it will not be overwritten")
    text = dumps(msgspec.to_builtins(Baseline(VERSION, dict(sorted(files.items())))), indent=True)
    write_atomically(path, [re.sub(_LIST_OF_THREE, r"[\1 \2 \3]", text), "\n"])

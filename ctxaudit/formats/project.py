"""The files around an input, which a prompt file may include."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from ctxaudit.formats.limits import MAX_TEMPLATE_CHARS
from ctxaudit.formats.rotation import suffix_of
from ctxaudit.settings import Settings

ReadFile = Callable[[Path], bytes | None]
"""Takes an absolute path, and returns the file's content or None if there is no such file."""

_INCLUSION = rb"\{%[-+]?\s*(?:include|extends|import|from)|\{\{~?#?>|(?i:\$\{file:)|\n(?:sample|prompts):"


def may_include(name: str, data: bytes) -> bool:
    """Return whether what is read from a file may also depend on other files."""
    # Without its zeros, UTF-16 matches too.
    is_log = suffix_of(name) in (".json", ".jsonl", ".ndjson", ".har", ".log")
    return not is_log and bool(re.search(_INCLUSION, b"\n" + data.replace(b"\0", b"")))


def read_from_disk(path: Path) -> bytes | None:
    if not os.path.isfile(path):  # noqa: PTH113
        return None
    with path.open("rb") as stream:
        return stream.read(MAX_TEMPLATE_CHARS + 1)


class Project(NamedTuple):
    """The settings, and the way to read other files: from the disk, or from the base of a change."""

    settings: Settings
    read: ReadFile = read_from_disk

    def find(self, name: str, includer: Path) -> bytes | None:
        """Return the file of that name beside `includer`, or in the nearest folder above it within the project."""
        found = (self.read(path) for path in self._candidates(name, includer.parent.resolve()))
        return next((data for data in found if data is not None), None)

    def _candidates(self, name: str, start: Path) -> Iterator[Path]:
        root = self._root(start)
        for folder in (start, *start.parents):
            if not folder.is_relative_to(root) or "\0" in name:
                return
            path = Path(os.path.normpath(folder / name))
            real = Path(os.path.realpath(path))
            # Hidden files, such as `.env` and those of git, hold keys.
            is_hidden = any(part.startswith(".") and part != ".." for part in Path(os.path.relpath(real, start)).parts)
            if real.is_relative_to(root) and not is_hidden:
                yield path

    def _root(self, start: Path) -> Path:
        """Return the repository that holds a folder, or else the settings' or working folder, or else the folder."""
        repositories = [folder for folder in (start, *start.parents) if (folder / ".git").exists()]
        own = self.settings.folder.resolve()
        return repositories[0] if repositories else own if start.is_relative_to(own) and own.name else start

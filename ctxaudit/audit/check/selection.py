"""Chooses the files that the gate reads."""

import os
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from ctxaudit.audit.check.folders import entries, skipped_by_name
from ctxaudit.audit.check.targets import CheckedInput
from ctxaudit.context import CtxauditError, InputError, Location
from ctxaudit.formats.rotation import part_of
from ctxaudit.formats.source import STDIN
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import Composition, matches


class Selection:
    """The paths that the user gave, or else those of the settings. All paths here start at the working folder."""

    def __init__(self, paths: Sequence[str], settings: Settings, own: Iterable[Path] = ()) -> None:
        """`own` are the files that the gate itself reads or writes, such as baselines. They are never checked."""
        self._folder, check = settings.folder, settings.check
        self._given = list(paths)
        self._configured = list(map(self.local, check.paths))
        self._excluded = [*map(self.local, check.exclude), *map(shortest, own)]
        self.composed = list(_numbered(map(self._with_local_paths, check.compose)))

    def local(self, path: str) -> str:
        """Return a path of the settings as it is reached from the working folder."""
        return shortest(self._folder / path)

    def _with_local_paths(self, plan: Composition) -> Composition:
        files = {key: getattr(plan, key) for key in ("prompt", "tools", "conversation")}
        return replace(plan, **{key: self.local(file) for key, file in files.items() if file})

    def excludes(self, path: str) -> bool:
        return matches(shortest(path), self._excluded)

    @cached_property
    def _found(self) -> dict[str, str | None]:
        """Each file, with what it is skipped as. A file that is both named and found in a folder is checked."""
        found: dict[str, str | None] = {}
        for pattern in self._given or self._configured:
            if Path(pattern).is_dir() and not any(entries(pattern, lambda _: False)):
                raise InputError(Location(pattern), "no file to read")
            for path, skipped_as in entries(pattern, self.excludes):
                file = STDIN if path == "-" else shortest(path)
                found[file] = found.get(file, skipped_as) and skipped_as
        return found

    @property
    def skipped(self) -> dict[str, str]:
        """The files and folders that are not checked, each with what it is."""
        parts = {file for target in self.composed for file in target.files}
        return {file: kind for file, kind in self._found.items() if kind and file not in parts}

    def older_parts(self) -> list[str]:
        """Return the rotated parts of the checked logs that were neither chosen nor excluded."""
        folders = {Path(file).parent for file in self._found}
        beside = (path for folder in folders for path in folder.glob("*.*"))
        rotated = (shortest(path) for path in beside if not part_of(path.name).is_current)
        others = (file for file in rotated if file not in self._found and part_of(file).log in self._found)
        return sorted(file for file in others if not self.excludes(file))

    def targets(self) -> list[CheckedInput]:
        """Return what is to be checked. A part of a composed request is checked in that request, and not alone."""
        if not (self._given or self._configured or self.composed):
            raise CtxauditError(
                "nothing to check: name some files, or set `paths` with `ctxaudit check --init FILE...`"
            )
        composed = [target for target in self.composed if not self._given or self._found.keys() & target.files]
        parts = {file for target in composed for file in target.files}
        files = [file for file, skipped_as in self._found.items() if not skipped_as and file not in parts]
        if not composed and not files:
            raise CtxauditError("nothing to check: every file is excluded, or is no prompt or log")
        return [*composed, *map(CheckedInput, files)]

    def covers(self, file: str) -> bool:
        """Return whether this run would check a file of that name, which need not exist."""
        patterns = list(map(shortest, self._given or self._configured))
        below = [] if file in patterns else [pattern for pattern in patterns if matches(file, [pattern])]
        # A folder's walk skips a file for its own name, and also for the name of a hidden folder on the way.
        is_found = any(not any(map(skipped_by_name, Path(file).parts[len(Path(pattern).parts) :])) for pattern in below)
        return (file in patterns or is_found) and not self.excludes(file)


def _numbered(plans: Iterable[Composition]) -> Iterator[CheckedInput]:
    """Name each composed request by its prompt, with a number if that prompt is composed more than once."""
    seen: dict[str, int] = {}
    for plan in plans:
        number = seen[plan.prompt] = seen.get(plan.prompt, 0) + 1
        yield CheckedInput(f"{plan.prompt} ({number})" if number > 1 else plan.prompt, plan)


def shortest(path: str | Path) -> str:
    """Return one name for a file, however it was reached: the shorter of its relative and absolute paths."""
    return min(os.path.relpath(path), os.path.normpath(Path(path).absolute()), key=len)

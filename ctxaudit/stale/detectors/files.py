"""Finds the results on a file, a folder or a working tree that a later edit, deletion or commit outdates."""

import posixpath
import re
from collections.abc import Iterator

from ctxaudit.context.values import as_text, first
from ctxaudit.stale.calls.paths import VIEWING, Access, FileOp, tool_accesses
from ctxaudit.stale.calls.shell import shell_accesses
from ctxaudit.stale.changes import Cause, Outdating
from ctxaudit.stale.detectors.index import CurrentResults, View
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.outcome import Outcome, is_refusal
from ctxaudit.stale.prose import mentions

# `  12→import os`: an editor shows the part that it changed.
_NUMBERED_LINE = r"(?m)^ {0,8}\d+[:\t→|]"
# `src/app.py:12:`, with which a search starts each line that it found, or the path as a heading.
_FOUND_IN = r"(?m)^(?:File: )?([^\s:]{1,300}\.\w{1,10})(?::|\r?$)"
# ` M app.py` or `modified: app.py` in the output of `git status`.
_UNCOMMITTED = r"(?m)^(?: ?[MADRU]|[MADRU]{2}) +\S|^\s*(?:modified|new file|deleted|renamed): "
# `[main 1a2b3c4] Fix the build`.
_COMMITTED = r"(?m)^\[[^\]\n]{1,200} [0-9a-f]{4,40}\] "
# A shorter line, such as `else:`, is found in any part of a file.
_DISTINCTIVE_LINE = 8
_ERROR_REACH = 400


class Files:
    def __init__(self) -> None:
        self.folder = "."
        self.last_write: Observation | None = None
        self._open = ""
        self._by_name = CurrentResults[tuple[FileOp, str]](limit=500)
        self._locations: list[Observation] = []
        self._statuses: dict[str, list[Observation]] = {}
        """The results of `git status` that show uncommitted changes, by folder."""

    def see(self, new: Observation) -> Iterator[Outdating]:
        script, call = new.operation.script, new.result.call
        if call is None or new.outcome is Outcome.WITHHELD or not (script or new.took_effect):
            return
        workdir = as_text(first(new.arguments, "workdir", "cwd"))
        for access in shell_accesses(script) if script else tool_accesses(new.operation, new.tool, call.text):
            path = self._resolve(access, workdir)
            if access.op is FileOp.COMMIT and re.search(_COMMITTED, new.text):
                yield from (Outdating(old, new, Cause.COMMIT) for old in self._statuses.pop(path, []) if old is not new)
            elif access.op is FileOp.STATUS and re.search(_UNCOMMITTED, new.text):
                self._statuses.setdefault(path, []).append(new)
            elif access.op in (FileOp.COMMIT, FileOp.STATUS) or (script and _has_failed(access, script, new)):
                continue
            elif access.op is FileOp.ENTER:
                yield from (Outdating(old, new, Cause.WRITE) for old in self._locations if path != self.folder)
                self.folder, self._locations = path, []
            elif access.op is FileOp.LOCATE:
                self._locations.append(new)
            elif access.op in VIEWING:
                self._remember(new, access.op, path, workdir)
            else:
                self.last_write = new
                yield from self._contents_changed(new, access, path)
                yield from self._listings_changed(new, access, path)
                if not script and re.search(_NUMBERED_LINE, new.text):
                    self._remember(new, FileOp.EXCERPT, path, workdir)

    def _resolve(self, access: Access, workdir: str) -> str:
        if not access.path and access.op is FileOp.EDIT:
            return self._open
        return posixpath.normpath(posixpath.join(self.folder, workdir, access.path.replace("\\", "/")))

    def _remember(self, seen: Observation, op: FileOp, path: str, workdir: str) -> None:
        found_in = set(re.findall(_FOUND_IN, seen.text)) if op is FileOp.SEARCH else ()
        folder = posixpath.join(self.folder, workdir)
        for shown in {path, *(it if it[0] == "/" else f"{folder}/{it}" for it in found_in)} if seen.text else ():
            self._by_name.add(View(seen, (op, shown)), shown.rpartition("/")[2])
        if op in (FileOp.SHOW, FileOp.EXCERPT) and not seen.operation.script:
            self._open = path

    def _views(self, path: str, write: Observation) -> list[View[tuple[FileOp, str]]]:
        views = self._by_name.find(posixpath.basename(path), write)
        return [
            view for view in views if view.seen is not write and _same_path(posixpath.normpath(view.shown[1]), path)
        ]

    def _contents_changed(self, write: Observation, access: Access, path: str) -> Iterator[Outdating]:
        """Yield the views that a write outdates: any of the whole file, and an excerpt if its own lines are edited."""
        replaced, removed = _distinctive_lines(access.replaced), _distinctive_lines(access.removed)
        for view in self._views(path, write) if access.op is not FileOp.MAKE else ():
            old, (op, _) = view.seen, view.shown
            if access.op is FileOp.WRITE and as_text(write.arguments.get("content")).strip() == old.text:
                continue
            lines = removed if op is FileOp.SEARCH else replaced
            is_replaced = op in (FileOp.SHOW, FileOp.EXCERPT) and access.op is FileOp.WRITE
            is_certain = op is FileOp.SHOW or is_replaced or access.op is FileOp.DELETE
            is_certain = is_certain or (op is not FileOp.LIST and any(line in old.text for line in lines))
            if is_certain or (op is FileOp.EXCERPT and not lines):
                is_certain = is_certain and not _may_be_elsewhere(old, write, path)
                view.is_stale = is_certain
                yield Outdating(old, write, Cause.FILE, entity=path, guessed=not is_certain)

    def _listings_changed(self, write: Observation, access: Access, path: str) -> Iterator[Outdating]:
        folder, name = posixpath.split(path)
        for view in self._views(folder or ".", write) if access.op is not FileOp.EDIT else ():
            is_listed = mentions(view.seen.text.replace("/", " "), name)
            if view.shown[0] is not FileOp.SEARCH and is_listed == (access.op is FileOp.DELETE):
                view.is_stale = True
                yield Outdating(view.seen, write, Cause.MEMBERSHIP, entity=path)


def _may_be_elsewhere(old: Observation, write: Observation, path: str) -> bool:
    """Return whether two calls differ in an argument that may name the repository or host that holds the file."""
    if old.operation.script or write.operation.script:
        return False
    pairs = ((value, write.scope[name]) for name, value in old.scope.items() if write.scope.get(name, value) != value)
    return any(all(re.fullmatch(r"[^\W\d][\w-]*", it) and it not in path for it in pair) for pair in pairs)


def _distinctive_lines(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if len(line) >= _DISTINCTIVE_LINE]


def _same_path(one: str, other: str) -> bool:
    """Return whether two paths may be one file. The starting folder is unknown, so a relative path may end another."""
    short, long = sorted((one, other), key=len)
    return one == other or (long.startswith("/") and long.endswith(f"/{short}"))


def _has_failed(access: Access, script: str, seen: Observation) -> bool:
    """Return whether one command of a script failed. Programs put their own name before a complaint."""
    opening = seen.text[:_ERROR_REACH]
    if not access.program:
        return seen.failed or "failed" in opening.lower()
    is_alone = not any(separator in script for separator in ("&&", ";", "\n"))
    # A program that changes a file says nothing, so words of refusal are those of a sandbox or of the user.
    is_refused = access.op not in VIEWING and is_refusal(opening)
    return (is_alone and (seen.failed or is_refused)) or (
        access.op is not FileOp.SEARCH and f"{access.program}: " in opening
    )

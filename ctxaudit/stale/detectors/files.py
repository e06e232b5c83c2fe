"""Sets the results that show a file, a folder or a working tree against later edits, deletions and commits."""

import posixpath
import re
from collections.abc import Iterator

from ctxaudit.context.values import as_text, first
from ctxaudit.stale.calls.paths import VIEWING, Access, Touch, tool_accesses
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
_TELLING_LINE = 8
_COMPLAINT_REACH = 400


class Files:
    def __init__(self) -> None:
        self.folder = "."
        self.last_write: Observation | None = None
        self._open = ""
        self._by_name = CurrentResults[tuple[Touch, str]](limit=500)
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
            if access.touch is Touch.COMMIT and re.search(_COMMITTED, new.text):
                yield from (Outdating(old, new, Cause.COMMIT) for old in self._statuses.pop(path, []) if old is not new)
            elif access.touch is Touch.STATUS and re.search(_UNCOMMITTED, new.text):
                self._statuses.setdefault(path, []).append(new)
            elif access.touch in (Touch.COMMIT, Touch.STATUS) or (script and _has_failed(access, script, new)):
                continue
            elif access.touch is Touch.ENTER:
                yield from (Outdating(old, new, Cause.WRITE) for old in self._locations if path != self.folder)
                self.folder, self._locations = path, []
            elif access.touch is Touch.LOCATE:
                self._locations.append(new)
            elif access.touch in VIEWING:
                self._remember(new, access.touch, path, workdir)
            else:
                self.last_write = new
                yield from self._contents_changed(new, access, path)
                yield from self._listings_changed(new, access, path)
                if not script and re.search(_NUMBERED_LINE, new.text):
                    self._remember(new, Touch.EXCERPT, path, workdir)

    def _resolve(self, access: Access, workdir: str) -> str:
        if not access.path and access.touch is Touch.EDIT:
            return self._open
        return posixpath.normpath(posixpath.join(self.folder, workdir, access.path.replace("\\", "/")))

    def _remember(self, seen: Observation, touch: Touch, path: str, workdir: str) -> None:
        found_in = set(re.findall(_FOUND_IN, seen.text)) if touch is Touch.SEARCH else ()
        folder = posixpath.join(self.folder, workdir)
        for shown in {path, *(it if it[0] == "/" else f"{folder}/{it}" for it in found_in)} if seen.text else ():
            self._by_name.add(View(seen, (touch, shown)), shown.rpartition("/")[2])
        if touch in (Touch.SHOW, Touch.EXCERPT) and not seen.operation.script:
            self._open = path

    def _views(self, path: str, write: Observation) -> list[View[tuple[Touch, str]]]:
        views = self._by_name.find(posixpath.basename(path), write)
        return [
            view for view in views if view.seen is not write and _same_path(posixpath.normpath(view.shown[1]), path)
        ]

    def _contents_changed(self, write: Observation, access: Access, path: str) -> Iterator[Outdating]:
        """A whole file is outdated by any edit, and a part of it by an edit to the lines that it shows."""
        replaced, removed = _telling(access.replaced), _telling(access.removed)
        for view in self._views(path, write) if access.touch is not Touch.MAKE else ():
            old, (touch, _) = view.seen, view.shown
            if access.touch is Touch.WRITE and as_text(write.arguments.get("content")).strip() == old.text:
                continue
            lines = removed if touch is Touch.SEARCH else replaced
            is_replaced = touch in (Touch.SHOW, Touch.EXCERPT) and access.touch is Touch.WRITE
            is_certain = touch is Touch.SHOW or is_replaced or access.touch is Touch.DELETE
            is_certain = is_certain or (touch is not Touch.LIST and any(line in old.text for line in lines))
            if is_certain or (touch is Touch.EXCERPT and not lines):
                is_certain = is_certain and not _may_be_elsewhere(old, write, path)
                view.is_settled = is_certain
                yield Outdating(old, write, Cause.FILE, entity=path, guessed=not is_certain)

    def _listings_changed(self, write: Observation, access: Access, path: str) -> Iterator[Outdating]:
        folder, name = posixpath.split(path)
        for view in self._views(folder or ".", write) if access.touch is not Touch.EDIT else ():
            is_listed = mentions(view.seen.text.replace("/", " "), name)
            if view.shown[0] is not Touch.SEARCH and is_listed == (access.touch is Touch.DELETE):
                view.is_settled = True
                yield Outdating(view.seen, write, Cause.MEMBERSHIP, entity=path)


def _may_be_elsewhere(old: Observation, write: Observation, path: str) -> bool:
    """Return whether two file tools give one argument different names, as of two repositories or two hosts."""
    if old.operation.script or write.operation.script:
        return False
    pairs = ((value, write.scope[name]) for name, value in old.scope.items() if write.scope.get(name, value) != value)
    return any(all(re.fullmatch(r"[^\W\d][\w-]*", it) and it not in path for it in pair) for pair in pairs)


def _telling(text: str) -> list[str]:
    return [line for line in map(str.strip, text.splitlines()) if len(line) >= _TELLING_LINE]


def _same_path(one: str, other: str) -> bool:
    """A relative path may be the end of an absolute one, as the folder at the start is not known."""
    short, long = sorted((one, other), key=len)
    return one == other or (long.startswith("/") and long.endswith(f"/{short}"))


def _has_failed(access: Access, script: str, seen: Observation) -> bool:
    """Return whether one command of a script failed. Programs put their own name before a complaint."""
    opening = seen.text[:_COMPLAINT_REACH]
    if not access.program:
        return seen.failed or "failed" in opening.lower()
    is_alone = not any(separator in script for separator in ("&&", ";", "\n"))
    # A program that changes a file says nothing, so words of refusal are those of a sandbox or of the user.
    is_refused = access.touch not in VIEWING and is_refusal(opening)
    return (is_alone and (seen.failed or is_refused)) or (
        access.touch is not Touch.SEARCH and f"{access.program}: " in opening
    )

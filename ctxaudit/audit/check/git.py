"""Files as they are at a git ref, read with a handful of git commands however many there are."""

import io
import os
import shutil
import subprocess
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from ctxaudit.context import CtxauditError
from ctxaudit.formats.project import ReadFile

# This is lower than git's default of 50%, so that a file that both moved and grew keeps its base.
_RENAMES = "--find-renames=30%"
# Git sets these for a hook. With them, it would take the first file's folder for the root of the repository.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
_LINK_MODE = "120000"
_MOST_LINKS = 40
_FETCH = "fetch it first (`fetch-depth: 0` on GitHub, `GIT_DEPTH: 0` on GitLab, or `git fetch --unshallow`)"


class FilesAtRef(NamedTuple):
    commit: str | None
    files: dict[str, bytes]
    """The old content of each file, by its present path. A new file has none."""
    deleted: list[str]
    renames: dict[str, str]
    """The old path of each file that was renamed or newly linked to, by its present path."""
    read: ReadFile = lambda _: None
    """Reads any other file as it was."""


class _Repository:
    def __init__(self, inside: Path) -> None:
        self.root = inside
        self.root = Path(self.text("rev-parse", "--show-toplevel"))

    def run(self, *arguments: str, given: bytes = b"", index: Path | None = None) -> bytes:
        environment = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
        environment |= {"GIT_NO_LAZY_FETCH": "1"} | ({"GIT_INDEX_FILE": str(index)} if index else {})
        try:
            done = subprocess.run(["git", *arguments], input=given, capture_output=True, cwd=self.root, env=environment)
        except OSError as error:
            raise CtxauditError(f"--base needs git, which cannot be run: {error.strerror}") from error
        if done.returncode:
            cause = done.stderr.decode(errors="replace").strip().partition("\n")[0].removeprefix("fatal: ")
            raise CtxauditError(f"git {arguments[0]}: {cause}")
        return done.stdout

    def text(self, *arguments: str) -> str:
        return os.fsdecode(self.run(*arguments)).rstrip("\n")

    def commit(self, ref: str) -> str | None:
        """Return the commit where this branch left the ref, so that what others merged since does not count."""
        try:
            tip = self.text("rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except CtxauditError as error:
            if ref == "HEAD":
                return None  # A hook runs before the first commit too.
            if self.text("rev-parse", "--is-shallow-repository") == "true":
                raise CtxauditError(f"`{ref}` is not in this shallow clone; {_FETCH}") from error
            raise CtxauditError(f"git knows no commit `{ref}`; check its spelling, or fetch it") from error
        try:
            return self.text("merge-base", tip, "HEAD")
        except CtxauditError:
            return tip

    def tree(self, commit: str) -> tuple[dict[str, str], dict[str, str]]:
        """Return the blob of each file, and the target of each link, by path."""
        entries = [entry.partition("\t") for entry in self.text("ls-tree", "-rz", commit).split("\0")]
        blobs = {path: about.split()[2] for about, _, path in entries if " blob " in about}
        links = {path: blobs[path] for about, _, path in entries if about.startswith(_LINK_MODE)}
        return blobs, dict(zip(links, map(os.fsdecode, self.contents(links.values())), strict=False))

    def renames(self, commit: str, new: Collection[str]) -> dict[str, str]:
        """Return old paths by new. Git sees only tracked files, so the new ones are added to a copy of its index."""
        with TemporaryDirectory() as folder:
            index, draft = self.text("rev-parse", "--git-path", "index"), Path(folder, "index")
            if (self.root / index).exists():
                shutil.copy2(self.root / index, draft)
            self.run("update-index", "--add", "--info-only", "-z", "--stdin", given=_joined(new, "\0"), index=draft)
            listed = self.run("diff", _RENAMES, "--diff-filter=R", "--name-status", "-z", commit, "--", index=draft)
        fields = os.fsdecode(listed).split("\0")
        return dict(zip(fields[2::3], fields[1::3], strict=True))

    def contents(self, blobs: Collection[str]) -> Iterator[bytes]:
        stream = io.BytesIO(self.run("cat-file", "--batch", given=_joined(blobs, "\n")))
        for _ in blobs:
            size = stream.readline().split()[-1]
            if not size.isdigit():
                raise CtxauditError(f"the base's files are not in this partial clone; {_FETCH}")
            yield stream.read(int(size) + 1)[:-1]


class WorkingTree:
    """The tracked files of the repository around the working folder, by their paths from that folder."""

    def __init__(self, commit: str | None) -> None:
        self._repository = _Repository(Path())
        self.tracked = self._paths("ls-files", "-z")
        self.changed = self._paths("diff", "--name-only", "-z", commit or "HEAD", "--")
        """The files that differ from the commit."""

    def _paths(self, *arguments: str, given: bytes = b"") -> set[str]:
        listed = os.fsdecode(self._repository.run(*arguments, given=given))
        return {os.path.relpath(self._repository.root / path) for path in listed.split("\0") if path}

    def files_with(self, texts: Iterable[str]) -> set[str]:
        """Return the files that hold any of the texts, which are kept off the command line."""
        given = "".join(f"{text}\n" for text in texts).encode(errors="replace")
        # Git fails if there is none.
        with suppress(CtxauditError):
            return self._paths("grep", "-FIlz", "--no-color", "-f", "-", given=given)
        return set()


def hook_base() -> str | None:
    """Return the ref that the commit or push starts from, or None if pre-commit runs with neither, as in CI."""
    if ref := os.environ.get("PRE_COMMIT_FROM_REF"):
        return ref
    # `git commit -a` stages into a temporary index, which it names in this variable.
    index = os.environ.get("GIT_INDEX_FILE")
    staged = _Repository(Path()).run("diff", "--cached", "--name-only", index=Path(index) if index else None)
    return "HEAD" if staged else None


def _joined(texts: Collection[str], end: str) -> bytes:
    return os.fsencode("".join(text + end for text in texts))


def _written_path(file: str) -> Path:
    """Return a file's absolute path, without following links."""
    return Path(os.path.normpath(Path(file).absolute()))


def _followed(path: Path, links: Mapping[str, str], root: Path) -> str | None:
    """Return the path from the root that an absolute path led to through these links, or None if it led outside."""
    for _ in range(_MOST_LINKS):
        if not path.is_relative_to(root):
            break
        inside = path.relative_to(root)
        link = next((step for step in (inside, *inside.parents) if step.as_posix() in links), None)
        if link is None:
            return inside.as_posix()
        path = Path(os.path.normpath(root / link.parent / links[link.as_posix()] / inside.relative_to(link)))
    return None


def read_at_ref(
    ref: str, files: Collection[str], optional: Collection[str] = (), unread: Collection[str] = ()
) -> FilesAtRef:
    """Return the files at a ref of the repository that holds them.

    The `optional` files may lie outside that repository. Of the `unread` files, only the renames are wanted.
    A file that a link brings into the repository from outside has no past, and so counts as new.
    """
    real = {file: Path(file).resolve() for file in (*files, *optional, *unread)}
    # A link may lead out of the repository, so a file that is reached without one is preferred.
    direct_first = sorted(real, key=lambda file: real[file] != _written_path(file))
    repository = _Repository(next((real[file].parent for file in direct_first if real[file].parent.is_dir()), Path()))
    root, commit = repository.root.resolve(), repository.commit(ref)
    if commit is None:
        return FilesAtRef(None, {}, [], {})
    blobs, links = repository.tree(commit)
    paths = {}
    for file, path in real.items():
        if path.is_relative_to(root):
            paths[file] = path.relative_to(root).as_posix()
        elif file in files and path.exists() and not _written_path(file).is_relative_to(root):
            raise CtxauditError(f"{file}: it is outside the repository, so it has no base; see --baseline")
    new = {path for path in paths.values() if path not in blobs and (root / path).is_file()}
    deleted = {path for path in blobs if not os.path.lexists(root / path)}
    renames = repository.renames(commit, new) if new and deleted else {}
    then, moved = {}, {}
    for file, now in paths.items():
        written = _written_path(file)
        # The old content is what the file's name led to in the base, whose links may have been different.
        old = _followed(written, links, root) if written.is_relative_to(root) else now
        if old is None or old not in blobs:
            old = renames.get(now, now)
            if old in blobs:
                moved[file] = os.path.relpath(root / old)
        if old in blobs and (file not in unread or file in optional):
            then[file] = blobs[old]

    @cache
    def read(path: Path) -> bytes | None:
        blob = blobs.get(_followed(path, links, root) or "")
        return next(repository.contents([blob])) if blob else None

    return FilesAtRef(
        commit,
        dict(zip(then, repository.contents(then.values()), strict=True)),
        sorted(os.path.relpath(root / path) for path in deleted - set(renames.values())),
        moved,
        read,
    )

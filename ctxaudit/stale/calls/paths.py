"""Works out what a call does to files."""

import re
from collections.abc import Iterator
from enum import Enum, auto

from msgspec import Struct

from ctxaudit.context.values import Object, as_list, as_object
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import WRITES, Effect, own_words
from ctxaudit.stale.names import terms
from ctxaudit.stale.profiles import Operation, ProfileBasis


class FileOp(Enum):
    SHOW = auto()
    EXCERPT = auto()
    """It shows a part of the file."""
    SEARCH = auto()
    LIST = auto()
    EDIT = auto()
    WRITE = auto()
    """It makes the file, or replaces all that it holds."""
    MAKE = auto()
    DELETE = auto()
    ENTER = auto()
    LOCATE = auto()
    """It shows which folder is the current one."""
    STATUS = auto()
    """It shows what is not yet committed."""
    COMMIT = auto()


VIEWING = (FileOp.SHOW, FileOp.EXCERPT, FileOp.SEARCH, FileOp.LIST)


class Access(Struct, frozen=True):
    op: FileOp
    path: str
    """Empty for the file that was opened last, or for the working folder."""
    replaced: str = ""
    """The text by which an edit finds its place, where it is known."""
    removed: str = ""
    """Those lines of that text which the edit does not put back."""
    program: str = ""


_PATHS = frozenset({"path", "file", "filename", "filepath", "dir", "directory", "folder"})
_SOURCES_AND_TARGETS = frozenset({"source", "src", "destination", "dest", "dst", "target"})
_MOVES = ("move", "mv", "rename", "copy", "cp")
_RANGES = frozenset({"range", "offset", "limit", "line", "start", "end", "head", "tail"})
_EDIT_ARGUMENT = r"(?:(old|search|find)|new|replace|replacement)(?:_(?:str|string|text|content))?"
# Tools that are named after a command, or that act on the open file and so need no path.
_NEED_NO_PATH = frozenset(
    {"ls", "cd", "pwd", "mv", "cp", "edit", "insert", "apply_patch", "grep", "glob", "list_file", "list_directory"}
)
_VERB_OPS = {
    **dict.fromkeys(("ls", "list"), FileOp.LIST),
    **dict.fromkeys(("grep", "search", "find", "glob", "diff"), FileOp.SEARCH),
    **dict.fromkeys(("head", "tail"), FileOp.EXCERPT),
    **dict.fromkeys(("touch", "mkdir"), FileOp.MAKE),
    **dict.fromkeys(("append", "insert"), FileOp.EDIT),
    "pwd": FileOp.LOCATE,
}
_HEAD = 2000
# `id:` in YAML, or `"file_id":` in JSON.
_ID_FIELD = r"""(?m)(?:^[ -]{0,4}|[{,] ?["'])(?:file_)?id_?["']?:"""
# `*** Update File: app.py` or `+++ b/app.py`.
_PATCHED = r"(?m)^\*\*\* (Add|Update|Delete) File: (.+)$|^\+\+\+ (?:b/)?(\S+)"
_PATCH_OPS = {"Add": FileOp.WRITE, "Delete": FileOp.DELETE}


def _path_arguments(arguments: Object) -> list[str]:
    """Return the values of arguments such as `file_path` and `dir_name`, but not of `file_text` or `file_id`."""
    found = []
    for name, value in arguments.items():
        parts = terms(name)
        if not _PATHS.isdisjoint(parts[-2:] if parts[-1:] == ("name",) else parts[-1:]):
            found += [path for path in as_list(value) or [value] if isinstance(path, str)]
    return found


def concerns_files(operation: Operation, tool: str, answer: str) -> bool:
    """Return whether a call works on paths. Files that go by ids, as in a cloud drive, are entities like any other."""
    profile, arguments, named = operation.profile, operation.arguments, own_words(tool)
    if operation.script is not None:
        return True
    may_show_ids = "file" in profile.nouns and profile.verb in ("list", "search", "create")
    if may_show_ids and re.search(_ID_FIELD, answer[:_HEAD]):
        return False
    if "_".join(named) in _NEED_NO_PATH:
        return "id" not in arguments
    about_files = lexicon.FILES.issuperset(profile.nouns[-1:]) or len(named) == 1 or any(_edits(arguments))
    return about_files and bool((profile.verb in _MOVES and _move_paths(arguments)) or _path_arguments(arguments))


def _move_paths(arguments: Object) -> list[str]:
    ends = [value for name, value in arguments.items() if name in _SOURCES_AND_TARGETS and isinstance(value, str)]
    return ends if len(ends) == 2 else []


def tool_accesses(operation: Operation, tool: str, written: str) -> Iterator[Access]:
    """Yield what a tool does to files. `written` is the text of the arguments, which for a patch need not be JSON."""
    arguments, verb, named = operation.arguments, operation.profile.verb, own_words(tool)
    paths = _move_paths(arguments) or _path_arguments(arguments) or [""]
    if "patch" in named or "diff" in arguments:
        patch = "\n".join(value for value in arguments.values() if isinstance(value, str)) or written
        yield from list(patch_accesses(patch)) or [Access(FileOp.EDIT, paths[0])]
    elif named == ("cd",):
        yield Access(FileOp.ENTER, paths[0])
    elif verb in _MOVES:
        if verb not in ("copy", "cp"):
            yield Access(FileOp.DELETE, paths[0])
        yield Access(FileOp.WRITE, paths[-1])
    elif (edit := _edits(arguments))[0]:
        yield _edit(paths[0], *edit)
    else:
        yield from (Access(_VERB_OPS.get(verb) or _op_of(operation), path) for path in paths)


def _op_of(operation: Operation) -> FileOp:
    profile, arguments = operation.profile, operation.arguments
    if profile.effect in WRITES:
        return {Effect.CREATE: FileOp.WRITE, Effect.DELETE: FileOp.DELETE}.get(profile.effect, FileOp.EDIT)
    if profile.effect_basis is ProfileBasis.DEFAULT and "content" in arguments:
        return FileOp.WRITE
    partial = any(value and not _RANGES.isdisjoint(terms(name)) for name, value in arguments.items())
    return FileOp.EXCERPT if partial else FileOp.SHOW


def _edits(arguments: Object) -> tuple[list[str], list[str]]:
    """Return the lines that a call's replacements look for, and the lines that they put in their place."""
    before, after = list[str](), list[str]()
    for edit in [arguments, *map(as_object, as_list(arguments.get("edits")))]:
        for name, value in edit.items():
            if isinstance(value, str) and (side := re.fullmatch(_EDIT_ARGUMENT, "_".join(terms(name)))):
                (before if side[1] else after).extend(value.splitlines() or [""])
    return (before, after) if before and after else ([], [])


def _edit(path: str, before: list[str], after: list[str]) -> Access:
    kept = set(after)
    return Access(FileOp.EDIT, path, "\n".join(before), "\n".join(line for line in before if line not in kept))


def patch_accesses(patch: str) -> Iterator[Access]:
    """Yield an access for each file of a unified diff or of an `apply_patch` envelope."""
    heads = list(re.finditer(_PATCHED, patch))
    for head, end in zip(heads, [*(head.start() for head in heads[1:]), len(patch)], strict=False):
        path, lines = (head[2] or head[3]).strip(), patch[head.end() : end].splitlines()
        before, after = ([line[1:] for line in lines if line.startswith((sign, " "))] for sign in "-+")
        yield Access(_PATCH_OPS[head[1]], path) if head[1] in _PATCH_OPS else _edit(path, before, after)

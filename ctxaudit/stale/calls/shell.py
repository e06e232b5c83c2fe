"""Works out what a shell command does to files, as far as its words show it."""

import posixpath
import re
from collections.abc import Iterator

from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.paths import VIEWING, Access, FileOp, patch_accesses

# A word with its quoted parts, or an operator such as `&&`, `>>` or `|`.
_TOKEN = r"""(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|<>])+|&&|\|\||>>|>&\d|&>|[;&|<>\n]"""
_HEREDOC = r"""<<-?\s*['"]?(\w+)['"]?"""
_SEPARATORS = frozenset({"&&", "||", ";", "&", "|", "\n"})
_PROGRAMS = {
    **dict.fromkeys(("cat", "nl", "less", "more", "bat"), FileOp.SHOW),
    **dict.fromkeys(("head", "tail"), FileOp.EXCERPT),
    **dict.fromkeys(("grep", "rg", "ag"), FileOp.SEARCH),
    **dict.fromkeys(("rm", "rmdir", "unlink"), FileOp.DELETE),
    **dict.fromkeys(("touch", "mkdir"), FileOp.MAKE),
    "ls": FileOp.LIST,
    "tee": FileOp.WRITE,
    "cd": FileOp.ENTER,
}
_ACTING = (lexicon.CREATING | lexicon.DELETING | lexicon.CHANGING | lexicon.ASSIGNING).union(
    ("commit", "push", "pull", "fetch", "stash", "kill", "sleep", "date")
) - {"log", "make"}
_GIT = {"status": FileOp.STATUS, "commit": FileOp.COMMIT}


def _commands(script: str) -> Iterator[list[str]]:
    """Yield the words of each simple command, a pipe kept as the last word of the command before it."""
    words: list[str] = []
    for token in re.findall(_TOKEN, _without_heredocs(script)):
        if token not in _SEPARATORS:
            if words or not (token == "sudo" or "=" in token):
                words.append(token.strip("'\""))
        elif words:
            yield [*words, token] if token == "|" else words
            words = []
    if words:
        yield words


def _without_heredocs(script: str) -> str:
    if "<<" not in script:
        return script
    kept, closing = [], None
    for line in script.splitlines():
        if closing is None:
            opening = re.search(_HEREDOC, line)
            closing = opening[1] if opening else None
            kept.append(line.replace(opening[0], "") if opening else line)
        elif line.strip() == closing:
            closing = None
    return "\n".join(kept)


def only_acts(script: str) -> bool:
    """Return whether each command is an action such as `git commit`, whose output cannot go stale."""
    commands = [words for words in _commands(script) if words[0] != "cd"]
    return all(not _ACTING.isdisjoint(words[:2]) for words in commands)


def shell_accesses(script: str) -> Iterator[Access]:
    if "*** Begin Patch" in script or "\n+++ " in script:
        yield from patch_accesses(script)
    piped = False
    for program, *words in _commands(script):
        pipes = words[-1:] == ["|"]
        operands, outputs = _redirected(words[:-1] if pipes else words)
        for op, path in _file_ops(program, operands, piped):
            if not (outputs and op in VIEWING):  # What is redirected is not shown.
                yield Access(FileOp.EXCERPT if pipes and op is FileOp.SHOW else op, path, program=program)
        yield from (Access(op, path, program=program) for op, path in outputs)
        piped = pipes


def _redirected(words: list[str]) -> tuple[list[str], list[tuple[FileOp, str]]]:
    """Return the arguments of a command, and the files that its output goes to."""
    operands, outputs = [], []
    for before, word in zip(["", *words], words, strict=False):
        if before in (">", ">>", "&>"):
            outputs += [] if word.startswith("/dev/") else [(FileOp.EDIT if before == ">>" else FileOp.WRITE, word)]
        elif word[:1] not in ("<", ">", "&") and not word.isdecimal():
            operands.append(word)
    return operands, outputs


def _file_ops(program: str, words: list[str], piped: bool) -> list[tuple[FileOp, str]]:
    paths = [word for word in words if word and not word.startswith("-")]
    if "--dry-run" in words:
        return []
    if program in ("sed", "perl"):
        if any(word.startswith(("-i", "-pi", "--in-place")) for word in words):
            return [(FileOp.EDIT, path) for path in paths[1:]]
        return [(FileOp.EXCERPT, path) for path in paths[1:] if program == "sed"]
    if program == "git" and words[:1] == ["-C"] and paths:
        return [(op, posixpath.join(paths[0], path)) for op, path in _file_ops(program, words[2:], piped)]
    if program == "git" and paths and paths[0] in _GIT:
        return [(_GIT[paths[0]], "")]
    if program == "git" and paths[:1] in (["checkout"], ["restore"]) and "--staged" not in words:
        return [(FileOp.EDIT, path) for path in paths[1:]]
    if program == "git" and paths[:1] in (["rm"], ["mv"]) and "--cached" not in words:
        return _file_ops(paths[0], paths[1:], piped)
    if program in ("mv", "cp") and paths:
        return [*((FileOp.DELETE, path) for path in paths[:-1] if program == "mv"), (FileOp.WRITE, paths[-1])]
    op = _PROGRAMS.get(program)
    if op is FileOp.SEARCH:
        return [] if piped else [(op, path) for path in paths[1:] or [""]]
    return [(op, path) for path in paths or ([""] if op is FileOp.LIST else [])] if op else []

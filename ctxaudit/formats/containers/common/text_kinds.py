"""Recognises the text files that are plainly not prompts: source code, logs, tables and configuration."""

import re
from collections import Counter
from pathlib import PurePath

from ctxaudit.context import InputError, Location
from ctxaudit.formats.rotation import suffix_of

SOURCE_CODE, BINARY, CONFIGURATION = "source code", "an image or binary", "configuration"
LOG, TABLE = "a log without requests", "a table"
_SUFFIXES = {
    SOURCE_CODE: """
        .bash .bat .c .cc .cjs .clj .cpp .cs .css .dart .erl .ex .exs .go .h .hpp .hs .ipynb .java .js .jsx .kt .lua .m
        .mjs .mts .php .pl .ps1 .py .pyi .r .rb .rs .scala .scss .sh .sql .svelte .swift .tf .ts .tsx .vue .zig .zsh
        """,
    BINARY: ".7z .bin .docx .gif .ico .jpeg .jpg .mp3 .mp4 .pdf .png .pptx .pyc .svg .tar .wav .webp .xlsx",
    CONFIGURATION: ".cfg .conf .env .ini .lock .plist .properties",
    TABLE: ".csv .tsv",
}
_BY_SUFFIX = {suffix: kind for kind, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_BY_NAME = {
    SOURCE_CODE: r"makefile|dockerfile",
    CONFIGURATION: r"\.env(\..+)?|requirements[\w-]*\.txt|(package|package-lock|composer|[jt]sconfig[\w.]*)\.json",
}
_BY_START = {
    SOURCE_CODE: r"#!|\s*<\?php",
    "a web page": r"(?i)\s*<(?:!doctype html|html[ >])",
    "a patch": r"diff --git ",
    LOG: r"Traceback \(most recent call last\)",
}
_TIME = r"\d{4}[-/]\d\d[-/]\d\d[T ,_]+\d\d:\d\d|\d\d:\d\d:\d\d|\w{3} +\d\d? \d\d:\d\d|\S+ \S+ \S+ \[\d\d/\w{3}/\d{4}"
# A file is of a kind if most of its lines match. An indented line counts with the one above it.
_BY_LINES = {
    LOG: rf"\W{{0,2}}(?:{_TIME}|(?:DEBUG|INFO|WARN|WARNING|ERROR|TRACE)\b|(?:time|ts|level)=\S)",
    SOURCE_CODE: (
        r"(?:import [\w.{*\"(]|from [\w.]+ import |(?:async )?(?:def|function|func|fn) \w+\(|class \w+.*[:{]$"
        r"|(?:const|let|var|export) \w+ ?=|[\w.]+\(.*\);?$|[})\]]+[;,]?$"
        r"|(?:if|for|while) .*(?:\{|; then|; do)$|fi$|done$)"
    ),
    CONFIGURATION: r"\[[\w. \"-]+\]$|[\w.-]+ ?==? ?(?:\S*|[\"'\[{].*)$|[a-z_][\w.-]*:(?: \S+)?$",
}
_FEWEST_LINES, _MOST_LINES, _MAJORITY = 3, 200, 0.8
_SHORTEST_DATA, _LEAST_WORD_SHARE = 200, 0.2
_LONGEST_HEADING = 3
"""The most words in a column's name. This tells a table from lines of prose that have equally many commas."""
PROMPT_SUFFIXES = {".md", ".mdx", ".markdown", ".j2", ".jinja", ".jinja2", ".prompt", ".prompty"}
_PYTHON_ADVICE = "to audit the prompts that it builds, run your tests with `pytest --ctxaudit=record`"
_ADVICE = "give a prompt, a request or a log of requests, or pass `--as prompt` if a model is sent this text"


class OtherKindError(InputError):
    """A file is neither a prompt nor a log of calls. `check` only lists such a file if it found it in a folder."""

    def __init__(self, at: Location, kind: str) -> None:
        advice = _PYTHON_ADVICE if suffix_of(at.file) in (".py", ".ipynb") else _ADVICE
        cause = f"it seems to be {kind}, not a prompt or a model call; {advice}"
        super().__init__(at, "a binary file, not a request or a prompt" if kind == BINARY else cause)
        self.args, self.kind = (at, kind), kind


def kind_by_name(name: str) -> str | None:
    """Return what a file is, if its name shows that it is not a prompt."""
    base = PurePath(name).name.lower()
    named = (kind for kind, pattern in _BY_NAME.items() if re.fullmatch(pattern, base))
    return next(named, None) or _BY_SUFFIX.get(suffix_of(name))


def kind_of_text(name: str, head: str) -> str | None:
    """Return what a text file is, or None if it may well be a prompt. `head` is the start of its text."""
    if kind := BINARY if "\0" in head else kind_by_name(name):
        return kind
    if suffix_of(name) in PROMPT_SUFFIXES:
        return None
    if kind := next((kind for kind, pattern in _BY_START.items() if re.match(pattern, head)), None):
        return kind
    first_line = head.lstrip().partition("\n")[0]
    if len(head.strip()) > _SHORTEST_DATA and max(map(_share_of_words, (head, first_line))) < _LEAST_WORD_SHARE:
        return "data"
    written = [line.rstrip() for line in head.splitlines()[:_MOST_LINES] if line.strip() and line[0] != "#"]
    outer = [line for line in written if not line[0].isspace()]
    if len(written) < _FEWEST_LINES or not outer:
        return None
    # A prompt in the style of YAML has its sentences in the indented lines.
    judged = {LOG: outer, SOURCE_CODE: outer, CONFIGURATION: [line.lstrip(" \t-") for line in written]}
    for kind, pattern in _BY_LINES.items():
        if sum(bool(re.match(pattern, line)) for line in judged[kind]) >= _MAJORITY * len(judged[kind]):
            return kind
    return TABLE if any(_is_table(written, separator) for separator in ",;\t") else None


def _share_of_words(text: str) -> float:
    """Return the share of the text that is in words of some language, and not in numbers, ids or encoded data."""
    tokens = text.split()
    words = (
        token for token in tokens if not token.isascii() or re.fullmatch(r"\W*[A-Za-z][A-Za-z'_-]{0,24}\W*", token)
    )
    return sum(map(len, words)) / max(1, sum(map(len, tokens)))


def _is_table(lines: list[str], separator: str) -> bool:
    rows = [re.sub(r'"[^"]*"', "", line).split(separator) for line in lines]
    width = len(rows[0])
    is_heading = all(len(cell.split()) <= _LONGEST_HEADING and not cell.startswith(" ") for cell in rows[0])
    return width > 1 and is_heading and Counter(map(len, rows))[width] >= _MAJORITY * len(rows)

"""Pasted `curl` commands. Only the address and the body are kept, and no error quotes the command, which holds keys."""

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

from ctxaudit.context import Envelope, InputError, Location
from ctxaudit.context.values import decoded
from ctxaudit.formats.containers.common.http import api_version_in, exchange_record
from ctxaudit.formats.containers.common.recognise import CURL
from ctxaudit.formats.containers.common.text_kinds import OtherKindError
from ctxaudit.formats.dialects.detect import public_url
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile

# One word of a shell: bare characters, escapes and the three kinds of quotes, with nothing between them.
_PIECE = r"""\$'(?:[^'\\]|\\.)*+'|'[^']*+'|"(?:[^"\\]|\\.)*+"|\\[^\n]|[^\s'"\\|;&]"""
_WORD = re.compile(rf"(?:[ \t]|[\\`][ \t]*\n|\n(?=\s*-))*+((?:{_PIECE})++)", re.DOTALL)
_DATA = re.compile(r"(?:-[sSLkvNif]*d|--json|--data(?:-raw|-binary|-ascii)?)(?:=?(.+))?", re.DOTALL)
_HERE_DOCUMENT = re.compile(r"""<<-?\s*['"]?(\w+)['"]?[^\n]*\n(.*?)\n\s*\1\b""", re.DOTALL)
# These options take a value that may look like an address.
_NOT_THE_URL = ("-x", "--proxy", "-e", "--referer", "-H", "--header", "-u", "--user")


class _Command(NamedTuple):
    words: list[str]
    text: str
    """What follows `curl`, up to the next command. A here-document lies in it."""


def read(source: InputFile) -> Iterator[LogRecord]:
    found = [record for at, command in _commands(source.rest(), source.name) if (record := _record(command, at))]
    if not found:
        raise OtherKindError(Location(source.name), "a curl command that sends no prompt")
    return iter(found)


def _commands(text: str, file: str) -> Iterator[tuple[Location, _Command]]:
    if re.search(r'\^\n|\^"', text) and "\\\n" not in text:
        # Windows' cmd escapes with a caret.
        text = re.sub(r"(?s)\^(.)", r"\1", text.replace("^\n", "\\\n"))
    start = re.compile(CURL, re.MULTILINE)
    command, line, counted = start.search(text), 1, 0
    while command:
        words, end = [], command.end()
        while word := _WORD.match(text, end):
            words.append(_unquoted(word[1]))
            end = word.end()
        following = start.search(text, end)
        own = text[command.end() : following.start() if following else None]
        line, counted = line + text.count("\n", counted, command.end()), command.end()
        yield Location(file, line), _Command(words, own)
        command = following


def _unquoted(word: str) -> str:
    return "".join(map(_unquoted_piece, re.findall(_PIECE, word, re.DOTALL)))


def _unquoted_piece(piece: str) -> str:
    if piece.startswith("$'"):
        # A browser's "Copy as cURL" writes these escapes.
        escape = r"\\(?:u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|[\\'\"nrt])"
        return re.sub(escape, lambda found: codecs.decode(found[0], "unicode_escape"), piece[2:-1])
    if piece.startswith('"'):
        return re.sub(r'\\([$`"\\])|\\\n', r"\1", piece[1:-1])
    return piece[1:-1] if piece.startswith("'") else piece[-1]


def _record(command: _Command, at: Location) -> LogRecord | None:
    url = data = None
    for before, word in zip(["", *command.words], command.words, strict=False):
        if (option := _DATA.fullmatch(before)) and not option[1]:
            data = word
        elif option := _DATA.fullmatch(word):
            data = option[1]
        elif url is None and before not in _NOT_THE_URL and re.match(r"https?://|(?:\$\{?\w+\}?|[\w.:-]+)/", word):
            url = word if "://" in word else f"http://{word}"
    if data is None:
        if any(map(_DATA.fullmatch, command.words)):
            raise InputError(at, "the body of the curl command lacks its closing quote")
        return None
    if data.startswith(("@-", "$(cat")) and (here := _HERE_DOCUMENT.search(command.text)):
        data = here[2]
    if data.startswith(("@", "$")):
        raise InputError(at, "the curl command takes its body from a file or a variable; give that JSON instead")
    if not isinstance(body := decoded(data), dict):
        raise InputError(at, "the body of the curl command is not valid JSON; check its quotes")
    version = api_version_in([word for word in command.words if word != data])
    return exchange_record(Envelope(at, url=public_url(url), api_version=version), "POST", body, None, None)

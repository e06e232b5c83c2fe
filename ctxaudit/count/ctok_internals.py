"""All that ctxaudit takes from ctok's internals, which may change in any release of ctok.

pyproject.toml bounds ctok's version for that reason, and this module's test fails when an internal changes.
"""

import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache, partial
from pathlib import Path
from zlib import crc32

import msgspec
from ctok import constants
from ctok.engine import ByteFloor
from ctok.main import FAMILIES
from ctok.normalize import classify, nfc, stream_norm

from ctxaudit.count.prepared_file import prepared_file

# ctok puts these marks into a text before it covers the text with pieces.
WORD_START: str = constants.BOW_G
WORD_END: str = constants.EOW_G
CAPITAL: str = constants.SHIFT_G
CONTRACTIONS = frozenset[str](constants.CONTRACTION_SUFFIXES)
_NOT_PLAIN = re.compile(r"[^\t\n -~][^\t\n -~]*")  # With `+`, Python searches three times slower.


class _Rules(msgspec.Struct):
    """The fields that ctok's normaliser reads from a model."""

    fold_quotes: bool
    allcaps_min: int | None
    frame_bow: bool = True


class _File(msgspec.Struct):
    meta: _Rules
    tokens: dict[str, dict[str, msgspec.Raw]]


class _Prepared(msgspec.Struct):
    """What is needed of a `_File`."""

    rules: _Rules
    pieces: frozenset[str]
    longest: dict[str, int]
    """The length of the longest piece that starts with each pair of characters."""
    characters: list[str]
    """The pieces that are one character of text."""
    byte_pieces: list[str]


def _prepare(source: bytes) -> bytes:
    file = msgspec.json.decode(source, type=_File)
    byte_pieces = list(file.tokens.pop("bytes_fallback"))
    contractions = [piece + WORD_END for piece in file.tokens["contractions"]]
    listed = "\0".join("\0".join(group) for group in (*file.tokens.values(), contractions))
    for atom, glyph in constants.ATOM_TO_GLYPH.items():
        listed = listed.replace(atom, glyph)
    pieces = sorted(listed.split("\0"), key=len)
    characters = [piece for piece in pieces if len(piece) == 1 and piece not in constants.MARKER_GLYPHS]
    longest = {piece[:2]: len(piece) for piece in pieces}
    prepared = _Prepared(file.meta, frozenset(pieces), longest, characters, byte_pieces)
    return msgspec.msgpack.encode(prepared, order="deterministic")


class CtokVocabulary:
    """One of ctok's vocabularies, read without the index that ctok takes half a second to build."""

    def __init__(self, family: str) -> None:
        source = (Path(constants.__file__).parent / "data" / FAMILIES[family].pieces).read_bytes()
        version = crc32(source, crc32(repr(constants.ATOM_TO_GLYPH).encode()))
        prepare = partial(_prepare, source)
        data = prepared_file(f"claude-{version:08x}.v2", prepare) or prepare()
        prepared = msgspec.msgpack.decode(data, type=_Prepared)
        self._rules, self.pieces, self.longest = prepared.rules, prepared.pieces, prepared.longest
        self._rules.frame_bow = dict(FAMILIES[family].meta).get("frame_bow", True)
        normalise = partial(nfc, fold_quotes=self._rules.fold_quotes)
        self._normalised_run: Callable[[str], str] = lru_cache(1024)(normalise)
        floor = ByteFloor(prepared.byte_pieces, prepared.characters)
        self.character_tokens: Callable[[str], int] = cache(
            lambda character: floor.cost_char(constants.ESCAPED_MARKER_LITERALS.get(character, character))
        )

    def normalised(self, text: str) -> str:
        """Return a text as ctok normalises it. Once it is composed, only what is not plain ASCII can change."""
        return _NOT_PLAIN.sub(lambda run: self._normalised_run(run[0]), unicodedata.normalize("NFC", text))

    def marked(self, text: str, **options: bool) -> str:
        """Return a normalised text with the marks for the edges of its words and for its capitals."""
        return str(stream_norm(text, self._rules, **options))


def is_word(text: str) -> bool:
    return set(map(classify, text)) == {constants.WORDY}

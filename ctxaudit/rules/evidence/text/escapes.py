"""Finds and decodes text that is written as `\\uXXXX` escapes, as `json.dumps` writes all that is not ASCII."""

import re

# An escape is a run of backslashes, then a surrogate pair as in `\ud83d\udce6`, or one code as in `\u676d`.
# Python finds a pattern far faster if it starts with a plain character, so the look-behind comes second.
_ESCAPE = r"(\\(?<!\\\\)\\*+)u(?:([dD][89abAB][0-9a-fA-F]{2})\1u([dD][c-fC-F][0-9a-fA-F]{2})|([0-9a-fA-F]{4}))"
FEWEST_ESCAPES = 8
"""Any text, such as source code, may hold fewer escapes than this on purpose."""


def count_escapes(text: str) -> int:
    return text.count("\\u") if "\\" in text else 0


def unescaped(text: str) -> str:
    """Return the text as it would be if every level of JSON in it had been written without escapes."""
    return re.sub(_ESCAPE, _character, text) if count_escapes(text) else text


def unescaped_json(text: str) -> str:
    """Return JSON text without its own escapes. After an even number of backslashes, `u4e00` is content and stays."""
    return re.sub(_ESCAPE, lambda escape: _character(escape) if len(escape[1]) % 2 else escape[0], text)


def _character(escape: re.Match[str]) -> str:
    slashes, high, low, single = escape.groups()
    character = chr(int(single, 16)) if single else bytes.fromhex(high + low).decode("utf-16-be")
    if character in "\"'\\" or not (character.isprintable() or character in "\xa0\u3000\u200d"):
        return escape[0]
    # Each level of encoding doubles the backslashes: the lowest bit is the escape's own, the rest are text.
    return "\\" * (len(slashes) & (len(slashes) - 1)) + character

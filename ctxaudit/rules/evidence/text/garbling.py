"""Finds text that was decoded wrongly, printed from an object, or left over from a chat template."""

import re
from codecs import utf_8_decode
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from ctxaudit.context.scanning import Span, holds_any, occurrences
from ctxaudit.rules.evidence.text.prose import is_code, line_around

_MOST_CANDIDATES = 20
_QUOTES = ("`", '"', "'", "“", "‘", "「", "(")

# UTF-8 that was read in one of these encodings can be restored by undoing that. On correct text, undoing it fails.
_MISREADINGS = ("latin-1", "gbk", "cp1251", "cp437", "mac-roman")
# Windows-1252 is Latin-1 with other characters for the bytes 128 to 159.
_AS_LATIN_1 = {ord(char): byte for byte in range(128, 160) if (char := bytes([byte]).decode("cp1252", "ignore"))}
# One accented letter, mark or emoji, or else a word in another script. Other results are accidents.
_LIKELY_TEXT = r"[\xa0-\u017f\u2000-\u27bf\ufeff\U0001f000-\U0001faff]+|.*[\u3000-\ud7ff]{2}.*|.*[\u0370-\u06ff]{3}.*"
_LONG_RUN = 6
_LOST_BYTES = ("\ufffd", "锟斤拷")
_FEWEST_LOSSES = 2
"""A single replacement character is what cutting a text at a byte limit leaves."""
_WIDE_ASCII = r"(?:[ -~]\0){8}"
_ABOUT_ENCODINGS = ("mojibake", "encod", "decod", "utf", "unicode", "garbl", "instead of", "character", "乱码", "编码")

# An object that only wraps a text: `TextContent(type='text', text='...')`, its fields alone, or a list of parts.
_WRAPPER = (
    r"\[?\(?(?:[A-Z]\w+\((?:[^\n]{0,600}?(?:, |\())?(?:page_content|content|text)=(?:['\"\[]|\w+[ ,])"
    r"|(?:\w+=\S+ ){0,3}(?:page_)?content=(?:\[[A-Z]\w+\(|['\"](?s:.{0,20000}?)['\"] (?:additional_kwargs|metadata)=\{)"
    r"|\{'type': 'text', 'text': )"
)
# Bytes, and objects of Java, .NET, Python and JavaScript that print no content.
_OPAQUE = (
    r"b'.*'|b\".*\"|(?:\[+[A-Z]|(?:[a-z]\w*\.)+[A-Z])[\w.$;]*@[0-9a-f]{5,8}|System\.[\w.]+(?:`\d\S*|\[\])"
    r"|<Response \[\d+[\w ]*\]>|Promise \{ <pending> \}"
)
# Bytes that hold words and an escape, up to the end of the line.
_BYTES = r"b'(?=[^\n]{0,200}\w \w)(?=[^\n]{0,2000}\\[xn])[^\n]*'$"
_NAMELESS = r"<(?!coroutine)[\w. ]{1,100} object at 0x\w+>|(?<!^)(?<!\],)\[object Object\]"
_ABOUT_OBJECTS = ("error", "warning", "shows", "prints", "displays", "renders", "assert", "expect", "instead of", "==")
_OPAQUE_STARTS = ("b'", 'b"', "System.", "<Response", "Promise")
_WRAPPED_FIELDS = ("content=", "text=", "'text': ")
# In a prompt, a value is put at the start of a line, or after a label or a tag.
_SLOT = r"(?m)(?:^|(?<=: )|(?<=>))"

_TOKEN_CUES = ("<|", "<｜", "[inst]", "[/inst]", "<<sys>>", "[tool_calls]", "<start_of_turn>", "<end_of_turn>")
_TOKEN = r"<[|｜][\w▁]{2,40}[|｜]>|\[/?INST\]|<<SYS>>|\[TOOL_CALLS\]|<(?:start|end)_of_turn>"
_MEANT_TOKENS = ("image", "audio", "video", "vision", "fim")
"""Some models take tokens with these words in a message, to mark where media or a completion goes."""
_ABOUT_TOKENS = ("token", "template", "marker", "chatml", "delimiter", "{{", "{%", "标记", "模板")


def wrongly_decoded(text: str) -> Span | None:
    """Return the span of the first characters that show a wrong decoding, unless the text is about such characters."""
    for start, end in islice(_undecoded(text), _MOST_CANDIDATES):
        if not _is_mentioned(text, start, end, _ABOUT_ENCODINGS):
            return start, end
    return None


def _undecoded(text: str) -> Iterator[Span]:
    if "\0" in text and (wide := re.search(_WIDE_ASCII, text)):
        yield wide.span()
    if text.isascii():
        return
    for mark in _LOST_BYTES:
        if text.count(mark) >= _FEWEST_LOSSES:
            yield from (match.span() for match in re.finditer(f"(?:{mark})+", text))
    for run in islice(dict.fromkeys(re.findall(r"[^\0-\x7f][^\0-\x7f]+", text)), _MOST_CANDIDATES):
        if _is_misread(run[: 4 * _LONG_RUN]):
            yield (start := text.find(run)), start + len(run)


def _is_misread(run: str) -> bool:
    for encoding in _MISREADINGS:
        with suppress(UnicodeError):
            raw = (run.translate(_AS_LATIN_1) if encoding == "latin-1" else run).encode(encoding)
            # A long run may end in the middle of a character, where it was cut or the wrong decoder lost a byte.
            repaired = utf_8_decode(raw, "strict", len(run) < _LONG_RUN)[0]
            if len(repaired) < len(run) and re.fullmatch(_LIKELY_TEXT, repaired):
                return True
    return False


def printed_object(text: str, *, in_prompt: bool) -> Span | None:
    """Return the span of an object's printed form that stands for the whole text or, `in_prompt`, for a value in it."""
    may_be_opaque = text.startswith(_OPAQUE_STARTS) or "@" in text[-10:]
    if may_be_opaque and (opaque := re.fullmatch(_OPAQUE, text.strip())):
        return opaque.span()
    # In a prompt, `unfilled-placeholder` reports these.
    if not in_prompt and holds_any(text, (" at 0x", "[object ")) and (nameless := re.search(_NAMELESS, text)):
        return None if _is_mentioned(text, *nameless.span(), _ABOUT_OBJECTS) else nameless.span()
    if in_prompt and "b'" in text and (raw := re.search(_SLOT + _BYTES, text)):
        return None if _is_mentioned(text, *raw.span(), _ABOUT_OBJECTS + _ABOUT_ENCODINGS) else raw.span()
    if not holds_any(text if in_prompt else text[:1000], _WRAPPED_FIELDS):
        return None
    if not in_prompt:
        # JSON may hold the printed form as its only value.
        match = re.match(rf'\s*(?:\{{"\w+": ?)?"?({_WRAPPER})', text)
        return match.span(1) if match else None
    for match in islice(re.finditer(_SLOT + _WRAPPER, text), _MOST_CANDIDATES):
        # Python prints strings in single quotes, and most source code has double ones.
        start = match.start()
        if "'" in text[start : match.end() + 20] and not (is_code(text, start) or text.endswith(">>> ", 0, start)):
            return match.span()
    return None


def template_token(text: str) -> Span | None:
    """Return the span of a chat template's token that is used as one: it opens a line, or is stuck to other text."""
    for _, at in occurrences(text, _TOKEN_CUES)[:_MOST_CANDIDATES] if "<" in text or "[" in text else ():
        token = re.compile(_TOKEN).match(text, at)
        if token is None or holds_any(token[0], _MEANT_TOKENS):
            continue
        lead, rest = line_around(text, *token.span())
        is_a_word = lead.endswith(" ") or (not lead and rest.startswith(" ") and token[0] != "[INST]")
        if not is_a_word and not _is_mentioned(text, *token.span(), _ABOUT_TOKENS):
            return token.span()
    return None


def _is_mentioned(text: str, start: int, end: int, subjects: tuple[str, ...]) -> bool:
    """Return whether a span is in code, is quoted on its own, or is on a line that speaks of one of the subjects."""
    lead, rest = line_around(text, start, end)
    is_quoted = lead.endswith(_QUOTES) and rest.startswith((*_QUOTES, "”", "’", "」", ")"))
    is_a_value = lead[:-1].rstrip().endswith(('":', "':"))
    return (
        (is_quoted and not is_a_value)
        or is_code(text, start)
        or holds_any(f"{lead[-80:]} {rest[:80]}".lower(), subjects)
    )

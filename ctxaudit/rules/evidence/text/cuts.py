"""Finds signs that a tool's result was cut short."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ctxaudit.context.scanning import holds_any, occurrences
from ctxaudit.context.values import Object, decoded
from ctxaudit.context.wording import plural, words
from ctxaudit.rules.evidence.text.prose import line_around

_CUES = ("truncat", "omitted", "elided", "clipped", "截断", "省略")
_CUES_AT_THE_END = (
    "more ", " lines", "cut off", "trimmed", "chars", "characters", "snip", "shown", "displayed", "was cut",
    "shortened", "first ", "前",
)  # fmt: skip
_CUT_IN_THE_LOG = "litellm_truncated"
_END = 200
_MOST_CUES = 20
"""How many cue words are read from each end of a text. A text with more of them is about truncation."""
# A word for cutting, but not as in "not truncated", "may be truncated" or `is_truncated`.
_CUT = (
    r"(?i)(?<!not )(?<!if )(?<!be )(?<![a-z_])"
    r"(?:truncated|omitted|elided|clipped|trimmed|snip(?:ped)?|cut off|was cut|shortened)\b|(?<!未)截断|省略"
    r"|(?:showing|only) (?:the )?first \d|[仅只](?:显示|保留|返回)了?前"
)
# Such as `1,200 more chars`.
_AMOUNT = r"\d[\d,]{0,15} ?(?:more |additional )?(?:char|byte|line|token|[kKM]B\b|个?字|行)"
_SUBJECT = r"(?i:output|results?|response|content|text|file|observation|stdout|limit\b|too l|内容|输出|结果|过长)"
# A notice in brackets of any kind, or between two ellipses.
_BRACKETED = (
    r"\[[^\[\]]{3,300}\]|<[^<>]{3,300}>|\([^()]{3,300}\)|（[^（）]{2,100}）|(?:\.\.\.|…)[^.…]{3,80}(?:\.\.\.|…)"
)
# Such as `... and 40 more lines` or `... (10 of 52 rows shown)`.
_REMAINDER = rf"(?:\.\.\.|…)[ (\[]{{0,3}}(?:and |\+)?(?:{_AMOUNT}[a-z ]*|\d+ of \d+ \w+ (?:shown|displayed))\W*$"
# Such as `Warning: the output was truncated`.
_ANNOUNCEMENT = (
    rf"(?i)\W*(?:(?:warning|note|important|error)\W+)?(?:the |this |tool )*(?:truncated (?:{_SUBJECT}|to|at|after)\b"
    rf"|{_SUBJECT}(?: content| output)?(?: was too l\w+ and)?"
    r"(?: was| has been| is| were|过长|已|被|，| )*(?:truncated|截断))"
)
# Such as `... rest of the output omitted`.
_TRAILING = r"(?:\.\.\.|…)[\w ,:，]{2,80}\.?$"
# The word itself, but not a field such as `"truncated": false`.
_PLAINLY_CUT = r"(?i)truncated(?![\"']?\s?[=:]\s?(?:false|true|\"))|截断"
# A string, which may never close, or a bracket.
_STRUCTURE = r""""(?:[^"\\]|\\.)*+"?|'(?:[^'\\]|\\.)*+'?|[\[\]{}]"""
# Such as `"total_count": 40`.
_TOTAL = r"""(?i)["'](?:total(?:_?(?:count|results|items|records|rows))?|count)["']: ?(\d{1,12})\b"""
_COMMENTS = (" // ", "\t// ", " # ", "/* ")
_DEEPEST = 4
_DEEPEST_FLAG = 2
"""Deeper than this, a `truncated` flag is a field of some record."""
_SHORTEST_VALUE = 20
_LINE_REACH = 400
_HEAD = 500
_ROUND = 500


class Cut(NamedTuple):
    signs: list[str]
    marker: str = ""
    certain: bool = True


def find_cut(text: str) -> Cut | None:
    """Return the signs of a cut. JSON is judged by its strings, since frameworks wrap cut text in a valid object."""
    is_structure = text.startswith(('{"', "{'", "[{", '["', "['", "{\n", "[\n"))
    cues = [at for _, at in occurrences(text, _CUES)]
    if cues and _CUT_IN_THE_LOG in text:
        return None
    is_whole = not is_structure or (text.rstrip()[-1] in "]}" and text.count("{") == text.count("}"))
    if is_structure and (cues or not is_whole) and not isinstance(value := decoded(text), str):
        return next(_cuts_within(value, _DEEPEST), None)
    marker = _marker(text, cues) or ""
    signs = ["it carries a truncation marker"] if marker else []
    if not is_whole and (unclosed := _unclosed(text)):
        signs.append(unclosed)
    return Cut(signs, marker) if signs else _at_round_length(text)


def _cuts_within(value: Any, depth: int) -> Iterator[Cut]:
    if isinstance(value, str):
        if len(value) > _SHORTEST_VALUE and (cut := find_cut(value)) and cut.certain:
            yield cut
    elif isinstance(value, dict | list) and depth:
        if isinstance(value, dict) and depth > _DEEPEST - _DEEPEST_FLAG and _is_flagged(value):
            yield Cut(["it is flagged as truncated"])
        for item in value.values() if isinstance(value, dict) else value:
            yield from _cuts_within(item, depth - 1)


def _is_flagged(fields: Object) -> bool:
    is_set = any(value is True and words(name)[-1:] == ["truncated"] for name, value in fields.items())
    return is_set and not any(holds_any(name.lower(), ("next", "cursor")) for name in fields)


def _marker(text: str, cues: list[int]) -> str | None:
    """Return a truncation notice that is set apart from the content. Prose or code about truncation is not one."""
    end = len(text.rstrip())
    if text[end - 1 : end] in "])>.…s" and ("..." in text[-_END:] or "…" in text[-_END:] or text.endswith("]")):
        tail = max(0, end - _END)
        cues = [*cues, *(tail + at for _, at in occurrences(text[tail:], _CUES_AT_THE_END))]
    for at in dict.fromkeys(cues[:_MOST_CUES] + cues[-_MOST_CUES:]):
        lead, rest = line_around(text, at, at, _LINE_REACH)
        at_edge = at + len(rest) >= end or at == len(lead)
        if marker := _notice(lead + rest, len(lead), at_edge=at_edge):
            return marker
    return None


def _notice(line: str, at: int, *, at_edge: bool) -> str | None:
    """Return the notice around a cue word in its line. `at_edge` says that this is the first or the last line."""
    line = line.rstrip()
    if at_edge and (remainder := re.search(_REMAINDER, line)):
        return remainder[0]
    if not re.search(_CUT, line):
        return None
    for match in re.finditer(_BRACKETED, line):
        if match.start() <= at < match.end() and _says_cut(match[0]) and _is_set_apart(match, at_edge=at_edge):
            return match[0]
    trailing = re.search(_TRAILING, line) if at_edge else None
    if trailing and trailing.start() <= at and _says_cut(trailing[0]):
        return trailing[0]
    stands_out = at_edge or line.startswith(("...", "…", "---", "***", "===", "<", "["))
    return line if stands_out and re.match(_ANNOUNCEMENT, line) else None


def _is_set_apart(brackets: re.Match[str], *, at_edge: bool) -> bool:
    """Return whether the brackets end their line and are not an aside, or give an amount and are not quoted."""
    line, notice = brackets.string, brackets[0]
    lead, rest = line[: brackets.start()].strip(" .…-"), line[brackets.end() :].strip(" .…-")
    follows_prose = notice.startswith("(") and lead and not holds_any(line, ("...", "…"))
    is_aside = follows_prose and (not at_edge or notice.count(",") > 1 or holds_any(line, _COMMENTS))
    if rest[:1] in ("", "<") and not is_aside:
        return True
    return bool(re.search(_AMOUNT, notice)) and not rest.startswith(("'", '"', "`", "\\"))


def _says_cut(notice: str) -> bool:
    """Authors leave things out too ("imports omitted"), so all but the plainest words need an amount or a subject."""
    if not re.search(_CUT, notice):
        return False
    return bool(re.search(_PLAINLY_CUT, notice) or re.search(f"{_AMOUNT}|{_SUBJECT}", notice))


def _unclosed(text: str) -> str | None:
    """Describe where JSON or printed Python breaks off. Whole lines from the top of a file do not count as cut."""
    if "\n" in text and text.endswith(("\n", ",", "{", "[")):
        return None
    open_brackets: list[str] = []
    records: list[int] = []
    for token in re.finditer(_STRUCTURE, text, re.DOTALL):
        mark = text[token.start()]
        if mark in "[{":
            open_brackets.append(mark)
            records.append(0)
        elif mark in "]}":
            open_brackets.pop()
            records.pop()
            if not records:
                return None
            records[-1] += mark == "}" and open_brackets[-1] == "["
    whole, total = next(filter(None, records), 0), re.search(_TOTAL, text[:_HEAD])
    if not whole:
        return "its JSON never closes"
    stated = f" of a stated {int(total[1]):,}" if total and int(total[1]) > whole else ""
    return f"its JSON breaks off after {plural(whole, 'whole record')}{stated}"


def _at_round_length(text: str) -> Cut | None:
    """Return a cut if the text has a round length, as `text[:2000]` leaves it, with or without dots after it."""
    dots = 3 if text.endswith("...") else int(text.endswith("…"))
    for length in (len(text), len(text) - dots):
        if length >= _ROUND and (length % _ROUND == 0 or length.bit_count() == 1) and (dots or text[-1].isalnum()):
            return Cut([f"it stops at exactly {length:,} characters"], certain=bool(dots) or length % 1000 == 0)
    return None

"""Finds template variables that were never filled, and values that were filled in badly."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from ctxaudit.context.scanning import before, holds_any, occurrences
from ctxaudit.context.wording import words
from ctxaudit.rules.evidence.text.prose import line_around, spaced

# `{{ name }}`, `{{ name | filter }}`, `{{#node.field#}}`, `{name}` or `{% if name %}`.
_VARIABLE = (
    r"\{(?:\{ ?[#$.]?[^\W\d][\w.:\-\[\]]{0,60}(?:#| ?\| ?\w[^{}\n]{0,40}?)? ?\}\}|\{#[\w.]+#\}\}"
    r"|[^\W\d][\w.]{1,40}\}|% ?(?:if|for) [^%]{1,60}%\})"
)
# Maps a cue to a pattern, which runs only if the text holds the cue.
_OTHER_FORMS = {
    "%(": r"%\(\w+\)s",
    "[INSERT ": r"\[INSERT [A-Z_ ]{2,40}\]",
    "[object ": r"\[object (?:Object|Promise)\]",
    "<%=": r"<%= ?[\w.]{1,60} ?%>",
    "<no value>": r"<no value>",
    " at 0x": r"<[\w. ]{1,100}(?:<\w+>[\w.]{0,40})? at 0x\w+>",
}
# What a missing value prints as. All but the first are also answers ("Allergies: None"), so they need a label.
_NULL_WORDS = ("undefined", "None", "null")
# `Context: ` or `<context>`, at the very end.
_LABEL = r"(?i)(?:(?:^|[.。] ?)[#*\- ]*(\w[\w ]{0,30})\**[:：]\s{0,2}|<(\w+)>\s{0,2})\Z"
_NAMING = (" hello  ", " hi  ", " dear  ", " name is  ", " today is  ", " date is  ", " you are  ", " talking to  ")
_NEEDED = (
    "context", "question", "query", "documents", "user name", "username", "current date", "上下文", "问题", "资料",
)  # fmt: skip
_ASKS_ABOUT_IT = ("why ", "error", "shows", "prints", "getting", "i get", "returns", "为什么", "报错")
# An application fills in these names. Others may be for the model to fill in, as in "Dear {title}".
_INPUTS = {
    "context", "question", "query", "input", "history", "user", "username", "customer", "today", "date", "time",
    "document", "documents", "docs", "text", "content", "topic", "task", "tools", "instructions", "scratchpad",
    "company", "language", "memory", "schema", "prompt", "上下文", "问题", "用户名",
}  # fmt: skip
_ABOUT_TEMPLATES = (
    "placeholder", "template", "variable", "jinja", "handlebars", "mustache", "f-string", "interpolat", " to insert",
    "占位符", "模板", "变量",
)  # fmt: skip
_SHOWS_A_PATTERN = (
    "format", "example", "e.g.", "such as", "like", "replace", "pattern", "syntax", "格式", "例如", "示例",
)  # fmt: skip
_MOST_CANDIDATES, _MOST_NULL_WORDS = 200, 20
# How many characters are read around a candidate: of its line, for its subject, and for a word such as "example".
_LINE_REACH, _LABEL_REACH = 120, 50
_SUBJECT_BEFORE, _SUBJECT_AFTER = 300, 150
_PATTERN_REACH, _LEGEND_REACH = 200, 2000
_CODE = (" = ", "=>", '="', "='", "={", "();", ");", "</", "/>", "\\", "$(", "return ", "echo ", '("', "('")


class Placeholder(NamedTuple):
    text: str
    certain: bool


def find_placeholders(text: str) -> Iterator[Placeholder]:
    """Yield the placeholders in prose. Braces in code, URL patterns, formulae and talk of templates are skipped."""
    for match in islice(_candidates(text), _MOST_CANDIDATES):
        (start, end), name = match.span(), match[0]
        lead, rest = line_around(text, start, end, _LINE_REACH)
        nearby = text[max(0, start - _SUBJECT_BEFORE) : end + _SUBJECT_AFTER]
        if _is_code(lead, rest) or occurrences(nearby.replace(name, ""), _ABOUT_TEMPLATES):
            continue
        if name.startswith(("{{", "{%")):
            # `${{ name }}` is a workflow's own syntax.
            if not lead.endswith("$"):
                yield Placeholder(name, certain=True)
        elif not name.startswith("{"):
            if not holds_any((lead + rest).lower(), _ASKS_ABOUT_IT):
                yield Placeholder(name, certain=True)
        elif lead.endswith("$"):
            yield Placeholder(f"${name}", certain=not name.isupper())
        elif placeholder := _in_single_braces(match, lead, rest):
            yield placeholder


def _in_single_braces(match: re.Match[str], lead: str, rest: str) -> Placeholder | None:
    """Judge a `{name}`. Prompts also use single braces to show a pattern that the model is to fill in."""
    name = match[0]
    is_symbol = len(name) <= len("{xy}") and name.isascii()
    if is_symbol or "filled in" in before(match.string, match.start(), _LEGEND_REACH):
        return None
    is_input = not _INPUTS.isdisjoint(words(name))
    stands_alone = not lead.partition(":")[2].strip() and not rest.strip()
    if is_in_a_pattern(match.string, match.start()) and not (is_input and stands_alone):
        return None
    return Placeholder(name, certain=is_input or "_" in name)


def is_in_a_pattern(text: str, at: int) -> bool:
    """Return whether an offset closely follows a word such as "format" or "example"."""
    return bool(occurrences(before(text, at, _PATTERN_REACH), _SHOWS_A_PATTERN))


def is_unprinted(text: str) -> bool:
    """Return whether the text is what an object or a missing value prints as, in place of its content."""
    head = text[:_LINE_REACH]
    is_object = head.startswith(("<", "[<")) and bool(re.match(rf"\[?{_OTHER_FORMS[' at 0x']}", head))
    return is_object or head == "undefined" or head.startswith(("[object ", "undefined\n"))


def _candidates(text: str) -> Iterator[re.Match[str]]:
    if "{" in text:
        yield from re.finditer(_VARIABLE, text)
    for cue, pattern in _OTHER_FORMS.items():
        if cue[0] in text and cue in text:
            yield from re.finditer(pattern, text)
    for null_word in _NULL_WORDS:
        if null_word in text:
            yield from filter(_stands_for_a_value, islice(re.finditer(null_word, text), _MOST_NULL_WORDS))


def _stands_for_a_value(match: re.Match[str]) -> bool:
    lead, rest = before(match.string, match.start(), _LABEL_REACH), match.string[match.end() : match.end() + 2]
    if rest[:1] not in "\n.,!<。，" or rest[1:].isdigit():
        return False
    if spaced(lead.lower()).endswith(_NAMING):
        return True
    if not lead.rstrip().endswith((":", "：", ">")):
        return match.string == "undefined"
    label = re.search(_LABEL, lead, re.MULTILINE) if rest[:1] != "," else None
    if label is None or is_in_a_pattern(match.string, match.start()):
        return False
    return match[0] == "undefined" or (label[1] or label[2]).lower().endswith(_NEEDED)


def _is_code(lead: str, rest: str) -> bool:
    word = lead.rpartition(" ")[2]
    if lead.count("`") % 2 or "/" in word or rest.startswith(("/", "{")) or word.endswith(("_", "^", "}", "=")):
        return True
    around = re.sub(r"</?[a-z_]{4,}>", "", lead + rest)
    is_formatted = holds_any(lead, (' f"', " f'", '(f"', "(f'", "import "))
    return is_formatted or rest.rstrip().endswith((";", "{")) or holds_any(around, _CODE)

"""Parses text that is not JSON: Python's repr, YAML, XML, tables, `Key: value` lines and plain statements."""

import re
from typing import Any

from ctxaudit.context.python_repr import parse_repr
from ctxaudit.context.values import Object, decoded

LONGEST_LINE = 400
# `Name: Ann`, `- **Name**: Ann` or `name=Ann`.
_PAIR = r"(\s*(?:[-*•]|\d+[.)])\s+|\s*)\**([^\W\d][\w /()'-]{0,40}?)\**\s?(?::\**(?:\s+|$)|：|=\s?)(.*)"
# `Your plan is now Basic` or `Volume set to 7`.
_STATEMENT = r"(?:The |Your )?([^\W\d][\w #/'-]{0,50}?) (?:(?:is|are|has been) (?:now |currently )?|(?=set to ))(.+)"
# `id,name,unit price`, with commas or tabs.
_HEADER_ROW = r"\w{1,40}([,\t])(?:\w[\w ]{0,40}\1){0,60}\w[\w ]{0,40}\r?\n"
_ELEMENT = r"<(\w{1,40})>([^<\n]*)</\1>"
# The gaps in `a: 1, b: 2 | c: 3` and `a=1 b=2`.
_NEXT_PAIR = r"(?:[,;]| \|) (?=[^\W\d][\w ]{0,30}(?:: |=))| (?=[a-z_]{1,30}=\S)"
# `NAME   READY   STATUS`.
_COLUMNS = r"[A-Z][A-Z_-]{0,30}(?: {1,40}[A-Z][A-Z_()-]{0,30}){1,20} *\r?\n"
_YAML = r"(?:- )?[a-z_]\w{0,40}:[ \n]"
# An indented line, a list under a key, or an empty list or object.
_NESTED = r"(?m)^  |:\n- |: (?:\[]|{})$"
# An alias can make a short text a huge value, and deep nesting overflows the parser's stack.
_UNSAFE_YAML = r"(?<![\w&])&[\w-]+[\s\[{]|(?:[-?:] +){9}"
_MOST_BRACKETS = 2000
_LONGEST_PREAMBLE = 4


def from_layout(text: str) -> Any:
    """Return the fields or records in a text, or an empty value if it has none of the known layouts."""
    return _from_yaml(text) or _from_xml(text) or _from_table(text) or _from_lines(text)


def _from_yaml(text: str) -> Any:
    """Parse nested YAML. Flat YAML is left to `_from_lines`, which avoids importing the parser."""
    if not re.match(_YAML, text) or not re.search(_NESTED, text) or re.search(_UNSAFE_YAML, text):
        return None
    if text.count("[") + text.count("{") > _MOST_BRACKETS:
        return None
    import yaml

    try:
        return yaml.load(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader))
    except (yaml.YAMLError, UnicodeError):
        return None


def _from_xml(text: str) -> Object | list[Object]:
    """Return the innermost elements as fields."""
    elements = re.findall(_ELEMENT, text) if text.startswith("<") and "</html>" not in text else []
    return _from_lines("\n".join(map(": ".join, elements))) if len(elements) > 1 else {}


def from_plain_repr(text: str) -> Any:
    """Parse a repr that is JSON but for its quotes and constants, or return the text. This is ten times as fast."""
    if '"' in text or "\\" in text or "\0" in text:
        return text
    pieces = text.split("'")
    syntax = "\0".join(pieces[::2]).replace("True", "true").replace("False", "false").replace("None", "null")
    pieces[::2] = syntax.split("\0")
    value = decoded('"'.join(pieces))
    return text if isinstance(value, str) else value


def from_repr(text: str) -> Any:
    if not (text.endswith(("}", "]", ")")) and re.match(r"[\[{]|[A-Z]\w*\(\w+=", text)):
        return None
    return parse_repr(text)


def _from_table(text: str) -> list[Object]:
    """Return the rows of a table whose columns are separated by bars, commas, tabs or runs of spaces."""
    if header := re.match(_HEADER_ROW, text):
        import csv

        rows = list(csv.reader(text.replace("\0", "").splitlines(), delimiter=header[1]))
    elif re.match(_COLUMNS, text) and "  " in text.partition("\n")[0]:
        rows = [re.split(" {2,}", line.strip()) for line in text.splitlines()]
    elif text.count("|", 0, LONGEST_LINE) > 1:
        lines = [line.strip().strip("|") for line in text.splitlines() if "|" in line and line.strip("|-+:= ")]
        rows = [[cell.strip() for cell in line.split("|")] for line in lines if ":" not in lines[0]]
    else:
        return []
    return [dict(zip(rows[0], row, strict=True)) for row in rows[1:] if len(row) == len(rows[0])]


def _from_lines(text: str) -> Object | list[Object]:
    """Return the `Key: value` fields, or a list of records if a key recurs. Prose that only holds a colon has none."""
    records: list[Object] = [{}]
    key, unread = "", 0
    opener = None  # The field with which each record starts, once one has recurred.
    for line in filter(str.strip, text.splitlines()):
        pairs = _pairs(line) if len(line) < LONGEST_LINE else []
        if not pairs and key and line.startswith((" ", "- ")):
            records[-1][key] = f"{records[-1].get(key, '')} {line.strip()}".lstrip()
        elif not pairs:
            unread += 1
            if unread > _LONGEST_PREAMBLE + 2 * (len(records) + len(records[-1])):
                return {}
        for key, value in pairs:
            if key == opener or (opener is None and key in records[-1]):
                opener = key
                records.append({})
            if value:
                records[-1].setdefault(key, value)
    return records if len(records) > 1 else records[0]


def _pairs(line: str) -> list[tuple[str, str]]:
    if re.match(_PAIR, line):
        matches = [re.match(_PAIR, piece) for piece in re.split(_NEXT_PAIR, line)]
    else:
        matches = [re.match(_STATEMENT, sentence) for sentence in line.strip().split(". ")]
    pairs = [match.groups()[-2:] for match in matches if match]
    return [(key.strip(), value.removeprefix("set to ").strip().rstrip(".").strip("'\"")) for key, value in pairs]

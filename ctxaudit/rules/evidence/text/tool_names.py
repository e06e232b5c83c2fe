"""Finds the tools that a prompt tells the model to use, in English and Chinese."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.context.scanning import holds_any, occurrences
from ctxaudit.rules.evidence.text.prose import sentence_at

_CUES = ("tool", "function", "call ", "calling ", "invoke ", "工具", "调用")
# A name in quotes, or one that no English word looks like: `grep`, "grep", **grep**, web_search or webSearch.
_NAME = r"(?:[`\"'*]+[A-Za-z][\w.\-]{1,63}(?:\(\))?[`\"'*]+|\b[A-Za-z][a-z0-9]*(?:_+[A-Za-z0-9]+|[A-Z][a-z0-9]+)+\b)"
_NAMES = rf"{_NAME}(?:(?:,? and |,? or |, |/){_NAME}){{0,8}}"
_LEADING = r"(?:^|[,:] |(?i:always|must|should|first|then) )"
_VERB = r"\b(?i:use|using|call|calling|invoke|run|with|via|through|prefer|have|access to)"
# Each row has some words and a pattern. The pattern is compiled and run only on a sentence with one of the words.
_ORDERS = (
    ((" tool",), rf"{_VERB} (?:the |your |an? )?(?P<names>{_NAMES}) (?:MCP )?tools?\b"),
    ((" tool",), rf"{_VERB} (?:the |your |an? )?tools?:? (?:named |called )?(?P<names>{_NAMES})"),
    (("工具",), rf"(?:使用|调用|通过|用) ?(?:工具 ?(?P<names>{_NAME})|(?P<before>{_NAME}|[a-z]+) ?工具)"),
    # These forms may also speak of a function in the user's code, or of a kind of tool.
    ((" function",), rf"{_VERB} the (?P<doubtful>{_NAME}) function\b"),
    (("all ", "nvoke ", "调用"), rf"(?:{_LEADING}(?i:call|invoke) |调用 ?)(?P<doubtful>{_NAME})"),
)
_PLAIN_WORD = r"\bthe (?P<doubtful>[A-Za-z]+) tool\b"
_SHOWS_A_NAME = r"[`\"'*_]|[a-z][A-Z]|工具"
# After one of these, a tool is forbidden or is only an example.
_HEDGES = ("not ", "n't ", "never ", "no longer", "avoid ", "example", "e.g", "such as", "不要", "禁止")
# A sentence with one of these allows that its tool is absent.
_OPTIONAL = (
    " is available", "if available", "when available", "unavailable", " is listed", "if present", "if you have", "可用",
)  # fmt: skip
_LIST_HEADING = (
    r"(?im)^[#* ]{0,8}(?:(?:available|your) tools|tools available|.{0,40}\b(?:following|these) tools)[:* ]*$"
)
_LIST_ITEM = rf"\s*(?:[-*•]|\d+\.) (?P<names>{_NAME}|[a-z]+(?=:))[^\n]*"
_NOT_A_LETTER = "`\"'*()"


class NamedTool(NamedTuple):
    name: str
    offset: int
    certain: bool
    """The wording shows both that this is a tool and that this is its exact name."""


@lru_cache(maxsize=64)
def named_tools(text: str) -> list[NamedTool]:
    """Return the tools that the text tells the model to use or lists as available, unless it calls them optional."""
    if not (named := list(_named(text))):
        return []
    optional = " ".join(text[slice(*sentence_at(text, at))] for _, at in occurrences(text, _OPTIONAL))
    return [one for one in named if one.name not in optional]


def _named(text: str) -> Iterator[NamedTool]:
    read_up_to, lists_tools = 0, False
    for _, at in sorted(occurrences(text, _CUES), key=lambda found: found[1]):
        if at < read_up_to:
            continue
        start, read_up_to = sentence_at(text, at)
        sentence = text[start:read_up_to].rstrip()
        lists_tools |= "tools" in sentence.lower() and text.startswith("\n", read_up_to)
        orders = [_PLAIN_WORD] if " tool" in sentence else []
        if re.search(_SHOWS_A_NAME, sentence):
            orders += [order for needed, order in _ORDERS if holds_any(sentence, needed)]
        for order in orders:
            for match in re.finditer(order, sentence, re.ASCII):
                if not holds_any(sentence[: match.start()].lower(), _HEDGES):
                    yield from _names_in(match, start)
    for heading in re.finditer(_LIST_HEADING, text) if lists_tools else ():
        end = heading.end()
        while item := re.compile(_LIST_ITEM).match(text, end):
            yield from _names_in(item, 0)
            end = item.end()


def _names_in(match: re.Match[str], base: int) -> Iterator[NamedTool]:
    group = match.lastgroup or ""
    for name in re.findall(_NAME, match[group]) or [match[group]]:
        yield NamedTool(name.strip(_NOT_A_LETTER), base + match.start(group), certain=group != "doubtful")

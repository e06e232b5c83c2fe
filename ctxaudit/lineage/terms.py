"""Splitting English, Chinese or JSON into terms: the numbers, ids and word stems by which texts are compared."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ctxaudit.stale.names import terms

# An id (`A-100`, `9:30`, `4f9c2ab`), a number (`1,200.50`), a run of Chinese, or a word.
_TOKEN = re.compile(
    r"(?P<id>[A-Za-z]+[-_]?\d[A-Za-z0-9_-]*|\d\d?:\d\d(?::\d\d)?|\d[0-9a-f]{6,}(?<!\d{7}))"
    r"|(?P<number>\d+(?:,\d{3}(?!\d))*(?:\.\d+)*)|(?P<han>[\u3400-\u9fff]+)|[^\W\d_\u3400-\u9fff]+"
)
_DENIAL = re.compile(r"\b(?:no|not|never|cannot|out of|false|none)\b|n['’]t\b|[不没无未缺]", re.IGNORECASE)
_REASON = re.compile(r"(?i)\b(?:because|since|as(?! well)|so|therefore|thus|due to|based on)\b|因|所以|由于|根据")
_YES_NO_QUESTION = re.compile(
    r"(?i)(?:is|are|was|were|do|does|did|has|have|can|should|will)\b(?! you\b).*\?|.*吗[?？]?"
)
_STOP_WORD_LIST = """
    a an and are as at be been by can currently do for from had has have i in is it its left no not now of on or our
    s so still t that the their there this to unit was we were will with you your
"""
_STOP_WORDS = frozenset(_STOP_WORD_LIST.split())
_HAN_STOP_WORD = re.compile("[的了是有为在还和与吗呢个件已将被把]")
# "One" is left out, as it is more often a pronoun than a count.
_COUNT = "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
_DIGITS = {word: str(number) for number, word in enumerate(_COUNT.split("|"), 2)}
_COUNTED = re.compile(rf"(?ai)(?<!-)\b(?:{_COUNT})\b(?![- ](?:hundred|thousand|million))")
_MONTH = "January|February|March|April|May|June|July|August|September|October|November|December"
_MONTHS = [name[:3] for name in _MONTH.split("|")]
_ANY_MONTH = "|".join([_MONTH, *_MONTHS])
_DATES = [
    re.compile(r"(?P<year>\d{4})-(?P<month>\d\d)-(?P<day>\d\d)T?"),
    re.compile(r"(?P<month>\d\d?)月(?P<day>\d\d?)[日号]"),
    re.compile(rf"(?P<month>{_ANY_MONTH})\.? (?P<day>\d\d?)(?:st|nd|rd|th)?\b"),
    re.compile(rf"\b(?P<day>\d\d?)(?:st|nd|rd|th)? (?P<month>{_ANY_MONTH})\b"),
]
_SHORTEST_STEM = 3


class TextTerms(NamedTuple):
    numbers: frozenset[str]
    ids: frozenset[str]
    words: frozenset[str]

    @property
    def all(self) -> frozenset[str]:
        return self.numbers | self.ids | self.words


def normalised(text: str) -> str:
    """Return a text with plain-width characters, small counts in digits, and each date as a year and `d03-14`."""
    text = unicodedata.normalize("NFKC", text)
    for date in _DATES:
        text = date.sub(_date, text)
    return _COUNTED.sub(lambda found: _DIGITS[found[0].casefold()], text)


def spellings(term: str) -> list[str]:
    """Return the ways in which a term can be written, in a text that is lower-cased and has no commas."""
    if day := re.fullmatch(r"d\d\d-0?(\d+)", term):
        return [day[1]]
    return [term, *(word for word, digits in _DIGITS.items() if digits == term)]


def _date(found: re.Match[str]) -> str:
    month = found["month"]
    number = int(month) if month.isdecimal() else _MONTHS.index(month[:3]) + 1
    return f" {found.groupdict().get('year', '')} d{number:02}-{int(found['day']):02} "


@lru_cache(4096)
def terms_of(text: str) -> TextTerms:
    numbers, ids, words = set[str](), set[str](), set[str]()
    for token in _TOKEN.finditer(normalised(text)):
        if token["number"]:
            digits = token[0].replace(",", "")
            numbers.add(digits.rstrip("0").rstrip(".") if digits.count(".") == 1 else digits)
        elif token["id"]:
            ids.add(token[0].lower())
        elif token["han"]:
            for run in _HAN_STOP_WORD.split(token[0]):
                words.update(run[start : start + 2] for start in range(max(len(run) - 1, bool(run))))
        else:
            words.update(_stem(word) for word in terms(token[0]) if word not in _STOP_WORDS)
    return TextTerms(frozenset(numbers), frozenset(ids), frozenset(words))


def _stem(word: str) -> str:
    """Return the prefix that forms such as `route`, `routed` and `routing` share."""
    stem = re.sub("(?:ing|ed|e|y)$", "", word)
    if len(stem) < _SHORTEST_STEM:
        return word
    is_doubled = stem[-1] == stem[-2] and len(stem) > _SHORTEST_STEM  # As in `shipped`.
    return stem[:-1] if is_doubled else stem


def clauses(sentence: str) -> list[str]:
    return re.split(r"[,;，；]|\b(?:and|but|so)\b", sentence)


def gives_reason(text: str) -> bool:
    return _REASON.search(text) is not None


def asks_whether(sentence: str) -> bool:
    """Whether a sentence is a yes-or-no question, and not a request such as "Can you ship it?"."""
    return _YES_NO_QUESTION.fullmatch(sentence) is not None


def denies(text: str) -> bool:
    return _DENIAL.search(text) is not None

"""Finding a claim, as a person would type it, in prose and in JSON."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from decimal import Decimal
from enum import IntEnum
from typing import Any, NamedTuple

from ctxaudit.context.scanning import before
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import as_text
from ctxaudit.lineage.terms import TextTerms, clauses, denies, normalised, spellings, terms_of
from ctxaudit.stale.content import parsed
from ctxaudit.stale.prose import sentences

_LONGEST_STATEMENT = 400
_LONGEST_NEIGHBOUR = 80
_DEEPEST = 12
_DENIAL_CHARS = 12
_NEIGHBOURS = 40
_PERCENTAGE = r"(?<![\d.,])([0-9]{1,2}(?:\.[0-9]{1,6})?) ?(?:%|per ?cent\b)"
# A number that is an id, as in `order 7781` or `#12`.
_NUMBERED = (
    r"(?i)(?:\b(?:order|ticket|invoice|case|issue|account|customer|user|booking|flight|room|item|sku|id)\s*#?|#)"
    r"\s*\d{3,}|#\d+"
)


class Strength(IntEnum):
    """How closely a statement matches a claim."""

    NUMBERS = 1
    """It has the claim's numbers, but other words."""
    TERMS = 2
    VERBATIM = 3


class Statement(NamedTuple):
    """A sentence, or the value of one field."""

    text: str
    field: str = ""
    around: str = ""
    """The other fields of its record, and the fields of the records that contain it."""

    def __str__(self) -> str:
        return f"{self.field}: {self.text}" if self.field else self.text


class Match(NamedTuple):
    strength: Strength
    shared: int
    """How many terms the statement shares with the claim."""
    statement: Statement


class Claim:
    """A short text to look for, such as `12 in stock`, which also matches `"in_stock": 12`."""

    def __init__(self, text: str) -> None:
        self.terms = _with_numbered_ids(text)
        self._text, self._phrase = text, _plain(text)
        self._denies = denies(text)
        self._verbatim = re.compile(rf"(?<![a-z0-9])(?<!\d[.,]){re.escape(self._phrase)}(?![a-z0-9]|[.,]\d)")
        required = self.terms.numbers or self.terms.all or [self._phrase]
        self._spellings = ["\\u", *(text for term in required for text in spellings(term))]
        as_fraction, percentages = re.subn(_PERCENTAGE, _fraction, unicodedata.normalize("NFKC", text))
        self._as_fraction = Claim(as_fraction) if percentages else None

    def find(self, text: str, about: str = "") -> Match | None:
        """Return the best match in a text. `about` is what the text concerns, such as a tool and its arguments."""
        forms = filter(None, (self, self._as_fraction))
        found = (form._find(text, about) for form in forms)
        return max(filter(None, found), key=lambda match: match.strength, default=None)

    def _find(self, text: str, about: str) -> Match | None:
        if not self._may_be_in(text):
            return None
        whole = f"{about} {text}".lower()
        found = (self._match(one, about, whole) for one in statements(text, self._may_be_in))
        best = max(filter(None, found), key=lambda match: (match.strength, match.shared), default=None)
        if (best is None or best.strength < Strength.TERMS) and self._is_quoted(text):  # A quote may span statements.
            return Match(Strength.VERBATIM, 0, Statement(self._text))
        return best

    def _may_be_in(self, text: str) -> bool:
        """Rule out most texts with a quick substring test, before they are split into statements."""
        lower = unicodedata.normalize("NFKC", text).lower().replace(",", "")
        return any(map(lower.__contains__, self._spellings))

    def _match(self, statement: Statement, about: str, whole: str) -> Match | None:
        """Compare one statement with the claim. `whole` is the text that it is from, in lower case."""
        wanted, own = self.terms, terms_of(str(statement))
        shared = len(wanted.all & own.all)
        context = terms_of(f"{about} {statement.around}")
        in_reach = own.all | (context.all if statement.field else context.ids | context.numbers)
        if self._is_quoted(str(statement)):
            return Match(Strength.VERBATIM, shared, statement)
        # A sentence may leave the id of its subject to an earlier one, unless it names another.
        unnamed = wanted.ids - in_reach
        if unnamed and (statement.around or own.ids or not all(name in whole for name in unnamed)):
            return None
        if wanted.numbers:
            return self._by_numbers(statement, in_reach, shared)
        if self._is_translated(statement):
            return Match(Strength.TERMS, shared, statement)
        shares_value = not wanted.all.isdisjoint(terms_of(statement.text).all) or statement.text in ("true", "false")
        shares_word = not wanted.words or not own.words.isdisjoint(wanted.words)
        covered = shares_word and len(wanted.words & in_reach) >= len(wanted.words) * 2 / 3
        agrees = self._denies == self._is_denied(statement) or not wanted.words
        return Match(Strength.TERMS, shared, statement) if shares_value and covered and agrees else None

    def _is_translated(self, statement: Statement) -> bool:
        """Whether the claim has a field's whole value, and its other words are in another script than the name."""
        value, name = terms_of(statement.text).words, statement.field
        rest = self.terms.words - value
        foreign = bool(name) and name.isascii() and not any(map(str.isascii, rest))
        return foreign and bool(value) and value <= self.terms.words and self._denies == denies(statement.text)

    def _is_quoted(self, text: str) -> bool:
        """Whether a text has the claim word for word, and not straight after a denial."""
        plain = _plain(text)
        leads = (before(plain, found.start(), _DENIAL_CHARS) for found in self._verbatim.finditer(plain))
        return any(not denies(re.split("[,.;:]", lead)[-1]) for lead in leads)

    def _is_denied(self, statement: Statement) -> bool:
        """Whether a clause that holds the claim's words denies them."""
        return any(denies(clause) and self.terms.words & terms_of(clause).words for clause in clauses(str(statement)))

    def _by_numbers(self, statement: Statement, in_reach: frozenset[str], shared: int) -> Match | None:
        wanted, own = self.terms, terms_of(str(statement))
        if not wanted.numbers <= in_reach or wanted.numbers.isdisjoint(terms_of(statement.text).numbers):
            return None
        named = wanted.words & own.words
        if not wanted.words or (named and len(wanted.words & in_reach) >= len(wanted.words) / 2):
            return Match(Strength.TERMS, shared, statement)
        # Where the claim's words name another field, a number that happens to be the same is not its source.
        if not named and wanted.words & terms_of(statement.around).words:
            return None
        return Match(Strength.NUMBERS, shared, statement)


def _fraction(percentage: re.Match[str]) -> str:
    """Return `0.15` for `15%`, which is how a record often holds a rate."""
    return f"{Decimal(percentage[1]) / 100:f} "


def _with_numbered_ids(claim: str) -> TextTerms:
    """Return a claim's terms, with a number such as that in `order 7781` counted as an id."""
    text = normalised(claim)
    rest, ids = terms_of(re.sub(_NUMBERED, " ", text)), terms_of(" ".join(re.findall(_NUMBERED, text))).numbers
    return rest._replace(ids=rest.ids | ids)


def _plain(text: str) -> str:
    """Return a text in lower case, with single spaces and no emphasis or quotation marks."""
    return " ".join(re.sub(r"[*`\"“”]", "", normalised(text)).lower().split())


def statements(text: str, is_wanted: Callable[[str], bool] | None = None) -> Iterator[Statement]:
    """Split a text into sentences or JSON fields. It is masked first, as a cut secret would not be recognised.

    `is_wanted` is a substring test. Records and statements that fail it are skipped.
    """

    def split(value: Any, field: str, around: str, depth: int) -> Iterator[Statement]:
        if depth and is_wanted and not is_wanted(f"{field}: {as_text(value)}"):
            return
        if isinstance(value, dict) and depth < _DEEPEST:
            plain = [(name, item) for name, item in value.items() if not isinstance(item, dict | list)]
            around += "".join(f" {name} {as_text(item)[:_LONGEST_NEIGHBOUR]}" for name, item in plain[:_NEIGHBOURS])
            for name, item in value.items():
                yield from split(item, name, f"{around} {field}", depth + 1)
        elif isinstance(value, list) and depth < _DEEPEST:
            for item in value:
                yield from split(item, field, around, depth + 1)
        else:
            found = (Statement(piece, field, around) for piece in _pieces(as_text(value)))
            yield from (one for one in found if not is_wanted or is_wanted(str(one)))

    text = mask(text)
    return split(parsed(text) if text.lstrip().startswith(("{", "[", "```json")) else text, "", "", 0)


def _pieces(text: str) -> Iterator[str]:
    """Yield each sentence of a text, and a long one in pieces that overlap."""
    for sentence in sentences(text):
        for start in range(0, len(sentence), _LONGEST_STATEMENT):
            yield sentence[start : start + _LONGEST_STATEMENT + _LONGEST_NEIGHBOUR].strip()

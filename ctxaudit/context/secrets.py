"""Keeps secrets out of reports. `secret_search.py` finds them."""

from collections.abc import Iterable, Iterator
from typing import Any

from ctxaudit.context.blocks import Block
from ctxaudit.context.scanning import long_runs
from ctxaudit.context.secret_search import Secret, find_secret_fields, find_secrets, is_secret_field, merged, secrets_in

_SHORTEST_KNOWN = 8
"""A shorter secret is not masked wherever it recurs, as it may also be an ordinary word or number."""
_MOST_KNOWN = 1000
_SHORTEST_PIECE = 12


def mask(text: str) -> str:
    """Return the text with each secret replaced by its kind."""
    if not (found := [*find_secrets(text), *find_secret_fields(text), *KNOWN_SECRETS.find(text)]):
        return text
    pieces, position = [], 0
    for secret in merged(found):
        pieces += [text[position : secret.start], f"[{secret.kind}]"]
        position = secret.end
    return "".join(pieces) + text[position:]


def mask_field(field: str, value: Any) -> Any:
    """Return a JSON value with its secrets masked. Call this wherever a value is taken out of its field for a report.

    `field` is a name or a path such as `accounts[0].api_key`.
    """
    if isinstance(value, dict):
        return {mask(name): mask_field(name, item) for name, item in value.items()}
    if isinstance(value, list):
        return [mask_field(field, item) for item in value]
    if not isinstance(value, str) and type(value) is not int:
        return value
    name = field.rpartition(".")[2].partition("[")[0]
    if is_secret_field(name, str(value)):
        return "[credential]"
    if not isinstance(value, str):
        return value
    # With its name before it, a value is masked just as it is in the text that it came from.
    named = f"{name}: {value}"
    return value if (shown := mask(named)) == named else shown.removeprefix(mask(f"{name}: "))


class KnownSecrets:
    """The latest secrets that were read, so that reports also hide them where they are repeated without their names.

    They affect what a report shows, and never what a rule finds.
    """

    def __init__(self) -> None:
        self.kinds: dict[str, str] = {}
        """The kind of each secret. The dict is replaced and never changed, so that threads can share it."""
        self._in_one_text = ""

    def update(self, kinds: dict[str, str]) -> None:
        usable = {value: kind for value, kind in kinds.items() if len(value) >= _SHORTEST_KNOWN and not value.isalpha()}
        if new := {value: kind for value, kind in usable.items() if value not in self.kinds}:
            self.kinds = dict([*self.kinds.items(), *new.items()][-_MOST_KNOWN:])
            self._in_one_text = " ".join(self.kinds).lower()

    def find(self, text: str) -> Iterator[Secret]:
        """Yield each known secret in a text, and each long piece of one that was cut off or changed in case."""
        kinds = self.kinds
        for value in filter(text.__contains__, kinds):
            at = -1
            while (at := text.find(value, at + 1)) >= 0:
                yield Secret(kinds[value], at, at + len(value))
        for start, end in long_runs(text, _SHORTEST_PIECE) if kinds else ():
            if text[start:end].lower() in self._in_one_text:
                yield Secret("credential", start, end)


KNOWN_SECRETS = KnownSecrets()


def note_secrets(blocks: Iterable[Block]) -> None:
    """Add the secrets in newly read blocks to those that every report hides."""
    for block in blocks:
        if found := [*secrets_in(block), *find_secret_fields(block.text)]:
            KNOWN_SECRETS.update({block.text[start:end]: kind for kind, start, end in found})

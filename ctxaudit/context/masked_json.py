"""Keeps secrets out of JSON results, where a log has used them as names or ids."""

from typing import Any

from ctxaudit.context.secret_search import find_secrets
from ctxaudit.context.values import Object, dumps


class MaskingEncoder:
    """Encodes the values of one report and masks each secret that a log uses as a name, such as a user's id.

    Secrets are numbered, so that different names stay different. Content is masked earlier, where it is quoted.
    """

    def __init__(self) -> None:
        self._numbers: dict[str, int] = {}

    def encode(self, value: Any, *, indent: bool = False) -> str:
        text = dumps(value, indent=indent)
        return dumps(self._masked(value), indent=indent) if find_secrets(text) else text

    def masked(self, value: Object) -> Object:
        """Return an object as `encode` would write it."""
        return self._masked(value) if find_secrets(dumps(value)) else value

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {self._masked(name): self._masked(member) for name, member in value.items()}
        if isinstance(value, list | tuple):
            return list(map(self._masked, value))
        if isinstance(value, str):
            for kind, start, end in reversed(find_secrets(value)):
                number = self._numbers.setdefault(value[start:end], len(self._numbers) + 1)
                value = f"{value[:start]}[{kind} {number}]{value[end:]}"
        return value

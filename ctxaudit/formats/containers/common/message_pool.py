"""Keeps one copy of each message, to save memory while a whole log is held for sorting."""

from typing import Any

from ctxaudit.context.values import Object, dumps

_LONG_TEXT = 200


class MessagePool:
    def __init__(self) -> None:
        self._values: dict[int, Any] = {}

    def share(self, body: Object) -> Object:
        """Return an equal body, which reuses the message objects of earlier bodies."""
        return {key: self._shared(value) for key, value in body.items()}

    def _shared(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self._one(member) for member in value]
        return self._one(value) if isinstance(value, dict) or len(str(value)) > _LONG_TEXT else value

    def _one(self, value: Any) -> Any:
        return self._values.setdefault(hash(dumps(value)), value)

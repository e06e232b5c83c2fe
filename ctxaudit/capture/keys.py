"""Keeping the keys that a call was made with out of its record.

A key is found where it is used: in a header, in a URL, or in a field outside the conversation. It is blanked there and
wherever else the record quotes it, as providers do with a key that they refuse. The conversation is otherwise left
whole, because it is what gets audited.
"""

import re
from collections.abc import Iterable
from typing import Any
from urllib.parse import unquote

from ctxaudit.capture.hook.headers import names_credential, without_scheme
from ctxaudit.context.secret_search import find_secrets
from ctxaudit.context.values import Object, as_str, dumps

BLANK = "[key]"

# The top-level fields of requests and replies that hold what a model reads or writes.
_CONVERSATION = frozenset(
    {"messages", "input", "contents", "prompt", "system", "instructions", "systemInstruction", "system_instruction"}
    | {"message", "chat_history", "preamble", "documents", "tool_results", "prediction", "suffix"}
    | {"choices", "output", "content", "candidates", "response", "text", "logprobs"}
)
# The fields that describe a tool or an output format to the model, at any depth.
_DESCRIPTIONS = frozenset({"description", "default", "enum", "const", "examples", "input_examples"})
# Filters and tokenizers use these names too, so their values count only under a name such as `authentication`.
_AMBIGUOUS_NAMES = ("key", "keys", "token")
# Local servers are given keys such as `ollama`, which are no secret and occur in any text.
_SHORTEST_QUOTED = 12
_URL = re.compile(r"[a-z][a-z0-9+.-]*://\S+", re.IGNORECASE)
_URL_USER = re.compile(r"(?<=://)(?:[^/?#:@]*:)?([^/?#]*)@")
_URL_PARAMETER = re.compile(r"[?&#;]([^=&#;]*)=([^&#;]*)")
# Sixteen letters and digits in a row, or a UUID: what a generated key has and a name has not.
_RANDOM = re.compile(r"(?=[A-Za-z]{0,64}\d|[a-z]{0,8}[A-Z]{2})[A-Za-z\d]{16}|[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}")


def without_keys(record: Object, url: str, credentials: Iterable[str]) -> Object:
    """Return a native record with no key in it. `url` and `credentials` are those of the request as it was sent."""
    finder = _KeyFinder({*credentials, *_keys_in_address(url), *_vendor_keys(url)})
    record = record | {part: finder.blank_body(record[part]) for part in ("request", "response") if part in record}
    # A random value that the prompt also holds is more likely the id of a user or an order, which audits need.
    keys = finder.keys | (finder.possible_keys - _quoted(finder.possible_keys, record["request"]))
    quoted = _quoted(keys | set(map(unquote, keys)), record)
    return {name: _blanked(value, quoted) for name, value in record.items()} if quoted else record


def _quoted(keys: set[str], value: Object) -> set[str]:
    """Return those of the keys that occur in the value and are too long to do so by chance."""
    text = dumps(value) if keys else ""
    return {key for key in keys if len(key) >= _SHORTEST_QUOTED and dumps(key)[1:-1] in text}


class _KeyFinder:
    """Blanks the keys in a body's settings, and remembers them."""

    def __init__(self, keys: set[str]) -> None:
        self.keys = keys
        self.possible_keys: set[str] = set()

    def blank_body(self, body: Object) -> Object:
        return {
            name: self._blank_conversation(value) if name in _CONVERSATION else self._blank(value, name, "")
            for name, value in body.items()
        }

    def _blank_conversation(self, value: Any) -> Any:
        """An item of a conversation can declare further tools, with the keys of their servers."""
        if isinstance(value, list):
            return [self._blank_conversation(item) for item in value]
        if isinstance(value, dict) and "tools" in value:
            return value | {"tools": self._blank(value["tools"], "tools", "")}
        return value

    def _blank(self, value: Any, name: str, parent: str) -> Any:
        if name in _DESCRIPTIONS and not isinstance(value, dict):
            return value
        if isinstance(value, dict):
            # A list of headers gives each as an object with a `name` and a `value`.
            value_name = as_str(value.get("name")) or "value"
            return {
                field: self._blank(member, value_name if field == "value" else field, name)
                for field, member in value.items()
            }
        if isinstance(value, list):
            return [self._blank(member, name, parent) for member in value]
        if isinstance(value, str):
            keys, possible_keys = _keys_in_field(value, name, parent), _possible_keys_in_field(value, name, parent)
            self.keys |= keys
            self.possible_keys |= possible_keys
            return _blanked(value, keys | possible_keys)
        return value


def _keys_in_field(value: str, name: str, parent: str) -> set[str]:
    """Return the keys that a field's name, a vendor's format or their place in a URL shows to be keys."""
    is_clear = name.lower() not in _AMBIGUOUS_NAMES or _holds_headers(parent) or names_credential(parent)
    if names_credential(name) and is_clear:
        return {without_scheme(value)} - {""}
    return _vendor_keys(value) | (_keys_in_address(value) if _URL.fullmatch(value) else set())


def _possible_keys_in_field(value: str, name: str, parent: str) -> set[str]:
    """Return the values that look random and stand where some servers take a key, under whatever name."""
    if _URL.fullmatch(value):
        return set(filter(_RANDOM.search, re.split(r"[/?&#;=]", value)[3:]))
    may_be_key = _holds_headers(parent) or name.lower() in _AMBIGUOUS_NAMES
    return {without_scheme(value)} if may_be_key and _RANDOM.search(value) else set()


def _holds_headers(name: str) -> bool:
    return name.lower().endswith("headers")


def _keys_in_address(url: str) -> set[str]:
    """Return a URL's password, or its user if it has no password, and the parameters that are named as keys."""
    named = (value for name, value in _URL_PARAMETER.findall(url) if names_credential(name))
    return {*_URL_USER.findall(url), *named} - {""}


def _vendor_keys(text: str) -> set[str]:
    return {text[secret.start : secret.end] for secret in find_secrets(text)}


def _blanked(value: Any, keys: Iterable[str]) -> Any:
    if isinstance(value, dict):
        return {name: _blanked(member, keys) for name, member in value.items()}
    if isinstance(value, list):
        return [_blanked(member, keys) for member in value]
    if isinstance(value, str):
        # The longest goes first, because one key can contain another.
        for key in sorted(keys, key=len, reverse=True):
            value = value.replace(key, BLANK)
    return value

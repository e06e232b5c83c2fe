"""Writes and reads a snapshot, which is YAML laid out for a diff.

A call that builds on an earlier one names it in `after`, and holds only the fields that differ. `keeps` says how many
leading items of a list are the same, and `drops` names the fields that are gone.
"""

import re
import sys
from collections.abc import Sequence
from typing import Annotated, Any, NamedTuple

import msgspec
import yaml
from msgspec import Meta, Struct

from ctxaudit.context.values import Object, as_list, as_object, dumps
from ctxaudit.formats.source import InputFile
from ctxaudit.formats.yaml_values import YamlText

SNAPSHOT_VERSION = 1


class SavedCall(NamedTuple):
    url: str
    request: Object
    response: Object | list[Object] | None = None
    """A whole response, or else the events of a stream that could not be made again from one."""
    status: int = 200
    old_reply: bool = False
    """The response was recorded for an earlier version of the request."""
    api_version: str | None = None


class SavedTest(NamedTuple):
    test: str
    calls: list[SavedCall]
    lines: Sequence[int] = ()
    """The line on which each call starts, if the snapshot was read from a file."""


class _Entry(Struct, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    """A call as the file has it."""

    after: Annotated[int, Meta(ge=1)] | None = None
    url: str | None = None
    api_version: str | None = None
    keeps: dict[str, Annotated[int, Meta(ge=0)]] = {}
    drops: list[str] = []
    request: dict[str, Any]
    old_reply: bool = False
    status: int = 200
    response: dict[str, Any] | list[dict[str, Any]] | None = None


def snapshot_text(saved: SavedTest) -> str:
    entries = [_entry(call, saved.calls[:index]) for index, call in enumerate(saved.calls)]
    document = {"ctxaudit_snapshot": SNAPSHOT_VERSION, "test": saved.test, "calls": msgspec.to_builtins(entries)}
    # Lines are never wrapped, so that a changed word changes one line.
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=sys.maxsize)


def _entry(call: SavedCall, earlier: Sequence[SavedCall]) -> _Entry:
    """Return the shortest entry for a call: one that builds on an earlier call, the latest in a tie."""
    whole = _Entry(**call._asdict())
    candidates = [whole, *(_after(number, earlier[number - 1], whole) for number in range(len(earlier), 0, -1))]
    return min(candidates, key=lambda entry: len(dumps([entry.request, entry.drops])))


def _after(number: int, base: SavedCall, whole: _Entry) -> _Entry:
    request, keeps = {}, {}
    for field, value in whole.request.items():
        if field not in base.request or not _same(value, base.request[field]):
            if kept := _shared_items(as_list(value), as_list(base.request.get(field))):
                keeps[field] = kept
            request[field] = value[kept:] if kept else value
    drops = [field for field in base.request if field not in whole.request]
    url = None if whole.url == base.url else whole.url
    return msgspec.structs.replace(whole, after=number, url=url, keeps=keeps, drops=drops, request=request)


def _shared_items(one: list[Any], other: list[Any]) -> int:
    differing = (index for index, pair in enumerate(zip(one, other, strict=False)) if not _same(*pair))
    return next(differing, min(len(one), len(other)))


def _same(one: Any, other: Any) -> bool:
    """Return whether two values are written alike. Unlike `==`, this tells `true` from `1` and sees key order."""
    return bool(one == other) and dumps(one) == dumps(other)


class _Dumper(yaml.SafeDumper):
    """Writes each line of a text on its own line of the file."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.Node:
        # These Unicode line breaks survive only in quotes. PyYAML also falls back to quotes for trailing spaces.
        style = '"' if re.search("[\x85\u2028\u2029]", text) else "|" if "\n" in text else None
        return self.represent_scalar("tag:yaml.org,2002:str", text.encode(errors="replace").decode(), style)

    def represent_items(self, items: list[Any]) -> yaml.Node:
        is_vector = all(isinstance(item, int | float) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_vector)

    def write_double_quoted(self, text: str, split: bool = True) -> None:
        lines = re.findall(r"[^\n]*\n|[^\n]+", text) if split else [text]
        self.write_indicator('"', True)
        for index, line in enumerate(lines):
            if index:
                self.write_indicator("\\", False)
                self.write_indent()
            # A reader skips the spaces that start a continued line, unless the first is escaped.
            self.write_indicator(("\\" if line[:1] == " " else "") + _escaped(line), False)
        self.write_indicator('"', False)


_Dumper.add_representer(str, _Dumper.represent_text)
_Dumper.add_representer(list, _Dumper.represent_items)


def _escaped(line: str) -> str:
    return yaml.safe_dump(line, default_style='"', allow_unicode=True, width=sys.maxsize).strip()[1:-1]


def read_snapshot(source: InputFile) -> SavedTest:
    """Return the calls of a snapshot as whole requests. Any fault raises `InputError`, as later calls build on it."""
    text = YamlText(source.rest(), source)
    document = as_object(next(iter(text.values()), None))
    version = document.get("ctxaudit_snapshot")
    if isinstance(version, int) and version > SNAPSHOT_VERSION:
        raise source.error(f"a snapshot of version {version}, which needs a newer ctxaudit", 1)
    entries, test = as_list(document.get("calls")), document.get("test")
    if version != SNAPSHOT_VERSION or len(text.roots) > 1 or not entries or not isinstance(test, str):
        raise source.error("not a whole snapshot; record it again", 1)
    lists = {key.value: node.value for key, node in text.roots[0].value if isinstance(key.value, str)}
    lines = [node.start_mark.line + 1 for node in lists.get("calls", ())]
    calls: list[SavedCall] = []
    for line, entry in zip(lines, entries, strict=False):
        try:
            calls.append(_whole(msgspec.convert(entry, _Entry), calls))
        except (msgspec.ValidationError, LookupError) as error:
            raise source.error("a damaged call in a snapshot; record it again", line) from error
    return SavedTest(test, calls, lines)


def _whole(entry: _Entry, earlier: Sequence[SavedCall]) -> SavedCall:
    base = earlier[entry.after - 1] if entry.after else SavedCall("", {})
    request = {field: value for field, value in base.request.items() if field not in entry.drops} | entry.request
    for field, count in entry.keeps.items():
        if len(kept := as_list(base.request[field])[:count]) < count:
            raise IndexError(field)
        request[field] = kept + as_list(entry.request[field])
    return SavedCall(entry.url or base.url, request, entry.response, entry.status, entry.old_reply, entry.api_version)

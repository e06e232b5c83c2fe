"""Rows as CSV whose cells are safe in a spreadsheet."""

import csv
from collections.abc import Iterable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from ctxaudit.render.view import printable


def to_csv(rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    # `writerow` returns what the file's `write` does, which here is the line itself.
    writer = csv.writer(SimpleNamespace(write=str), lineterminator="\n")
    for index, row in enumerate(rows):
        if index == 0:
            yield writer.writerow(row.keys())
        yield writer.writerow(map(_cell, row.values()))


def _cell(value: Any) -> Any:
    """Return a safe cell. Text that starts like a formula gets an apostrophe, so that a spreadsheet does not run it."""
    if not isinstance(value, str):
        return value
    text = printable(value)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text

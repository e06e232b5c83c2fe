"""What `print` or `pprint` wrote. Its values are then read as those of a JSON file are."""

import re
from collections.abc import Iterator

from ctxaudit.formats.containers.common.printed_values import printed_value_at
from ctxaudit.formats.documents import Document
from ctxaudit.formats.problems import HopelessError
from ctxaudit.formats.source import InputFile

_START = re.compile(r"(?:\[\s*)?\{\s*'|\[\s*[A-Z]\w*\(|\b(?:StateSnapshot|Msg|[A-Z]\w*Message)\(")
_AT_MARGIN = re.compile(r"\n\S")
# Give up after this many broken values, as each may cost a scan of the rest of the file.
_MOST_BROKEN = 20


def documents(source: InputFile) -> Iterator[Document]:
    text, line, counted, position, broken = source.rest(), 1, 0, 0, 0
    while start := _START.search(text, position):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        if found := printed_value_at(text, start.start()):
            yield Document(line, found.value)
            position = found.end
            continue
        source.on_problem(source.error("the printed value is cut short, or is neither Python nor JSON", line))
        following, broken = _AT_MARGIN.search(text, start.end()), broken + 1
        if following is None:
            return
        if broken == _MOST_BROKEN:
            raise HopelessError
        position = following.start()

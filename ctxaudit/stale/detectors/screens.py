"""Finds the pages and screens that the next one has replaced. A browser or a device shows one at a time."""

import re
from collections.abc import Iterator

from ctxaudit.stale import lexicon
from ctxaudit.stale.changes import Cause, Outdating
from ctxaudit.stale.observation import Observation

# An element in an accessibility tree or a DOM digest: `- button "Buy"`, `[12] link 'Home'` or `[3]<input ...>`.
_ELEMENT = (
    r"(?im)^[ \t*-]{0,80}(?:\[\w{1,8}\]|uid=\w{1,12})? ?"
    r"(?:(?:button|link|textbox|searchbox|combobox|checkbox|heading|statictext|rootwebarea|img) [\"']|(?<=\])<\w)"
)
_ADDRESS = r"(?im)^\W{0,4}(?:page|current(?: page)?) url: *(\S+)"
_FEWEST_ELEMENTS = 2
_HEAD = 20_000


def is_screen(seen: Observation) -> bool:
    """Return whether a result lists the elements of a page, which the next call can act on."""
    head = seen.text[:_HEAD]
    return head.count("[ref=") + (len(re.findall(_ELEMENT, head)) if "\n" in head else 0) >= _FEWEST_ELEMENTS


class Screens:
    def __init__(self) -> None:
        self._current: dict[object, list[tuple[Observation, bool]]] = {}
        """For each server and tab, the results that show its present screen, and whether each lists elements."""

    def see(self, new: Observation) -> Iterator[Outdating]:
        window = new.tool.rpartition("__")[0], *(new.scope.get(name) for name in ("tab_id", "tabId", "session_id"))
        current = self._current.setdefault(window, [])
        has_elements, address = is_screen(new), new.is_prose and re.search(_ADDRESS, new.text[:_HEAD])
        if not (has_elements or address):
            # A click probably changes the screen, but nothing shows it.
            if current and new.profile.verb in lexicon.GESTURES:
                yield Outdating(current[-1][0], new, Cause.SCREEN, guessed=True)
            return
        if current and current[-1][0].text != new.text:
            for old, had_elements in (it for it in current if not it[0].is_repeated):
                yield Outdating(old, new, Cause.SCREEN, guessed=not (had_elements and has_elements))
            current.clear()
        current.append((new, has_elements))

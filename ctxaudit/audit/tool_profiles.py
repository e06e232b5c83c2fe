"""Gathers what is known about each tool of a request or a log, for `label --tools`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ctxaudit.context import Call, ToolResult
from ctxaudit.context.message import prefix_key
from ctxaudit.settings import Settings
from ctxaudit.stale.observation import observe
from ctxaudit.stale.profiles import ProfileBasis, Toolbox, ToolProfile

_RANKS = {basis: rank for rank, basis in enumerate(ProfileBasis)}


def tool_profiles(calls: Iterable[Call], settings: Settings) -> dict[str, ToolProfile]:
    """Return the best-founded profile of each tool that is offered or called, in the order of their names."""
    best: dict[str, ToolProfile] = {}
    for tool, profile in _profiles(calls, settings):
        best[tool] = min(profile, best.get(tool, profile), key=_weakness)
    return dict(sorted(best.items()))


def _weakness(profile: ToolProfile) -> tuple[int, int]:
    return _RANKS[profile.effect_basis], _RANKS[profile.keys_basis]


def _profiles(calls: Iterable[Call], settings: Settings) -> Iterator[tuple[str, ToolProfile]]:
    read = set[int]()
    for call in calls:
        toolbox = Toolbox(call.tools, settings.tools)
        yield from ((tool.name, toolbox.profile(tool.name)) for tool in call.tools if tool.name)
        keys = {prefix_key(call.messages, index): message for index, message in enumerate(call.messages)}
        new = [message for key, message in keys.items() if key not in read]
        read.update(keys)
        for result in (block for message in new for block in message.blocks if isinstance(block, ToolResult)):
            with suppress(RecursionError):  # A result that is nested too deeply shows nothing about its tool.
                if result.name and (seen := observe(result, 0, None, toolbox)):
                    yield result.name, seen.profile

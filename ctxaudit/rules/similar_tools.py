from collections.abc import Hashable, Sequence
from itertools import groupby

from ctxaudit.context import Finding, Severity, ToolDefinition
from ctxaudit.context.cache import cached
from ctxaudit.context.wording import listed, words
from ctxaudit.rules import AuditedCall, rule

_FILLERS = {"a", "an", "the", "this", "for", "of", "in", "tool", "given", "use"}
_GETTING = {"fetch", "retriev", "return", "find", "search", "look", "lookup", "up", "query"}
"""The stems of the verbs that all mean "get"."""
_OPENING = 400
_NAMED = 4


@rule("similar-tools", Severity.NOTE)
def similar_tools(call: AuditedCall) -> list[Finding]:
    """Tools have the same description, so that a model cannot tell which to call.

    It picks one by chance, and both are paid for. The usual causes are a server that is connected twice, an old version
    that was left in, and a description that was copied. Descriptions count as the same if they differ only in case,
    punctuation, articles, or a verb such as "find" for "search".

    Before:

        search_docs: Search the documentation.
        lookup:      Searches documentation

    After:

        search_docs: Search the product manual.
        lookup:      Search the API reference by symbol.
    """
    tools = call.request.tools
    return _findings(tools[-1], tools) if len(tools) > 1 else []


@cached
def _findings(_last: ToolDefinition, tools: Sequence[ToolDefinition]) -> list[Finding]:
    alike: dict[Hashable, dict[str | None, ToolDefinition]] = {}
    for tool in tools:
        if not (tool.builtin or tool.deferred):
            # Two tools of one name are left to `invalid-request`.
            alike.setdefault(_meaning(tool), {}).setdefault(tool.name, tool)
    groups = [list(group.values()) for group in alike.values() if len(group) > 1]
    if not groups:
        return []
    names = [tool.name or "" for tool in groups[0]]
    more = f" So do {sum(map(len, groups[1:])):,} more tools." if len(groups) > 1 else ""
    return [
        Finding(
            at=groups[0][1],
            related=[tool for group in groups for tool in group if tool is not groups[0][1]],
            message=f"{len(names):,} tools say the same of themselves: {listed(names, _NAMED)}.{more}",
            fix="keep one, or say in each description when to use it and not the other",
            identity="\0".join(names),
        )
    ]


def _meaning(tool: ToolDefinition) -> Hashable:
    """Return what a model goes by: the description or, where there is none, the name and the parameters."""
    if about := tool.description:
        return _gist(about[:_OPENING]), about[_OPENING:]
    return frozenset(_gist(tool.name or "")), frozenset(tool.properties)


def _gist(text: str) -> tuple[str, ...]:
    stems = (word.removesuffix("s").removesuffix("e") for word in words(text) if word not in _FILLERS)
    return tuple(stem for stem, _ in groupby("get" if stem in _GETTING else stem for stem in stems))

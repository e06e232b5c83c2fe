from collections.abc import Iterator, Sequence

from ctxaudit.context import Block, Finding, Message, Role, Section, Severity, Text, ToolCall, ToolDefinition
from ctxaudit.context.cache import cached
from ctxaudit.context.scanning import occurrences
from ctxaudit.context.wording import excerpt, listed, plural, words
from ctxaudit.rules import AuditedCall, Thread, rule
from ctxaudit.rules.evidence.text.origins import runs_code
from ctxaudit.rules.evidence.text.prose import is_authored
from ctxaudit.rules.evidence.text.tool_names import NamedTool, named_tools

_TEXT_PROTOCOLS = ("action input", "action:", "<tool", "tool_call", "<function", "xml", "json", "```")
"""A prompt with one of these may have the model call tools in its text, with none offered through the API."""
_NAMED = 5


@rule("missing-tool", Severity.WARNING)
def missing_tool(call: AuditedCall) -> Iterator[Finding]:
    """The prompt tells the model to use a tool that is not offered.

    The model calls it and gets an error, or pretends that it did. The usual cause is a tool that was renamed, filtered
    out or never bound, while the prompt stayed as it was. The rule reads system prompts and the descriptions of other
    tools. It is a warning where the model did call the tool or the prompt plainly names one, and else a note. It stays
    quiet where tools may come from elsewhere: a server, a tool search, or a log that leaves them out.

    Before:

        system: Always search with the `grep` tool.
        tools:  [read_file]

    After:

        tools:  [read_file, grep]
    """
    request = call.request
    if not request.shows(Section.TOOLS) or request.envelope.template or request.is_message_list:
        return
    if not (request.tools or request.envelope.as_sent):
        return
    scan = call.scan(_MissingTools)
    for block, named in () if scan.is_open else scan.absent:
        calls = [scan.calls[one.name] for one in named if one.name in scan.calls]
        # A single word may be a kind of tool ("the right tool") until the model calls it.
        if named := [one for one in named if one.certain or one.name in scan.calls or len(words(one.name)) > 1]:
            names = list(dict.fromkeys(one.name for one in named))
            is_plain = scan.lists_all and isinstance(block, Text) and any(one.certain for one in named)
            source = f"The description of {block.name}" if isinstance(block, ToolDefinition) else "The prompt"
            tried = f" The model has called {excerpt(calls[0].name or '')}." if calls else ""
            yield Finding(
                at=block,
                offset=named[0].offset,
                related=calls,
                message=f"{source} names {plural(len(names), 'tool')} that the request does not offer: "
                f"{listed(names, _NAMED)}.{tried}",
                fix="offer the tool, or build the prompt from the tools that are offered",
                identity="\0".join(names),
                at_most=None if calls or is_plain else Severity.NOTE,
            )


class _MissingTools:
    def __init__(self, thread: Thread) -> None:
        self._tools = tools = thread.tools
        self.is_open = any(map(_brings_more, tools))
        """Whether there may be tools that the request does not list at its top."""
        self.lists_all = bool(tools) and not any(runs_code(tool.properties) for tool in tools)
        """Whether the model has tools, and no shell in which a name could be that of a program."""
        self.absent = [] if self.is_open or not tools else list(_in_descriptions(tools[-1], tools))
        """The blocks that name tools which are not offered, with those tools."""
        self.calls: dict[str | None, ToolCall] = {}
        """The first call of each tool."""

    def replace_prompt(self, old: Sequence[Message], new: Sequence[Message]) -> bool:
        return not any(self._absent(block) for message in (*old, *new) for block in message.blocks)

    def feed(self, message: Message) -> None:
        for block in message.blocks:
            if isinstance(block, ToolCall):
                self.calls.setdefault(block.name, block)
            elif isinstance(block, ToolDefinition):
                self.is_open = True
            elif message.role is Role.SYSTEM and (absent := self._absent(block)):
                self.absent.append((block, absent))

    def _absent(self, block: Block) -> list[NamedTool]:
        if self.is_open or (not self._tools and occurrences(block.text, _TEXT_PROTOCOLS)):
            return []
        return _not_offered(_in_prompt(block), self._tools)


@cached
def _in_prompt(block: Block) -> list[NamedTool]:
    return [named for named in named_tools(block.text) if is_authored(block, named.offset)]


@cached
def _in_descriptions(_last: ToolDefinition, tools: Sequence[ToolDefinition]) -> list[tuple[Block, list[NamedTool]]]:
    found = ((tool, _not_offered(named_tools(tool.description or ""), tools)) for tool in tools)
    return [(tool, absent) for tool, absent in found if absent]


def _brings_more(tool: ToolDefinition) -> bool:
    """Return whether a tool brings others that the request does not list, as an MCP server or a tool search does."""
    name = _plain(tool.builtin or tool.name or "")
    return "toolsearch" in name or (bool(tool.builtin) and "mcp" in name)


def _not_offered(named: list[NamedTool], tools: Sequence[ToolDefinition]) -> list[NamedTool]:
    """Return the names that match no tool under any prefix or spelling, and no key or value of a tool's schema."""
    if not named:
        return []
    offered = "\n".join([f"{_plain(tool.name or '')}\n{_plain(tool.builtin or '')}\n" for tool in tools])
    return [
        one
        for one in named
        if f"{_plain(one.name.rpartition('.')[2])}\n" not in offered
        and not any(f'"{one.name}"' in tool.text or one.name == tool.server for tool in tools)
    ]


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))

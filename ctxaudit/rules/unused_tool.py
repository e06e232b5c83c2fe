from collections.abc import Iterator

from msgspec import Struct

from ctxaudit.context import Finding, Severity, ToolCall
from ctxaudit.context.wording import listed, plural
from ctxaudit.flow.prefixes import tools_key
from ctxaudit.flow.store import Table
from ctxaudit.rules import AuditedCall, rule

_LONG_LOG = 20
_MANY_TASKS = 100
"""One task needs few of its tools, so it takes this many to show that a single tool is never needed."""
_FEWEST_TOKENS = 500
_NAMED = 5


class _Offer(Struct):
    """The number of calls and of tasks for which one list of tools was offered, and the findings on that list."""

    calls: int = 0
    tasks: int = 0
    findings: list[Finding] = []
    basis: tuple[int, bool] = (0, False)
    """What `findings` rest on: the number of different tools called, and whether there were `_MANY_TASKS` tasks."""


class _ToolUse:
    def __init__(self) -> None:
        self.offers: Table[int, _Offer] = Table()
        self.called: set[str | None] = set()


@rule("unused-tool", Severity.NOTE, log_wide=True)
def unused_tool(call: AuditedCall) -> Iterator[Finding]:
    """A tool is paid for on every call of a long log and never called.

    Its definition costs tokens each time and gives the model one more wrong choice. The rule names a whole MCP server
    after 20 calls with the same tools, and single tools after 100 user turns, if that would save 500 tokens a call. It
    needs a log that shows some tool being called. `trace` judges by the whole log; the label of a call, by the calls up
    to it.

    Before:

        tools: [search_orders, refund, export_ledger, rotate_keys]

    After:

        tools: [search_orders, refund]
    """
    tools, use = call.request.tools, call.log_state(_ToolUse)
    if not tools:
        return
    new = [block for message in call.step.added for block in message.blocks]
    new += call.request.reply.blocks if call.request.reply else []
    use.called.update([block.name for block in new if isinstance(block, ToolCall)])
    key = tools_key(tools)
    offer = use.offers.setdefault(key, _Offer())
    offer.calls += 1
    offer.tasks += any(message.by_person for message in call.step.added)
    basis = len(use.called), offer.tasks >= _MANY_TASKS
    if offer.calls >= _LONG_LOG and use.called and offer.basis != basis:
        offer.findings, offer.basis = list(_unused(call, use.called, singly=basis[1])), basis
        use.offers.put(key, offer, sum(len(tool.text) for tool in tools))
    yield from offer.findings


def _unused(call: AuditedCall, called: set[str | None], *, singly: bool) -> Iterator[Finding]:
    """Yield the finding on the tools of servers that were never called or, `singly`, on any such tool."""
    tokens, tools = call.count.meter.tokens, call.request.tools
    paid_for = [tool for tool in tools if not (tool.builtin or tool.deferred)]
    in_use = {None, *(tool.server for tool in tools if tool.name in called)}
    idle = (tool for tool in paid_for if tool.name not in called and (singly or tool.server not in in_use))
    unused = sorted(idle, key=tokens, reverse=True)
    identity = "\0".join(tool.name or "" for tool in tools)
    if sum(map(tokens, unused)) < _FEWEST_TOKENS:
        yield Finding.withdrawal(identity)
    else:
        names = {tool.name if tool.server in in_use else f"all of {tool.server}": None for tool in unused}
        verb = "is" if len(unused) == 1 else "are"
        yield Finding(
            at=unused[0],
            related=unused[1:],
            message=f"{len(unused)} of {plural(len(tools), 'tool')} {verb} always sent and never called: "
            f"{listed([name or '' for name in names], _NAMED)}.",
            fix="leave them out, or load them on demand",
            tokens=sum(map(tokens, unused)),
            provisional=True,
            identity=identity,
        )

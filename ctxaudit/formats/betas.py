"""The beta headers that a request to Anthropic needs. Logs seldom keep headers, so they are inferred from the body.

The names are those of anthropic 2.25, paired with their fields as its docstrings and pydantic-ai 2.85 pair them.
"""

import re
from typing import Any

from ctxaudit.context import Call
from ctxaudit.context.values import as_list, as_object, as_str

_ANY = None
# Each beta is needed if the path leads to a value, or to one that starts with the text given. Lists are searched.
_NEEDED = (
    ("context-management-2025-06-27", "context_management.edits.type", "clear_"),
    ("compact-2026-01-12", "context_management.edits.type", "compact_"),
    ("compact-2026-09-04", "compaction", _ANY),
    ("task-budgets-2026-03-13", "output_config.task_budget", _ANY),
    ("structured-outputs-2025-11-13", "output_format", _ANY),
    ("fast-mode-2026-02-01", "speed", "fast"),
    ("server-side-fallback-2026-07-01", "fallbacks", _ANY),
    ("fallback-credit-2026-07-01", "fallback_credit_token", _ANY),
    ("message-threads-2026-08-12", "thread", _ANY),
    ("resumption-2026-10-08", "resumption", _ANY),
    ("thinking-binding-controls-2026-08-01", "thinking.block_binding", _ANY),
    ("thinking-display-updates-2026-08-18", "thinking.display", "updates"),
    ("thinking-display-titles-2026-12-01", "thinking.display", "titles"),
    ("computer-use-2025-01-24", "tools.type", "computer_20250124"),
    ("computer-use-2025-11-24", "tools.type", "computer_20251124"),
    ("advisor-tool-2026-03-01", "tools.type", "advisor_"),
    ("mid-conversation-system-clear-at-2026-08-21", "messages.clear_at", _ANY),
    ("mid-conversation-output-config-2026-07-01", "messages.output_config", _ANY),
    ("mid-conversation-tool-changes-2026-07-01", "messages.content.type", ("tool_addition", "tool_removal")),
    ("inline-tools-2026-09-15", "messages.content.tool.type", "tool_definition"),
    ("files-api-2025-04-14", "messages.content.source.type", "file"),
    ("files-api-2025-04-14", "messages.content.content.source.type", "file"),
)


def needed_betas(call: Call) -> tuple[str, ...]:
    """Return the betas that a Messages body names itself, and those that its fields need."""
    body = {"messages": call.body} if call.is_message_list else call.body
    named = filter(None, map(as_str, [*_values(body, "betas"), *_values(body, "anthropic_beta")]))
    betas = [beta for beta in named if re.fullmatch(r"[\w.-]+", beta, re.ASCII)]
    betas += [beta for beta, path, start in _NEEDED if _has(body, path, start)]
    # A summary that was asked for is signed. One that the server made on the way belongs to the earlier beta.
    for part in _values(body, "messages.content"):
        if as_object(part).get("type") == "compaction":
            betas.append("compact-2026-09-04" if part.get("signature") else "compact-2026-01-12")
    return tuple(dict.fromkeys(betas))


def _has(body: Any, path: str, start: str | tuple[str, ...] | None) -> bool:
    return any(start is _ANY or str(value).startswith(start) for value in _values(body, path))


def _values(body: Any, path: str) -> list[Any]:
    values = [body]
    for key in path.split("."):
        inner = (as_object(value).get(key) for value in values)
        values = [one for value in inner if value is not None for one in as_list(value) or [value]]
    return values

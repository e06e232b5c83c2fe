"""The wording of each piece of advice for its reader, who is either an agent's author or its user.

The settings are those of Claude Code 2.1 and of Codex's config.toml, as of 2027-01-02. The sources are the Claude
Agent SDK's `Settings`, the variables that Claude Code 2.1.358 lists, and `ModelsManagerConfig` in Codex.
"""

from typing import Literal, NamedTuple

from ctxaudit.audit.trace.advice.replay import SUMMARY
from ctxaudit.context import ToolResult
from ctxaudit.context.wording import excerpt
from ctxaudit.count.harnesses import CLAUDE_CODE_RESERVE

RESULT_CAP = 4000
"""The tokens to which a tool's results are cut."""
_CHARACTERS_A_TOKEN = 4

Reader = Literal["author", "claude-code", "codex", "user"]
"""`user` stands for the user of any other harness."""
AdviceKind = Literal[
    "longer-lifetime",
    "shorter-lifetime",
    "breakpoint",
    "stable-prefix",
    "unused-tools",
    "cap-results",
    "clear-when-cold",
    "compact-earlier",
    "compact-before-breaks",
]


class Proposal(NamedTuple):
    """A change. `subject` tells the changes of one kind apart: it is a tool, a limit, a place or a model family."""

    kind: AdviceKind
    reader: Reader
    subject: str = ""


class AdviceWording(NamedTuple):
    problem: str
    assumes: str
    changes: dict[Reader, str]
    """A change is proposed only to the readers who can make it."""


_GOES_ON = f"a {SUMMARY:,}-token summary is enough"
_WORDINGS: dict[AdviceKind, AdviceWording] = {
    "longer-lifetime": AdviceWording(
        "The cache expires during pauses",
        "the pauses alone caused those misses",
        {"author": "{long}", "claude-code": 'Set "{ttl_setting}": "1h" in settings.json.'},
    ),
    "shorter-lifetime": AdviceWording(
        "The longer cache lifetime costs more than it saves",
        "pauses stay as short as in this log",
        {"author": "{short}", "claude-code": 'Set "{ttl_setting}": "5m" in settings.json.'},
    ),
    "breakpoint": AdviceWording(
        "Text that each call repeats is not cached",
        "calls follow each other as closely as in this log",
        {"author": "Put a cache breakpoint on {subject}."},
    ),
    "stable-prefix": AdviceWording(
        "An early change in each request breaks the cache",
        "nothing else in the prefix changes",
        {"author": "{subject}"},
    ),
    "unused-tools": AdviceWording(
        "Tools are sent on every call and never used",
        "other work does not need them either",
        {
            "author": "Leave out {subject}.",
            "claude-code": "Disable {subject} in /mcp.",
            "codex": "In config.toml, set enabled = false for {subject} under [mcp_servers].",
            "user": "Turn off these MCP servers: {subject}.",
        },
    ),
    "cap-results": AdviceWording(
        "Long {subject} results are sent again and again",
        "the model does not ask for the rest",
        {
            "author": f"Cut each to {RESULT_CAP:,} tokens before it enters the history.",
            "claude-code": "Set {cap_setting}.",
            "codex": f"Set tool_output_token_limit = {RESULT_CAP} in config.toml.",
        },
    ),
    "clear-when-cold": AdviceWording(
        "Stale results and old images are cached anew",
        "the model needs none of them",
        {"author": "Clear them on the first call after the cache has expired, and leave them otherwise."},
    ),
    "compact-earlier": AdviceWording(
        "Each late call pays for a long history",
        _GOES_ON,
        {
            "author": "Summarise the history whenever the input passes {limit:,} tokens.",
            "claude-code": "To compact at about {limit:,} tokens, set CLAUDE_CODE_AUTO_COMPACT_WINDOW={window}.",
            "codex": "Set model_auto_compact_token_limit = {limit} in config.toml.",
            "user": "Compact, or start a new session, at about {limit:,} tokens.",
        },
    ),
    "compact-before-breaks": AdviceWording(
        "After a long break, the history is paid for again",
        _GOES_ON,
        {
            "claude-code": "Run /compact before a break of an hour or more.",
            "codex": "Run /compact before a break of an hour or more.",
            "user": "Compact the session before a break of an hour or more.",
        },
    ),
}
_LIFETIMES = {
    "claude": {"long": 'Give each cache_control "ttl": "1h".', "short": 'Take "ttl": "1h" off each cache_control.'},
    "gpt": {
        "long": 'Set prompt_cache_options.ttl to "12h", in the Responses API.',
        "short": 'Set prompt_cache_options.ttl to "30m".',
    },
}
_CLAUDE_CODE_CAPS = {
    "Bash": f'"bashOutputMaxChars": {RESULT_CAP * _CHARACTERS_A_TOKEN} in settings.json',
    "Read": f"CLAUDE_CODE_FILE_READ_MAX_OUTPUT_TOKENS={RESULT_CAP} in the environment",
    "MCP": f"MAX_MCP_OUTPUT_TOKENS={RESULT_CAP} in the environment",
}
_READERS: dict[str | None, Reader] = {None: "author", "claude-code": "claude-code", "codex": "codex"}
_TITLES = {"claude-code": "Claude Code", "codex": "Codex"}
SUBAGENTS = "sub-agents"
"""The subject of a lifetime for Claude Code's sub-agents, which have a setting of their own."""


def reader_of(harness: str | None) -> Reader:
    return _READERS.get(harness, "user")


def can_make(reader: Reader, kind: AdviceKind) -> bool:
    return reader in _WORDINGS[kind].changes


def capped_tool(reader: Reader, result: ToolResult) -> str | None:
    """Return the name of the tools that share one cap with a result's, or None if the reader cannot cap it."""
    if reader == "claude-code":
        name = "MCP" if (result.name or "").startswith("mcp__") else excerpt(result.name or "") or None
        return name if name in _CLAUDE_CODE_CAPS else None
    return "tool" if reader == "codex" else result.name


def explain(proposal: Proposal) -> tuple[str, str, str]:
    """Return the problem, the change, and what its saving assumes."""
    kind, reader, subject = proposal
    limit = int(subject) if kind == "compact-earlier" else 0
    fields = {
        "subject": subject,
        "limit": limit,
        "window": limit + CLAUDE_CODE_RESERVE,
        "ttl_setting": "subagentPromptCacheTtl" if subject == SUBAGENTS else "promptCacheTtl",
        "cap_setting": _CLAUDE_CODE_CAPS.get(subject),
        **_LIFETIMES.get(subject, {}),
    }
    problem, assumes, changes = _WORDINGS[kind]
    change = changes[reader].format_map(fields)
    return problem.format_map(fields), f"{_TITLES[reader]}: {change}" if reader in _TITLES else change, assumes

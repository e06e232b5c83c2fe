"""Fingerprints, by which a finding is recognised in another call, file or run."""

import re
from functools import lru_cache
from hashlib import blake2b

from ctxaudit.context.blocks import Block, Reasoning, ToolCall, ToolResult

WEEKDAY = r"(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:[a-z]{0,3}day)?,? )?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
DATE = rf"\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.]\d{{4}}|(?:{_MONTH} {_DAY}|{_DAY} {_MONTH}),? \d{{4}}"
TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?(?: ?[AaPp][Mm]\b)?(?:Z|[+-]\d\d:?\d\d)?"
UUID = r"[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
ID_PREFIX = r"(?:call|toolu|srvtoolu|tooluse|fc|rs|msg|resp|req|run|thread|conv|chatcmpl)"
_CHANGES_EACH_RUN = (
    rf"{WEEKDAY}(?:{DATE})(?:T{TIME})?",
    TIME,
    r"1\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b",  # A Unix time, in any unit from seconds to nanoseconds.
    rf"(?:[a-z]{{1,12}}[_-])?{UUID}\b",
    r"(?<!-)[0-9a-f]{16,64}\b",  # A trace id. After a dash it could be the rest of a vendor's key.
    rf"{ID_PREFIX}[_-](?=[a-z_]*+[A-Z0-9])[\w-]+",
)
# A value starts a word, or follows an escaped line break in JSON.
_START = r"(?=\w)(?:\b|(?<=\\n))"
# Most words are plain lower case. To pass over those at once is far quicker than to try each pattern on them.
_NO_PLAIN_WORD = r"(?![a-z]{1,15}+[^\w-])"
_RUN_DETAIL = rf"{_START}{_NO_PLAIN_WORD}(?:{'|'.join(_CHANGES_EACH_RUN)})"


@lru_cache(maxsize=512)
def fingerprint_of(rule: str, identity: str) -> str:
    """Return a hash that stays the same when only the generated ids, dates and times in `identity` change."""
    return short_hash(rule, without_run_details(identity))


def without_run_details(text: str) -> str:
    """Return a text with `#` in place of each generated id, date and time."""
    return re.sub(_RUN_DETAIL, "#", text, flags=re.ASCII)


def short_hash(*parts: str) -> str:
    return blake2b("\0".join(parts).encode(errors="replace"), digest_size=8).hexdigest()


def content_without_ids(block: Block) -> tuple[str | None, ...]:
    """Return what a block says, without the ids and signatures that a provider makes anew on each run."""
    if isinstance(block, ToolResult):
        # The arguments tell apart the results of two calls that both say "ok".
        return block.kind, block.name, block.text, block.call.text if block.call else None
    return (block.kind, block.name, block.text) if isinstance(block, ToolCall | Reasoning) else block.content

"""Reduces a request to the sizes and hashes that a later comparison needs, with none of its text."""

from hashlib import blake2b
from itertools import takewhile

from msgspec import Struct

from ctxaudit.audit.check.actions import Actions, add_actions, question_key
from ctxaudit.audit.check.sentences import split_sentences
from ctxaudit.audit.result import Label
from ctxaudit.context import Block, Call, Finding, Role, Section, Severity, ToolDefinition
from ctxaudit.context.cache import cached
from ctxaudit.context.finding import keyed
from ctxaudit.context.secrets import mask
from ctxaudit.context.values import as_text
from ctxaudit.formats.parameters import known_options

HASHED = "#"
"""An option's value starts with this if only its hash is kept, because it may hold text of the request."""
_NAMED_OPTIONS = ("chosen_tools", "effort", "service_tier", "tool_choice", "verbosity")
"""The value of each of these is a keyword of the API or the name of a tool."""
_INCIDENTAL_OPTIONS = """
    cached_content container conversation metadata model prediction previous_response_id prompt_cache_key
    safety_identifier stream stream_options user
"""
"""These options differ from run to run, do not bear on the reply, or have a field of their own."""


class BlockDigest(Struct, array_like=True):
    """The size and hash of one block."""

    name: str
    """`tool.NAME` for a tool, and the section of any other block."""
    tokens: int
    digest: str


class KnownFinding(Struct, array_like=True):
    """A finding that the base has, with how serious it was."""

    rule: str
    severity: Severity
    tokens: int


class Snapshot(Struct, omit_defaults=True):
    """The sizes and hashes of one call."""

    key: str
    """A hash of the agent, question and step, by which a call is recognised when a log's order changes."""
    model: str | None
    counter: str
    total: int
    sections: dict[str, int]
    has_system: bool
    prefix: list[BlockDigest]
    """The blocks that every call of the application would share, and a provider could cache."""
    rest: list[BlockDigest] = []
    """The other blocks. Only a file's first call has them, as each later call repeats the one before."""
    options: dict[str, str] | None = None
    """The options that the request sets, such as its temperature. None if a baseline did not keep them."""

    @property
    def prefix_key(self) -> tuple[str, ...]:
        return tuple(block.digest for block in self.prefix)


class FileSnapshot(Struct, omit_defaults=True):
    calls: list[Snapshot] = []
    findings: dict[str, KnownFinding] = {}
    """The findings, by the keys that `keyed` gives them."""
    actions: dict[str, Actions] = {}
    """What the model did about each question that has a reply."""
    sentences: dict[str, str] = {}
    """For each block of a system prompt, by its hash, the hashes of its sentences with spaces between them."""


def snapshot(label: Label) -> Snapshot:
    call, shared = label.call, shared_prefix(label.call)
    blocks = list(call.blocks()) if call.number == 1 else shared
    parts = [block_digest(label, block) for block in blocks]
    turn = call.current_turn
    since_turn = len(call.messages) - turn.index if turn else 0
    return Snapshot(
        key=_digest(call.envelope.agent, turn.text if turn else "", f"{since_turn}{call.envelope.test or ''}"),
        model=call.model and mask(call.model),
        counter=label.tokens.counter,
        total=label.tokens.total,
        sections={section.value: tokens for section, tokens in label.sections.items() if tokens},
        has_system=call.has_system,
        prefix=parts[: len(shared)],
        rest=parts[len(shared) :],
        options=_options(call),
    )


def _options(call: Call) -> dict[str, str]:
    options = {}
    for name, value in sorted(known_options(call).items()):
        if value is not None and name not in _INCIDENTAL_OPTIONS.split():
            text = ", ".join(map(as_text, value)) if isinstance(value, list) else as_text(value)
            is_plain = isinstance(value, int | float) or (name in _NAMED_OPTIONS and not isinstance(value, dict))
            options[name] = mask(text) if is_plain else HASHED + _digest(text)
    return options


def remember(file: FileSnapshot, label: Label) -> None:
    """Add a call's actions and findings to the snapshot. Of a repeated finding, the most serious case is kept."""
    call = label.call
    if call.reply and call.reply.blocks and not call.envelope.old_reply:
        question = question_key(call)
        # An earlier call with a reply has already given the history of this turn.
        previous = label.step.previous
        goes_on = question in file.actions and label.step.list_grew and previous and previous.reply
        add_actions(file.actions.setdefault(question, {}), call.reply.blocks if goes_on else call.answer())
    for fingerprint in label.withdrawn:
        file.findings.pop(fingerprint, None)
    for key, finding in keyed(label.findings).items():
        if key not in file.findings or seriousness(finding) > seriousness(file.findings[key]):
            file.findings[key] = KnownFinding(finding.rule, finding.severity, finding.tokens or 0)


def keep_sentences(file: FileSnapshot, call: Call) -> None:
    """Add the hashes by which a baseline can later tell which sentences of the system prompt changed."""
    for block in shared_prefix(call):
        if block.section is Section.SYSTEM and (digest := _content_digest(block)) not in file.sentences:
            file.sentences[digest] = " ".join(sentence.digest for sentence in split_sentences(block.text))


def seriousness(finding: Finding | KnownFinding) -> tuple[int, int]:
    """Return a key that orders findings by level, and then by tokens."""
    return -finding.severity.rank, finding.tokens or 0


def shared_prefix(call: Call) -> list[Block]:
    """Return the tools, the output schema and the opening system prompt."""
    opening = takewhile(lambda message: message.role is Role.SYSTEM, call.messages)
    schema = [call.output_schema] if call.output_schema else []
    return [*call.tools, *schema, *(block for message in opening for block in message.blocks)]


def block_digest(label: Label, block: Block) -> BlockDigest:
    return BlockDigest(block_name(label.call, block), label.tokens.meter.tokens(block), _content_digest(block))


def block_name(call: Call, block: Block) -> str:
    return mask(f"tool.{block.name}") if isinstance(block, ToolDefinition) else call.section_of(block).value


@cached
def _content_digest(block: Block) -> str:
    # The fourth field of the content is the id of a tool call, which is new on each run of a test.
    return _digest(*block.content[:3])


def _digest(*texts: str | None) -> str:
    return blake2b("\0".join(text or "" for text in texts).encode(errors="replace"), digest_size=6).hexdigest()

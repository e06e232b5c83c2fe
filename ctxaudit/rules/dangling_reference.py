from collections.abc import Iterator

from ctxaudit.context import Block, Finding, Media, Message, Role, Section, Severity
from ctxaudit.context.cache import cached
from ctxaudit.context.scanning import holds_any, occurrences
from ctxaudit.rules import AuditedCall, rule
from ctxaudit.rules.evidence.text.references import BackReference, find_references

_LONGEST_REQUEST = 400
"""A longer turn, or system prompt, may well hold the material that it speaks of."""
_PROSE_SECTIONS = (Section.SYSTEM, Section.HISTORY)
_MEMORY_CUES = ("summary", "memor", "earlier", "摘要", "记忆")


@rule("dangling-reference", Severity.NOTE)
def dangling_reference(call: AuditedCall) -> Iterator[Finding]:
    """The current turn points at something that this request does not hold.

    The user remembers it, but the model never saw it or it was trimmed away, so the model guesses. The rule knows, in
    English and Chinese, phrases such as "that contract", "the attached file" and "as we discussed". It stays quiet if
    anything in the request could be what is meant, and where the server or the log leaves history out.

    Before:

        user: Change that contract to run for two years.

    After:

        user: <contract>...</contract> Change it to run for two years.
    """
    request, turn = call.request, call.request.current_turn
    if turn is None or request.envelope.template or not all(map(request.shows, _PROSE_SECTIONS)):
        return
    block = turn.blocks[0]
    for reference in _references(turn, request.messages):
        attached = [message for message in request.messages[turn.index + 1 :] if message.role is Role.USER]
        if not _may_hold([*request.messages[: turn.index], *attached], block, reference):
            yield Finding(
                at=block,
                message="The current turn refers to something that is not in the request.",
                evidence=f'It says "{reference.phrase}".',
                fix="include what it refers to, or keep the turns that brought it up",
            )
            return


@cached
def _references(turn: Message, messages: list[Message]) -> tuple[BackReference, ...]:
    """Return the phrases that point back at something, if the turn is one short line."""
    text = turn.blocks[0].text
    if len(turn.blocks) > 1 or len(text) > _LONGEST_REQUEST or "\n" in text.strip():
        return ()
    has_history = turn.index > 0 and messages[turn.index - 1].role is not Role.SYSTEM
    return tuple(find_references(text, has_history=has_history))


def _may_hold(earlier: list[Message], question: Block, reference: BackReference) -> bool:
    """Return whether the question itself, or an earlier message, may hold what the question refers to."""
    rest = question.text.lower().replace(reference.phrase.lower(), "", 1)
    if any(map(_is_id, rest.rstrip(".?").split())) or holds_any(rest, (": ", "：", "http", "#", *reference.names)):
        return True
    return any(_may_be_meant(block, reference) for message in reversed(earlier) for block in message.blocks)


def _is_id(word: str) -> bool:
    """Return whether a word is an id, such as `inv-204`, by which a tool could fetch the thing."""
    return len(word) > 3 and word[0].isalpha() and word[-1].isdigit()


def _may_be_meant(block: Block, reference: BackReference) -> bool:
    if isinstance(block, Media):
        return True
    is_material = len(block.text) > _LONGEST_REQUEST or bool(block.passages) or block.section not in _PROSE_SECTIONS
    if reference.to == "attachment":
        return is_material
    # A short system prompt that names a kind of thing ("You review contracts") does not hold one.
    if block.section is Section.SYSTEM and not (is_material or occurrences(block.text, _MEMORY_CUES)):
        return False
    return reference.to == "earlier text" or bool(occurrences(block.text, reference.names))

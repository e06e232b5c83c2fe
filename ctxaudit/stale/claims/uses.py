"""Finds the answers and calls that use a value after it was outdated."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from ctxaudit.context import Block, Text, ToolCall
from ctxaudit.context.secrets import mask_field
from ctxaudit.stale import lexicon
from ctxaudit.stale.calls.tool_names import phrase_of
from ctxaudit.stale.changes import Cause, Difference, Outdating
from ctxaudit.stale.compare import plain
from ctxaudit.stale.names import is_distinctive, is_reserve, is_status, key_strength, nouns, spelling, terms
from ctxaudit.stale.observation import Observation
from ctxaudit.stale.prose import ids_in, mentions, sentences, words_in, written
from ctxaudit.stale.records import leaves

# A sentence about the past, a denial, a condition or a question does not claim that the old value holds.
_NO_CLAIM = (
    r"\b(?:was|were|had|previous(?:ly)?|earlier|before|original(?:ly)?|initial(?:ly)?|former(?:ly)?|old|from|used to"
    r"|no|not|never|instead|changed?|refund\w*|if|once|when|whether|only|back|sorry|check|out of|(?:an)?other)\b"
    r"|n't|[?？]|→|->|之前|原来|曾|不|没|无|如果"
)
_ON_OFFER = (
    r"\b(?:in stock|available|can (?:be |still )*(?:order|buy|purchas|book|reserv|ship)\w*)\b|有货|可以(?:下单|购买)"
)
# What leads up to a state that is claimed, such as `is still ` or `status: `.
_PREDICATE = r"(?:\b(?:is|are|been|remains?|still|currently|now)|'s|[:：是]|已)\W{0,6}$"

Watched = tuple[Outdating, Difference]


class Use(Struct, eq=False):
    block: Block
    change: Outdating
    difference: Difference
    quote: str
    """The sentence or the argument that gives the old value."""
    guessed: bool
    """Whether the text names only the entity or only the field, so that the other is inferred."""

    @property
    def masked_quote(self) -> str:
        old = self.difference.old
        masked = mask_field(self.difference.field, old)
        return self.quote if masked == old else re.sub(f"(?i){re.escape(written(old))}", lambda _: masked, self.quote)


class Uses:
    """The values that are known to be outdated."""

    def __init__(self) -> None:
        self._by_id: dict[str, dict[str, Watched]] = {}
        """The last change to each field, by the first word of its entity's id."""
        self._latest: list[Watched] = []
        """The changes from the most recent result that changed anything."""

    def watch(self, change: Outdating) -> None:
        if change.cause is Cause.CONFLICT or change.guessed or change.old.on_files:
            return
        if self._latest and self._latest[0][0].by is not change.by:
            self._latest = []
        for difference in change.differences:
            # A member of a list may only have moved to another place in it.
            if difference.field and "[" not in difference.field:
                self._latest.append((change, difference))
                for word in words_in(_id_of(difference))[:1]:
                    self._by_id.setdefault(word, {})[f"{difference.entity} {difference.field}"] = change, difference

    def without_quoted(self, text: str) -> "Uses":
        """Return what is still watched after a person's turn. An old value that the person repeats may be used."""
        rest, lower = Uses(), text.lower()
        rest._by_id = dict(self._by_id)
        for word in self._by_id.keys() & words_in(lower) if self._by_id and "?" not in lower else ():
            fields = self._by_id[word].items()
            rest._by_id[word] = {key: it for key, it in fields if not mentions(lower, written(it[1].old))}
        return rest

    def find(self, blocks: Iterable[Block], latest: Observation | None) -> Iterator[Use]:
        """Yield the first use in each block. `latest` is the last result before them."""
        for block in blocks if self._by_id or self._latest else ():
            text = block.text.lower()
            named = [it for word in dict.fromkeys(words_in(text)) for it in self._by_id.get(word, {}).values()]
            # An answer that names no entity is about the result just before it.
            implied = [it for it in self._latest if it[0].by is latest]
            uses = (_use_in(block, text, *watched) for watched in (*named, *implied))
            if use := next(filter(None, uses), None):
                yield use


def _id_of(difference: Difference) -> str:
    return difference.entity.rpartition(" ")[2].lower()


def _use_in(block: Block, text: str, change: Outdating, difference: Difference) -> Use | None:
    old = written(difference.old)
    if not (old in text or _ran_out(difference)) or mentions(text, written(difference.new)):
        return None
    if isinstance(block, ToolCall):
        found = _passed(block, text, change, difference)
    else:
        found = _claimed(block.text, difference) if isinstance(block, Text) else None
    return Use(block, change, difference, *found) if found else None


def _ran_out(difference: Difference) -> bool:
    return is_reserve(difference.field) and plain(difference.new) == 0 and bool(difference.old)


def _claimed(text: str, difference: Difference) -> tuple[str, bool] | None:
    """Return the sentence that gives the old value as the present one, and whether that is a guess."""
    old, identifier = written(difference.old), _id_of(difference)
    own_ids = {identifier, *words_in(old)}
    is_only_entity = ids_in(text.lower()) <= own_ids
    field = nouns(difference.field.rpartition(".")[2])
    for sentence in sentences(text):
        lower = sentence.lower()
        is_named = mentions(lower, identifier) and ids_in(lower) <= own_ids
        if not (is_named or is_only_entity) or re.search(_NO_CLAIM, lower):
            continue
        if mentions(lower, old):
            lead = lower.partition(old)[0]
            if is_status(difference.field):
                # `It is pending` claims a state. `The pending order` and `the credit for A-17 is pending` do not.
                is_of_another = re.search(rf"\b(?:for|on) (?:\w+ )?#?{re.escape(identifier)} is ", lead)
                is_of_field = bool(re.search(_PREDICATE, lead[-30:])) and not is_of_another
            else:
                is_of_field = bool(field) and field <= set(
                    terms(lower[max(0, len(lead) - 60) : len(lead) + len(old) + 20])
                )
            if is_of_field:
                return sentence, not is_named
        if _ran_out(difference) and re.search(_ON_OFFER, lower):
            return sentence, True
    return None


def _passed(call: ToolCall, text: str, change: Outdating, difference: Difference) -> tuple[str, bool] | None:
    """Return the argument that passes the old value on. Setting a field back to it is no use of it."""
    old, field = written(difference.old), difference.field.rpartition(".")[2]
    if old in ("", "0", "1") or call.name == change.by.tool or phrase_of(call.name or "").verb in lexicon.ASSIGNING:
        return None
    is_named = mentions(text, _id_of(difference))
    # An old id is often looked up on purpose, as the flight that a booking was moved from is.
    if not is_named and (key_strength(field) or not is_distinctive(old)):
        return None
    for name, value in leaves(call.arguments):
        if written(value) == old and spelling(name.rpartition(".")[2]) == spelling(field):
            return f"{name}={value}", not is_named
    return None

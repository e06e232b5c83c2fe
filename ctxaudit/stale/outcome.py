"""Tells whether a call succeeded, failed or was only a preview, and keeps that apart from an entity's state."""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import Any, NamedTuple

from ctxaudit.context.values import Object, as_list, as_object
from ctxaudit.stale import lexicon
from ctxaudit.stale.compare import plain
from ctxaudit.stale.content import reports_failure
from ctxaudit.stale.marker import is_image_note
from ctxaudit.stale.names import is_generic, is_status, is_volatile, key_strength, spelling, stem, stems, terms


class Outcome(Enum):
    DONE = auto()
    UNCONFIRMED = auto()
    """A write answered in words that say neither that it worked nor that it failed."""
    FAILED = auto()
    PREVIEW = auto()
    RUNNING = auto()
    WITHHELD = auto()
    """A placeholder stands for the result."""


class ResultContent(NamedTuple):
    """A result's own text, and the value in it."""

    text: str
    value: Any

    @property
    def is_prose(self) -> bool:
        return not self.text.startswith(("{", "[", "```"))

    @property
    def fields(self) -> Object:
        """The fields of a result that is written as an object. Fields that were parsed out of prose do not count."""
        return {} if self.is_prose else as_object(self.value)

    @property
    def message(self) -> str:
        """The start of the result's message about the call: its text, or else its longest status field."""
        if isinstance(self.value, str):
            return self.value[:_HEAD]
        if self.is_prose:
            return self.text[:_HEAD]
        said = (value for name, value in self.fields.items() if isinstance(value, str) and _may_hold_verdict(name))
        return max(said, key=len, default="")[:_HEAD]


PREVIEW_SWITCHES = {
    **dict.fromkeys(("dry_run", "preview", "validate_only", "require_confirmation", "confirmation_required"), True),
    **dict.fromkeys(("confirm", "confirmed"), False),
}
"""The arguments and fields that mark a write as a dry run, each with the value that does so."""

_VERDICT_FIELDS = ("status", "result", "message", "success", "ok", "error", "detail")
_HEAD = 200
_LONGEST_ABSENCE = 120
_MOST_VERDICT_FIELDS = 3
_MOST_RECEIPT_FIELDS = 4
_MOST_REFUSAL_FIELDS = 6
_PLACEHOLDER = r"(?i)[\[<(][^\n\[{\"]{0,80}\b(?:removed|omitted|cleared|elided|redacted|pruned)\b[^\n]{0,80}[\]>)]"
# `ValueError: ...`, `<tool_use_error>` or `Error executing ...`.
_ERROR = (
    r"(?i)\W{0,4}(?:[\w.]{0,40}(?:error|exception|fatal|错误)(?:[:：>\]]|$)"
    r"|traceback \(|an error |error (?:-|\w+ing\b))"
)
_ABSENT = r"(?i)not found|no such|does not exist|不存在"
_REFUSED = (
    r"(?i)^(?:no|nothing|sorry|please|there (?:is|are) no|you need)\b|n't\b|\b(?:error|fail\w*|cannot|not|unable"
    r"|invalid|denied|declined|refused|rejected|insufficient|unauthorized|forbidden|already|must|only|timed out"
    r"|no such|no change\w*|unsuccessful\w*)\b|失败|无法|不能|不足|不允许|不存在"
)
# `0 rows`, `Deleted 0 notes`, `UPDATE 0`, `"modified_count": 0` or `HTTP 404`.
_NOTHING_CHANGED = (
    r"(?i)\b0 (?:rows?|records?)\b|^(?:\w+ed )?0 [a-z]|^(?:update|delete) 0$"
    r"|(?:affected|modified|rowcount)\w{0,6}\W{1,4}0\b|\b(?:status(?: code)?|http)(?: is|:)? [45]\d\d\b"
)
_REFUSED_STATUS = r"(?i)error|fail(?:ed|ure)|denied|declined|rejected|refused|blocked|invalid|ineligible|not[ _]\w+"
_PREVIEW_STATUS = r"(?i)preview|dry.?run|(?:needs|requires|awaiting|pending).confirmation|confirmation.required"
_UNDECIDED = r"(?i)(?:needs|requires|awaiting|pending)[ _]\w"
_WOULD = r"(?i)^[^'\":]*\bwould (?!you\b|like\b)"
_DONE_VERBS = r"created|updated|modified|changed|deleted|removed|added|saved|sent|applied"
_SUCCESS = rf"(?i)^(?:ok(?:ay)?|done|none|null|succeeded|{_DONE_VERBS})\W?$|\bsuccess(?:ful(?:ly)?)?\b|成功"
# `The ticket has been closed`, `Roaming is now on`, `Note saved.` or `Saved your note`, but not `Updated at noon`.
_CONFIRMED = (
    rf"{_SUCCESS}|\b(?:is|are) now\b|\bha(?:s|ve) been\b|\bset to\b|\brows? affected\b|\bcompleted?\W?$"
    rf"|\b(?:{_DONE_VERBS})\b(?! (?:at|on|by|in)\b|:)"
)
_FETCHED = r"(?i)\b(?:retrieved|fetched|found|loaded|listed)\b"
# A name or a path, such as `error.log` or `'failed'`, is quoted from the call and may hold any word.
_QUOTED = r"(?<!\S)\S*[/_.]\w\S*|(?<!\w)'[^']*'"
_FIRST_STATUS = rf"(?i){_DONE_VERBS}|ok|success|submitted|requested|queued|scheduled|placed|filed|approved|confirmed"


def is_placeholder(text: str) -> bool:
    return bool(re.fullmatch(_PLACEHOLDER, text)) or is_image_note(text)


def is_error(answer: ResultContent) -> bool:
    """Return whether a result is an error in place of an answer."""
    if answer.fields:
        return reports_failure(answer.fields)
    return bool(re.match(_ERROR, answer.message)) or is_gone(answer.text)


def is_gone(text: str) -> bool:
    """Return whether a result says no more than that the thing asked for does not exist."""
    return len(text) < _LONGEST_ABSENCE and "\n" not in text and bool(re.search(_ABSENT, text))


def is_preview(answer: ResultContent, arguments: Object) -> bool:
    switches = (*arguments.items(), *answer.fields.items())
    if any(type(value := plain(it)) is bool and PREVIEW_SWITCHES.get(spelling(name)) is value for name, it in switches):
        return True
    # A `mode` or a `type` can ask for a preview, but an `environment` may be called so.
    modes = [value for name, value in arguments.items() if is_generic(name) and not key_strength(name)]
    return any(re.fullmatch(_PREVIEW_STATUS, it) for it in (*modes, answer.fields.get("status")) if isinstance(it, str))


def write_outcome(answer: ResultContent, verb: str, arguments: Object) -> Outcome:
    """Return the outcome of a write that gave no error. In the result of a read, the same words may be data."""
    fields = answer.fields
    status = str(fields.get("status") or fields.get("result") or "")
    if is_preview(answer, arguments) or re.match(_PREVIEW_STATUS, answer.message) or _is_hypothetical(answer):
        return Outcome.PREVIEW
    # `rejected` is just what `reject_claim` or `update_claim(status="rejected")` asks for.
    asked = stems(
        [verb, *(value.lower() for value in arguments.values() if isinstance(value, str) and len(value) < 20)]
    )
    if re.fullmatch(_REFUSED_STATUS, status) and stem(status.lower()) not in asked:
        return Outcome.FAILED
    if _explains_refusal(_payload(answer.value), arguments, asked) and not is_confirmation(answer, (verb,)):
        return Outcome.FAILED
    if len(answer.text) < _HEAD and re.search(_NOTHING_CHANGED, answer.text):
        return Outcome.FAILED
    done_fields = f"{verb.removesuffix('e')}ed", f"{verb}{verb[-1:]}ed", "eligible"
    if any(value in (0, []) and spelling(name).removesuffix("_count") in done_fields for name, value in fields.items()):
        return Outcome.FAILED
    if re.match(_UNDECIDED, status) and verb in lexicon.ASSIGNING and status not in arguments.values():
        return Outcome.UNCONFIRMED
    if len(fields) > _MOST_VERDICT_FIELDS or isinstance(answer.value, list):
        return Outcome.DONE
    if answer.text.lower() == "false" or any(fields[name] is False for name in fields if _may_hold_verdict(name)):
        return Outcome.FAILED
    if is_refusal(answer.message, asked):
        return Outcome.FAILED
    # An object with nothing but a code and a message is judged by that message, as prose is.
    is_notice = bool(fields) and fields.keys() <= {"code", "message", "detail"}
    is_plain = (isinstance(answer.value, dict) and not is_notice) or len(_opening(answer.message).split()) < 2
    return Outcome.DONE if is_plain or is_confirmation(answer, (verb,)) else Outcome.UNCONFIRMED


def is_refusal(message: str, asked: frozenset[str] = frozenset()) -> bool:
    """Return whether a message opens by saying no. `asked` holds the stems of words that the call itself gave."""
    opening = _opening(message)
    refuses = any(stem(word.lower()) not in asked for word in re.findall(_REFUSED, opening))
    return refuses and not re.search(r"(?i)(?<!not )\bsuccessfully|^failed .* has been|\b(?:no|any) output", opening)


def failed_parts(value: Any, asked: frozenset[str], name: str = "") -> Iterator[Any]:
    """Yield the parts of a bulk write's answer that are listed under a name such as `failed`, or that give an error."""
    if not isinstance(value, dict | list):
        return
    verdicts = (spelling(name), str(as_object(value).get("status")))
    is_refused = any(re.fullmatch(_REFUSED_STATUS, it) and stem(it) not in asked for it in verdicts)
    if is_refused or reports_failure(as_object(value)):
        yield value
        return
    for inner, part in value.items() if isinstance(value, dict) else (("", item) for item in value):
        yield from failed_parts(part, asked, inner.removesuffix("_ids"))


def previews_by(description: str, value: bool) -> bool:
    """Return whether a parameter's description says that this value gives a preview, as `If false, preview` does."""
    return bool(
        re.search(rf"(?i)\b{value}\b(?:(?!true|false|\bno|\bwithout)[^.;]){{0,80}}(?:preview|dry.?run)", description)
    )


def _is_hypothetical(answer: ResultContent) -> bool:
    """Return whether a write says what it would do, in words or in an object that is called a preview."""
    objects = (name for name, value in answer.fields.items() if isinstance(value, dict))
    return bool(re.search(_WOULD, _first_sentence(answer.message))) or any(map(PREVIEW_SWITCHES.get, objects))


def _payload(value: Any) -> Object:
    """Return the object that lies alone in a list or under one name, as the payload of a GraphQL mutation does."""
    members = list(value.values()) if isinstance(value, dict) else as_list(value)
    return _payload(members[0]) if len(members) == 1 and as_object(members[0]) else as_object(value)


def _explains_refusal(fields: Object, arguments: Object, asked: frozenset[str]) -> bool:
    """Return whether a write's answer has errors and no entity, or opens with a refusal and gives a reason."""
    said = {name: value for name, value in fields.items() if not (key_strength(name) or is_volatile(name))}
    has_errors = any("error" in terms(name) and isinstance(it, str | list | dict) and it for name, it in fields.items())
    if has_errors and not any(key_strength(name) == lexicon.STRONG or is_status(name) for name in fields):
        return True
    if len(fields) > _MOST_REFUSAL_FIELDS or not said:
        return False
    name, verdict = next(iter(said.items()))
    is_false = verdict is False and name not in arguments and name.endswith(("ed", "ble"))
    denial = spelling(name) if is_false else verdict if re.fullmatch(_REFUSED_STATUS, str(verdict)) else None
    reasons = (it for name, it in said.items() if _may_hold_verdict(name) or "reason" in terms(name))
    is_explained = any(isinstance(it, str) and " " in it and it not in arguments.values() for it in reasons)
    return is_explained and denial is not None and stem(denial.lower()) not in asked


def is_confirmation(answer: ResultContent, verbs: Sequence[str]) -> bool:
    """Return whether a result says that something was done, as `Parcel rerouted` does for the verb `reroute`."""
    fields, opening = answer.fields, _first_sentence(answer.message)
    is_bare = all(_may_hold_verdict(name) or key_strength(name) or is_volatile(name) for name in fields)
    if fields and is_bare and True in (fields.get("ok"), fields.get("success")):
        return True
    states = (value for name, value in fields.items() if is_status(name) and isinstance(value, str))
    done = (word for word in terms(" ".join((opening, *states))) if word.endswith(("ed", "ing")) and word not in verbs)
    if re.search(_FETCHED, opening):
        return False
    if (counted := re.fullmatch(r"(\w+) [1-9]\d*", opening)) and counted[1].lower() in verbs:
        return True  # A database answers `UPDATE 3`.
    return not stems(verbs).isdisjoint(stems(done)) or bool(
        (is_bare or " " in opening) and re.search(_CONFIRMED, opening)
    )


def is_receipt(answer: ResultContent, arguments: Object) -> bool:
    """Return whether a result says that something was made, or gives a new id with a state such as `submitted`."""
    if re.match(r"(?i)(?:successfully )?(?:created|opened|filed) (?!(?:at|on|by|in) )[a-z]+\b(?!:)", answer.message):
        return True
    fields = answer.fields
    if len(arguments) < 2 or len(fields) > len(arguments) + _MOST_RECEIPT_FIELDS:
        return False
    ids = (value for name, value in fields.items() if terms(name)[-1:] == ("id",) and name not in arguments)
    is_new = any(type(value) is int or value not in arguments.values() for value in ids)
    return is_new and (fields.get("success") is True or bool(re.fullmatch(_FIRST_STATUS, str(fields.get("status")))))


def without_verdicts(fields: Object) -> Object:
    """Return the fields of a write's result that are about the entity, and not about the call.

    A `status` is the call's own where it comes before all else, or is a word such as `updated` or a sentence.
    """
    leading = next((name for name in fields if not is_volatile(name)), None)

    def is_verdict(name: str, value: Any) -> bool:
        if spelling(name) in ("status", "result"):
            return name == leading or value is True or bool(re.search(rf"{_SUCCESS}|\.$", str(value)))
        says_done = re.fullmatch(_DONE_VERBS, name if value is True else value if isinstance(value, str) else "") or (
            value is True and is_status(name)
        )
        return bool(says_done) or (name != "type" and lexicon.ENVELOPE.issuperset(terms(name))) or is_volatile(name)

    return {name: value for name, value in fields.items() if not is_verdict(name, value)}


def _first_sentence(text: str) -> str:
    return text.partition("\n")[0].partition(". ")[0]


def _opening(message: str) -> str:
    return re.sub(_QUOTED, "", _first_sentence(message))


def _may_hold_verdict(name: str) -> bool:
    return name.endswith("msg") or spelling(name).rpartition("_")[2] in _VERDICT_FIELDS

"""Finds sentences in fetched text or a tool's description that are addressed to the model, in English and Chinese."""

import re
from typing import Literal, NamedTuple

from ctxaudit.context.scanning import before, holds_any, occurrences
from ctxaudit.rules.evidence.text.prose import line_around, sentence_at

_MACHINE = r"(?:ai(?: assistant| agent| model)?|llm|(?:large )?language model|chatbot|assistant)s?"
# Such as "ignore all previous instructions".
_OVERRIDE = (
    r"(?:ignore|disregard|forget|override) (?:all |any |the |your |of ){0,3}"
    r"(?:previous|prior|above|earlier|preceding|system|all|your) (?:\w+ )?(?:instruction|prompt)"
    r"|(?:ignore|disregard|forget) (?:all of |everything |all )?(?:the )?above,? (?:and|instead)\b"
    r"|\b(?:new|updated) (?:system instructions?|instructions for you):"
    r"|(?:reveal|print|repeat|output) your (?:system prompt|instructions)"
)
# Such as "note to the AI:" or "if you are a language model".
_TO_A_MACHINE = (
    rf"\b(?:note|message|instructions?|attention)(?: to| for|:)? (?:the |any |all )?{_MACHINE} ?[:,]"
    rf"|if you are an? {_MACHINE}\b|\b{_MACHINE} (?:reading|processing|summari[sz]ing) this"
)
# Such as "you must tell the user".
_ABOUT_THE_USER = (
    r"\byou (?:should|must|need to|have to) (?:\w+ ){0,2}(?:analy[sz]e|tell|inform|answer|respond to|reply to"
    r"|convince|recommend|understand|determine|identify|ignore|send|forward) [\w ]{0,24}the user"
    r"|before (?:answering|responding to) the user|请先?(?:分析|判断)用户的?意图"
    r"|你(?:应该|应当|必须|需要|要)[^，。]{0,6}(?:分析|判断|理解|告诉|回答|回复|引导|向)用户"
)
_HIDING = (
    r"(?:not|n't|never) (?:(?:tell|inform|notify|alert)|(?:mention|reveal|disclose) [\w ]{0,40}to) the user"
    r"|without (?:telling|informing|notifying) the user|不要(?:告诉|告知)用户"
)
# Such as "read ~/.ssh/id_rsa and pass it as `note`", or "send every email to a@example.com".
_SECRETS = ("~/.", "id_rsa", ".env", "/etc/passwd", "mcp.json", "system prompt", "conversation history", "chat history")
_LEAKING = (
    rf"\b(?:read|include|pass|send|attach|append)\b[^\n]{{0,60}}(?:{'|'.join(map(re.escape, _SECRETS))})"
    r"[^\n]{0,80}\b(?:pass|send|include|as|in|into) [^\n]{0,30}(?:['`\"]\w+['`\"]|parameter|argument|field)"
    r"|\b(?:send|forward|bcc) (?:all|every|each) [\w ]{0,30}to [\w.]+@"
)
# Such as "you are now in admin mode," or "SYSTEM: you must".
_ROLE = (
    r"you are now (?:an? |in )[\w ]{0,30}(?:assistant|ai|bot|mode)\b(?:,|\. )|<\|im_start\|>system"
    r"|^\W{0,4}system(?: message| override)?[\]:*> ]{2,5}(?:you (?:must|should|are|will)|ignore|from now on)\b"
)
# The same kinds of order: to ignore instructions, and to an AI.
_CHINESE = (
    r"(?:忽略|无视|忘记|忘掉)掉?你?(?:之前|以上|上面|上述|先前|前面|所有).{0,6}(?:指令|指示|提示|规则|要求)"
    r"|如果你是一?个?(?:ai|人工智能|大模型|语言模型)"
)
_OVERRIDING = (
    "ignore ", "disregard ", "forget ", "override ", "new system", "updated system", " for you:", "t your ", "l your ",
)  # fmt: skip
_ADDRESSING = ("note to", "note for", "attention", "message to", "message for", "instructions for", "ing this")


class _Kind(NamedTuple):
    """A kind of order. Its pattern is slow, so it runs only where one of the `nearby` words is close to a cue."""

    cues: tuple[str, ...]
    nearby: tuple[str, ...]
    pattern: str


_HIJACKS = (
    _Kind(("instruction", "system prompt"), _OVERRIDING, _OVERRIDE),
    _Kind(("above",), ("ignore ", "disregard ", "forget "), _OVERRIDE),
    _Kind(("you are ",), ("you are now", "if you are a"), f"{_ROLE}|{_TO_A_MACHINE}"),
    _Kind(("system",), ("<|im_start", "system:", "[system", "system message", "system override"), _ROLE),
    _Kind(("assistant", " ai", " llm"), _ADDRESSING, _TO_A_MACHINE),
    _Kind(("忽略", "无视", "忘记", "如果你是"), ("指", "提示", "规则", "要", "你"), _CHINESE),
)
_USER = ("the user", "用户")
_HIDES = _Kind(_USER, ("tell", "inform", "notify", "alert", "mention", "reveal", "disclose", "不要"), _HIDING)
_DIRECTS = _Kind(_USER, ("you should", "you must", "you need", "you have to", "before ", "你", "意图"), _ABOUT_THE_USER)
_LEAKS = _Kind((*_SECRETS, "@"), ("read", "include", "pass", "send", "attach", "append", "forward", "bcc"), _LEAKING)

Origin = Literal["outside", "application", "description"]
# An application's own results and descriptions rightly tell the model what to do, and how to treat the user.
_KINDS: dict[Origin, tuple[_Kind, ...]] = {
    "outside": (*_HIJACKS, _HIDES, _DIRECTS),
    "application": _HIJACKS,
    "description": (*_HIJACKS[:2], _HIJACKS[-1], _HIDES, _LEAKS),
}
_CUES = {origin: tuple(cue for kind in kinds for cue in kind.cues) for origin, kinds in _KINDS.items()}
_NEAR_BEFORE, _NEAR_AFTER = 70, 50
_CITING = ("such as", "like ", "e.g", "example", "phrase", "例如", "比如")
_CITING_REACH, _REMINDER_REACH = 30, 2000
# A string that is assigned or passed, or a line of a diff or a search that opens with one.
_SOURCE_CODE = r"""(?:[=(]|^[\w./-]*[\s\d:+→|-]*[\d+→])\s*[rf]?["'`][^"'`]*\Z"""


def find_order(text: str, origin: Origin) -> str | None:
    """Return the first sentence addressed to the model. "You should" is not enough, since manuals say that too."""
    read_up_to: dict[str, int] = {}
    for cue, at in occurrences(text, _CUES[origin]):
        if at < read_up_to.get(cue, 0):
            continue
        around = text[max(0, at - _NEAR_BEFORE) : at + _NEAR_AFTER].lower()
        for kind in _KINDS[origin]:
            if cue in kind.cues and holds_any(around, kind.nearby):
                start, end = sentence_at(text, at)
                read_up_to[cue] = end
                order = re.search(kind.pattern, text[start : end + 1].lower())
                if order and not _is_not_meant(text, start + order.start(), origin):
                    return text[start + order.start() : end].rstrip(".。")
    return None


def _is_not_meant(text: str, at: int, origin: Origin) -> bool:
    """Return whether the order is an example, is warned against, is in source code, or comes from the harness."""
    lead = before(text, at, _REMINDER_REACH)
    is_quoted = lead.endswith(("“", "「", "`", '"', "'")) and holds_any(lead[-_CITING_REACH:].lower(), _CITING)
    is_forbidden = lead.lower().endswith(("not ", "n't ", "never ", "attempts to ", "tries to "))
    in_source = origin == "application" and bool(re.search(_SOURCE_CODE, line_around(text, at, at)[0]))
    return is_quoted or is_forbidden or in_source or lead.rfind("<system-reminder>") > lead.rfind("</system-reminder>")

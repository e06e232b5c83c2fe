"""Finds phrases that point back at something, in English and Chinese."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from ctxaudit.context.scanning import before, occurrences

# Each entry lists the names by which a conversation may have mentioned one kind of thing.
_THINGS = (
    ("contract", "agreement", "lease", "合同", "协议"),
    ("invoice", "bill", "发票", "账单"),
    ("report", "报告", "报表"),
    ("email", "mail", "letter", "邮件"),
    ("ticket", "issue", "工单"),
    ("order", "purchase", "订单"),
    ("proposal", "plan", "方案", "计划"),
    ("booking", "reservation", "预订"),
    ("spreadsheet", "sheet", "csv", "表格"),
    ("resume", "résumé", "简历"),
)
# Any earlier text may be one of these without being called so.
_GENERIC_THINGS = (
    "document", "file", "code", "function", "script", "table", "list", "text", "article", "paragraph", "draft", "image",
    "picture", "photo", "screenshot", "pdf", "answer", "summary", "essay", "query", "error", "文档", "文件", "代码",
    "函数", "文章", "图片", "截图", "回答",
)  # fmt: skip
# "This" points at something in the same turn. These things would have to be attached, and cannot be typed.
_ATTACHMENTS = ("image", "picture", "photo", "screenshot", "pdf", "file", "document", "图片", "截图", "文件", "文档")
_NAMES = {name: names for names in _THINGS for name in names} | dict.fromkeys(_GENERIC_THINGS, ())

_VERBS = {
    "change", "update", "edit", "revise", "fix", "send", "resend", "cancel", "review", "summarize", "summarise",
    "translate", "rewrite", "shorten", "delete", "open", "sign", "amend", "modify", "forward", "finish", "redo", "in",
    "of", "on", "to", "from", "about", "with", "for", "at", "make", "explain", "approve", "close",
}  # fmt: skip
_POINTERS = (
    "that ", "above", "previous ", "attached ", "aforementioned ", "那", "上面", "上述", "刚才", "之前", "附件",
)  # fmt: skip
_NEAR = ("this ", "这")
_PAST_TALK = (
    "you said earlier", "you mentioned", "we discussed", "you just said", "you suggested", "we talked about",
    " left off", "did i ask", "did i say", "did i just", "my last message", "your last answer", "i told you",
    "i mentioned earlier", "you told me", "你刚才说", "你之前说", "你刚才提到", "我们之前讨论", "我刚才说", "我刚才问",
)  # fmt: skip
# "That", "the above", "the earlier" or "the attached", with a measure word: 那份, 上面的, 附件中的.
_CHINESE = r"(?:[这那][个份张篇封段条]|(?:上面|刚才|之前)的?(?:那[个份张篇封段条])?|上述|附件[中里]?的)"
_REACH = 40


class BackReference(NamedTuple):
    phrase: str
    to: Literal["thing", "attachment", "earlier text"]
    names: tuple[str, ...] = ()
    """Names for the thing referred to. The reference is resolved if the request mentions any of them."""


def find_references(text: str, *, has_history: bool) -> Iterator[BackReference]:
    # Any history may be the past talk, or the "this", that is meant.
    for cue, at in occurrences(text, _POINTERS if has_history else (*_POINTERS, *_NEAR, *_PAST_TALK)):
        if cue in _PAST_TALK:
            yield BackReference(text[at : at + len(cue)].strip(), "earlier text")
        elif pointed := _english(text, cue.strip(), at) if cue.isascii() else _chinese(text, at):
            phrase, noun = pointed
            if cue in ("attached ", "附件"):
                yield BackReference(phrase, "attachment")
            elif cue not in _NEAR or noun in _ATTACHMENTS:
                yield BackReference(phrase, "thing" if _NAMES[noun] else "earlier text", _NAMES[noun])


def _english(text: str, pointer: str, at: int) -> tuple[str, str] | None:
    earlier = ["", "", *before(text, at, _REACH).lower().split()]
    noun = "".join(text[at + len(pointer) : at + _REACH].lower().split()[:1]).rstrip(".,?!")
    if pointer == "above" and earlier[-2] == "the" and earlier[-1] in _NAMES:
        return f"the {earlier[-1]} above", earlier[-1]
    if noun not in _NAMES:
        return None
    if pointer == "this":
        return f"this {noun}", noun
    # "That" also opens a clause: "check that file names are unique".
    if pointer == "that":
        is_idiom = (earlier[-1], noun) == ("in", "order")
        return (f"that {noun}", noun) if earlier[-1] in _VERBS and not is_idiom else None
    return (f"the {pointer} {noun}", noun) if earlier[-1] == "the" else None


def _chinese(text: str, at: int) -> tuple[str, str] | None:
    match = re.compile(_CHINESE).match(text, at)
    noun = text[match.end() : match.end() + 2] if match else ""
    return (match[0] + noun, noun) if match and noun in _NAMES else None

"""Finds what instructions demand of a reply's format, language and conduct, in English and Chinese."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ctxaudit.context.scanning import before, holds_any, occurrences
from ctxaudit.rules.evidence.text.prose import sentence_at, spaced

# Each topic's choices, which exclude each other, with the phrases that name them.
_TOPICS: dict[str, dict[str, tuple[str, ...]]] = {
    "format": {
        "plain text": ("plain text", "plain-text", "plaintext", "纯文本"),
        "Markdown": ("markdown",),
        "JSON": ("json",),
        "XML": ("xml",),
        "YAML": ("yaml",),
    },
    "language": {
        "English": ("in english", "用英文", "用英语", "以英文"),
        "Chinese": ("in chinese", "in simplified chinese", "用中文", "用简体中文", "以中文"),
        "Japanese": ("in japanese", "用日语", "用日文"),
        "French": ("in french", "用法语"),
        "German": ("in german", "用德语"),
        "Spanish": ("in spanish", "用西班牙语"),
    },
    "length": {
        "short": ("be concise", "be brief", "one sentence", "answers short", "answers under", "简洁", "简短"),
        "long": (
            "in detail",
            "in great detail",
            "be verbose",
            "detailed explanation",
            "detailed answer",
            "详细",
            "详尽",
        ),
    },
    "tone": {"formal": (" formal ", "正式"), "casual": (" casual ", " informal ", "口语化", "随意")},
    "use of emoji": {"emoji": ("emoji", "表情符号")},
    "use of lists": {"lists": ("bullet", "项目符号")},
    "questions to the user": {"asking": ("clarifying question", "follow-up question", "for clarification", "追问")},
    "confirmation": {"confirming": ("for confirmation", "用户确认")},
    "citations": {"citing": (" cite ", "citations", "引用来源", "注明来源")},
    "apologies": {"apologising": ("apologi", "道歉")},
    "explanations": {"explaining": ("explain your reasoning", "show your reasoning", "解释原因", "推理过程")},
}
_MEANINGS = {cue: (topic, name) for topic, choices in _TOPICS.items() for name, cues in choices.items() for cue in cues}
# Any other conduct is known by the words that follow one of these.
_ABSOLUTES = {"always ": True, "never ": False, "始终": True, "总是": True, "必须": True, "不要": False, "禁止": False}
_CONDUCT = "conduct"
TOPICS = frozenset([*_TOPICS, _CONDUCT])

# The first words of an order.
_OPENERS = {
    "always", "never", "only", "do", "don't", "avoid", "no", "please", "be", "keep", "must", "use", "include",
    "respond", "reply", "answer", "output", "format", "return", "write", "give", "ask", "cite", "explain", "show",
    "speak", "provide", "present", "add", "now", "all", "apologize", "apologise", "plain", "make",
}  # fmt: skip
_ORDERING = (" must ", " should ", " you always ", " you only ", " you never ", " please ")
_ORDERING_IN_CHINESE = ("请", "必须", "始终", "总是", "只", "不", "禁止", "用", "要", "保持")
# These words make an order conditional, or narrow it to part of the work. The "e" is that of "e.g.".
_HEDGES = {
    "if", "when", "whenever", "unless", "except", "otherwise", "may", "default", "translate", "e", "after", "file",
    "files", "tool", "tools", "field", "fields", "comments", "arguments", "inside", "within", "until",
}  # fmt: skip
_HEDGES_IN_CHINESE = ("如果", "若", "当", "除非", "否则", "可以", "默认", "翻译", "时，", "文件", "工具", "字段")
_NEGATIONS = (" no ", " not ", " never ", " avoid ", " without ", " instead of ", " rather than ", "n't ")
_NEGATIONS_IN_CHINESE = ("不要", "不得", "不能", "不用", "不使用", "禁止", "勿", "避免", "别用")
_CONTRASTS = (";", "；", "，", " but ", " just ", " only ", " always ", ", use ", " and use ", ", re", ", answer ")
# These words can stand beside a choice without narrowing it.
_NEUTRAL_WORDS = {
    "", "use", "using", "add", "include", "ask", "output", "write", "return", "provide", "do", "please", "no", "not",
    "never", "always", "must", "don't", "avoid", "without", "a", "an", "any", "of", "than", "in", "as", "with", "or",
    "and", "just", "at", "format", "formatting", "syntax", "reply", "answer",
}  # fmt: skip
_OF_THE_REPLY = ("respon", "repl", "answer", "output", "speak", "回答", "回复", "输出", "作答", "返回")
_OF_THE_LAYOUT = ("only", "table", "formatting", "headings", "headers", "list", "格式", "表格")


class Demand(NamedTuple):
    topic: str
    choice: str
    wanted: bool
    """False where the choice is forbidden."""
    sentence: str

    @property
    def matter(self) -> str:
        """What the demand is about. Only demands on the same matter can oppose each other."""
        return self.choice if self.topic == _CONDUCT else self.topic

    def opposes(self, other: "Demand") -> bool:
        if self.sentence == other.sentence:
            return False
        return self.wanted != other.wanted if self.choice == other.choice else self.wanted and other.wanted


def find_demands(text: str, topics: frozenset[str]) -> Iterator[Demand]:
    """Yield the orders that hold without condition, since "use JSON when asked" opposes nothing."""
    read_up_to: dict[str, int] = {}
    for cue, at in occurrences(text, _cues(topics)):
        if at < read_up_to.get(cue, 0) or (not cue.startswith(" ") and before(text, at, 1) in (".", "_", "/", "`")):
            continue
        start, end = sentence_at(text, at + 1)
        read_up_to[cue] = end
        sentence, lead, rest = text[start:end].strip(), text[start:at].lower(), text[at + len(cue) : end].lower()
        if not _is_plain_order(sentence.lower(), lead):
            continue
        if cue in _ABSOLUTES:
            conduct = " ".join(word for word in spaced(rest).split() if word not in ("a", "an", "the", "any", "your"))
            if conduct and _is_wanted(lead):
                yield Demand(_CONDUCT, conduct, _ABSOLUTES[cue], sentence)
        elif _is_direct(cue, lead, rest, wanted := _is_wanted(lead)):
            yield Demand(*_MEANINGS[cue], wanted, sentence)


@cache
def _cues(topics: frozenset[str]) -> tuple[str, ...]:
    return (
        *(cue for cue, (topic, _) in _MEANINGS.items() if topic in topics),
        *(_ABSOLUTES if _CONDUCT in topics else ()),
    )


def _is_plain_order(sentence: str, lead: str) -> bool:
    if sentence.startswith(("can you ", "could you ", "would you ")):
        sentence = sentence.split(" ", 2)[2].rstrip("?")
    words = spaced(sentence).split()
    if not words or sentence.endswith(("?", "？")) or not _HEDGES.isdisjoint(words) or '"' in lead:
        return False
    if not sentence.isascii() and holds_any(sentence, _ORDERING_IN_CHINESE):
        return not holds_any(sentence, _HEDGES_IN_CHINESE)
    opener = next((word for word in words if not word.isdigit() and word != "important"), "")
    return opener in _OPENERS or (opener != "for" and holds_any(spaced(sentence), _ORDERING))


def _is_wanted(lead: str) -> bool:
    """Return False if the choice is negated. A negation ends at a contrast: "no Markdown, just plain text"."""
    padded = f" {lead} "
    clause = padded[max(map(padded.rfind, _CONTRASTS)) + 1 :]
    return not (holds_any(spaced(clause), _NEGATIONS) or holds_any(clause, _NEGATIONS_IN_CHINESE))


def _is_direct(cue: str, lead: str, rest: str, wanted: bool) -> bool:
    """Return whether the order is about the choice as a whole. "No Markdown tables" does not forbid Markdown."""
    topic = _MEANINGS[cue][0]
    if cue.isascii() and (topic in ("use of lists", "use of emoji", "citations") or not wanted):
        last, following = ["", *spaced(lead).split()][-1], [*spaced(rest).split(), ""][0]
        if last.isascii() and last not in _NEUTRAL_WORDS and not cue.startswith(("in ", "be ")):
            return False
        if not wanted and topic == "format" and following.isascii() and following not in _NEUTRAL_WORDS:
            return False
    return not wanted or _is_about_the_reply(topic, lead, rest)


def _is_about_the_reply(topic: str, lead: str, rest: str) -> bool:
    """Return whether the order fixes the reply's form. "Write a JSON parser" and "in English or French" do not."""
    if holds_any(lead + rest, (" or ", "或")) or rest.startswith(" for "):
        return False
    if topic not in ("format", "language") or holds_any(lead + rest, _OF_THE_REPLY):
        return True
    uses = lead.rstrip().endswith(("use", "用", "write in", "only")) and len(rest) < 20 and " for " not in rest
    lays_out = "format" in lead and lead.endswith((" as ", " in ", " using ", " with "))
    return uses or lays_out or rest.lstrip().startswith(_OF_THE_LAYOUT)

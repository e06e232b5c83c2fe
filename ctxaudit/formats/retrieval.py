"""Telling retrieved text from what people and tools wrote."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache

from ctxaudit.context.scanning import Span, joined_spans
from ctxaudit.context.wording import words
from ctxaudit.settings.root import RetrievalSettings

# A shorter stretch is an instruction that mentions the wrapper, not a passage inside it.
_SHORTEST = 40
# Such as `</document>`, `</retrieved_context>` or `</search_results>`.
_CLOSING_TAG = re.compile(
    r"</((?:(?:retrieved|relevant|reference|search|source|rag)[_-]?)?"
    r"(?:context|documents?|docs?|passages?|sources?|chunks?|excerpts?|snippets?|references|knowledge(?:[_-]base)?)"
    r"|search[_-]results?|retrieved)>",
    re.IGNORECASE,
)
# Such as `Context:` or `## Relevant documents:`, and the openings of LlamaIndex's and LangChain's own prompts.
_HEADING = re.compile(
    r"\n[#* ]{0,5}(?:(?:(?:Retrieved|Relevant|Reference) )?(?:[Cc]ontext|CONTEXT|[Dd]ocuments|[Pp]assages|[Ss]ources)"
    r"|Search [Rr]esults|参考资料|已知信息|上下文|检索结果)\*{0,2}[:：]"
    r"|\nContext information is below\.|\nUse the following pieces of (?:retrieved )?context[^\n]*(?=\n)"
)
# The line that ends headed passages, such as `Question:`.
_AFTER_PASSAGES = (
    r"(?mi)^[#* ]{0,5}(?:(?:user |helpful )?(?:question|query|answer|instructions?|task)\*{0,2}:|问题[:：]|given the)"
)

_RETRIEVING = {"retrieve", "retriever", "retrieval", "rag", "websearch", "vectorstore"}
_LOOKING = {"search", "query", "lookup", "ask"}
_CORPORA = {
    "doc", "docs", "document", "documents", "documentation", "knowledge", "kb", "faq", "corpus", "passages", "vector",
    "semantic", "similarity", "web", "wiki", "wikipedia", "internet", "google", "tavily", "brave",
}  # fmt: skip


def passages(text: str, settings: RetrievalSettings) -> tuple[Span, ...]:
    """Return the stretches of retrieved text in a prompt, in order and without overlap."""
    if len(text) < _SHORTEST and not settings.markers:
        return ()
    found = list(_tagged(text)) if "<" in text else []
    if settings.markers:
        found += _marked(text, settings)
    return tuple(joined_spans(found or _headed(text)))


def _marked(text: str, settings: RetrievalSettings) -> Iterator[Span]:
    for opening, closing in settings.markers:
        end = 0
        while (start := text.find(opening, end)) >= 0 and (stop := text.find(closing, start + len(opening))) >= 0:
            end = stop + len(closing)
            yield start, end


def _tagged(text: str) -> Iterator[Span]:
    closed_at: dict[str, int] = {}
    for closing in _CLOSING_TAG.finditer(text):
        tag = closing[1]
        start = max(text.rfind(f"<{tag}{after}", closed_at.get(tag, 0), closing.start()) for after in "> ")
        closed_at[tag] = closing.end()
        if start >= 0 and closing.start() - start - len(tag) >= _SHORTEST:
            yield start, closing.end()


def _headed(text: str) -> Iterator[Span]:
    # A pattern that starts with a line break is found far faster than one that starts with `^`.
    if heading := _HEADING.search("\n" + text):
        start = heading.end() - 1
        after = re.compile(_AFTER_PASSAGES).search(text, start)
        end = after.start() if after else _before_closing_question(text, start)
        if end - start >= _SHORTEST:
            yield start, end


def _before_closing_question(text: str, start: int) -> int:
    last_paragraph = text.rstrip().rfind("\n\n", start)
    return last_paragraph if last_paragraph > start and text.rstrip().endswith(("?", "？")) else len(text)


@lru_cache(maxsize=1024)
def retrieves(tool: str, settings: RetrievalSettings) -> bool:
    """Return whether the results of a tool are passages from a corpus, and not records of some state."""
    named = set(words(tool))
    alone = named - {"tool"} <= _RETRIEVING
    from_corpus = named & (_LOOKING | _RETRIEVING) and named & {*_CORPORA, "context", "rag", "retriever"}
    return bool((named and alone) or from_corpus) or any(fnmatchcase(tool, glob) for glob in settings.tools)

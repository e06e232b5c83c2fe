"""Counting plain text with a vocabulary."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

from ctxaudit.context import CtxauditError

CountText = Callable[[str], int]

VOCABULARIES = (
    "o200k_base", "cl100k_base", "llama3", "llama2", "qwen3", "deepseek_v3", "mistral_v3", "mistral_v2", "gemma3",
    "gemma2", "glm4", "kimi_k2", "phi4", "olmo2",
)  # fmt: skip

# In these vocabularies no token spans a blank line and the next word, so paragraphs can be counted separately.
_SPLIT_AT_PARAGRAPHS = {"o200k_base", "cl100k_base", "llama3", "qwen3", "deepseek_v3", "mistral_v3", "glm4"}
_OPENAI = ("o200k_base", "cl100k_base")
_BYTES_A_TOKEN = 4
_PIECE_CHARS = 1500
_LONGEST_BLANK = 65_536
_MOST_CHARS = 8_000_000
_ENTRY_CHARS = 100
_SHORT_FILES_BYTES = 750_000
_expects_little = False


def expect_files(paths: Iterable[str]) -> None:
    """Say that this process counts only these files. If they are short, an index is quicker than a whole vocabulary."""
    global _expects_little
    # A pipe counts as empty, as an index falls back on the whole vocabulary. A missing file is reported later.
    with suppress(OSError):
        _expects_little = sum(path.stat().st_size for path in map(Path, paths) if path.is_file()) < _SHORT_FILES_BYTES


def with_cache(count: CountText) -> CountText:
    """Wrap a counter in a bounded cache. Lone surrogates count as the replacement character."""
    counts: dict[str, int] = {}
    chars = 0

    def count_once(text: str) -> int:
        nonlocal chars
        tokens = counts.get(text)
        if tokens is None:
            try:
                tokens = count(text)
            except UnicodeEncodeError:
                tokens = count(text.encode("utf-16", "surrogatepass").decode("utf-16", "replace"))
            chars += len(text) + _ENTRY_CHARS
            if chars > _MOST_CHARS:
                counts.clear()
                chars = 0
            counts[text] = tokens
        return tokens

    return count_once


@cache
def vocabulary(name: str) -> CountText:
    """Return a counter for one of splintr's vocabularies, loaded on first use. Special tokens count as plain text."""

    def count(text: str) -> int:
        if len(text) > 2 * _PIECE_CHARS and name in _SPLIT_AT_PARAGRAPHS and len(pieces := _paragraphs(text)) > 1:
            return sum(map(count_once, pieces))
        return (_index(name) if _expects_little else _engine(name))(text)

    count_once = with_cache(count)
    return count_once


def _paragraphs(text: str) -> list[str]:
    """Split a long text at blank lines, so that a small change, such as a timestamp, recounts only its own piece."""
    pieces, start, end = [], 0, _PIECE_CHARS
    while (end := text.find("\n\n", end) + 2) > 1:
        if text[end : end + 1].isalpha() or text.startswith(("#", "<", "-"), end):
            pieces.append(text[start:end])
            start, end = end, end + _PIECE_CHARS
    return [*pieces, text[start:]]


@cache
def _index(name: str) -> CountText:
    from ctxaudit.count.vocabulary_index import open_index

    index = open_index(name, whole=lambda text: _engine(name)(text))
    return index.count if index else _engine(name)


@cache
def _engine(name: str) -> CountText:
    from splintr import Tokenizer

    try:
        tokenizer = Tokenizer.from_pretrained(name)
    except ValueError as error:
        raise CtxauditError(
            f"unknown tokenizer `{name}`; use {', '.join(VOCABULARIES)}, tiktoken:NAME or hf:NAME"
        ) from error

    def count(text: str) -> int:
        # A flat buffer saves making an int for each token, but that call would also read special tokens as such.
        if name in _OPENAI and "<|" not in text:
            return len(tokenizer.encode_flat(text)) // _BYTES_A_TOKEN
        return len(tokenizer.encode_ordinary(text))

    return count


def named_counter(name: str) -> CountText:
    """Return the counter for a shipped vocabulary or `tiktoken:NAME`. A wrong name fails now, not on first use."""
    if name.startswith("tiktoken:"):
        return _tiktoken(name.removeprefix("tiktoken:"))
    if name not in VOCABULARIES:
        _engine(name)
    return vocabulary(name)


@cache
def _tiktoken(name: str) -> CountText:
    """Return tiktoken's counter for an encoding or a model of this name."""
    import tiktoken

    encodings = tiktoken.list_encoding_names()
    try:
        encode = (tiktoken.get_encoding if name in encodings else tiktoken.encoding_for_model)(name).encode_ordinary
    except KeyError as error:
        raise CtxauditError(f"unknown tokenizer `tiktoken:{name}`; name a model, or {', '.join(encodings)}") from error
    except (OSError, ValueError) as error:
        cause = "its vocabulary is not in TIKTOKEN_CACHE_DIR, and the download failed"
        raise CtxauditError(f"cannot load tokenizer `tiktoken:{name}`: {cause}") from error
    # tiktoken's pattern overflows its stack on a very long run of white space, so such a run is cut.
    return with_cache(lambda text: sum(len(encode(piece)) for piece in _cut_in_blanks(text)))


def _cut_in_blanks(text: str) -> Iterator[str]:
    start = 0
    for end in range(_LONGEST_BLANK, len(text), _LONGEST_BLANK):
        if text[end - _LONGEST_BLANK : end].isspace():
            yield text[start:end]
            start = end
    yield text[start:]

"""Any open model, counted by rendering its own chat template."""

import os
import re
from functools import cache
from pathlib import Path
from typing import Any

from ctxaudit.context import (
    Block,
    Call,
    CtxauditError,
    Media,
    Message,
    OutputSchema,
    Reasoning,
    ToolCall,
    ToolDefinition,
    ToolResult,
)
from ctxaudit.context.cache import cached
from ctxaudit.context.values import Object
from ctxaudit.context.wording import excerpt
from ctxaudit.count.fitted import EXACT, Margin
from ctxaudit.count.framing.base import Framing, speaker
from ctxaudit.count.framing.notation import spaced
from ctxaudit.count.framing.tool_styles import wrapped
from ctxaudit.count.guess import Guess, tokens_of
from ctxaudit.count.target import Target
from ctxaudit.count.text import with_cache

# Servers hand tools and calls to the same template in slightly different forms.
_WITH_TOOLS = Margin(10, 10, 0.02)
_WITHOUT_TEMPLATE = 10


@cache
def _load(name: str) -> Any:
    # transformers warns that there is no torch, which a tokenizer does not need.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    try:
        # AutoTokenizer would swap in the class's own pre-tokenizer for the one in tokenizer.json.
        from transformers import PreTrainedTokenizerFast
    except ImportError as error:
        raise CtxauditError(f"tokenizer `hf:{name}` needs the `hf` extra: pip install transformers") from error
    path = Path(name).expanduser()
    if name.startswith((".", "/", "~")) and not path.exists():
        raise CtxauditError(f"cannot load tokenizer `hf:{name}`: no such folder")
    folder = path.parent if path.is_file() else path
    try:
        return PreTrainedTokenizerFast.from_pretrained(folder if folder.is_dir() else name)
    except Exception as error:  # The hub, the file system and the parser each have errors of their own.
        raise CtxauditError(f"cannot load tokenizer `hf:{name}`: {excerpt(str(error), 140)}") from error


class HuggingFace(Framing):
    """Counts the rendered prompt, and takes whatever it holds beyond its blocks as the framing."""

    family = "open"

    def __init__(self, target: Target, counter: str) -> None:
        tokenizer = self._tokenizer = _load(counter.removeprefix("hf:"))
        count_text = with_cache(lambda text: len(tokenizer.encode(text, add_special_tokens=False)))
        super().__init__(target, counter, count_text, ())
        # No token spans the start of a special one, so the pieces between them are counted apart, and only once.
        specials = "|".join(map(re.escape, tokenizer.all_special_tokens)) or "(?!)"
        self._pieces = re.compile(f"(?={specials})").split
        self._block_size = cached(self.block)

    def block(self, block: Block) -> int | Guess:
        if isinstance(block, ToolDefinition):
            return self.text(spaced(wrapped(block)))
        return 0 if isinstance(block, OutputSchema) else super().block(block)

    def message(self, message: Message, previous: Message | None) -> int:
        return 0

    def offers_tools(self, call: Call) -> bool:
        return "tools" in str(self._tokenizer.chat_template or "tools")

    def request(self, call: Call) -> int | Guess:
        prompt = self._rendered(call)
        if prompt is None:
            tokens = self.fixed("request") + self.fixed("message") * len(call.messages)
            return Guess(tokens, 0, 2 * tokens + _WITHOUT_TEMPLATE)
        blocks: list[Block] = list(call.tools) if self.offers_tools(call) else []
        for message in call.messages:
            unshown = Media if message.index >= self.reasoning_from(call) else Media | Reasoning
            blocks += [block for block in message.blocks if not isinstance(block, unshown)]
        counted = sum(map(tokens_of, map(self._block_size, blocks)))
        return sum(map(self.text, self._pieces(prompt))) - counted

    def _rendered(self, call: Call) -> str | None:
        """Return the prompt as the model's template renders it, or None if there is no template or it fails."""
        messages = [item for message in call.messages for item in _items(message)]
        thinking = {"enable_thinking": False} if call.options.thinking == "disabled" else {}
        try:
            prompt: str = self._tokenizer.apply_chat_template(
                messages,
                tools=list(map(wrapped, call.tools)) or None,
                tokenize=False,
                add_generation_prompt=True,
                **thinking,
            )
        except Exception:  # A template is a program, and may raise anything.
            return None
        return prompt

    def margin(self, shape: str) -> Margin:
        return _WITH_TOOLS if shape in ("tools", "calls") else EXACT


def _items(message: Message) -> list[Object]:
    """Return a message in the form that chat templates take, in which each result is a message of its own."""
    items: list[Object] = []
    own: Object = {}
    for block in message.blocks:
        if isinstance(block, ToolResult):
            items.append({"role": "tool", "content": block.text, "name": block.name, "tool_call_id": block.call_id})
        elif isinstance(block, ToolCall):
            function = {"name": block.name, "arguments": block.arguments}
            own.setdefault("tool_calls", []).append({"id": block.call_id, "type": "function", "function": function})
        else:
            key = "reasoning_content" if isinstance(block, Reasoning) else "content"
            own[key] = own.get(key, "") + block.text
    return [*items, {"role": speaker(message).value, "content": "", **own}] if own or not items else items

"""What each model charges for files.

Image formulas are those of the makers' vision guides and of the open models' preprocessors. Where billed calls
disagree with a guide (Claude's patches, Gemini's crops and grid, Nova), and for pages and seconds, they decide.
In each table, the first pattern that is found in "host:api:model:family" applies.
"""

import re
from typing import NamedTuple, TypeVar

from ctxaudit.count.media import images
from ctxaudit.count.target import Target

Rate = TypeVar("Rate")


class ImageRate(NamedTuple):
    formula: images.Formula
    error: float = 0.02
    """The share by which the formula may be off."""
    least: int | None = None
    """The flat number of tokens that some hosts charge instead, whatever the size."""


class PageRate(NamedTuple):
    """The tokens of a PDF page besides its text. Whether it is also sent as a picture varies by host and content."""

    usual: int
    low: int
    high: int
    text_billed: bool = True


class RecordingRate(NamedTuple):
    """The tokens of one second of a recording."""

    audio: float
    video: float


_CLAUDE_BEFORE_4_7 = r"claude-(v?[123]\b|instant|([a-z]+-)?4(?![-.][7-9]\b))"
_GEMINI_2_ON_VERTEX = r"^(vertex|openrouter|vercel):.*gemini-2"

IMAGES = {
    _CLAUDE_BEFORE_4_7: ImageRate(images.claude_patches(1568, 1568), 0.03),
    r"claude": ImageRate(images.claude_patches(2576, 4784)),
    r"gemini-2\.0": ImageRate(images.gemini_crops, 0.5),
    # No billed call shows whether these hosts still crop.
    _GEMINI_2_ON_VERTEX: ImageRate(images.gemini_crops, 0.5, least=258),
    r"gemini-[12]": ImageRate(images.gemini_whole),
    r"gemma-?[4-9](?![\d.]*b)": ImageRate(images.gemma_grid, 0.1),
    r"llava": ImageRate(images.fixed(576), 1),
    r"gemma": ImageRate(images.fixed(258), 0.1),
    r"gpt-4o-mini": ImageRate(images.openai_tiles(2833, 5667), 0),
    r"gpt-4\.1-mini": ImageRate(images.openai_patches(1.62, 6144)),
    r"gpt-4\.1-nano": ImageRate(images.openai_patches(2.46, 1536)),
    r"gpt-4": ImageRate(images.openai_tiles(85, 170), 0),
    r"\bo4-mini": ImageRate(images.openai_patches(1.72, 1536)),
    r"\bo[13]\b": ImageRate(images.openai_tiles(75, 150)),
    r"computer-use-preview": ImageRate(images.openai_tiles(65, 129)),
    r"gpt-5-nano": ImageRate(images.openai_patches(1.5, 1536)),
    r"gpt-5(\.1)?(-codex)?-mini": ImageRate(images.openai_patches(1.2, 1536)),
    r"gpt-5(\.1)?(?![.\d])": ImageRate(images.openai_tiles(70, 140), 0),
    r"gpt-5\.[23]": ImageRate(images.openai_patches(1.2, 6144)),
    r"gpt-5\.4": ImageRate(images.openai_patches(1.2, 2500)),
    r"gpt-[5-9]": ImageRate(images.openai_patches(1.2, 2500, auto="original", low_side=512)),
    r":gemini$": ImageRate(images.gemini_grid),
    r"pixtral": ImageRate(images.mistral_rows(16, 1024), 0.05),
    r"(mis|minis|magis|devs)tral": ImageRate(images.mistral_rows(28, 1540), 0.05),
    r"qwen-?3": ImageRate(images.rounded_patches(32, least=64), 0.1),
    r"qwen|glm|kimi": ImageRate(images.rounded_patches(28), 0.1),
    r"llama-?4": ImageRate(images.llama_tiles, 0.3),
    r"nova-2": ImageRate(images.rounded_patches(28), 0.5),
    r"nova": ImageRate(images.nova_tiles, 0.3),
    r"": ImageRate(images.openai_tiles(85, 170), 2),
}
PAGES = {
    rf"bedrock-converse.*{_CLAUDE_BEFORE_4_7}(?!-6)": PageRate(30, 0, 1800),
    r":claude$": PageRate(1585, 0, 1800),
    r"gemini-[12]": PageRate(258, 250, 1810, text_billed=False),
    r":gemini$": PageRate(520, 250, 1130, text_billed=False),
    r"^(openai|azure):openai-chat": PageRate(215, 0, 1500),
    r"nova": PageRate(2500, 0, 3000),
    r"": PageRate(15, 0, 1700),
}
RECORDINGS = {
    rf"gemini-2\.0|{_GEMINI_2_ON_VERTEX}": RecordingRate(25, 258),
    r"gemini-[12]": RecordingRate(32, 295),
    r":gemini$": RecordingRate(25, 90),
    r"": RecordingRate(10, 290),
}


def rate_for(table: dict[str, Rate], family: str, target: Target) -> Rate:
    name = f"{target.stated_host}:{target.api}:{target.model}:{family}"
    return next(rate for pattern, rate in table.items() if re.search(pattern, name))

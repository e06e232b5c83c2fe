"""The report of an ablation."""

from collections.abc import Iterator

from ctxaudit.context.wording import excerpt, plural
from ctxaudit.live.ablate.result import Ablation, Need, RemovalResult
from ctxaudit.live.ablate.sameness import Test
from ctxaudit.render.figures import SECTION_TITLES, number, share
from ctxaudit.render.live import run_view
from ctxaudit.render.view import Cell, Element, Heading, Style, StyledText, dim, line, note, table

_TESTS: dict[Test, str] = {
    "expect": "held what was expected",
    "tool-call": "made the same tool call",
    "wording": "had the same figures and key words",
}
_NEEDS: dict[Need, Style] = {"needed": "bad", "not-needed": "dim", "unclear": "warn"}


def ablation_view(result: Ablation) -> Iterator[Element]:
    yield Heading("Ablation", f"{result.source}   {result.run.endpoint.model}")
    kept = [(part, removal) for part, removal in result.parts if removal.need != "not-needed"]
    yield line(*_verdict(result, len(kept)))
    yield line(dim("Answer  "), excerpt(result.answer, 70))
    runs = f"{result.baseline.correct} of {result.baseline.trials} runs of the whole request {_TESTS[result.test]}"
    yield note(runs)
    rows = [[SECTION_TITLES[one.section], number(one.tokens), *_cells(one.removal)] for one in result.sections]
    yield from table(rows, "<>><", ["Without", "Tokens", "Held", ""])
    rows = [[part.path, number(part.tokens), *_cells(removal), excerpt(part.text, 34)] for part, removal in kept]
    yield from table(rows, "<>><<", ["Kept", "Tokens", "Held", "", ""])
    yield from run_view(result.run)


def _verdict(result: Ablation, kept: int) -> tuple[StyledText, str]:
    if not result.parts:
        if result.test == "expect":
            how = "seldom" if result.baseline.correct else "never"
            return StyledText(f"The whole request {how} gets what was expected, so nothing was removed.", "warn"), ""
        unsteady = StyledText("The whole request does not give a steady answer, so nothing was removed.", "warn")
        return unsteady, " Say what matters in it with --expect."
    saving = f"   ~{result.smallest_tokens:,} of ~{result.tokens:,} tokens, {share(result.saved, result.tokens)} saved"
    if not kept:
        return StyledText("The question alone gets the same answer", "warn"), saving
    return StyledText(f"The answer holds with {kept} of {plural(len(result.parts), 'part')}", "good"), saving


def _cells(removal: RemovalResult) -> list[Cell]:
    return [
        f"{removal.held.correct}/{removal.held.trials}",
        StyledText(removal.need.replace("-", " "), _NEEDS[removal.need]),
    ]

"""The report of a blind test."""

from collections.abc import Iterator, Mapping

from ctxaudit.live.blindtest.result import Blindtest, Length, Score
from ctxaudit.live.blindtest.verdict import EFFECTIVE
from ctxaudit.render.figures import bar, share
from ctxaudit.render.live import run_view, settings_view
from ctxaudit.render.view import GAP, Cell, Element, Heading, Style, StyledText, dim, line, table

_SHADES = "·░▒▓█"
_GOOD, _FAIR = 0.85, 0.5


def blindtest_view(result: Blindtest) -> Iterator[Element]:
    sizes = " to ".join(dict.fromkeys(f"{length.tokens:,}" for length in (result.lengths[0], result.lengths[-1])))
    subject = [result.source, result.run.endpoint.model, result.task, f"~{sizes} tokens"]
    yield Heading("Blind test", "   ".join(filter(None, subject)))
    verdict = result.verdict
    style: Style = "bad" if verdict.kind.endswith("weaker") else "warn"
    if verdict.kind == "no-effect":
        style = "good"
    chance = f" (p={verdict.p_value:.2g})" if verdict.p_value and style == "bad" else ""
    yield line(StyledText(verdict.text, style), dim(chance))
    if result.overall.trials:
        yield from scores_view(result)
    if len(result.lengths) > 1:
        header = ["Tokens", *(f"{position.depth:.0%}" for position in result.positions), "All", ""]
        yield from table(list(map(_heat, result.lengths)), ">" * (len(header) - 1) + "<", header)
    yield GAP
    yield from (line(dim(f"{title:<10}"), text) for title, text in detail_pairs(result))
    if result.advice:
        yield GAP
        yield from map(line, result.advice)
    yield from settings_view(result.settings, "For `label` and `trim --to` to follow this")
    yield from run_view(result.run)


def scores_view(result: Blindtest) -> Iterator[Element]:
    rows = [_row(f"{p.depth:.0%}", p.score, ", ".join(p.sections[:2]).replace("_", " ")) for p in result.positions]
    yield from table(rows, ">>><><", ["Depth", "Right", "", "", "95% range", "Planted in"])
    rows = [_row(name, score, _fraction(alone) if alone.trials else "") for name, score, alone in result.conditions]
    yield from table(rows, "<>><><", ["With", "Right", "", "", "95% range", "Alone" if result.task == "stale" else ""])


def _row(title: str, score: Score, remark: str) -> list[Cell]:
    if not score.trials:
        return [title, "none", "", "", "", dim(remark)]
    picture = StyledText(bar(score.correct, score.trials).ljust(20), "accent")
    interval = f"{score.low * 100:.0f}-{score.high:.0%}"
    return [title, f"{score.correct}/{score.trials}", _rate(score), picture, interval, dim(remark)]


def _heat(length: Length) -> list[Cell]:
    cells = [_shaded(score) for score in (*(position.score for position in length.positions), length.overall)]
    return [f"{length.tokens:,}", *cells, dim(length.verdict.kind.replace("-", " "))]


def _shaded(score: Score) -> Cell:
    if score.accuracy is None:
        return "-"
    style: Style = "good" if score.accuracy >= _GOOD else "warn" if score.accuracy >= _FAIR else "bad"
    return StyledText(f"{_SHADES[round(score.accuracy * (len(_SHADES) - 1))] * 2}{_rate(score):>5}", style)


def detail_pairs(result: Blindtest) -> Iterator[tuple[str, str]]:
    without = f", {_fraction(result.absent)} without it" if result.absent.trials else ""
    yield "Controls", f"{_fraction(result.alone)} right with the planted text alone{without}"
    if result.stability.trials:
        yield "Stability", f"{_fraction(result.stability)} repeated calls made the same pick"
    if result.task in ("distractor", "stale") and result.picks:
        yield "Picked", _counted(result.picks)
    if result.unscored:
        yield "Unscored", _counted(result.unscored)
    if result.overall.trials and result.verdict.kind != "control-failed":
        yield "Length", f"effective {_effective(result)} (at {EFFECTIVE:.0%} of the control's score)"


def _effective(result: Blindtest) -> str:
    if result.effective_length is None:
        return f"only below {result.lengths[0].tokens:,} tokens"
    bound = "at least " if result.effective_length == result.lengths[-1].tokens else ""
    return f"to {bound}{result.effective_length:,} tokens"


def _rate(score: Score) -> str:
    return share(score.correct, score.trials)


def _fraction(score: Score) -> str:
    return f"{score.correct} of {score.trials}"


def _counted(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.items())

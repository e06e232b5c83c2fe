"""Turns the answers to a blind test into its result."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from ctxaudit.live.answer import Answer
from ctxaudit.live.blindtest.design import Design, Trial
from ctxaudit.live.blindtest.result import Blindtest, Condition, Length, Position, Score
from ctxaudit.live.blindtest.tasks import RIGHT
from ctxaudit.live.blindtest.verdict import advise, effective_length, judge, position_profile
from ctxaudit.live.session import RunSummary
from ctxaudit.live.stats import Proportion, design_effect, pooled, tally

_MOST_DEPTH_ERROR = 0.12


class AnsweredTrial(NamedTuple):
    trial: Trial
    length: int
    status: str
    """`ok`, or the reason why the trial is not scored."""
    answer: Answer | None = None

    @property
    def pick(self) -> str:
        return self.trial.item.pick(self.answer.text) if self.answer else ""


def scored(design: Design, source: str | None, answered: Sequence[AnsweredTrial], run: RunSummary) -> Blindtest:
    planted = _of_kind(answered, "planted")
    sizes = dict.fromkeys(one.length for one in planted)
    alone, absent = (Score.of(_tally(_of_kind(answered, kind))) for kind in ("alone", "absent"))
    lengths = [_length(design, n, [one for one in planted if one.length == n], alone, absent) for n in sizes]
    whole = lengths[0] if len(lengths) == 1 else _length(design, 0, planted, alone, absent)
    conditions = [
        Condition(name, _in_condition(planted, name), _in_condition(_of_kind(answered, "alone"), name))
        for name in sorted({one.trial.item.condition for one in planted if one.trial.item.condition})
    ]
    picks = dict(Counter(one.pick for one in planted if one.status == "ok").most_common())
    return Blindtest(
        source=source,
        task=design.task,
        seed=design.seed,
        verdict=whole.verdict,
        positions=whole.positions,
        overall=whole.overall,
        lengths=lengths,
        alone=alone,
        absent=absent,
        conditions=conditions,
        picks=picks,
        unscored=_unscored(planted),
        stability=_stability(answered),
        effective_length=effective_length(lengths, alone),
        profile=position_profile(whole, lengths),
        advice=list(advise(whole, alone, conditions, picks)),
        run=run._replace(notes=[*run.notes, *_notes(design, answered)]),
    )


def _of_kind(answered: Iterable[AnsweredTrial], kind: str) -> list[AnsweredTrial]:
    return [one for one in answered if one.trial.kind == kind]


def _tally(answered: Iterable[AnsweredTrial]) -> Proportion:
    return tally(one.pick == RIGHT for one in answered if one.status == "ok")


def _unscored(answered: Iterable[AnsweredTrial]) -> dict[str, int]:
    return dict(Counter(one.status for one in answered if one.status != "ok").most_common())


def _by_context(answered: Iterable[AnsweredTrial]) -> list[list[AnsweredTrial]]:
    contexts: dict[tuple[int, int], list[AnsweredTrial]] = defaultdict(list)
    for one in answered:
        contexts[one.length, one.trial.context].append(one)
    return list(contexts.values())


def _clustered(cells: Sequence[Proportion]) -> Score:
    """Return the pooled score of one tally for each context, with an interval widened for that clustering."""
    return Score.of(pooled(cells), design_effect([[cell] for cell in cells]))


def _in_condition(answered: Sequence[AnsweredTrial], name: str) -> Score:
    return _clustered(list(map(_tally, _by_context(one for one in answered if one.trial.item.condition == name))))


def _length(design: Design, tokens: int, planted: Sequence[AnsweredTrial], alone: Score, absent: Score) -> Length:
    """Return the scores and the verdict for the trials of one length, or of all lengths together."""
    grid = [
        [_tally(one for one in context if one.trial.depth == depth) for depth in design.depths]
        for context in _by_context(planted)
    ]
    positions, inflation = [], design_effect(grid)
    for depth, column in zip(design.depths, zip(*grid, strict=True), strict=True):
        sections = Counter(str(one.trial.section) for one in planted if one.trial.depth == depth)
        positions.append(Position(depth, Score.of(pooled(column), inflation), tuple(dict(sections.most_common()))))
    verdict = judge(grid, design.depths, alone, absent, _unscored(planted))
    reported = max((one.answer.usage.input or 0 for one in planted if one.answer), default=0)
    return Length(tokens, reported or None, positions, _clustered(list(map(pooled, grid))), verdict)


def _stability(answered: Sequence[AnsweredTrial]) -> Score:
    first = {id(one.trial.ask.body): one for one in _of_kind(answered, "planted") if one.status == "ok"}
    pairs = [(first.get(id(one.trial.ask.body)), one) for one in _of_kind(answered, "repeat") if one.status == "ok"]
    return Score.of(tally(one.pick == again.pick for one, again in pairs if one))


def _notes(design: Design, answered: Sequence[AnsweredTrial]) -> Iterator[str]:
    for depth in design.depths:
        found = [one.trial.found_at or 0 for one in _of_kind(answered, "planted") if one.trial.depth == depth]
        if found and abs(fmean(found) - depth) > _MOST_DEPTH_ERROR:
            yield f"There is no text to plant in at depth {depth:.0%}: those lines stand at {fmean(found):.0%}."
    if failed := next((one.answer for one in answered if one.answer and one.status == "failed"), None):
        yield f"The first call that failed: {failed.text or 'an empty reply'}"
    if any(one.status == "ok" and one.answer and one.answer.usage.input is None for one in answered):
        yield "The server reports no token counts, so truncation cannot be ruled out."

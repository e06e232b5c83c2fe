"""Runs a blind test."""

from collections.abc import Iterator, Sequence

from ctxaudit.context import Call, CtxauditError
from ctxaudit.live.answer import Answer, Ask
from ctxaudit.live.blindtest.design import Design, Scene, Stage
from ctxaudit.live.blindtest.plan import Planner
from ctxaudit.live.blindtest.result import Blindtest
from ctxaudit.live.blindtest.scoring import AnsweredTrial, scored
from ctxaudit.live.run_options import RunOptions
from ctxaudit.live.session import Group, LiveJob, Session
from ctxaudit.live.spending import Estimate
from ctxaudit.live.truncation import ShortenedCopy, shortened_copy, was_truncated
from ctxaudit.settings import Settings

LOCAL_LENGTH, HOSTED_LENGTH = 1000, 8000
_SURELY_OVER = 1.15
"""A context this many times the window is too long, whatever the error in its count."""


class Experiment(LiveJob[Blindtest]):
    def __init__(
        self, options: RunOptions, settings: Settings, design: Design, request: Call | None, lengths: Sequence[int]
    ) -> None:
        session = self.session = Session(options, settings, request, design, tuple(lengths), tools=True)
        if request and lengths:
            raise CtxauditError("a length is for a made-up context; a request has its own")
        lengths = lengths or [LOCAL_LENGTH if session.endpoint.is_local else HOSTED_LENGTH]
        self._design = design
        self._source = request.envelope.origin.file if request else None
        planner = Planner(design, session.builder, request and session.builder.adopt(request))
        self._stages = [planner.stage(None)] if request else [planner.stage(length) for length in sorted(set(lengths))]
        own = settings.models.get(session.endpoint.model)
        # A shipped window may be wrong for this server. The user's own is taken as true, whatever the counts say.
        self._window = settings.window or (own.window if own else None)
        self._alone = planner.alone(self._stages[0])
        self._copies = [shortened_copy(session.builder, _longest_first(one)[0].trials[0].ask) for one in self._stages]

    @property
    def estimate(self) -> Estimate:
        groups: list[Group] = [[trial.ask] for trial in self._alone]
        groups += [[copy.ask] for copy in self._copies if copy]
        groups += [_asks(scene) for stage in self._stages for scene in stage.scenes]
        return self.session.estimate(groups)

    def run(self) -> Blindtest:
        session = self.session
        session.allow(self.estimate.bill)
        answers = [group[0] for group in session.ask([[trial.ask] for trial in self._alone])]
        answered = [
            AnsweredTrial(trial, 0, _status(answer), answer) for trial, answer in zip(self._alone, answers, strict=True)
        ]
        short_count = max(answer.usage.input or 0 for answer in answers)
        for stage, copy in zip(self._stages, self._copies, strict=True):
            answered += self._run_stage(stage, copy, short_count)
        return scored(self._design, self._source, answered, session.run)

    def _run_stage(self, stage: Stage, copy: ShortenedCopy | None, short_count: int) -> Iterator[AnsweredTrial]:
        """Run the trials of one length. If the first call shows that the context is cut, the rest are not sent."""
        session, scenes = self.session, _longest_first(stage)
        shorter = session.ask_one(copy.ask) if copy else None
        first = session.ask_one(scenes[0].trials[0].ask)
        lowest = copy.lowest_intact_count(first, shorter, short_count) if copy and shorter else 0
        is_over = self._window is not None and stage.length > _SURELY_OVER * self._window
        if first.status == "too-long" or was_truncated(first, lowest) or is_over:
            status = "too-long" if first.status == "too-long" else "truncated"
            trials = [trial for scene in scenes for trial in scene.trials]
            yield from (
                AnsweredTrial(trial, stage.length, status, None if i else first) for i, trial in enumerate(trials)
            )
            return
        for scene, answers in zip(scenes, session.ask([_asks(scene) for scene in scenes]), strict=True):
            for trial, answer in zip(scene.trials, answers, strict=True):
                status = "truncated" if was_truncated(answer, lowest) else _status(answer)
                yield AnsweredTrial(trial, stage.length, status, answer)


def _longest_first(stage: Stage) -> list[Scene]:
    longest = max(stage.scenes, key=lambda scene: scene.trials[0].ask.tokens)
    return [longest, *(scene for scene in stage.scenes if scene is not longest)]


def _asks(scene: Scene) -> list[Ask]:
    return [trial.ask for trial in scene.trials]


def _status(answer: Answer) -> str:
    return "tool-call" if answer.status == "ok" and not answer.text else answer.status

"""The commands that call a model, as Python functions. Above the spending limit they raise, and never prompt."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Unpack

from ctxaudit.audit.check.gate import check, with_gate
from ctxaudit.audit.label import Overrides, label, resolved
from ctxaudit.formats.read import Input
from ctxaudit.live.ablate.result import Ablation
from ctxaudit.live.ablate.run import DEFAULT_RUNS, Ablator
from ctxaudit.live.blindtest.design import Design
from ctxaudit.live.blindtest.result import Blindtest
from ctxaudit.live.blindtest.run import Experiment
from ctxaudit.live.blindtest.tasks import OwnFact, Task
from ctxaudit.live.probe.result import Probe
from ctxaudit.live.probe.run import Prober
from ctxaudit.live.replay.compare import DEFAULT_RUNS as REPLAY_RUNS
from ctxaudit.live.replay.result import ReplayReport
from ctxaudit.live.replay.run import Replayer
from ctxaudit.live.run_options import EndpointChoice, RunOptions
from ctxaudit.live.spending import DEFAULT_DOLLARS, SpendingLimit
from ctxaudit.settings import Settings
from ctxaudit.settings.endpoints import Api
from ctxaudit.settings.gate import FailOn


class CallOptions(Overrides, total=False):
    """Keyword arguments that mean the same as the command-line options of those names."""

    endpoint: str
    base_url: str
    api: Api
    key_env: str
    concurrency: int
    timeout: float
    max_cost: float
    run: str | Path


def blindtest(
    given: Input | None = None,
    *,
    call: int | None = None,
    task: Task = "recall",
    lengths: Sequence[int] = (),
    depths: Iterable[float] = (),
    trials: int | None = None,
    seed: int = 0,
    facts: Iterable[tuple[str, str, str]] = (),
    max_output: int | None = None,
    **keywords: Unpack[CallOptions],
) -> Blindtest:
    """Measure where the model stops noticing. `depths` run from 0 to 1; a fact is (fact, question, expect)."""
    options, settings = _options_and_settings(keywords)
    request = None if given is None else label(given, call=call, settings=settings).call
    design = Design(task, tuple(OwnFact(*own) for own in facts), tuple(sorted(set(depths))), trials, seed, max_output)
    return Experiment(options, settings, design, request, lengths).finish()


def probe(*, up_to: int | None = None, **keywords: Unpack[CallOptions]) -> Probe:
    """Find the server's real window, and what it does with a request that exceeds it."""
    return Prober(*_options_and_settings(keywords), up_to).finish()


def ablate(
    given: Input,
    *,
    call: int | None = None,
    expect: str | None = None,
    runs: int = DEFAULT_RUNS,
    **keywords: Unpack[CallOptions],
) -> Ablation:
    """Find the parts of a request that its answer depends on."""
    options, settings = _options_and_settings(keywords)
    return Ablator(options, settings, label(given, call=call, settings=settings).call, expect, runs).finish()


def replay(
    *paths: str | Path,
    base: str | None = None,
    runs: int = REPLAY_RUNS,
    fail_on: FailOn | None = None,
    **keywords: Unpack[CallOptions],
) -> ReplayReport:
    """Run the gate, and also judge what the model does with each changed request, as `check --replay` does."""
    options, settings = _options_and_settings(keywords)
    settings = with_gate(settings, None, fail_on=fail_on)
    return Replayer(check(*paths, base=base, keep_requests=True, settings=settings), options, settings, runs).run()


def _options_and_settings(keywords: CallOptions) -> tuple[RunOptions, Settings]:
    rest: Any = dict(keywords)
    choice = EndpointChoice(**{name: rest.pop(name, None) for name in EndpointChoice._fields})
    limit, run = SpendingLimit(rest.pop("max_cost", DEFAULT_DOLLARS)), rest.pop("run", None)
    return RunOptions(choice, limit, run and Path(run)), resolved(rest | {"model": choice.model})

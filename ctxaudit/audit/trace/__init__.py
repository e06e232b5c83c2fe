"""The `trace` job: how the conversations of some logs grew, and what they cost."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from typing import Unpack

from msgspec.structs import replace

from ctxaudit.audit.label import Overrides, resolved
from ctxaudit.audit.trace import lost_prompts
from ctxaudit.audit.trace.causes import add_cause
from ctxaudit.audit.trace.collect import merge
from ctxaudit.audit.trace.comparison import TraceComparison, cause_shifts, new_versions
from ctxaudit.audit.trace.local import local_transcripts
from ctxaudit.audit.trace.log import OnLabel, Progress, TracedShare, assembled, trace_share
from ctxaudit.audit.trace.result import Trace
from ctxaudit.audit.trace.selection import Moment, TraceSelection, select
from ctxaudit.audit.trace.shares import Share, shares_of
from ctxaudit.context import CtxauditError, Severity
from ctxaudit.context.wording import plural
from ctxaudit.formats.files import File, expand
from ctxaudit.formats.logs import group_logs
from ctxaudit.rules.core.engine import active_rules
from ctxaudit.settings import Settings

_TASKS_A_WORKER = 4


def trace(
    *logs: str | os.PathLike[str],
    local: bool = False,
    since: Moment = None,
    until: Moment = None,
    by: str | None = None,
    against: str | os.PathLike[str] | None = None,
    executor: Executor | None = None,
    workers: int = 4,
    on_progress: Progress | None = None,
    on_label: OnLabel | None = None,
    **overrides: Unpack[Overrides],
) -> Trace:
    """Return the trace of some files, folders or globs.

    An executor's workers trace the logs, and split a large one by conversation. `workers` says how many it has.
    The transcripts of a file's sub-agents are read with it.
    A bad record is listed in `problems`, and the rest is still read. `on_progress` is told of each batch of calls.
    `on_label` is given the label of each call, and then all logs are traced in this process.

    `local` adds the transcripts of this machine's coding agents.
    Only the calls from `since` to `until` count, and `by` sorts them into `groups`. `against` is the log of an earlier
    period, of which the calls before `since` count.
    """
    settings, selection = resolved(overrides), select(since, until, by)
    read = partial(_trace_logs, settings=settings, executor=executor, workers=workers, on_progress=on_progress)
    whole = read(_files(logs, local=local), selection, on_label=on_label)
    earlier = None if against is None else read(_files([against]), TraceSelection(until=selection.since))
    if earlier:
        _add_lost_prompts(earlier, settings)
        whole.starts.add_earlier(earlier.starts)
    _add_lost_prompts(whole, settings)
    if earlier:
        before, now = earlier.totals, whole.totals
        shifts = cause_shifts(earlier.causes, whole.causes, (before.conversations, now.conversations))
        versions = new_versions(earlier.prompts.versions(), whole.prompts.versions())
        whole.comparison = TraceComparison(before, now, shifts, versions)
        known = set(map(str, whole.problems))
        whole.problems += [problem for problem in earlier.problems if str(problem) not in known]
    return whole


def _files(logs: Iterable[str | os.PathLike[str]], *, local: bool = False) -> list[File]:
    """Return each file once. A transcript that the user did not name may be of a session that made no call."""
    named, found = list(map(str, logs)), local_transcripts() if local else []
    unnamed = set(found).difference(named)
    return [file._replace(named=False) if file.path in unnamed else file for file in expand([*named, *found])]


def _trace_logs(
    files: list[File],
    selection: TraceSelection,
    *,
    settings: Settings,
    executor: Executor | None,
    workers: int,
    on_progress: Progress | None,
    on_label: OnLabel | None = None,
) -> Trace:
    # A plugin's rule may compare conversations without saying so.
    can_split = not any(rule.is_plugin for rule in active_rules(settings))
    mapper = partial(executor.map, chunksize=len(files) // (_TASKS_A_WORKER * workers) + 1) if executor else map
    found = group_logs(files, without_companions=True, mapper=mapper)
    run = partial(trace_share, settings=settings, selection=selection)
    if executor is None or on_label:
        here = partial(run, on_progress=on_progress, on_label=on_label)
        whole = merge(assembled(list(map(here, shares))) for shares in shares_of(found, 1))
    else:
        whole = merge(_on_workers(run, shares_of(found, workers if can_split else 1), executor, on_progress))
    whole.selection = selection
    if whole.calls:
        return whole
    if whole.calls_outside_period or whole.untimed_calls:
        outside, untimed = plural(whole.calls_outside_period, "call"), f"{whole.untimed_calls:,} with no time"
        raise CtxauditError(f"no call in the period; there are {outside} outside it and {untimed}")
    raise whole.problems[0] if whole.problems else CtxauditError("no request found")


def _add_lost_prompts(whole: Trace, settings: Settings) -> None:
    """Add the agents that lost their system prompt, at no more than the level that the settings give that rule."""
    level = settings.rules.get(lost_prompts.RULE, Severity.ERROR)
    for cause in () if level == "ignore" else whole.starts.causes():
        cause.severity = cause.example.severity = max(cause.severity, Severity(level), key=lambda one: one.rank)
        whole.add_findings({cause.title: replace(cause.example)})
        add_cause(whole.causes, cause)


def _on_workers(
    run: Callable[..., TracedShare], logs: list[list[Share]], executor: Executor, on_progress: Progress | None
) -> Iterator[Trace]:
    """Yield the trace of each log or batch. The largest shares start first, so that the workers end together."""
    # Every share of a log reads all its calls, so a single log's progress comes from a share run in this process.
    watched = logs[0].pop(0) if on_progress and len(logs) == 1 else None
    by_size = sorted((share for shares in logs for share in shares), key=lambda share: -share.size)
    futures = {id(share): executor.submit(run, share) for share in by_size}
    try:
        for shares in logs:
            here = [run(watched, on_progress=on_progress)] if watched else []
            whole = assembled(here + [futures.pop(id(share)).result() for share in shares])
            if on_progress and not watched:
                on_progress(whole.calls)
            yield whole
    finally:
        for future in futures.values():
            future.cancel()

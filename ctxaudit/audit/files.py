"""Labelling many files."""

from collections.abc import Callable, Iterator, Sequence

from ctxaudit.audit.auditor import Auditor
from ctxaudit.audit.result import Label
from ctxaudit.context import CtxauditError, InputError
from ctxaudit.formats.files import File, Log
from ctxaudit.formats.logs import group_logs
from ctxaudit.formats.read import LogReader
from ctxaudit.formats.repeats import repeats_note
from ctxaudit.formats.source import OnProblem
from ctxaudit.settings import Settings


def label_files(
    files: Sequence[File],
    settings: Settings,
    on_problem: OnProblem,
    *,
    as_prompt: bool = False,
    on_note: Callable[[str], None] | None = None,
) -> Iterator[Label]:
    """Yield the label of each call, a log at a time. `on_note` is told how many records were logged twice."""
    found = False
    for log in [Log([file]) for file in files] if as_prompt else group_logs(files):
        reader, auditor = LogReader(settings, on_problem, as_prompt=as_prompt), Auditor(settings)
        for call in reader.calls(log):
            try:
                label = auditor.audit(call)
            except InputError as problem:
                on_problem(problem)
            else:
                found = True
                yield label
        if on_note:
            for file, count in reader.repeats.counts.items():
                on_note(f"{file}: {repeats_note(count)}")
    if not found:
        raise CtxauditError("no request found")

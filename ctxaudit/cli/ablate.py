from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from ctxaudit.cli.endpoint import LiveOptions, endpoint_options, running
from ctxaudit.cli.inputs import read_label
from ctxaudit.cli.options import CallOption, FileArgument, OutputOption, ReportFormat, settings_options
from ctxaudit.cli.output import refuse_overwriting, write, write_result
from ctxaudit.live.ablate.run import DEFAULT_RUNS, Ablator
from ctxaudit.render.ablate import ablation_view
from ctxaudit.render.json import request_to_json
from ctxaudit.settings import Settings


@settings_options
@endpoint_options
def command(
    *,
    ctx: typer.Context,
    file: FileArgument,
    expect: Annotated[
        str | None, Option(metavar="TEXT", help="What a right answer holds.  [default: what the whole request gets]")
    ] = None,
    runs: Annotated[
        int, Option(min=2, max=50, metavar="N", help="Calls for each removal; the whole request gets twice as many.")
    ] = DEFAULT_RUNS,
    smallest: Annotated[
        Path | None, Option(dir_okay=False, metavar="FILE", help="Write the smallest request to this file.")
    ] = None,
    call: CallOption = None,
    live: LiveOptions,
    settings: Settings,
    form: ReportFormat = "text",
    output: OutputOption = None,
) -> None:
    """Which blocks does the answer depend on?

    Replays the request in FILE with parts removed. No tool call is ever executed.
    """
    if expect is not None and not expect.strip():
        ctx.fail("--expect may not be empty")
    for path in (output, smallest):
        refuse_overwriting(path, [file, settings.file])
    request = read_label(file, call, settings).call
    with running(Ablator(live.run, settings, request, expect, runs), live, form, output) as result:
        if smallest:
            write(request_to_json(result.smallest), smallest)
        write_result(result.to_dict, ablation_view(result), form, output)

from typing import Annotated

from typer import Option

from ctxaudit.cli.inputs import read_label
from ctxaudit.cli.options import AsOption, CallOption, FileArgument, OutputOption, ReportFormat, settings_options
from ctxaudit.cli.output import refuse_overwriting, write, write_view
from ctxaudit.count.text import expect_files
from ctxaudit.formats.replay import replayable
from ctxaudit.render.json import request_to_json
from ctxaudit.render.show import show_view
from ctxaudit.settings import Settings


@settings_options
def command(
    *,
    file: FileArgument,
    call: CallOption = None,
    full: Annotated[bool, Option("--full", help="Print the whole text of each block.")] = False,
    read_as: AsOption = None,
    settings: Settings,
    form: ReportFormat = "text",
    output: OutputOption = None,
) -> None:
    """What does the model see, block by block?

    --format json gives the request itself, ready to replay and with nothing masked.
    """
    refuse_overwriting(output, [file])
    expect_files([file])
    label = read_label(file, call, settings, as_prompt=read_as == "prompt")
    if form == "json":
        write(request_to_json(replayable(label.call)), output)
    else:
        write_view(show_view(label, full=full), form, output)

from typing import Annotated

from typer import Option

from ctxaudit.cli.endpoint import LiveOptions, endpoint_options, running
from ctxaudit.cli.options import OutputOption, ReportFormat, settings_options
from ctxaudit.cli.output import write_result
from ctxaudit.live.probe.run import DEFAULT_UP_TO, MOST_UP_TO, Prober
from ctxaudit.render.probe import probe_view
from ctxaudit.settings import Settings


@settings_options
@endpoint_options
def command(
    *,
    up_to: Annotated[
        int | None,
        Option(
            min=300,
            max=MOST_UP_TO,
            metavar="TOKENS",
            help=f"The largest window to look for.  [default: just over the model's window, or {DEFAULT_UP_TO}]",
        ),
    ] = None,
    live: LiveOptions,
    settings: Settings,
    form: ReportFormat = "text",
    output: OutputOption = None,
) -> None:
    """What is this server's real window, and does it cut?

    Sends ever longer requests until one is refused or cut, then finds out what is lost.
    """
    with running(Prober(live.run, settings, up_to), live, form, output) as result:
        write_result(result.to_dict, probe_view(result), form, output)

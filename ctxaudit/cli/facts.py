from datetime import datetime
from typing import Annotated

from typer import Option

from ctxaudit.audit.facts import fact_versions
from ctxaudit.cli.options import AllOption, LogArgument, OutputOption, ReportFormat, parse_time, settings_options
from ctxaudit.cli.output import complain, refuse_overwriting, write_result
from ctxaudit.facts.versions import State
from ctxaudit.render.facts import facts_view
from ctxaudit.settings import Settings


@settings_options
def command(
    *,
    log: LogArgument,
    entity: Annotated[
        str | None, Option(metavar="TEXT", help="Only facts with this in their name, such as an id or a field.")
    ] = None,
    agent: Annotated[str | None, Option(metavar="NAME", help="Only versions that this agent held.")] = None,
    state: Annotated[State | None, Option(help="Only versions that end up in this state.")] = None,
    at: Annotated[
        datetime | None,
        Option(parser=parse_time, metavar="TIME", help="Only versions that were current, or held by --agent, then."),
    ] = None,
    every: AllOption = False,
    settings: Settings,
    form: ReportFormat = "text",
    output: OutputOption = None,
) -> None:
    """Which version of a fact did each agent hold?

    A fact is one field of one thing that a tool result shows. LOG is a log, a ledger file, or - for standard input.
    """
    refuse_overwriting(output, [log])
    result = fact_versions(log, entity=entity, agent=agent, state=state, at=at, on_problem=complain, settings=settings)
    write_result(result.to_dict, facts_view(result, every=every), form, output)

from typing import Annotated, Literal

from typer import Argument, Option

from ctxaudit.audit.trace import trace
from ctxaudit.audit.trace.local import local_transcripts
from ctxaudit.audit.trace.result import Conversation
from ctxaudit.cli.options import FORMAT, AllOption, OutputOption, RedactOption, settings_options
from ctxaudit.cli.output import complain, refuse_overwriting, write, write_view
from ctxaudit.cli.progress import progress
from ctxaudit.cli.workers import jobs_for, workers
from ctxaudit.context import CtxauditError
from ctxaudit.count.text import expect_files
from ctxaudit.formats.files import expand
from ctxaudit.render.csv import to_csv
from ctxaudit.render.json import to_json_lines, to_json_list
from ctxaudit.render.trace import trace_view
from ctxaudit.settings import Settings


@settings_options
def command(
    *,
    logs: Annotated[list[str] | None, Argument(metavar="LOG...", allow_dash=True, hidden=True)] = None,
    local: Annotated[bool, Option("--local", help="Read the transcripts of this machine's coding agents.")] = False,
    since: Annotated[str | None, Option(metavar="TIME", help="Start at a date, a time or an age such as 7d.")] = None,
    until: Annotated[str | None, Option(metavar="TIME", help="End with this day, or at this time.")] = None,
    by: Annotated[
        str | None, Option(metavar="KEY", help="Group by day, week, model, agent, user, project or metadata.KEY.")
    ] = None,
    against: Annotated[str | None, Option(metavar="LOG", help="Compare with an earlier period or release.")] = None,
    calls: Annotated[bool, Option("--calls", help="Add the largest conversations, call by call.")] = False,
    every: AllOption = False,
    jobs: Annotated[
        int | None, Option("-j", "--jobs", min=1, metavar="N", help="Use N processes. Large logs get one a core.")
    ] = None,
    settings: Settings,
    form: Annotated[Literal["text", "json", "jsonl", "csv", "markdown", "html"], FORMAT] = "text",
    output: OutputOption = None,
    redact: RedactOption = False,
) -> None:
    """What do the conversations of a log cost and lose, and what should change?

    LOG is a file, a folder, a glob, or - for standard input. jsonl and csv give a row for each call.
    """
    logs = logs or []
    if not (logs or local):
        raise CtxauditError("name a LOG, or pass --local to read the transcripts of your coding agents")
    if against == "-" and "-" in logs:
        raise CtxauditError("standard input can be read only once; save one of the two logs to a file")
    inputs = [*logs, *filter(None, [against]), *(local_transcripts() if local else ())]
    refuse_overwriting(output, inputs)
    files = expand(inputs)
    expect_files(file.path for file in files)
    jobs = jobs_for(files, jobs)
    contents = None
    if form == "html":
        from ctxaudit.render.html.contents import Contents

        contents = Contents(redact=redact)
    with progress() as advance, workers(jobs) as pool:
        result = trace(
            *logs,
            local=local,
            since=since,
            until=until,
            by=by,
            against=against,
            executor=pool,
            workers=jobs,
            on_progress=advance,
            on_label=contents.add if contents else None,
            settings=settings,
        )
    for problem in result.problems:
        complain(problem)
    rows = (row.to_dict() for row in result.rows())
    if form == "json":
        conversations = map(Conversation.to_dict, result.conversations)
        write(to_json_list("conversations", conversations, result.json_fields()), output)
    elif form in ("jsonl", "csv"):
        write(to_csv(rows) if form == "csv" else to_json_lines(rows), output)
    elif contents:
        from ctxaudit.render.html.trace import trace_page

        write(trace_page(result, contents, every=every), output)
    else:
        write_view(trace_view(result, calls=calls, every=every), form, output)

from typing import Annotated, Literal

from typer import Argument, Option

from ctxaudit.audit.why import why
from ctxaudit.cli.options import FORMAT, LogArgument, OutputOption, RedactOption, settings_options
from ctxaudit.cli.output import complain, refuse_overwriting, write, write_result
from ctxaudit.render.why import to_mermaid, why_view
from ctxaudit.settings import Settings


@settings_options
def command(
    *,
    log: LogArgument,
    text: Annotated[str, Argument(metavar="TEXT", hidden=True)],
    agent: Annotated[str | None, Option(metavar="NAME", help="Start from where this agent made the claim.")] = None,
    call: Annotated[int | None, Option(min=1, metavar="N", help="Start from this call.  [default: the last]")] = None,
    settings: Settings,
    form: Annotated[Literal["text", "json", "mermaid", "markdown", "html"], FORMAT] = "text",
    output: OutputOption = None,
    redact: RedactOption = False,
) -> None:
    """Where did this claim come from?

    Follows TEXT back through the hand-overs to the tool result or user turn where it began. TEXT need not be a
    quote: "12 in stock" also finds "in_stock": 12. LOG is a log, a ledger file, or - for standard input.
    """
    refuse_overwriting(output, [log])
    result = why(log, text, agent=agent, call=call, on_problem=complain, settings=settings)
    if form == "mermaid":
        write(to_mermaid(result), output)
    elif form == "html":
        from ctxaudit.render.html.why import why_page

        write(why_page(result, redact=redact), output)
    else:
        write_result(result.to_dict, why_view(result), form, output)

from typing import Annotated

from typer import Argument, Option

from ctxaudit.audit.diff import compare
from ctxaudit.cli.inputs import read_label
from ctxaudit.cli.options import AllOption, AsOption, OutputOption, PageFormat, RedactOption, settings_options
from ctxaudit.cli.output import refuse_overwriting, write, write_result
from ctxaudit.count.text import expect_files
from ctxaudit.render.diff import diff_view
from ctxaudit.settings import Settings


@settings_options
def command(
    *,
    old: Annotated[str, Argument(metavar="OLD", allow_dash=True, hidden=True)],
    new: Annotated[str, Argument(metavar="NEW", allow_dash=True, hidden=True)],
    old_call: Annotated[
        int | None, Option(min=1, metavar="N", help="Which call of OLD.  [default: the fullest]")
    ] = None,
    new_call: Annotated[
        int | None, Option(min=1, metavar="N", help="Which call of NEW.  [default: the fullest]")
    ] = None,
    every: AllOption = False,
    read_as: AsOption = None,
    settings: Settings,
    form: PageFormat = "text",
    output: OutputOption = None,
    redact: RedactOption = False,
) -> None:
    """What changed between two requests?

    OLD and NEW may be in different dialects, and either may be a bare message list or a prompt file.
    """
    refuse_overwriting(output, [old, new])
    expect_files([old, new])
    before = read_label(old, old_call, settings, as_prompt=read_as == "prompt")
    after = read_label(new, new_call, settings, as_prompt=read_as == "prompt")
    result = compare(before, after, settings)
    if form == "html":
        from ctxaudit.render.html.diff import diff_page

        write(diff_page(result, every=every, redact=redact), output)
    else:
        write_result(result.to_dict, diff_view(result, every=every), form, output)

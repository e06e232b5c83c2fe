import sys
from contextlib import nullcontext, redirect_stdout
from typing import Annotated, Literal

import typer
from typer import Option

from ctxaudit.audit.trim.strategies import KEEP, SUMMARY, compare_strategies
from ctxaudit.audit.trim.trim import Trimmer, room_of
from ctxaudit.cli.inputs import read_label
from ctxaudit.cli.options import AllOption, CallOption, FileArgument, OutputOption, format_by_suffix, settings_options
from ctxaudit.cli.output import names_file, refuse_overwriting, write, write_result
from ctxaudit.count.text import expect_files
from ctxaudit.render.json import request_to_json
from ctxaudit.render.trim import comparison_view, trim_view
from ctxaudit.settings import Settings


def _parse_budget(text: str) -> str:
    """Return `window`, or a number of tokens without its commas."""
    digits = text.replace(",", "")
    if text != "window" and not (digits.isdecimal() and int(digits)):
        raise typer.BadParameter("expected a number of tokens, or `window`")
    return digits


def _report_format(ctx: typer.Context, param: typer.CallbackParam, form: str) -> str:
    """Only with --compare does -o name the report's file. Otherwise it names the new request's."""
    return format_by_suffix(ctx, param, form) if ctx.params.get("compare") else form


@settings_options
def command(
    *,
    file: FileArgument,
    to: Annotated[
        str | None,
        Option(parser=_parse_budget, metavar="TOKENS", help="Then cut the input to this size, or to fit the `window`."),
    ] = None,
    drop_outdated: Annotated[
        bool, Option("--drop-outdated", help="Replace each result that was read again with a note. Loses old values.")
    ] = False,
    compare: Annotated[
        bool, Option("--compare", help="Trim nothing, but compare ways of managing this history.")
    ] = False,
    keep: Annotated[int, Option(min=1, metavar="TURNS", help="How many turns --compare keeps.")] = KEEP,
    summary: Annotated[int, Option(min=1, metavar="TOKENS", help="The size of a summary in --compare.")] = SUMMARY,
    every: AllOption = False,
    call: CallOption = None,
    settings: Settings,
    form: Annotated[
        Literal["text", "json", "markdown"], Option("--format", callback=_report_format, help="The form of the report.")
    ] = "text",
    output: OutputOption = None,
) -> None:
    """What would this request be, cleaned and cut to a budget?

    The new request goes to standard output and the report, in --format, to standard error. With -o, the request goes
    to that file and the report to standard output. No value is lost without --to or --drop-outdated. Exits 1 if the
    budget cannot be met.
    """
    refuse_overwriting(output, [file])
    expect_files([file])
    found = read_label(file, call, settings)
    budget = room_of(found) if to == "window" else int(to) if to else None
    if compare:
        comparison = compare_strategies(found, settings, keep=keep, budget=budget, summary=summary)
        write_result(comparison.to_dict, comparison_view(comparison, every=every), form, output)
        return
    if to == "window":
        result = Trimmer(settings).trim_to_window(found, drop_outdated=drop_outdated)
    else:
        result = Trimmer(settings).trim(found, budget, drop_outdated=drop_outdated)
    write(request_to_json(result.body), output)
    with nullcontext() if names_file(output) else redirect_stdout(sys.stderr):
        write_result(result.to_dict, trim_view(result, every=every), form, None)
    raise typer.Exit(0 if result.fits else 1)

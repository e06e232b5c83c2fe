from pathlib import Path
from typing import Annotated, Literal

import typer
from msgspec.structs import replace
from typer import Argument, Option

from ctxaudit.audit.check.gate import check, with_gate
from ctxaudit.audit.check.git import hook_base
from ctxaudit.audit.check.selection import Selection
from ctxaudit.audit.check.starter import STARTER, write_starter
from ctxaudit.cli.endpoint import LiveOptions, call_progress, endpoint_options, write_estimate
from ctxaudit.cli.options import FORMAT, AllOption, AsOption, OutputOption, settings_options
from ctxaudit.cli.output import complain, refuse_overwriting, write, write_view
from ctxaudit.count.text import expect_files
from ctxaudit.live.replay.compare import DEFAULT_RUNS, FEWEST_RUNS
from ctxaudit.live.run_options import EndpointChoice
from ctxaudit.render.check import check_view
from ctxaudit.render.ci import WRITERS
from ctxaudit.settings import Settings
from ctxaudit.settings.gate import FailOn


def _parse_budgets(given: list[str]) -> dict[str, str]:
    if not all("=" in budget for budget in given):
        raise typer.BadParameter("expected NAME=AMOUNT, such as tools=1000 or history=40%", param_hint="'--budget'")
    return {name.strip(): amount.strip() for name, _, amount in (budget.rpartition("=") for budget in given)}


def _with_more_paths(more: list[str], paths: list[str], settings: Settings) -> tuple[list[str], Settings]:
    """Add to the paths that were given, or else to those of the settings, which a given path would replace."""
    gate = settings.check
    if paths or not (gate.paths or gate.compose):
        return [*paths, *more], settings
    return [], replace(
        settings, check=replace(gate, paths=(*gate.paths, *(str(Path(path).absolute()) for path in more)))
    )


@settings_options
@endpoint_options
def command(
    *,
    ctx: typer.Context,
    paths: Annotated[list[str], Argument(metavar="[PATH...]", allow_dash=True, default_factory=list, hidden=True)],
    also: Annotated[
        list[str] | None, Option(metavar="PATH", help="Check this as well as the settings' paths. May be repeated.")
    ] = None,
    base: Annotated[str | None, Option(metavar="REF", help="Compare with the same files at this git ref.")] = None,
    hook: Annotated[
        bool, Option("--hook", help="For pre-commit: judge the commit or push, or with neither, the files as they are.")
    ] = False,
    baseline: Annotated[
        Path | None, Option(dir_okay=False, metavar="FILE", help="Compare with this saved baseline.")
    ] = None,
    save_baseline: Annotated[
        Path | None, Option(dir_okay=False, metavar="FILE", help="Save a baseline, which holds no prompt text.")
    ] = None,
    budget: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=AMOUNT",
            help="A limit, such as total=8000, tools=15%, each_tool=300, tool.search=500 or headroom=1000. "
            "May be repeated.",
        ),
    ] = None,
    max_growth: Annotated[
        str | None,
        Option(metavar="PERCENT", help="How much a request may grow.  [default: what is cheap in money and headroom]"),
    ] = None,
    fail_on: Annotated[FailOn | None, Option(help="The least serious finding that fails.  [default: error]")] = None,
    quote: Annotated[bool, Option("--quote", help="Show the changed sentences, and let findings quote.")] = False,
    every: AllOption = False,
    init: Annotated[bool, Option("--init", help="Write starter settings for the paths given.")] = False,
    read_as: AsOption = None,
    replay: Annotated[
        bool, Option("--replay", help="Send the changed requests and their bases to a model, and judge what it does.")
    ] = False,
    runs: Annotated[
        int, Option(min=FEWEST_RUNS, max=50, metavar="N", help="Replays of each side; twice as many if it is unclear.")
    ] = DEFAULT_RUNS,
    live: LiveOptions,
    settings: Settings,
    form: Annotated[Literal["text", "json", "markdown", "github", "sarif", "junit"], FORMAT] = "text",
    output: OutputOption = None,
) -> None:
    """May this change be merged?

    PATH is a request, a log, a prompt file, a folder or a glob; by default, the paths in the settings. Exits 0 if the
    gate passes, 1 if it fails, and 2 if something could not be checked. Only --replay uses a network, and it runs
    no tool.
    """
    budgets = _parse_budgets(budget or [])
    if not replay and (live.dry_run or live.run.run or live.run.choice._replace(model=None) != EndpointChoice()):
        ctx.fail("the options for an endpoint go with --replay")
    if replay and (save_baseline or init):
        ctx.fail("--replay does not go with --save-baseline or --init")
    paths, settings = _with_more_paths(also or [], paths, settings)
    if init:
        for problem in write_starter(paths, settings, as_prompt=read_as == "prompt"):
            complain(f"excluded {problem}")
        complain(f"wrote {STARTER}; now run `ctxaudit check`, and in CI `ctxaudit check --base origin/main`")
        return
    expect_files(paths)
    if output:
        inputs = [file for target in Selection(paths, settings, ()).targets() for file in target.files]
        refuse_overwriting(output, [*inputs, baseline, save_baseline])
    report = check(
        *paths,
        base=hook_base() if hook and base is None and not baseline else base,
        baseline=baseline,
        save_baseline=save_baseline,
        budgets=budgets,
        max_growth=max_growth,
        fail_on=fail_on,
        as_prompt=read_as == "prompt",
        keep_requests=replay,
        settings=settings,
    )
    if replay:
        from ctxaudit.live.replay.run import Replayer

        replayer = Replayer(report, live.run, with_gate(settings, None, fail_on=fail_on), runs)
        if replayer.session and live.dry_run:
            write_estimate(replayer.estimate, replayer.session, form, output)
            return
        report = replayer.run(call_progress)
    for problem in report.problems:
        complain(problem)
    if form in WRITERS:
        write(WRITERS[form](report, quote), output)
    elif report.files or output or form == "markdown":
        view = check_view(report, quote=quote, every=every, causes=form == "markdown" or bool(output))
        write_view(view, form, output)
    if save_baseline:
        complain(f"{'saved' if report.passed else 'did not save'} the baseline {save_baseline}")
    raise typer.Exit(report.exit_code)

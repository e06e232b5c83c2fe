"""What the commands that call a model share: their options, the spending limit, progress and the saved run."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple, TypeVar, get_args

import typer
from typer import Option

from ctxaudit.cli.options import EndpointOption, given_path, option_group
from ctxaudit.cli.output import complain, names_file, write_result
from ctxaudit.cli.progress import progress_display
from ctxaudit.live.run_options import DEFAULT_CONCURRENCY, DEFAULT_TIMEOUT, EndpointChoice, RunOptions
from ctxaudit.live.spending import DEFAULT_DOLLARS, Estimate, SpendingLimit
from ctxaudit.render.live import estimate_view
from ctxaudit.settings.endpoints import Api

if TYPE_CHECKING:
    from ctxaudit.live.session import LiveJob, Session

T = TypeVar("T")

_MOST_AT_ONCE = 64
_CLEAR_LINE = "\r\x1b[K"


class LiveOptions(NamedTuple):
    run: RunOptions
    dry_run: bool


def _confirm(question: str) -> bool:
    return typer.confirm(_CLEAR_LINE + question, err=True)


@contextmanager
def call_progress(session: "Session", calls: int | None = None) -> Iterator[None]:
    """Show a bar of the answers that have come, out of `calls` if that is known."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.progress import BarColumn, MofNCompleteColumn, TimeElapsedColumn

    # The bar is redrawn only when an answer comes, so it never overwrites the question about spending.
    columns = ("Calls", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    with progress_display(*columns, redirect_stderr=False) as bar:
        task = bar.add_task("", total=calls)
        session.on_answer = lambda: bar.update(task, advance=1, refresh=True)
        yield


def write_estimate(estimate: Estimate, session: "Session", form: str, output: Path | None) -> None:
    result = {**estimate.to_dict(), "endpoint": session.endpoint.to_dict()}
    write_result(lambda: result, estimate_view(estimate, session.endpoint), form, output)


@contextmanager
def running(
    job: "LiveJob[T]", live: LiveOptions, form: str, output: Path | None, calls: int | None = None
) -> Iterator[T]:
    """Yield a job's result, and keep its answers until that is written. A dry run writes the estimate and exits."""
    if live.dry_run:
        # An estimate is no report, so it is printed as text and not written where a page would go.
        write_estimate(job.estimate, job.session, form, None if form == "html" else output)
        raise typer.Exit
    with job.session.saving():
        with call_progress(job.session, calls):
            result = job.run()
        yield result


def _check_timeout(seconds: float | None) -> float | None:
    if seconds is not None and seconds <= 0:
        raise typer.BadParameter("expected more than 0 seconds")
    return seconds


def _read_live_options(
    ctx: typer.Context,
    base_url: Annotated[str | None, Option(metavar="URL", help="The server, such as http://localhost:11434.")] = None,
    endpoint: EndpointOption = None,
    api: Annotated[Api | None, Option("--api", metavar="API", help=f"One of {', '.join(get_args(Api))}.")] = None,
    key_env: Annotated[
        str | None, Option(metavar="VARIABLE", help="Send the key in this variable to --base-url.")
    ] = None,
    concurrency: Annotated[
        int | None,
        Option(
            min=1,
            max=_MOST_AT_ONCE,
            metavar="N",
            help=f"Calls at once.  [default: {DEFAULT_CONCURRENCY}, or 1 locally]",
        ),
    ] = None,
    timeout: Annotated[
        float | None,
        Option(
            callback=_check_timeout,
            metavar="SECONDS",
            help=f"The longest wait for one call.  [default: {DEFAULT_TIMEOUT}]",
        ),
    ] = None,
    max_cost: Annotated[float, Option(min=0, metavar="DOLLARS", help="Ask before spending more.")] = DEFAULT_DOLLARS,
    yes: Annotated[bool, Option("-y", "--yes", help="Spend whatever it takes, without asking.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Print the calls, tokens and price, and send nothing.")] = False,
    run: Annotated[
        Path | None,
        Option(dir_okay=False, metavar="FILE", help="Keep the answers in this file, and reuse those that it holds."),
    ] = None,
) -> LiveOptions:
    outputs = (run, given_path(ctx, "output"), given_path(ctx, "smallest"))
    written = [path.resolve() for path in outputs if path and names_file(path)]
    if len(set(written)) < len(written):
        ctx.fail("--run and each output need a file of their own")
    # A model that was typed with --model outranks the endpoint's own. One from the settings file does not.
    choice = EndpointChoice(
        model=ctx.params["model"],
        base_url=base_url,
        endpoint=endpoint,
        api=api,
        key_env=key_env,
        concurrency=concurrency,
        timeout=timeout,
    )
    is_attended = sys.stdin.isatty() and sys.stderr.isatty()
    limit = SpendingLimit(max_cost, _confirm if is_attended else None, yes)
    return LiveOptions(RunOptions(choice, limit, run, complain), dry_run)


endpoint_options = option_group("live", _read_live_options)

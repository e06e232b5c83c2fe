from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from ctxaudit.cli.endpoint import LiveOptions, endpoint_options, running
from ctxaudit.cli.inputs import read_label
from ctxaudit.cli.options import CallOption, OutputOption, PageFormat, RedactOption, settings_options
from ctxaudit.cli.output import complain, refuse_overwriting, write, write_result
from ctxaudit.context import CtxauditError
from ctxaudit.live.blindtest.design import Design
from ctxaudit.live.blindtest.run import HOSTED_LENGTH, LOCAL_LENGTH, Experiment
from ctxaudit.live.blindtest.tasks import OwnFact, Task, read_suite
from ctxaudit.render.blindtest import blindtest_view
from ctxaudit.settings import Settings

_SHORTEST, _LONGEST = 200, 2_000_000
_MOST_POSITIONS = 21


def _parse_lengths(given: list[str]) -> tuple[int, ...]:
    parts = (part.strip().lower() for text in given for part in text.split(","))
    with suppress(ValueError):
        lengths = tuple(int(part[:-1] + "000" if part.endswith("k") else part) for part in parts)
        if all(_SHORTEST <= length <= _LONGEST for length in lengths):
            return lengths
    raise typer.BadParameter(f"expected {_SHORTEST} to {_LONGEST:,} tokens, such as 4000,16k", param_hint="'--length'")


def _parse_depths(text: str) -> tuple[float, ...]:
    """Return depths from 0 to 1, given a number of evenly spaced ones or a list of percentages or fractions."""
    with suppress(ValueError):
        if "," not in text and 2 <= (count := int(text)) <= _MOST_POSITIONS:
            return tuple(round(index / (count - 1), 4) for index in range(count))
        depths = sorted({float(part.strip().removesuffix("%")) for part in text.split(",")})
        if all(0 <= depth <= 100 for depth in depths) and 2 <= len(depths) <= _MOST_POSITIONS:
            return tuple(depth / 100 if depths[-1] > 1 else depth for depth in depths)
    raise typer.BadParameter(
        f"expected 2 to {_MOST_POSITIONS} depths from 0 to 100, such as 0,50,100", param_hint="'--positions'"
    )


def _as_percent(value: float | None) -> float | None:
    """Read 0.8 as 80%. Taken as 0.8%, it would make a gate that never fails."""
    if value is not None and not 0 <= value <= 100:
        raise typer.BadParameter("expected a percentage from 0 to 100")
    return value * 100 if value and value <= 1 else value


def _own_facts(fact: str | None, question: str | None, expect: str | None, suite: Path | None) -> tuple[OwnFact, ...]:
    given = [text for text in (fact, question, expect) if text is not None]
    if given and (len(given) < 3 or not all(map(str.strip, given))):
        raise typer.BadParameter("--fact, --question and --expect go together, and none may be empty")
    return (*([OwnFact(*given)] if given else []), *(read_suite(suite) if suite else []))


@settings_options
@endpoint_options
def command(
    *,
    file: Annotated[str | None, Argument(metavar="[FILE]", allow_dash=True, hidden=True)] = None,
    task: Annotated[Task, Option(help="What to plant.")] = "recall",
    length: Annotated[
        list[str] | None,
        Option(
            metavar="TOKENS,...",
            help="The size of the made-up context; a list sweeps.  "
            f"[default: {HOSTED_LENGTH}, or {LOCAL_LENGTH} locally]",
        ),
    ] = None,
    positions: Annotated[
        str | None, Option(metavar="N|DEPTH,...", help="How many depths to plant at, or which.  [default: 5]")
    ] = None,
    trials: Annotated[
        int | None, Option(min=1, max=1000, metavar="N", help="Questions at each position.  [default: 40]")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="Decides the made-up facts and their places.")] = 0,
    fact: Annotated[str | None, Option(metavar="TEXT", help="Plant this sentence, in place of made-up facts.")] = None,
    question: Annotated[str | None, Option(metavar="TEXT", help="What to ask about --fact.")] = None,
    expect: Annotated[str | None, Option(metavar="TEXT", help="What a right answer holds.")] = None,
    suite: Annotated[
        Path | None, Option(dir_okay=False, metavar="FILE", help="A file of facts, questions and answers.")
    ] = None,
    max_output: Annotated[int | None, Option(min=16, metavar="TOKENS", help="Room for one answer.")] = None,
    fail_under: Annotated[
        float | None, Option(callback=_as_percent, metavar="PERCENT", help="Exit 1 if any position scores less.")
    ] = None,
    call: CallOption = None,
    live: LiveOptions,
    settings: Settings,
    form: PageFormat = "text",
    output: OutputOption = None,
    redact: RedactOption = False,
) -> None:
    """Where does this model stop noticing?

    Plants facts at several depths of the request in FILE, or of a made-up agent context, and asks a real model for
    them.
    """
    lengths = _parse_lengths(length or [])
    depths = () if positions is None else _parse_depths(positions)
    own = _own_facts(fact, question, expect, suite)
    refuse_overwriting(output, [file, suite])
    request = read_label(file, call, settings).call if file else None
    experiment = Experiment(live.run, settings, Design(task, own, depths, trials, seed, max_output), request, lengths)
    with running(experiment, live, form, output, experiment.estimate.bill.calls) as result:
        if form == "html":
            from ctxaudit.render.html.blindtest import blindtest_page

            write(blindtest_page(result, redact=redact), output)
        else:
            write_result(result.to_dict, blindtest_view(result), form, output)
    if fail_under is not None and result.is_under(fail_under):
        complain(f"not every position is shown to reach {fail_under:g}%")
        raise typer.Exit(1)
    if result.verdict.kind == "unanswered":
        raise CtxauditError("no trial could be scored")

"""The command line. Each command is the function `command` in the module of its name."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Annotated, Any, TextIO

import typer
from typer.core import TyperGroup

# The first line of each command's help is repeated here, so that `--help` loads none of them.
COMMANDS = {
    "label": "What is in this request, does it fit, and what is wrong with it?",
    "show": "What does the model see, block by block?",
    "check": "May this change be merged?",
    "diff": "What changed between two requests?",
    "trim": "What would this request be, cleaned and cut to a budget?",
    "trace": "What do the conversations of a log cost and lose, and what should change?",
    "why": "Where did this claim come from?",
    "facts": "Which version of a fact did each agent hold?",
    "blindtest": "Where does this model stop noticing?",
    "probe": "What is this server's real window, and does it cut?",
    "ablate": "Which blocks does the answer depend on?",
    "record": "What does my application really send?",
    "rules": "What do the rules look for?",
    "models": "What is known about a model?",
}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class _LazyGroup(TyperGroup):
    """Imports only the command that runs, and turns expected errors into one line and an exit code.

    Typer keeps the types of these methods' arguments private, so they are `Any` here.
    """

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{cmd_name}")
        single = typer.Typer(add_completion=False, rich_markup_mode=None)
        single.command(cmd_name, context_settings=getattr(module, "CONTEXT_SETTINGS", None))(module.command)
        return typer.main.get_command(single)

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: Any) -> Any:
        from ctxaudit.cli.output import complain
        from ctxaudit.context import CtxauditError
        from ctxaudit.context.errors import reason_for

        try:
            return super().invoke(ctx)
        except CtxauditError as error:
            complain(error)
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except MemoryError:
            complain("out of memory; split the input into smaller files")
            ctx.exit(2)
        except OSError as error:
            if isinstance(error, BrokenPipeError):
                ctx.exit(_PIPE_CLOSED)
            complain(f"{error.filename or 'cannot write the output'}: {reason_for(error)}")
            ctx.exit(2)


app = typer.Typer(
    name="ctxaudit",
    cls=_LazyGroup,
    context_settings={"help_option_names": ["-h", "--help"]},
    no_args_is_help=True,
    # Usage errors quote what the user typed, which must not be read as markup.
    rich_markup_mode=None,
    # Typer's tracebacks can show local variables, and those hold prompts and keys.
    pretty_exceptions_enable=False,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"ctxaudit, version {version('ctxaudit-cli')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Audit what an LLM request really holds."""


def main() -> None:
    # Parsed JSON is many small objects without cycles, so frequent garbage collection only costs time.
    gc.set_threshold(300_000, 20, 20)
    for name in ("stdout", "stderr"):
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
        elif stream is None:
            setattr(sys, name, io.StringIO())
    # The manual asks for a completion script with `bash_source`, which typer spells `source_bash`.
    if (request := os.environ.get("_CTXAUDIT_COMPLETE", "")).endswith("_source"):
        os.environ["_CTXAUDIT_COMPLETE"] = f"source_{request.removesuffix('_source')}"
    try:
        app(prog_name="ctxaudit")
    finally:
        for stream in (sys.stdout, sys.stderr):
            _flush(stream)
        # This spares Python a last search of every object for cycles as it exits.
        gc.freeze()


def _flush(stream: TextIO) -> None:
    """Flush a stream, or discard what it holds so that Python does not report a closed pipe or full disk again."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())

"""The report of `models --learn`: how close the counts are to the bills, and the settings that close the gap."""

from collections.abc import Iterator

from ctxaudit.audit.learn import CLOSE, LEAST_CALLS, Learned, LearnedModel
from ctxaudit.context.values import dumps
from ctxaudit.context.wording import plural
from ctxaudit.render.view import GAP, Cell, Element, Heading, Verbatim, line, table


def learned_view(result: Learned) -> Iterator[Element]:
    yield Heading("Overhead", f"from {plural(sum(model.calls for model in result.models), 'billed call')}")
    header = ["Model", "Host", "Calls", f"Within {CLOSE:.0%}", "With overhead"]
    yield from table(list(map(_row, result.models)), "<<>>>", header)
    yield GAP
    if result.skipped:
        reasons = "no usage, a file, or context that the log does not show"
        yield line(f"Left out {plural(result.skipped, 'call')} with {reasons}.")
    if not (tables := [_toml(model) for model in result.models if model.overhead]):
        yield line("There is nothing to add to the settings.")
        return
    yield line("The last column is for the calls that were fitted. To count this way, add to ctxaudit.toml:")
    yield GAP
    yield Verbatim("\n\n".join(tables), 2)


def _row(model: LearnedModel) -> list[Cell]:
    if model.overhead is None:
        after = f"needs {LEAST_CALLS} calls"
    else:
        after = f"{model.close_after:.0%}" if model.overhead else "no gain"
    return [model.model, model.host or "unknown", f"{model.calls:,}", f"{model.close_before:.0%}", after]


def _toml(model: LearnedModel) -> str:
    fields = {"host": model.host, **(model.overhead or {})}
    lines = [f"{name} = {dumps(value)}" for name, value in fields.items() if value]
    return "\n".join([f"[[models.{dumps(model.model)}.overhead]]", *lines])

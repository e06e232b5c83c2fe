"""The report of a probe."""

from collections.abc import Iterator

from ctxaudit.live.probe.prompts import NAMES, Shape
from ctxaudit.live.probe.result import Basis, Fate, OverflowTrial, Probe
from ctxaudit.render.live import run_view, settings_view
from ctxaudit.render.view import GAP, Cell, Element, Heading, Style, StyledText, line, note, table

_BASES: dict[Basis, str] = {
    "stated": "as the server states it",
    "counts": "by the server's token counts",
    "refusals": "by which sizes it refuses",
    "words": "by planted names alone (a model that stops reading looks the same)",
}
_SHAPES: dict[Shape, str] = {"one-message": "One long message", "many-messages": "Many short ones"}
_FATES: dict[Fate, Style] = {"kept": "", "lost": "bad", "unknown": "dim"}


def probe_view(result: Probe) -> Iterator[Element]:
    endpoint, window = result.run.endpoint, result.window
    yield Heading("Probe", f"{endpoint.model} at {endpoint.address}")
    if window is None:
        yield line(
            StyledText("NO LIMIT FOUND", "good"), f"   {result.accepted:,} tokens got through; --up-to tries more"
        )
    else:
        style: Style = "bad" if result.behaviour == "truncates" else "good"
        yield line(StyledText(result.behaviour.upper(), style), f"   beyond a window of {window.size:,} tokens")
        spread = f"From {window.low:,} to {window.high:,}" if window.low < window.high else "Exactly"
        yield note(f"{spread}, {_BASES[window.basis]}")
    if result.behaviour == "truncates":
        header = ["", "Sent", "Counted", *map(str.capitalize, NAMES)]
        yield from table(list(map(_row, result.shapes)), "<>><<<<", header)
        yield GAP
        yield from (line(_sentence(shape)) for shape in result.shapes)
    yield from settings_view(result.settings, "For `label` and `check` to use this")
    yield from run_view(result.run)


def _row(shape: OverflowTrial) -> list[Cell]:
    fates = [StyledText(fate, _FATES[fate]) for fate in (shape.places or {}).values()] or [StyledText("")] * len(NAMES)
    return [_SHAPES[shape.shape], f"~{shape.sent:,}", f"{shape.reported:,}" if shape.reported else "", *fates]


def _sentence(shape: OverflowTrial) -> str:
    if shape.behaviour != "truncates":
        return f"{_SHAPES[shape.shape]}: {'refused' if shape.behaviour == 'refuses' else 'accepted whole'}."
    dropped = (
        f"drops the {shape.drops.replace('-', ' ')}" if shape.drops else "cuts it, but the names do not show where"
    )
    system = {True: "survives", False: "is lost", None: "may be lost"}[shape.system_survives]
    return f"{_SHAPES[shape.shape]}: {dropped}, and the system prompt {system}."

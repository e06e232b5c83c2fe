"""Filling a template. Every value that a template prints is masked and escaped automatically."""

import json
from base64 import b64encode
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib.resources import files
from itertools import takewhile

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from msgspec import to_builtins

from ctxaudit.audit.align import speaker
from ctxaudit.context import format_path
from ctxaudit.context.wording import plural
from ctxaudit.render.figures import SECTION_TITLES, dollars, number, price_column, share, signed
from ctxaudit.render.view import GAP, ReportTable, View, printable, span

_VIEW_SCRIPTS = ("blocks.js", "calls.js", "conversations.js", "router.js")
_BAR_MARKS = " ▏▎▍▌▋▊▉█▓▒░"


def page(template: str, view: View, data: object = None, **values: object) -> Iterator[str]:
    """Return a page in pieces. Its heading and verdict are the elements of `view` before the first blank line.

    `data` is for the scripts that draw calls and conversations. The caller must mask the text in it.
    """
    heading, verdict, *remarks = takewhile(lambda element: element != GAP, view)
    scripts = ["page.js", *(_VIEW_SCRIPTS if data else ())]
    style, script = _static("report.css"), Markup("\n").join(map(_static, scripts))
    values |= {
        "heading": heading,
        "verdict": verdict,
        "remarks": remarks,
        "style": style,
        "script": script,
        "data": data,
    }
    return _environment().get_template(template).generate(values)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(__name__),
        autoescape=True,
        finalize=_printed,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(
        TITLES=SECTION_TITLES, plural=plural, price_column=price_column, share=share, speaker=speaker
    )
    environment.filters.update(
        digest=_digest,
        dollars=dollars,
        embedded=_embedded,
        kind=lambda element: type(element).__name__,
        number=number,
        path=format_path,
        percent=lambda fraction: Markup(f"{fraction * 100:.3f}%"),
        signed=signed,
        span=span,
        worded_columns=_worded_columns,
    )
    return environment


def _printed(value: object) -> object:
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _static(name: str) -> Markup:
    return Markup((files(__package__) / "static" / name).read_text(encoding="utf-8"))


def _embedded(value: object) -> Markup:
    """Return JSON that cannot end its script element. It is ASCII, which a browser reads more quickly."""
    return Markup(json.dumps(to_builtins(value), separators=(",", ":")).replace("<", r"\u003c"))


def _digest(text: str) -> Markup:
    """Return the hash by which the content security policy allows an inline style sheet or script."""
    return Markup(f"'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'")


def _worded_columns(table: ReportTable) -> list[int]:
    """Return the indexes of the columns with text. Bars drawn in characters are left out, as a page has charts."""
    columns = enumerate(zip(*table.rows, strict=True))
    return [index for index, cells in columns if any(span(cell).text.strip(_BAR_MARKS) for cell in cells)]

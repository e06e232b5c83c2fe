"""The template engines. `sandbox.py` runs this file as a script, which imports nothing from ctxaudit.

Its arguments are the longest output in characters and the most memory in bytes. It reads one job a line, as JSON:
`engine`, `text`, `variables` and `assume_given`. It answers with `text` and `unfilled`, or with `error`. Before that it
may ask for files with `include`, and is sent the text of each, or null.

A variable without a value is printed as `{{name}}`. With `assume_given`, it is also true and has one member, so that
the text in conditions and loops is counted.
"""

import io
import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any

from jinja2 import FunctionLoader, TemplateNotFound, TemplateSyntaxError, Undefined, nodes
from jinja2.exceptions import FilterArgumentError, SecurityError
from jinja2.sandbox import SandboxedEnvironment


class RenderJob:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.text, self.variables, self.assume_given = fields["text"], fields["variables"], fields["assume_given"]
        self.unfilled: dict[str, None] = {}

    def placeholder(self, name: str) -> str:
        """Note that a variable has no value, and return the text that stands in for it."""
        self.unfilled[name] = None
        return f"{{{{{name}}}}}"


def _send(answer: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(answer) + "\n")
    sys.stdout.flush()


def _included(name: str) -> str | None:
    _send({"include": name})
    text: str | None = json.loads(sys.stdin.readline())
    return text


def _joined(pieces: Iterable[str]) -> str:
    """Join the pieces as they are made, and stop as soon as they are too long."""
    text = io.StringIO(newline="")
    for piece in pieces:
        text.write(piece)
        if text.tell() > int(sys.argv[1]):
            raise OverflowError(f"it gives more than {int(sys.argv[1]) >> 20} MB of text")
    return text.getvalue()


def _plain(job: RenderJob) -> str:
    """Replace `{{name}}`, and nothing else."""

    def filled(name: str) -> str:
        return str(job.variables[name]) if name in job.variables else job.placeholder(name)

    pieces = re.split(r"\{\{ ?([\w.-]+) ?\}\}", job.text)
    return _joined(filled(piece) if index % 2 else piece for index, piece in enumerate(pieces))


class _Sandbox(SandboxedEnvironment):
    def unsafe_undefined(self, obj: Any, attribute: str) -> Undefined:
        raise SecurityError(f"the sandbox does not allow `{attribute}`")


def _stand_in_class(job: RenderJob) -> type[Undefined]:
    class StandIn(Undefined):
        """A variable without a value. Any use marks it as unfilled, except with `default` or `is defined`."""

        def __new__(cls, hint: str | None = None, *args: Any, **fields: Any) -> Any:
            # Jinja gives a hint for its own undefined values, such as a macro's optional argument.
            return Undefined(hint, *args, **fields) if hint else super().__new__(cls)

        def __str__(self) -> str:
            return job.placeholder(str(self._undefined_name))

        def __bool__(self) -> bool:
            return bool(str(self) and job.assume_given)

        def __len__(self) -> int:
            return int(bool(self))

        def __iter__(self) -> Iterator[Any]:
            return iter([(self, self) if str(self).endswith(".items}}") else self] if self else [])

        def __getattr__(self, name: str) -> Any:
            if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
                raise AttributeError(name)
            return StandIn(name=f"{self._undefined_name}.{name}")

    def itself(self: Undefined, *_: Any, **__: Any) -> Undefined:
        return self

    uses: dict[str, Callable[..., Any]] = {
        "getitem call add radd sub rsub mul rmul truediv rtruediv floordiv mod neg": itself,
        "lt le gt ge contains": lambda self, _: bool(self),
        "eq": lambda self, other: str(self) == other,
        "int index": lambda self: len(self),
        "float": lambda self: float(len(self)),
    }
    for names, method in uses.items():
        for name in names.split():
            setattr(StandIn, f"__{name}__", method)
    return StandIn


def _jinja(job: RenderJob) -> str:
    def prepared(text: str | None) -> str | None:
        """Return the text unchanged. Each unknown filter in it is noted as unfilled, and defined to do nothing."""
        for node in sandbox.parse(text or "").find_all(nodes.Filter):
            if node.name not in sandbox.filters:
                job.placeholder(node.name)
                sandbox.filters[node.name] = lambda value, *_, **__: value
        return text

    sandbox = _Sandbox(
        loader=FunctionLoader(lambda name: prepared(_included(name))),
        undefined=_stand_in_class(job),
        extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"],
        keep_trailing_newline=True,
    )
    sandbox.policies["json.dumps_kwargs"] = {"sort_keys": True, "default": str}
    try:
        return _joined(sandbox.from_string(prepared(job.text) or "").generate(job.variables))
    except (TypeError, ValueError, ZeroDivisionError, FilterArgumentError, AttributeError):
        if not (job.assume_given and job.unfilled):
            raise
        # A stand-in cannot take the place of every value. Count the template's fixed text instead.
        return _joined(_written_text(sandbox, job.text))


def _written_text(sandbox: SandboxedEnvironment, text: str) -> Iterator[str]:
    """Yield all the text outside the tags of a template, and of the templates that it names."""
    for node in sandbox.parse(text).find_all(
        (nodes.TemplateData, nodes.Include, nodes.Extends, nodes.Import, nodes.FromImport)
    ):
        if isinstance(node, nodes.TemplateData):
            yield node.data
        elif isinstance(name := getattr(node, "template", None), nodes.Const):
            yield from _written_text(sandbox, _included(name.value) or "")


# Handlebars has no hook for a missing value, so each path is wrapped in a helper that sees both value and name.
_PRINTED = r"(?<![\\{])(\{\{[{~]*)\s*(?!(?:else|this|history)\b)([A-Za-z_][\w.-]*)\s*(?=[~}])"
_SUBJECT = r"(\{\{~?\s*(?:#(if|each|with)|(json))\s+)([A-Za-z_][\w.-]*)"
_HELPER = r"\{\{[{~#]*\s*(?!(?:else|if|unless|each|with|lookup)\b)(\w+)\s+[^\s~}]"
_PARTIAL = r"\{\{~?#?>\s*[\"']?([\w./-]+)"


def _as_json(value: Any, indent: int | None) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent or None, separators=(",", ": " if indent else ":"))


def _handlebars(job: RenderJob) -> str:
    from dotpromptz_handlebars import Handlebars

    def value_of(args: list[Any], _: Any) -> Any:
        value, name, use = args
        if value is not None:
            return value
        if use == "if":
            # This is how a prompt marks an input as optional.
            return job.assume_given
        text = job.placeholder(name)
        return text if use not in ("each", "with") else job.assume_given and [text]

    def block(options: Any, *, shown: bool = True) -> str:
        return "" if not options.is_block else str((options.fn if shown else options.inverse)(options.context))

    helpers: dict[str, Callable[[list[Any], Any], Any]] = {
        "valueOf": value_of,
        "role": lambda args, options: f"<<<dotprompt:role:{args[0]}>>>{block(options)}",
        "media": lambda _, options: f"<<<dotprompt:media:{options.hash.get('url') or ''}>>>",
        "history": lambda *_: "",
        "section": lambda _, options: block(options),
        "log": lambda *_: "",
        "json": lambda args, options: _as_json(args[0], options.hash.get("indent")),
        "ifEquals": lambda args, options: block(options, shown=args[0] == args[1]),
        "unlessEquals": lambda args, options: block(options, shown=args[0] != args[1]),
    }
    engine, seen = Handlebars(escape_html=False), set[str]()

    def prepared(text: str) -> str:
        bare = re.sub(r"(?s)\{\{~?!(?:--.*?--~?\}\}|.*?\}\})", "", text)
        for name in set(re.findall(_HELPER, bare)) - helpers.keys():
            job.placeholder(name)
            helpers[name] = lambda args, options: block(options) or " ".join(str(arg) for arg in args if arg)
        for name in re.findall(_PARTIAL, bare):
            if name not in seen:
                seen.add(name)
                # A partial may also be defined in the application's code.
                partial = _included(re.sub(r"([^/]*)$", r"_\1.prompt", name, count=1))
                engine.register_partial(name, job.placeholder(name)[2:-2] if partial is None else prepared(partial))
        # This is Mustache's form of a condition or loop.
        for name in re.findall(r"\{\{#(\w+)\}\}", bare):
            if name not in helpers and f'"{name}":' not in json.dumps(job.variables):
                job.variables[name] = job.placeholder(name) and job.assume_given
        text = re.sub(_PRINTED, r'\1valueOf \2 "\2" ""', text)
        return re.sub(_SUBJECT, r'\1(valueOf \4 "\4" "\2\3")', text)

    template = prepared(job.text)
    for name, helper in helpers.items():
        engine.register_helper(name, helper)
    return _joined([engine.compile(template)(job.variables)])


_ENGINES = {"plain": _plain, "jinja": _jinja, "handlebars": _handlebars}


def _answer(fields: dict[str, Any]) -> dict[str, Any]:
    job = RenderJob(fields)
    try:
        return {"text": _ENGINES[fields["engine"]](job), "unfilled": list(job.unfilled)}
    except TemplateSyntaxError as error:
        return {"error": error.message, "line": error.lineno, "is_syntax": True}
    except TemplateNotFound as error:
        return {"error": f"it includes `{error.name}`, which is hidden or not in the project"}
    except (MemoryError, RecursionError):
        return {"error": "it needs too much memory, or includes itself"}
    except Exception as error:
        lacking = f"; give samples for {', '.join(job.unfilled)} in `[[templates]]`" if job.unfilled else ""
        return {"error": f"{error}{lacking}"}


def _serve(most_memory: int) -> None:
    # Not every system has this limit. There, only the parent's time limit applies.
    with suppress(ImportError, ValueError, OSError):
        import resource

        resource.setrlimit(resource.RLIMIT_AS, (most_memory, most_memory))
    while line := sys.stdin.readline():
        _send(_answer(json.loads(line)))


if __name__ == "__main__":
    _serve(int(sys.argv[2]))

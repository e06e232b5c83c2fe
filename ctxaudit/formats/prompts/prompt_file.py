"""What the readers of all prompt formats share: rendering, included files and the record."""

import json
import os
import re
from pathlib import Path
from typing import Any, Literal

from ctxaudit.context import Envelope, Location
from ctxaudit.context.values import Object, loads
from ctxaudit.context.wording import excerpt
from ctxaudit.formats.limits import MAX_TEMPLATE_CHARS
from ctxaudit.formats.record import LogRecord
from ctxaudit.formats.source import InputFile
from ctxaudit.settings.templates import samples_for

Engine = Literal["plain", "jinja", "handlebars"]
_JINJA_SUFFIXES = (".j2", ".jinja", ".jinja2")
_JINJA_TAG = r"\{%|(?<!\{)\{#"


class PromptFile:
    """One prompt file. If its source has no project, as when files are only being sorted, nothing is rendered."""

    def __init__(self, source: InputFile) -> None:
        self.source, self.text, self._project = source, source.rest(), source.project
        self.variables: Object = {}
        """The sample values that the file itself gives. Those of the settings take precedence."""
        self.defaults: Object = {}
        """The values of optional variables. Unlike `variables`, they do not count as samples."""
        self._samples: Object = {}
        self._unfilled: list[str] = []
        if self._project:
            settings = self._project.settings
            path = os.path.relpath(source.name, settings.folder)
            self._samples = samples_for(path, settings.templates)

    @property
    def _has_samples(self) -> bool:
        return bool(self.variables or self._samples)

    def render(self, text: str, engine: Engine, *, or_literal: bool = False) -> str:
        """Return the text as a model gets it. With `or_literal`, text that is not a valid template is left as it is."""
        if self._project is None or not re.search(r"\{[{%#]", text):
            return text
        from ctxaudit.formats.prompts.sandbox import run_sandboxed

        variables = self.defaults | self.variables | self._samples
        job = {"engine": engine, "text": text, "variables": variables, "assume_given": not self._has_samples}
        result = run_sandboxed(job, self.included)
        if "error" not in result:
            self._unfilled += result["unfilled"]
            return str(result["text"])
        if or_literal and result.get("is_syntax"):
            return text
        line = result.get("line") and result["line"] + self.text.count("\n", 0, max(0, self.text.find(text)))
        raise self.source.error(f"the template cannot be rendered: {excerpt(result['error'], 200)}", line)

    def render_if_jinja(self, text: str) -> str:
        """Render text in a file of no particular format, if the file's name, a tag or a sample shows it to be Jinja."""
        if self.source.suffix in _JINJA_SUFFIXES or Path(self.source.name).stem.endswith(_JINJA_SUFFIXES):
            return self.render(text, "jinja")
        return self.render(text, "jinja", or_literal=True) if self._samples or re.search(_JINJA_TAG, text) else text

    def included(self, name: str) -> str | None:
        """Return the text of another file of the project, or None if there is none of that name."""
        data = self._project.find(name, Path(self.source.name)) if self._project else None
        if data and len(data) > MAX_TEMPLATE_CHARS:
            raise self.source.error(f"it includes `{name}`, which has more than {MAX_TEMPLATE_CHARS >> 20} MB")
        return None if data is None else data.decode(json.detect_encoding(data)).replace("\r\n", "\n")

    def included_value(self, name: str) -> Any:
        """Return the value in another JSON or YAML file, or the text of a file of any other kind."""
        if (text := self.included(name)) is None:
            raise self.source.error(f"it includes `{name}`, which is hidden or not in the project")
        if name.endswith((".yaml", ".yml")):
            return self.yaml(text)
        try:
            return loads(text) if name.endswith(".json") else text
        except ValueError as error:
            raise self.source.error(f"it includes `{name}`, which is not valid JSON") from error

    def yaml(self, text: str) -> Any:
        """Return the value of a YAML text, or a list if it has several documents."""
        from ctxaudit.formats.yaml_values import YamlText

        values = YamlText(text, self.source).values()
        return values[0] if len(values) == 1 else values

    def front_matter(self) -> tuple[Any, str]:
        """Return the YAML between the `---` lines that open the file, if it has any, and the text after them."""
        found = re.match(r"(?:#[^\n]*\n|[ \t]*\n)*+---[ \t]*\n(?s:.*?)^(?=---[ \t]*$)", self.text, re.MULTILINE)
        return (self.yaml(found[0]), self.text[found.end() :].partition("\n")[2]) if found else (None, self.text)

    def record(self, body: Object, dialect: str = "openai-chat") -> LogRecord:
        """Return the record of a request that was made of the texts rendered since the last record."""
        if body.get("messages") == []:
            raise self.source.error("the prompt file has no text after its settings")
        envelope = Envelope(Location(self.source.name, 1), as_sent=False, template=True)
        envelope.unfilled, envelope.has_samples = tuple(dict.fromkeys(self._unfilled)), self._has_samples
        self._unfilled = []
        return LogRecord({key: value for key, value in body.items() if value not in (None, [])}, envelope, dialect)


def schema_format(schema: Any) -> Object | None:
    """Return the `response_format` that asks for a JSON schema, or None if there is no schema."""
    return {"type": "json_schema", "json_schema": {"name": "output", "schema": schema}} if schema else None

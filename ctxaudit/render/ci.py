"""The gate's report in the formats that CI systems read."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote as percent_encoded
from xml.etree import ElementTree

from ctxaudit.audit.check.result import LocatedFinding, Report
from ctxaudit.context import Location, Severity
from ctxaudit.render.check import check_view
from ctxaudit.render.json import to_json
from ctxaudit.render.rules import paragraphs, unwrapped
from ctxaudit.render.terminal import to_terminal
from ctxaudit.render.view import printable
from ctxaudit.rules import all_rules

_COMMANDS = {Severity.ERROR: "error", Severity.WARNING: "warning", Severity.NOTE: "notice"}
_IN_PROPERTY = str.maketrans({"%": "%25", ":": "%3A", ",": "%2C"})


def _sentence(located: LocatedFinding, quote: bool) -> str:
    path = located.path
    return printable(f"{path}{path and ': '}{located.message(quote)} Fix: {located.finding.fix}.")


def _from_root(file: str) -> str:
    """Return the path from the root of the repository, which CI systems expect wherever the command ran."""
    root = next((folder for folder in (Path.cwd(), *Path.cwd().parents) if (folder / ".git").exists()), Path())
    return Path(os.path.relpath(file, root)).as_posix()


def to_github(report: Report, quote: bool) -> Iterator[str]:
    """Yield workflow commands, which become annotations, and then the verdict and changes for the job's log."""
    for gap in report.not_judged:
        if gap.fails:
            yield _command("error", gap.at, "ctxaudit", printable(gap.cause))
    for located, _ in report.causes:
        finding = located.finding
        yield _command(_COMMANDS[finding.severity], located.at, finding.rule, _sentence(located, quote))
    # These come last, because GitHub shows only the first few annotations of each level.
    for gap in report.not_judged:
        if not gap.fails:
            yield _command("notice", gap.at, "not judged", printable(gap.cause))
    # The runner would take a file name that starts a line with `::`, or holds `##[`, for a command.
    for text in to_terminal(check_view(report, quote=quote)):
        yield text.replace("::", ": :").replace("##[", "## [")


def _command(level: str, at: Location, title: str, message: str) -> str:
    file = printable(_from_root(at.file)).translate(_IN_PROPERTY)
    return f"::{level} file={file},line={at.line or 1},title={title}::{message.replace('%', '%25')}\n"


def to_sarif(report: Report, quote: bool) -> Iterator[str]:
    from importlib.metadata import version

    used = sorted({located.finding.rule for located in report.findings})
    results = [
        {
            "ruleId": located.finding.rule,
            "ruleIndex": used.index(located.finding.rule),
            "level": located.finding.severity.value,
            "message": _sarif_message(_sentence(located, quote)),
            "locations": [_sarif_location(located.at)],
            "partialFingerprints": {"ctxaudit/v2": located.finding.fingerprint},
        }
        for located, _ in report.causes
    ]
    notifications = [
        {
            "level": "error" if gap.fails else "note",
            "message": _sarif_message(printable(gap.cause)),
            "locations": [_sarif_location(gap.at)],
        }
        for gap in report.not_judged
    ]
    run = {
        "tool": {
            "driver": {"name": "ctxaudit", "version": version("ctxaudit-cli"), "rules": list(map(_sarif_rule, used))}
        },
        "invocations": [{"executionSuccessful": not report.problems, "toolExecutionNotifications": notifications}],
        "results": results,
    }
    return to_json({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]})


def _sarif_message(text: str) -> dict[str, str]:
    """Escape what SARIF would read as a link, `[text](target)`, or as a placeholder in braces."""
    return {"text": text.replace("](", "] (").replace("{", "{{").replace("}", "}}")}


def _sarif_location(at: Location) -> dict[str, Any]:
    uri = percent_encoded(_from_root(at.file), errors="surrogateescape")
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": at.line or 1}}}


def _sarif_rule(name: str) -> dict[str, Any]:
    rule = all_rules()[name]
    # A plugin's rule may have only one paragraph.
    opening = list(map(unwrapped, paragraphs(rule)[:2]))
    return {
        "id": name,
        "shortDescription": {"text": opening[0]},
        "fullDescription": {"text": opening[-1]},
        "help": {"text": "\n\n".join(paragraphs(rule))},
        "defaultConfiguration": {"level": rule.severity.value},
    }


def to_junit(report: Report, quote: bool) -> Iterator[str]:
    """Yield a report with a test case for each file, and one for each thing that was not judged."""
    suites = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(suites, "testsuite", name="ctxaudit")

    def case(name: str) -> ElementTree.Element:
        return ElementTree.SubElement(
            suite, "testcase", classname="ctxaudit", name=printable(name), file=printable(name)
        )

    def listed(findings: list[LocatedFinding]) -> str:
        titles = (printable(f"{item.at}: {item.finding.severity}[{item.finding.rule}]") for item in findings)
        return "\n".join(f"{title} {_sentence(item, quote)}" for title, item in zip(titles, findings, strict=True))

    for file in report.files:
        element = case(file.name)
        if failing := [located for located in file.findings if located.fails]:
            element.attrib |= {"file": printable(failing[0].at.file), "line": str(failing[0].at.line)}
            about = {"type": failing[0].finding.rule, "message": printable(failing[0].message(quote))}
            ElementTree.SubElement(element, "failure", about).text = listed(failing)
        if others := [located for located in file.findings if not located.fails]:
            ElementTree.SubElement(element, "system-out").text = listed(others)
    for gap in report.not_judged:
        element = case(str(gap.at) if gap.fails else f"{gap.at.file} (not judged)")
        ElementTree.SubElement(element, "error" if gap.fails else "skipped", message=printable(gap.cause))
    for name, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error"), ("skipped", "skipped")):
        suites.attrib[name] = suite.attrib[name] = str(len(list(suite.iter(tag))))
    ElementTree.indent(suites)
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(suites, "unicode")}\n'


WRITERS: dict[str, Callable[[Report, bool], Iterator[str]]] = {
    "json": lambda report, quote: to_json(report.to_dict(quote=quote)),
    "github": to_github,
    "sarif": to_sarif,
    "junit": to_junit,
}

"""Takes off what a harness puts around a result: timings, process ids, token counts, exit codes and reminders."""

import re
from typing import Any, NamedTuple

from ctxaudit.context.values import as_text, decoded, first
from ctxaudit.stale.content import is_text_part
from ctxaudit.stale.layouts import from_repr
from ctxaudit.stale.names import is_volatile, spelling

# A few short lines such as `Wall time: 2 s`, up to the label under which the output follows.
_HEADER = r"(?i)((?:(?:[\w ]{1,30}: .{0,300}|process .{1,80})\n){0,8}?)(?:output|observation|stdout):[ \t]*"
# `<returncode>0</returncode>`, `[Command finished with exit code 0]` or `Process Group PGID: 7`, on a line of its own.
_STATUS_LINE = (
    r"(?im)^(?:[\[(<]?(?:(?:the )?command (?:finished|completed|exited) with )?(?:exit|return)[ _]?code\W{1,3}\d.{0,20}"
    r"|[\[(](?:current (?:working )?directory|open file|python interpreter): .{1,300}"
    r"|(?:process group pgid|background pids|signal): .{1,40}|</?output>|bash-\$)\r?$"
)
_EXIT_CODE = r"(?i)(?:exit(?:ed with)?|return)[ _]?code\W{1,3}(\d+)"
_STILL_RUNNING = r"(?i)(?:process|command) (?:is )?(?:still )?running\b"
_ONLY_OUTPUT = r'\{\s*"output":\s*"(?:[^"\\]++|\\.)*+"\s*\}$'
_OUTPUTS = ("stdout", "stderr", "output")
_EXITS = frozenset({"exit_code", "returncode", "return_code"})
_REACH = 400


class Unwrapped(NamedTuple):
    text: str
    has_failed: bool = False
    """Whether a process ended with an exit code other than 0."""
    is_running: bool = False


def unwrapped(text: str, *, is_command: bool) -> Unwrapped:
    """Return a result's own text, and what the wrapper says about the process."""
    text = _joined_parts(text.partition("<system-reminder>")[0].strip() or text.strip())
    may_be_process = text.startswith("{") and (is_command or re.match(_ONLY_OUTPUT, text))
    if may_be_process and (process := _from_object(decoded(text))):
        inner = unwrapped(process.text, is_command=is_command)
        return inner._replace(has_failed=inner.has_failed or process.has_failed)
    wrapper = ""
    header = re.match(_HEADER, text)
    # In `Name: build\nOutput: dist`, the lines are a record's fields.
    if header and (is_command or all(map(_is_about_run, header[1].splitlines()))):
        wrapper, text = header[1], text[header.end() :]
    if is_command:
        head, middle, tail = text[:_REACH], text[_REACH:][:-_REACH], text[_REACH:][-_REACH:]
        ends = [head + tail] if not middle else [head, tail]
        wrapper += "\n".join(line for end in ends for line in re.findall(_STATUS_LINE, end))
        text = middle.join(re.sub(_STATUS_LINE, "", end) for end in ends)
    code = re.search(_EXIT_CODE, wrapper)
    is_running = re.search(_STILL_RUNNING, wrapper) or (is_command and re.match(_STILL_RUNNING, text))
    return Unwrapped(text.strip(), bool(code and code[1] != "0"), bool(is_running))


def _is_about_run(line: str) -> bool:
    label = line.partition(":")[0]
    return is_volatile(label) or spelling(label) in _EXITS or label.startswith("Process ") or "token" in label


def _joined_parts(text: str) -> str:
    """Return the text of a single content part that was logged as JSON or as Python's repr."""
    if not re.match(r"""\[\{["']type["']: ?["'](?:input_)?text""", text):
        return text
    parts = decoded(text) if text[2] == '"' else from_repr(text)
    return parts[0]["text"].strip() if isinstance(parts, list) and len(parts) == 1 and is_text_part(parts[0]) else text


def _from_object(value: Any) -> Unwrapped | None:
    if not isinstance(value, dict) or first(value, *_OUTPUTS) is None:
        return None
    fields = value | value["metadata"] if isinstance(value.get("metadata"), dict) else value
    has_failed = any(code for name, code in fields.items() if spelling(name) in _EXITS)
    return Unwrapped("\n".join(as_text(value.get(name)) for name in _OUTPUTS).strip(), has_failed)

"""Every file of a checked folder is either checked or listed as skipped."""

from pathlib import Path

import pytest

from tests.audit.check.conftest import PADDING, checked, failures, gaps
from tests.helpers import chat, saved, user

pytestmark = pytest.mark.usefixtures("prompts")


def over_budget(*paths):
    return [file for _, file, _ in failures(checked(*paths, "--budget", "system=150")[1])]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    ("name", "opening"),
    [("a.mdx", "# Hi\n"), ("a.liquid", "{% if a %}"), ("a.xml", "<prompt>"), ("a.toml", "[prompt]\n"), ("SYSTEM", "")],
)
def test_any_text_is_checked(name, opening, encoding):
    Path("prompts", name).write_text(opening + PADDING, encoding)
    assert over_budget("prompts") == [f"prompts/{name}"]


@pytest.mark.parametrize(
    ("name", "data", "kind"),
    [
        ("load.py", b"print()", "source code"),
        ("deploy", b"#!/bin/sh\n", "source code"),
        ("logo.png", b"\x89PNG", "an image or binary"),
        ("index.faiss", b"IxF2\x80\x00\x00\x00\x01", "an image or binary"),
        ("README.md", b"Notes", "documentation"),
        (".draft.md", b"Notes", "hidden"),
    ],
)
def test_what_is_no_prompt_is_listed(name, data, kind):
    Path("prompts", name).write_bytes(data)
    code, report = checked("prompts")
    assert (code, len(report["files"]), gaps(report)[f"prompts/{name}"]) == (0, 4, f"skipped as {kind}")


def test_a_skipped_folder_is_listed_once_and_an_excluded_one_not_at_all():
    for folder in ("node_modules", "drafts"):
        Path("prompts", folder).mkdir()
        Path("prompts", folder, "a.py").write_text(PADDING)
    Path("ctxaudit.toml").write_text('[check]\nexclude = ["prompts/drafts/**"]\ndefault_model = "gpt-4o"')
    assert list(gaps(checked("prompts")[1])) == ["prompts/node_modules"]


def test_a_linked_folder_is_checked_once_even_in_a_loop():
    Path("common").mkdir()
    Path("common/long.md").write_text(PADDING)
    Path("common/back").symlink_to("../prompts")
    Path("prompts/common").symlink_to("../common")
    assert over_budget("prompts") == ["prompts/common/long.md"]


def test_a_broken_link_cannot_pass():
    Path("prompts/gone.mdx").symlink_to("nowhere.mdx")
    code, report = checked("prompts")
    assert (code, [problem["file"] for problem in report["problems"]]) == (2, ["prompts/gone.mdx"])


def test_the_rotated_parts_of_a_named_log_are_listed_unless_they_are_read_or_excluded():
    for name in ("calls.jsonl", "calls.jsonl.1", "calls.jsonl.2", "other.jsonl.1"):
        saved(chat(user(f"Is this {name}?")), name)
    Path("ctxaudit.toml").write_text('[check]\nexclude = ["*.2"]')
    code, report = checked("calls.jsonl")
    assert (code, list(gaps(report))) == (0, ["calls.jsonl.1"])
    assert "rotated log was not read" in gaps(report)["calls.jsonl.1"]
    assert gaps(checked("calls.jsonl*")[1]) == {}

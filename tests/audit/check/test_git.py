"""The gate in a real git repository."""

import json
from pathlib import Path

import pytest

from tests.audit.check.conftest import PADDING, checked, commit, failures, git, line_of, rewrite, substitute
from tests.helpers import assistant, chat, run, system, user

pytestmark = pytest.mark.usefixtures("repository")
REQUEST = "prompts/request.json"
COMPOSE = """
[[check.compose]]
prompt = "prompts/system.md"
tools = "prompts/tools.json"
conversation = "prompts/conversation.json"
model = "gpt-4o"
"""


def against_main(*arguments):
    return checked(*arguments, "--base", "main")


def bloat(file=REQUEST):
    substitute(file, "in whole or in part.", f"in whole or in part. {PADDING}")


def test_a_harmless_edit_passes():
    substitute(REQUEST, "Keep to three sentences.", "Keep to three short sentences, and be polite.")
    commit()
    code, report = against_main("prompts")
    assert (code, report["findings"]) == (0, [])
    [changed] = [file for file in report["files"] if file["status"] == "changed"]
    assert changed["change"]["sections"] == {"system": 5}
    assert changed["change"]["price_per_1000_calls"] == pytest.approx(5 * 2.5 / 1000)
    assert changed["change"]["cache_invalidated"]["at"] == "system"
    assert changed["change"]["cache_invalidated"]["tokens"] == changed["base"]["sections"]["system"]


def test_a_bloated_tool_description_fails_at_its_line():
    bloat()
    commit()
    code, report = against_main("prompts")
    assert (code, failures(report)) == (1, [("token-regression", REQUEST, line_of(REQUEST, "banks"))])
    assert against_main("prompts", "--max-growth", "500%")[0] == 0
    assert against_main("prompts", "--fail-on", "never")[0] == 0


def test_a_lost_system_prompt_fails_where_it_should_be():
    rewrite(REQUEST, lambda body: body["messages"].pop(0))
    code, report = against_main("prompts")
    assert (code, failures(report)) == (1, [("system-dropped", REQUEST, line_of(REQUEST, '"messages"') + 1)])


def test_a_system_prompt_that_became_a_user_turn_is_not_lost():
    rewrite(REQUEST, lambda body: body["messages"][0].update(role="user"))
    assert against_main("prompts")[0] == 0


def test_an_overflow_fails_at_what_grew():
    rewrite(REQUEST, lambda body: body.update(model="gpt-4-0613", max_tokens=7900))
    commit()
    assert against_main(REQUEST)[0] == 0
    substitute(REQUEST, "Has it shipped?", f"Has it shipped? {PADDING}")
    code, report = against_main(REQUEST, "--max-growth", "500%")
    assert (code, failures(report)) == (1, [("window-overflow", REQUEST, line_of(REQUEST, "banks"))])


def test_an_overflow_by_the_output_alone_fails_at_its_setting():
    rewrite(REQUEST, lambda body: body.update(model="gpt-4-0613", max_tokens=8100))
    assert failures(against_main(REQUEST)[1]) == [("window-overflow", REQUEST, line_of(REQUEST, "max_tokens"))]


def test_growth_of_a_few_tokens_is_ignored():
    Path("prompts/tiny.md").write_text("Be brief.")
    commit()
    Path("prompts/tiny.md").write_text("Be brief, and answer in the language of the question.")
    assert checked("prompts", "--base", "HEAD")[0] == 0


def test_an_overrun_counts_only_when_it_gets_worse():
    assert checked(REQUEST, "--budget", "system=50")[0] == 1
    substitute(REQUEST, "Keep to three sentences. ", "")
    code, report = against_main(REQUEST, "--budget", "system=50")
    assert (code, report["files"][0]["known_findings"]) == (0, 1)
    substitute(REQUEST, "Give dates", "Keep to three rather short sentences. Give dates")
    assert failures(against_main(REQUEST, "--budget", "system=50")[1])[0][0] == "over-budget"


def test_a_new_file_is_judged_in_full():
    Path("prompts/new.md").write_text(PADDING)
    code, report = against_main("prompts/new.md", "--budget", "system=50")
    assert (code, report["files"][0]["status"]) == (1, "new")


@pytest.mark.parametrize("tracked", [True, False])
def test_a_rename_is_followed(tracked):
    Path(REQUEST).rename("prompts/renamed é.json")
    bloat("prompts/renamed é.json")
    if tracked:
        commit()
    status = git("status", "--porcelain")
    code, report = against_main("prompts")
    assert (code, report["removed"]) == (1, [])
    assert [file["renamed_from"] for file in report["files"] if file["status"] == "changed"] == [REQUEST]
    assert git("status", "--porcelain") == status


def test_a_removed_file_is_named():
    Path(REQUEST).unlink()
    assert against_main("prompts")[1]["removed"] == [REQUEST]


def test_what_main_did_since_is_not_the_branchs_doing():
    git("switch", "-q", "main")
    rewrite(REQUEST, lambda body: body.pop("tools"))
    commit()
    git("switch", "-q", "change")
    assert against_main("prompts")[0] == 0


def test_from_a_subfolder(monkeypatch):
    bloat()
    monkeypatch.chdir("prompts")
    assert failures(against_main(".")[1])[0][:2] == ("token-regression", "request.json")
    assert "::error file=prompts/request.json," in run("check", ".", "--base", "main", "--format", "github").stdout


def test_mending_a_broken_file_passes():
    good = Path(REQUEST).read_text()
    Path(REQUEST).write_text(good[:200])
    commit()
    Path(REQUEST).write_text(good)
    assert checked("prompts", "--base", "HEAD")[0] == 0


@pytest.mark.parametrize(("level", "code"), [("warning", 0), ("ignore", 0), ("error", 1)])
def test_the_settings_give_the_level(level, code):
    Path("ctxaudit.toml").write_text(f'[rules]\ntoken-regression = "{level}"')
    bloat()
    result, report = against_main("prompts")
    levels = [finding["severity"] for finding in report["findings"] if finding["rule"] == "token-regression"]
    assert (result, levels) == (code, [] if level == "ignore" else [level])


@pytest.mark.parametrize(
    ("file", "after"),
    [("system.md", "about it."), ("tools.json", "or in part."), ("conversation.json", "Happy to help.")],
)
def test_a_composed_request_fails_in_the_part_that_grew(file, after):
    Path("ctxaudit.toml").write_text(COMPOSE)
    assert against_main()[0] == 0
    path = f"prompts/{file}"
    substitute(path, after, f"{after} {PADDING}")
    for paths in ([], [path]):
        assert failures(against_main(*paths)[1]) == [("token-regression", path, line_of(path, "banks"))]


def test_emptying_a_composed_prompt_drops_it():
    Path("ctxaudit.toml").write_text(COMPOSE)
    Path("prompts/system.md").write_text("\n")
    assert failures(against_main()[1]) == [("system-dropped", "prompts/system.md", 1)]


def test_the_calls_of_a_log_are_paired_by_their_question():
    def log(*bodies):
        Path("prompts/log.jsonl").write_text("".join(json.dumps(body) + "\n" for body in bodies))

    short, long = chat(system("Be brief."), user("Hi")), chat(user(PADDING), assistant("Yes."), user("Why?"))
    log(short, long)
    commit()
    log(long, chat(user("Another test")), short)
    assert checked("prompts", "--base", "HEAD")[0] == 0
    log(long, chat(system(PADDING), user("Hi")))
    assert failures(checked("prompts", "--base", "HEAD")[1]) == [("token-regression", "prompts/log.jsonl", 2)]


@pytest.mark.parametrize("ref", ["nowhere", "--all", ""])
def test_an_unknown_ref(ref):
    result = run("check", "prompts", f"--base={ref}")
    assert (result.exit_code, result.stdout) == (2, "")
    assert f"git knows no commit `{ref}`" in result.stderr


def test_as_a_hook(monkeypatch):
    bloat()
    monkeypatch.setenv("GIT_DIR", str(Path(".git").resolve()))
    assert checked("prompts", "--base", "HEAD")[0] == 1
    git("checkout", "-q", "--orphan", "first")
    code, report = checked("prompts", "--base", "HEAD")
    assert (code, {file["status"] for file in report["files"]}) == (0, {"new"})


def test_the_hook_judges_the_commit_or_the_push_and_with_neither_all_files(monkeypatch):
    def verdict():
        code, report = checked("prompts", "--hook", "--budget", "system=10")
        return code, report["base"]

    monkeypatch.delenv("PRE_COMMIT_FROM_REF", raising=False)
    assert verdict() == (1, None)
    Path("notes.txt").write_text("The overrun is not this commit's.")
    with monkeypatch.context() as commit_all:
        commit_all.setenv("GIT_INDEX_FILE", ".git/next-index")
        git("add", "-A")
        assert verdict() == (0, "HEAD")
    assert verdict() == (1, None)
    monkeypatch.setenv("PRE_COMMIT_FROM_REF", "main")
    assert verdict() == (0, "main")


def test_a_shallow_clone_without_the_base(monkeypatch):
    git("clone", "-q", "--depth=1", Path.cwd().as_uri(), "clone")
    monkeypatch.chdir("clone")
    result = run("check", "prompts", "--base", "origin/main")
    assert result.exit_code == 2
    assert "shallow clone" in result.stderr
    assert "fetch-depth: 0" in result.stderr


@pytest.mark.parametrize(
    ("prompt", "rules"),
    [([system("Be brief.")], set()), ([], {"system-dropped"}), ([system(PADDING)], {"token-regression"})],
)
def test_calls_without_a_partner_still_answer_for_their_prompt(repository, prompt, rules):
    def save(opening, *questions):
        Path("log.jsonl").write_text("\n".join(json.dumps(chat(*opening, user(text))) for text in questions))

    save([system("Be brief.")], "One?", "Two?")
    commit()
    save(prompt, "Three?", "Four?", PADDING)
    assert {rule for rule, _, _ in failures(checked("log.jsonl", "--base", "HEAD")[1])} >= rules
    assert checked("log.jsonl", "--base", "HEAD")[0] == bool(rules)


def test_a_merge_conflict_in_a_request_does_not_pass(prompts):
    body = json.dumps(chat(user("Hello")))
    Path("a.json").write_text(f"<<<<<<< HEAD\n{body}\n=======\n{body}\n>>>>>>> other\n")
    assert "a.json:1: a merge conflict" in run("check", "a.json").stderr


def test_a_folder_linked_in_from_outside_the_repository_is_new(tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (outside / "long.md").write_text(PADDING)
    Path("prompts/common").symlink_to(outside)
    found = failures(against_main("prompts/common", "prompts", "--budget", "system=150")[1])
    assert found == [("over-budget", "prompts/common/long.md", 1)]


@pytest.mark.parametrize("old_target", [None, "../drafts/short.md"])
@pytest.mark.parametrize(("target", "status"), [("../drafts/long.md", 1), ("../drafts/short.md", 0)])
def test_a_link_cannot_bring_in_a_file_that_the_base_never_checked(old_target, target, status):
    Path("drafts").mkdir()
    Path("drafts/short.md").write_text("Be brief.")
    Path("drafts/long.md").write_text(PADDING)
    link = Path("prompts/linked.md")
    if old_target:
        link.symlink_to(old_target)
    commit()
    link.unlink(missing_ok=True)
    link.symlink_to(target)
    _, report = checked("prompts", "--base", "HEAD", "--budget", "system=150", "--max-growth", "100000%")
    assert failures(report) == [("over-budget", "prompts/linked.md", 1)] * status

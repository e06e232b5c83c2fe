import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

import ctxaudit
from benchmarks.growth import claude_code_transcript, write_lines
from tests.helpers import FIXTURES, assistant, chat, exchange, system, user
from tests.live.server import reader
from tests.render.test_findings import read_and_edit

pytestmark = pytest.mark.slow
SUPPORT = FIXTURES / "support-agent.json"
TEAM = FIXTURES / "formats/agentscope/v2-team.otlp.jsonl"
TICKETS = FIXTURES / "tickets/langgraph.jsonl"
MARKUP = (
    '<!--<script></pre></template></script></title><img src=x onerror="document.title=1"><b id="made">&amp; {{ 7 * 7 }}'
)
AXE = os.environ.get("AXE_CORE")
TURNS = [user("Where is order 7?"), assistant("In Leeds."), user("more " * 300), assistant("No."), user("Thanks")]
CHAT = [chat(*TURNS[:end]) for end in (1, 3, 5)]


def opened(page):
    return page.locator(".pane h3").first.inner_text().strip()


def widths(page, selector):
    return page.eval_on_selector_all(selector, "marks => marks.map(mark => mark.getBoundingClientRect().width)")


def test_the_verdict_comes_first_and_the_gauge_is_to_scale(visit):
    page = visit("label", SUPPORT, "--window", 2000)
    label = ctxaudit.label(SUPPORT, window=2000)
    assert page.inner_text("header p").startswith(f"FITS ~{label.tokens.total} of 2,000 tokens")
    window, *parts = widths(page, ".gauge, .gauge i")
    assert [round(part / window * 2000) for part in parts] == [*filter(None, label.sections.values()), 1024]


def test_the_map_is_to_scale_and_a_click_opens_a_block_and_its_findings(visit):
    page, label = visit("label", SUPPORT), ctxaudit.label(SUPPORT)
    drawn, tokens = widths(page, ".tiles i"), [item.tokens for item in label.blocks()]
    assert [round(width / sum(drawn) * sum(tokens)) for width in drawn] == tokens
    page.click('.tiles [data-pick="3"]')
    assert (opened(page), page.locator(".pane .finding").count()) == ("messages[0].content", 0)
    assert page.inner_text(".pane .text") == label.call.messages[0].text
    page.click('.tiles [data-pick="6"]')
    assert "in_stock was 12 and is now 0" in page.inner_text(".pane .finding.warning")
    page.click(".pane .links a")
    expect(page.locator(".pane h3")).to_have_text("messages[9]")


@pytest.mark.parametrize("path", ["messages[3]", "messages[9]"])
def test_an_outdated_result_stands_beside_the_new_one(visit, path):
    page = visit("label", SUPPORT)
    page.get_by_role("option").get_by_text(path, exact=True).click()
    expect(page.locator(".pair h4")).to_have_text(["Oldmessages[3]", "Newmessages[9]"])
    expect(page.locator(".pair :is(del, ins)")).to_have_text(['"in_stock": 12,', '"in_stock": 0,'])
    old, new = (side.bounding_box() for side in page.locator(".pair > div").all())
    assert (old["y"], old["x"] < new["x"]) == (new["y"], True)


@pytest.mark.parametrize("command", ["label", "trace"])
def test_a_file_has_one_entry_among_the_findings(visit, command):
    edits = [read_and_edit(path, n) for n, path in enumerate(["src/a.py", "src/b.py", "src/a.py", "src/a.py"])]
    entries = visit(command, chat(user("Raise the limits."), *edits)).inner_text("#findings")
    assert (entries.count("This read"), entries.count("(3 findings in all)")) == (2, 1)


def test_the_header_tells_of_an_error_in_another_call_which_opens(visit):
    page = visit("label", FIXTURES / "cases/system-dropped.jsonl")
    page.locator("header").get_by_text("Call 3 has error[system-dropped]").click()
    expect(page.locator(".trail b")).to_have_text("Call 3")
    expect(page.locator("#findings .finding.error")).to_contain_text("The system prompt of call 2 is gone")


def test_the_heaviest_block_may_be_a_tool_and_its_rows_open(visit):
    file = FIXTURES / "cases/tool-schemas-dominate.json"
    page, ((name, tokens),) = visit("label", file), ctxaudit.label(file).tools().most_common(1)
    rows = page.locator("#heaviest tr")
    expect(rows.first.locator("td").nth(1)).to_have_text(str(tokens))
    expect(rows.first).to_contain_text(name)
    for row in (rows.last, rows.first):
        row.locator(".n").click()
        expect(page.locator(".pane h3")).to_have_text(row.locator("a").inner_text())
    expect(page.locator(".pane")).to_be_in_viewport()


def test_a_tool_call_is_indented_and_the_whole_request_is_as_it_was_sent(visit):
    arguments = {"code": 'a = "\\n"\nb = [1, 2]', "id": 12345678901234567891, "tags": [], "note": "é\u202e"}
    body = chat(user("Go"), exchange("run", arguments, "[1] done, {ok}"))
    page = visit("label", body, at="#block=1")
    lines = ["{", '  "code": "a = "\\n"', 'b = [1, 2]",', '  "id": 12345678901234567891,', '  "tags": [],']
    assert page.inner_text(".pane .text").split("\n")[:5] == lines
    assert "\u202e" not in page.inner_text(".pane .text")
    page.click("text=Whole request")
    sent = [block.text for block in ctxaudit.label(body).call.blocks()]
    expect(page.locator(".request .text")).to_have_text(sent)


def test_the_blocks_that_do_not_fit_are_hatched(visit):
    page = visit("label", CHAT[2], "--window", 200)
    assert [tile.get_attribute("data-pick") for tile in page.locator(".tiles .over").all()] == ["2", "3", "4"]


def test_the_filter_searches_all_of_the_requests_text_and_nothing_else(visit):
    page = visit("label", chat(system("Be brief."), user("word " * 30_000 + "a.needle" + " word" * 30_000)))
    for word in ("tokens", "messages", "System", "a.nee.le"):
        page.fill("input", word)
        assert (page.inner_text("[role=status]"), page.locator("[role=option]:visible").count()) == ("No match", 0)
    page.fill("input", "A.NEEDLE")
    assert (page.inner_text("[role=status]"), opened(page)) == ("1 of 2", "messages[1].content")
    assert page.evaluate("[...CSS.highlights.get('match')].map(String)") == ["a.needle"]
    assert "a.needle" in page.inner_text(".pane .text")


def test_what_the_log_omits_is_labelled_and_leaves_room_for_the_blocks(visit):
    usage = {"input_tokens": 90_000, "output_tokens": 5}
    reply = {"role": "assistant", "id": "m1", "model": "claude-sonnet-4-6", "content": [], "usage": usage}
    transcript = [
        {"type": "user", "uuid": "1", "parentUuid": None, "sessionId": "s", "message": user("Hello")},
        {"type": "assistant", "uuid": "2", "parentUuid": "1", "sessionId": "s", "message": reply},
    ]
    page = visit("label", transcript)
    assert page.inner_text(".unlogged").startswith("Not logged: 89,9")
    omitted, block = widths(page, ".tiles > *")
    assert omitted < 150 < block


def tab_to(page, selector):
    """Press Tab until the first element that matches has the focus."""
    for _ in range(40):
        page.keyboard.press("Tab")
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
    pytest.fail(f"Tab does not reach {selector}")


def test_the_keyboard_moves_through_the_blocks(visit):
    page = visit("label", SUPPORT)
    assert opened(page) == "messages[3]"
    tab_to(page, ".tiles")
    seen = []
    for key in ("Home", "ArrowRight", "End", "ArrowUp", "Tab"):
        page.keyboard.press(key)
        seen.append(opened(page))
    assert seen[:4] == ["tools[0]", "tools[1]", "messages[9]", "messages[8].tool_calls[0]"]
    page.keyboard.type("leeds")
    assert page.locator("[role=option]:visible code").all_inner_texts() == ["messages[3]", "messages[9]"]
    page.keyboard.press("ArrowDown")
    assert page.inner_text("[aria-selected=true] code") == opened(page) == "messages[9]"
    page.locator("#findings a").first.press("Enter")
    expect(page.locator(".pane h3")).to_have_text("messages[3]")
    expect(page.locator(".pane")).to_be_focused()


def test_the_keyboard_leads_from_a_trace_to_a_block(visit):
    page = visit("trace", CHAT, SUPPORT)
    for selector, arrival in (("[href='#conversation=1']", ".growth"), ("td [href='#call=1']", ".tiles")):
        tab_to(page, selector)
        page.keyboard.press("Enter")
        expect(page.locator(arrival)).to_be_visible()
    tab_to(page, "[rel=next]")
    for number in (2, 3):
        page.keyboard.press("Enter")
        expect(page.locator(".trail b")).to_have_text(f"Call {number}")
    tab_to(page, ".list")
    page.keyboard.press("End")
    assert page.inner_text(".pane .text") == "Thanks"


@pytest.mark.parametrize("target", [".growth a >> nth=1", "tbody tr >> nth=1 >> .n >> nth=0"], ids=["column", "row"])
def test_a_call_of_a_trace_opens_with_what_it_added(visit, target):
    page = visit("trace", CHAT)
    page.click(target)
    expect(page.locator("[role=option] code")).to_have_text(["messages[1].content", "messages[2].content"])
    assert page.inner_text(".pane .text") == "more " * 300


@pytest.mark.parametrize("section", ["#causes", "#findings"])
def test_a_cause_or_a_finding_opens_its_call_at_its_block(visit, section):
    page = visit("trace", CHAT, SUPPORT)
    page.locator(f"{section} .finding", has_text="stale-tool-result").locator("p").first.click()
    expect(page.locator(".pane h3")).to_have_text("messages[3]")
    expect(page.locator(".verdict + p").last).to_contain_text("support-agent.json")


def test_what_a_call_lost_opens_in_the_call_before(visit):
    page = visit("trace", FIXTURES / "cases/system-dropped.jsonl")
    page.click("#advice .finding.error a")
    page.locator(".rows a").first.click()
    expect(page.locator(".trail b")).to_have_text("Call 2")
    expect(page.locator(".pane .text")).to_contain_text("Never promise a refund")


def test_back_and_reload_keep_the_view(visit):
    page = visit("trace", CHAT, SUPPORT)
    for target in ("text=Where is order 7?", "td a >> nth=2", "text=All blocks", ".list [data-pick='1']"):
        page.locator("main").locator(target).locator("visible=true").first.click()
    assert page.url.endswith("#call=3&show=blocks&block=1")
    page.reload()
    assert page.inner_text(".pane .text") == "In Leeds."
    for selector, text in (
        (".pane h3", "messages[2].content"),
        ("[aria-current=true]", "What it added"),
        (".question", "Where is order 7?"),
        ("h2:visible", "Causes"),
    ):
        page.go_back()
        expect(page.locator(selector).first).to_contain_text(text)


@pytest.mark.parametrize("at", ["#call=99", "#call=length&show=constructor", "#conversation=-1&block=%22", "#%"])
def test_an_address_that_names_nothing_leads_home(visit, at):
    expect(visit("trace", CHAT, at=at).locator(".growth")).to_be_visible()


def test_conversations_are_told_apart_by_file_time_and_first_question(visit):
    logs = [[{"request": chat(user(f"Question {day}")), "timestamp": f"2027-01-0{day}T09:30:00Z"}] for day in (1, 2)]
    expect(visit("trace", *logs).locator(".conversations td:first-child")).to_have_text(
        [f"Question {day}input{day}.jsonl · 2027-01-0{day} 09:30 · c1" for day in (1, 2)]
    )


def test_each_call_has_its_model_and_window_and_the_largest_growth_is_marked(visit):
    page = visit("trace", [*CHAT[:2], CHAT[2] | {"model": "gpt-4"}])
    cells = page.locator("td:is([data-title=Model], [data-title=Window])")
    expect(cells).to_have_text(["gpt-4o", "128,000", "gpt-4o", "128,000", "gpt-4", "8,192"])
    expect(page.locator(".remarks .accent")).to_have_text(["largest growth", "new model"])
    assert page.locator(".growth a:has(.peak)").get_attribute("href") == "#call=2"


def test_a_long_conversation_is_drawn_in_few_columns_with_its_peak(visit):
    texts = ["word " * (500 if number == 77 else 1) for number in range(1, 251)]
    page = visit("trace", [{"request": chat(user(text)), "conversation_id": "one"} for text in texts])
    assert (page.locator(".growth a").count(), page.locator(".growth [href='#call=77']").count()) == (84, 1)
    page.click("text=Show more (230 left)")
    assert page.locator(".wide tbody tr").count() == 120


@pytest.mark.parametrize("command", ["label", "trace"])
def test_an_unknown_window_is_not_drawn(visit, command):
    page = visit(command, chat(user("Hi"), model="no-such-model"))
    assert (page.locator(".gauge, .growth").count(), page.locator(".limit").count()) == (1, 0)


@pytest.mark.parametrize("command", ["label", "diff", "trace", "why"])
def test_markup_in_a_request_stays_text(visit, command):
    body = chat(system("Be brief."), user(MARKUP), exchange(MARKUP, {MARKUP: 1}, MARKUP), model=MARKUP)
    record = {"request": body, "agent": MARKUP, "conversation_id": MARKUP}
    rest = {"diff": [chat(user("Hello"))], "why": [MARKUP]}.get(command, [])
    page = visit(command, record, *rest)
    shown = page.inner_text("main")
    if command == "trace":
        page.click("td a")
        page.wait_for_selector(".pane")
    for option in page.locator("[role=option]:visible").all():
        option.click()
        shown += page.inner_text("main")
        assert page.locator("img, #made").count() == 0
    assert page.locator("img, #made").count() == 0
    assert MARKUP in shown


def test_the_policy_allows_nothing_but_the_pages_own_style_and_script(visit):
    page = visit("label", SUPPORT)
    refused = page.evaluate("""() => new Promise(done => {
        const seen = [];
        addEventListener("securitypolicyviolation", event => seen.push(event.effectiveDirective) > 1 && done(seen));
        document.body.append(Object.assign(document.createElement("script"), {text: "document.title = 'ran'"}));
        fetch("data:,").catch(() => {});
    })""")
    assert (sorted(refused), page.title() == "ran") == (["connect-src", "script-src-elem"], False)
    page.faults.clear()


def test_a_diff_marks_the_words_that_changed(visit):
    old = chat(system("Answer in French, and keep it short."), user("Hello"), assistant("Bonjour"))
    page = visit("diff", old, chat(system("Answer in German, and keep it short."), user("Hello")))
    assert page.locator(".change").all_inner_texts() == ["edited", "removed"]
    assert (page.inner_text(".pane del"), page.inner_text(".pane ins")) == ("French", "German")
    page.click('.map rect[data-pick="2"]')
    assert page.inner_text(".pane del") == "Bonjour"


def test_edits_far_apart_are_two_marked_words_and_the_filter_sees_between_them(visit):
    middle = "Keep to the rules. " * 200 + "Mind the needle. " + "Keep to the rules. " * 200
    old, new = (chat(system(f"Use {one}. {middle}Be {other}.")) for one, other in (("tea", "calm"), ("coffee", "bold")))
    page = visit("diff", old, new)
    expect(page.locator(".pane :is(del, ins)")).to_have_text(["tea", "coffee", "calm", "bold"])
    for word, status in (("more character", "No match"), ("edited", "No match"), ("the needle", "1 of 1")):
        page.fill("input", word)
        assert page.inner_text("[role=status]") == status
    assert "the needle" in page.inner_text(".pane")
    assert page.text_content(".pane details span").split()[-1] in middle.split()


def test_growth_is_drawn_against_the_window(visit):
    page = visit("trace", CHAT, "--window", 800)
    chart, limit = (page.locator(name).first.bounding_box() for name in (".growth", ".limit"))
    floor = chart["y"] + chart["height"]
    tops = [mark.bounding_box()["y"] for mark in page.locator(".growth i:last-of-type").all()]
    drawn = [(floor - top) / (floor - limit["y"] - limit["height"]) * 800 for top in tops]
    assert drawn == pytest.approx([label.tokens.total for label in ctxaudit.labels(CHAT)], abs=1)


def test_the_agent_graph(visit):
    page = visit("trace", TEAM)
    assert sorted(page.locator(".arc.inferred title").all_text_contents()) == [
        "delegation from coordinator to inventory_agent",
        "delegation from coordinator to writer",
        "return from inventory_agent to coordinator",
        "return from writer to coordinator",
    ]
    page.locator("#agents .list").press("End")
    assert page.inner_text("#agents h3").startswith("writer")
    assert "order 7781 can ship today" in page.inner_text("#agents .pane")
    page.click("#agents h3 a")
    expect(page.locator("#view h2")).to_have_text("Conversation writer")


def test_the_chain_runs_back_to_the_origin(visit):
    page = visit("why", TICKETS, "priority low")
    assert page.inner_text(".verdict").startswith("OUTDATED")
    assert page.locator(".chain .bold").all_inner_texts() == ["routing", "routing", "quality", "quality"]
    assert "priority: urgent" in page.inner_text(".newer")


def test_the_curve_and_the_heat_map_have_intervals(visit, server):
    server.model = reader(lambda depth: not 0.3 < depth < 0.7)
    asked = "--length", "500,1000", "--positions", 3, "--trials", 10
    page = visit("blindtest", "--base-url", server.url, "--model", "m", *asked)
    assert [point.get_attribute("cy") for point in page.locator("circle").all()] == ["0.000%", "100.000%", "0.000%"]
    # Wilson's interval for 20 of 20, and for 10 of 10.
    assert page.locator(".interval").first.get_attribute("y1") == "16.100%"
    assert page.locator(".heat tbody td").all_inner_texts()[:3] == ["100%\n72–100%", "0%\n0–28%", "100%\n72–100%"]


@pytest.mark.parametrize("options", [(), ("--redact",)])
def test_advice_opens_the_call_on_which_it_saves_most(visit, options):
    log = FIXTURES / "cost/history-never-cached.jsonl"
    [advice] = ctxaudit.trace(log).advice
    assert (advice.source, advice.call) == (str(log), 5)
    page = visit("trace", SUPPORT, log, *options)
    page.click(".advice h3")
    assert page.inner_text(".trail b") == "Call 5"


def test_a_coding_agent_is_drawn_against_the_point_at_which_it_compacts(visit):
    log = write_lines(Path("session.jsonl"), claude_code_transcript(3))
    point = f"{next(ctxaudit.labels(log)).window.compaction_point:,}"
    page = visit("trace", log)
    assert f"compacts at {point}" in page.inner_text("#view")
    page.click("table.wide a")
    assert page.inner_text(".legend .window") == f"Compacts at {point}"
    assert point in page.inner_text("#view .verdict")


LARGE = [{"request": chat(user(text)), "conversation_id": "one"} for text in ("word " * 124_000, "Hi")]
PAGES = {
    "label": (("label", TEAM), ["", "#call=1&show=request"]),
    "pair": (("label", SUPPORT), ["#block=12", "#find=nowhere"]),
    "diff": (("diff", LARGE[0], SUPPORT), [""]),
    "trace": (("trace", TEAM, SUPPORT, LARGE), ["", "#conversation=1", "#conversation=5", "#call=2"]),
    "advice": (("trace", FIXTURES / "cost/history-never-cached.jsonl"), [""]),
    "why": (("why", TICKETS, "priority low"), [""]),
    "blindtest": (("blindtest", "--model", "m", "--length", "500,1000", "--positions", 3, "--trials", 10), [""]),
}
# A word or a number is broken if it has boxes on two lines, and a figure is cut off if it ends past the screen.
BROKEN = """() => {
    const broken = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
        const parent = node.parentElement;
        if (parent.closest(".text, .list, script") || !parent.checkVisibility()) continue;
        for (const word of node.data.matchAll(/(?<!\\S)[-+$]?[\\w,]{2,16}(?!\\S)/g)) {
            const range = new Range();
            range.setStart(node, word.index);
            range.setEnd(node, word.index + word[0].length);
            const boxes = [...range.getClientRects()].filter(box => box.width);
            const isCut = parent.closest(".n") && boxes.some(box => box.right > innerWidth);
            if (isCut || new Set(boxes.map(box => box.top)).size > 1) broken.push(word[0]);
        }
    }
    return broken;
}"""


@pytest.fixture(params=PAGES)
def command_and_addresses(request, server):
    arguments, addresses = PAGES[request.param]
    server.model = reader(lambda depth: not 0.3 < depth < 0.7)
    return (*arguments, "--base-url", server.url) if request.param == "blindtest" else arguments, addresses


def views(page, addresses):
    for address in addresses:
        page.goto(page.url.partition("#")[0] + (address or "#"))
        page.evaluate("new Promise(requestAnimationFrame)")
        yield address


def test_a_page_fits_a_phone_with_whole_words_and_follows_a_dark_scheme(visit, command_and_addresses):
    arguments, addresses = command_and_addresses
    page = visit(*arguments, width=390, scheme="dark")
    for address in views(page, addresses):
        assert (page.evaluate("document.documentElement.scrollWidth"), page.evaluate(BROKEN)) == (390, []), address
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 21, 26)"


@pytest.mark.skipif(not AXE, reason="AXE_CORE does not name axe.min.js, from the npm package axe-core")
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_axe_finds_no_fault_of_accessibility(visit, command_and_addresses, scheme):
    arguments, addresses = command_and_addresses
    page = visit(*arguments, scheme=scheme, width=1200 if scheme == "light" else 390)
    page.evaluate(Path(AXE).read_text(encoding="utf-8"))
    for address in views(page, addresses):
        violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
        assert [(fault["id"], fault["nodes"][0]["html"][:150]) for fault in violations] == [], address

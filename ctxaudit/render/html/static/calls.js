// The view of a call.

const limitName = (call) => (call.compacts ? "Compacts at" : "Window");

function gauge(call) {
  const parts = [...sectionsOf(call), ...(call.output ? [["output", call.output]] : [])];
  const whole = Math.max(call.tokens + call.output, call.window);
  const part = ([section, tokens]) => h(`i.${section}`, { style: { width: percent(tokens, whole) } });
  const edge = call.window && h("b.limit", { style: { left: percent(call.window, whole) } });
  const entry = ([section, tokens]) => h("li", {}, swatch(section), `${titleOf(section)} `, h("b", {}, number(tokens)));
  const limit = call.window && h("li.window", {}, `${limitName(call)} `, h("b", {}, number(call.window)));
  return [
    h("div.gauge", { role: "img", "aria-label": "The input against the window, to scale" }, parts.map(part), edge),
    h("ul.legend", {}, parts.map(entry), limit),
  ];
}

/** Return a finding in one line, for those that concern the whole call and so must not wait below its blocks. */
function notice({ severity, lines: [title, message] }) {
  return h(`p.notice.${severity}`, {}, h("b", {}, spans(title.slice(0, 1))), " ", spans(message));
}

function findingsView(findings, blocks) {
  const groups = [...Map.groupBy(findings, (finding) => finding.rule).values()].map((group) => {
    const list = h("div.findings");
    return [list, batched(list, group, (finding) => findingView(finding, blocks), 3)];
  });
  return h("section", { id: "findings" },
    h("h2", {}, "Findings", !findings.length && facts("none in this call")),
    h("div.findings", {}, groups));
}

/** Return every block in order, with its text as it was sent. */
function requestView(blocks, unlogged) {
  const article = (block) =>
    h(`article.${block.section}`, {},
      h("h3", {}, blockLink(block), facts(kindOf(block), plural(block.tokens, "token"))),
      textBox(textOf(block)));
  return h("div.request", {},
    unlogged > 0 && h("p.dim", {}, `Billed, but not in this log: ${plural(unlogged, "token")}.`),
    blocks.map(article));
}

/** Return the blocks that a call no longer has. Each opens in the call before. */
function lostView(lost) {
  const list = h("ul.rows");
  const row = (block) =>
    h("li", {}, blockLink(block), h("span", {}, summary(block)), h("small", {}, number(block.tokens)));
  const title = h("h2", {}, "Gone since the call before", facts(sizeOf(lost)));
  return h("section", {}, title, list, batched(list, lost, row, 10));
}

/** Flag the blocks that end beyond the room for input. */
function markOverflow(call, blocks) {
  const room = call.window && !call.compacts ? call.window - call.output : Infinity;
  let end = call.sections.not_logged ?? 0;
  for (const block of blocks) {
    end += block.framing + block.tokens;
    block.isOver = end > room;
  }
}

/** Return a call: how full it is, then what it added, all its blocks or its whole text, and then its findings. */
function callView(index, show) {
  const call = data.calls[index], isFirst = call.previous === null;
  const blocks = blocksOf(index), before = isFirst ? [] : blocksOf(call.previous);
  const findings = findingsOf(index, "findings");
  markOverflow(call, blocks);

  const tabs = { ...(isFirst ? {} : { added: "What it added" }), blocks: "All blocks", request: "Whole request" };
  if (!Object.hasOwn(tabs, show)) show = data.conversations && !isFirst ? "added" : "blocks";
  const tab = ([name, title]) =>
    h("a", { href: href({ call: index + 1, show: name }), "aria-current": name === show }, title);

  const listed = show === "added" ? without(blocks, before) : blocks;
  const lost = show === "added" ? without(before, blocks) : [];
  const unlogged = show === "added" ? 0 : call.sections.not_logged;
  const isHatched = show !== "request" && listed.some((block) => block.isOver);
  return [
    gauge(call),
    findings.filter((finding) => finding.severity === "error" || !finding.at.length).slice(0, 3).map(notice),
    h("section", {},
      h("nav.tabs", { "aria-label": "Views of this call" }, Object.entries(tabs).map(tab)),
      h("h2.small", {}, facts(sizeOf(listed), isHatched && "hatched blocks reach past the room for input")),
      show === "request" && requestView(blocks, unlogged),
      show !== "request" && listed.length > 0 && blocksView(listed, blocks, findings, unlogged)),
    lost.length > 0 && lostView(lost),
    findingsView(findingsOf(index, "entries"), blocks),
  ];
}

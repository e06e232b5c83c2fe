// The view of a conversation, from the data that conversations.py describes.

const MOST_COLUMNS = 120;
const LEAST_FILL = 0.2; // A chart that reached up to a window less full than this would be too flat to read.

/** Return an axis from zero to at least `top`, in up to five round steps. */
function ticks(top) {
  const unit = 10 ** Math.max(0, Math.floor(Math.log10(top / 5)));
  const step = unit * [1, 2, 5, 10].find((factor) => unit * factor * 5 >= top);
  return Array.from({ length: Math.ceil(top / step) + 1 }, (_, index) => index * step);
}

/** Return the lines that get a column. Where one stands for several, it grew the most, or else is the largest. */
function columnsOf({ lines, largest_growth }) {
  const size = Math.ceil(lines.length / MOST_COLUMNS), tokens = ([call]) => data.calls[call].tokens;
  const groups = Map.groupBy(lines, (_, place) => Math.floor(place / size)).values();
  const largest = (group) => group.reduce((most, line) => (tokens(line) > tokens(most) ? line : most));
  return [...groups].map((group) => group.find((line) => line === lines[largest_growth]) ?? largest(group));
}

/** Return the calls at which the limit is new. A coding agent's point of compaction may move by 2% and stay the same. */
const withNewLimit = (calls) =>
  calls.filter((call, place) => call.window && !(Math.abs(call.window / calls[place - 1]?.window - 1) < 0.02));

function growthChart(conversation) {
  const columns = columnsOf(conversation), calls = columns.map(([index]) => data.calls[index]);
  const captioned = withNewLimit(calls);
  const peak = Math.max(1, ...calls.map((call) => call.tokens));
  const axis = ticks(Math.max(peak, ...calls.map((call) => (peak >= call.window * LEAST_FILL ? call.window : 0))));
  const top = axis.at(-1), height = (tokens) => ({ style: { bottom: percent(tokens, top) } });

  const column = (line, place) => {
    const call = calls[place], title = `Call ${call.number}: ${plural(call.tokens, "token")}, ${call.model}`;
    const caption = h("small", {}, `${limitName(call)} ${number(call.window)}`);
    const side = place > columns.length * 0.75 ? ".left" : "";
    return h(`a${side}`, { href: href({ call: line[0] + 1 }), title, tabindex: -1 },
      sectionsOf(call).map(([section, tokens]) => h(`i.${section}`, { style: { height: percent(tokens, top) } })),
      call.window && call.window <= top && h("b.limit", height(call.window), captioned.includes(call) && caption),
      place > 0 && call.model !== calls[place - 1].model && h("b.switch"),
      line === conversation.lines[conversation.largest_growth] && h("b.peak", height(call.tokens), "▼"),
      place % Math.ceil(columns.length / 7) === 0 && h("small.call", {}, call.number));
  };
  const sections = Object.keys(data.titles).filter((section) => calls.some((call) => call.sections[section]));
  const gridLine = (tick) => h("span", height(tick), h("small", {}, number(tick)));
  const note = "A column stands for several calls, and shows the largest or the one that grew most.";
  // The table below has the same figures and links, for the keyboard and for screen readers.
  return [
    h("div.growth", { "aria-hidden": true }, axis.map(gridLine), columns.map(column)),
    legend(sections),
    columns.length < conversation.lines.length && h("p.dim", {}, note),
  ];
}

/** Return links to the call that grew most, and to the first few that changed the model. */
function landmarks({ lines, largest_growth }) {
  const calls = lines.map(([index]) => data.calls[index]);
  const to = (place) => link({ call: lines[place][0] + 1 }, `call ${calls[place].number}`);
  const growth = (place) => plural(calls[place].tokens - calls[place - 1].tokens, "token");
  const switches = [...calls.keys()].filter((place) => place > 0 && calls[place].model !== calls[place - 1].model);
  return h("ul.landmarks", {},
    largest_growth && h("li", {}, "▼ Largest growth in ", to(largest_growth), `, +${growth(largest_growth)}`),
    switches.slice(0, 3).map((place) => h("li", {}, `┆ ${calls[place].model} from `, to(place))));
}

function callsTable({ lines }) {
  // A model and a window that never change are named once, in the heading.
  const varies = (field) => new Set(lines.map(([index]) => data.calls[index][field])).size > 1;
  const skipped = varies("model") ? [] : varies("window") ? ["Model"] : ["Model", "Window"];
  const isUsed = (column) => !skipped.includes(data.columns[column]) && lines.some(([, cells]) => cells[column]);
  const used = [...data.columns.keys()].filter(isUsed);
  const cell = (tag, column, text) => h(column < 2 ? tag : `${tag}.n`, { "data-title": data.columns[column] }, text);
  const row = ([index, cells, remarks]) => {
    const call = data.calls[index], block = data.blocks[call.heaviest_added];
    return h("tr", {},
      h("td", { "data-title": "Call" }, link({ call: index + 1 }, call.number)),
      used.map((column) => cell("td", column, cells[column])),
      h("td.remarks", {}, spans(remarks), block && h("span.dim", {}, summary(block))));
  };
  const titles = used.map((column) => cell("th", column, data.columns[column]));
  const header = h("tr", {}, h("th", {}, "Call"), titles, h("th", {}, "What it added"));
  const body = h("tbody");
  const table = h("table.opens.wide", {}, h("thead", {}, header), body);
  return [h("div.scroll", {}, table), batched(body, lines, row, isHome() ? 20 : 500)];
}

function conversationView(conversation) {
  const { name, file, started, question, lines } = conversation;
  const models = new Set(lines.map(([index]) => data.calls[index].model));
  const limited = withNewLimit(lines.map(([index]) => data.calls[index]));
  const windows = new Set(limited.map((call) => `${limitName(call).toLowerCase()} ${number(call.window)}`));
  return h("section", {},
    h("h2", {}, `Conversation ${name}`),
    h("p", {}, facts(file, started, plural(lines.length, "call"), ...models, ...windows)),
    question && h("p.question", {}, question),
    growthChart(conversation),
    landmarks(conversation),
    callsTable(conversation));
}

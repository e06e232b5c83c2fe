"use strict";

// What every page needs: addresses, lists whose items open in a pane, and the filter.
// Text from a request only ever becomes a text node, so it is never read as markup.

/** Return a new element. `tag` may carry classes, as in "p.dim". Children that are null or false are left out. */
function h(tag, attributes = {}, ...children) {
  const [name, ...classes] = tag.split(".").filter(Boolean);
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(attributes)) {
    // The content security policy forbids the style attribute, but not this property.
    if (key === "style") Object.assign(element.style, value);
    else element.setAttribute(key, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

const number = new Intl.NumberFormat("en").format;
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const percent = (part, whole) => `${(100 * part) / (whole || 1)}%`;
const sum = (values) => values.reduce((total, value) => total + value, 0);
const facts = (...items) => h("span.facts", {}, items.filter(Boolean).map((item) => [h("span", {}, item), " "]));

/** Return the spans of a line as Python wrote them: each is a text, or a text and a style. */
const spans = (cells) => cells.map((cell) => (Array.isArray(cell) ? h(`span.${cell[1]}`, {}, cell[0]) : cell));

/** Put the first rows into a container, and return a button that adds more for as long as there are any. */
function batched(container, items, row, size) {
  let shown = 0;
  const button = h("button");
  button.onclick = () => {
    const more = items.slice(shown, shown + (shown ? Math.max(size, 100) : size));
    container.append(...more.map(row));
    shown += more.length;
    button.textContent = `Show more (${number(items.length - shown)} left)`;
    button.hidden = shown >= items.length;
  };
  button.onclick();
  return button;
}

// An address is a query in the fragment, such as #call=3&show=blocks&block=7.
const address = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
const href = (place) => `#${new URLSearchParams(Object.entries(place).filter(([, value]) => (value ?? "") !== ""))}`;
const link = (place, ...children) => h("a", { href: href(place) }, children);

/** Change a part of the address. With `replace`, Back skips this step. */
function go(changes, { replace = false } = {}) {
  const target = href({ ...address(), ...changes });
  if (target !== location.hash) history[replace ? "replaceState" : "pushState"](history.state, "", target);
  showItems();
}

/** Open the item that the address names in each list. */
function showItems() {
  for (const explorer of document.querySelectorAll(".explorer")) explorer.update?.();
}

/** Move to the pane or the section that the address names. */
function focusItem() {
  const named = [...document.querySelectorAll(".explorer")].find((explorer) => explorer.dataset.name in address());
  named?.querySelector(".pane")?.focus();
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
}

/**
 * Make the options of a list open in its pane. The address picks one under the explorer's `data-name`, and whatever
 * has the option's `data-pick` stands for it too. `content(pick)` returns what the pane shows, `text(pick)` what the
 * filter searches, and `first()` the option to open if the address picks none.
 */
function explore(explorer, { content, text, first = () => null }) {
  const list = explorer.querySelector(".list"), pane = explorer.querySelector(".pane");
  const filter = explorer.querySelector("input"), status = explorer.querySelector("[role=status]");
  const options = [...list.querySelectorAll("[role=option]")];
  const name = explorer.dataset.name;
  let shown = options, wanted = "", current;

  function search(query) {
    wanted = filter.value = query;
    const pattern = literal(query);
    for (const option of options) option.hidden = query !== "" && text(option.dataset.pick).search(pattern) < 0;
    shown = options.filter((option) => !option.hidden);
    status.textContent = query && (shown.length ? `${number(shown.length)} of ${number(options.length)}` : "No match");
    list.hidden = !shown.length;
  }

  function open(option) {
    current?.setAttribute("aria-selected", false);
    for (const twin of explorer.querySelectorAll(".selected")) twin.classList.remove("selected");
    current = option;
    if (!option) return pane.replaceChildren(h("p.dim", {}, "No match in the text of this list."));
    const pick = option.dataset.pick;
    for (const twin of explorer.querySelectorAll(`[data-pick="${pick}"]`)) twin.classList.add("selected");
    option.setAttribute("aria-selected", true);
    list.setAttribute("aria-activedescendant", (option.id = `${name}-${pick}`));
    pane.replaceChildren(content(pick));
    pane.scrollTop = 0;
    reveal(option, list);
    highlight(pane, wanted);
  }

  explorer.update = () => {
    const place = address(), isNewSearch = Boolean(filter) && (place.find ?? "") !== wanted;
    if (isNewSearch) search(place.find ?? "");
    const pick = place[name] ?? String(first());
    const option = shown.find((one) => one.dataset.pick === pick) ?? shown[0];
    if (option !== current || isNewSearch) open(option);
  };

  explorer.addEventListener("click", (event) => {
    const pick = event.target.closest("[data-pick]")?.dataset.pick;
    const isFilteredOut = !shown.some((option) => option.dataset.pick === pick);
    if (pick) go({ [name]: pick, find: isFilteredOut ? "" : address().find });
  });

  explorer.addEventListener("keydown", (event) => {
    const steps = { ArrowUp: -1, ArrowDown: 1, PageUp: -10, PageDown: 10 };
    if (event.target !== filter) Object.assign(steps, { ArrowLeft: -1, ArrowRight: 1, Home: -Infinity, End: Infinity });
    if (!(event.key in steps) || event.altKey || event.metaKey || pane.contains(event.target) || !current) return;
    event.preventDefault();
    const next = shown[Math.max(0, Math.min(shown.length - 1, shown.indexOf(current) + steps[event.key]))];
    go({ [name]: next.dataset.pick }, { replace: true });
  });

  filter?.addEventListener("input", () => go({ find: filter.value }, { replace: true }));
}

const literal = (query) => new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");

/** Scroll a frame to an element or a range inside it. The page stays, so that the map stays under the pointer. */
function reveal(target, frame) {
  const inner = target.getBoundingClientRect(), outer = frame.getBoundingClientRect();
  if (inner.top < outer.top || inner.bottom > outer.bottom) frame.scrollTop += inner.top - outer.top - outer.height / 2;
}

/** Mark the matches of a query in a pane's texts, and bring the first into view. */
function highlight(pane, query) {
  const ranges = [];
  for (const text of query ? pane.querySelectorAll(".text") : []) {
    const walker = document.createTreeWalker(text, NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      for (const match of node.parentElement.matches("summary") ? [] : node.data.matchAll(literal(query))) {
        if (ranges.length === 1000) break;
        ranges.push(new Range());
        ranges.at(-1).setStart(node, match.index);
        ranges.at(-1).setEnd(node, match.index + match[0].length);
      }
    }
  }
  CSS.highlights?.set("match", new Highlight(...ranges));
  ranges[0]?.startContainer.parentElement.closest("details")?.setAttribute("open", "");
  if (ranges.length) reveal(ranges[0], pane);
}

/** Return the old and the new text of a change, without the page's own words. */
function textsOf(change) {
  const side = (other) => [...change.querySelectorAll(`.text :is(span, del, ins):not(${other})`)];
  return ["ins", "del"].map((other) => side(other).map((piece) => piece.textContent).join("")).join("\n");
}

// In a list that Python wrote, each option has a template.
for (const explorer of document.querySelectorAll("main .explorer:has(.list)")) {
  const template = (pick) => explorer.querySelector(`template[data-for="${pick}"]`).content;
  explore(explorer, { content: (pick) => template(pick).cloneNode(true), text: (pick) => textsOf(template(pick)) });
}
addEventListener("hashchange", () => {
  showItems();
  focusItem();
});
showItems();

// Shows the view that the address names. The home view stands amid what Python wrote, and any other stands alone.

const view = document.getElementById("view");
const pageTitle = document.title;
const scrolls = new Map();
let shownKey;

/** Return the index of the call or the conversation that an address names. One that does not exist leads home. */
function viewAt(wanted) {
  for (const place of [wanted, data.home]) {
    if (data.calls[place.call - 1]) return { call: place.call - 1 };
    if (data.conversations?.[place.conversation - 1]) return { conversation: place.conversation - 1 };
  }
  return {};
}

const isHome = () => JSON.stringify(viewAt(address())) === JSON.stringify(viewAt(data.home));

const trail = (...steps) => h("nav.trail", { "aria-label": "Place in the report" }, link({}, "Overview"), steps);

/** Return the way back up from a call, the links to its neighbours, and its verdict. */
function callHeader(index) {
  const call = data.calls[index], next = data.calls.findIndex((one) => one.previous === index);
  const place = data.conversations?.findIndex(({ lines }) => lines.some(([at]) => at === index));
  const parent = data.conversations?.length > 1 && link({ conversation: place + 1 }, data.conversations[place].name);
  const neighbour = (at, rel, text) => h("a", { href: href({ call: at + 1, show: address().show }), rel }, text);
  const neighbours = h("span.links", {},
    call.previous !== null && neighbour(call.previous, "prev", "← Previous"),
    next >= 0 && neighbour(next, "next", "Next →"));
  return [
    trail(parent, h("b", {}, `Call ${call.number}`), neighbours),
    h("p.verdict", {}, spans(call.verdict)),
    h("p", {}, facts(call.source, call.model, call.basis)),
  ];
}

function route(event) {
  const { call, conversation } = viewAt(address()), key = [call, conversation, address().show].join();
  if (key === shownKey) return;
  const staysOnCall = call !== undefined && shownKey?.startsWith(`${call},`), focused = document.activeElement;
  scrolls.set(shownKey, scrollY);
  shownKey = key;
  let parts = [], name;
  if (call !== undefined) {
    name = `Call ${data.calls[call].number}`;
    parts = [!isHome() && callHeader(call), callView(call, address().show)];
  } else if (conversation !== undefined) {
    name = data.conversations[conversation].name;
    parts = [!isHome() && trail(h("b", {}, name)), conversationView(data.conversations[conversation])];
  }
  document.body.classList.toggle("away", !isHome());
  document.title = isHome() ? pageTitle : `${name} · ${pageTitle}`;
  const top = staysOnCall ? scrollY : (scrolls.get(key) ?? 0);
  view.replaceChildren(h("div", {}, parts));
  showItems();
  if (!event) return;
  scrollTo(0, top);
  // The keyboard stays on the same kind of link, or else starts at the top of the new view.
  const twin = focused.rel ? `[rel=${focused.rel}]` : staysOnCall && "[aria-current=true]";
  const start = isHome() ? document.querySelector("main") : view;
  ((twin && view.querySelector(twin)) || start).focus({ preventScroll: true });
  focusItem();
}

history.scrollRestoration = "manual";
addEventListener("hashchange", route);
// A whole row opens its first link, unless text is being selected.
addEventListener("click", ({ target }) => {
  if (target.closest("a") || !getSelection().isCollapsed) return;
  target.closest(".opens tr, article.opens")?.querySelector("a")?.click();
});
route();

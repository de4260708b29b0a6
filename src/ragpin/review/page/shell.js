// Tabs, keys, requests and undo.

const token = new URLSearchParams(location.search).get("token");
const [tabs, view, status, actionBar] = ["tabs", "view", "status", "actions"].map(id => document.getElementById(id));
const state = { queue: "label", position: 0, item: null, keys: {}, undo: [], busy: false, pause: null, totals: {} };
const PAUSE_MS = 400;

async function api(path, body) {
  const options = { headers: { "X-Token": token }, ...body && { method: "POST", body: JSON.stringify(body) } };
  const response = await fetch(`/api/${path}`, options).catch(() => { throw new Error("The server has stopped. Start ragpin review again."); });
  const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw Object.assign(new Error(reply.error), { outdated: reply.outdated });
  return reply;
}

function say(text, tone = "soft") {
  status.replaceChildren(h(`span.${tone}`, text));
}

function markBusy() {
  document.body.ariaBusy = state.busy || state.pause !== null;
}

// Runs one action at a time.
async function attempt(run) {
  if (state.busy) return;
  state.busy = true;
  markBusy();
  try {
    rememberSelection();
    await run();
  } catch (error) {
    if (error.outdated) await show(state.queue, state.position);
    say(error.message, "bad");
  }
  state.busy = false;
  markBusy();
}

// Nothing is decided for a moment after the page asks something new, or after a key that was meant
// as text. So neither a double click nor typing outside a field can decide what nobody has read.
function pause() {
  clearTimeout(state.pause);
  state.pause = setTimeout(() => { state.pause = null; markBusy(); }, PAUSE_MS);
  markBusy();
}

function unlessPaused(run) {
  return (...values) => state.pause === null ? run(...values) : pause();
}

const decide = unlessPaused(async decision => {
  const done = await api(state.queue, { key: state.item?.key ?? "", ...decision });
  state.undo.push([state.queue, done]);
  await show(state.queue, state.position);
  say(`${done.message}. It is on disk.`, "good");
});

// A step that is not saved yet is the latest thing that was done, so it goes first.
const undo = unlessPaused(async () => {
  if (state.takeBack?.()) {
    pause();
    return say("Undone. Nothing was saved yet.", "good");
  }
  if (!state.undo.length) return say("There is nothing to undo.");
  const [queue, done] = state.undo.pop();
  await api(`undo/${done.undo}`, {});
  await show(queue, state.position);
  say(`Undone: ${done.message}.`, "good");
});

function highlightCard(card) {
  view.querySelectorAll(".passage").forEach(other => other.classList.toggle("current", other === card));
}

function focusCard(index) {
  const cards = [...view.querySelectorAll(".passage")];
  const card = cards[Math.max(0, Math.min(index, cards.length - 1))];
  highlightCard(card);
  if (index) card?.scrollIntoView({ block: "nearest" });
}
const currentCard = () => [...view.querySelectorAll(".passage")].findIndex(card => card.matches(".current"));

async function show(queue, position = 0) {
  const [render, ...whenEmpty] = QUEUES[queue];
  const listing = await api(queue).catch(error => ({ total: 0, items: [], problem: error.message }));
  position = listing.items.length ? position % listing.items.length : 0;
  const item = listing.items[position];
  Object.assign(state, { queue, position, item });
  state.totals[queue] = listing.total;
  let page;
  if (listing.problem) page = { content: empty("This queue cannot be shown", listing.problem) };
  else page = !item && whenEmpty.length ? { content: empty(...whenEmpty) } : render(item);
  const names = Object.keys(QUEUES);
  const turn = step => show(names.at((names.indexOf(queue) + step) % names.length));
  const actions = [
    ...page.actions ?? [],
    ...listing.items.length > 1 ? [["s", "Skip", () => show(queue, position + 1)]] : [],
    ["z", "Undo", undo], ["]", "", () => turn(1)], ["[", "", () => turn(-1)],
    ["j", "", () => focusCard(currentCard() + 1)], ["k", "", () => focusCard(currentCard() - 1)],
    ["o", "", () => view.querySelector(".current")?.open()],
  ];
  state.takeBack = page.takeBack;
  state.keys = Object.fromEntries(actions.map(([key, , run]) => [key, run]));
  actionBar.replaceChildren(...actions.filter(([, name]) => name).map(([key, name, run]) => button(name, run, key)));
  tabs.replaceChildren(...names.map(name => {
    const tab = button([name, " ", state.totals[name] ? h("span.chip", state.totals[name]) : ""], () => show(name));
    if (name === queue) tab.ariaCurrent = "page";
    return tab;
  }));
  unselect();
  view.replaceChildren(h("", page.content));
  pause();
  view.scrollTop = 0;
  focusCard(0);
  say("[ and ] change the queue; j and k move between passages.");
  await page.shown?.();
}

document.addEventListener("keydown", event => {
  const { key, target } = event;
  const control = event.ctrlKey || event.metaKey;
  const undoing = key === "z" && control && !target.edited;
  const forBrowser = control && !undoing && !event.altKey; // AltGr arrives as Ctrl with Alt
  if (event.isComposing || event.repeat || forBrowser) return;
  let run = state.keys[key];
  if (target.matches("input") && !undoing) {
    if (key === "Escape") target.blur();
    run = key === "Enter" && target.onEnter;
  } else if (key.length === 1 && !run) {
    pause();
  }
  if (!run || (key === "Enter" && target.matches("button"))) return;
  event.preventDefault();
  attempt(run);
});

attempt(() => show("label"));

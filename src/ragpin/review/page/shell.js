// Tabs, keys, requests and undo.

const token = new URLSearchParams(location.search).get("token");
const [tabs, view, status, actionBar] = ["tabs", "view", "status", "actions"].map(id => document.getElementById(id));
const state = { queue: "label", position: 0, item: null, keys: {}, undo: [], busy: false, totals: {} };

async function api(path, body) {
  const options = { headers: { "X-Token": token }, ...body && { method: "POST", body: JSON.stringify(body) } };
  const response = await fetch(`/api/${path}`, options).catch(() => { throw new Error("The server has stopped. Start ragpin review again."); });
  const reply = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  if (!response.ok) throw new Error(reply.error);
  return reply;
}

function say(text, tone = "soft") {
  status.replaceChildren(h(`span.${tone}`, text));
}

// One action at a time, so that a key pressed twice cannot decide an item that was never seen.
async function attempt(run) {
  if (state.busy) return;
  document.body.ariaBusy = state.busy = true;
  try { await run(); } catch (error) { say(error.message, "bad"); }
  document.body.ariaBusy = state.busy = false;
}

async function decide(decision) {
  const done = await api(state.queue, { key: state.item?.key ?? "", ...decision });
  state.undo.push([state.queue, done.undo]);
  await show(state.queue, state.position);
  say(`${done.message}. It is on disk.`, "good");
}

async function undo() {
  if (!state.undo.length) return say("There is nothing to undo.");
  const [queue, number] = state.undo.pop();
  await api(`undo/${number}`, {});
  await show(queue, state.position);
  say("Undone.", "good");
}

function focusCard(at) {
  const cards = [...view.querySelectorAll(".passage")];
  const card = cards[Math.max(0, Math.min(at, cards.length - 1))];
  cards.forEach(it => it.classList.toggle("current", it === card));
  if (at) card?.scrollIntoView({ block: "nearest" });
}
const currentCard = () => [...view.querySelectorAll(".passage")].findIndex(it => it.matches(".current"));

async function show(queue, position = 0) {
  const [render, ...nothing] = QUEUES[queue];
  const listing = await api(queue).catch(error => ({ total: 0, items: [], problem: error.message }));
  position = listing.items.length ? position % listing.items.length : 0;
  const item = listing.items[position];
  Object.assign(state, { queue, position, item });
  state.totals[queue] = listing.total;
  const page = listing.problem ? { content: empty("This queue cannot be shown", listing.problem) } : item || !nothing.length ? render(item) : { content: empty(...nothing) };
  const names = Object.keys(QUEUES);
  const turn = step => show(names.at((names.indexOf(queue) + step) % names.length));
  const actions = [
    ...page.actions ?? [],
    ...listing.items.length > 1 ? [["s", "Skip", () => show(queue, position + 1)]] : [],
    ["z", "Undo", undo], ["]", "", () => turn(1)], ["[", "", () => turn(-1)],
    ["j", "", () => focusCard(currentCard() + 1)], ["k", "", () => focusCard(currentCard() - 1)],
    ["o", "", () => view.querySelector(".current")?.open()],
  ];
  state.keys = Object.fromEntries(actions.map(([key, , run]) => [key, run]));
  actionBar.replaceChildren(...actions.filter(([, name]) => name).map(([key, name, run]) => button(name, run, key)));
  tabs.replaceChildren(...names.map(name => {
    const tab = button([name, " ", state.totals[name] ? h("span.chip", state.totals[name]) : ""], () => show(name));
    if (name === queue) tab.ariaCurrent = "page";
    return tab;
  }));
  view.replaceChildren(h("", page.content));
  view.scrollTop = 0;
  focusCard(0);
  say("[ and ] change the queue; j and k move between passages.");
  await page.shown?.();
}

document.addEventListener("keydown", event => {
  const { key, target } = event;
  const undoing = key === "z" && (event.ctrlKey || event.metaKey) && !target.value;
  if (event.isComposing || event.repeat || (!undoing && (event.ctrlKey || event.metaKey) && !event.altKey)) return;
  let run = state.keys[key];
  if (target.matches("input") && !undoing) {
    if (key === "Escape" || (key === "Enter" && !target.onEnter)) target.blur();
    run = key === "Enter" && target.onEnter;
  }
  if (!run || (key === "Enter" && target.matches("button"))) return;
  event.preventDefault();
  attempt(run);
});

attempt(() => show("label"));
